//! Panics in the user's code, threads that the system refuses, and shutdown in the midst of both.

use std::future::pending;
use std::panic::panic_any;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, RawWaker, RawWakerVTable, Wake, Waker};

use tokaido::net::UdpSocket;
use tokaido::runtime::{Builder, Runtime};
use tokaido::sync::{Notify, broadcast, mpsc, oneshot};
use tokaido::time::sleep;

use crate::support::*;

struct PanickingWaker(Counter);

impl Wake for PanickingWaker {
    fn wake(self: Arc<Self>) {
        self.0.add();
        panic!("in wake");
    }
}

/// A waker with no data, whose `clone` is given. Waking it panics.
macro_rules! bare_waker {
    ($clone:expr) => {{
        static TABLE: RawWakerVTable =
            RawWakerVTable::new($clone, |_| panic!("in wake"), |_| panic!("in wake"), drop);
        #[allow(unsafe_code)]
        // SAFETY: none of the functions follows the pointer.
        unsafe {
            Waker::new(std::ptr::null(), &TABLE)
        }
    }};
}

#[track_caller]
fn assert_works(runtime: &Runtime) {
    let task = runtime.spawn(async { (sleep(ms(1)).await, 7).1 });
    assert_eq!(runtime.block_on(task).unwrap(), 7);
}

fn drop_in_time(runtime: Runtime) {
    let dropping = std::thread::spawn(move || drop(runtime));
    wait_until(|| dropping.is_finished());
    dropping.join().unwrap();
}

#[test]
fn wakers_that_panic_at_shutdown_are_all_woken_and_hang_nothing() {
    for runtime in each_runtime() {
        let wakes = Counter::default();
        let waker = Waker::from(Arc::new(PanickingWaker(wakes.clone())));
        let mut cx = Context::from_waker(&waker);
        let sockets = [(); 2].map(|()| runtime.block_on(UdpSocket::bind("127.0.0.1:0")).unwrap());
        assert!(sockets.iter().all(|socket| socket.poll_recv_ready(&mut cx).is_pending()));
        let mut timer = pin!(sleep(10 * PATIENCE));
        assert!(runtime.block_on(async { timer.as_mut().poll(&mut cx).is_pending() }));
        let mut task = runtime.spawn(pending::<()>());
        assert!(Pin::new(&mut task).poll(&mut cx).is_pending());

        drop_in_time(runtime);
        assert_eq!(wakes.get(), 4);
    }
}

#[test]
fn a_panic_in_the_waker_of_a_socket_kills_no_worker() {
    let (runtime, wakes) = (multi(1), Counter::default());
    let waker = Waker::from(Arc::new(PanickingWaker(wakes.clone())));
    let socket = runtime.block_on(UdpSocket::bind("127.0.0.1:0")).unwrap();
    assert!(socket.poll_recv_ready(&mut Context::from_waker(&waker)).is_pending());
    runtime.block_on(socket.send_to(b"x", socket.local_addr().unwrap())).unwrap();
    wait_until(|| wakes.get() == 1);
    assert_works(&runtime);
}

#[test]
fn a_join_waker_without_data_is_not_taken_for_the_runtimes_own() {
    let runtime = multi(1);
    let waker = bare_waker!(|data| RawWaker::new(data, &TABLE));
    let mut task = runtime.spawn(pending::<()>());
    assert!(Pin::new(&mut task).poll(&mut Context::from_waker(&waker)).is_pending());
    task.abort();
    wait_until(|| task.is_finished());
    assert_works(&runtime);
}

#[test]
fn a_panic_in_the_clone_of_a_waker_leaves_each_future_usable() {
    let runtime = multi(1);
    let _entered = runtime.enter();
    let waker = bare_waker!(|_| panic!("in clone"));
    let ((sender, receiver), (queue, mut inbox)) = (oneshot::channel(), mpsc::channel(1));
    let (socket, notify) =
        (runtime.block_on(UdpSocket::bind("127.0.0.1:0")).unwrap(), Notify::new());
    let (release, released) = oneshot::channel::<()>();
    let mut task = runtime.spawn(released);
    let mut timer = Box::pin(sleep(10 * PATIENCE));
    let mut notified = pin!(notify.notified());
    let mut receiver = pin!(receiver);

    let cx = &mut Context::from_waker(&waker);
    assert_eq!(panic_of(|| Pin::new(&mut task).poll(cx)), "in clone");
    assert_eq!(panic_of(|| timer.as_mut().poll(cx)), "in clone");
    assert_eq!(panic_of(|| notified.as_mut().poll(cx)), "in clone");
    assert_eq!(panic_of(|| receiver.as_mut().poll(cx)), "in clone");
    assert_eq!(panic_of(|| inbox.poll_recv(cx)), "in clone");
    assert_eq!(panic_of(|| socket.poll_recv_ready(cx)), "in clone");

    timer.as_mut().reset(tokaido::time::Instant::now() + ms(2));
    runtime.block_on(async {
        let waits = async {
            tokaido::join!(task, timer, notified, receiver, inbox.recv(), socket.readable())
        };
        let (outputs, ()) = tokaido::join!(biased; waits, async {
            drop(release);
            notify.notify_one();
            sender.send(1).unwrap();
            queue.send(2).await.unwrap();
            socket.send_to(b"x", socket.local_addr().unwrap()).await.unwrap();
        });
        assert!(matches!(outputs, (Ok(Err(_)), (), (), Ok(1), Some(2), Ok(()))));
    });
}

