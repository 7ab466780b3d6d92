//! The options that change how a runtime behaves, and those that tokio's inner designs need.

use std::hash::{DefaultHasher, Hasher};

use crate::runtime::Builder;

/// What a task's panic does to the other tasks. See [`Builder::unhandled_panic`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum UnhandledPanic {
    /// Nothing. The task's `JoinHandle` reports the panic. This is the default.
    Ignore,
    /// They are cancelled, and so is each that is spawned later.
    ShutdownRuntime,
}

/// Where a runtime's random numbers start. See [`Builder::rng_seed`].
#[derive(Clone, Debug)]
pub struct RngSeed(u32);

impl RngSeed {
    /// Makes a seed of any bytes. Equal bytes give equal seeds.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        hasher.write(bytes);
        Self(hasher.finish() as u32)
    }
}

impl Builder {
    /// Sets what a task's panic does to the runtime.
    ///
    /// With [`UnhandledPanic::ShutdownRuntime`], the other tasks are dropped, even if somebody
    /// awaits the one that panicked. Then `Runtime::block_on` panics, as does each later call of it.
    ///
    /// ```should_panic
    /// use tokaido::runtime::{Builder, UnhandledPanic};
    ///
    /// let runtime =
    ///     Builder::new_current_thread().unhandled_panic(UnhandledPanic::ShutdownRuntime).build()?;
    /// runtime.spawn(async { panic!("nobody awaits this task") });
    /// runtime.block_on(std::future::pending::<()>());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If that is asked of a multi-thread runtime.
    #[track_caller]
    pub fn unhandled_panic(&mut self, behavior: UnhandledPanic) -> &mut Self {
        let stops = matches!(behavior, UnhandledPanic::ShutdownRuntime);
        assert!(
            !stops || self.is_current_thread(),
            "UnhandledPanic::ShutdownRuntime is only supported in current thread runtime"
        );
        self.per_task().stops_on_panic = stops;
        self
    }

    /// Has a task that the running one wakes queue behind the others, where it would otherwise run
    /// next. There an idle worker takes it at once.
    ///
    /// It helps tasks that wake another and then go on computing, and slows those that exchange
    /// messages. A current-thread runtime has no such slot to begin with.
    pub fn disable_lifo_slot(&mut self) -> &mut Self {
        self.config.pool.rules.lifo_slot = false;
        self
    }

    /// Makes the order in which `select!` polls its branches the same in each run.
    ///
    /// That holds for one build of the program, and as far as tasks run on the same threads in the
    /// same order. The numbers are not those that tokio draws from the same seed.
    pub fn rng_seed(&mut self, seed: RngSeed) -> &mut Self {
        self.config.seed = Some(seed.0);
        self
    }

    /// Does what [`enable_time`](Self::enable_time) does, and changes nothing else. On tokio it
    /// picks a timer for each worker, which tokaido always has.
    #[cfg(all(feature = "time", feature = "rt-multi-thread"))]
    pub fn enable_alt_timer(&mut self) -> &mut Self {
        self.enable_time()
    }

    /// Changes nothing. On tokio it keeps a blocked worker from holding up I/O and timers. Here an
    /// idle worker always takes those over.
    #[cfg(feature = "rt-multi-thread")]
    pub fn enable_eager_driver_handoff(&mut self) -> &mut Self {
        self
    }

    /// Changes nothing. On tokio it picks another queue for blocking tasks, and tokaido has one.
    pub fn enable_sharded_blocking_queue(&mut self) -> &mut Self {
        self
    }

    /// Does what [`enable_io`](Self::enable_io) does, and changes nothing else. On tokio it picks
    /// io_uring for some operations on files. Here the feature `io-uring` alone decides that.
    #[cfg(all(feature = "io-uring", feature = "fs", target_os = "linux"))]
    pub fn enable_io_uring(&mut self) -> &mut Self {
        self.enable_io()
    }
}
