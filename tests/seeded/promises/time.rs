//! No timer is early, a timeout lets a ready future through, and a paused clock moves only when idle.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokaido::sync::{Mutex, mpsc};
use tokaido::task::{spawn_blocking, yield_now};
use tokaido::time::{
    Instant, advance, interval, pause, resume, sleep, sleep_until, timeout, timeout_at,
};

use crate::isolate::alone;
use crate::support::{
    current_thread, everywhere, paused, poll_once, set_seed, under_seeds, while_paused,
};
use crate::tries::tries;

const MS: Duration = Duration::from_millis(1);

#[test]
fn a_timeout_lets_a_ready_future_through_however_short_it_is() {
    everywhere(|_| async {
        let (sender, mut receiver) = mpsc::channel(1);
        let past = Instant::now() - MS;
        for n in 0..5 {
            timeout(Duration::ZERO, sender.send(n)).await.unwrap().unwrap();
            assert_eq!(timeout_at(past, receiver.recv()).await, Ok(Some(n)));
        }
    });
}

#[test]
fn a_timeout_ends_a_future_that_is_always_busy() {
    everywhere(|_| async {
        let mutex = Mutex::new(());
        let busy = async {
            loop {
                drop(mutex.lock().await);
            }
        };
        assert!(timeout(MS / 10, busy).await.is_err());
    });
}

#[test]
fn no_timer_is_early() {
    everywhere(|spawner| async move {
        let sleepers = [1, 2, 2, 5].map(|tenths| {
            spawner.spawn(async move {
                let start = std::time::Instant::now();
                sleep(tenths * MS / 10).await;
                assert!(start.elapsed() >= tenths * MS / 10);
            })
        });
        futures::future::try_join_all(sleepers).await.unwrap();
    });
}

#[test]
fn a_paused_clock_stops_at_each_deadline_in_turn() {
    while_paused(|spawner| async move {
        let (start, (log, mut logged)) = (Instant::now(), mpsc::channel(8));
        for ms in [30, 10, 20, 10, 11] {
            let log = log.clone();
            spawner.spawn(async move {
                sleep(ms * MS).await;
                log.send((ms, start.elapsed())).await.unwrap();
            });
        }
        for ms in [10, 10, 11, 20, 30] {
            assert_eq!(logged.recv().await, Some((ms, ms * MS)));
        }
    });
}

#[test]
fn a_paused_clock_stands_while_a_task_or_a_blocking_job_has_work() {
    while_paused(|spawner| async move {
        let steps = Arc::new(AtomicUsize::new(0));
        for _ in 0..3 {
            let steps = steps.clone();
            spawner.spawn(async move {
                for _ in 0..10 {
                    yield_now().await;
                    drop(Mutex::new(()).lock().await);
                }
                spawn_blocking(move || steps.fetch_add(1, SeqCst)).await.unwrap();
            });
        }
        sleep(MS).await;
        assert_eq!(steps.load(SeqCst), 3);
    });
}

#[test]
fn a_paused_clock_keeps_intervals_timeouts_and_advances_exact() {
    while_paused(|_| async {
        let (start, mut ticks) = (Instant::now(), interval(10 * MS));
        for n in 0..3 {
            ticks.tick().await;
            assert_eq!(start.elapsed(), n * 10 * MS);
        }
        timeout(6 * MS, sleep(5 * MS)).await.unwrap();
        timeout(5 * MS, sleep(6 * MS)).await.unwrap_err();
        advance(7 * MS).await;
        assert_eq!(start.elapsed(), 37 * MS);
    });
}

#[test]
fn a_timeout_lets_a_sleep_through_that_is_due_before_it() {
    under_seeds(tries(5, 100) as u64, || {
        current_thread().block_on(async {
            let start = Instant::now();
            let mut earlier = pin!(sleep_until(start + 20 * MS));
            _ = poll_once(earlier.as_mut()).await;
            std::thread::sleep(15 * MS);
            timeout(10 * MS, earlier).await.unwrap();
        });
    });
}

#[test]
fn timers_outlast_a_pause_a_resume_and_a_reset() {
    under_seeds(tries(20, 500) as u64, || {
        current_thread().block_on(async {
            let hour = Duration::from_secs(3600);
            let (start, mut long, mut short) =
                (Instant::now(), pin!(sleep(hour)), pin!(sleep(hour)));
            assert!(poll_once(long.as_mut()).await.is_pending());
            assert!(poll_once(short.as_mut()).await.is_pending());
            pause();
            long.await;
            assert!(start.elapsed() >= hour);
            short.as_mut().reset(Instant::now() + hour);
            assert!(poll_once(short.as_mut()).await.is_pending());
            resume();
            short.as_mut().reset(Instant::now() + MS);
            short.as_mut().await;
            assert!(Instant::now() >= short.deadline());
        });
    });
}

#[test]
fn timers_that_other_threads_arm_all_fire() {
    under_seeds(tries(10, 200) as u64, || {
        let runtime = current_thread();
        let (done, mut all_done) = mpsc::channel::<()>(1);
        for _ in 0..3 {
            let (handle, done) = (runtime.handle().clone(), done.clone());
            std::thread::spawn(move || {
                for n in 0..100 {
                    handle.block_on(async { sleep(n * MS / 1000).await });
                }
                drop(done);
            });
        }
        drop(done);
        assert_eq!(runtime.block_on(all_done.recv()), None);
    });
}

#[test]
fn timers_that_are_due_together_reach_one_task_in_any_order() {
    let order = |seed: u64| -> Vec<u8> {
        set_seed(seed);
        let sleeper = |n| async move {
            sleep(MS).await;
            n
        };
        paused().block_on((0..3).map(sleeper).collect::<FuturesUnordered<_>>().collect())
    };
    alone(|| assert_eq!((1..=100).map(order).collect::<HashSet<_>>().len(), 6));
}
