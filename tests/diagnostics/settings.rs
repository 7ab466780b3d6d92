//! What the diagnostic variables do when they are off or wrong, and how long their thread lives.

use std::thread;

use crate::child::{Run, STALL, only_line, solo, spawn};

const NAMES: [&str; 3] = ["TOKAIDO_WATCHDOG", "TOKAIDO_TASKS_ON", "TOKAIDO_ON_PANIC"];

fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").map_or(0, Iterator::count)
}

/// Stalls, and says that it has got through with no further thread.
fn service() {
    let before = threads();
    for _ in 0..2 {
        solo().block_on(async {
            spawn("hog", async { thread::sleep(STALL / 10) }).await.unwrap();
            assert_eq!(threads(), before);
        });
    }
    eprintln!("served");
}

#[test]
fn a_setting_that_is_off_makes_no_report_and_no_thread() {
    assert_eq!(Run::with(&[]).stderr_of(service), "served\n");
    for value in ["off", "OFF", " off\r", "0", ""] {
        assert_eq!(Run::with(&NAMES.map(|name| (name, value))).stderr_of(service), "served\n");
    }
}

#[test]
fn a_bad_value_is_one_warning_that_names_it_and_the_service_runs() {
    for value in ["100", "KILL", "yes please"] {
        let stderr = Run::with(&NAMES.map(|name| (name, value))).stderr_of(service);
        for name in NAMES {
            only_line(&stderr, &format!("tokaido: warning: {name} is ignored"), "");
        }
        assert!(stderr.ends_with("served\n"), "{stderr}");
        assert!(cfg!(not(target_os = "linux")) || stderr.matches(value).count() >= 3, "{stderr}");
    }
}

#[test]
#[cfg(feature = "test-util")]
fn a_bad_value_for_the_trace_of_a_seeded_run_is_a_warning_too() {
    let run = Run::with(&[("TOKAIDO_SEED", "1"), ("TOKAIDO_TRACE", "yes")]);
    let stderr = run.stderr_of(|| solo().block_on(async {}));
    assert!(stderr.starts_with("tokaido: warning: TOKAIDO_TRACE is ignored"), "{stderr}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_thread_ends_with_the_last_runtime_and_starts_again_with_the_next() {
    /// A thread that has been joined may be listed a moment longer.
    fn await_threads(count: usize) {
        while threads() != count {
            thread::yield_now();
        }
    }

    for variable in [("TOKAIDO_WATCHDOG", "1000s"), ("TOKAIDO_TASKS_ON", "USR2")] {
        Run::with(&[variable]).stderr_of(|| {
            let (before, _kept) = (threads(), tokaido::task::LocalSet::new());
            for in_background in [false, true, false] {
                let (first, last) = (solo(), solo());
                let _handle = last.handle().clone();
                drop(first);
                thread::sleep(STALL / 10);
                assert_eq!(threads(), before + 1);
                if in_background {
                    last.shutdown_background()
                } else {
                    drop(last)
                }
                await_threads(before);
            }
        });
    }
}

#[test]
#[cfg(feature = "rt-multi-thread")]
fn a_worker_that_holds_up_the_shutdown_is_reported() {
    let run = Run::with(&[("TOKAIDO_WATCHDOG", "200ms")]).releasing_at("\"last\"");
    run.stderr_of(|| {
        let runtime = tokaido::runtime::Runtime::new().unwrap();
        let (started, has_started) = std::sync::mpsc::channel();
        let handle = runtime.handle().clone();
        let _entered = handle.enter();
        spawn("last", async move {
            started.send(()).unwrap();
            crate::child::until_reported();
        });
        has_started.recv().unwrap();
        drop(runtime);
    });
}
