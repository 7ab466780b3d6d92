//! The stacks in the watchdog's reports.

use std::hint::black_box;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tokaido::diagnostics::{Report, ReportKind};
use tokaido::runtime::Runtime;
use tokaido::signal::unix::{SignalKind, signal};

use crate::isolate::alone;
use crate::reports::{first, watch};

/// Runs `stall` in a task, until it has been reported and `release` has been called.
fn report_of(stall: impl FnOnce() + Send + 'static, release: impl FnOnce()) -> Report {
    let (reports, runtime) = (watch(), Runtime::new().unwrap());
    let task = runtime.spawn(async { stall() });
    let report = first(&reports, |report| report.task_id() == Some(task.id()));
    release();
    runtime.block_on(task).unwrap();
    report
}

#[inline(never)]
fn read_the_ledger(mut stream: UnixStream) {
    assert_eq!(stream.read(&mut [0]).unwrap(), 1, "the read goes on after the signal");
}

fn report_of_a_read() -> Report {
    let (mut near, far) = UnixStream::pair().unwrap();
    report_of(|| read_the_ledger(far), || near.write_all(b"!").unwrap())
}

#[test]
fn a_poll_that_blocks_is_reported_with_the_calls_of_its_task() {
    alone(|| {
        let report = report_of_a_read();
        let stack = report.stack().unwrap();
        assert!(
            report.to_string().contains("\n  in diagnostics::stacks::read_the_ledger"),
            "{stack}"
        );
        assert!(!stack.contains("on_signal") && !stack.contains("Worker"), "{stack}");
    });
}

#[test]
fn a_poll_that_allocates_in_a_deep_recursion_is_reported_with_its_innermost_calls() {
    static IS_RELEASED: AtomicBool = AtomicBool::new(false);

    #[inline(never)]
    fn descend(levels: usize) {
        match levels {
            0 => {
                while !IS_RELEASED.load(Relaxed) {
                    black_box(vec![0_u8; 5000]);
                }
            }
            _ => descend(levels - 1),
        }
        black_box(levels);
    }

    alone(|| {
        let report = report_of(|| descend(1000), || IS_RELEASED.store(true, Relaxed));
        let calls = report.stack().unwrap().matches("::descend").count();
        assert!((100..=128).contains(&calls), "{report}");
    });
}

#[test]
fn a_program_that_handles_the_signal_itself_is_not_sent_it() {
    alone(|| {
        let runtime = Runtime::new().unwrap();
        let _entered = runtime.enter();
        let _urgent = signal(SignalKind::from_raw(libc::SIGURG)).unwrap();
        assert_eq!(report_of_a_read().stack(), None);
    });
}

#[test]
fn a_thread_that_blocks_the_signal_is_reported_without_a_stack_and_the_next_with_one() {
    #[allow(unsafe_code)]
    fn mask(how: libc::c_int) {
        // SAFETY: zeros are an empty set, which outlives the calls.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigaddset(&mut set, libc::SIGURG);
            libc::pthread_sigmask(how, &set, std::ptr::null_mut());
        }
    }

    alone(|| {
        let (mut near, far) = UnixStream::pair().unwrap();
        let deaf = || {
            mask(libc::SIG_BLOCK);
            read_the_ledger(far);
            mask(libc::SIG_UNBLOCK);
        };
        assert_eq!(report_of(deaf, || near.write_all(b"!").unwrap()).stack(), None);
        assert!(report_of_a_read().stack().is_some());
    });
}

#[test]
fn the_start_of_the_global_runtime_is_reported_with_the_call_that_needed_it() {
    #[inline(never)]
    fn spawn_by_mistake() {
        black_box(tokaido::spawn(async {}));
    }

    alone(|| {
        let reports = watch();
        spawn_by_mistake();
        let report = first(&reports, |report| report.kind() == ReportKind::GlobalRuntime);
        let stack = report.stack().unwrap();
        assert!(stack.contains("spawn_by_mistake") && !stack.contains("watchdog"), "{stack}");
    });
}
