//! The shortcut for bursts between sockets: that it is taken, and that nothing else shows of it.

#![allow(unsafe_code)]

use std::io::{Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::pin::pin;

use futures::poll;
use socket2::{Domain, Socket, Type};
use tokaido::fs::{self, File};
use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
use tokaido::net::unix::pipe;
use tokaido::net::{TcpStream, UnixStream};
use tokaido::task::yield_now;

use crate::isolate::{alone, alone_with};
use crate::relay::{fill, noise, open_descriptors, run, set_option, tcp};

/// From now on the kernel answers `call` with `action`, if its fourth argument has all of `flags`.
fn filter(call: libc::c_long, flags: libc::c_int, action: u32) {
    filter_by(call, 3, flags, action);
}

/// As [`filter`], for the argument at `index`.
fn filter_by(call: libc::c_long, index: u32, flags: libc::c_int, action: u32) {
    use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET};

    let low_half = 8 * index + if cfg!(target_endian = "little") { 16 } else { 20 };
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 4, call as u32),
        step(BPF_LD | BPF_ABS, 0, low_half),
        step(BPF_ALU | BPF_AND, 0, flags as u32),
        step(BPF_JMP | BPF_JEQ, 1, flags as u32),
        step(BPF_RET, 0, action),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: the program is valid for reads, and the kernel copies it.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program), 0);
    }
}

/// Sends 2 MB through a copy from `front` to `back`, and checks what arrives.
async fn proxy(
    (mut client, mut front): (TcpStream, TcpStream),
    (mut back, mut server): (impl AsyncWriteExt + Unpin, impl AsyncReadExt + Unpin),
) -> io::Result<()> {
    let (bytes, mut received) = (noise(2_000_003), Vec::new());
    let feed = async { client.write_all(&bytes).await.and(client.shutdown().await) };
    let copy = async {
        assert_eq!(io::copy(&mut front, &mut back).await?, bytes.len() as u64);
        back.shutdown().await
    };
    tokaido::try_join!(feed, copy, server.read_to_end(&mut received))?;
    assert!(received == bytes);
    Ok(())
}

#[test]
fn sandboxed_peeks_show_that_a_burst_takes_the_shortcut() {
    alone(|| {
        run(async {
            filter(libc::SYS_recvfrom, libc::MSG_PEEK, libc::SECCOMP_RET_ERRNO | libc::EIO as u32);
            let to_tcp = proxy(tcp().await, tcp().await).await;
            let to_unix = proxy(tcp().await, UnixStream::pair().unwrap()).await;
            for result in [to_tcp, to_unix] {
                assert_eq!(result.unwrap_err().raw_os_error(), Some(libc::EIO));
            }
        });
    });
}

#[test]
fn sandboxed_peeks_show_that_a_thread_that_is_no_worker_touches_little_memory() {
    run(async {
        let ((client, mut front), (mut back, mut server)) = (tcp().await, tcp().await);
        let sent = fill(&client, 1 << 20).await;
        drop(client);
        let runtime = tokaido::runtime::Handle::current();
        let copy = tokaido::task::spawn_blocking(move || {
            // Each length from 64 KiB to 1 MiB has one of these bits.
            for bit in 16..20 {
                let refusal = libc::SECCOMP_RET_ERRNO | libc::EIO as u32;
                filter_by(libc::SYS_recvfrom, 2, 1 << bit, refusal);
            }
            runtime.block_on(io::copy(&mut front, &mut back))
        });
        let mut received = Vec::new();
        server.read_to_end(&mut received).await.unwrap();
        assert_eq!(copy.await.unwrap().unwrap(), sent.len() as u64);
        assert!(received == sent);
    });
}

#[test]
fn sandboxed_copies_do_without_any_call_of_the_shortcut() {
    for (call, flags) in [
        (libc::SYS_getsockopt, 0),
        (libc::SYS_recvfrom, libc::MSG_PEEK),
        (libc::SYS_recvfrom, libc::MSG_TRUNC),
        (libc::SYS_sendto, libc::MSG_DONTWAIT),
    ] {
        let on_its_own_thread = std::thread::spawn(move || {
            run(async {
                let (from, to) = (tcp().await, tcp().await);
                filter(call, flags, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32);
                proxy(from, to).await.unwrap();
            });
        });
        on_its_own_thread.join().unwrap();
    }
}

