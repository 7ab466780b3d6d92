//! Timers that are made in one place and polled in another.

use futures::executor::block_on;
use tokaido::runtime::Runtime;
use tokaido::time::{self, Instant, interval, sleep};

use crate::support::*;

fn made_in<T>(runtime: &Runtime, make: impl FnOnce() -> T) -> T {
    let _entered = runtime.enter();
    make()
}

#[test]
fn an_interval_that_was_ticked_through_another_runtime_goes_on() {
    for (is_dropped, is_made_outside) in
        [(false, false), (true, false), (false, true), (true, true)]
    {
        let (home, visited) = (multi(1), single());
        let make = || interval(ms(2));
        let mut ticks = if is_made_outside { make() } else { made_in(&home, make) };
        let first = visited.block_on(async {
            let first = ticks.tick().await;
            assert!(
                futures::poll!(std::pin::pin!(ticks.tick())).is_pending()
                    || first.elapsed() >= ms(2)
            );
            first
        });
        let _visited = (!is_dropped).then_some(visited);
        assert!(home.block_on(ticks.tick()) >= first + ms(2));
        assert!(block_on(ticks.tick()) >= first + ms(4));
    }
}

#[test]
fn a_sleep_ends_although_its_runtime_stands_still_or_is_gone() {
    let pollers: [fn(time::Sleep); 3] =
        [|it| single().block_on(it), |it| multi(2).block_on(it), block_on];
    for poll_to_the_end in pollers {
        let (start, idle) = (Instant::now(), single());
        poll_to_the_end(made_in(&idle, || sleep(ms(3))));
        let orphan = made_in(&single(), || sleep(ms(3)));
        poll_to_the_end(orphan);
        assert!(start.elapsed() >= ms(6));
    }
}

#[test]
fn an_interval_goes_on_when_the_runtime_of_its_earlier_ticks_ends() {
    let home = single();
    let mut ticks = made_in(&home, || interval(ms(100)));
    let first = home.block_on(ticks.tick());
    single().block_on(async {
        _ = futures::poll!(std::pin::pin!(ticks.tick()));
        home.shutdown_background();
        assert!(ticks.tick().await >= first + ms(100));
    });
}

#[test]
fn a_sleep_goes_on_when_its_runtime_ends_during_a_poll_in_another() {
    let visited = single();
    let _entered = visited.enter();
    for _ in 0..if cfg!(miri) { 5 } else { 500 } {
        let home = single();
        let mut sleep = Box::pin(made_in(&home, || sleep(100 * PATIENCE)));
        let ending = std::thread::spawn(|| drop(home));
        while !ending.is_finished() {
            assert_eq!(futures::FutureExt::now_or_never(&mut sleep), None);
        }
    }
}

#[test]
fn a_sleep_ends_although_the_runtime_that_polls_it_fires_no_timers() {
    let (start, home) = (Instant::now(), multi(1));
    single().handle().block_on(made_in(&home, || sleep(ms(3))));
    assert!(start.elapsed() >= ms(3));
}

#[test]
fn a_sleep_that_waits_in_another_runtime_can_be_moved_either_way() {
    let idle = single();
    single().block_on(async {
        for (first, second) in [(100 * PATIENCE, ms(3)), (ms(100), ms(120))] {
            let start = Instant::now();
            let mut sleep = Box::pin(made_in(&idle, || sleep(first)));
            _ = futures::poll!(&mut sleep);
            sleep.as_mut().reset(start + second);
            sleep.await;
            assert!(start.elapsed() >= second);
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn another_executor_starts_no_thread_for_the_sleep_of_a_running_runtime() {
    crate::isolate::alone(|| {
        let home = multi(1);
        let before = threads();
        block_on(made_in(&home, || sleep(ms(3))));
        assert_eq!(threads(), before);
    });
}

#[test]
fn a_sleep_on_another_thread_ends_although_its_runtime_stops_meanwhile() {
    let (start, home) = (Instant::now(), single());
    let sleeper = home.block_on(async {
        let (mut sleep, (polled, has_polled)) =
            (Box::pin(sleep(ms(50))), std::sync::mpsc::channel());
        let sleeper = std::thread::spawn(move || {
            block_on(async {
                polled.send(futures::poll!(&mut sleep)).unwrap();
                sleep.await;
            });
        });
        _ = has_polled.recv().unwrap();
        // The other thread polls once more before it sleeps.
        std::thread::sleep(ms(5));
        sleeper
    });
    sleeper.join().unwrap();
    assert!(start.elapsed() >= ms(50));
}

#[cfg(target_os = "linux")]
#[test]
fn what_is_polled_between_two_block_ons_starts_no_thread_and_wakes_no_task() {
    use futures::FutureExt;
    use tokaido::signal::unix::{SignalKind, signal};

    crate::isolate::alone(|| {
        let (home, threads, polls) = (single(), threads(), Counter::default());
        let (mut sleeper, counted) = (Box::pin(made_in(&home, || sleep(PATIENCE))), polls.clone());
        home.spawn(std::future::poll_fn(move |cx| {
            counted.add();
            sleeper.as_mut().poll(cx)
        }));
        let mut timer = Box::pin(made_in(&home, || sleep(PATIENCE)));
        let mut hangups = made_in(&home, || signal(SignalKind::hangup())).unwrap();
        for _ in 0..3 {
            assert!(timer.as_mut().now_or_never().is_none());
            assert!(hangups.recv().now_or_never().is_none());
            home.block_on(async { sleep(ms(1)).await });
        }
        assert_eq!((self::threads(), polls.get()), (threads, 1));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_thread_that_fires_for_a_runtime_that_stands_still_ends_with_its_timers_or_with_it() {
    use std::sync::Arc;
    use std::task::{Context, Waker};

    crate::isolate::alone(|| {
        let (before, waker) = (threads(), Waker::from(Arc::new(crate::flag::Flag::default())));
        for is_timer_dropped in [true, false] {
            let home = single();
            let mut timer = Box::pin(made_in(&home, || sleep(100 * PATIENCE)));
            for _ in 0..20 {
                assert!(timer.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
                home.block_on(async { sleep(ms(1)).await });
            }
            assert_eq!(threads(), before + 1);
            if is_timer_dropped {
                drop(timer)
            } else {
                drop(home)
            }
            wait_until(|| threads() == before);
        }
    });
}

#[test]
fn a_sleep_that_has_waited_at_home_goes_on_elsewhere_when_that_ends() {
    let (start, home) = (Instant::now(), single());
    let mut sleep = Box::pin(made_in(&home, || sleep(ms(20))));
    home.block_on(async { _ = futures::poll!(&mut sleep) });
    drop(home);
    single().block_on(sleep);
    assert!(start.elapsed() >= ms(20));
}
