use std::sync::mpsc;

use tokaido::net::TcpListener;
use tokaido::runtime::{Builder, is_rt_shutdown_err};
use tokaido::sync::oneshot;
use tokaido::task::{block_in_place, yield_now};
use tokaido::time::sleep;

use crate::support::*;

#[test]
fn shutdown_drops_every_task_whatever_it_is_doing() {
    for runtime in each_runtime() {
        let drops = Counter::default();
        for n in 0..900 {
            let guard = drops.on_drop();
            runtime.spawn(async move {
                if n % 3 == 0 {
                    loop {
                        yield_now().await;
                    }
                }
                if n % 3 == 1 {
                    sleep(PATIENCE).await;
                }
                hold(guard).await;
            });
        }
        runtime.block_on(async { sleep(ms(1)).await });
        drop(runtime);
        assert_eq!(drops.get(), 900);
    }
}

#[test]
fn a_task_that_is_spawned_during_or_after_shutdown_is_cancelled() {
    for runtime in each_runtime() {
        let (handle, drops) = (runtime.handle().clone(), Counter::default());
        let counter = drops.clone();
        runtime.spawn(hold(OnDrop(move || drop(tokaido::spawn(hold(counter.on_drop()))))));
        drop(runtime);
        assert_eq!(drops.get(), 1);

        let _entered = handle.enter();
        for task in [tokaido::spawn(async {}), tokaido::task::spawn_blocking(|| {})] {
            assert!(futures::executor::block_on(task).unwrap_err().is_cancelled());
        }
    }
}

#[test]
fn wakes_from_other_threads_may_race_with_shutdown() {
    for round in 0..100 {
        let (runtime, drops) =
            (if round % 2 == 0 { single() } else { multi(2) }, Counter::default());
        let wait = |_| {
            let ((sender, receiver), guard) = (oneshot::channel(), drops.on_drop());
            runtime.spawn(async move { (receiver.await, hold(guard).await) });
            sender
        };
        let senders: Vec<_> = (0..50).map(wait).collect();
        runtime.block_on(yield_now());
        let waker =
            std::thread::spawn(|| senders.into_iter().for_each(|sender| _ = sender.send(())));
        drop(runtime);
        assert_eq!(drops.get(), 50);
        waker.join().unwrap();
    }
}

#[test]
fn timers_and_sockets_report_that_their_runtime_is_gone() {
    for runtime in each_runtime() {
        let (listener, timer) = runtime.block_on(async {
            let mut timer = Box::pin(sleep(PATIENCE));
            assert!(futures::poll!(&mut timer).is_pending());
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), timer)
        });
        let handle = runtime.handle().clone();
        drop(runtime);
        assert!(is_rt_shutdown_err(&single().block_on(listener.accept()).unwrap_err()));
        assert!(panic_of(|| handle.block_on(timer)).contains("it is being shutdown"));
    }
}

#[test]
fn a_task_inside_block_in_place_holds_up_no_other_and_is_dropped_last() {
    let (runtime, drops) = (multi(1), Counter::default());
    let (started, has_started) = mpsc::channel();
    let (counter, guard) = (drops.clone(), drops.on_drop());
    runtime.spawn(hold(drops.on_drop()));
    runtime.spawn(async move {
        block_in_place(|| (started.send(()), wait_until(|| counter.get() == 1))).0.unwrap();
        hold(guard).await;
    });
    has_started.recv().unwrap();
    drop(runtime);
    assert_eq!(drops.get(), 2);
}

#[test]
fn the_drop_waits_for_blocking_tasks_and_thread_hooks() {
    let (events, stops) = (Counter::default(), Counter::default());
    let counter = stops.clone();
    let runtime = Builder::new_multi_thread()
        .worker_threads(2)
        .on_thread_stop(move || _ = counter.add())
        .build()
        .unwrap();
    let counter = events.clone();
    runtime.spawn_blocking(move || (std::thread::sleep(ms(30)), counter.add()));
    drop(runtime);
    assert_eq!((events.get(), stops.get()), (1, 3));
}

#[test]
fn shutdown_timeout_leaves_a_blocking_task_behind() {
    for runtime in each_runtime() {
        let (release, wait) = mpsc::channel();
        let task = runtime.spawn_blocking(move || wait.recv());
        runtime.shutdown_timeout(ms(5));
        release.send(8).unwrap();
        assert_eq!(futures::executor::block_on(task).unwrap(), Ok(8));
    }
}

#[test]
fn a_runtime_that_is_dropped_in_async_code_waits_for_writes_only() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let runtime = Builder::new_multi_thread().max_blocking_threads(1).build().unwrap();
    let (release, wait) = mpsc::channel::<()>();
    runtime.block_on(async {
        let mut file = tokaido::fs::File::from_std(std::fs::File::create(&path).unwrap());
        // The write is queued behind a job that outlasts the runtime.
        tokaido::task::spawn_blocking(move || wait.recv());
        tokaido::io::AsyncWriteExt::write_all(&mut file, b"accepted").await.unwrap();
    });
    single().block_on(async { drop(runtime) });
    assert_eq!(std::fs::read(&path).unwrap(), b"accepted");
    drop(release);
}

#[test]
fn a_runtime_may_be_dropped_on_one_of_its_own_threads() {
    for blocking in [false, true] {
        let (runtime, drops) = (multi(2), Counter::default());
        runtime.spawn(hold(drops.on_drop()));
        let handle = runtime.handle().clone();
        let task = if blocking {
            handle.spawn_blocking(|| drop(runtime))
        } else {
            handle.spawn(async { drop(runtime) })
        };
        futures::executor::block_on(task).unwrap();
        wait_until(|| drops.get() == 1);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_runtime_leaves_no_thread_or_descriptor_behind() {
    crate::isolate::alone(|| {
        let count = || {
            ["task", "fd"]
                .map(|kind| std::fs::read_dir(format!("/proc/self/{kind}")).unwrap().count())
        };
        let listen = |runtime: &tokaido::runtime::Runtime| {
            let kind = tokaido::signal::unix::SignalKind::user_defined1();
            runtime.block_on(async { tokaido::signal::unix::signal(kind).map(drop) }).unwrap();
        };
        // The handlers' sockets stay for the life of the process.
        listen(&single());
        let before = count();
        for runtime in each_runtime() {
            listen(&runtime);
            runtime.spawn(async {
                hold((TcpListener::bind("127.0.0.1:0").await, sleep(PATIENCE).await)).await
            });
            runtime.block_on(runtime.spawn_blocking(|| {})).unwrap();
        }
        wait_until(|| count() == before);
    });
}

#[test]
fn each_worker_has_parked_by_the_end_however_late_it_began() {
    for _ in 0..20 {
        let runtime = Builder::new_multi_thread().worker_threads(8).build().unwrap();
        let metrics = runtime.metrics();
        drop(runtime);
        assert!((0..8).all(|worker| metrics.worker_park_count(worker) > 0));
    }
}
