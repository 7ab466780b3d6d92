use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::sync::Arc;

use tokaido::io::ReadBuf;
use tokaido::net::UdpSocket;

use crate::support::{LOOPBACK, guarded, kind, poll_once, retry};

/// A sender that is connected to a receiver.
async fn pair() -> io::Result<(UdpSocket, UdpSocket)> {
    let (sender, receiver) = (UdpSocket::bind(LOOPBACK).await?, UdpSocket::bind(LOOPBACK).await?);
    sender.connect(receiver.local_addr()?).await?;
    Ok((sender, receiver))
}

#[tokaido::test]
async fn datagrams_keep_their_bounds_even_when_empty() -> io::Result<()> {
    let (sender, receiver) = pair().await?;
    let datagrams: [&[u8]; 3] = [b"one", b"", b"three"];
    sender.send(datagrams[0]).await?;
    poll_fn(|cx| sender.poll_send(cx, datagrams[1])).await?;
    retry!(sender.writable(), sender.try_send(datagrams[2]))?;

    let mut buffer = [0; 64];
    for expected in datagrams {
        let (length, from) = guarded(receiver.recv_from(&mut buffer)).await?;
        assert_eq!((&buffer[..length], from), (expected, sender.local_addr()?));
    }
    assert_eq!(kind(receiver.try_recv(&mut buffer)), ErrorKind::WouldBlock);
    Ok(())
}

#[tokaido::test]
async fn each_kind_of_peek_leaves_the_datagram() -> io::Result<()> {
    let (sender, receiver) = pair().await?;
    let from = sender.local_addr()?;
    sender.send(b"stay").await?;

    let mut buffer = [0; 8];
    assert_eq!(guarded(receiver.peek_sender()).await?, from);
    assert_eq!(receiver.try_peek_sender()?, from);
    assert_eq!(guarded(poll_fn(|cx| receiver.poll_peek_sender(cx))).await?, from);
    assert_eq!(guarded(receiver.peek(&mut buffer)).await?, 4);
    assert_eq!(receiver.try_peek(&mut buffer)?, 4);
    assert_eq!(guarded(receiver.peek_from(&mut buffer)).await?, (4, from));
    assert_eq!(receiver.try_peek_from(&mut buffer)?, (4, from));

    let mut space = [MaybeUninit::uninit(); 16];
    let mut buf = ReadBuf::uninit(&mut space);
    guarded(poll_fn(|cx| receiver.poll_peek(cx, &mut buf))).await?;
    assert_eq!(guarded(poll_fn(|cx| receiver.poll_peek_from(cx, &mut buf))).await?, from);
    assert_eq!(guarded(poll_fn(|cx| receiver.poll_recv_from(cx, &mut buf))).await?, from);
    assert_eq!(buf.initialized(), b"staystaystay");
    assert_eq!(kind(receiver.try_peek(&mut buffer)), ErrorKind::WouldBlock);
    Ok(())
}

#[tokaido::test]
async fn the_buf_methods_append() -> io::Result<()> {
    let (sender, receiver) = pair().await?;
    let from = sender.local_addr()?;
    for letter in b"abcd" {
        sender.send(&[*letter]).await?;
    }
    let mut all = Vec::with_capacity(16);
    assert_eq!(guarded(receiver.recv_buf(&mut all)).await?, 1);
    assert_eq!(guarded(receiver.recv_buf_from(&mut all)).await?, (1, from));
    assert_eq!(retry!(receiver.readable(), receiver.try_recv_buf(&mut all))?, 1);
    assert_eq!(retry!(receiver.readable(), receiver.try_recv_buf_from(&mut all))?, (1, from));
    assert_eq!(all, b"abcd");
    Ok(())
}

#[cfg(unix)]
#[tokaido::test]
async fn a_long_datagram_is_cut_to_the_buffer() -> io::Result<()> {
    let (sender, receiver) = pair().await?;
    sender.send(b"too long").await?;
    sender.send(b"ok").await?;
    let mut buffer = [0; 3];
    assert_eq!(guarded(receiver.recv(&mut buffer)).await?, 3);
    assert_eq!(&buffer, b"too");
    assert_eq!(guarded(receiver.recv(&mut buffer)).await?, 2);
    Ok(())
}

#[tokaido::test]
async fn a_cancelled_receive_loses_no_datagram() -> io::Result<()> {
    let (sender, receiver) = pair().await?;
    assert!(poll_once(receiver.recv(&mut [0; 8])).await.is_pending());
    sender.send(b"kept").await?;
    assert_eq!(guarded(receiver.recv(&mut [0; 8])).await?, 4);
    Ok(())
}

#[tokaido::test(flavor = "multi_thread", worker_threads = 2)]
async fn tasks_that_share_a_socket_each_get_a_datagram() -> io::Result<()> {
    let (sender, receiver) = pair().await?;
    let receiver = Arc::new(receiver);
    let receive = |socket: Arc<UdpSocket>| async move {
        let mut byte = [0];
        socket.recv(&mut byte).await.map(|_| byte[0])
    };
    let tasks: Vec<_> = (0..8).map(|_| tokaido::spawn(receive(receiver.clone()))).collect();
    for byte in 0..8 {
        sender.send(&[byte]).await?;
    }
    let mut bytes = Vec::new();
    for task in tasks {
        bytes.push(guarded(task).await??);
    }
    bytes.sort_unstable();
    assert_eq!(bytes, [0, 1, 2, 3, 4, 5, 6, 7]);
    Ok(())
}

/// Such a refusal is an event with the error bit alone.
#[cfg(unix)]
#[tokaido::test]
async fn a_refusal_wakes_the_reader_and_leaves_the_socket_usable() -> io::Result<()> {
    let (sender, receiver) = pair().await?;
    // It keeps its port, but takes datagrams only from itself.
    receiver.connect(receiver.local_addr()?).await?;

    for polled in [false, true] {
        let mut buffer = [0; 8];
        let mut receive = Box::pin(async {
            if polled {
                poll_fn(|cx| sender.poll_recv(cx, &mut ReadBuf::new(&mut buffer))).await
            } else {
                sender.recv(&mut buffer).await.map(drop)
            }
        });
        assert!(futures::poll!(&mut receive).is_pending());
        sender.send(b"anyone?").await?;
        assert_eq!(kind(guarded(receive).await), ErrorKind::ConnectionRefused);
    }

    receiver.connect(sender.local_addr()?).await?;
    receiver.send(b"now").await?;
    assert_eq!(guarded(sender.recv(&mut [0; 8])).await?, 3);
    Ok(())
}

#[tokaido::test]
async fn options_read_back_as_set() -> io::Result<()> {
    let socket = UdpSocket::bind(LOOPBACK).await?;
    socket.set_ttl(9)?;
    socket.set_multicast_ttl_v4(3)?;
    socket.set_multicast_loop_v4(false)?;
    socket.set_broadcast(true)?;
    assert_eq!((socket.ttl()?, socket.multicast_ttl_v4()?), (9, 3));
    assert_eq!((socket.multicast_loop_v4()?, socket.broadcast()?), (false, true));
    assert_eq!(kind(socket.peer_addr()), ErrorKind::NotConnected);
    #[cfg(unix)]
    {
        socket.set_tos_v4(96)?;
        assert_eq!(socket.tos_v4()?, 96);
    }
    Ok(())
}
