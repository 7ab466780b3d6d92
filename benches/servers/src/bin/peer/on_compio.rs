//! A runtime and an io_uring for each thread.

use std::net::{self, SocketAddr};
use std::sync::mpsc;
use std::{io, thread};

use compio::BufResult;
use compio::io::{AsyncRead, AsyncWriteExt, compat::AsyncStream};
use compio::net::{TcpListener, TcpStream};
use compio::runtime::{Runtime, spawn};
use socket2::{Domain, Socket, Type};

use crate::Program;

pub fn serve(program: Program, threads: usize) -> io::Result<()> {
    // Fails before the address is printed, where the kernel refuses an io_uring.
    drop(Runtime::new()?);
    let mut address = SocketAddr::from(([127, 0, 0, 1], 0));
    let (report, endings) = mpsc::channel();
    for _ in 0..threads {
        let (listener, program, report) = (listen(address)?, program.clone(), report.clone());
        address = listener.local_addr()?;
        thread::spawn(move || {
            report.send(Runtime::new().and_then(|it| it.block_on(accept(listener, program))))
        });
    }
    println!("{address}");
    endings.recv().map_err(io::Error::other)?
}

/// The listeners share one port, and the kernel deals the connections out among them.
fn listen(address: SocketAddr) -> io::Result<net::TcpListener> {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None)?;
    socket.set_reuse_port(true)?;
    socket.bind(&address.into())?;
    socket.listen(1024)?;
    Ok(socket.into())
}

async fn accept(listener: net::TcpListener, program: Program) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        match &program {
            Program::Echo => spawn(echo(stream)).detach(),
            Program::Web(routes) => {
                spawn(crate::http(Box::pin(AsyncStream::new(stream)), routes.clone())).detach()
            }
        }
    }
}

async fn echo(mut stream: TcpStream) -> io::Result<()> {
    let mut buffer = Vec::with_capacity(4096);
    loop {
        let BufResult(read, filled) = stream.read(buffer).await;
        if read? == 0 {
            return Ok(());
        }
        let BufResult(written, sent) = stream.write_all(filled).await;
        written?;
        buffer = sent;
        buffer.clear();
    }
}
