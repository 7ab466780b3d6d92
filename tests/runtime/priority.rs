use std::sync::{Arc, Mutex};

use tokaido::task::Priority::{self, High, Idle, Low, Normal, Realtime};
use tokaido::task::{Builder, JoinHandle, LocalSet, yield_now};
use tokaido::time::sleep;

use crate::support::*;

type Log = Arc<Mutex<Vec<Priority>>>;

fn spawn(priority: Priority, future: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    Builder::new().priority(priority).spawn(future).unwrap()
}

/// Notes each of its polls, until there are `total` notes.
async fn keep_busy(priority: Priority, log: Log, total: usize) {
    std::future::poll_fn(|cx| {
        let mut log = log.lock().unwrap();
        if log.len() >= total {
            return std::task::Poll::Ready(());
        }
        log.push(priority);
        cx.waker().wake_by_ref();
        std::task::Poll::Pending
    })
    .await;
}

#[test]
fn ready_tasks_run_from_the_most_urgent_down() {
    for runtime in [single(), multi(1)] {
        let log = Log::default();
        let note = |priority| {
            let log = Arc::clone(&log);
            async move { log.lock().unwrap().push(priority) }
        };
        let futures =
            [Idle, Low, Normal, High, Realtime].map(|priority| (priority, note(priority)));
        let all = runtime.spawn(async {
            futures::future::try_join_all(futures.map(|(p, f)| spawn(p, f))).await
        });
        runtime.block_on(all).unwrap().unwrap();
        assert_eq!(*log.lock().unwrap(), [Realtime, High, Normal, Low, Idle]);
    }
}

#[test]
fn busy_levels_get_their_shares_and_only_idle_starves() {
    const LEVELS: [Priority; 5] = [Idle, Low, Normal, High, Realtime];
    for runtime in [single(), multi(1)] {
        let log = Log::default();
        let futures =
            LEVELS.map(|priority| (priority, keep_busy(priority, Arc::clone(&log), 2900)));
        let all = runtime.spawn(async {
            futures::future::try_join_all(futures.map(|(p, f)| spawn(p, f))).await
        });
        runtime.block_on(all).unwrap().unwrap();
        let log = log.lock().unwrap();
        let polls = LEVELS.map(|level| log.iter().filter(|&&priority| priority == level).count());
        assert_eq!(polls, [0, 100, 400, 800, 1600]);
    }
}

#[test]
#[cfg(feature = "test-util")]
fn a_task_keeps_its_priority_across_a_timer() {
    let runtime =
        tokaido::runtime::Builder::new_current_thread().start_paused(true).build().unwrap();
    let log = Log::default();
    runtime.block_on(async {
        let tasks = [Low, Normal, Normal, High].into_iter().zip(1..).map(|(priority, millis)| {
            let log = Arc::clone(&log);
            spawn(priority, async move {
                sleep(ms(millis)).await;
                log.lock().unwrap().push(priority);
            })
        });
        let tasks: Vec<_> = tasks.collect();
        yield_now().await;
        tokaido::time::advance(ms(10)).await;
        futures::future::try_join_all(tasks).await.unwrap();
    });
    assert_eq!(*log.lock().unwrap(), [High, Normal, Normal, Low]);
}

#[test]
fn every_level_runs_on_every_kind_of_pool() {
    for priority in [Idle, Low, Normal, High, Realtime] {
        let work = || async { (yield_now().await, sleep(ms(1)).await, 1).2 };
        let builder = || Builder::new().name("worker").priority(priority);
        for runtime in each_runtime() {
            assert_eq!(
                runtime.block_on(builder().spawn_on(work(), runtime.handle()).unwrap()).unwrap(),
                1
            );
            let set = LocalSet::new();
            assert_eq!(
                set.block_on(&runtime, builder().spawn_local_on(work(), &set).unwrap()).unwrap(),
                1
            );
            drop(builder().spawn_on(hold(()), runtime.handle()));
        }
    }
}
