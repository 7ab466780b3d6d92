//! Async code calls a synchronous library, which blocks on async work of its own.

use tokio::runtime::Handle;
use tokio::sync::oneshot;

fn synchronous_library() -> u32 {
    let (sender, receiver) = oneshot::channel();
    tokio::spawn(async { sender.send(40) });
    receiver.blocking_recv().unwrap()
        + Handle::current().block_on(tokio::spawn(async { 2 })).unwrap()
}

#[tokio::main(worker_threads = 1)]
pub async fn main() {
    let answer = tokio::spawn(async { synchronous_library() }).await.unwrap();
    assert_eq!(answer, 42);
    println!("the nested waits returned");
}
