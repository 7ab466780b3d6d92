//! The descriptors, memory and threads that file calls take.

use std::io::Write;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use tempfile::TempDir;
use tokaido::fs::{self, File};
use tokaido::io::AsyncReadExt;

use crate::cached::at_once;
use crate::isolate::alone;
use crate::support::{Scratch, occupy_blocking_thread, one_blocking_thread};

/// How many entries a folder of `/proc/self` has.
pub fn count(folder: &str) -> usize {
    std::fs::read_dir(format!("/proc/self/{folder}")).unwrap().count()
}

/// The kernel lists a thread for a moment after it has been joined. One that idles stays for 10 s.
pub fn await_threads(expected: usize) {
    let start = Instant::now();
    while count("task") != expected {
        assert!(start.elapsed() < Duration::from_secs(5), "a thread has outlived its runtime");
        std::thread::yield_now();
    }
}

fn resident_kib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

fn in_memory(contents: &[u8]) -> Scratch {
    let path = Scratch::within(TempDir::new_in("/dev/shm").unwrap());
    std::fs::write(&path, contents).unwrap();
    path
}

#[test]
fn a_call_that_waits_for_a_thread_holds_no_descriptor() {
    alone(|| {
        let path = in_memory(b"text");
        one_blocking_thread().block_on(async {
            // The first round meets a mount that is not known yet.
            for _ in 0..2 {
                let (occupied, before) = (occupy_blocking_thread(), count("fd"));
                let mut reads = pin!(try_join_all((0..20).map(|_| fs::read(&path))));
                assert!(at_once(reads.as_mut()).await.is_none());
                assert_eq!(count("fd"), before);
                drop(occupied);
                assert_eq!(reads.await.unwrap(), [b"text"; 20]);
            }
        });
    });
}

#[test]
fn a_short_read_into_a_large_buffer_touches_only_what_it_reads() {
    alone(|| {
        let path = in_memory(b"one line\n");
        one_blocking_thread().block_on(async {
            let (mut buffer, mut files) = (vec![1; 256 << 10], Vec::new());
            // Under a sanitizer, buffers that nobody has touched take memory too.
            let at_start = resident_kib();
            let _untouched: Vec<Vec<u8>> =
                (0..400).map(|_| Vec::with_capacity(buffer.len())).collect();
            let before = resident_kib();
            let overhead = before - at_start;
            for _ in 0..200 {
                // The first read of the second takes a trip.
                let adopted = File::from_std(std::fs::File::open(&path).unwrap());
                for mut file in [File::open(&path).await.unwrap(), adopted] {
                    assert_eq!(file.read(&mut buffer).await.unwrap(), 9);
                    files.push(file);
                }
            }
            // The buffers add up to 100 MiB.
            let growth = resident_kib().saturating_sub(before + overhead);
            assert!(growth < 23 << 10, "{growth} KiB, beyond an overhead of {overhead} KiB");
        });
    });
}

#[test]
fn no_thread_that_has_read_a_stream_outlives_the_runtime() {
    alone(|| {
        let (near, mut far) = UnixStream::pair().unwrap();
        far.write_all(b"a").unwrap();
        // SAFETY: nothing else in this process uses stdin.
        assert_eq!(unsafe { libc::dup2(near.as_raw_fd(), 0) }, 0);
        let before = count("task");
        one_blocking_thread().block_on(async {
            assert_eq!(File::from(OwnedFd::from(near)).read_u8().await.unwrap(), b'a');
            far.write_all(b"b").unwrap();
            assert_eq!(tokaido::io::stdin().read_u8().await.unwrap(), b'b');
        });
        await_threads(before);
    });
}
