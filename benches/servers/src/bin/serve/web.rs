//! The axum servers.

use std::hint::black_box;
use std::io;
use std::time::Duration;

use axum::serve::ListenerExt;
use axum::{Router, routing::get};
use tokio::net::TcpListener;
use tower_http::services::ServeDir;

use crate::cpu;

pub async fn files(listener: TcpListener, folder: String) -> io::Result<()> {
    serve(listener, Router::new().fallback_service(ServeDir::new(folder))).await
}

pub async fn routes(listener: TcpListener) -> io::Result<()> {
    let routes =
        Router::new().route("/", get(async || "Hello, World!")).route("/heavy", get(heavy));
    serve(listener, routes).await
}

pub async fn serve(listener: TcpListener, routes: Router) -> io::Result<()> {
    // A file's head and body are written apart, and Nagle's algorithm would hold the body back.
    axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), routes).await
}

/// Computes for 3 ms of CPU time, and yields every 0.3 ms.
async fn heavy() -> &'static str {
    let used = || cpu::read(libc::CLOCK_THREAD_CPUTIME_ID);
    for slice in 0..10 {
        if slice > 0 {
            tokio::task::yield_now().await;
        }
        let end = used() + Duration::from_micros(300);
        while used() < end {
            (0..10_000).for_each(|step| _ = black_box(step));
        }
    }
    "Done"
}
