//! Loom models of parking, of handing the poller's role over, and of relieving a blocked worker.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::task::Waker;

use loom::sync::atomic::AtomicBool;
use loom::thread;

use super::interrupt::Interrupt;
use super::{Config, EventLimits, SystemDriver};
use crate::engine::pool::models::{run_two_workers, spawn_on};
use crate::engine::pool::{self, Driver, Flavor, Pool};
use crate::engine::timer::{Precision, Resolution};
use crate::sys::parker::Parker;
use crate::sys::sync::model;
use crate::sys::wait_word::WaitWord;

fn driver(workers: usize) -> Arc<SystemDriver> {
    let (events, resolution) = (EventLimits::default(), Resolution::Adaptive);
    Arc::new(SystemDriver::new(Config {
        workers,
        events,
        resolution,
        may_take_descriptor: false,
        may_group_timers: false,
        bound_to: None,
    }))
}

/// Parks once, and tells how many wakers that gave.
fn park(driver: &SystemDriver, worker: usize) -> usize {
    let mut woken = Vec::new();
    driver.park(worker, &mut woken, &|| false);
    woken.len()
}

/// Returns once all workers wait, and no check is planned that would end a wait by itself.
fn wait_until_idle(driver: &SystemDriver) {
    let roles = &driver.group.as_ref().unwrap().roles;
    let all_wait = || driver.workers.iter().all(|worker| worker.word.site().is_some());
    while !all_wait() || roles.with(|roles| roles.next_check().is_some()) {
        thread::yield_now();
    }
}

#[test]
fn an_unpark_reaches_the_workers_of_an_idle_pool() {
    model(0, || {
        let driver = driver(2);
        let workers = [0, 1].map(|worker| {
            let driver = Arc::clone(&driver);
            thread::spawn(move || park(&driver, worker))
        });
        wait_until_idle(&driver);
        for (index, worker) in workers.into_iter().enumerate().rev() {
            driver.unpark(index);
            assert_eq!(worker.join().unwrap(), 0);
        }
    });
}

#[test]
fn an_unpark_reaches_a_worker_in_either_role() {
    model(3, || {
        let driver = driver(2);
        let workers = [0, 1].map(|worker| {
            let driver = Arc::clone(&driver);
            thread::spawn(move || park(&driver, worker))
        });
        driver.unpark(0);
        driver.unpark(1);
        assert_eq!(workers.map(|worker| worker.join().unwrap()), [0, 0]);
    });
}

#[test]
fn the_last_worker_to_park_waits_for_the_timers() {
    model(3, || {
        let driver = driver(2);
        let mut timer = driver.poller().timers().timer(None);
        let fired = Arc::new(AtomicBool::new(false));
        let work = |worker: usize| {
            let (driver, fired) = (Arc::clone(&driver), Arc::clone(&fired));
            move || {
                while !fired.load(SeqCst) {
                    if park(&driver, worker) > 0 {
                        fired.store(true, SeqCst);
                        driver.unpark(1 - worker);
                    }
                }
            }
        };
        // It has been unparked, so it takes the poller's role only for a moment.
        driver.unpark(1);
        assert_eq!(park(&driver, 1), 0);
        let other = thread::spawn(work(1));
        assert!(timer.arm(0, Precision::Exact, Some(Waker::noop().clone())).is_ok());
        work(0)();
        other.join().unwrap();
        assert!(timer.has_fired());
    });
}

/// Has a task on a whole pool of two workers block until `unblock` has unparked the parker.
fn a_blocked_worker_is_relieved(
    unblock: fn(&Arc<Pool>, &SystemDriver, Arc<Parker>) -> Box<dyn Send>,
) {
    model(1, move || {
        let (driver, parker) = (driver(2), Arc::new(Parker::default()));
        // loom does not see the timers being started, so that happens before there are threads.
        driver.poller().timers();
        let pool = Pool::new(pool::Config::new(Flavor::MultiThread, 2), driver.clone());
        run_two_workers(&Arc::clone(&pool), async move {
            let _kept = unblock(&pool, &driver, Arc::clone(&parker));
            parker.park(None);
        });
    });
}

#[test]
fn the_task_in_the_lifo_slot_of_a_blocked_worker_runs() {
    a_blocked_worker_is_relieved(|pool, _, parker| {
        Box::new(spawn_on(pool, async move { parker.unpark() }))
    });
}

#[test]
fn the_timer_of_a_blocked_worker_fires() {
    a_blocked_worker_is_relieved(|_, driver, parker| {
        let mut timer = driver.poller().timers().timer(None);
        assert!(timer.arm(0, Precision::Exact, Some(parker.into())).is_ok());
        Box::new(timer)
    });
}

#[test]
fn an_interrupt_reaches_the_poller_while_the_reactor_starts() {
    #[derive(Default)]
    struct Poller {
        interrupt: Interrupt,
        has_reactor: AtomicBool,
        reactor: Parker,
        has_work: AtomicBool,
    }

    impl Poller {
        fn publish(&self, flag: &AtomicBool) {
            flag.store(true, Release);
            self.interrupt.raise(|| {
                assert!(self.has_reactor.load(Acquire));
                self.reactor.unpark();
            });
        }
    }

    model(3, || {
        let poller = Arc::new(Poller::default());
        let (starter, waker) = (Arc::clone(&poller), Arc::clone(&poller));
        thread::spawn(move || starter.publish(&starter.has_reactor));
        thread::spawn(move || waker.publish(&waker.has_work));
        while !poller.has_work.load(Acquire) {
            if poller.has_reactor.load(Acquire) {
                let wait = |may_block: bool| _ = may_block && poller.reactor.park(None);
                poller.interrupt.wait_in_reactor(wait);
            } else {
                poller.interrupt.wait_on_parker(None);
            }
        }
    });
}

#[test]
fn the_lifo_slot_of_a_worker_that_left_an_idle_pool_is_watched() {
    model(0, || {
        let driver = driver(2);
        let pool = Pool::new(pool::Config::new(Flavor::MultiThread, 2), driver.clone());
        let (inner, parker) = (Arc::clone(&pool), Arc::new(Parker::default()));
        let start = |index: usize| {
            let pool = Arc::clone(&pool);
            thread::spawn(move || pool::Worker::claim(&pool, index).unwrap().run())
        };
        let workers = [0, 1].map(start);
        wait_until_idle(&driver);
        spawn_on(&pool, async move {
            let unblock = Arc::clone(&parker);
            spawn_on(&inner, async move { unblock.unpark() });
            parker.park(None);
            inner.close();
        });
        workers.into_iter().for_each(|worker| worker.join().unwrap());
    });
}

#[test]
fn a_notification_ends_a_wait_and_publishes_its_work() {
    model(2, || {
        let word = WaitWord::<()>::default();
        let shared = Arc::new((word, loom::sync::Notify::new(), [false; 2].map(AtomicBool::new)));
        let notifiers = [0, 1].map(|index| {
            let shared = shared.clone();
            thread::spawn(move || {
                let (word, kernel, work) = &*shared;
                work[index].store(true, Relaxed);
                if word.notify().is_some() {
                    kernel.notify();
                }
            })
        });
        let (word, kernel, work) = &*shared;
        while !work.iter().all(|work| work.load(Relaxed)) {
            if word.begin(()) {
                kernel.wait();
            }
            word.end();
        }
        notifiers.into_iter().for_each(|notifier| notifier.join().unwrap());
    });
}
