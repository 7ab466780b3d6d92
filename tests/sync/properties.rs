//! Random operations and cancellations, on each primitive and on a simple model of it.

use std::collections::VecDeque;
use std::task::Poll;

use fastrand::Rng;
use tokaido::sync::broadcast::error::TryRecvError;
use tokaido::sync::{Mutex, RwLock, Semaphore, broadcast, mpsc, watch};

use crate::support::Task;

const STEPS: usize = 200;

fn for_each_seed(case: impl Fn(&mut Rng)) {
    for seed in 0..200 {
        let run = std::panic::AssertUnwindSafe(|| case(&mut Rng::with_seed(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "with seed {seed}");
    }
}

struct Request<'a, G> {
    task: Task<'a, G>,
    wanted: usize,
    missing: usize,
}

/// The model of a fair line: free units go to the oldest request that lacks some.
struct Line<'a, G> {
    free: usize,
    requests: Vec<Request<'a, G>>,
    /// What the finished requests returned, and how many units each holds.
    holders: Vec<(G, usize)>,
}

impl<'a, G> Line<'a, G> {
    fn new(free: usize) -> Self {
        Self { free, requests: Vec::new(), holders: Vec::new() }
    }

    fn ask(&mut self, wanted: usize, future: impl Future<Output = G> + 'a) {
        let taken = wanted.min(self.free);
        self.free -= taken;
        self.requests.push(Request { task: Task::new(future), wanted, missing: wanted - taken });
        self.poll(self.requests.len() - 1);
    }

    fn attempt(&mut self, wanted: usize, outcome: Option<G>) {
        assert_eq!(outcome.is_some(), wanted <= self.free);
        if let Some(guard) = outcome {
            self.free -= wanted;
            self.holders.push((guard, wanted));
        }
    }

    fn give(&mut self, units: usize) {
        self.free += units;
        for request in &mut self.requests {
            let given = request.missing.min(self.free);
            request.missing -= given;
            self.free -= given;
            assert_eq!(request.task.is_woken(), request.missing == 0);
        }
    }

    fn poll(&mut self, index: usize) {
        let poll = self.requests[index].task.poll();
        assert_eq!(poll.is_ready(), self.requests[index].missing == 0);
        if let Poll::Ready(guard) = poll {
            self.holders.push((guard, self.requests.remove(index).wanted));
        }
    }

    /// Polls a request, cancels one, or drops a holder.
    fn stir(&mut self, rng: &mut Rng) {
        let (request, holder) =
            (rng.choice(0..self.requests.len()), rng.choice(0..self.holders.len()));
        match (rng.u8(0..4), request, holder) {
            (0 | 1, Some(index), _) => self.poll(index),
            (2, Some(index), _) => {
                let Request { task, wanted, missing } = self.requests.remove(index);
                drop(task);
                self.give(wanted - missing);
            }
            (_, _, Some(index)) => {
                let (guard, units) = self.holders.remove(index);
                drop(guard);
                self.give(units);
            }
            _ => {}
        }
    }
}

#[test]
fn a_semaphore_is_a_fair_line() {
    for_each_seed(|rng| {
        let size = rng.usize(0..6);
        let semaphore = Semaphore::new(size);
        let mut line = Line::new(size);
        for _ in 0..STEPS {
            let (semaphore, n) = (&semaphore, rng.usize(0..4));
            match rng.u8(0..12) {
                0..3 => line.ask(n, async move { semaphore.acquire_many(n as u32).await.unwrap() }),
                3 => line.attempt(n, semaphore.try_acquire_many(n as u32).ok()),
                4 => {
                    semaphore.add_permits(n);
                    line.give(n);
                }
                5 => {
                    assert_eq!(semaphore.forget_permits(n), n.min(line.free));
                    line.free = line.free.saturating_sub(n);
                }
                _ => line.stir(rng),
            }
            assert_eq!(semaphore.available_permits(), line.free);
        }
    });
}

#[test]
fn a_mutex_is_a_fair_line_for_one() {
    for_each_seed(|rng| {
        let mutex = Mutex::new(());
        let mut line = Line::new(1);
        for _ in 0..STEPS {
            match rng.u8(0..5) {
                0 => line.ask(1, mutex.lock()),
                1 => line.attempt(1, mutex.try_lock().ok()),
                _ => line.stir(rng),
            }
        }
    });
}

