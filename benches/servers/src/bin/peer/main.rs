//! `peer RUNTIME PROGRAM THREADS` runs the echo server, or the service's route `/hello`, on smol or
//! compio. It prints its address, and serves until it is killed.

mod on_compio;
mod on_smol;

use std::io;

use axum::{Router, routing::get};
use hyper::server::conn::http1;
use hyper_util::service::TowerToHyperService;
use smol::io::{AsyncRead, AsyncWrite};
use smol_hyper::rt::FuturesIo;

#[derive(Clone)]
enum Program {
    Echo,
    Web(Router),
}

fn main() -> mini_redis::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [runtime, program, threads] = &arguments[..] else {
        return Err("usage: peer RUNTIME PROGRAM THREADS".into());
    };
    let program = match program.as_str() {
        "echo" => Program::Echo,
        "service" => Program::Web(
            Router::new().route("/hello", get(async || "Hello, World!")).with_state(()),
        ),
        _ => return Err(format!("no program is named `{program}`").into()),
    };
    let threads = threads.parse::<usize>()?.max(1);
    match runtime.as_str() {
        "smol" => Ok(on_smol::serve(program, threads)?),
        "compio" => Ok(on_compio::serve(program, threads)?),
        _ => Err(format!("no runtime is named `{runtime}`").into()),
    }
}

/// Serves a connection with the same hyper and axum as on tokio.
async fn http(stream: impl AsyncRead + AsyncWrite + Unpin, routes: Router) -> io::Result<()> {
    http1::Builder::new()
        .serve_connection(FuturesIo::new(stream), TowerToHyperService::new(routes))
        .await
        .map_err(io::Error::other)
}
