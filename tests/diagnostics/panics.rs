//! `TOKAIDO_ON_PANIC=abort`.

use std::future::pending;

use tokaido::task::{JoinSet, LocalSet, spawn_blocking, spawn_local, yield_now};

use crate::child::{Run, solo, spawn};

const ABORT: [(&str, &str); 1] = [("TOKAIDO_ON_PANIC", "abort")];

async fn fail() {
    panic!("the ledger is torn");
}

/// The `service` has to end at its panic with the setting, and to go on without.
fn aborts(service: impl AsyncFn()) {
    let program = || {
        #[cfg(unix)]
        crate::isolate::set_limit(libc::RLIMIT_CORE as _, 0);
        let runtime = solo();
        runtime.block_on(service());
        drop(runtime);
        eprintln!("went on");
    };
    assert!(Run::with(&[]).stderr_of(program).ends_with("went on\n"));

    let (status, stderr) = Run::with(&ABORT).outcome_of(program);
    let parts = ["panicked at", "tokaido: task 1 has panicked with \"the ledger is torn\""];
    assert!(parts.map(|part| stderr.find(part).expect(&stderr)).is_sorted(), "{stderr}");
    assert!(!status.success() && !stderr.contains("went on"), "{stderr}");
    #[cfg(unix)]
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&status), Some(libc::SIGABRT));
}

#[test]
fn a_panic_in_a_detached_task_ends_the_process_after_its_message() {
    aborts(async || {
        let task = spawn("doomed", fail()).abort_handle();
        while !task.is_finished() {
            yield_now().await;
        }
    });
}

#[test]
fn so_does_a_panic_that_comes_just_before_its_handle_is_dropped() {
    aborts(async || {
        let task = spawn("doomed", fail());
        while !task.is_finished() {
            yield_now().await;
        }
    });
}

#[test]
fn so_does_one_in_a_local_task() {
    aborts(async || {
        let set = LocalSet::new();
        set.run_until(async { drop(spawn_local(fail())) }).await;
        set.await;
    });
}

#[test]
fn so_does_one_in_a_blocking_task() {
    aborts(async || {
        let task = spawn_blocking(|| futures::executor::block_on(fail())).abort_handle();
        while !task.is_finished() {
            yield_now().await;
        }
    });
}

#[test]
fn so_does_one_that_a_join_set_never_hands_out() {
    aborts(async || {
        let mut set = JoinSet::new();
        let task = set.spawn(fail());
        while !task.is_finished() {
            yield_now().await;
        }
    });
}

#[test]
fn a_panic_that_is_joined_and_a_task_that_is_cancelled_do_not() {
    let stderr = Run::with(&ABORT).stderr_of(|| {
        solo().block_on(async {
            assert!(spawn("joined", fail()).await.unwrap_err().is_panic());
            let mut set = JoinSet::new();
            set.spawn(fail());
            assert!(set.join_next().await.unwrap().unwrap_err().is_panic());
            spawn("aborted", pending()).abort();
            spawn("left to the shutdown", pending());
            spawn("caught", async { drop(std::panic::catch_unwind(|| panic!("caught"))) });
            yield_now().await;
        });
    });
    assert!(!stderr.contains("aborting"), "{stderr}");
}
