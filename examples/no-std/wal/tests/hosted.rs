//! The same log, unchanged, in a program that has std.

use tokio::io::{self, ErrorKind};

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn the_log_runs_on_real_files() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(wal::exercise::run(folder.path().to_str().unwrap()).await.unwrap(), 201);
    assert!(folder.path().join("logs").is_dir());
}

#[tokio::test]
async fn the_log_answers_lines_until_one_is_too_long() {
    let folder = tempfile::tempdir().unwrap();
    let log = wal::Log::open(folder.path().join("log").to_str().unwrap()).await.unwrap();
    let requests = format!("put 1 a b\r\n\nget 1\nget 2\n{}", "x".repeat(5000));
    let mut answers = Vec::new();
    let ended = wal::protocol::serve(&log, io::join(requests.as_bytes(), &mut answers)).await;
    assert_eq!(answers, b"ready\nstored\nvalue a b\nmissing\n");
    assert_eq!(ended.unwrap_err().kind(), ErrorKind::InvalidInput);
}
