//! A lease is renewed at the very moment at which it ends, so all rests on which timer fires first.

use std::time::Duration;

use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::time::{sleep, timeout};

const LEASE: Duration = Duration::from_secs(10);

async fn renew(every: Duration, renewals: Sender<()>) {
    for _ in 0..3 {
        sleep(every).await;
        _ = renewals.send(()).await;
    }
}

/// Whether the lease ran out before its holder gave it up.
async fn runs_out(mut renewals: Receiver<()>) -> bool {
    loop {
        match timeout(LEASE, renewals.recv()).await {
            Ok(Some(())) => {}
            Ok(None) => return false,
            Err(_) => return true,
        }
    }
}

async fn check(every: Duration) {
    let (renewals, renewed) = mpsc::channel(1);
    tokio::spawn(renew(every, renewals));
    assert!(!tokio::spawn(runs_out(renewed)).await.unwrap(), "the lease ran out");
}

#[tokio::test(start_paused = true)]
pub async fn buggy() {
    check(LEASE).await;
}

#[tokio::test(start_paused = true)]
pub async fn mended() {
    check(LEASE / 2).await;
}
