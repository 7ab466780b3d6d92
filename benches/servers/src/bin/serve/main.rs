//! `serve PROGRAM WORKERS [ARGUMENT]...` runs one of the whole programs on a free port of the
//! loopback. It prints its address, and serves until it is killed. No workers means the current
//! thread.

mod service;
mod sockets;
mod web;

use std::future::pending;

use tokio::net::TcpListener;
use tokio::runtime::Builder;
use tonic::transport::{Server, server::TcpIncoming};

#[path = "../../cpu.rs"]
mod cpu;

fn main() -> mini_redis::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let (Some(program), Some(workers)) = (arguments.next(), arguments.next()) else {
        return Err("usage: serve PROGRAM WORKERS [ARGUMENT]...".into());
    };
    let runtime = match workers.parse()? {
        0 => Builder::new_current_thread().enable_all().build(),
        workers => Builder::new_multi_thread().worker_threads(workers).enable_all().build(),
    }?;
    runtime.block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        println!("{}", listener.local_addr()?);
        match program.as_str() {
            "files" => {
                web::files(listener, arguments.next().ok_or("`files` needs a folder")?).await?
            }
            "hello" | "mixed" => web::routes(listener).await?,
            "service" => {
                let (Some(upstream), Some(database)) = (arguments.next(), arguments.next()) else {
                    return Err("`service` needs another service's URL, and a database's".into());
                };
                web::serve(listener, service::routes(upstream.parse()?, &database).await?).await?
            }
            "grpc" => grpc(listener).await?,
            "redis" => mini_redis::server::run(listener, pending::<()>()).await?,
            "proxy" => sockets::proxy(listener).await?,
            "chat" => sockets::chat(listener).await?,
            "echo" => sockets::echo(listener).await?,
            _ => return Err(format!("no program is named `{program}`").into()),
        }
        Ok(())
    })
}

/// gRPC's standard health service, whose generated code is published, so no `protoc` is needed.
async fn grpc(listener: TcpListener) -> Result<(), tonic::transport::Error> {
    let (_reporter, service) = tonic_health::server::health_reporter();
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    Server::builder().serve_with_incoming(service, incoming).await
}