#[test]
fn sandboxed_streams_make_only_tokios_calls_in_strict_mode() {
    use libc::{SYS_getsockopt, SYS_ioctl, SYS_pipe2, SYS_ppoll, SYS_recvmsg, SYS_splice};

    // Any other backend may need `ppoll` to wait.
    alone_with(&[("TOKAIDO_STRICT", "1"), ("TOKAIDO_BACKEND", "epoll")], || {
        run(async {
            let sources = (tcp().await, tcp().await, tcp().await);
            let sinks = (tcp().await, UnixStream::pair().unwrap(), pipe::pipe().unwrap());
            let (idle, mut peer) = UnixStream::pair().unwrap();
            let kill = libc::SECCOMP_RET_KILL_PROCESS;
            for call in [SYS_getsockopt, SYS_ioctl, SYS_pipe2, SYS_ppoll, SYS_recvmsg, SYS_splice] {
                filter(call, 0, kill);
            }
            filter(libc::SYS_recvfrom, libc::MSG_PEEK, kill);
            proxy(sources.0, sinks.0).await.unwrap();
            proxy(sources.1, sinks.1).await.unwrap();
            proxy(sources.2, sinks.2).await.unwrap();
            peer.write_u8(1).await.unwrap();
            idle.readable().await.unwrap();
        });
    });
}

#[test]
fn bytes_that_were_spliced_into_the_source_do_not_change_after_the_copy() {
    const LENGTH: usize = 60_000;

    async fn check(file: &std::fs::File, mut from: impl AsyncReadExt + Unpin) {
        let (mut near, mut far) = tcp().await;
        let mut received = vec![0; LENGTH];
        assert_eq!(io::copy(&mut from, &mut near).await.unwrap(), LENGTH as u64);
        file.write_all_at(&[2; LENGTH], 0).unwrap();
        far.read_exact(&mut received).await.unwrap();
        assert!(received == [1; LENGTH]);
    }

    /// Hands the pages of `file` to `sink`, and closes it.
    fn lend(file: &std::fs::File, sink: impl Into<OwnedFd>) {
        file.write_all_at(&[1; LENGTH], 0).unwrap();
        let (sink, mut offset) = (sink.into(), 0);
        // SAFETY: the offset is valid for reads and writes.
        let sent =
            unsafe { libc::sendfile(sink.as_raw_fd(), file.as_raw_fd(), &mut offset, LENGTH) };
        assert_eq!(sent, LENGTH as isize);
    }

    run(async {
        let file = tempfile::tempfile().unwrap();
        let (sender, receiver) = pipe::pipe().unwrap();
        lend(&file, sender.into_blocking_fd().unwrap());
        check(&file, receiver).await;

        let (client, front) = tcp().await;
        let client = client.into_std().unwrap();
        client.set_nonblocking(false).unwrap();
        lend(&file, client);
        check(&file, front).await;
    });
}

#[test]
fn a_socket_that_keeps_messages_apart_gets_8_kib_at_most() {
    run(async {
        let (client, mut front) = tcp().await;
        let sent = fill(&client, 60_000).await;
        drop(client);
        let (near, mut far) = Socket::pair(Domain::UNIX, Type::SEQPACKET, None).unwrap();
        near.set_nonblocking(true).unwrap();
        let mut near = UnixStream::from_std(OwnedFd::from(near).into()).unwrap();
        io::copy(&mut front, &mut near).await.unwrap();
        drop(near);
        let (mut message, mut received) = (vec![0; 65_536], Vec::<u8>::new());
        while let length @ 1.. = far.read(&mut message).unwrap() {
            assert!(length <= 8192, "a message of {length} bytes");
            received.extend(&message[..length]);
        }
        assert!(received == sent);
    });
}

#[test]
fn a_source_that_keeps_messages_apart_loses_none() {
    run(async {
        let (mut feed, source) = Socket::pair(Domain::UNIX, Type::SEQPACKET, None).unwrap();
        let bytes = noise(8 * 8192);
        bytes.chunks(8192).for_each(|message| feed.write_all(message).unwrap());
        drop(feed);
        source.set_nonblocking(true).unwrap();
        let mut source = TcpStream::from_std(OwnedFd::from(source).into()).unwrap();
        let ((mut near, mut far), mut received) = (tcp().await, Vec::new());
        set_option(&near, libc::SOL_SOCKET, libc::SO_SNDBUF, 5000);
        let copy = async { io::copy(&mut source, &mut near).await.and(near.shutdown().await) };
        tokaido::try_join!(copy, far.read_to_end(&mut received)).unwrap();
        assert!(received == bytes);
    });
}

