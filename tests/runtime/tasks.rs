use std::future::{pending, poll_fn};
use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};

use tokaido::sync::oneshot;
use tokaido::task::{self, JoinHandle, coop, yield_now};

use crate::support::*;

#[test]
fn every_task_gives_its_own_output() {
    for runtime in each_runtime() {
        let batch = || async {
            let tasks: Vec<_> = (0..3000).map(|n| tokaido::spawn(async move { n })).collect();
            for (n, task) in tasks.into_iter().enumerate() {
                assert_eq!(task.await.unwrap(), n);
            }
        };
        runtime.block_on(batch());
        runtime.block_on(runtime.spawn(batch())).unwrap();
        assert_eq!(runtime.metrics().num_alive_tasks(), 0);
    }
}

#[test]
fn dropping_the_handle_detaches() {
    for runtime in each_runtime() {
        let (sender, receiver) = oneshot::channel();
        drop(runtime.spawn(async {
            yield_now().await;
            sender.send(7)
        }));
        assert_eq!(runtime.block_on(receiver), Ok(7));
    }
}

#[test]
fn a_detached_task_without_wakers_lives_until_shutdown() {
    let (runtime, drops) = (single(), Counter::default());
    drop(runtime.spawn(hold(drops.on_drop())));
    runtime.block_on(yield_now());
    assert_eq!(drops.get(), 0);
    drop(runtime);
    assert_eq!(drops.get(), 1);
}

#[test]
fn abort_before_the_first_poll_never_polls() {
    let runtime = single();
    let task = runtime.spawn(async { panic!("polled") });
    task.abort();
    assert!(runtime.block_on(task).unwrap_err().is_cancelled());
}

#[test]
fn abort_during_a_poll_takes_effect_when_it_returns() {
    let (runtime, drops) = (multi(2), Counter::default());
    let ((started, has_started), (go_on, wait)) = (mpsc::channel(), mpsc::channel());
    let guard = drops.on_drop();
    let task = runtime.spawn(async move {
        started.send(()).unwrap();
        wait.recv().unwrap();
        hold(guard).await;
    });
    has_started.recv().unwrap();
    task.abort();
    assert!(!task.is_finished());
    go_on.send(()).unwrap();
    assert!(runtime.block_on(task).unwrap_err().is_cancelled());
    assert_eq!(drops.get(), 1, "the future is dropped before the join returns");
}

#[test]
fn abort_after_completion_keeps_the_output() {
    let runtime = multi(1);
    let task = runtime.spawn(async { 5 });
    let handle = task.abort_handle();
    wait_until(|| task.is_finished());
    assert!(handle.is_finished());
    handle.abort();
    assert_eq!(runtime.block_on(task).unwrap(), 5);
    drop(runtime);
    handle.clone().abort();
}

#[test]
fn abort_works_from_another_thread() {
    for runtime in each_runtime() {
        let task = runtime.spawn(pending::<()>());
        let (handle, id) = (task.abort_handle(), task.id());
        let aborter = std::thread::spawn(move || handle.abort());
        let error = runtime.block_on(task).unwrap_err();
        assert_eq!(error.to_string(), format!("task {id} was cancelled"));
        aborter.join().unwrap();
    }
}

#[test]
fn a_panic_goes_to_the_join_handle() {
    for runtime in each_runtime() {
        let error = runtime.block_on(runtime.spawn(async { panic!("number {}", 4) })).unwrap_err();
        assert!(error.to_string().ends_with("panicked with message \"number 4\""), "{error}");
        assert_eq!(runtime.block_on(runtime.spawn(async { 1 })).unwrap(), 1);
    }
}

#[test]
fn a_panic_in_a_destructor_kills_neither_process_nor_worker() {
    let bomb = || OnDrop(|| panic!("in drop"));
    for runtime in [single(), multi(1)] {
        let future = runtime.spawn(hold(bomb()));
        future.abort();
        assert!(runtime.block_on(future).unwrap_err().is_panic());

        drop(runtime.spawn(async move { bomb() }));
        let kept = runtime.spawn(async move { bomb() });
        runtime.block_on(async {
            while !kept.is_finished() {
                yield_now().await;
            }
        });
        drop(kept);
        drop(runtime.spawn(async move { std::panic::panic_any(bomb()) }));
        assert_eq!(runtime.block_on(runtime.spawn(async { 1 })).unwrap(), 1);
    }
}

#[test]
fn a_panic_in_the_waker_of_a_join_or_a_timer_kills_no_worker() {
    struct Panics(Counter);
    impl Wake for Panics {
        fn wake(self: Arc<Self>) {
            self.0.add();
            panic!("in wake");
        }
    }

    let (runtime, wakes) = (multi(1), Counter::default());
    let waker = Waker::from(Arc::new(Panics(wakes.clone())));
    let mut cx = Context::from_waker(&waker);
    let mut task = runtime.spawn(pending::<()>());
    assert!(Pin::new(&mut task).poll(&mut cx).is_pending());
    task.abort();

    let _entered = runtime.enter();
    let mut sleep = Box::pin(tokaido::time::sleep(PATIENCE));
    assert!(sleep.as_mut().poll(&mut cx).is_pending());
    // A reset to a time that has passed wakes on this thread instead.
    _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        sleep.as_mut().reset(tokaido::time::Instant::now() + ms(20));
    }));
    wait_until(|| wakes.get() == 2);
    assert_eq!(runtime.block_on(runtime.spawn(async { 1 })).unwrap(), 1);
}

