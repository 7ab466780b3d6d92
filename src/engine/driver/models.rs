//! Loom models of parking, and of handing the poller's role over.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::task::Waker;

use loom::sync::atomic::AtomicBool;
use loom::thread;

use super::{Driver, EventLimits};
use crate::engine::pool::Host;
use crate::sys::sync::model;

fn driver(workers: usize) -> Arc<Driver> {
    Arc::new(Driver::new(workers, EventLimits::default()))
}

/// Parks once, and tells how many wakers that gave.
fn park(driver: &Driver, worker: usize) -> usize {
    let mut woken = Vec::new();
    driver.park(worker, &mut woken, &|| false);
    woken.len()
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
        let mut timer = driver.poller().timers().timer();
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
        // It has been called, so it takes the poller's role only for a moment.
        driver.unpark(1);
        assert_eq!(park(&driver, 1), 0);
        let other = thread::spawn(work(1));
        assert!(timer.arm(0, 0, Some(Waker::noop().clone())).is_ok());
        work(0)();
        other.join().unwrap();
        assert!(timer.has_fired());
    });
}
