//! The diagnostics in a child of `fork`.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use futures::{FutureExt, poll};
use tokaido::diagnostics::{ReportKind, Watchdog, stalls};
use tokaido::runtime::Runtime;
use tokaido::sync::{Mutex, Semaphore};

use crate::child::{Run, STALL, lines, only_line, solo, spawn, until_reported};

const VARIABLES: [(&str, &str); 2] = [("TOKAIDO_WATCHDOG", "20ms"), ("TOKAIDO_TASKS_ON", "USR2")];

static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// LeakSanitizer asks this at the exit. A child has its parent's heap without the threads that
/// own it, all of which would count as leaked.
#[allow(unsafe_code)]
// SAFETY: nothing else in the program has this name, save the sanitizer's weak default.
#[unsafe(no_mangle)]
extern "C" fn __lsan_is_turned_off() -> libc::c_int {
    IS_CHILD.load(Relaxed).into()
}

/// Runs `body` in a child of `fork`, and returns its status for `waitpid`.
#[allow(unsafe_code)]
pub fn forked(body: impl FnOnce()) -> libc::c_int {
    let mut status = -1;
    // SAFETY: the child never returns, and `status` is valid for writes.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            IS_CHILD.store(true, Relaxed);
            libc::alarm(50);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body));
            libc::exit(outcome.is_err().into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    status
}

/// Hangs until the parent has seen the list of tasks.
#[allow(unsafe_code)]
async fn hang() {
    let hog = spawn("heir", async {
        while stalls(ReportKind::LongPoll).count() == 0 {
            thread::sleep(Duration::from_millis(5));
        }
        // ThreadSanitizer holds back a signal that goes to a parked thread, so this one takes it.
        // SAFETY: the call takes a number only.
        assert_eq!(unsafe { libc::raise(libc::SIGUSR2) }, 0);
        until_reported();
    });
    hog.await.unwrap();
}

fn reports_the_hang(program: impl FnOnce()) {
    let stderr = Run::with(&VARIABLES).releasing_at("running: task").stderr_of(program);
    assert!(
        lines(&stderr, "\"heir\"")
            .iter()
            .any(|it| it.starts_with("tokaido watchdog") && it.contains(" so far [")),
        "{stderr}"
    );
    only_line(&stderr, "\"heir\"", " in all [");
    only_line(&stderr, "1 task spawned at", "1 running; named \"heir\"");
    if cfg!(feature = "watchdog-stacks") {
        only_line(&stderr, "stack of", "\"heir\"");
    }
}

#[test]
fn a_runtime_that_the_child_builds_is_watched_and_its_totals_start_at_zero() {
    reports_the_hang(|| {
        let parents = solo();
        parents.block_on(async { thread::sleep(STALL) });
        let child = || {
            assert_eq!(stalls(ReportKind::LongPoll).count(), 0);
            Runtime::new().unwrap().block_on(hang());
        };
        assert_eq!(forked(child), 0);
    });
}

#[test]
fn a_runtime_that_the_child_inherits_is_watched() {
    reports_the_hang(|| {
        let runtime = tokaido::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(async {});
        assert_eq!(forked(|| runtime.block_on(hang())), 0);
    });
}

#[test]
fn the_child_inherits_the_callback() {
    let stderr = Run::with(&[]).releasing_at("callback: ").stderr_of(|| {
        let watchdog = Watchdog::new(Duration::from_millis(20));
        watchdog.on_report(|report| eprintln!("callback: {report}")).start().unwrap();
        assert_eq!(forked(|| solo().block_on(async { until_reported() })), 0);
    });
    assert!(!stderr.contains("tokaido watchdog"), "{stderr}");
}

#[test]
fn a_wait_for_a_lock_goes_on_in_the_child() {
    Run::with(&VARIABLES).stderr_of(|| {
        let (_runtime, mutex) = (solo(), Mutex::new(()));
        let (guard, mut wait) = (mutex.try_lock().unwrap(), pin!(mutex.lock()));
        futures::executor::block_on(async { assert!(poll!(&mut wait).is_pending()) });
        let child = || {
            drop(guard);
            drop(futures::executor::block_on(wait));
        };
        assert_eq!(forked(child), 0);
    });
}

#[test]
fn so_does_a_wait_that_the_watchdog_was_looking_at() {
    Run::with(&[("TOKAIDO_WATCHDOG", "1ms")]).stderr_of(|| {
        let (_runtime, semaphore) = (solo(), Semaphore::new(0));
        let mut waits = Vec::from_iter((0..5000).map(|_| Box::pin(semaphore.acquire())));
        assert!(waits.iter_mut().all(|wait| wait.now_or_never().is_none()));
        for _ in 0..40 {
            assert_eq!(forked(|| semaphore.add_permits(waits.len())), 0);
        }
    });
}

#[test]
fn a_panic_that_nobody_joins_ends_the_child_alone() {
    Run::with(&[("TOKAIDO_ON_PANIC", "ABORT")]).stderr_of(|| {
        crate::isolate::set_limit(libc::RLIMIT_CORE as _, 0);
        let _parents = solo();
        let status = forked(|| {
            solo().block_on(async {
                spawn("doomed", async { panic!("in the child") });
                tokaido::task::yield_now().await;
            });
        });
        assert_eq!(libc::WTERMSIG(status), libc::SIGABRT);
    });
}
