use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;

use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::net::{UnixDatagram, UnixListener, UnixSocket, UnixStream};

use crate::support::{assert_carries_bulk, guarded, kind, poll_once};

#[tokaido::test]
async fn a_stream_carries_bulk() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("s");
    let listener = UnixListener::bind(&path)?;
    let client = guarded(UnixStream::connect_addr(&listener.local_addr()?)).await?;
    let (server, peer) = guarded(listener.accept()).await?;
    assert!(peer.is_unnamed());
    assert_eq!(client.peer_addr()?.as_pathname(), Some(&*path));
    assert_carries_bulk(client, server).await
}

#[tokaido::test]
async fn the_end_is_seen_behind_a_short_read() -> io::Result<()> {
    let (mut near, mut far) = UnixStream::pair()?;
    assert!(poll_once(far.read_u8()).await.is_pending());
    near.write_all(b"last").await?;
    near.shutdown().await?;
    assert_eq!(guarded(far.read(&mut [0; 64])).await?, 4);
    assert_eq!(guarded(far.read(&mut [0; 64])).await?, 0);
    Ok(())
}

#[tokaido::test]
async fn a_waiting_writer_learns_that_the_peer_has_gone() -> io::Result<()> {
    let (mut near, far) = UnixStream::pair()?;
    let data = vec![0; 8 << 20];
    let mut write = Box::pin(near.write_all(&data));
    assert!(futures::poll!(&mut write).is_pending());
    drop(far);
    assert_eq!(kind(guarded(write).await), ErrorKind::BrokenPipe);
    Ok(())
}

#[tokaido::test]
async fn bad_paths_give_their_own_errors() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("s");
    assert_eq!(kind(UnixStream::connect(&path).await), ErrorKind::NotFound);
    drop(UnixListener::bind(&path)?);
    assert_eq!(kind(UnixListener::bind(&path)), ErrorKind::AddrInUse);
    assert_eq!(kind(UnixListener::bind(path.join("x".repeat(200)))), ErrorKind::InvalidInput);
    assert_eq!(kind(UnixListener::bind(path.join("a\0b"))), ErrorKind::InvalidInput);
    Ok(())
}

#[tokaido::test]
async fn the_peers_credentials_are_this_processs() -> io::Result<()> {
    let owner = tempfile::tempfile()?.metadata()?.uid();
    let (near, _far) = UnixStream::pair()?;
    let peer = near.peer_cred()?;
    assert_eq!((peer.uid(), peer.pid()), (owner, Some(std::process::id() as i32)));
    Ok(())
}

#[tokaido::test]
async fn a_datagram_names_its_sender_if_it_has_a_name() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let (server_path, client_path) = (folder.path().join("s"), folder.path().join("c"));
    let server = UnixDatagram::bind(&server_path)?;
    UnixDatagram::bind(&client_path)?.send_to(b"named", &server_path).await?;
    UnixDatagram::unbound()?.send_to(b"not", &server_path).await?;

    let (length, from) = guarded(server.recv_from(&mut [0; 8])).await?;
    assert_eq!((length, from.as_pathname()), (5, Some(&*client_path)));
    let (length, from) = guarded(server.recv_from(&mut [0; 8])).await?;
    assert_eq!((length, from.is_unnamed()), (3, true));
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokaido::test]
async fn a_datagram_sender_waits_for_room() -> io::Result<()> {
    let (sender, receiver) = UnixDatagram::pair()?;
    let send = async {
        for number in 0..5000u32 {
            sender.send(&number.to_le_bytes()).await?;
        }
        io::Result::Ok(())
    };
    let mut send = Box::pin(tokaido::task::unconstrained(send));
    assert!(futures::poll!(&mut send).is_pending());
    let receive = async {
        let mut datagram = [0; 4];
        for number in 0..5000u32 {
            receiver.recv(&mut datagram).await?;
            assert_eq!(datagram, number.to_le_bytes());
        }
        Ok(())
    };
    guarded(async { tokaido::try_join!(send, receive) }).await.map(drop)
}

#[cfg(target_os = "linux")]
#[tokaido::test]
async fn abstract_names_work_on_both_ends() -> io::Result<()> {
    let name = |role| format!("\0tokaido-{}-{role}\0tail", std::process::id());
    let listener = UnixListener::bind(name("server"))?;
    assert_eq!(listener.local_addr()?.as_abstract_name(), Some(&name("server").as_bytes()[1..]));

    let client = UnixSocket::new_stream()?;
    client.bind(name("client"))?;
    let _client = guarded(client.connect(name("server"))).await?;
    let (_, peer) = guarded(listener.accept()).await?;
    assert_eq!(peer.as_abstract_name(), Some(&name("client").as_bytes()[1..]));
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokaido::test]
async fn permissions_are_set_before_the_file_exists() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("s");
    let private = tokaido::net::unix::Permissions::from_mode(0o600);
    let socket = UnixSocket::new_stream()?;
    socket.set_permissions(private)?;
    socket.bind(&path)?;
    assert_eq!(path.metadata()?.mode() & 0o777, 0o600);
    assert!(socket.set_permissions(private).is_err());
    Ok(())
}

#[tokaido::test]
async fn a_socket_of_the_wrong_kind_is_refused() -> io::Result<()> {
    let error = UnixSocket::new_datagram()?.listen(1).unwrap_err();
    assert_eq!(error.to_string(), "listen cannot be called on a datagram socket");
    let error = UnixSocket::new_stream()?.datagram().unwrap_err();
    assert_eq!(error.to_string(), "datagram cannot be called on a stream socket");
    Ok(())
}
