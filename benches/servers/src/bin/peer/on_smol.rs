//! One executor, which all threads run.

use std::{io, thread};

use smol::io::{AsyncReadExt, AsyncWriteExt};
use smol::net::{TcpListener, TcpStream};
use smol::{Executor, future};

use crate::Program;

static EXECUTOR: Executor<'_> = Executor::new();

pub fn serve(program: Program, threads: usize) -> io::Result<()> {
    for _ in 0..threads {
        thread::spawn(|| smol::block_on(EXECUTOR.run(future::pending::<()>())));
    }
    smol::block_on(EXECUTOR.spawn(async move {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        println!("{}", listener.local_addr()?);
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            match &program {
                Program::Echo => EXECUTOR.spawn(echo(stream)).detach(),
                Program::Web(routes) => {
                    EXECUTOR.spawn(crate::http(stream, routes.clone())).detach()
                }
            }
        }
    }))
}

async fn echo(mut stream: TcpStream) -> io::Result<()> {
    let mut buffer = vec![0; 4096];
    while let length @ 1.. = stream.read(&mut buffer).await? {
        stream.write_all(&buffer[..length]).await?;
    }
    Ok(())
}