#[test]
fn a_panic_in_the_clone_of_a_message_costs_that_receiver_that_message_only() {
    struct Message(u8, Counter);

    impl Clone for Message {
        fn clone(&self) -> Self {
            assert!(self.1.add() > 0, "in clone");
            Self(self.0, self.1.clone())
        }
    }

    let ((sender, mut unlucky), clones) = (broadcast::channel(2), Counter::default());
    let mut other = sender.subscribe();
    assert!([1, 2].into_iter().all(|n| sender.send(Message(n, clones.clone())).is_ok()));
    assert_eq!(panic_of(|| unlucky.try_recv()), "in clone");
    assert_eq!(unlucky.try_recv().unwrap().0, 2);
    assert_eq!([(); 2].map(|()| other.try_recv().unwrap().0), [1, 2]);
    assert!(sender.is_empty());
}

#[test]
fn a_panic_in_a_blocking_job_or_in_naming_its_thread_loses_no_thread() {
    let runtime = Builder::new_current_thread()
        .max_blocking_threads(1)
        .thread_name_fn(|| panic!("in the name"))
        .build()
        .unwrap();
    let error = runtime.block_on(runtime.spawn_blocking(|| panic!("in the job"))).unwrap_err();
    assert_eq!(error.into_panic().downcast_ref(), Some(&"in the job"));
    assert_eq!(runtime.block_on(runtime.spawn_blocking(|| 7)).unwrap(), 7);
}

#[test]
fn a_panic_in_the_destructor_of_a_panics_payload_kills_no_worker() {
    for runtime in each_runtime() {
        let drops = Counter::default();
        let counter = drops.clone();
        let payload = OnDrop(move || assert!(counter.add() > 0, "in the payload"));
        let (start, started) = oneshot::channel::<()>();
        drop(runtime.spawn(async { started.await.unwrap_or_else(|_| panic_any(payload)) }));
        drop(start);
        while drops.get() == 0 {
            assert_works(&runtime);
        }
        assert_works(&runtime);
    }
}

#[test]
fn a_panic_in_a_hook_of_a_current_thread_runtime_goes_to_block_on_and_loses_no_task() {
    for hook in [Builder::on_thread_park, Builder::on_thread_unpark] {
        let (mut builder, calls) = (Builder::new_current_thread(), Counter::default());
        let panic_once: Box<dyn Fn() + Send + Sync> =
            Box::new(move || assert!(calls.add() > 0, "in the hook"));
        let runtime = hook(&mut builder, panic_once).enable_all().build().unwrap();
        let task = runtime.spawn(async { sleep(ms(5)).await });
        let idle = async {
            loop {
                sleep(ms(5)).await;
            }
        };
        assert_eq!(panic_of(|| runtime.block_on(idle)), "in the hook");
        runtime.block_on(task).unwrap();
    }
}

