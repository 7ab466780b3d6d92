//! Small programs with one bug each. In each, the test `buggy` has the bug and `mended` does not.
//!
//! All of them pass on tokio. `tokaido-migrate try --seeds 100` finds the bugs.

#![cfg(test)]

pub mod support;

pub mod abort_mid_update;
pub mod borrow_across_await;
pub mod cancelled_read_exact;
pub mod cancelled_send;
pub mod check_then_act;
pub mod late_subscriber;
pub mod lock_order;
pub mod lock_upgrade;
pub mod lost_update;
pub mod missed_notification;
pub mod one_read;
pub mod one_write;
pub mod permits_one_by_one;
pub mod recursive_read;
pub mod short_file_read;
pub mod shutdown_drops_queue;
pub mod skipped_watch_value;
pub mod spawn_order;
pub mod spurious_wake;
pub mod stale_cache;
pub mod timers_together;
pub mod try_lock;
pub mod try_recv;
pub mod unawaited_setup;
pub mod unordered_results;
