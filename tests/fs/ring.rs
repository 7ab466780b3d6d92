//! Reads that miss the page cache, with the feature `io-uring`.

use tokaido::fs::File;
use tokaido::io::AsyncReadExt;
use tokaido::task::JoinSet;

use crate::cached::{evict, on_disk, system_allows};
use crate::isolate::alone_with;
use crate::support::{noise, one_blocking_thread};

/// How many requests the process's rings have been given.
fn requests() -> u64 {
    let about = |entry: std::fs::DirEntry| std::fs::read_to_string(entry.path());
    let all: String =
        std::fs::read_dir("/proc/self/fdinfo").unwrap().flatten().flat_map(about).collect();
    let heads = all.lines().filter_map(|line| line.strip_prefix("SqHead:"));
    heads.map(|count| count.trim().parse::<u64>().unwrap()).sum()
}

/// Reads more cold files at once than the ring has entries. Tells whether they suit the ring.
fn read_cold_files() -> bool {
    let contents = noise(1, 30_000);
    let paths: Vec<_> = (0..300).map(|n| on_disk(&contents[..20_000 + n * 7])).collect();
    paths.iter().for_each(|path| evict(path, 0));
    one_blocking_thread().block_on(async {
        let mut readers = JoinSet::new();
        let files = futures::future::try_join_all(paths.iter().map(File::open)).await.unwrap();
        for (n, mut file) in files.into_iter().enumerate() {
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
    system_allows(&paths[0])
}

#[test]
fn cold_reads_are_whole_and_use_the_ring_where_the_system_has_one() {
    alone_with(&[("TOKAIDO_BACKEND", "")], || {
        let threads = crate::resources::count("task");
        let is_suited = read_cold_files();
        crate::resources::await_threads(threads);
        let mut parameters = [0_u64; 15];
        // SAFETY: the parameters are valid for reads and writes, and zeros ask for the defaults.
        let has_rings = unsafe { libc::syscall(libc::SYS_io_uring_setup, 1, &mut parameters) } >= 0;
        assert!(requests() >= 300 || !is_suited || !has_rings);
    });
}

#[test]
fn naming_a_backend_turns_the_ring_off() {
    alone_with(&[("TOKAIDO_BACKEND", "epoll")], || {
        read_cold_files();
        assert_eq!(requests(), 0);
    });
}

#[test]
fn a_sandbox_may_refuse_the_ring() {
    for call in [libc::SYS_io_uring_setup, libc::SYS_io_uring_enter] {
        alone_with(&[("REFUSED", &call.to_string())], || {
            crate::sandbox::refuse(std::env::var("REFUSED").unwrap().parse().unwrap(), libc::EPERM);
            read_cold_files();
            assert_eq!(requests(), 0);
        });
    }
}

#[test]
fn a_ring_that_fails_for_good_is_given_up_and_threads_read_the_files() {
    alone_with(&[("TOKAIDO_BACKEND", "")], || {
        read_cold_files();
        let before = requests();
        crate::sandbox::refuse_everywhere(libc::SYS_io_uring_enter, libc::EPERM);
        read_cold_files();
        assert_eq!(requests(), before);
    });
}
