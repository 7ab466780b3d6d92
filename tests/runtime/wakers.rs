//! Wakers are user code: they may call back into what wakes or drops them.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};

use futures::FutureExt;
use tokaido::net::UdpSocket;
use tokaido::time::sleep;

use crate::reentrant::Reentrant;
use crate::support::*;

/// Has a waker that calls `reenter` replaced, cancelled and woken. Under a lock, that would hang.
async fn is_never_run_under_a_lock(
    wait: impl AsyncFn(),
    wake: impl AsyncFnOnce(),
    reenter: impl Fn() + Send + Sync + 'static,
) {
    let reenter: Arc<dyn Fn() + Send + Sync> = Arc::new(reenter);
    let waker = || Waker::from(Arc::new(Reentrant(reenter.clone())));
    let (mut cancelled, mut woken) = (Box::pin(wait()), Box::pin(wait()));
    for _ in 0..2 {
        assert!(cancelled.poll_unpin(&mut Context::from_waker(&waker())).is_pending());
    }
    drop(cancelled);
    assert!(woken.poll_unpin(&mut Context::from_waker(&waker())).is_pending());
    wake().await;

    let start = std::time::Instant::now();
    while Arc::strong_count(&reenter) > 1 {
        assert!(start.elapsed() < PATIENCE, "a waker was neither woken nor dropped");
        sleep(ms(1)).await;
    }
}

#[cfg(feature = "test-util")]
#[tokaido::test(start_paused = true)]
async fn a_waker_may_arm_a_timer() {
    use tokaido::time::{Instant, sleep_until};

    let deadline = Instant::now() + ms(5);
    is_never_run_under_a_lock(
        async || sleep_until(deadline).await,
        async || {},
        || assert!(sleep(PATIENCE).now_or_never().is_none()),
    )
    .await;
}

#[tokaido::test]
async fn a_waker_may_wait_for_the_socket_and_open_another() {
    let socket = Arc::new(UdpSocket::bind("127.0.0.1:0").await.unwrap());
    let inner = socket.clone();
    is_never_run_under_a_lock(
        async || socket.readable().await.unwrap(),
        async || drop(socket.send_to(&[0], socket.local_addr().unwrap()).await),
        move || {
            drop(inner.readable().now_or_never());
            UdpSocket::bind("127.0.0.1:0").now_or_never().unwrap().unwrap();
        },
    )
    .await;
}

#[tokaido::test]
async fn a_waker_may_abort_the_task_that_it_waits_for_and_spawn_another() {
    let task = tokaido::spawn(hold(()));
    let (abort, inner) = (task.abort_handle(), task.abort_handle());
    let task = Mutex::new(Some(task));
    is_never_run_under_a_lock(
        async || drop(poll_fn(|cx| task.lock().unwrap().as_mut().unwrap().poll_unpin(cx)).await),
        async || {
            abort.abort();
            while !abort.is_finished() {
                sleep(ms(1)).await;
            }
            // The handle wakes its waker by reference, and keeps it.
            drop(task.lock().unwrap().take());
        },
        move || {
            inner.abort();
            tokaido::spawn(async {});
        },
    )
    .await;
}
