//! A TCP echo server, which runs until Ctrl-C.
//!
//! ```sh
//! cargo run --features full --example echo -- 127.0.0.1:8080
//! nc 127.0.0.1 8080
//! ```

use tokaido::io;
use tokaido::net::{TcpListener, TcpStream};

#[tokaido::main]
async fn main() -> io::Result<()> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:8080".to_owned());
    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);

    tokaido::select! {
        result = serve(listener) => result,
        result = tokaido::signal::ctrl_c() => result,
    }
}

async fn serve(listener: TcpListener) -> io::Result<()> {
    loop {
        let (stream, peer) = listener.accept().await?;
        tokaido::spawn(async move {
            match echo(stream).await {
                Ok(bytes) => println!("{peer}: echoed {bytes} bytes"),
                Err(error) => eprintln!("{peer}: {error}"),
            }
        });
    }
}

async fn echo(mut stream: TcpStream) -> io::Result<u64> {
    let (mut reader, mut writer) = stream.split();
    io::copy(&mut reader, &mut writer).await
}
