//! The same log, unchanged, in a program that has std.

use tokaido::portable::{HostFileSystem, MemoryFileSystem};

#[tokaido::test(flavor = "multi_thread", worker_threads = 4)]
async fn the_log_runs_on_host_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    assert_eq!(wal::exercise::run(&HostFileSystem, path).await.unwrap(), 201);
}

#[tokaido::test]
async fn the_log_runs_in_memory() {
    assert_eq!(wal::exercise::run(&MemoryFileSystem::new(), "").await.unwrap(), 201);
}
