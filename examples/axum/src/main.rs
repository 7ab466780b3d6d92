//! An axum server and a reqwest client, which checks 10,000 answers over 64 connections.
//!
//! Nothing here knows of tokaido: the patch in `Cargo.toml` puts it under every crate.
//!
//! ```sh
//! cargo run --manifest-path examples/axum/Cargo.toml
//! ```

use std::collections::HashSet;
use std::error::Error;
use std::net::SocketAddr;
use std::time::Instant;

use axum::Router;
use axum::extract::{ConnectInfo, Path};
use axum::routing::post;
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

const REQUESTS: usize = 10_000;
const CONNECTIONS: usize = 64;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Answers with the client's address, the square of the number, and the body in capitals.
async fn answer(
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    Path(n): Path<usize>,
    body: String,
) -> String {
    format!("{peer} {} {}", n.saturating_mul(n), body.to_uppercase())
}

/// Sends every 64th request over one connection. Returns the address that the server saw for each.
async fn ask(server: SocketAddr, first: usize) -> Result<Vec<String>> {
    let client = reqwest::Client::builder().no_proxy().build()?;
    let mut peers = Vec::new();
    for n in (first..REQUESTS).step_by(CONNECTIONS) {
        let request =
            client.post(format!("http://{server}/square/{n}")).body(format!("request {n}"));
        let text = request.send().await?.error_for_status()?.text().await?;
        match text.split_once(' ') {
            Some((peer, rest)) if rest == format!("{} REQUEST {n}", n * n) => {
                peers.push(peer.to_owned())
            }
            _ => return Err(format!("request {n} got the answer {text:?}").into()),
        }
    }
    Ok(peers)
}

#[tokio::main]
async fn main() -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let app = Router::new().route("/square/{n}", post(answer));
    let (stop, stopped) = oneshot::channel::<()>();
    let server = axum::serve(listener, app.into_make_service_with_connect_info::<SocketAddr>())
        .with_graceful_shutdown(async { stopped.await.unwrap_or_default() });
    let server = tokio::spawn(server.into_future());

    let start = Instant::now();
    let clients: JoinSet<_> = (0..CONNECTIONS).map(|first| ask(address, first)).collect();
    let peers = clients.join_all().await.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let connections = peers.iter().collect::<HashSet<_>>().len();
    println!(
        "{} correct answers over {connections} connections in {:.2?}",
        peers.len(),
        start.elapsed()
    );

    drop(stop);
    Ok(server.await??)
}
