//! rmcp's one-shot transport signalled its end with `notify_waiters`, while `select!` kept making its
//! waiter anew. <https://github.com/modelcontextprotocol/rust-sdk/issues/610>

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc};
use tokio::time::timeout;

struct Transport {
    request: Option<u32>,
    replies: mpsc::Sender<u32>,
    finished: Arc<Notify>,
}

impl Transport {
    fn send(&self, reply: u32, is_mended: bool) -> impl Future<Output = ()> + use<> {
        let (replies, finished) = (self.replies.clone(), self.finished.clone());
        async move {
            replies.send(reply).await.unwrap();
            if is_mended {
                finished.notify_one();
            } else {
                finished.notify_waiters();
            }
        }
    }

    async fn receive(&mut self) -> Option<u32> {
        if let Some(request) = self.request.take() {
            return Some(request);
        }
        self.finished.notified().await;
        None
    }
}

async fn serve(mut transport: Transport, is_mended: bool) {
    let (done, mut results) = mpsc::channel(8);
    loop {
        tokio::select! {
            request = transport.receive() => {
                let (Some(request), done) = (request, done.clone()) else { return };
                tokio::spawn(async move { done.send(request * 2).await });
            }
            Some(result) = results.recv() => {
                tokio::spawn(transport.send(result, is_mended));
            }
        }
    }
}

async fn a_request_gets_one_reply(is_mended: bool) {
    let (replies, mut body) = mpsc::channel(8);
    let transport = Transport { request: Some(21), replies, finished: Arc::default() };
    tokio::spawn(serve(transport, is_mended));
    assert_eq!(body.recv().await, Some(42));
    assert_eq!(timeout(Duration::from_secs(1), body.recv()).await, Ok(None));
}

#[tokio::test]
pub async fn buggy() {
    a_request_gets_one_reply(false).await;
}

#[tokio::test]
pub async fn mended() {
    a_request_gets_one_reply(true).await;
}
