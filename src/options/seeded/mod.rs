//! Seeded runs, which find races: `TOKAIDO_SEED` has the engine take the liberties that tokio's
//! documentation leaves it. This module is the chooser, and `engine/chooser.rs` says what it is asked.
//!
//! | File | Job |
//! |---|---|
//! | `plan` | What a seed stands for: a strategy, and how often each liberty is taken |
//! | `departure` | The name of each liberty that is taken, so that a run can be shrunk |
//! | `pool`, `runtime` | The answers for a pool, and for a runtime |
//! | `order` | Which ready task runs next |
//! | `step` | One poll of a task, with its forced yields and spurious wakes |
//! | `short` | Short reads and writes |
//! | `late`, `fault`, `calm` | Late writes to files, the one fault of a run, and how those end |
//! | `threads` | Tests on several threads, which are held up between two awaits |
//! | `timeline` | When timers fire, so that the speed of the machine has little say |
//! | `run`, `actor`, `clue` | What happened in a runtime, and what each task waits for and holds |
//! | `report`, `cause`, `place`, `hang` | Telling that after a panic, and when nothing moves |
//!
//! On a current-thread runtime, no choice depends on the clock, on an address or on another
//! runtime. That is what makes a seed replay.

mod actor;
mod calm;
mod cause;
mod clue;
mod departure;
mod fault;
mod hang;
mod late;
mod order;
mod place;
mod plan;
mod pool;
mod report;
mod run;
mod runtime;
mod sequence;
mod short;
mod step;
mod threads;
mod timeline;

pub(crate) use self::actor::{Holding, Role};
pub(crate) use self::clue::{Progress, note_listener, note_timeout, note_unheard, under_timeout};
pub(crate) use self::fault::{
    before_accept, before_file_call, before_file_write, before_receive, before_transfer,
    sync_hides_failure,
};
pub(crate) use self::late::{hurry_write, put_off_write};
pub(crate) use self::pool::Order;
pub(crate) use self::runtime::Run;
pub(crate) use self::short::{read, try_read, try_write, write, write_vectored};
pub(crate) use self::step::{
    first_branch, has_stopped, is_on, may_stop, note_yield, stops, stops_before_lock, waits_for,
};
pub(crate) use self::threads::{before_wait, workers_for_test};
pub(crate) use self::timeline::Timeline;
