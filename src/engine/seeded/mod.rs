//! Seeded runs, which find races: `TOKAIDO_SEED` has the engine take the liberties that tokio's
//! documentation leaves it.
//!
//! | File | Job |
//! |---|---|
//! | `plan` | What a seed stands for: a strategy, and how often each liberty is taken |
//! | `order` | Which ready task runs next |
//! | `step` | One poll of a task, with its forced yields and spurious wakes |
//! | `short` | Short reads and writes |
//! | `timeline` | When timers fire, so that the speed of the machine has little say |
//! | `run`, `actor` | What happened in a runtime, and what each task waits for and holds |
//! | `report`, `hang` | Telling that after a panic, and when nothing moves |
//!
//! On a current-thread runtime, no choice depends on the clock, on an address or on another
//! runtime. That is what makes a seed replay.

mod actor;
mod awaited;
mod hang;
mod order;
mod plan;
mod report;
mod run;
mod short;
mod step;
mod timeline;

pub(crate) use self::actor::{Actor, Holding};
pub(crate) use self::awaited::{Awaited, Label};
pub(crate) use self::order::{Cause, Rank, ReadySet};
pub(crate) use self::plan::Plan;
pub(crate) use self::run::{Main, Run};
pub(crate) use self::short::{read, try_read, try_write, write, write_vectored};
pub(crate) use self::step::{
    has_stopped, is_on, may_stop, note_yield, stops, stops_before_lock, waits_for,
};
pub(crate) use self::timeline::{Stamp, Timeline};
