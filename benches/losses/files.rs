//! Files in the page cache, which a worker may read without another thread's help.

use std::hint::black_box;
use std::path::PathBuf;

use tokio::fs::{self, File};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use crate::flavour::{join, spawn, spawn_each};
use crate::measure::{Stopwatch, micros};
use crate::neighbours::*;
use crate::shape::Shape;

pub const ALL: &[Shape] = &[
    shape!(timer_beside_line_reader, Latency, [Current, One]),
    shape!(request_beside_line_reader, Latency, [One]),
    shape!(request_beside_whole_file_reads, Latency, [Current, One]),
    shape!(request_beside_small_file_reads, Latency, [Current]),
    shape!(request_beside_large_chunks, Latency, [One]),
    shape!(read_ahead_while_hashing, Time, [Current]),
    shape!(many_small_files, Time, [Local, Two]),
    shape!(save_a_large_file, Time, [Current, Two]),
    shape!(append_to_a_log, Time, [Two]),
];

/// A file that is removed when this is dropped. It lies beside the program, since the temporary
/// folder is often not on a disk's file system.
struct TextFile(PathBuf);

impl TextFile {
    fn of(size: usize) -> Self {
        const LINE: &str = "a line of a log, with a time, a level and a few words after them\n";
        let path = std::env::current_exe().unwrap().with_extension(std::process::id().to_string());
        std::fs::write(&path, LINE.repeat(size / LINE.len())).unwrap();
        Self(path)
    }

    /// Starts a task that reads the file again and again, until it has been removed.
    fn keep_reading<F>(&self, read: impl Fn(PathBuf) -> F + Send + 'static)
    where
        F: Future<Output = std::io::Result<()>> + Send,
    {
        let path = self.0.clone();
        spawn(async move { while read(path.clone()).await.is_ok() {} });
    }
}

impl Drop for TextFile {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).unwrap();
    }
}

async fn parse_lines(path: PathBuf) -> std::io::Result<()> {
    let mut lines = BufReader::new(File::open(path).await?).lines();
    while lines.next_line().await?.is_some() {
        compute(micros(1));
    }
    Ok(())
}

async fn read_whole(path: PathBuf) -> std::io::Result<()> {
    fs::read(path).await.map(drop)
}

async fn timer_beside_line_reader() -> f64 {
    let file = TextFile::of(2 << 20);
    file.keep_reading(parse_lines);
    timer_lateness().await.median()
}

async fn request_beside_line_reader() -> f64 {
    let file = TextFile::of(2 << 20);
    file.keep_reading(parse_lines);
    request_latency(echo_server().await).await.median()
}

async fn request_beside_whole_file_reads() -> f64 {
    let file = TextFile::of(8 << 20);
    file.keep_reading(read_whole);
    request_latency(echo_server().await).await.median()
}

async fn request_beside_small_file_reads() -> f64 {
    let file = TextFile::of(2 << 10);
    file.keep_reading(read_whole);
    request_latency(echo_server().await).await.median()
}

async fn request_beside_large_chunks() -> f64 {
    let file = TextFile::of(8 << 20);
    file.keep_reading(|path| async {
        let (mut file, mut chunk) = (File::open(path).await?, vec![0; 1 << 20]);
        while file.read(&mut chunk).await? > 0 {}
        Ok(())
    });
    request_latency(echo_server().await).await.median()
}

/// On another thread, the next read would overlap with the computing.
async fn read_ahead_while_hashing() -> f64 {
    let (file, watch) = (TextFile::of(1 << 20), Stopwatch::start());
    for _ in 0..120 {
        let (next, ()) = tokio::join!(biased; fs::read(&file.0), async { compute(micros(400)) });
        black_box(next.unwrap());
    }
    watch.time()
}

async fn many_small_files() -> f64 {
    let (file, watch) = (TextFile::of(4 << 10), Stopwatch::start());
    join(spawn_each(16, |_| {
        let path = file.0.clone();
        async move {
            for _ in 0..120 {
                fs::metadata(&path).await.unwrap();
                fs::read_to_string(&path).await.unwrap();
            }
        }
    }))
    .await;
    watch.time()
}

async fn save_a_large_file() -> f64 {
    let (contents, mut saves) = (vec![1; 16 << 20], Vec::new());
    for _ in 0..7 {
        let file = TextFile::of(0);
        let mut output = File::options().write(true).open(&file.0).await.unwrap();
        let watch = Stopwatch::start();
        output.write_all(&contents).await.unwrap();
        output.flush().await.unwrap();
        saves.push(watch.time());
    }
    // The first saves also pay for memory that the system has never handed out.
    harness::quantile(saves, 0.5)
}

async fn append_to_a_log() -> f64 {
    let file = TextFile::of(0);
    let mut log = File::options().append(true).open(&file.0).await.unwrap();
    let watch = Stopwatch::start();
    for entry in 0..2_000 {
        compute(micros(5));
        log.write_all(format!("entry {entry}\n").as_bytes()).await.unwrap();
    }
    log.flush().await.unwrap();
    watch.time()
}
