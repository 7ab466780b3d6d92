//! The run that every platform puts the log through. A wrong result panics.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;

use tokio::fs::{self, OpenOptions};
use tokio::io::{AsyncSeekExt, AsyncWriteExt, ErrorKind, Result, SeekFrom};
use tokio::task::JoinSet;
use tokio::time::Instant;

use crate::{Log, Table};

const CLIENTS: u32 = 8;
const RECORDS: u32 = 200;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

fn value_of(key: u32) -> Vec<u8> {
    format!("value {key};").repeat(key as usize % 5).into_bytes()
}

fn table_below(end: u32) -> Table {
    (0..end).map(|key| (key, value_of(key))).collect()
}

/// Fills a log in `folder`, tears it, and recovers it. Gives the number of records that survived.
pub async fn run(folder: &str) -> Result<usize> {
    let (first, second) = (format!("{folder}/logs/first"), format!("{folder}/logs/second"));
    fs::create_dir_all(format!("{folder}/logs")).await?;
    fill(Log::open(&first).await?).await?;

    let whole = fs::metadata(&first).await?.len();
    tear(&first).await?;
    fs::rename(&first, &second).await?;
    let log = Log::open(&second).await?;
    assert!(*log.table().await == table_below(RECORDS), "the replay differs");
    assert_eq!(fs::metadata(&second).await?.len(), whole, "the torn record is still there");
    put_too_late(&log, RECORDS).await;
    log.close().await?;

    let log = Log::open(&second).await?;
    let table = log.table().await.clone();
    assert!(table == table_below(RECORDS + 1), "the record after the repair is missing");
    log.close().await?;

    let mut entries = fs::read_dir(format!("{folder}/logs")).await?;
    let only = entries.next_entry().await?.expect("the log is not listed");
    assert!(only.file_name() == "second" && entries.next_entry().await?.is_none());
    fs::remove_file(only.path()).await?;
    assert!(!fs::try_exists(&second).await?);
    Ok(table.len())
}

/// Has several tasks put records at once.
async fn fill(log: Log) -> Result<()> {
    let log = Arc::new(log);
    let mut clients = JoinSet::new();
    for client in 0..CLIENTS {
        let log = log.clone();
        clients.spawn(async move {
            for key in (client..RECORDS).step_by(CLIENTS as usize) {
                log.put(key, value_of(key), PATIENCE).await?;
                assert!(log.table().await.get(&key) == Some(&value_of(key)), "{key} is missing");
            }
            Ok(())
        });
    }
    clients.join_all().await.into_iter().collect::<Result<()>>()?;
    Arc::into_inner(log).expect("every client has ended").close().await
}

/// Leaves what a crash in the middle of a write would: a record of the right length, but wrong.
async fn tear(path: &str) -> Result<()> {
    let mut file = OpenOptions::new().write(true).open(path).await?;
    let end = file.seek(SeekFrom::End(0)).await?;
    file.write_all(b"torn").await?;
    file.set_len(end + 20).await?;
    assert_eq!(file.metadata().await?.len(), end + 20);
    Ok(())
}

/// Holds the writer up, so that only the timer can end the `put`.
async fn put_too_late(log: &Log, key: u32) {
    let (patience, start) = (Duration::from_millis(20), Instant::now());
    let _reading = log.table().await;
    let outcome = log.put(key, value_of(key), patience).await;
    assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::TimedOut));
    assert!(start.elapsed() >= patience, "the timer fired early");
}
