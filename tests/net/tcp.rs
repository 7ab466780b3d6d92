use std::future::poll_fn;
use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

use tokaido::io::{AsyncReadExt, AsyncWriteExt, Interest, ReadBuf};
use tokaido::net::{TcpListener, TcpSocket, TcpStream};
use tokaido::runtime::Builder;

use crate::support::{
    LOOPBACK, assert_carries_bulk, guarded, kind, pattern, poll_once, retry, tcp_pair,
};

#[tokaido::test]
async fn both_directions_carry_bulk_at_once() -> io::Result<()> {
    let (mut client, server) = tcp_pair().await?;
    let (client_reader, client_writer) = client.split();
    let (server_reader, server_writer) = server.into_split();
    tokaido::try_join!(
        assert_carries_bulk(client_writer, server_reader),
        assert_carries_bulk(server_writer, client_reader),
    )?;
    Ok(())
}

#[tokaido::test(flavor = "multi_thread", worker_threads = 4)]
async fn many_connections_each_get_their_own_echo() -> io::Result<()> {
    let listener = TcpListener::bind(LOOPBACK).await?;
    let addr = listener.local_addr()?;
    tokaido::spawn(async move {
        loop {
            let (mut reader, mut writer) = listener.accept().await.unwrap().0.into_split();
            tokaido::spawn(async move { tokaido::io::copy(&mut reader, &mut writer).await });
        }
    });
    // Sockets open and close all the while, so their numbers are reused under the poller.
    let clients = (0..16).map(|client| {
        tokaido::spawn(async move {
            for connection in 0..10 {
                let mut stream = TcpStream::connect(addr).await?;
                for round in 0..10 {
                    let word = client * 10_000 + connection * 100 + round;
                    stream.write_u32(word).await?;
                    assert_eq!(stream.read_u32().await?, word);
                }
            }
            io::Result::Ok(())
        })
    });
    guarded(futures::future::try_join_all(clients)).await?.into_iter().collect()
}

#[test]
fn sockets_work_outside_a_runtime() -> io::Result<()> {
    futures::executor::block_on(async {
        let (client, server) = tcp_pair().await?;
        assert_carries_bulk(client, server).await
    })
}

#[tokaido::test]
async fn a_cancelled_accept_loses_no_connection() -> io::Result<()> {
    let listener = TcpListener::bind(LOOPBACK).await?;
    assert!(poll_once(listener.accept()).await.is_pending());
    let client = TcpStream::connect(listener.local_addr()?).await?;
    let (_, peer) = guarded(poll_fn(|cx| listener.poll_accept(cx))).await?;
    assert_eq!(peer, client.local_addr()?);
    Ok(())
}

#[tokaido::test]
async fn several_tasks_can_accept_at_once() -> io::Result<()> {
    let listener = Arc::new(TcpListener::bind(LOOPBACK).await?);
    let accept =
        |listener: Arc<TcpListener>| tokaido::spawn(async move { listener.accept().await });
    let acceptors: Vec<_> = (0..8).map(|_| accept(listener.clone())).collect();
    let mut clients = Vec::new();
    for _ in &acceptors {
        clients.push(TcpStream::connect(listener.local_addr()?).await?);
    }
    for acceptor in acceptors {
        let (_, peer) = guarded(acceptor).await??;
        clients.retain(|client| client.local_addr().unwrap() != peer);
    }
    assert!(clients.is_empty());
    Ok(())
}

#[tokaido::test]
async fn peeking_leaves_the_data() -> io::Result<()> {
    let (mut client, mut server) = tcp_pair().await?;
    client.write_all(b"x").await?;

    let mut byte = [0];
    assert_eq!(guarded(server.split().0.peek(&mut byte)).await?, 1);
    assert_eq!(&byte, b"x");
    let mut space = [MaybeUninit::uninit(); 8];
    let mut buf = ReadBuf::uninit(&mut space);
    assert_eq!(guarded(poll_fn(|cx| server.poll_peek(cx, &mut buf))).await?, 1);
    assert_eq!((buf.filled(), buf.initialized()), (&b"x"[..], &b"x"[..]));
    assert_eq!(guarded(server.read_u8()).await?, b'x');
    Ok(())
}

#[tokaido::test]
async fn the_try_methods_scatter_gather_and_append() -> io::Result<()> {
    let (client, server) = tcp_pair().await?;
    assert_eq!(kind(server.try_read(&mut [0])), ErrorKind::WouldBlock);
    let parts = [IoSlice::new(b"ab"), IoSlice::new(b"cde")];
    assert_eq!(retry!(client.writable(), client.try_write_vectored(&parts))?, 5);

    let (mut first, mut second) = ([0; 1], [0; 2]);
    let mut parts = [IoSliceMut::new(&mut first), IoSliceMut::new(&mut second)];
    assert_eq!(retry!(server.readable(), server.try_read_vectored(&mut parts))?, 3);
    assert_eq!((&first, &second), (b"a", b"bc"));
    let mut rest = b">".to_vec();
    assert_eq!(retry!(server.readable(), server.try_read_buf(&mut rest))?, 2);
    assert_eq!(rest, b">de");
    Ok(())
}

