//! Task dumps: finding out where a future waits, by polling it.
//!
//! In a *traced* poll, each operation of ours is a *leaf*: it shows the stack to a callback and
//! returns `Pending`, without doing its work. It is woken afterwards, for an ordinary poll. A dump
//! asks that the next poll of each task be traced, and wakes them all. No worker stops for it.

mod leaf;
mod requests;

pub(crate) use self::leaf::{Bounds, is_tracing, leaf, record, root, trace};
pub(crate) use self::requests::{Request, answering, step_aside, task_ended};
