//! Miniatures of bugs that published projects have shipped. Each module names its source, and was
//! written from that description. The test `buggy` has the bug, and `mended` does not.
//!
//! No test does anything to force its bug, and all of them pass on tokio.

#![cfg(test)]

pub mod ezk_retransmission;
pub mod iroh_frames;
pub mod nativelink_upload;
pub mod pgwire_idle;
pub mod rmcp_transport;
pub mod rumqtt_ack;
pub mod ttrpc_exit;
pub mod ttrpc_reset;

/// The two ends of a loopback connection.
async fn connection() -> (tokio::net::TcpStream, tokio::net::TcpStream) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let client = tokio::net::TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    (client, listener.accept().await.unwrap().0)
}
