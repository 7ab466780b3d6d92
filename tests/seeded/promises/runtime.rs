//! Blocking, nesting and shutting down work under a seed as they do without one.

use std::future::pending;
use std::sync::Arc;
use std::thread;

use tokaido::runtime::Handle;
use tokaido::sync::{Mutex, mpsc, oneshot};
use tokaido::task::{self, LocalSet, block_in_place, spawn_blocking, spawn_local, yield_now};

use crate::support::{current_thread, everywhere, multi_thread, under_seeds};
use crate::tries::tries;

fn seeds() -> u64 {
    tries(50, 2_000) as u64
}

#[test]
fn a_blocking_job_can_talk_to_the_task_that_started_it() {
    under_seeds(tries(10, 500) as u64, || {
        current_thread().block_on(async {
            let ((ask, mut asked), (answer, mut answers)) = (mpsc::channel(1), mpsc::channel(1));
            spawn_blocking(move || {
                while let Some(n) = asked.blocking_recv() {
                    Handle::current().block_on(answer.send(n + 1)).unwrap();
                }
            });
            for n in 0..3 {
                ask.send(n).await.unwrap();
                assert_eq!(answers.recv().await, Some(n + 1));
            }
        });
    });
}

#[test]
fn other_tasks_run_while_one_blocks_in_place() {
    under_seeds(seeds(), || {
        let runtime = multi_thread();
        let tasks = [0, 1, 2].map(|n| {
            runtime.spawn(async move {
                let (answer, answered) = oneshot::channel();
                tokaido::spawn(async move { answer.send(n) });
                let first = block_in_place(|| answered.blocking_recv()).unwrap();
                let second = tokaido::spawn(async move { n });
                first + block_in_place(|| Handle::current().block_on(second)).unwrap()
            })
        });
        assert_eq!(runtime.block_on(futures::future::try_join_all(tasks)).unwrap(), [0, 2, 4]);
    });
}

#[test]
fn several_threads_can_block_on_one_current_thread_runtime() {
    under_seeds(seeds(), || {
        let (runtime, count) = (current_thread(), Arc::new(Mutex::new(0)));
        thread::scope(|scope| {
            for _ in 0..3 {
                let count = count.clone();
                let task = async move { *count.lock().await += 1 };
                scope.spawn(|| runtime.block_on(async { tokaido::spawn(task).await.unwrap() }));
            }
        });
        assert_eq!(*count.blocking_lock(), 3);
    });
}

#[test]
fn a_local_set_goes_on_where_it_stopped_and_ends_with_its_last_task() {
    under_seeds(seeds(), || {
        let (runtime, tasks, (log, mut logged)) =
            (current_thread(), LocalSet::new(), mpsc::channel(4));
        tasks.spawn_local(async move {
            log.send(1).await.unwrap();
            yield_now().await;
            spawn_local(async move { log.send(2).await.unwrap() });
        });
        assert_eq!(tasks.block_on(&runtime, logged.recv()), Some(1));
        runtime.block_on(tasks);
        assert_eq!(logged.try_recv(), Ok(2));
    });
}

#[test]
fn a_shutdown_drops_each_task_whether_it_has_run_or_not() {
    under_seeds(seeds(), || {
        for runtime in [current_thread(), multi_thread()] {
            let marker = Arc::new(());
            for spins in [true, false, true, false] {
                let marker = marker.clone();
                runtime.spawn(async move {
                    let _marker = marker;
                    loop {
                        if spins { yield_now().await } else { pending().await }
                    }
                });
            }
            runtime.block_on(yield_now());
            drop(runtime);
            assert_eq!(Arc::strong_count(&marker), 1);
        }
    });
}

#[test]
fn a_task_keeps_its_id_and_its_locals() {
    tokaido::task_local!(static NUMBER: u32);

    everywhere(|spawner| async move {
        let tasks = [0, 1, 2].map(|n| {
            spawner.spawn(NUMBER.scope(n, async move {
                drop(Mutex::new(()).lock().await);
                yield_now().await;
                assert_eq!(NUMBER.get(), n);
                task::id()
            }))
        });
        for task in tasks {
            assert_eq!(task.id(), task.await.unwrap());
        }
    });
}
