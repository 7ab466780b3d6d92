//! What the final binary would bring.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokaido::fs::PathBuf;
use tokaido::portable::{Host, Pool, ThreadSlot};

/// The name of a thread that gets no slot.
pub const NO_SLOT: &str = "no slot";

/// A host for any thread. It parks for a moment only, so it need not know whom to unpark.
pub struct AnyThread;

impl Host for AnyThread {
    fn park(&self, _: usize, _: Option<Duration>) {
        std::thread::sleep(Duration::from_micros(100));
    }

    fn unpark(&self, _: usize) {}

    fn slot(&self) -> Option<&ThreadSlot> {
        thread_local!(static SLOT: &'static ThreadSlot = Box::leak(Box::default()));
        (std::thread::current().name() != Some(NO_SLOT)).then(|| SLOT.with(|slot| *slot))
    }
}

/// The installed pool, with two workers, and an empty folder. One test has them at a time.
pub struct Platform {
    pub pool: Pool,
    pub folder: PathBuf,
    _real_folder: tempfile::TempDir,
    _turn: MutexGuard<'static, ()>,
}

pub fn platform() -> Platform {
    static TURN: Mutex<()> = Mutex::new(());
    static POOL: LazyLock<Pool> = LazyLock::new(|| {
        let pool = Pool::new(2, AnyThread);
        // With std, the global runtime may have come first.
        let _ = pool.install();
        #[cfg(not(feature = "std"))]
        crate::disk::install();
        pool
    });
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (pool, _real_folder) = (POOL.clone(), tempfile::tempdir().unwrap());
    let folder = PathBuf::from(_real_folder.path().to_str().unwrap());
    pool.block_on(0, tokaido::fs::create_dir_all(&folder)).unwrap();
    Platform { pool, folder, _real_folder, _turn }
}
