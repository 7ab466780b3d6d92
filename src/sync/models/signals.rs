use core::pin::pin;
use std::sync::Arc;

use super::{Tracked, block_on, model, poll_once, with};
use crate::sync::{Barrier, Notify, OnceCell, SetOnce};

#[test]
fn notify_one_is_never_lost() {
    model(2, || {
        let shared = Arc::new((Notify::new(), Tracked::new()));
        let notifier = with(&shared, |(notify, data)| {
            data.bump();
            notify.notify_one();
        });
        // Whether this takes the notification, is cancelled after it, or before, one is left.
        if poll_once(shared.0.notified()).is_pending() {
            block_on(shared.0.notified());
        }
        assert_eq!(shared.1.get(), 1);
        notifier.join().unwrap();
    });
}

#[test]
fn notify_waiters_completes_all_at_once_and_uses_up_no_permit() {
    model(2, || {
        let notify = Arc::new(Notify::new());
        let (mut first, mut second) = (pin!(notify.notified()), pin!(notify.notified()));
        assert!(poll_once(&mut first).is_pending() && poll_once(&mut second).is_pending());
        let notifier = with(&notify, Notify::notify_waiters);

        block_on(first);
        notify.notify_one();
        assert!(poll_once(second).is_ready());
        assert!(poll_once(notify.notified()).is_ready());
        notifier.join().unwrap();
    });
}

#[test]
fn barrier_keeps_its_rounds_apart() {
    model(2, || {
        let shared = Arc::new((Barrier::new(2), Tracked::new()));
        let other = with(&shared, |(barrier, data)| {
            let first = block_on(barrier.wait()).is_leader();
            data.bump();
            [first, block_on(barrier.wait()).is_leader()]
        });
        let leads = [(); 2].map(|()| block_on(shared.0.wait()).is_leader());
        assert_eq!(shared.1.get(), 1);
        assert_eq!(other.join().unwrap(), leads.map(|leads| !leads));
    });
}

#[test]
fn barrier_holds_back_an_early_arrival_of_the_next_round() {
    model(2, || {
        let barrier = Arc::new(Barrier::new(2));
        let (mut first, mut third) = (Box::pin(barrier.wait()), Box::pin(barrier.wait()));
        assert!(poll_once(first.as_mut()).is_pending());
        let other = with(&barrier, |barrier| poll_once(pin!(barrier.wait())).is_ready());
        let leads = poll_once(third.as_mut()).is_ready();
        assert_ne!(other.join().unwrap(), leads);
        assert!(
            poll_once(first.as_mut()).is_ready()
                && (leads || poll_once(third.as_mut()).is_pending())
        );
    });
}

#[test]
fn once_cell_runs_one_initialiser() {
    model(2, || {
        let cell = Arc::new(OnceCell::new());
        let other = with(&cell, |cell| *block_on(cell.get_or_init(|| async { 1 })));
        let value = *block_on(cell.get_or_init(|| async { 2 }));
        assert_eq!(other.join().unwrap(), value);
    });
}

#[test]
fn set_once_publishes_its_value() {
    model(2, || {
        let cell = Arc::new(SetOnce::new());
        let setter = with(&cell, |cell| cell.set(1).unwrap());
        assert_eq!(block_on(cell.wait()), &1);
        setter.join().unwrap();
    });
}
