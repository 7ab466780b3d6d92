//! `monoio-echo THREADS` is the echo server on monoio, with an io_uring for each thread. It prints
//! its address, and serves until it is killed.

use std::net::SocketAddr;
use std::sync::mpsc;
use std::{io, thread};

use monoio::io::{AsyncReadRent, AsyncWriteRentExt};
use monoio::net::{TcpListener, TcpStream};
use monoio::{IoUringDriver, RuntimeBuilder};

fn main() {
    let threads: usize = std::env::args().nth(1).and_then(|it| it.parse().ok()).expect("THREADS");
    // The listeners share one port, and the kernel deals the connections out among them.
    let mut address = SocketAddr::from(([127, 0, 0, 1], 0));
    for _ in 0..threads.max(1) {
        let (bound, news) = mpsc::channel();
        thread::spawn(move || {
            let mut runtime = RuntimeBuilder::<IoUringDriver>::new().build().expect("an io_uring");
            runtime.block_on(listen(address, bound)).unwrap();
        });
        address = news.recv().expect("a listener");
    }
    println!("{address}");
    loop {
        thread::park();
    }
}

async fn listen(address: SocketAddr, bound: mpsc::Sender<SocketAddr>) -> io::Result<()> {
    let listener = TcpListener::bind(address)?;
    bound.send(listener.local_addr()?).unwrap();
    loop {
        monoio::spawn(echo(listener.accept().await?.0));
    }
}

async fn echo(mut stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut buffer = Vec::with_capacity(4096);
    loop {
        let (read, filled) = stream.read(buffer).await;
        if read? == 0 {
            return Ok(());
        }
        let (written, emptied) = stream.write_all(filled).await;
        written?;
        buffer = emptied;
    }
}
