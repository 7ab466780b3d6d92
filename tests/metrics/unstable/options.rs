use std::future::pending;
use std::sync::mpsc;

use tokaido::runtime::{Builder, RngSeed, UnhandledPanic};
use tokaido::task::{self, JoinSet, LocalSet, Priority};

use crate::support::{Counter, hold, panic_of, single};

#[test]
fn an_unhandled_panic_drops_the_other_tasks_unpolled() {
    let mut builder = Builder::new_current_thread();
    let runtime = builder.unhandled_panic(UnhandledPanic::ShutdownRuntime).build().unwrap();
    let (drops, polls) = (Counter::default(), Counter::default());
    runtime.spawn(hold(drops.on_drop()));
    runtime.spawn(async { panic!() });
    let counter = polls.clone();
    runtime.spawn(async move { counter.add() });

    let message = panic_of(|| runtime.block_on(pending::<()>()));
    assert!(message.contains("shut down on unhandled panic"), "{message}");
    assert_eq!((drops.get(), polls.get()), (1, 0));
    assert_eq!(panic_of(|| runtime.block_on(async {})), message);
    assert!(futures::executor::block_on(runtime.spawn(async {})).unwrap_err().is_cancelled());
}

#[test]
fn neither_an_abort_nor_a_blocking_panic_is_an_unhandled_panic() {
    let mut builder = Builder::new_current_thread();
    let runtime = builder.unhandled_panic(UnhandledPanic::ShutdownRuntime).build().unwrap();
    runtime.spawn(pending::<()>()).abort();
    assert!(runtime.block_on(runtime.spawn_blocking(|| panic!())).is_err());
    assert_eq!(runtime.block_on(runtime.spawn(async { 1 })).unwrap(), 1);
}

#[test]
fn an_unhandled_panic_in_a_local_set_spares_the_runtime() {
    let (runtime, mut set, drops) = (single(), LocalSet::new(), Counter::default());
    set.unhandled_panic(UnhandledPanic::ShutdownRuntime);
    set.spawn_local(hold(drops.on_drop()));
    set.spawn_local(async { panic!() });
    let message = panic_of(|| set.block_on(&runtime, pending::<()>()));
    assert!(message.contains("the LocalSet is configured"), "{message}");
    assert_eq!(drops.get(), 1);
    assert_eq!(runtime.block_on(runtime.spawn(async { 1 })).unwrap(), 1);
}

#[tokaido::test(unhandled_panic = "shutdown_runtime")]
#[should_panic = "shut down on unhandled panic"]
async fn the_attribute_can_shut_down_for_a_panic() {
    _ = task::spawn(async { panic!() }).await;
}

#[test]
fn without_the_lifo_slot_tasks_run_in_the_order_of_their_spawning() {
    let order = |builder: &mut Builder| {
        let runtime = builder.worker_threads(1).build().unwrap();
        let (sender, receiver) = mpsc::channel();
        runtime.spawn(async move {
            for (number, sender) in vec![sender; 3].into_iter().enumerate() {
                task::spawn(async move { sender.send(number) });
            }
        });
        receiver.iter().collect::<Vec<_>>()
    };
    assert_eq!(order(&mut Builder::new_multi_thread()), [2, 0, 1]);
    assert_eq!(order(Builder::new_multi_thread().disable_lifo_slot()), [0, 1, 2]);
}

#[test]
fn a_seed_decides_what_select_picks_in_block_on_and_on_a_worker() {
    async fn picks() -> Vec<bool> {
        let mut picks = Vec::new();
        for _ in 0..64 {
            picks.push(tokaido::select! { () = async {} => true, () = async {} => false });
        }
        picks
    }

    let run = |seed: &[u8]| {
        let mut builder = Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(1).rng_seed(RngSeed::from_bytes(seed)).build().unwrap();
        (runtime.block_on(picks()), runtime.block_on(runtime.spawn(picks())).unwrap())
    };
    let first = run(b"one");
    (0..20).for_each(|_| assert_eq!(run(b"one"), first));
    let other = run(b"two");
    assert!(other.0 != first.0 && other.1 != first.1);
}

#[tokaido::test]
async fn a_join_set_takes_tasks_with_a_priority() {
    let mut set = JoinSet::new();
    set.build_task().name("bulk").spawn(async { "bulk" }).unwrap();
    set.build_task().priority(Priority::High).spawn(async { "urgent" }).unwrap();
    assert_eq!(set.join_all().await, ["urgent", "bulk"]);
}

#[cfg(unix)]
#[tokaido::test]
async fn spawn_with_starts_the_child_that_its_function_does() {
    let mut command = tokaido::process::Command::new("sh");
    let mut child = command.spawn_with(|it| it.args(["-c", "exit 3"]).spawn()).unwrap();
    assert_eq!(child.wait().await.unwrap().code(), Some(3));
    let refused = command.spawn_with(|_| Err(std::io::Error::other("refused")));
    assert_eq!(refused.unwrap_err().to_string(), "refused");
}
