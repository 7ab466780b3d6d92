use std::future::pending;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};

use futures::poll;
use tokaido::task::coop;
use tokaido::time::{Duration, Instant, interval, sleep, sleep_until, timeout};

use crate::support::*;

#[test]
fn a_sleep_never_ends_early() {
    for runtime in each_runtime() {
        let mut random = fastrand::Rng::with_seed(1);
        let sleeper = |_| {
            let durations = [(); 5].map(|()| Duration::from_nanos(random.u64(0..3_000_000)));
            runtime.spawn(async move {
                for duration in durations {
                    let start = std::time::Instant::now();
                    sleep(duration).await;
                    assert!(start.elapsed() >= duration);
                }
            })
        };
        runtime.block_on(futures::future::try_join_all((0..200).map(sleeper))).unwrap();
    }
}

#[test]
fn a_zero_sleep_lets_ready_work_run() {
    single().block_on(async {
        let task = tokaido::spawn(async {});
        let zero = sleep(Duration::ZERO);
        std::thread::sleep(ms(3));
        zero.await;
        assert!(task.is_finished());
        assert!(timeout(Duration::ZERO, tokaido::spawn(async {})).await.is_ok());
    });
}

#[test]
fn a_deadline_that_is_long_past_is_ready_at_once() {
    single().block_on(async {
        let mut sleep = pin!(sleep_until(Instant::now() - ms(50)));
        assert!(poll!(&mut sleep).is_ready());
        assert!(sleep.is_elapsed());
    });
}

#[test]
fn extreme_durations_overflow_nothing() {
    for runtime in each_runtime() {
        runtime.block_on(async {
            let centuries = Instant::now() + Duration::from_secs(1 << 36);
            let mut ticks = interval(Duration::MAX);
            ticks.tick().await;
            let never = async {
                tokaido::join!(sleep(Duration::MAX), sleep_until(centuries), ticks.tick())
            };
            assert!(timeout(ms(1), timeout(Duration::MAX, never)).await.is_err());
        });
    }
}

#[test]
fn timeout_fires_although_the_future_uses_up_the_budget() {
    let greedy = async {
        loop {
            coop::consume_budget().await;
        }
    };
    assert!(single().block_on(async { timeout(ms(2), greedy).await }).is_err());
}

#[test]
fn the_waker_of_the_latest_poll_is_woken() {
    for runtime in each_runtime() {
        runtime.block_on(async {
            let mut sleep = Box::pin(sleep(ms(30)));
            _ = sleep.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            tokaido::spawn(sleep).await.unwrap();
        });
    }
}

#[test]
fn a_reset_to_an_earlier_deadline_wakes_the_poller() {
    let runtime = multi(2);
    for wait in [Duration::ZERO, ms(5)] {
        runtime.block_on(async {
            let mut sleep = pin!(sleep(100 * PATIENCE));
            assert!(poll!(&mut sleep).is_pending());
            std::thread::sleep(ms(20));
            sleep.as_mut().reset(Instant::now() + wait);
            sleep.await;
        });
    }
}

#[test]
fn a_cancelled_timer_lets_go_of_its_waker() {
    let (runtime, probe) = (single(), std::sync::Arc::new(crate::flag::Flag::default()));
    let _entered = runtime.enter();
    for _ in 0..1000 {
        let waker = Waker::from(std::sync::Arc::clone(&probe));
        assert!(
            pin!(timeout(PATIENCE, pending::<()>()))
                .poll(&mut Context::from_waker(&waker))
                .is_pending()
        );
    }
    assert_eq!(std::sync::Arc::strong_count(&probe), 1);
}