#[test]
fn a_rwlock_is_a_fair_line_in_which_a_writer_takes_all() {
    for_each_seed(|rng| {
        let all = rng.usize(1..5);
        let lock = RwLock::with_max_readers((), all as u32);
        let mut line = Line::new(all);
        for _ in 0..STEPS {
            match rng.u8(0..14) {
                0 | 1 => line.ask(1, async { Ok(lock.read().await) }),
                2 => line.ask(all, async { Err(lock.write().await) }),
                3 => line.attempt(1, lock.try_read().ok().map(Ok)),
                4 => line.attempt(all, lock.try_write().ok().map(Err)),
                5 => {
                    if let Some((guard, units)) = line.holders.pop() {
                        line.holders.push((Ok(guard.unwrap_or_else(|write| write.downgrade())), 1));
                        line.give(units - 1);
                    }
                }
                _ => line.stir(rng),
            }
        }
    });
}

#[test]
fn a_bounded_channel_is_a_queue_with_a_fair_line_for_its_room() {
    for_each_seed(|rng| {
        let size = rng.usize(1..6);
        let (sender, mut receiver) = mpsc::channel(size);
        let (mut line, mut queue) = (Line::new(size), VecDeque::new());
        for message in 0..STEPS {
            let (sender, n) = (&sender, rng.usize(1..=size));
            match rng.u8(0..14) {
                0 | 1 => line.ask(n, async move { sender.reserve_many(n).await.unwrap() }),
                2 => line.attempt(n, sender.try_reserve_many(n).ok()),
                3 | 4 => {
                    if let Some((permits, units @ 1..)) = line.holders.last_mut() {
                        permits.next().unwrap().send(message);
                        queue.push_back(message);
                        *units -= 1;
                    }
                }
                5 | 6 => {
                    let sent = Task::new(sender.send(message)).poll().is_ready();
                    assert_eq!(sent, line.free > 0);
                    if sent {
                        line.free -= 1;
                        queue.push_back(message);
                    }
                }
                7..10 => {
                    let mut got = Vec::new();
                    let poll = Task::new(receiver.recv_many(&mut got, n)).poll();
                    assert_eq!(poll.is_pending(), queue.is_empty());
                    assert_eq!(got, queue.drain(..n.min(queue.len())).collect::<Vec<_>>());
                    line.give(got.len());
                }
                _ => line.stir(rng),
            }
            assert_eq!((sender.capacity(), receiver.len()), (line.free, queue.len()));
        }
    });
}

#[test]
fn a_broadcast_receiver_is_a_position_in_the_list_of_messages() {
    for_each_seed(|rng| {
        let size = 1 << rng.u8(0..4);
        let sender = broadcast::Sender::new(size);
        let mut receivers: Vec<(broadcast::Receiver<usize>, usize)> = Vec::new();
        let mut sent = 0;
        for _ in 0..STEPS {
            match (rng.u8(0..12), rng.choice(0..receivers.len())) {
                (0, _) | (_, None) => receivers.push((sender.subscribe(), sent)),
                (1, Some(index)) => drop(receivers.remove(index)),
                (2..6, _) => {
                    assert_eq!(sender.send(sent).unwrap(), receivers.len());
                    sent += 1;
                }
                (_, Some(index)) => {
                    let (receiver, next) = &mut receivers[index];
                    let oldest = sent.saturating_sub(size);
                    if *next == sent {
                        assert!(Task::new(receiver.recv()).poll().is_pending());
                    } else if *next < oldest {
                        let missed = (oldest - *next) as u64;
                        assert_eq!(receiver.try_recv(), Err(TryRecvError::Lagged(missed)));
                        *next = oldest;
                    } else {
                        assert_eq!(Task::new(receiver.recv()).poll(), Poll::Ready(Ok(*next)));
                        *next += 1;
                    }
                    assert_eq!(receiver.len(), sent - *next);
                }
            }
            let backlog = receivers.iter().map(|(_, next)| sent - next).max().unwrap_or(0);
            assert_eq!(sender.len(), backlog.min(size));
        }
    });
}

#[test]
fn a_watch_receiver_is_a_flag_that_each_change_sets() {
    for_each_seed(|rng| {
        let sender = watch::Sender::new(0);
        let mut receivers = [(); 3].map(|()| (sender.subscribe(), false));
        let mut latest = 0;
        for step in 0..STEPS {
            let (receiver, unseen) = &mut receivers[rng.usize(0..3)];
            match rng.u8(0..4) {
                0 => assert_eq!(Task::new(receiver.changed()).poll().is_ready(), *unseen),
                1 => assert_eq!(*receiver.borrow_and_update(), latest),
                2 => receiver.mark_unchanged(),
                _ => {
                    assert_eq!(sender.send_replace(step), std::mem::replace(&mut latest, step));
                    receivers.iter_mut().for_each(|(_, unseen)| *unseen = true);
                    continue;
                }
            }
            *unseen = false;
            assert!(receivers.iter().all(|(each, unseen)| each.has_changed().unwrap() == *unseen));
        }
    });
}