#[test]
fn a_peek_offset_skips_nothing() {
    run(async {
        let (from, to) = (tcp().await, tcp().await);
        let (socket, offset) = (from.1.as_raw_fd(), 100_000_i32);
        // SAFETY: the value is valid for reads of its size. A kernel before 6.9 refuses it.
        unsafe {
            libc::setsockopt(
                socket,
                libc::SOL_SOCKET,
                libc::SO_PEEK_OFF,
                (&raw const offset).cast(),
                4,
            )
        };
        set_option(&to.0, libc::SOL_SOCKET, libc::SO_SNDBUF, 20_000);
        proxy(from, to).await.unwrap();
    });
}

#[test]
fn urgent_bytes_are_left_out_as_by_a_read() {
    run(async {
        for before in [8192, 8193, 8192 + 65_536, 40_000] {
            let ((mut client, mut front), (mut back, mut server)) = (tcp().await, tcp().await);
            let (bytes, mut received) = (noise(before + 30_000), Vec::new());
            let feed = async {
                client.write_all(&bytes[..before]).await?;
                socket2::SockRef::from(&client).send_out_of_band(b"!")?;
                client.write_all(&bytes[before..]).await.and(client.shutdown().await)
            };
            let copy = async { io::copy(&mut front, &mut back).await.and(back.shutdown().await) };
            tokaido::try_join!(feed, copy, server.read_to_end(&mut received)).unwrap();
            assert!(received == bytes, "after {before} bytes");
        }
    });
}

#[test]
fn sandboxed_sends_show_that_a_failed_piece_stays_in_the_source() {
    alone(|| {
        run(async {
            let ((mut client, mut front), (mut back, mut server)) = (tcp().await, tcp().await);
            let (bytes, mut received) = (noise(2_000_000), Vec::new());
            let reset = libc::SECCOMP_RET_ERRNO | libc::ECONNRESET as u32;
            filter(libc::SYS_sendto, libc::MSG_DONTWAIT, reset);
            let feed = async { client.write_all(&bytes).await.and(client.shutdown().await) };
            let copy = async {
                let error = io::copy(&mut front, &mut back).await.unwrap_err();
                assert_eq!(error.kind(), io::ErrorKind::ConnectionReset);
                io::copy_buf(&mut io::BufReader::new(front), &mut back).await?;
                back.shutdown().await
            };
            tokaido::try_join!(feed, copy, server.read_to_end(&mut received)).unwrap();
            assert!(received == bytes);
        });
    });
}

#[test]
fn a_cancelled_copy_between_files_spoils_no_later_write() {
    run(async {
        let folder = tempfile::tempdir().unwrap();
        let (source, target) = (folder.path().join("source"), folder.path().join("target"));
        std::fs::write(&source, noise(8 << 20)).unwrap();
        for polls in 1..30 {
            let mut from = File::open(&source).await.unwrap();
            let mut to = File::create(&target).await.unwrap();
            {
                let mut copy = pin!(io::copy(&mut from, &mut to));
                for _ in 0..polls {
                    let _ = poll!(copy.as_mut());
                    yield_now().await;
                }
            }
            drop(to);
            fs::write(&target, "cancelled").await.unwrap();
            // This waits for whatever still uses the source.
            from.into_std().await;
            assert!(fs::read(&target).await.unwrap() == b"cancelled", "after {polls} polls");
        }
    });
}

#[test]
fn an_upload_opens_no_descriptor() {
    alone(|| {
        let runtime = tokaido::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(1)
            .build()
            .unwrap();
        runtime.block_on(async {
            let (client, mut front) = tcp().await;
            let mut file = File::from_std(tempfile::tempfile().unwrap());
            file.metadata().await.unwrap();
            let (sent, before) = (fill(&client, 1 << 20).await, open_descriptors());
            let mut copy = pin!(io::copy(&mut front, &mut file));
            for _ in 0..sent.len() / 8192 {
                // The copy's write cannot be made before it has been looked at.
                let (gate, opened) = std::sync::mpsc::channel::<()>();
                tokaido::task::spawn_blocking(move || opened.recv());
                assert!(poll!(copy.as_mut()).is_pending());
                assert_eq!(open_descriptors(), before);
                drop(gate);
                tokaido::task::spawn_blocking(|| {}).await.unwrap();
            }
        });
    });
}
