use std::sync::{Arc, Barrier, Condvar, Mutex};
use std::time::Duration;

use tokaido::portable::{Host, Pool};
use tokaido::time::{self, sleep};

use crate::isolate::alone;
use crate::support::*;

#[derive(Clone, Default)]
struct Bells(Arc<[(Mutex<bool>, Condvar); 3]>);

impl Host for Bells {
    fn park(&self, worker: usize, timeout: Option<Duration>) {
        let (rung, changed) = &self.0[worker];
        let timeout = timeout.unwrap_or(100 * PATIENCE);
        *changed.wait_timeout_while(rung.lock().unwrap(), timeout, |rung| !*rung).unwrap().0 =
            false;
    }

    fn unpark(&self, worker: usize) {
        *self.0[worker].0.lock().unwrap() = true;
        self.0[worker].1.notify_one();
    }
}

#[test]
fn workers_on_the_callers_threads_share_tasks_and_timers() {
    let (pool, drops) = (Pool::new(3, Bells::default()), Counter::default());
    std::thread::scope(|scope| {
        for worker in 1..3 {
            let pool = &pool;
            scope.spawn(move || pool.run(worker));
        }
        let barrier = Arc::new(Barrier::new(3));
        let meet = |barrier: Arc<Barrier>| async move {
            (sleep(ms(2)).await, barrier.wait().is_leader()).1
        };
        let leaders = pool.block_on(0, async {
            futures::future::try_join_all(
                [(); 3].map(|()| tokaido::spawn(meet(Arc::clone(&barrier)))),
            )
            .await
        });
        assert_eq!(leaders.unwrap().iter().filter(|&&leader| leader).count(), 1);
        pool.spawn(hold(drops.on_drop()));
        pool.shutdown();
    });
    assert_eq!(drops.get(), 1);
}

#[test]
fn a_main_loop_drives_an_installed_pool_and_no_thread_starts() {
    alone(|| {
        let bells = Bells::default();
        let pool = Pool::new(1, bells.clone());
        pool.install().unwrap();
        assert!(pool.install().is_err());
        let (sender, receiver) = tokaido::sync::oneshot::channel();
        let task = tokaido::spawn(async {
            sleep(ms(3)).await;
            receiver.await.unwrap();
            std::thread::current().id()
        });
        std::thread::spawn(|| (std::thread::sleep(ms(20)), sender.send(())));
        while !task.is_finished() {
            if !pool.poll(0) && !task.is_finished() {
                bells.park(0, time::poll());
            }
        }
        assert_eq!(pool.block_on(0, task).unwrap(), std::thread::current().id());
    });
}

#[test]
fn with_std_the_clock_and_a_started_global_pool_stay() {
    assert!(time::set_clock(|| 0).unwrap_err().to_string().contains("std"));
    drop(tokaido::spawn(async {}));
    let error = Pool::new(1, Bells::default()).install().unwrap_err();
    assert!(error.to_string().contains("the global runtime has started"));
}

#[test]
fn a_worker_is_run_by_one_call_at_a_time() {
    let pool = Pool::new(1, Bells::default());
    assert_eq!(panic_of(|| pool.poll(1)), "there is no worker 1 in a pool of 1");
    assert_eq!(
        panic_of(|| pool.block_on(0, async { pool.poll(0) })),
        "worker 0 is running already"
    );
}

#[test]
fn a_sibling_takes_the_tasks_that_block_on_leaves_behind() {
    let pool = Pool::new(2, Bells::default());
    let [occupied, released, left] = [(); 3].map(|()| Counter::default());
    let sibling = pool.clone();
    let sibling = std::thread::spawn(move || sibling.run(1));
    // The sibling is kept busy, so that the next task goes to the worker in `block_on`.
    let (mark, release) = (occupied.clone(), released.clone());
    pool.spawn(async move { (mark.add(), wait_until(|| release.get() == 1)) });
    wait_until(|| occupied.get() == 1);

    let ((started, has_started), has_left) = (tokaido::sync::oneshot::channel(), left.clone());
    let task = pool.spawn(async move {
        released.add();
        std::thread::sleep(ms(50));
        started.send(()).unwrap();
        while has_left.get() == 0 {
            tokaido::task::yield_now().await;
        }
    });
    pool.block_on(0, has_started).unwrap();
    left.add();
    wait_until(|| task.is_finished());
    pool.shutdown();
    sibling.join().unwrap();
}

#[test]
fn every_way_to_find_the_runtime_finds_the_installed_pool() {
    alone(|| {
        let pool = Pool::new(1, Bells::default());
        pool.install().unwrap();
        let id = || tokaido::runtime::Handle::current().id();
        let from_blocking = tokaido::task::spawn_blocking(move || {
            (id(), tokaido::spawn(async { std::thread::current().id() }))
        });
        let (blocking_id, task) = pool.block_on(0, from_blocking).unwrap();
        assert_eq!([blocking_id, pool.block_on(0, async { id() })], [id(); 2]);
        assert_eq!(pool.block_on(0, task).unwrap(), std::thread::current().id());
        let again = Pool::new(1, Bells::default()).install().unwrap_err();
        assert!(again.to_string().contains("one has been installed"), "the global one started");
    });
}
