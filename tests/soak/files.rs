//! Reads of a file that keeps leaving the page cache, so that they go to the blocking pool or the ring.

#![allow(unsafe_code)]

use std::io::{SeekFrom, Write};
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tempfile::NamedTempFile;
use tokaido::fs::File;
use tokaido::io::{AsyncReadExt, AsyncSeekExt};
use tokaido::time::timeout;

use crate::crowd::run_paced;
use crate::monitor::Monitor;
use crate::plan::Load;

const LENGTH: usize = 1 << 20;
const LONGEST_READ: usize = 40_000;

struct Sample {
    file: NamedTempFile,
    bytes: Vec<u8>,
}

impl Sample {
    fn new(random: &mut Rng) -> Self {
        // The usual temporary folder may be in memory.
        let mut file = NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut bytes = vec![0; LENGTH];
        random.fill(&mut bytes);
        file.write_all(&bytes).and_then(|()| file.as_file().sync_all()).unwrap();
        Self { file, bytes }
    }

    async fn read_a_part(self: Arc<Self>, mut random: Rng) {
        let start = random.usize(..LENGTH - LONGEST_READ);
        let mut part = vec![0; random.usize(1..LONGEST_READ)];
        let mut file = File::open(&self.file).await.unwrap();
        file.seek(SeekFrom::Start(start as u64)).await.unwrap();
        // SAFETY: the call takes no pointer.
        unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) };

        // A read that is cancelled must not cost the next one a byte. Some files are dropped with it.
        let first = timeout(Duration::from_micros(random.u64(0..300)), file.read(&mut part)).await;
        if first.is_ok() || random.bool() {
            file.read_exact(&mut part[first.map_or(0, Result::unwrap)..]).await.unwrap();
            assert!(self.bytes[start..].starts_with(&part), "a wrong byte from a file");
        }
    }
}

/// Has as many tasks read the file as the load has connections.
pub async fn read(load: Load, monitor: &'static Monitor, mut random: Rng) {
    let sample = Arc::new(Sample::new(&mut random));
    let readers = (0..load.connections).map(|_| Arc::clone(&sample).read_a_part(random.fork()));
    run_paced(readers, monitor).await;
}

pub fn have_used_a_ring() -> bool {
    let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
    descriptors.flat_map(|fd| fd.path().read_link()).any(|to| to.ends_with("anon_inode:[io_uring]"))
}
