//! Where a task is not made to yield, and that each ready task gets its turn.

use std::future::{pending, poll_fn, ready};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokaido::io::{AsyncReadExt, AsyncWriteExt, duplex};
use tokaido::sync::{Mutex, mpsc};
use tokaido::task::{coop, spawn_blocking, yield_now};
use tokaido::{join, select, time, try_join};

use crate::flag::Flag;
use crate::programs::support::connection;
use crate::support::{counting_polls, everywhere};

/// A channel that holds the numbers below `count`, and has no sender.
fn filled(count: u32) -> mpsc::UnboundedReceiver<u32> {
    let (sender, receiver) = mpsc::unbounded_channel();
    (0..count).for_each(|n| sender.send(n).unwrap());
    receiver
}

#[test]
fn a_biased_select_takes_the_first_branch_that_is_ready() {
    everywhere(|_| async {
        let (mut urgent, mut other) = (filled(10), filled(10));
        for n in 0..10 {
            select! {
                biased;
                () = pending() => unreachable!(),
                message = urgent.recv() => assert_eq!(message, Some(n)),
                _ = other.recv() => panic!("a later channel has won"),
                () = ready(()) => panic!("the fallback has won"),
            }
        }
    });
}

#[test]
fn a_biased_join_polls_from_the_top_each_time() {
    everywhere(|_| async {
        let polls = std::sync::Mutex::new(Vec::new());
        let branch = async |n| {
            for _ in 0..3 {
                polls.lock().unwrap().push(n);
                let mut has_waited = false;
                poll_fn(|cx| {
                    cx.waker().wake_by_ref();
                    if std::mem::replace(&mut has_waited, true) {
                        Poll::Ready(())
                    } else {
                        Poll::Pending
                    }
                })
                .await;
            }
            Ok::<(), ()>(())
        };
        _ = join!(biased; branch(0), branch(1), branch(2));
        try_join!(biased; branch(0), branch(1), branch(2)).unwrap();
        assert_eq!(*polls.lock().unwrap(), [0, 1, 2].repeat(6));
    });
}

#[test]
fn select_takes_no_disabled_branch_and_else_only_when_all_are() {
    everywhere(|_| async {
        let (mut numbers, mut received) = (filled(5), 0);
        loop {
            select! {
                Some(_) = numbers.recv() => received += 1,
                () = ready(()), if received > 5 => panic!("the branch is disabled"),
                else => break,
            }
        }
        assert_eq!(received, 5);
    });
}

#[test]
fn an_unconstrained_future_is_never_made_to_yield() {
    everywhere(|_| async {
        let (mut numbers, mutex) = (filled(200), Mutex::new(0));
        let sum = coop::unconstrained(async {
            while let Some(n) = numbers.recv().await {
                *mutex.lock().await += n;
                coop::consume_budget().await;
            }
        });
        assert_eq!(counting_polls(sum).await.1, 1);
        assert_eq!(mutex.into_inner(), (0..200).sum());
    });
}

#[test]
fn what_is_ready_stays_ready_for_a_poll_by_hand() {
    everywhere(|_| async {
        let (mut numbers, mutex, (mut near, mut far)) = (filled(10), Mutex::new(()), duplex(64));
        let waker = Waker::from(Arc::new(Flag::default()));
        for n in 0..5 {
            let mut cx = Context::from_waker(&waker);
            assert_eq!(numbers.poll_recv(&mut cx), Poll::Ready(Some(2 * n)));
            assert_eq!(numbers.recv().now_or_never(), Some(Some(2 * n + 1)));
            assert!(pin!(mutex.lock()).poll(&mut cx).is_ready());
            assert!(matches!(pin!(near.write(b"whole")).poll(&mut cx), Poll::Ready(Ok(5))));
            assert!(matches!(pin!(far.read(&mut [0; 8])).poll(&mut cx), Poll::Ready(Ok(5))));
        }
    });
}

#[test]
fn another_executor_inside_a_task_finishes() {
    everywhere(|_| async {
        let mut numbers = filled(10);
        for n in 0..10 {
            assert_eq!(futures::executor::block_on(numbers.recv()), Some(n));
        }
    });
}

#[test]
fn a_combinator_gets_each_wake_of_its_futures() {
    everywhere(|_| async {
        let mutex = Mutex::new(0);
        let add = async |n| {
            let mut sum = mutex.lock().await;
            yield_now().await;
            *sum += n;
        };
        assert_eq!(FuturesUnordered::from_iter((0..8).map(add)).count().await, 8);
        assert_eq!(mutex.into_inner(), (0..8).sum());
    });
}

#[test]
fn tasks_timers_sockets_and_blocking_jobs_get_their_turn_beside_spinners() {
    everywhere(|spawner| async move {
        let stop = Arc::new(AtomicBool::new(false));
        let spinners = [0, 1, 2].map(|kind| {
            let stop = stop.clone();
            spawner.spawn(async move {
                while !stop.load(SeqCst) {
                    match kind {
                        0 => yield_now().await,
                        1 => coop::consume_budget().await,
                        _ => tokaido::spawn(async {}).await.unwrap(),
                    }
                }
            })
        });
        let last = spawner.spawn(async move {
            time::sleep(Duration::from_micros(100)).await;
            spawn_blocking(|| ()).await.unwrap();
            let (mut writer, mut reader) = connection().await;
            let (read, written) = join!(reader.read_u8(), writer.write_u8(7));
            assert_eq!((read.unwrap(), written.unwrap()), (7, ()));
            stop.store(true, SeqCst);
        });
        last.await.unwrap();
        futures::future::try_join_all(spinners).await.unwrap();
    });
}

#[test]
fn a_task_does_not_run_inside_spawn_and_is_dropped_before_its_join() {
    everywhere(|spawner| async move {
        let (gate, marker) = (Arc::new(std::sync::Mutex::new(())), Arc::new(()));
        let task = {
            let (_closed, gate, marker) = (gate.lock().unwrap(), gate.clone(), marker.clone());
            spawner.spawn(async move {
                drop(gate.lock());
                pending::<()>().await;
                drop(marker);
            })
        };
        yield_now().await;
        task.abort();
        assert!(task.await.unwrap_err().is_cancelled());
        assert_eq!(Arc::strong_count(&marker), 1);
    });
}
