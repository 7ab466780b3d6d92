//! Half-closes and resets.

use std::io::{self, ErrorKind};

use tokaido::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokaido::net::{TcpListener, TcpStream};

use crate::support::{LOOPBACK, guarded, kind, poll_once, tcp_pair};

const GONE: [ErrorKind; 3] =
    [ErrorKind::ConnectionReset, ErrorKind::ConnectionAborted, ErrorKind::BrokenPipe];

fn reset(stream: TcpStream) -> io::Result<()> {
    stream.set_zero_linger()
}

#[tokaido::test]
async fn the_end_is_seen_behind_a_short_read() -> io::Result<()> {
    let (mut client, mut server) = tcp_pair().await?;
    // Once the server waits, the data and the end come as one event.
    assert!(poll_once(server.read_u8()).await.is_pending());
    client.write_all(b"last").await?;
    client.shutdown().await?;

    let mut buffer = [0; 64];
    assert_eq!(guarded(server.read(&mut buffer)).await?, 4);
    assert_eq!(guarded(server.read(&mut buffer)).await?, 0);
    assert_eq!(guarded(server.read(&mut buffer)).await?, 0);
    Ok(())
}

#[tokaido::test]
async fn a_half_closed_stream_still_carries_the_reply() -> io::Result<()> {
    let (mut client, mut server) = tcp_pair().await?;
    client.shutdown().await?;
    assert_eq!(guarded(server.read(&mut [0])).await?, 0);
    assert!(client.write_u8(0).await.is_err());
    crate::support::assert_carries_bulk(server, client).await
}

#[tokaido::test]
async fn ready_tells_that_the_peer_has_stopped_writing() -> io::Result<()> {
    let (client, mut server) = tcp_pair().await?;
    server.shutdown().await?;
    assert!(guarded(client.ready(Interest::READABLE)).await?.is_read_closed());
    assert!(!guarded(client.ready(Interest::WRITABLE)).await?.is_write_closed());
    Ok(())
}

#[tokaido::test]
async fn dropping_the_owned_write_half_ends_the_stream_unless_forgotten() -> io::Result<()> {
    let (client, server) = tcp_pair().await?;
    let (mut client_reader, client_writer) = client.into_split();
    let (mut server_reader, server_writer) = server.into_split();
    server_writer.forget();
    drop(client_writer);

    assert_eq!(guarded(server_reader.read(&mut [0])).await?, 0);
    assert!(poll_once(client_reader.read_u8()).await.is_pending());
    drop(server_reader);
    assert_eq!(guarded(client_reader.read(&mut [0])).await?, 0);
    Ok(())
}

#[tokaido::test]
async fn a_reset_wakes_a_waiting_reader() -> io::Result<()> {
    let (mut client, server) = tcp_pair().await?;
    let mut read = Box::pin(client.read_u8());
    assert!(futures::poll!(&mut read).is_pending());
    reset(server)?;
    assert_eq!(kind(guarded(read).await), ErrorKind::ConnectionReset);
    Ok(())
}

#[tokaido::test]
async fn a_reset_wakes_a_waiting_writer() -> io::Result<()> {
    let (mut client, server) = tcp_pair().await?;
    let mut endless = tokaido::io::repeat(0);
    let block = [0; 1 << 16];
    while poll_once(tokaido::task::unconstrained(client.write(&block))).await.is_ready() {}
    let mut write = Box::pin(tokaido::io::copy(&mut endless, &mut client));
    assert!(futures::poll!(&mut write).is_pending());
    reset(server)?;
    assert!(GONE.contains(&kind(guarded(write).await)));
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokaido::test]
async fn shutting_down_after_a_reset_is_no_error() -> io::Result<()> {
    let (mut client, server) = tcp_pair().await?;
    reset(server)?;
    assert_eq!(kind(guarded(client.read_u8()).await), ErrorKind::ConnectionReset);
    client.shutdown().await
}

#[tokaido::test]
async fn a_listener_outlives_a_client_that_resets_before_it_is_accepted() -> io::Result<()> {
    let listener = TcpListener::bind(LOOPBACK).await?;
    reset(TcpStream::connect(listener.local_addr()?).await?)?;
    let patient = TcpStream::connect(listener.local_addr()?).await?.local_addr()?;

    // Systems differ: the first comes as a dead stream, as an error, or not at all.
    let first = guarded(listener.accept()).await;
    if !first.is_ok_and(|(_, peer)| peer == patient) {
        assert_eq!(guarded(listener.accept()).await?.1, patient);
    }
    Ok(())
}
