//! Futures and closures that take up a good part of the stack.

use std::pin::Pin;
use std::task::{Context, Poll};

use tokaido::runtime::{Handle, LocalRuntime};
use tokaido::task::{Builder, JoinSet, LocalSet, spawn_blocking, spawn_local};

use crate::support::*;

/// A debug build has room for the caller's copies of this, and one more.
const SIZE: usize = 1 << 20;
const STACK: usize = 4 * SIZE;

struct Large([u8; SIZE]);

impl Future for Large {
    type Output = u8;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<u8> {
        Poll::Ready(self.0[SIZE - 1])
    }
}

fn future() -> Large {
    const { Large([7; SIZE]) }
}

#[test]
fn each_way_to_start_a_large_future_or_closure_copies_it_once() {
    let ways: &[fn(&Handle, &LocalSet, &mut JoinSet<u8>)] = &[
        |_, _, _| drop(tokaido::spawn(future())),
        |_, _, _| drop(spawn_local(future())),
        |_, _, _| drop(Builder::new().spawn(future())),
        |_, _, _| drop(Builder::new().spawn_local(future())),
        |_, _, _| assert_eq!(single().block_on(future()), 7),
        |_, _, _| drop(single().spawn(future())),
        |_, _, _| drop(LocalRuntime::new().unwrap().spawn_local(future())),
        |handle, _, _| drop(handle.spawn(future())),
        |handle, _, _| assert_eq!(handle.block_on(future()), 7),
        |_, local, _| drop(local.spawn_local(future())),
        |_, local, _| assert_eq!(local.block_on(&single(), future()), 7),
        |_, _, set| drop(set.spawn(future())),
        |_, _, set| drop(set.spawn_local(future())),
        |handle, _, set| drop(set.spawn_on(future(), handle)),
        |_, local, set| drop(set.spawn_local_on(future(), local)),
        |_, _, _| {
            let large = future();
            spawn_blocking(move || { &large }.0[0]);
        },
        |handle, _, _| {
            let large = future();
            handle.spawn_blocking(move || { &large }.0[0]);
        },
        |_, _, set| {
            let large = future();
            set.spawn_blocking(move || { &large }.0[0]);
        },
    ];
    let run = move || {
        let mut builder = tokaido::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).thread_stack_size(STACK).build().unwrap();
        let (local, mut set) = (LocalSet::new(), JoinSet::new());
        let _entered = (runtime.enter(), local.enter());
        ways.iter().for_each(|start| start(runtime.handle(), &local, &mut set));
        assert_eq!(local.block_on(&runtime, set.join_all()), [7; 5]);
    };
    std::thread::Builder::new().stack_size(STACK).spawn(run).unwrap().join().unwrap();
}
