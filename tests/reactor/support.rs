use std::time::Duration;

use tokaido::net::{TcpListener, TcpStream};
use tokaido::runtime::{Builder, Runtime};
use tokaido::time::timeout;

pub use crate::flag::Flag;
pub use crate::guard::guarded;

/// Whether `future` is still pending after the reactor has had time to report what it knows.
pub async fn stays_pending(future: impl Future) -> bool {
    timeout(Duration::from_millis(20), future).await.is_err()
}

/// Whether `TOKAIDO_BACKEND` names one of these.
#[cfg(unix)]
pub fn is_on(backends: &[&str]) -> bool {
    std::env::var("TOKAIDO_BACKEND").is_ok_and(|name| backends.contains(&name.as_str()))
}

pub fn one_thread() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// An accepted stream, and its blocking peer.
pub async fn connection() -> (TcpStream, std::net::TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let peer = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    (listener.accept().await.unwrap().0, peer)
}
