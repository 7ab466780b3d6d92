//! `TOKAIDO_TASKS_ON`.

use std::future::pending;
use std::thread;

use tokaido::task::yield_now;

use crate::child::{Run, STALL, ask_for_tasks, lines, only_line, solo, spawn, until_reported};

#[test]
fn the_signal_lists_the_tasks_by_their_place_while_every_worker_is_stuck() {
    let run = Run::with(&[("TOKAIDO_TASKS_ON", "USR2")]).releasing_at("running: ");
    let stderr = run.stderr_of(|| {
        solo().block_on(async {
            for index in 0..500 {
                spawn(&format!("idle {index}"), pending());
            }
            yield_now().await;
            let hog = spawn("hog", async {
                drop([(); 2].map(|()| tokaido::spawn(async {})));
                // The worst place to be stuck in.
                let _stderr = std::io::stderr().lock();
                thread::sleep(4 * STALL);
                ask_for_tasks();
                until_reported();
            });
            hog.await.unwrap();
        });
    });
    let [heading, idle, queued, hog, running] = stderr.lines().collect::<Vec<_>>()[..] else {
        panic!("the watchdog is off, and so there is only the list: {stderr}");
    };
    assert!(heading.starts_with("tokaido tasks: 503 tasks in process "), "{stderr}");
    assert!(idle.starts_with(&format!("  500 tasks spawned at {}:", file!())), "{stderr}");
    assert!(idle.contains(": 500 waiting; named \"idle ") && idle.ends_with(" and otherwise"));
    assert!(queued.starts_with("  2 tasks spawned at ") && queued.ends_with(": 2 queued"));
    assert!(hog.starts_with("  1 task spawned at ") && hog.ends_with(": 1 running; named \"hog\""));
    assert!(running.starts_with("  running: task 501 \"hog\""), "{stderr}");
    let seconds = running.split_once("has run for ").unwrap().1.split_once("s so far").unwrap().0;
    assert!(seconds.parse::<f64>().unwrap() >= 1.2, "{stderr}");
}

#[test]
fn each_signal_prints_a_list_with_the_totals_of_the_watchdog() {
    let variables = [("TOKAIDO_TASKS_ON", "sigusr2"), ("TOKAIDO_WATCHDOG", "20ms")];
    let run = Run::with(&variables).releasing_at("total of long poll").the_nth_time(2);
    let stderr = run.stderr_of(|| {
        let runtime = solo();
        runtime.block_on(async { thread::sleep(STALL) });
        thread::spawn(|| {
            loop {
                ask_for_tasks();
                thread::sleep(STALL);
            }
        });
        until_reported();
    });
    assert!(
        lines(&stderr, "total of")[0].starts_with("  total of long poll: 1 stall, "),
        "{stderr}"
    );
}

#[test]
#[cfg(feature = "signal")]
fn the_programs_own_listener_gets_the_signal_too() {
    use tokaido::signal::unix::{SignalKind, signal};

    let run = Run::with(&[("TOKAIDO_TASKS_ON", "USR2")]).releasing_at("tokaido tasks");
    let stderr = run.stderr_of(|| {
        solo().block_on(async {
            let mut own = signal(SignalKind::user_defined2()).unwrap();
            ask_for_tasks();
            own.recv().await.unwrap();
            until_reported();
        });
    });
    only_line(&stderr, "tokaido tasks", "");
}

#[test]
#[allow(unsafe_code)]
fn a_handler_that_the_program_had_before_is_never_lost() {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    static HAS_COME: AtomicBool = AtomicBool::new(false);

    extern "C" fn handler(_: libc::c_int) {
        HAS_COME.store(true, Relaxed);
    }

    let expected = if cfg!(feature = "signal") { "tokaido tasks" } else { "TASKS_ON is ignored" };
    let stderr =
        Run::with(&[("TOKAIDO_TASKS_ON", "USR2")]).releasing_at(expected).stderr_of(|| {
            // SAFETY: the handler only stores.
            unsafe { libc::signal(libc::SIGUSR2, handler as *const () as libc::sighandler_t) };
            let _runtime = solo();
            ask_for_tasks();
            until_reported();
            assert!(HAS_COME.load(Relaxed));
        });
    only_line(&stderr, expected, "");
}
