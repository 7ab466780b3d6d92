//! A key-value store on a write-ahead log. It is plain tokio code, and knows nothing of tokaido.

#![no_std]

extern crate alloc;

pub mod exercise;
pub mod protocol;
mod record;

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::time::Duration;

use tokio::fs::{File, OpenOptions};
use tokio::io::{AsyncReadExt, AsyncWriteExt, Error, ErrorKind, Result};
use tokio::sync::{RwLock, RwLockReadGuard, mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use record::Record;

/// What the log adds up to.
pub type Table = BTreeMap<u32, Vec<u8>>;

/// The most records that share one sync.
const BATCH: usize = 16;

/// A record, and whom to tell once it is durable.
type Request = (Record, oneshot::Sender<()>);

/// An open log. Any number of tasks put records, and one task writes them.
pub struct Log {
    table: Arc<RwLock<Table>>,
    requests: mpsc::Sender<Request>,
    writer: JoinHandle<Result<()>>,
}

impl Log {
    /// Opens or creates the log at `path`, and replays it.
    ///
    /// The first record that is not whole counts as the remains of a crash, and is cut off with all
    /// that follows.
    pub async fn open(path: &str) -> Result<Self> {
        let mut file = OpenOptions::new().read(true).append(true).create(true).open(path).await?;
        sync_folder_of(path).await?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).await?;

        let (mut table, mut rest) = (Table::new(), &bytes[..]);
        while let Some(record) = Record::decode(&mut rest) {
            table.insert(record.key, record.value);
        }
        if !rest.is_empty() {
            // Windows does not let an appending handle shorten its file.
            let repair = OpenOptions::new().write(true).open(path).await?;
            repair.set_len((bytes.len() - rest.len()) as u64).await?;
            repair.sync_all().await?;
        }

        let table = Arc::new(RwLock::new(table));
        let (requests, inbox) = mpsc::channel(BATCH);
        let writer = tokio::spawn(write_batches(file, inbox, table.clone()));
        Ok(Self { table, requests, writer })
    }

    /// Stores `value` under `key`, and waits until it is durable and can be read.
    ///
    /// After `patience` it fails with `TimedOut`, and the value may yet be stored.
    pub async fn put(&self, key: u32, value: Vec<u8>, patience: Duration) -> Result<()> {
        let (done, stored) = oneshot::channel();
        let request = (Record::new(key, value)?, done);
        let attempt = async { self.requests.send(request).await.is_ok() && stored.await.is_ok() };
        match timeout(patience, attempt).await {
            Ok(true) => Ok(()),
            Ok(false) => Err(Error::other("the log has stopped: `close` says why")),
            Err(_) => Err(ErrorKind::TimedOut.into()),
        }
    }

    /// The durable records. No `put` finishes while this is held.
    pub async fn table(&self) -> RwLockReadGuard<'_, Table> {
        self.table.read().await
    }

    /// Waits for the records that are queued, and reports a failed write.
    pub async fn close(self) -> Result<()> {
        drop(self.requests);
        self.writer.await.map_err(|_| Error::other("the log's task did not finish"))?
    }
}

/// Makes the name of a new file durable. Windows cannot open a folder, and does not need to.
async fn sync_folder_of(path: &str) -> Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    let folder = path.rfind('/').map_or(".", |last| &path[..=last]);
    File::open(folder).await?.sync_all().await
}

async fn write_batches(
    mut file: File,
    mut inbox: mpsc::Receiver<Request>,
    table: Arc<RwLock<Table>>,
) -> Result<()> {
    let (mut batch, mut bytes) = (Vec::new(), Vec::new());
    while inbox.recv_many(&mut batch, BATCH).await > 0 {
        bytes.clear();
        batch.iter().for_each(|(record, _)| record.encode(&mut bytes));
        file.write_all(&bytes).await?;
        file.flush().await?;
        file.sync_data().await?;

        let mut table = table.write().await;
        for (record, done) in batch.drain(..) {
            table.insert(record.key, record.value);
            // The caller may have stopped waiting.
            let _ = done.send(());
        }
    }
    Ok(())
}
