//! Reads that miss the page cache, with the feature `io-uring`.

use std::os::fd::AsRawFd;

use tokaido::fs::File;
use tokaido::io::AsyncReadExt;
use tokaido::task::JoinSet;

use crate::cached::{on_disk, system_reads_without_waiting};
use crate::isolate::alone_with;
use crate::support::{Scratch, noise, one_blocking_thread};

fn evict(path: &Scratch) {
    let file = std::fs::File::open(path).unwrap();
    file.sync_all().unwrap();
    // SAFETY: the call takes no pointer.
    let status = unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) };
    assert_eq!(status, 0);
}

fn has_ring_thread() -> bool {
    let name = |task: std::fs::DirEntry| std::fs::read_to_string(task.path().join("comm"));
    let mut names = std::fs::read_dir("/proc/self/task").unwrap().flatten().flat_map(name);
    names.any(|name| name.trim() == "tokaido-uring")
}

/// Reads more cold files at once than the ring has entries. Tells whether the system could have
/// shown that a read misses the cache.
fn read_cold_files() -> bool {
    let contents = noise(1, 30_000);
    let paths: Vec<_> = (0..300).map(|n| on_disk(&contents[..20_000 + n * 7])).collect();
    let can_miss = system_reads_without_waiting(&paths[0]);
    paths.iter().for_each(evict);
    one_blocking_thread().block_on(async {
        let mut readers = JoinSet::new();
        for (n, path) in paths.iter().enumerate() {
            let mut file = File::open(path).await.unwrap();
            let expected = contents[..20_000 + n * 7].to_vec();
            readers.spawn(async move {
                let mut buffer = vec![0; 30_000];
                let count = file.read(&mut buffer).await.unwrap();
                assert_eq!(buffer[..count], expected);
                assert_eq!(file.read(&mut buffer).await.unwrap(), 0);
            });
        }
        assert_eq!(readers.join_all().await.len(), 300);
    });
    can_miss
}

#[test]
fn cold_reads_are_whole_and_use_the_ring_where_the_system_has_one() {
    alone_with(&[("TOKAIDO_BACKEND", "")], || {
        let can_miss = read_cold_files();
        let mut parameters = [0_u64; 15];
        // SAFETY: the parameters are valid for reads and writes, and zeros ask for the defaults.
        let has_rings = unsafe { libc::syscall(libc::SYS_io_uring_setup, 1, &mut parameters) } >= 0;
        assert_eq!(has_ring_thread(), can_miss && has_rings);
    });
}

#[test]
fn naming_a_backend_turns_the_ring_off() {
    alone_with(&[("TOKAIDO_BACKEND", "epoll")], || {
        read_cold_files();
        assert!(!has_ring_thread());
    });
}

#[test]
fn a_sandbox_may_refuse_the_ring() {
    for call in [libc::SYS_io_uring_setup, libc::SYS_io_uring_enter] {
        alone_with(&[("REFUSED", &call.to_string())], || {
            crate::sandbox::refuse(std::env::var("REFUSED").unwrap().parse().unwrap(), libc::EPERM);
            read_cold_files();
            assert!(!has_ring_thread());
        });
    }
}
