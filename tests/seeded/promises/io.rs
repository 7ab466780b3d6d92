//! What is short is never empty, and what the system keeps whole stays whole.

use tokaido::fs;
use tokaido::io::{self, AsyncReadExt, AsyncSeekExt, AsyncWriteExt, SeekFrom};
use tokaido::net::UdpSocket;
#[cfg(unix)]
use tokaido::net::{UnixDatagram, unix::pipe};

use crate::programs::support::connection;
use crate::support::everywhere;
#[cfg(unix)]
use crate::{support::current_thread, support::under_seeds, tries::tries};

fn bytes(count: usize) -> Vec<u8> {
    (0..count).map(|n| (n % 251) as u8).collect()
}

#[test]
fn a_udp_datagram_stays_whole() {
    everywhere(|_| async {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        socket.connect(socket.local_addr().unwrap()).await.unwrap();
        for size in [2, 100, 1200] {
            let mut buffer = [0; 2000];
            assert_eq!(socket.send(&bytes(size)).await.unwrap(), size);
            assert_eq!(socket.peek_from(&mut buffer).await.unwrap().0, size);
            assert_eq!(socket.recv(&mut buffer).await.unwrap(), size);
            assert_eq!(buffer[..size], bytes(size));
        }
    });
}

#[test]
#[cfg(unix)]
fn a_unix_datagram_stays_whole() {
    everywhere(|_| async {
        let (near, far) = UnixDatagram::pair().unwrap();
        for size in [2, 100, 1200] {
            let mut buffer = Vec::with_capacity(2000);
            assert_eq!(near.send(&bytes(size)).await.unwrap(), size);
            far.recv_buf(&mut buffer).await.unwrap();
            assert_eq!(buffer, bytes(size));
        }
    });
}

#[test]
#[cfg(unix)]
fn a_small_write_to_a_pipe_is_atomic() {
    everywhere(|_| async {
        let (mut sender, _receiver) = pipe::pipe().unwrap();
        for size in [2, 100, libc::PIPE_BUF] {
            assert_eq!(sender.write(&bytes(size)).await.unwrap(), size);
        }
        let halves = [std::io::IoSlice::new(b"two "), std::io::IoSlice::new(b"halves")];
        assert_eq!(sender.write_vectored(&halves).await.unwrap(), 10);
    });
}

#[test]
fn a_stream_carries_each_byte_once_and_ends_only_at_its_end() {
    everywhere(|spawner| async move {
        let ((mut writer, mut socket), (mut near, mut far)) = (connection().await, io::duplex(64));
        spawner.spawn(async move { writer.write_all(&bytes(500)).await.unwrap() });
        let copier = spawner.spawn(async move { io::copy(&mut socket, &mut near).await.unwrap() });
        let mut received = [0; 500];
        far.read_exact(&mut received).await.unwrap();
        assert_eq!(received[..], bytes(500));
        assert_eq!((far.read(&mut received).await.unwrap(), copier.await.unwrap()), (0, 500));
    });
}

#[test]
fn a_files_position_follows_the_counts_that_it_returned() {
    everywhere(|_| async {
        let mut file = fs::File::from_std(tempfile::tempfile().unwrap());
        let written = file.write(&bytes(100)).await.unwrap();
        file.flush().await.unwrap();
        assert_eq!(file.stream_position().await.unwrap(), written as u64);
        file.write_all(&bytes(100)[written..]).await.unwrap();

        file.seek(SeekFrom::Start(10)).await.unwrap();
        let read = file.read(&mut [0; 50]).await.unwrap();
        assert_eq!(file.stream_position().await.unwrap(), 10 + read as u64);
        let mut rest = Vec::new();
        file.read_to_end(&mut rest).await.unwrap();
        assert_eq!(rest, bytes(100)[10 + read..]);
    });
}

#[test]
fn whole_files_are_written_and_read_whole() {
    everywhere(|_| async {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes(5000)).await.unwrap();
        assert_eq!(fs::read(&file).await.unwrap(), bytes(5000));
    });
}

#[test]
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn a_file_that_is_no_stream_of_bytes_gets_whole_records() {
    use std::os::fd::FromRawFd;

    everywhere(|_| async {
        // SAFETY: the call takes no pointer.
        let counter = unsafe { libc::eventfd(0, libc::EFD_CLOEXEC) };
        assert!(counter >= 0);
        // SAFETY: the descriptor is open, and nothing else owns it.
        let mut counter = unsafe { fs::File::from_raw_fd(counter) };
        counter.write_all(&7_u64.to_ne_bytes()).await.unwrap();
        counter.flush().await.unwrap();
        let mut count = [0; 8];
        counter.read_exact(&mut count).await.unwrap();
        assert_eq!(u64::from_ne_bytes(count), 7);
    });
}

#[test]
fn a_short_try_read_leaves_the_socket_readable() {
    everywhere(|_| async {
        let (mut writer, reader) = connection().await;
        writer.write_all(&bytes(60)).await.unwrap();
        let mut received = Vec::with_capacity(100);
        while received.len() < 60 {
            reader.readable().await.unwrap();
            match reader.try_read_buf(&mut received) {
                Ok(count) => assert_ne!(count, 0),
                Err(error) => assert_eq!(error.kind(), io::ErrorKind::WouldBlock),
            }
        }
        assert_eq!(received, bytes(60));
    });
}

#[test]
#[cfg(unix)]
fn a_child_gets_its_input_and_gives_its_output_whole() {
    use std::process::Stdio;

    under_seeds(tries(20, 500) as u64, || {
        current_thread().block_on(async {
            let mut command = tokaido::process::Command::new("cat");
            let mut cat = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            let mut input = cat.stdin.take().unwrap();
            assert_eq!(input.write(&bytes(100)).await.unwrap(), 100);
            drop(input);
            assert_eq!(cat.wait_with_output().await.unwrap().stdout, bytes(100));
        });
    });
}

#[test]
#[cfg(target_os = "linux")]
fn the_rest_of_a_cut_write_does_not_wait_for_an_acknowledgement() {
    use std::os::fd::AsRawFd;

    #[allow(unsafe_code)]
    fn unsent(stream: &impl AsRawFd) -> libc::c_int {
        let mut count = 0;
        // SAFETY: the descriptor is open, and this request writes one `int`.
        let result = unsafe { libc::ioctl(stream.as_raw_fd(), libc::SIOCOUTQNSD as _, &mut count) };
        assert_eq!(result, 0);
        count
    }

    under_seeds(tries(20, 200) as u64, || {
        current_thread().block_on(async {
            let (mut client, mut server) = connection().await;
            client.set_nodelay(false).unwrap();
            // A peer that answers each request puts off its acknowledgements.
            for _ in 0..20 {
                client.write_all(&bytes(100)).await.unwrap();
                assert_eq!(unsent(&client), 0);
                server.read_exact(&mut [0; 100]).await.unwrap();
                server.write_u8(1).await.unwrap();
                client.read_u8().await.unwrap();
            }
            assert!(!client.nodelay().unwrap());
        });
    });
}
