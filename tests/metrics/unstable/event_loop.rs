use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use tokaido::runtime::Builder;
use tokaido::runtime::event_loop::EventLoop;
use tokaido::sync::mpsc::channel;
use tokaido::{task, time};

use crate::support::{Counter, PATIENCE, ms};

const NOW: Option<Duration> = Some(Duration::ZERO);

/// Has a task answer another thread many times, and sleep now and then. `wait` is all the waiting
/// that the host does, so one lost notification makes it run out of patience.
fn converse(mut event_loop: EventLoop, mut wait: impl FnMut(&mut EventLoop, Duration)) {
    let ((ask, mut questions), (answer, answers)) = (channel::<u32>(1), mpsc::channel());
    let task = event_loop.handle().spawn(async move {
        while let Some(number) = questions.recv().await {
            if number % 100 == 0 {
                time::sleep(ms(1)).await;
            }
            answer.send(number).unwrap();
        }
    });
    let handle = event_loop.handle().clone();
    let peer = thread::spawn(move || {
        for number in 0..2000 {
            ask.blocking_send(number).unwrap();
            assert_eq!(answers.recv(), Ok(number));
            if number % 100 == 50 {
                handle.block_on(async { time::sleep(ms(1)).await });
            }
        }
    });
    while !task.is_finished() {
        let (timeout, start) = (event_loop.next_sleep().unwrap_or(PATIENCE), Instant::now());
        wait(&mut event_loop, timeout);
        assert!(start.elapsed() < PATIENCE, "the host was not notified");
        event_loop.tick(8);
    }
    peer.join().unwrap();
}

#[test]
fn a_host_that_waits_for_the_callback_misses_nothing() {
    let (notify, notified) = mpsc::channel();
    let mut builder = Builder::new_current_thread();
    builder.on_work_available(move || _ = notify.send(()));
    converse(builder.build_event_loop().unwrap(), |_, timeout| _ = notified.recv_timeout(timeout));
}

#[test]
fn a_host_that_parks_misses_nothing() {
    for has_io in [false, true] {
        let mut builder = Builder::new_current_thread();
        if has_io {
            builder.enable_io();
        }
        converse(builder.build_event_loop().unwrap(), |it, _| it.park(Some(PATIENCE)));
    }
}

#[cfg(target_os = "linux")]
#[test]
#[allow(unsafe_code)]
fn a_host_that_waits_on_the_descriptor_misses_nothing() {
    let event_loop = Builder::new_current_thread().enable_all().build_event_loop().unwrap();
    let fd = event_loop.event_fd().unwrap();
    converse(event_loop, |_, timeout| {
        let mut watch = libc::pollfd { fd, events: libc::POLLIN, revents: 0 };
        // SAFETY: the call is given the one entry.
        unsafe { libc::poll(&mut watch, 1, timeout.as_micros().div_ceil(1000) as i32) };
    });
}

#[test]
fn ticks_of_one_task_starve_no_task_from_outside() {
    let mut event_loop = Builder::new_current_thread().build_event_loop().unwrap();
    event_loop.handle().spawn(std::future::poll_fn(|cx| {
        cx.waker().wake_by_ref();
        std::task::Poll::<()>::Pending
    }));
    event_loop.tick(1);
    let late = event_loop.handle().spawn(async {});
    assert_eq!(event_loop.tick(1) + event_loop.tick(1), 2);
    assert!(late.is_finished());
}

#[test]
fn a_cancelled_timer_of_another_thread_hides_no_later_one() {
    let calls = Counter::default();
    let counter = calls.clone();
    let mut builder = Builder::new_current_thread();
    builder.enable_time().on_work_available(move || _ = counter.add());
    let mut event_loop = builder.build_event_loop().unwrap();
    let handle = event_loop.handle().clone();
    let arm = |seconds| {
        let _entered = handle.enter();
        let mut sleep = Box::pin(time::sleep(Duration::from_secs(seconds)));
        assert!(futures::FutureExt::now_or_never(&mut sleep).is_none());
        sleep
    };
    drop(arm(1000));
    event_loop.tick(1);
    assert_eq!((event_loop.next_sleep(), calls.get()), (None, 1));
    let _later = arm(2000);
    assert_eq!(calls.get(), 2);
    assert!(event_loop.next_sleep().unwrap() > Duration::from_secs(1000));
}

#[test]
fn a_park_lasts_until_its_timeout() {
    let mut event_loop = Builder::new_current_thread().enable_all().build_event_loop().unwrap();
    let start = Instant::now();
    event_loop.park(Some(ms(20)));
    assert!(start.elapsed() >= ms(20));
}

#[test]
fn a_paused_clock_does_not_jump_past_the_result_of_a_blocking_task() {
    let mut builder = Builder::new_current_thread();
    let mut event_loop = builder.start_paused(true).build_event_loop().unwrap();
    let task = event_loop.handle().spawn(async {
        for _ in 0..300 {
            time::timeout(ms(1), task::spawn_blocking(|| ())).await.unwrap().unwrap();
        }
    });
    while !task.is_finished() {
        event_loop.tick(4);
    }
    futures::executor::block_on(task).unwrap();
}

#[test]
fn a_panic_in_the_callback_loses_no_task() {
    let mut builder = Builder::new_current_thread();
    let mut event_loop = builder.on_work_available(|| panic!()).build_event_loop().unwrap();
    let task = event_loop.handle().spawn(async {});
    assert_eq!((event_loop.next_sleep(), event_loop.tick(4)), (NOW, 1));
    assert!(task.is_finished());
}
