use std::io::SeekFrom;

use harness::{Session, Workload, process};
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio::runtime::Runtime;

use crate::common::{Workloads, share};

pub const ALL: Workloads = &[
    Workload::repeated("spawn_blocking", round_trip),
    Workload::repeated("file_read", read_cached),
];

fn round_trip(runtime: &Runtime, session: Session) {
    let call = |times| async move {
        for n in 0..times {
            assert_eq!(tokio::task::spawn_blocking(move || n).await.unwrap(), n);
        }
    };
    session.time(|operations| share(runtime, 1, operations, call));
}

/// Reads a 4 MiB file from start to end, again and again.
fn read_cached(runtime: &Runtime, session: Session) {
    const BLOCK: usize = 4096;
    const BLOCKS: usize = 1024;

    let file = process::cached_file(BLOCK * BLOCKS);
    let read = |times| {
        let mut file = File::from(file.try_clone().unwrap());
        async move {
            let mut buffer = vec![0; BLOCK];
            for n in 0..times {
                if n % BLOCKS as u64 == 0 {
                    file.seek(SeekFrom::Start(0)).await.unwrap();
                }
                file.read_exact(&mut buffer).await.unwrap();
            }
        }
    };
    session.time(|operations| share(runtime, 1, operations, read));
}
