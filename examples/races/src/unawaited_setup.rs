//! Setup in the background is trusted to be over, since so much else has happened by then.
//! The setup has to lose thirty times in a row, which a uniform draw of tasks would never bring about.

use std::sync::Arc;

use tokio::sync::SetOnce;
use tokio::task::yield_now;

use super::support::Job;

async fn port(setting: Arc<SetOnce<u16>>) -> u16 {
    *setting.get().expect("the settings are not loaded")
}

async fn port_mended(setting: Arc<SetOnce<u16>>) -> u16 {
    *setting.wait().await
}

async fn check<F: Job<u16>>(port: fn(Arc<SetOnce<u16>>) -> F) {
    let setting = Arc::new(SetOnce::new());
    let loaded = setting.clone();
    tokio::spawn(async move { loaded.set(8080) });
    for _migration in 0..30 {
        yield_now().await;
    }
    assert_eq!(port(setting).await, 8080);
}

#[tokio::test]
pub async fn buggy() {
    check(port).await;
}

#[tokio::test]
pub async fn mended() {
    check(port_mended).await;
}
