//! `TOKAIDO_ON_PANIC=abort`: a task's panic that nobody can hear of ends the process.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::engine::settings;
use crate::engine::task::{Failure, Id};
use crate::sys::stderr;

static ABORTS: AtomicBool = AtomicBool::new(false);

pub(super) fn read_setting() {
    let parse = |value: &str| value.eq_ignore_ascii_case("abort").then_some(());
    ABORTS.store(settings::diagnostic("TOKAIDO_ON_PANIC", "abort", parse).is_some(), Relaxed);
}

/// The panic hook has printed its message by now, though perhaps long ago.
#[cold]
pub(crate) fn failure_dropped(failure: &Failure) {
    if !ABORTS.load(Relaxed) || !matches!(failure, Failure::Panicked(_)) {
        return;
    }
    let task = Id::current().map_or_else(|| "a task".into(), |id| format!("task {}", id.0));
    let message = failure.message().map_or_else(String::new, |text| format!(" with {text:?}"));
    stderr::print(&format!(
        "tokaido: {task} has panicked{message}, and nobody holds its JoinHandle: aborting, since \
         TOKAIDO_ON_PANIC=abort\n"
    ));
    std::process::abort();
}
