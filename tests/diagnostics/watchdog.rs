//! The reports on stderr. A loaded machine can make any poll long, so the test that rules long polls
//! out sets a limit of seconds.

use std::pin::pin;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use futures::{FutureExt, poll};
use tokaido::diagnostics::{ReportKind, Watchdog, stalls};
use tokaido::runtime::{Handle, Runtime};
use tokaido::sync::{Mutex, Semaphore, mpsc, oneshot};
use tokaido::task::coop::consume_budget;
use tokaido::task::{Builder, LocalSet, block_in_place, yield_now};
use tokaido::time::sleep;

use crate::child::{Run, STALL, lines, only_line, solo, spawn, until_reported};

const LIMIT: &str = "20ms";

fn stderr_of(setting: Option<&str>, awaited: &str, program: impl FnOnce()) -> String {
    let variable = setting.map(|value| ("TOKAIDO_WATCHDOG", value));
    Run::with(variable.as_slice()).releasing_at(awaited).stderr_of(program)
}

/// The number of seconds in a report, such as `has run for 118ms`.
fn seconds(line: &str) -> f64 {
    let length = line.split_once(" for ").unwrap().1.split(' ').next().unwrap();
    match length.strip_suffix("ms") {
        Some(millis) => millis.parse::<f64>().unwrap() / 1000.0,
        None => length.strip_suffix('s').unwrap().parse().unwrap(),
    }
}

#[test]
fn a_poll_that_hangs_is_reported_at_growing_intervals_and_with_its_whole_length() {
    let run = Run::with(&[("TOKAIDO_WATCHDOG", LIMIT)]).releasing_at(" so far").the_nth_time(3);
    let stderr = run.stderr_of(|| {
        let hog = async { until_reported() };
        Runtime::new().unwrap().block_on(async { spawn("hog", hog).await.unwrap() });
    });
    let start = format!("tokaido watchdog: long poll: task 1 \"hog\" (spawned at {}", file!());
    let reports = lines(&stderr, &start);
    let (end, reminders) = reports.split_last().unwrap();
    let ages: Vec<_> = reminders.iter().map(|line| seconds(line)).collect();
    assert!(
        reminders.len() >= 3 && reminders.iter().all(|it| it.contains(" so far [")),
        "{stderr}"
    );
    assert!(ages.windows(2).all(|two| two[1] >= 1.0 && two[1] >= two[0] * 2.0 - 0.02), "{stderr}");
    assert!(end.contains(" in all [") && seconds(end) >= ages[2] + 0.28, "{stderr}");
}

#[test]
fn each_report_has_the_time_and_the_thread() {
    let stderr = stderr_of(Some(LIMIT), " so far", || {
        let teller = thread::Builder::new().name("teller".into()).spawn(|| {
            let own = std::fs::read_link("/proc/thread-self").unwrap_or_default();
            eprintln!("{}", own.display());
            solo().block_on(async { spawn("hog", async { until_reported() }).await.unwrap() });
        });
        teller.unwrap().join().unwrap();
    });
    let number = stderr.lines().next().unwrap().rsplit('/').next().unwrap();
    let reports = lines(&stderr, "tokaido watchdog");
    assert!(reports.len() >= 2, "{stderr}");
    for line in reports {
        let (time, thread) = line.rsplit_once(" [").unwrap().1.split_once(", ").unwrap();
        assert_eq!(time.replace(|c: char| c.is_ascii_digit(), "0"), "0000-00-00T00:00:00.000Z");
        assert!(
            thread.starts_with("thread \"teller\", ") && thread.ends_with(&format!("{number}]"))
        );
    }
}

#[test]
#[cfg(all(feature = "watchdog-stacks", target_os = "linux"))]
fn the_stack_of_a_poll_that_hangs_follows_its_report() {
    let stderr = stderr_of(Some(LIMIT), "::until_reported", || {
        Runtime::new()
            .unwrap()
            .block_on(async { spawn("hog", async { until_reported() }).await.unwrap() });
    });
    let parts = ["long poll: task 1", "stack of task 1 \"hog\"", "> in diagnostics::child::until_"];
    assert!(parts.map(|part| stderr.find(part).expect(&stderr)).is_sorted(), "{stderr}");
}