#[test]
fn overdue_timers_wake_by_their_deadlines_whoever_has_made_them_or_put_them_off() {
    struct Note(Instant, Arc<Mutex<Vec<Instant>>>);

    impl std::task::Wake for Note {
        fn wake(self: Arc<Self>) {
            self.1.lock().unwrap().push(self.0);
        }
    }

    // A worker and a thread that is none keep their timers apart.
    let (runtime, woken) = (single(), Arc::new(Mutex::new(Vec::new())));
    let (start, mut random) = (Instant::now() + ms(200), fastrand::Rng::with_seed(7));
    let mut arm = |index: usize| {
        let deadline = start + Duration::from_micros(random.u64(..100_000));
        let mut timer = Box::pin(sleep_until(if index % 3 == 0 { start } else { deadline }));
        let waker = Waker::from(Arc::new(Note(deadline, Arc::clone(&woken))));
        _ = pin!(coop::unconstrained(&mut timer)).poll(&mut Context::from_waker(&waker));
        timer.as_mut().reset(deadline);
        timer
    };
    let _entered = runtime.enter();
    let _outside: Vec<_> = (0..150).map(&mut arm).collect();
    let _inside: Vec<_> = runtime.block_on(async { (0..150).map(&mut arm).collect() });
    std::thread::sleep(ms(310));
    runtime.block_on(sleep(ms(1)));
    let woken = woken.lock().unwrap();
    assert_eq!(woken.len(), 300);
    // Two deadlines in one microsecond are the same.
    assert!(woken.is_sorted_by(|first, second| *first < *second + Duration::from_micros(1)));
}

#[test]
fn a_sleep_that_has_ended_by_its_first_poll_still_lets_ready_work_run() {
    single().block_on(async {
        let (task, late) = (tokaido::spawn(async {}), sleep(ms(2)));
        std::thread::sleep(ms(5));
        late.await;
        assert!(task.is_finished());
    });
}

#[test]
fn a_long_sleep_is_ready_at_once_if_the_runtime_has_seen_its_time_pass() {
    single().block_on(async {
        let (start, mut long) = (Instant::now(), Box::pin(sleep(ms(1000))));
        sleep_until(start + ms(1020)).await;
        assert!(poll!(&mut long).is_ready());
    });
}

#[test]
fn an_exact_timer_does_not_overtake_one_that_waits_for_the_end_of_its_millisecond() {
    let micros = Duration::from_micros;
    single().block_on(async {
        for _ in 0..30 {
            assert!(timeout(micros(200), sleep(micros(10))).await.is_ok());

            let shared = Instant::now() + micros(100);
            let company = tokaido::spawn(sleep_until(shared));
            assert!(timeout(micros(300), sleep_until(shared)).await.is_ok());
            company.await.unwrap();

            let (mut early, late) = (pin!(sleep(micros(10))), sleep(micros(100)));
            _ = poll!(&mut early);
            std::thread::sleep(micros(150));
            tokaido::task::yield_now().await;
            late.await;
            assert!(early.is_elapsed());
        }
    });
}

#[test]
fn overdue_timers_of_several_workers_are_woken_by_their_deadlines() {
    struct Note(u64, Arc<Mutex<Vec<u64>>>);

    impl std::task::Wake for Note {
        fn wake(self: Arc<Self>) {
            self.1.lock().unwrap().push(self.0);
        }
    }

    let (runtime, woken) = (multi(2), Arc::<Mutex<Vec<u64>>>::default());
    let meeting = Arc::new((std::sync::Barrier::new(2), std::sync::OnceLock::new()));
    // Both workers stay blocked until all the timers are overdue.
    let arm = |first: u64| {
        let (meeting, woken) = (Arc::clone(&meeting), Arc::clone(&woken));
        runtime.spawn(async move {
            meeting.0.wait();
            let start = *meeting.1.get_or_init(Instant::now);
            let timer = |delay: u64| {
                let mut timer = Box::pin(sleep_until(start + ms(delay)));
                let waker = Arc::new(Note(delay, Arc::clone(&woken))).into();
                assert!(timer.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
                timer
            };
            let timers: Vec<_> = (first..=20).step_by(2).map(timer).collect();
            meeting.0.wait();
            std::thread::sleep(ms(22));
            timers
        })
    };
    let _timers = runtime.block_on(futures::future::try_join_all([1, 2].map(arm))).unwrap();
    wait_until(|| woken.lock().unwrap().len() == 20);
    assert_eq!(*woken.lock().unwrap(), Vec::from_iter(1..=20));
}
