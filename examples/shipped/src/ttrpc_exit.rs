//! ttrpc counted its waiters and only then began to listen, so it could miss the last one's exit on
//! another thread. <https://github.com/containerd/ttrpc-rust/pull/227>

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::timeout;

#[derive(Default)]
struct Shutdown {
    waiters: AtomicUsize,
    exit: Notify,
}

struct Waiter(Arc<Shutdown>);

impl Drop for Waiter {
    fn drop(&mut self) {
        if self.0.waiters.fetch_sub(1, SeqCst) == 1 {
            self.0.exit.notify_waiters();
        }
    }
}

impl Shutdown {
    fn subscribe(self: &Arc<Self>) -> Waiter {
        self.waiters.fetch_add(1, SeqCst);
        Waiter(self.clone())
    }

    async fn wait_all_exit(&self, is_mended: bool) {
        if is_mended {
            let exit = self.exit.notified();
            if self.waiters.load(SeqCst) > 0 {
                exit.await;
            }
        } else {
            if self.waiters.load(SeqCst) == 0 {
                return;
            }
            self.exit.notified().await;
        }
    }
}

async fn the_server_stops(is_mended: bool) {
    let shutdown = Arc::new(Shutdown::default());
    for waiter in [shutdown.subscribe(), shutdown.subscribe()] {
        tokio::spawn(async move { drop(waiter) });
    }
    timeout(Duration::from_secs(1), shutdown.wait_all_exit(is_mended)).await.unwrap();
}

#[tokio::test]
pub async fn buggy() {
    the_server_stops(false).await;
}

#[tokio::test]
pub async fn mended() {
    the_server_stops(true).await;
}
