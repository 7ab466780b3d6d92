//! The one fault of a run under `TOKAIDO_FAULTS`, and writes to files that are made late.

use std::collections::HashSet;
use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use tokaido::fs::{self, File};
use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokaido::net::{TcpListener, TcpStream};
use tokaido::runtime::Runtime;
use tokaido::time::{Instant, sleep, timeout};

use crate::isolate::alone_with;
use crate::support::{current_thread, everywhere, multi_thread, set_seed};

/// Runs `program` with faults under many seeds, and checks that just the `expected` results come up.
fn has_results<T, F>(build: fn() -> Runtime, program: fn() -> F, expected: &[T])
where
    T: std::hash::Hash + Eq + std::fmt::Debug,
    F: Future<Output = T>,
{
    alone_with(&[("TOKAIDO_FAULTS", "1")], || {
        let run = |seed| {
            set_seed(seed);
            build().block_on(program())
        };
        let results: Vec<T> = (1..=40).map(run).collect();
        assert_eq!(results.iter().collect::<HashSet<_>>(), expected.iter().collect());
    });
}

/// A socket that std has made, and that has been to tokaido, back, and there again. Its peer has
/// sent a byte.
fn travelled_socket() -> (TcpStream, std::net::TcpStream) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let ours = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (mut peer, _) = listener.accept().unwrap();
    peer.write_all(&[7]).unwrap();
    ours.peek(&mut [0]).unwrap();
    ours.set_nonblocking(true).unwrap();
    (TcpStream::from_std(TcpStream::from_std(ours).unwrap().into_std().unwrap()).unwrap(), peer)
}

async fn try_read_byte(stream: &TcpStream) -> io::Result<u8> {
    let mut byte = [0];
    loop {
        stream.readable().await?;
        match stream.try_read(&mut byte) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            result => return result.map(|_| byte[0]),
        }
    }
}

#[test]
fn accept_fails_once_at_most_and_keeps_the_connection() {
    let program = || async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut errors = Vec::new();
        for _ in 0..3 {
            let _client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
            while let Err(error) = listener.accept().await {
                errors.push(error.kind());
            }
        }
        errors
    };
    has_results(current_thread, program, &[vec![], vec![ErrorKind::ConnectionAborted]]);
}

#[test]
fn a_reset_reaches_a_socket_of_stds_and_its_peer() {
    let program = || async {
        let (stream, mut peer) = travelled_socket();
        let result = try_read_byte(&stream).await.map_err(|error| error.kind());
        if result.is_err() {
            assert!(!matches!(io::Read::read(&mut peer, &mut [0]), Ok(1)));
        }
        result
    };
    has_results(current_thread, program, &[Ok(7), Err(ErrorKind::ConnectionReset)]);
}

/// Whether a timeout won against a byte that had arrived.
async fn read_under_a_timeout() -> bool {
    const LIMIT: Duration = Duration::from_secs(600);

    let ((stream, _peer), start) = (travelled_socket(), Instant::now());
    let has_stalled = timeout(LIMIT, try_read_byte(&stream)).await.is_err();
    assert_eq!(start.elapsed() >= LIMIT, has_stalled);
    if has_stalled {
        assert_eq!(try_read_byte(&stream).await.unwrap(), 7);
    }
    has_stalled
}

#[test]
fn a_stall_moves_the_clock_until_a_timeout_wins_and_loses_nothing() {
    has_results(current_thread, read_under_a_timeout, &[false, true]);
}

#[test]
fn so_does_a_stall_on_several_threads() {
    has_results(multi_thread, read_under_a_timeout, &[false, true]);
}

#[test]
fn no_peer_stalls_without_a_timer() {
    let program = || async {
        let (stream, _peer) = travelled_socket();
        stream.readable().await.unwrap();
        stream.try_read(&mut [0]).map_err(|error| error.kind())
    };
    has_results(current_thread, program, &[Ok(1), Err(ErrorKind::ConnectionReset)]);
}

#[test]
#[cfg(unix)]
fn a_file_call_gets_an_error_of_the_systems_and_a_failed_write_writes_nothing() {
    let program = || async {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let save = async {
            let mut file = File::create(&path).await?;
            file.write_all(b"text").await?;
            file.flush().await
        };
        let error = save.await.err().and_then(|error| error.raw_os_error());
        (error, std::fs::read(&path).ok().map(|bytes| bytes.len()))
    };
    let expected = [(None, Some(4)), (Some(libc::EIO), None), (Some(libc::ENOSPC), Some(0))];
    has_results(current_thread, program, &expected);
}

#[test]
fn an_unflushed_write_may_be_overtaken_but_is_made_before_the_runtime_has_ended() {
    alone_with(&[], || {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let is_overtaken = |seed: &u64| {
            set_seed(*seed);
            let seen = current_thread().block_on(async {
                File::create(&path).await.unwrap().write_all(b"x").await.unwrap();
                fs::read(&path).await.unwrap()
            });
            assert_eq!(std::fs::read(&path).unwrap(), b"x");
            seen.is_empty()
        };
        assert!((5..20).contains(&(1..=20).filter(is_overtaken).count()));
    });
}

#[test]
fn a_late_write_is_seen_by_its_own_handle_after_a_flush_and_in_the_end() {
    everywhere(|_| async {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let mut file =
            File::options().create_new(true).read(true).write(true).open(&path).await.unwrap();
        file.write_all(b"a").await.unwrap();
        assert_eq!(file.metadata().await.unwrap().len(), 1);
        file.write_all(b"b").await.unwrap();
        file.rewind().await.unwrap();
        assert_eq!(file.read_u16().await.unwrap().to_be_bytes(), *b"ab");
        file.write_all(b"c").await.unwrap();
        file.flush().await.unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), b"abc");
        file.write_all(b"d").await.unwrap();
        drop(file);
        while std::fs::read(&path).unwrap() != b"abcd" {
            sleep(Duration::from_millis(1)).await;
        }
    });
}
