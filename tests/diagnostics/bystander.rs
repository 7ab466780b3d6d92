//! What the watchdog's thread must not do to a program that knows nothing of it.

#![allow(unsafe_code)]

use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::mpsc;
use std::time::Duration;
use std::{mem, ptr, thread};

use tokaido::diagnostics::{ReportKind, Watchdog, stalls};
use tokaido::task::yield_now;

use crate::child::{Run, STALL, solo};

/// Makes stderr a pipe, and returns the end that nobody reads.
fn pipe_for_stderr() -> OwnedFd {
    let mut ends = [0; 2];
    // SAFETY: `ends` has room for both, nobody else owns the first, and stderr stays open.
    unsafe {
        assert_eq!((libc::pipe(ends.as_mut_ptr()), libc::dup2(ends[1], 2)), (0, 2));
        OwnedFd::from_raw_fd(ends[0])
    }
}

#[test]
fn a_stderr_that_is_full_holds_up_no_worker() {
    Run::with(&[("TOKAIDO_WATCHDOG", "1us")]).stderr_of(|| {
        let _unread = pipe_for_stderr();
        thread::spawn(|| eprint!("{}", " ".repeat(2 << 20)));
        solo().block_on(async {
            for _ in 0..3000 {
                thread::sleep(Duration::from_micros(5));
                yield_now().await;
            }
            assert!(stalls(ReportKind::LongPoll).count() >= 3000);
            // SAFETY: the call takes a number only. `exit` would wait for the watchdog.
            unsafe { libc::_exit(0) }
        });
    });
}

#[test]
fn a_stderr_that_is_closed_does_not_end_a_program_that_dies_of_sigpipe() {
    Run::with(&[("TOKAIDO_WATCHDOG", "20ms")]).stderr_of(|| {
        // SAFETY: the call installs no handler.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        drop(pipe_for_stderr());
        solo().block_on(async { thread::sleep(STALL) });
    });
}

#[test]
fn a_signal_that_the_program_has_blocked_waits_for_it() {
    // libtest has a thread that would take the signal, and a child of `fork` has not.
    let program = || {
        let _runtime = solo();
        // SAFETY: zeros are an empty set, and the pointers outlive the calls.
        unsafe {
            let mut set: libc::sigset_t = mem::zeroed();
            libc::sigaddset(&mut set, libc::SIGTERM);
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
            libc::kill(libc::getpid(), libc::SIGTERM);
            thread::sleep(STALL);
            assert_eq!(libc::sigwaitinfo(&set, ptr::null_mut()), libc::SIGTERM);
        }
    };
    for variable in [("TOKAIDO_WATCHDOG", "20ms"), ("TOKAIDO_TASKS_ON", "USR2")] {
        Run::with(&[variable]).stderr_of(|| assert_eq!(crate::forks::forked(program), 0));
    }
}

/// The threads and processes that a callback starts inherit its mask.
#[test]
fn the_callback_and_the_program_keep_their_signal_mask() {
    fn mask() -> String {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        status.lines().find(|line| line.starts_with("SigBlk")).unwrap().into()
    }

    Run::with(&[]).stderr_of(|| {
        let (before, (log, masks)) = (mask(), mpsc::channel());
        Watchdog::new(STALL / 10).on_report(move |_| _ = log.send(mask())).start().unwrap();
        assert_eq!(mask(), before);
        solo().block_on(async { thread::sleep(STALL) });
        assert_eq!(masks.recv().unwrap(), before);
    });
}
