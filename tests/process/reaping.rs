//! What children leave behind, as `/proc` shows it.

use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use futures::FutureExt;
use tokaido::io::AsyncReadExt;
use tokaido::process::{Child, ChildStdin, Command};
use tokaido::runtime::{Builder, Runtime};

use crate::isolate::{alone, set_limit};
use crate::tries::tries;

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

/// A child that runs until its input is dropped.
fn held_child(kill_on_drop: bool) -> (Child, ChildStdin) {
    let mut command = Command::new("cat");
    let mut child = command.stdin(Stdio::piped()).kill_on_drop(kill_on_drop).spawn().unwrap();
    let input = child.stdin.take().unwrap();
    (child, input)
}

fn exists(id: u32) -> bool {
    Path::new("/proc").join(id.to_string()).exists()
}

fn count(what: &str) -> usize {
    Path::new("/proc/self").join(what).read_dir().unwrap().count()
}

#[track_caller]
fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn any_runtime_that_lives_reaps_dropped_children_and_takes_no_thread_for_it() {
    alone(|| {
        let _idle = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let threads = count("task");
        for _ in 0..2 {
            let (children, inputs): (Vec<_>, Vec<_>) =
                runtime().block_on(async { (0..10).map(|_| held_child(false)).unzip() });
            let ids: Vec<u32> = children.iter().map(|child| child.id().unwrap()).collect();
            drop(children);
            assert_eq!(count("task"), threads);
            assert!(ids.iter().copied().all(exists));

            drop(inputs);
            eventually(|| !ids.iter().copied().any(exists));
        }
    });
}

#[test]
fn a_runtime_that_never_parks_reaps_dropped_children() {
    alone(|| {
        runtime().block_on(async {
            let id = held_child(false).0.id().unwrap();
            while exists(id) {
                tokaido::task::yield_now().await;
            }
        });
    });
}

#[test]
fn a_child_that_is_polled_between_two_block_ons_starts_no_thread() {
    alone(|| {
        let (runtime, threads) = (runtime(), count("task"));
        let mut cat = Command::new("cat");
        cat.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = runtime.block_on(async { cat.spawn().unwrap() });
        let (input, mut output) = (child.stdin.take(), child.stdout.take().unwrap());
        assert!(runtime.block_on(async { child.wait().now_or_never() }).is_none());

        assert!(output.read_u8().now_or_never().is_none());
        assert!(child.wait().now_or_never().is_none());
        assert_eq!(count("task"), threads);
        drop(input);
        assert!(runtime.block_on(child.wait()).unwrap().success());
    });
}

#[test]
fn a_child_that_is_first_awaited_outside_its_runtime_starts_no_other() {
    alone(|| {
        let (runtime, threads) = (runtime(), count("task"));
        let (mut child, input) = runtime.block_on(async { held_child(false) });
        assert!(child.wait().now_or_never().is_none());
        assert_eq!(count("task"), threads);
        drop(input);
        futures::executor::block_on(child.wait()).unwrap();
        drop(runtime);
        eventually(|| count("task") == threads);
    });
}

#[test]
fn another_executor_reads_a_child_whose_runtime_stands_still() {
    alone(|| {
        let (runtime, threads) = (runtime(), count("task"));
        let mut late = Command::new("sh");
        late.args(["-c", "sleep 0.1; echo"]).stdout(Stdio::piped());
        let mut output = runtime.block_on(async { late.spawn().unwrap().stdout.take().unwrap() });
        assert_eq!(futures::executor::block_on(output.read_u8()).unwrap(), b'\n');
        drop(runtime);
        eventually(|| count("task") == threads);
    });
}

#[tokaido::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_child_that_is_killed_on_drop_is_reaped() {
    let (child, _input) = held_child(true);
    let id = child.id().unwrap();
    drop(child);
    eventually(|| !exists(id));
}

#[test]
fn children_that_are_waited_for_leave_no_descriptor_and_no_thread() {
    alone(|| {
        runtime().block_on(async {
            Command::new("true").output().await.unwrap();
            let (descriptors, threads) = (count("fd"), count("task"));
            let batch = (0..tries(30, 200)).map(|_| Command::new("echo").arg("x").output());
            for output in futures::future::join_all(batch).await {
                assert_eq!(output.unwrap().stdout, b"x\n");
            }
            assert_eq!(count("fd"), descriptors);
            eventually(|| count("task") <= threads);
        });
    });
}

#[test]
fn a_child_is_waited_for_where_no_pidfd_can_be_had() {
    alone(|| {
        runtime().block_on(async {
            let (mut child, input) = held_child(false);
            let threads = count("task");
            let before = set_limit(libc::RLIMIT_NOFILE as _, 3);
            assert!(child.wait().now_or_never().is_none());
            set_limit(libc::RLIMIT_NOFILE as _, before);
            assert_eq!(count("task"), threads + 1);

            let (status, ()) = tokaido::join!(biased; child.wait(), async { drop(input) });
            assert!(status.unwrap().success());
            eventually(|| count("task") == threads);
        });
    });
}

#[test]
fn a_wait_fails_and_does_not_hang_where_the_system_reaps_children_itself() {
    alone(|| {
        // SAFETY: ignoring a signal runs no code.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        runtime().block_on(async {
            let (mut child, input) = held_child(true);
            let (status, ()) = tokaido::join!(biased; child.wait(), async { drop(input) });
            assert_eq!(status.unwrap_err().raw_os_error(), Some(libc::ECHILD));
        });
    });
}

#[test]
fn a_child_inherits_no_descriptor_of_the_runtime_its_signals_or_its_other_children() {
    use tokaido::signal::unix::{SignalKind, signal};

    crate::isolate::alone(|| {
        let inherited = || {
            let output = std::process::Command::new("ls").arg("/proc/self/fd").output().unwrap();
            String::from_utf8(output.stdout).unwrap()
        };
        let before = inherited();
        assert!(before.starts_with("0\n"), "{before}");
        tokaido::runtime::Runtime::new().unwrap().block_on(async {
            let _signals = signal(SignalKind::user_defined1()).unwrap();
            let mut command = tokaido::process::Command::new("sleep");
            let mut child = command.arg("60").kill_on_drop(true).spawn().unwrap();
            let mut exit = std::pin::pin!(child.wait());
            assert!(futures::poll!(&mut exit).is_pending());
            assert_eq!(inherited(), before);
        });
    });
}
