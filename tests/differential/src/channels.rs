//! Waits on channels and locks, which one thread starts, polls and cancels in a random order.

use std::fmt::Debug;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

use fastrand::Rng;
use tokio::sync::{Mutex, Notify, RwLock, Semaphore, broadcast, mpsc, watch};

use crate::same;

/// What a wait has brought. Dropping it gives back a lock or a permit.
type Gain = Box<dyn Send>;

struct Wait {
    future: Pin<Box<dyn Future<Output = (String, Gain)>>>,
    woken: Arc<Flag>,
}

/// It starts out set, since a future needs no wake for its first poll.
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

fn holding<T: Send + 'static>(future: impl Future<Output = T> + 'static) -> Option<Wait> {
    wait(async { ("held".into(), Box::new(future.await) as Gain) })
}

fn showing(future: impl Future<Output: Debug> + 'static) -> Option<Wait> {
    wait(async { (format!("{:?}", future.await), Box::new(()) as Gain) })
}

fn wait(future: impl Future<Output = (String, Gain)> + 'static) -> Option<Wait> {
    Some(Wait { future: Box::pin(future), woken: Arc::new(Flag(AtomicBool::new(true))) })
}

/// Makes one call on a primitive, given a number to send. It may start a wait.
type Subject = Box<dyn FnMut(&mut Rng, usize) -> Option<Wait>>;

/// Reports the result of a call that does not wait.
fn at_once(what: &str, result: impl Debug) -> Option<Wait> {
    same(what, result);
    None
}

/// Makes a call that has no result.
fn done(call: impl FnOnce()) -> Option<Wait> {
    call();
    None
}

pub fn run(rng: &mut Rng) {
    for subject in [queue, topic, latest, permits, lock, signal] {
        let (mut subject, mut waits, mut gains) = (subject(rng), Vec::new(), Vec::new());
        for step in 0..rng.usize(50..400) {
            match rng.u8(..10) {
                0..3 => waits.extend(subject(rng, step).map(|wait| (step, wait))),
                3 if !waits.is_empty() => drop(waits.remove(rng.usize(..waits.len()))),
                4 if !gains.is_empty() => drop(gains.remove(rng.usize(..gains.len()))),
                _ if !waits.is_empty() => {
                    let index = rng.usize(..waits.len());
                    let (started, wait) = &mut waits[index];
                    let was_woken = wait.woken.0.swap(false, SeqCst);
                    let waker = Waker::from(Arc::clone(&wait.woken));
                    let poll = wait.future.as_mut().poll(&mut Context::from_waker(&waker));
                    if let Poll::Ready((result, gain)) = poll {
                        same(format_args!("wait {started} ends at {step}"), (result, was_woken));
                        gains.push(gain);
                        waits.remove(index);
                    }
                }
                _ => {}
            }
        }
    }
}

fn queue(rng: &mut Rng) -> Subject {
    let (sender, receiver) = mpsc::channel(rng.usize(1..5));
    let receiver = Arc::new(Mutex::new(receiver));
    Box::new(move |rng, value| {
        let (sender, mut receiver) = (sender.clone(), Arc::clone(&receiver).try_lock_owned().ok());
        match (rng.u8(..60), receiver.take()) {
            (0, Some(mut receiver)) => done(|| receiver.close()),
            (1..15, Some(mut receiver)) => showing(async move { receiver.recv().await }),
            (15..22, Some(mut receiver)) => at_once("try_recv", receiver.try_recv()),
            (22..30, _) => at_once("try_send", (sender.try_send(value).is_ok(), sender.capacity())),
            (30..38, _) => holding(sender.reserve_owned()),
            _ => showing(async move { sender.send(value).await.is_ok() }),
        }
    })
}

fn topic(rng: &mut Rng) -> Subject {
    let sender = broadcast::Sender::new(rng.usize(1..6));
    let receivers = [(); 3].map(|()| Arc::new(Mutex::new(sender.subscribe())));
    Box::new(move |rng, value| {
        match (rng.u8(..10), Arc::clone(&receivers[rng.usize(..3)]).try_lock_owned()) {
            (0..4, Ok(mut receiver)) => showing(async move { receiver.recv().await }),
            (4, Ok(mut receiver)) => at_once("try_recv", (receiver.try_recv(), receiver.len())),
            (5, Ok(mut receiver)) => done(|| *receiver = receiver.resubscribe()),
            _ => at_once("send", (sender.send(value).ok(), sender.len())),
        }
    })
}

fn latest(_: &mut Rng) -> Subject {
    let (sender, mut receiver) = watch::channel(0);
    Box::new(move |rng, value| {
        let mut other = receiver.clone();
        match rng.u8(..6) {
            0 => showing(async move { other.changed().await.map(|()| *other.borrow()) }),
            1 => showing(async move { other.wait_for(|it| it % 3 == 0).await.map(|it| *it) }),
            2 => at_once("has_changed", receiver.has_changed()),
            3 => at_once("borrow_and_update", *receiver.borrow_and_update()),
            _ => at_once("send_replace", sender.send_replace(value)),
        }
    })
}

fn permits(rng: &mut Rng) -> Subject {
    let semaphore = Arc::new(Semaphore::new(rng.usize(..6)));
    Box::new(move |rng, _| {
        let count = rng.u32(..4);
        match rng.u8(..8) {
            0 => done(|| semaphore.add_permits(count as usize)),
            1 => at_once("forget_permits", semaphore.forget_permits(count as usize)),
            2 => at_once("try_acquire_many", semaphore.try_acquire_many(count).is_ok()),
            3 => at_once("available_permits", semaphore.available_permits()),
            _ => holding(Arc::clone(&semaphore).acquire_many_owned(count)),
        }
    })
}

fn lock(_: &mut Rng) -> Subject {
    let lock = Arc::new(RwLock::new(()));
    Box::new(move |rng, _| {
        let lock = Arc::clone(&lock);
        match rng.u8(..8) {
            0 => at_once("try_read", lock.try_read().is_ok()),
            1 => at_once("try_write", lock.try_write().is_ok()),
            2 => holding(async { lock.write_owned().await.downgrade() }),
            3 => holding(lock.write_owned()),
            _ => holding(lock.read_owned()),
        }
    })
}

fn signal(_: &mut Rng) -> Subject {
    let notify = Arc::new(Notify::new());
    Box::new(move |rng, _| match rng.u8(..10) {
        0..2 => done(|| notify.notify_one()),
        2 => done(|| notify.notify_last()),
        3 => done(|| notify.notify_waiters()),
        _ => showing(Arc::clone(&notify).notified_owned()),
    })
}
