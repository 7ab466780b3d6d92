//! Every pool of the process: whose tasks can be listed, and whether a runtime is left to watch.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::watchdog;
use crate::engine::pool::{Config, Pool};
use crate::engine::task::TaskRef;
use crate::sys::per_process::Process;
use crate::sys::roster::Roster;
use crate::sys::sync::Lock;

static POOLS: Roster<Pool> = Roster::new();

/// What each pool keeps for this module.
pub(super) struct Membership {
    /// The pool is a runtime's and not a `LocalSet`'s, and has not finished shutting down.
    is_live_runtime: AtomicBool,
    made_in: Process,
    listed_in: Lock<Process>,
}

impl Membership {
    pub(super) fn new(config: &Config) -> Self {
        let made_in = Process::current();
        let is_live_runtime = AtomicBool::new(!config.is_nested);
        Self { is_live_runtime, made_in, listed_in: Lock::new(made_in) }
    }

    pub(super) fn begin(&self, pool: &Arc<Pool>) {
        POOLS.add(pool);
        if self.is_live_runtime.load(SeqCst) {
            watchdog::runtime_started();
        }
    }

    /// A current-thread pool may go on in a child of `fork`, which has inherited an empty list.
    pub(super) fn renew(&self, pool: &Pool) {
        let moves = |listed_in: &mut Process| {
            !std::mem::replace(listed_in, Process::current()).is_current()
        };
        if !self.made_in.is_current() && self.listed_in.with(moves) {
            self.begin(&pool.to_arc());
        }
    }

    pub(super) fn end(&self, patience: Option<Duration>) {
        if self.is_live_runtime.swap(false, SeqCst) {
            watchdog::runtime_ended(patience);
        }
    }
}

/// A portable pool is never shut down, only dropped.
impl Drop for Membership {
    fn drop(&mut self) {
        self.end(None);
    }
}

pub(super) fn any_runtime_is_live() -> bool {
    POOLS.members().iter().any(|pool| pool.listener().membership.is_live_runtime.load(SeqCst))
}

pub(crate) fn live_tasks() -> Vec<TaskRef> {
    POOLS.members().iter().flat_map(|pool| pool.registry().snapshot()).collect()
}
