//! The setting is read once per process, so each test runs its program in a child: this same test,
//! started again. A loaded machine can make any poll long, so the test that rules long polls out
//! sets a limit of seconds.

use std::future::pending;
use std::io::{BufRead, BufReader, Read};
use std::pin::pin;
use std::process::Stdio;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use futures::{FutureExt, poll};
use tokaido::diagnostics::Watchdog;
use tokaido::runtime::{self, Handle, Runtime};
use tokaido::sync::{Mutex, Semaphore, mpsc, oneshot};
use tokaido::task::coop::consume_budget;
use tokaido::task::{Builder, JoinHandle, LocalSet, block_in_place, yield_now};
use tokaido::time::sleep;

use crate::isolate;

const LIMIT: &str = "20ms";
const STALL: Duration = Duration::from_millis(300);

/// In the child, runs `program` and exits. In the parent, returns the child's stderr, after ending
/// the child's stdin at the first line that holds `awaited`.
fn stderr_of(setting: Option<&str>, awaited: &str, program: impl FnOnce()) -> String {
    if isolate::child_argument().is_some() {
        thread::spawn(|| {
            thread::sleep(Duration::from_secs(60));
            std::process::exit(2);
        });
        program();
        std::process::exit(0);
    }
    let mut command = isolate::child("watched");
    command.env_remove("TOKAIDO_WATCHDOG").envs(setting.map(|value| ("TOKAIDO_WATCHDOG", value)));
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();

    let mut stderr = String::new();
    for line in BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap) {
        if line.contains(awaited) {
            drop(child.stdin.take());
        }
        stderr += &(line + "\n");
    }
    assert_ne!(child.wait().unwrap().code(), Some(2), "no `{awaited}` in: {stderr}");
    stderr
}

/// Blocks until the parent has seen the report, and then gives the watchdog time to repeat itself.
fn until_reported() {
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
    thread::sleep(STALL);
}

fn solo() -> Runtime {
    runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

fn spawn(name: &str, future: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    Builder::new().name(name).spawn(future).unwrap()
}

#[track_caller]
fn only_line<'a>(stderr: &'a str, text: &str) -> &'a str {
    let lines: Vec<_> = stderr.lines().filter(|line| line.contains(text)).collect();
    assert_eq!(lines.len(), 1, "`{text}` in: {stderr}");
    lines[0]
}

#[test]
fn a_poll_that_hangs_is_reported_once_while_it_hangs() {
    let stderr = stderr_of(Some(LIMIT), "\"hog\"", || {
        let hog = async { until_reported() };
        Runtime::new().unwrap().block_on(async { spawn("hog", hog).await.unwrap() });
    });
    let line = only_line(&stderr, "long poll: task 1 ");
    assert!(line.starts_with("tokaido watchdog: long poll: task 1 \"hog\" (spawned at "), "{line}");
    assert!(line.contains(file!()) && line.ends_with(" so far"), "{line}");
}

#[test]
#[cfg(all(feature = "watchdog-stacks", target_os = "linux"))]
fn the_stack_of_a_poll_that_hangs_follows_its_report() {
    let stderr = stderr_of(Some(LIMIT), "::until_reported", || {
        Runtime::new()
            .unwrap()
            .block_on(async { spawn("hog", async { until_reported() }).await.unwrap() });
    });
    let parts =
        ["long poll: task 1", "stack of task 1 \"hog\"", "  in diagnostics::watchdog::until_"];
    assert!(parts.map(|part| stderr.find(part).expect(&stderr)).is_sorted(), "{stderr}");
}

#[test]
fn each_long_poll_is_reported_even_if_it_ends_between_two_looks() {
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
    assert!((20..=21).contains(&stderr.matches("long poll: task 1 \"brief\"").count()), "{stderr}");
}

#[test]
fn the_main_future_of_a_current_thread_runtime_is_watched() {
    let report = "long poll: the `block_on` of thread";
    let stderr = stderr_of(Some(LIMIT), report, || solo().block_on(async { until_reported() }));
    only_line(&stderr, report);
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
    let line = only_line(&stderr, "long nested wait");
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
    assert!(only_line(&stderr, "long poll").contains("\"local\""));
    assert!(only_line(&stderr, "long nested wait").contains("\"nester\""));
}

/// Runs `stall` as a task, which has to cause one futurelock with itself behind it.
fn reports_a_futurelock(stall: impl Future<Output = ()> + Send + 'static) {
    let stderr = stderr_of(Some(LIMIT), "futurelock:", || {
        let runtime = Runtime::new().unwrap();
        let _entered = runtime.enter();
        spawn("culprit", stall);
        until_reported();
    });
    assert!(only_line(&stderr, "futurelock:").contains("task 1 \"culprit\" (spawned at "));
    assert!(only_line(&stderr, "waiting behind it").contains("\"culprit\""));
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
fn a_futurelock_on_a_mutex_is_reported_once() {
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
    assert!(only_line(&stderr, "futurelock:").contains("the `block_on` of "));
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
fn without_the_setting_there_is_no_report_and_no_thread() {
    let stderr = stderr_of(None, "", || {
        let threads = || std::fs::read_dir("/proc/self/task").map_or(0, Iterator::count);
        let before = threads();
        solo().block_on(async {
            spawn("idle", pending());
            spawn("hog", async { thread::sleep(STALL) }).await.unwrap();
            eprintln!("{} new threads", threads() - before);
        });
    });
    assert_eq!(stderr, "0 new threads\n");
}

#[test]
fn the_start_of_the_global_runtime_is_reported_once() {
    let stderr = stderr_of(Some("1000s"), "", || {
        solo().block_on(sleep(Duration::ZERO));
        eprintln!("outside");
        let tasks = [(); 2].map(|()| tokaido::spawn(async {}));
        futures::executor::block_on(futures::future::try_join_all(tasks)).unwrap();
    });
    assert!(stderr.starts_with("outside\ntokaido watchdog: global runtime: thread "), "{stderr}");
    only_line(&stderr, "tokaido watchdog");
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
fn reports_that_a_stuck_callback_cannot_take_go_to_stderr() {
    let stderr = stderr_of(None, "", || {
        let stuck = |_| loop {
            thread::park();
        };
        Watchdog::new(Duration::from_micros(1)).on_report(stuck).start().unwrap();
        solo().block_on(async {
            for _ in 0..2200 {
                thread::sleep(Duration::from_micros(5));
                yield_now().await;
            }
        });
    });
    assert!(stderr.matches("tokaido watchdog: long poll").count() > 100, "{stderr}");
}

#[test]
fn a_bad_setting_is_named_when_the_runtime_is_built() {
    let stderr = stderr_of(Some("100"), "", || drop(solo()));
    assert!(only_line(&stderr, "TOKAIDO_WATCHDOG must be").contains("\"100\""));
}
