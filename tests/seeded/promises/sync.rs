//! Queues are fair, and messages keep their order.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokaido::sync::{
    Barrier, Mutex, Notify, OnceCell, RwLock, Semaphore, broadcast, mpsc, oneshot,
};
use tokaido::task::{JoinHandle, yield_now};

use crate::support::{Spawner, everywhere, poll_once};

/// Spawns `waiter`, whose first await has to wait, and returns once it has been polled.
async fn queue<F>(spawner: Spawner, waiter: F) -> JoinHandle<F::Output>
where
    F: Future<Output: Send> + Send + 'static,
{
    let (polled, was_polled) = oneshot::channel();
    let task = spawner.spawn(async move {
        let mut waiter = pin!(waiter);
        assert!(poll_once(waiter.as_mut()).await.is_pending());
        polled.send(()).unwrap();
        waiter.await
    });
    was_polled.await.unwrap();
    task
}

async fn join_all<T>(tasks: Vec<JoinHandle<T>>) -> Vec<T> {
    futures::future::try_join_all(tasks).await.unwrap()
}

#[test]
fn a_mutex_is_granted_in_the_order_of_the_calls() {
    everywhere(|spawner| async move {
        let mutex = Arc::new(Mutex::new(Vec::new()));
        let (held, mut tasks) = (mutex.lock().await, Vec::new());
        for n in 0..4 {
            let mutex = mutex.clone();
            tasks.push(queue(spawner, async move { mutex.lock().await.push(n) }).await);
        }
        drop(held);
        assert_eq!(*mutex.lock().await, [0, 1, 2, 3]);
    });
}

#[test]
fn a_waiting_writer_holds_later_readers_back() {
    everywhere(|spawner| async move {
        let lock = Arc::new(RwLock::new(0));
        let (held, writer, reader) = (lock.read().await, lock.clone(), lock.clone());
        queue(spawner, async move { *writer.write().await = 1 }).await;
        let reader = queue(spawner, async move { *reader.read().await }).await;
        drop(held);
        assert_eq!(reader.await.unwrap(), 1);
    });
}

#[test]
fn a_small_request_for_permits_does_not_pass_a_large_one() {
    everywhere(|spawner| async move {
        let semaphore = Arc::new(Semaphore::new(1));
        let large = queue(spawner, semaphore.clone().acquire_many_owned(3)).await;
        let small = queue(spawner, semaphore.clone().acquire_owned()).await;
        semaphore.add_permits(2);
        let permits = large.await.unwrap().unwrap();
        assert!(!small.is_finished());
        drop(permits);
        drop(small.await.unwrap().unwrap());
    });
}

#[test]
fn senders_get_room_in_the_order_of_their_calls() {
    everywhere(|spawner| async move {
        let (sender, mut receiver) = mpsc::channel(1);
        sender.send(0).await.unwrap();
        for n in 1..4 {
            let sender = sender.clone();
            queue(spawner, async move { sender.send(n).await }).await;
        }
        for n in 0..4 {
            assert_eq!(receiver.recv().await, Some(n));
        }
    });
}

#[test]
fn notify_one_wakes_the_longest_waiter_and_no_other() {
    everywhere(|spawner| async move {
        let (notify, mut tasks) = (Arc::new(Notify::new()), Vec::new());
        for _ in 0..3 {
            tasks.push(queue(spawner, notify.clone().notified_owned()).await);
        }
        while !tasks.is_empty() {
            yield_now().await;
            assert!(!tasks.iter().any(JoinHandle::is_finished));
            notify.notify_one();
            tasks.remove(0).await.unwrap();
        }
    });
}

#[test]
fn the_messages_of_each_sender_keep_their_order() {
    everywhere(|spawner| async move {
        let (sender, mut receiver) = mpsc::channel(2);
        let (events, mut listener) = broadcast::channel(16);
        for from in 0..3 {
            let (sender, events) = (sender.clone(), events.clone());
            spawner.spawn(async move {
                for n in 0..5 {
                    sender.send((from, n)).await.unwrap();
                    events.send((from, n)).unwrap();
                }
            });
        }
        drop((sender, events));
        let (mut sent, mut heard) = ([0; 3], [0; 3]);
        while let Some((from, n)) = receiver.recv().await {
            assert_eq!(n, sent[from]);
            sent[from] += 1;
        }
        while let Ok((from, n)) = listener.recv().await {
            assert_eq!(n, heard[from]);
            heard[from] += 1;
        }
        assert_eq!((sent, heard), ([5; 3], [5; 3]));
    });
}

#[test]
fn a_barrier_has_one_leader_and_a_cell_one_value() {
    everywhere(|spawner| async move {
        let shared = Arc::new((Barrier::new(3), OnceCell::new(), AtomicUsize::new(0)));
        let tasks = (0..3).map(|_| {
            let shared = shared.clone();
            spawner.spawn(async move {
                let (barrier, cell, starts) = &*shared;
                let start = async || {
                    yield_now().await;
                    starts.fetch_add(1, SeqCst)
                };
                assert_eq!(cell.get_or_init(start).await, &0);
                usize::from(barrier.wait().await.is_leader())
            })
        });
        assert_eq!(join_all(tasks.collect()).await.iter().sum::<usize>(), 1);
        assert_eq!(shared.2.load(SeqCst), 1);
    });
}
