//! Signals and their relays belong to the process, so these tests take turns.

use std::os::unix::thread::JoinHandleExt;
use std::pin::pin;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use futures::FutureExt;
use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::runtime::{Builder, Runtime};
use tokaido::signal::unix::{Signal, SignalKind, signal};

const USR1: SignalKind = SignalKind::user_defined1();
const USR2: SignalKind = SignalKind::user_defined2();

/// Runs `test` in its turn, and fails it if it hangs.
fn in_turn(test: impl FnOnce() + Send + 'static) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let (running, ended) = mpsc::channel::<()>();
    let thread = thread::spawn(move || {
        let _running = running;
        test();
    });
    let end = ended.recv_timeout(Duration::from_secs(120));
    assert_eq!(end, Err(mpsc::RecvTimeoutError::Disconnected), "the test hangs");
    thread.join().unwrap();
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn listen(runtime: &Runtime, kind: SignalKind) -> Signal {
    let _context = runtime.enter();
    signal(kind).unwrap()
}

/// Returns once the handler has run.
fn raise(kind: SignalKind) {
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { libc::raise(kind.into()) }, 0);
}

/// Raises `kind` once `wait` is pending, so that it takes a wake to end it.
async fn woken_by<T>(kind: SignalKind, wait: impl Future<Output = T>) -> T {
    let mut wait = pin!(wait);
    assert!(futures::poll!(&mut wait).is_pending());
    let mut raised = false;
    std::future::poll_fn(|cx| {
        let poll = wait.as_mut().poll(cx);
        if !std::mem::replace(&mut raised, true) {
            raise(kind);
        }
        poll
    })
    .await
}

#[test]
fn arrivals_before_a_receive_count_as_one() {
    in_turn(|| {
        let runtime = runtime();
        let mut stream = listen(&runtime, USR1);
        // More than the handler's socket holds.
        (0..5_000).for_each(|_| raise(USR1));
        runtime.block_on(async {
            assert_eq!(stream.recv().await, Some(()));
            assert_eq!(woken_by(USR1, stream.recv()).await, Some(()));
        });
    });
}

#[test]
fn a_listener_gets_neither_delivered_arrivals_nor_other_kinds() {
    in_turn(|| {
        let runtime = runtime();
        let (mut early, mut other) = (listen(&runtime, USR1), listen(&runtime, USR2));
        raise(USR1);
        runtime.block_on(async {
            assert_eq!(early.recv().await, Some(()));
            let mut late = signal(USR1).unwrap();
            tokaido::time::sleep(Duration::from_millis(5)).await;
            assert_eq!((late.recv().now_or_never(), other.recv().now_or_never()), (None, None));
        });
    });
}

#[test]
fn an_arrival_between_two_listeners_reaches_the_second() {
    in_turn(|| {
        runtime().block_on(async {
            drop(signal(USR1).unwrap());
            raise(USR1);
            assert_eq!(signal(USR1).unwrap().recv().await, Some(()));
        });
    });
}

#[test]
fn every_listener_on_every_runtime_is_woken() {
    in_turn(|| {
        let (waiting, all_waiting) = mpsc::channel();
        let threads: Vec<_> = std::iter::repeat_n(waiting, 4)
            .map(|waiting| {
                thread::spawn(move || {
                    runtime().block_on(async {
                        let (mut a, mut b) = (signal(USR1).unwrap(), signal(USR1).unwrap());
                        futures::join!(a.recv(), b.recv(), async move { drop(waiting) })
                    })
                })
            })
            .collect();
        all_waiting.iter().for_each(|()| {});
        raise(USR1);
        for thread in threads {
            assert_eq!(thread.join().unwrap(), (Some(()), Some(()), ()));
        }
    });
}

#[test]
fn a_stream_works_on_another_runtime_while_its_own_is_idle_or_gone() {
    in_turn(|| {
        let first = runtime();
        let mut stream = listen(&first, USR1);
        assert_eq!(runtime().block_on(woken_by(USR1, stream.recv())), Some(()));
        drop(first);
        assert_eq!(runtime().block_on(woken_by(USR1, stream.recv())), Some(()));
    });
}

#[test]
fn a_stream_works_under_a_foreign_executor() {
    // The global runtime would go on passing signals on, beside each later test's own.
    crate::isolate::alone(|| {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let mut stream = listen(&runtime, USR1);
        assert_eq!(futures::executor::block_on(woken_by(USR1, stream.recv())), Some(()));
    });
}

#[test]
fn ctrl_c_completes_on_sigint() {
    in_turn(|| {
        runtime().block_on(woken_by(SignalKind::interrupt(), tokaido::signal::ctrl_c())).unwrap();
    });
}

#[test]
fn a_signal_that_cannot_be_handled_is_refused_by_number() {
    in_turn(|| {
        let runtime = runtime();
        let _context = runtime.enter();
        for number in [-1, 0, libc::SIGKILL, libc::SIGSTOP, libc::SIGSEGV] {
            let error = signal(number.into()).unwrap_err();
            assert_eq!(error.to_string(), format!("Refusing to register signal {number}"));
        }
        assert!(signal(SignalKind::from_raw(100_000)).is_err());
    });
}

#[test]
fn a_storm_disturbs_neither_timers_nor_sockets_nor_other_signals() {
    in_turn(|| {
        let runtime = runtime();
        let mut storm = listen(&runtime, USR1);
        let worker = thread::spawn(move || {
            runtime.block_on(async {
                let (mut a, mut b) = tokaido::net::UnixStream::pair().unwrap();
                let mut other = signal(USR2).unwrap();
                for round in 0..100 {
                    assert_eq!(storm.recv().await, Some(()));
                    let start = std::time::Instant::now();
                    tokaido::time::sleep(Duration::from_millis(1)).await;
                    assert!(start.elapsed() >= Duration::from_millis(1));
                    assert_eq!(
                        futures::try_join!(a.read_u8(), b.write_u8(round)).unwrap().0,
                        round
                    );
                    assert_eq!(woken_by(USR2, other.recv()).await, Some(()));
                }
            });
        });
        while !worker.is_finished() {
            // SAFETY: the thread has not been joined, so its id is valid.
            unsafe { libc::pthread_kill(worker.as_pthread_t() as _, libc::SIGUSR1) };
            thread::sleep(Duration::from_micros(20));
        }
        worker.join().unwrap();
    });
}