/// How many stalls the reports that hold `text` stand for.
fn stalls_in(stderr: &str, text: &str) -> u64 {
    let count = |line: &str| match line.split_once(" repeat") {
        Some((before, _)) => before.rsplit(' ').next().unwrap().parse().unwrap(),
        None => u64::from(line.contains(" in all [")),
    };
    lines(stderr, text).into_iter().map(count).sum()
}

#[test]
fn each_long_poll_is_counted_even_if_it_ends_between_two_looks() {
    let stderr = stderr_of(Some("100us"), "", || {
        let brief = async {
            for _ in 0..20 {
                thread::sleep(Duration::from_micros(150));
                yield_now().await;
            }
        };
        solo().block_on(async { spawn("brief", brief).await.unwrap() });
    });
    // The last poll, which only returns, may be long as well.
    assert!((20..=21).contains(&stalls_in(&stderr, "task 1 \"brief\"")), "{stderr}");
}

// On Windows, `process::exit` runs no exit handler.
#[cfg(unix)]
#[test]
fn repeats_from_one_place_are_folded_into_a_count_and_the_longest_even_at_an_exit() {
    let stderr = stderr_of(Some(LIMIT), "", || {
        solo().block_on(async {
            for round in 0..20 {
                let length = if round == 7 { STALL } else { Duration::from_millis(40) };
                spawn("again", async move { thread::sleep(length) }).await.unwrap();
            }
            spawn("elsewhere", async { thread::sleep(STALL) }).await.unwrap();
            std::process::exit(0);
        });
    });
    assert_eq!(stalls_in(&stderr, "\"again\""), 20, "{stderr}");
    assert!(lines(&stderr, "\"again\"").len() <= 12, "{stderr}");
    let counts = lines(&stderr, " from one place, the longest: task ");
    assert!(counts.iter().any(|line| seconds(line) >= STALL.as_secs_f64()), "{stderr}");
    assert!(!only_line(&stderr, "in all [", "\"elsewhere\"").contains(" repeat"));
}

#[test]
fn stalls_are_added_up_by_kind_while_they_last() {
    stderr_of(Some(LIMIT), "", || {
        let (sender, receiver) = oneshot::channel::<()>();
        let runtime = Runtime::new().unwrap();
        let task = runtime.spawn(async { assert!(receiver.blocking_recv().is_err()) });
        while stalls(ReportKind::LongNestedWait).total_time() < STALL {
            thread::sleep(Duration::from_millis(5));
        }
        drop(sender);
        runtime.block_on(task).unwrap();
        assert_eq!(stalls(ReportKind::LongNestedWait).count(), 1);

        let (before, began) = (stalls(ReportKind::LongPoll), std::time::Instant::now());
        (0..3).for_each(|_| solo().block_on(async { thread::sleep(STALL / 3) }));
        let after = stalls(ReportKind::LongPoll);
        assert!(after.count() - before.count() >= 3);
        assert!(
            (STALL..began.elapsed() + STALL).contains(&(after.total_time() - before.total_time()))
        );
        assert_eq!(stalls(ReportKind::Futurelock).count(), 0);
    });
}

#[test]
fn the_main_future_of_a_current_thread_runtime_is_watched() {
    let report = "long poll: the `block_on` of thread";
    let stderr = stderr_of(Some(LIMIT), report, || solo().block_on(async { until_reported() }));
    only_line(&stderr, report, " in all [");
}

#[test]
fn a_long_nested_wait_is_reported_with_its_place() {
    let stderr = stderr_of(Some(LIMIT), "long nested wait", || {
        let (sender, receiver) = oneshot::channel::<()>();
        let runtime = Runtime::new().unwrap();
        let _entered = runtime.enter();
        let task = spawn("nester", async { assert!(receiver.blocking_recv().is_err()) });
        until_reported();
        drop(sender);
        runtime.block_on(task).unwrap();
    });
    let line = only_line(&stderr, "long nested wait", " in all [");
    assert!(line.contains("\"nester\"") && line.contains(&format!("blocked at {}", file!())));
}

