use std::io::{self, ErrorKind, IoSlice, IoSliceMut};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tokaido::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokaido::net::windows::named_pipe::{
    ClientOptions, NamedPipeClient, NamedPipeServer, PipeEnd, PipeMode, ServerOptions,
};

use crate::support::{assert_carries_bulk, guarded, kind, pattern, poll_once, retry};

const ERROR_PIPE_BUSY: i32 = 231;

fn unique_name() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!(r"\\.\pipe\tokaido-{}-{}", std::process::id(), NEXT.fetch_add(1, Relaxed))
}

async fn pair(mode: PipeMode) -> io::Result<(NamedPipeServer, NamedPipeClient)> {
    let name = unique_name();
    let server = ServerOptions::new().pipe_mode(mode).create(&name)?;
    let client = ClientOptions::new().pipe_mode(mode).open(&name)?;
    guarded(server.connect()).await?;
    Ok((server, client))
}

#[tokaido::test]
async fn both_directions_carry_bulk() -> io::Result<()> {
    let (mut server, mut client) = pair(PipeMode::Byte).await?;
    assert_carries_bulk(&mut server, &mut client).await?;
    assert_carries_bulk(client, server).await
}

#[tokaido::test]
async fn connect_waits_for_a_client_and_can_be_cancelled() -> io::Result<()> {
    let name = unique_name();
    let server = ServerOptions::new().create(&name)?;
    assert!(poll_once(server.connect()).await.is_pending());
    let mut connect = Box::pin(server.connect());
    assert!(futures::poll!(&mut connect).is_pending());
    let _client = ClientOptions::new().open(&name)?;
    guarded(connect).await
}

#[tokaido::test]
async fn a_client_that_came_and_left_is_still_heard() -> io::Result<()> {
    let name = unique_name();
    let mut server = ServerOptions::new().create(&name)?;
    ClientOptions::new().open(&name)?.write_all(b"bye").await?;
    guarded(server.connect()).await?;
    let mut text = String::new();
    guarded(server.read_to_string(&mut text)).await?;
    assert_eq!(text, "bye");
    Ok(())
}

#[tokaido::test]
async fn messages_keep_their_bounds_and_a_long_one_comes_whole() -> io::Result<()> {
    let (mut server, mut client) = pair(PipeMode::Message).await?;
    let long = pattern(200_000);
    client.write_all(b"one").await?;
    client.write_all(b"three").await?;
    guarded(client.write_all(&long)).await?;

    let mut buffer = vec![0; long.len()];
    assert_eq!(guarded(server.read(&mut buffer)).await?, 3);
    assert_eq!(guarded(server.read(&mut buffer)).await?, 5);
    guarded(server.read_exact(&mut buffer)).await?;
    assert!(buffer == long);
    Ok(())
}

#[tokaido::test]
async fn a_cancelled_read_loses_nothing() -> io::Result<()> {
    let (mut server, mut client) = pair(PipeMode::Byte).await?;
    assert!(poll_once(server.read(&mut [0; 8])).await.is_pending());
    client.write_u32(7).await?;
    assert_eq!(guarded(server.read_u32()).await?, 7);
    Ok(())
}

#[tokaido::test]
async fn an_accepted_write_outlives_its_end_and_its_thread() -> io::Result<()> {
    let (mut server, client) = pair(PipeMode::Byte).await?;
    let sent = pattern(1 << 20);
    let written = std::thread::scope(|scope| {
        let sent = &sent;
        scope.spawn(move || client.try_write(sent)).join().unwrap()
    })?;
    assert_eq!(written, sent.len());

    let mut received = Vec::new();
    guarded(server.read_to_end(&mut received)).await?;
    assert!(received == sent);
    Ok(())
}

