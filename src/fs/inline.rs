//! The calls on paths that finish on the worker, when the system can tell that they will not block.
//!
//! Each returns `None` if the call has to go to the blocking pool after all.

use std::cell::Cell;
use std::fs::Metadata;
use std::io::{self, Read};
use std::panic::AssertUnwindSafe;
use std::path::Path;

use super::{File, call, fairness};
use crate::engine::seeded;
use crate::io::ReadBuf;
use crate::io::offload::backlog::{self, Destination};
use crate::sys::fs::{self as sys, Cached, Found, Links};

/// Copying more than this takes longer than a trip, and other cores may as well do it.
const LARGEST_FILE: usize = 64 * 1024;

/// After this many calls in a row have needed the blocking pool, only one in so many is tried
/// inline, until one succeeds. That keeps the cost low where none can, as on a network file system.
const PATIENCE: u8 = 8;

thread_local!(static MISSES: Cell<u8> = const { Cell::new(0) });

/// Counts a call as a miss until [`note_hit`] says otherwise, and tells whether to try it.
fn is_worth_trying() -> bool {
    let misses = MISSES.get();
    MISSES.set(if misses == 2 * PATIENCE - 1 { PATIENCE } else { misses + 1 });
    misses <= PATIENCE
}

fn note_hit() {
    MISSES.set(0);
}

/// The only error is that nothing is at `path`.
pub(super) async fn metadata(path: &Path, links: Links) -> Option<io::Result<Metadata>> {
    find(path, links).await?.map(|found| found.metadata()).transpose().inspect(|_| note_hit())
}

/// Opens a file for reading.
pub(super) async fn open(path: &Path) -> Option<io::Result<File>> {
    let open = |found: Found| {
        let (id, mount) = (found.id()?, found.mount());
        found.open().map(|std| File::located(std, id, mount))
    };
    find(path, Links::Follow).await?.map(open).transpose().inspect(|_| note_hit())
}

/// Reads a small file. What the page cache lacks of it is read on the blocking pool.
pub(super) async fn read(path: &Path) -> Option<io::Result<Vec<u8>>> {
    let found = match find(path, Links::Follow).await? {
        Ok(found) => found,
        Err(missing) => {
            note_hit();
            return Some(Err(missing));
        }
    };
    let len = usize::try_from(found.len()).ok().filter(|&len| len <= LARGEST_FILE)?;
    let mut file = found.open()?;
    // The extra byte shows whether the file has grown.
    let mut bytes = vec![0; len + 1];
    let mut into = ReadBuf::new(&mut bytes);
    let cached = sys::read_cached(&file, &mut into, len + 1);
    let count = into.filled().len();
    bytes.truncate(count);
    fairness::charge(count);
    if cached == Cached::Hit && count <= len {
        note_hit();
        return Some(Ok(bytes));
    }
    Some(call::blocking(move || file.read_to_end(&mut bytes).map(|_| bytes)).await)
}

/// What is at `path`, if it is on a local mount and no accepted write to it is outstanding.
///
/// The future is unwind safe, as tokio's are, although its type has room for an `io::Error`.
fn find(
    path: &Path,
    links: Links,
) -> AssertUnwindSafe<impl Future<Output = Option<io::Result<Found>>>> {
    AssertUnwindSafe(look_up(path, links))
}

async fn look_up(path: &Path, links: Links) -> Option<io::Result<Found>> {
    // A seed has to replay, whatever the kernel has cached.
    if !sys::HAS_CACHED_CALLS || seeded::is_on() || !call::has_runtime() {
        return None;
    }
    // This comes first, or the calls of tasks that yield here would pile up as misses.
    fairness::checkpoint().await;
    if !is_worth_trying() {
        return None;
    }
    let mut found = sys::look_up(path, links)?;
    if found.as_ref().is_ok_and(|found| found.mount().is_local().is_none()) {
        call::blocking(|| found.map(Found::learn_mount)).await.ok()?;
        found = sys::look_up(path, links)?;
    }
    let is_ready = |found: &Found| {
        found.mount().is_local() == Some(true)
            && !found.id().is_some_and(|id| backlog::holds(Destination::File(id)))
    };
    found.as_ref().map_or(true, is_ready).then_some(found)
}