#[test]
fn a_poll_is_not_blamed_for_announced_blocking_or_for_inner_polls() {
    const LONG: Duration = Duration::from_secs(3);
    let stderr = stderr_of(Some("2s"), "", || {
        let runtime = Runtime::new().unwrap();
        let _entered = runtime.enter();
        let others = [
            spawn("in place", async { block_in_place(|| thread::sleep(LONG)) }),
            spawn("nester", async { Handle::current().block_on(sleep(LONG)) }),
            runtime.spawn_blocking(|| thread::sleep(LONG)),
        ];
        let set = LocalSet::new();
        Builder::new().name("local").spawn_local_on(async { thread::sleep(LONG) }, &set).unwrap();
        solo().block_on(set);
        runtime.block_on(futures::future::try_join_all(others)).unwrap();
    });
    assert!(lines(&stderr, "long poll").iter().all(|line| line.contains("\"local\"")), "{stderr}");
    only_line(&stderr, "long poll", " in all [");
    assert!(only_line(&stderr, "long nested wait", " in all [").contains("\"nester\""));
}

/// Runs `stall` as a task, which has to cause one futurelock with itself behind it.
fn reports_a_futurelock(stall: impl Future<Output = ()> + Send + 'static) {
    let stderr = stderr_of(Some(LIMIT), "futurelock:", || {
        let runtime = Runtime::new().unwrap();
        let _entered = runtime.enter();
        spawn("culprit", stall);
        until_reported();
        assert_eq!(stalls(ReportKind::Futurelock).count(), 1);
    });
    let culprit = "task 1 \"culprit\" (spawned at ";
    assert!(lines(&stderr, "has stopped polling")[0].contains(culprit));
    assert!(lines(&stderr, "waiting behind it")[0].contains(culprit));
    // The shutdown has dropped the future.
    assert!(seconds(only_line(&stderr, "futurelock:", " in all [")) >= STALL.as_secs_f64());
}

async fn abandon_a_lock() {
    let mutex = Mutex::new(());
    let guard = mutex.lock().await;
    let mut abandoned = pin!(mutex.lock());
    assert!(poll!(&mut abandoned).is_pending());
    drop(guard);
    drop(mutex.lock().await);
}

#[test]
fn a_futurelock_on_a_mutex_is_reported() {
    reports_a_futurelock(abandon_a_lock());
}

#[test]
fn a_futurelock_on_the_room_of_a_channel_is_reported() {
    reports_a_futurelock(async {
        let (sender, mut receiver) = mpsc::channel(1);
        sender.send(0).await.unwrap();
        let mut abandoned = pin!(sender.send(1));
        assert!(poll!(&mut abandoned).is_pending());
        receiver.recv().await;
        sender.send(2).await.unwrap();
    });
}

#[test]
fn a_futurelock_by_a_future_that_ran_out_of_budget_is_reported() {
    reports_a_futurelock(async {
        let semaphore = Semaphore::new(1);
        while consume_budget().now_or_never().is_some() {}
        let mut abandoned = pin!(semaphore.acquire());
        assert!(poll!(&mut abandoned).is_pending());
        drop(semaphore.acquire().await);
    });
}

#[test]
fn a_futurelock_in_a_task_that_is_never_idle_is_reported() {
    reports_a_futurelock(async {
        let mut stuck = pin!(abandon_a_lock());
        while poll!(&mut stuck).is_pending() {
            thread::sleep(Duration::from_millis(1));
            yield_now().await;
        }
    });
}

#[test]
fn a_futurelock_in_the_main_future_is_reported() {
    let stderr = stderr_of(Some(LIMIT), "futurelock:", || {
        thread::spawn(|| Runtime::new().unwrap().block_on(abandon_a_lock()));
        until_reported();
    });
    assert!(lines(&stderr, "futurelock:")[0].contains("the `block_on` of "));
}

