//! What several of the programs need.

use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

/// A future that can be spawned.
pub trait Job<T = ()>: Future<Output = T> + Send + 'static {}

impl<F: Future + Send + 'static> Job<F::Output> for F {}

/// Awaits `future`, and panics if it hangs. On a paused clock that takes no time.
pub async fn finishes<F: Future>(future: F) -> F::Output {
    tokio::time::timeout(Duration::from_secs(60), future).await.expect("it hangs")
}

/// The two ends of a loopback connection: one to write to, and one to read from.
pub async fn connection() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let writer = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    let (reader, _) = listener.accept().await.unwrap();
    writer.set_nodelay(true).unwrap();
    // Thousands of runs would otherwise leave each port of the machine in TIME_WAIT.
    reader.set_zero_linger().unwrap();
    (writer, reader)
}