#[tokaido::test]
async fn a_write_that_fails_later_is_reported_by_the_next() -> io::Result<()> {
    let (mut server, client) = pair(PipeMode::Byte).await?;
    server.write_all(&pattern(1 << 20)).await?;
    assert_eq!(kind(server.try_write(b"x")), ErrorKind::WouldBlock);
    drop(client);
    assert_eq!(kind(guarded(server.write_u8(0)).await), ErrorKind::BrokenPipe);
    Ok(())
}

#[tokaido::test]
async fn dropping_an_end_under_pending_operations_frees_its_name_at_once() -> io::Result<()> {
    let name = unique_name();
    for round in 0..100 {
        let server = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        assert!(poll_once(server.connect()).await.is_pending());
        if round % 2 == 0 {
            let client = ClientOptions::new().open(&name)?;
            assert!(poll_once(client.readable()).await.is_pending());
        }
    }
    Ok(())
}

#[tokaido::test]
async fn a_waiting_reader_learns_that_the_peer_has_gone() -> io::Result<()> {
    let (server, client) = pair(PipeMode::Byte).await?;
    let mut ready = Box::pin(client.ready(Interest::READABLE));
    assert!(futures::poll!(&mut ready).is_pending());
    drop(server);
    assert!(guarded(ready).await?.is_read_closed());
    assert_eq!(client.try_read(&mut [0])?, 0);
    Ok(())
}

#[tokaido::test]
async fn nothing_of_one_client_reaches_the_next() -> io::Result<()> {
    let name = unique_name();
    let mut server = ServerOptions::new().create(&name)?;
    let mut first = ClientOptions::new().open(&name)?;
    guarded(server.connect()).await?;
    first.write_all(b"ab").await?;
    assert_eq!(guarded(server.read_u8()).await?, b'a');
    server.disconnect()?;

    assert!(poll_once(server.connect()).await.is_pending());
    let mut second = ClientOptions::new().open(&name)?;
    guarded(server.connect()).await?;
    second.write_all(b"c").await?;
    assert_eq!(guarded(server.read_u8()).await?, b'c');
    Ok(())
}

#[tokaido::test]
async fn the_try_methods_scatter_gather_and_append() -> io::Result<()> {
    let (server, client) = pair(PipeMode::Byte).await?;
    assert_eq!(kind(server.try_read(&mut [0])), ErrorKind::WouldBlock);
    assert_eq!(client.try_write_vectored(&[IoSlice::new(b"a"), IoSlice::new(b"bcd")])?, 4);

    let (mut first, mut second, mut rest) = ([0; 2], [0; 1], Vec::new());
    let mut parts = [IoSliceMut::new(&mut first), IoSliceMut::new(&mut second)];
    assert_eq!(retry!(server.readable(), server.try_read_vectored(&mut parts))?, 3);
    assert_eq!(server.try_read_buf(&mut rest)?, 1);
    assert_eq!([&first[..], &second, &rest].concat(), b"abcd");
    Ok(())
}

#[tokaido::test]
async fn the_options_reach_the_system() -> io::Result<()> {
    let name = unique_name();
    assert_eq!(kind(ClientOptions::new().open(&name)), ErrorKind::NotFound);
    let mut options = ServerOptions::new();
    options.pipe_mode(PipeMode::Message).max_instances(2).in_buffer_size(8192);
    let server = options.create(&name)?;
    let info = server.info()?;
    assert_eq!((info.mode, info.end), (PipeMode::Message, PipeEnd::Server));
    assert_eq!((info.max_instances, info.in_buffer_size), (2, 8192));

    let client = ClientOptions::new().open(&name)?;
    assert_eq!(client.info()?.end, PipeEnd::Client);
    let busy = ClientOptions::new().open(&name).unwrap_err();
    assert_eq!(busy.raw_os_error(), Some(ERROR_PIPE_BUSY));
    assert_eq!(kind(options.create(format!("{name}\0tail"))), ErrorKind::InvalidInput);
    Ok(())
}

#[test]
#[should_panic(expected = "cannot specify more than 254 instances")]
fn too_many_instances_panic() {
    ServerOptions::new().max_instances(255);
}
