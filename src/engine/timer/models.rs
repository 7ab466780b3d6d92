//! Loom models of the timer registry.

use std::sync::Arc;
use std::task::Waker;

use loom::thread;

use super::{Clock, Timers};
use crate::sys::bell::Bell;
use crate::sys::sync::model;

/// A registry, and the bell that it rings to interrupt a wait. Tick 0 is always due.
fn timers() -> (Arc<Timers>, Arc<Bell>) {
    let bell = Arc::new(Bell::default());
    let interrupted = Arc::clone(&bell);
    (Arc::new(Timers::new(0, Clock::new(), Box::new(move || interrupted.ring()))), bell)
}

fn firing(timers: &Arc<Timers>) -> thread::JoinHandle<usize> {
    let timers = Arc::clone(timers);
    thread::spawn(move || {
        let mut woken = Vec::new();
        timers.fire(&mut woken);
        woken.drain(..).map(Waker::wake).count()
    })
}

#[test]
fn a_timer_is_cancelled_or_fired_and_not_both() {
    model(3, || {
        let (timers, _) = timers();
        let mut timer = timers.timer();
        assert!(timer.arm(0, 0, Some(Waker::noop().clone())).is_ok());
        let firing = firing(&timers);
        let cancelled = timer.cancel().is_some();
        assert_eq!(usize::from(cancelled) + firing.join().unwrap(), 1);
        assert_eq!(timers.earliest(), None);
    });
}

#[test]
fn a_new_waker_is_woken_or_finds_the_timer_fired() {
    model(3, || {
        let (timers, bell) = timers();
        let mut timer = timers.timer();
        assert!(timer.arm(0, 0, Some(Waker::noop().clone())).is_ok());
        firing(&timers);
        if timer.poll(&Waker::from(Arc::clone(&bell))).is_pending() {
            bell.wait(None);
        }
        assert!(timer.has_fired());
    });
}

#[test]
fn a_new_timer_meets_a_thread_that_begins_to_wait() {
    model(3, || {
        let (timers, bell) = timers();
        let mut timer = timers.timer();
        let arming = thread::spawn(move || (timer.arm(0, 0, None).is_ok(), timer));
        if timers.begin_wait().is_none() {
            bell.wait(None);
        }
        timers.end_wait();
        timers.fire(&mut Vec::new());
        assert!(arming.join().unwrap().1.has_fired());
    });
}