#[test]
fn a_slow_holder_a_queued_task_and_a_grant_that_holds_nobody_up_are_no_futurelocks() {
    let stderr = stderr_of(Some(LIMIT), "", || {
        solo().block_on(async {
            let mutex = Arc::new(Mutex::new(()));
            let guard = mutex.lock().await;
            let waiters = [(); 2].map(|()| spawn("waiter", mutex.clone().lock_owned().map(drop)));
            sleep(STALL).await;
            drop(guard);
            thread::sleep(STALL);
            futures::future::try_join_all(waiters).await.unwrap();

            let guard = mutex.lock().await;
            let mut alone = pin!(mutex.lock());
            assert!(poll!(&mut alone).is_pending());
            drop(guard);
            sleep(STALL).await;
            eprintln!("finished");
        });
    });
    assert!(stderr.contains("finished") && !stderr.contains("watchdog: futurelock:"), "{stderr}");
}

#[test]
fn a_poll_that_has_yet_to_reach_the_future_is_no_futurelock() {
    let stderr = stderr_of(Some(LIMIT), "", || {
        solo().block_on(async {
            let mutex = Arc::new(Mutex::new(()));
            let guard = mutex.lock().await;
            let mut lock = mutex.clone().lock_owned().map(drop).boxed();
            let slow = std::future::poll_fn(move |cx| {
                thread::sleep(STALL);
                lock.poll_unpin(cx)
            });
            let waiters =
                [spawn("slow", slow), spawn("next", mutex.clone().lock_owned().map(drop))];
            yield_now().await;
            drop(guard);
            thread::sleep(STALL);
            futures::future::try_join_all(waiters).await.unwrap();
            eprintln!("finished");
        });
    });
    assert!(stderr.contains("finished") && !stderr.contains("watchdog: futurelock:"), "{stderr}");
}

#[test]
fn the_start_of_the_global_runtime_is_reported_once() {
    let stderr = stderr_of(Some("1000s"), "global runtime: ", || {
        solo().block_on(sleep(Duration::ZERO));
        eprintln!("outside");
        let tasks = [(); 2].map(|()| tokaido::spawn(async {}));
        futures::executor::block_on(futures::future::try_join_all(tasks)).unwrap();
        // On Windows, `process::exit` would not wait for the report.
        until_reported();
    });
    assert!(stderr.starts_with("outside\ntokaido watchdog: global runtime: thread "), "{stderr}");
    only_line(&stderr, "tokaido watchdog", "");
}

#[test]
fn a_callback_takes_the_place_of_stderr_and_of_the_setting() {
    let stderr = stderr_of(Some("1000s"), "callback:", || {
        let runtime = solo();
        let watchdog = Watchdog::new(Duration::from_millis(20));
        watchdog.on_report(|report| eprintln!("callback: {report}")).start().unwrap();
        runtime.block_on(async { until_reported() });
    });
    assert!(stderr.starts_with("callback: long poll: the `block_on`"), "{stderr}");
    assert!(!stderr.contains("tokaido watchdog"), "{stderr}");
}

#[test]
fn stalls_that_a_stuck_callback_cannot_take_are_counted() {
    let stderr = stderr_of(None, "", || {
        static GATE: std::sync::Mutex<()> = std::sync::Mutex::new(());

        let (closed, runtime) = (GATE.lock().unwrap(), solo());
        let stuck = |report| {
            drop(GATE.lock());
            eprintln!("{report}");
        };
        Watchdog::new(Duration::from_micros(1)).on_report(stuck).start().unwrap();
        runtime.block_on(async {
            for _ in 0..2200 {
                thread::sleep(Duration::from_micros(5));
                yield_now().await;
            }
        });
        drop((closed, runtime));
        eprintln!("total {}", stalls(ReportKind::LongPoll).count());
    });
    let untold = only_line(&stderr, "tokaido watchdog", "stalls went unreported").split(' ').nth(2);
    let total = untold.unwrap().parse::<u64>().unwrap() + stalls_in(&stderr, "long poll");
    assert!(total >= 2200 && stderr.ends_with(&format!("total {total}\n")), "{stderr}");
}