#[tokaido::test]
async fn a_writer_still_wakes_after_events_for_the_reader() -> io::Result<()> {
    let (client, mut server) = tcp_pair().await?;
    let (mut reader, mut writer) = client.into_split();
    let sent = pattern(16 << 20);
    let mut received = vec![0; sent.len()];
    let writing = tokaido::spawn(async move { writer.write_all(&sent).await });

    for round in 0..10 {
        let (_, byte) =
            guarded(async { tokaido::try_join!(server.write_u8(round), reader.read_u8()) }).await?;
        assert_eq!(byte, round);
    }
    guarded(server.read_exact(&mut received)).await?;
    guarded(writing).await?
}

#[tokaido::test]
async fn async_io_retries_a_callers_own_operation() -> io::Result<()> {
    let listener = std::net::TcpListener::bind(LOOPBACK)?;
    let own = std::net::TcpStream::connect(listener.local_addr()?)?;
    own.set_nonblocking(true)?;
    let stream = TcpStream::from_std(own.try_clone()?)?;

    let mut byte = [0];
    let mut read = Box::pin(stream.async_io(Interest::READABLE, || (&own).read(&mut byte)));
    assert!(futures::poll!(&mut read).is_pending());
    let mut server = listener.accept()?.0;
    server.write_all(b"!")?;
    assert_eq!(guarded(read).await?, 1);
    assert_eq!(&byte, b"!");
    Ok(())
}

#[tokaido::test]
async fn a_stream_survives_the_trip_through_std() -> io::Result<()> {
    let (mut client, mut server) = tcp_pair().await?;
    assert!(poll_once(server.read_u8()).await.is_pending());
    let server = server.into_std()?;
    assert_eq!(kind((&server).read(&mut [0])), ErrorKind::WouldBlock);

    let mut server = TcpStream::try_from(server)?;
    client.write_u8(9).await?;
    assert_eq!(guarded(server.read_u8()).await?, 9);
    Ok(())
}

#[cfg(all(unix, debug_assertions))]
#[tokaido::test]
#[should_panic(expected = "Registering a blocking socket")]
async fn from_std_refuses_a_blocking_socket() {
    let _ = TcpListener::from_std(std::net::TcpListener::bind(LOOPBACK).unwrap());
}

#[tokaido::test]
async fn options_set_before_connecting_hold_afterwards() -> io::Result<()> {
    let listener = TcpListener::bind(LOOPBACK).await?;
    let socket = TcpSocket::new_v4()?;
    assert!(!socket.nodelay()? && !socket.keepalive()? && !socket.reuseaddr()?);
    socket.set_nodelay(true)?;
    socket.set_keepalive(true)?;
    socket.set_reuseaddr(true)?;
    socket.set_zero_linger()?;
    socket.set_recv_buffer_size(50_000)?;
    assert!(socket.keepalive()? && socket.reuseaddr()?);
    assert!([50_000, 100_000].contains(&socket.recv_buffer_size()?));

    let stream = socket.connect(listener.local_addr()?).await?;
    stream.set_ttl(7)?;
    assert_eq!((stream.nodelay()?, stream.ttl()?), (true, 7));
    assert_eq!(stream.linger()?, Some(Duration::ZERO));
    Ok(())
}

#[tokaido::test]
async fn only_halves_of_one_stream_reunite() -> io::Result<()> {
    let (client, server) = tcp_pair().await?;
    let (client_reader, client_writer) = client.into_split();
    let (server_reader, server_writer) = server.into_split();

    let mixed = client_reader.reunite(server_writer).unwrap_err();
    assert_eq!(mixed.to_string(), "tried to reunite halves that are not from the same socket");
    let mut client = mixed.0.reunite(client_writer).unwrap();
    let mut server = mixed.1.reunite(server_reader).unwrap();
    client.write_u8(1).await?;
    assert_eq!(guarded(server.read_u8()).await?, 1);
    Ok(())
}

#[test]
fn waiting_fails_once_the_sockets_runtime_is_gone() -> io::Result<()> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let (mut client, _server) = runtime.block_on(tcp_pair())?;
    let reading =
        std::thread::spawn(move || futures::executor::block_on(guarded(client.read_u8())));
    drop(runtime);
    assert!(tokaido::runtime::is_rt_shutdown_err(&reading.join().unwrap().unwrap_err()));
    Ok(())
}

#[tokaido::test]
async fn a_socket_that_is_always_ready_lets_other_tasks_run() -> io::Result<()> {
    let (mut client, server) = tcp_pair().await?;
    client.write_u8(0).await?;
    guarded(server.peek(&mut [0])).await?;

    let other = tokaido::spawn(async {});
    for _ in 0..10_000 {
        server.peek(&mut [0]).await?;
    }
    assert!(other.is_finished());
    Ok(())
}
