//! Real threads, through the blocking methods. The loom models search the orders; these run many.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

use tokaido::sync::{Mutex, RwLock, broadcast, mpsc, oneshot};

#[test]
fn a_bounded_channel_loses_nothing_and_keeps_each_senders_order() {
    const EACH: u32 = 5_000;
    let (sender, mut receiver) = mpsc::channel(16);
    for id in 0..4 {
        let sender = sender.clone();
        thread::spawn(move || (0..EACH).try_for_each(|number| sender.blocking_send((id, number))));
    }
    drop(sender);
    let mut next = [0; 4];
    while let Some((id, number)) = receiver.blocking_recv() {
        assert_eq!(number, next[id]);
        next[id] += 1;
    }
    assert_eq!(next, [EACH; 4]);
}

#[test]
fn locks_exclude_other_threads() {
    let (mutex, lock) = (Mutex::new(0), RwLock::new((0, 0)));
    let work = || {
        for _ in 0..1_000 {
            *mutex.blocking_lock() += 1;
            let mut pair = lock.blocking_write();
            pair.0 += 1;
            pair.1 += 1;
            drop(pair);
            let pair = lock.blocking_read();
            assert_eq!(pair.0, pair.1);
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    assert_eq!((mutex.into_inner(), lock.into_inner()), (4_000, (4_000, 4_000)));
}

#[test]
fn broadcast_never_clones_one_value_on_two_threads_at_once() {
    static CLONING: AtomicBool = AtomicBool::new(false);

    struct NotSync(Cell<u8>);

    impl Clone for NotSync {
        fn clone(&self) -> Self {
            assert!(!CLONING.swap(true, SeqCst), "two clones overlap");
            thread::sleep(std::time::Duration::from_millis(5));
            CLONING.store(false, SeqCst);
            Self(self.0.clone())
        }
    }

    let sender = broadcast::Sender::new(1);
    let receivers = [(); 4].map(|()| sender.subscribe());
    let readers = receivers.map(|mut each| thread::spawn(move || each.blocking_recv().unwrap()));
    assert!(sender.send(NotSync(Cell::new(7))).is_ok());
    assert_eq!(readers.map(|reader| reader.join().unwrap().0.get()), [7; 4]);
}

#[test]
fn a_oneshot_value_that_races_with_close_ends_up_on_exactly_one_side() {
    let (work, jobs) = std::sync::mpsc::channel::<oneshot::Sender<Box<u8>>>();
    let sending = thread::spawn(move || {
        jobs.iter().map(|sender| sender.send(Box::new(1)).is_ok()).collect::<Vec<_>>()
    });
    let race = |round: u32| {
        let (sender, mut receiver) = oneshot::channel();
        work.send(sender).unwrap();
        (0..round % 200).for_each(|_| std::hint::spin_loop());
        receiver.close();
        receiver.try_recv().is_ok()
    };
    let received: Vec<_> = (0..10_000).map(race).collect();
    drop(work);
    assert_eq!(sending.join().unwrap(), received);
}