#[test]
fn polling_a_finished_handle_again_names_the_mistake() {
    let runtime = single();
    let mut task = runtime.spawn(async {});
    runtime.block_on(&mut task).unwrap();
    assert_eq!(panic_of(|| runtime.block_on(task)), "JoinHandle polled after completion");
}

#[test]
fn a_task_knows_its_id_even_in_destructors() {
    let runtime = single();
    let (sender, ids) = mpsc::channel();
    let reporter = move || {
        let sender = sender.clone();
        OnDrop(move || sender.send(task::try_id()).unwrap())
    };
    let task = runtime.spawn(async move { (drop(reporter()), reporter()) });
    let id = task.id();
    runtime.block_on(yield_now());
    drop(task);
    assert_eq!(ids.iter().collect::<Vec<_>>(), [Some(id), Some(id)]);
    assert_eq!(runtime.block_on(async { task::try_id() }), None);
}

#[test]
fn a_large_future_fits_on_a_small_stack() {
    const SIZE: usize = 128 << 10;
    let spawner = std::thread::Builder::new().stack_size(8 * SIZE).spawn(|| {
        let runtime = single();
        let task = runtime.spawn(async {
            let block = [1u8; SIZE];
            yield_now().await;
            block.iter().map(|&byte| usize::from(byte)).sum::<usize>()
        });
        runtime.block_on(task).unwrap()
    });
    assert_eq!(spawner.unwrap().join().unwrap(), SIZE);
}

#[test]
fn a_thread_local_destructor_may_wake_and_spawn() {
    thread_local!(static LAST: std::cell::Cell<Option<Box<dyn Send>>> = const { std::cell::Cell::new(None) });
    let runtime = multi(1);
    let (sender, receiver) = oneshot::channel::<JoinHandle<u8>>();
    let (handle, mut sender) = (runtime.handle().clone(), Some(sender));
    let waiter = runtime.spawn(async { receiver.await.unwrap().await.unwrap() });
    std::thread::spawn(move || {
        LAST.set(Some(Box::new(OnDrop(move || {
            let _entered = handle.enter();
            sender.take().unwrap().send(tokaido::spawn(async { 9 })).unwrap();
        }))));
        single().block_on(yield_now());
    });
    assert_eq!(runtime.block_on(waiter).unwrap(), 9);
}

#[test]
fn the_budget_makes_a_busy_task_yield_unless_it_is_unconstrained() {
    async fn polls_for_300_units() -> usize {
        let mut work = Box::pin(async {
            for _ in 0..300 {
                coop::consume_budget().await;
            }
        });
        let mut polls = 0;
        poll_fn(|cx| (polls += 1, work.as_mut().poll(cx)).1).await;
        polls
    }
    assert_eq!(single().block_on(polls_for_300_units()), 3);
    assert_eq!(single().block_on(coop::unconstrained(polls_for_300_units())), 1);
}

#[test]
fn an_operation_that_gets_nowhere_spends_nothing() {
    single().block_on(poll_fn(|cx| {
        for _ in 0..500 {
            assert!(coop::poll_proceed(cx).is_ready());
        }
        for _ in 0..128 {
            _ = coop::poll_proceed(cx).map(|unit| unit.made_progress());
        }
        assert!(!coop::has_budget_remaining());
        Poll::Ready(())
    }));
}

#[test]
fn a_future_that_panics_is_dropped_during_the_unwinding() {
    let (runtime, (sender, was_panicking)) = (single(), mpsc::channel());
    let guard = OnDrop(move || sender.send(std::thread::panicking()).unwrap());
    let task = runtime.spawn(poll_fn(move |_| -> Poll<()> {
        let _guard = &guard;
        panic!("in poll")
    }));
    assert!(runtime.block_on(task).unwrap_err().is_panic());
    assert_eq!(was_panicking.recv(), Ok(true));
}

#[test]
fn a_join_handle_takes_its_waker_with_it() {
    let (runtime, probe) = (single(), Arc::new(crate::flag::Flag::default()));
    let mut task = runtime.spawn(pending::<()>());
    let waker = Waker::from(Arc::clone(&probe));
    assert!(Pin::new(&mut task).poll(&mut Context::from_waker(&waker)).is_pending());
    drop((waker, task));
    assert_eq!(Arc::strong_count(&probe), 1);
}

#[test]
fn a_task_that_is_seen_to_have_ended_has_its_output_ready() {
    use futures::FutureExt;

    let runtime = multi(1);
    for round in 0..if cfg!(miri) { 20 } else { 20_000 } {
        let task = runtime.spawn(async move { round });
        let (abort, metrics) = (task.abort_handle(), runtime.metrics());
        let has_ended =
            || if round % 2 == 0 { abort.is_finished() } else { metrics.num_alive_tasks() == 0 };
        while !(0..100).any(|_| has_ended()) {
            std::thread::yield_now();
        }
        assert_eq!(task.now_or_never().expect("it has ended").unwrap(), round);
    }
}