#[test]
#[cfg(all(unix, target_pointer_width = "64"))]
fn a_job_that_was_counting_on_a_refused_thread_is_cancelled() {
    use std::sync::Barrier;
    use tokaido::task;

    // The name is asked for after the thread has been counted, and before it is refused.
    let meeting = Arc::new(Barrier::new(2));
    let inside = Arc::clone(&meeting);
    let runtime = Builder::new_current_thread()
        .max_blocking_threads(1)
        .thread_stack_size(1 << 60)
        .thread_name_fn(move || (inside.wait(), inside.wait(), String::new()).2)
        .build()
        .unwrap();
    std::thread::scope(|scope| {
        let first = scope.spawn(|| task::Builder::new().spawn_blocking_on(|| {}, runtime.handle()));
        meeting.wait();
        let second = runtime.spawn_blocking(|| {});
        meeting.wait();
        assert!(first.join().unwrap().is_err());
        assert!(second.is_finished());
        assert!(runtime.block_on(second).unwrap_err().is_cancelled());
    });
}

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod under_limits {
    use std::fs;

    use tokaido::io::{AsyncReadExt, AsyncWriteExt};
    use tokaido::net::{TcpListener, TcpStream};
    use tokaido::signal::unix::{SignalKind, signal};
    use tokaido::task;

    use super::*;
    use crate::isolate::{alone, set_limit};

    const STACK: usize = 1 << 30;

    fn with_large_stacks(workers: usize) -> Runtime {
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(workers).thread_stack_size(STACK).enable_all().build().unwrap()
    }

    /// Leaves no room for another large stack, until the result is dropped. No thread may be
    /// starting meanwhile, or there would be no room for anything.
    fn refuse_threads() -> impl Sized {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let size = status.split("VmSize:").nth(1).unwrap().split_whitespace().next().unwrap();
        let room = size.parse::<u64>().unwrap() * 1024 + STACK as u64 / 2;
        let before = set_limit(libc::RLIMIT_AS as _, room);
        OnDrop(move || _ = set_limit(libc::RLIMIT_AS as _, before))
    }

    fn count(kind: &str) -> usize {
        fs::read_dir(format!("/proc/self/{kind}")).unwrap().count()
    }

    #[test]
    fn a_worker_that_cannot_be_replaced_blocks_in_place_and_then_works_on() {
        alone(|| {
            let runtime = with_large_stacks(1);
            let refusal = refuse_threads();
            let task = runtime.spawn(async {
                let queued = tokaido::spawn(async { 3 });
                task::block_in_place(|| 4) + queued.await.unwrap()
            });
            assert_eq!(runtime.block_on(task).unwrap(), 7);
            assert!(task::Builder::new().spawn_blocking_on(|| {}, runtime.handle()).is_err());
            drop(refusal);
            assert_eq!(runtime.block_on(runtime.spawn_blocking(|| 7)).unwrap(), 7);
        });
    }

    #[test]
    fn a_job_waits_for_a_busy_thread_when_another_is_refused() {
        alone(|| {
            let runtime = with_large_stacks(1);
            let (release, released) = std::sync::mpsc::channel::<()>();
            runtime.spawn_blocking(move || released.recv());
            let _refusal = refuse_threads();
            let second = runtime.spawn_blocking(|| 7);
            drop(release);
            assert_eq!(runtime.block_on(second).unwrap(), 7);
        });
    }

    const FAULTS: usize = 7;

    /// Meets one kind of fault. An error ends in a panic, as it would in a careless program.
    async fn meet_fault(kind: usize, listener: Arc<TcpListener>) {
        match kind {
            0 => panic!("in a task"),
            1 => task::block_in_place(std::thread::yield_now),
            2 => task::spawn_blocking(|| panic!("in a job")).await.unwrap(),
            3 => {
                let mut options = tokaido::fs::OpenOptions::new();
                let mut full = options.write(true).open("/dev/full").await.unwrap();
                full.write_all(b"x").await.and(full.flush().await).unwrap();
            }
            4 => {
                let mut signals = signal(SignalKind::user_defined1()).unwrap();
                #[allow(unsafe_code)]
                // SAFETY: the signal has a handler, and the calls take no pointers.
                unsafe {
                    libc::kill(libc::getpid(), libc::SIGUSR1)
                };
                signals.recv().await;
            }
            5 => _ = listener.accept().await.unwrap().0.read_u8().await.unwrap(),
            _ => {
                let stream = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
                stream.set_zero_linger().unwrap();
            }
        }
    }

    /// Starts a task for each kind of fault, which meets it again and again.
    fn start_faults(runtime: &Runtime, rounds: &Counter, drops: &Counter) {
        let listener = Arc::new(runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap());
        for kind in 0..FAULTS {
            let (rounds, listener) = (rounds.clone(), Arc::clone(&listener));
            let guards = (drops.on_drop(), OnDrop(|| panic!("in a destructor")));
            runtime.spawn(async move {
                let _guards = guards;
                loop {
                    _ = tokaido::spawn(meet_fault(kind, Arc::clone(&listener))).await;
                    rounds.add();
                }
            });
        }
    }

    #[test]
    fn shutdown_in_the_midst_of_faults_drops_every_task_and_leaks_nothing() {
        alone(|| {
            // The handlers' sockets stay for the life of the process.
            single().block_on(async { signal(SignalKind::user_defined1()).map(drop) }).unwrap();
            let before = [count("task"), count("fd")];
            for seed in 0..24 {
                let mut random = fastrand::Rng::with_seed(seed);
                let runtime = with_large_stacks(random.usize(1..4));
                let (rounds, drops) = (Counter::default(), Counter::default());
                let report = std::panic::take_hook();
                std::panic::set_hook(Box::new(|_| {}));
                let refusal = random.bool().then(refuse_threads);
                start_faults(&runtime, &rounds, &drops);
                let limit = count("fd") + random.usize(0..6);
                let descriptors = set_limit(libc::RLIMIT_NOFILE as _, limit as _);

                let enough = random.usize(0..2000);
                wait_until(|| rounds.get() >= enough);
                drop(runtime);
                set_limit(libc::RLIMIT_NOFILE as _, descriptors);
                drop(refusal);
                std::panic::set_hook(report);
                assert_eq!(drops.get(), FAULTS, "seed {seed}");
                wait_until(|| [count("task"), count("fd")] == before);
            }
        });
    }
}
