//! Loom models of the timer registry.

use std::sync::Arc;
use std::task::Waker;

use loom::thread;

use super::{Config, Precision, Timekeeper, Timers};
use crate::sys::parker::Parker;
use crate::sys::sync::model;

impl Timekeeper for Arc<Parker> {
    fn interrupt(&self) {
        self.unpark();
    }
}

/// A registry, and the parker that it unparks to interrupt a wait. Tick 0 is always due.
fn timers() -> (Arc<Timers>, Arc<Parker>) {
    let parker = Arc::new(Parker::default());
    (Arc::new(Timers::new(Config::plain(), Box::new(Arc::clone(&parker)))), parker)
}

fn firing(timers: &Arc<Timers>) -> thread::JoinHandle<usize> {
    let timers = Arc::clone(timers);
    thread::spawn(move || {
        let mut woken = Vec::new();
        timers.fire(&mut woken, false);
        woken.drain(..).map(Waker::wake).count()
    })
}

#[test]
fn a_timer_is_cancelled_or_fired_and_not_both() {
    model(3, || {
        let (timers, _) = timers();
        let mut timer = timers.timer(None);
        assert!(timer.arm(0, Precision::Exact, Some(Waker::noop().clone())).is_ok());
        let firing = firing(&timers);
        let cancelled = timer.cancel().is_some();
        assert_eq!(usize::from(cancelled) + firing.join().unwrap(), 1);
        assert_eq!(timers.earliest(), None);
    });
}

#[test]
fn a_new_waker_is_woken_or_finds_the_timer_fired() {
    model(3, || {
        let (timers, parker) = timers();
        let mut timer = timers.timer(None);
        assert!(timer.arm(0, Precision::Exact, Some(Waker::noop().clone())).is_ok());
        firing(&timers);
        if timer.poll(&Waker::from(Arc::clone(&parker))).is_pending() {
            parker.park(None);
        }
        assert!(timer.has_fired());
    });
}

#[test]
fn a_new_timer_meets_a_thread_that_begins_to_wait() {
    model(3, || {
        let (timers, parker) = timers();
        let mut timer = timers.timer(None);
        let arming = thread::spawn(move || (timer.arm(0, Precision::Exact, None).is_ok(), timer));
        if timers.begin_wait().is_none() {
            parker.park(None);
        }
        timers.end_wait();
        timers.fire(&mut Vec::new(), false);
        assert!(arming.join().unwrap().1.has_fired());
    });
}
