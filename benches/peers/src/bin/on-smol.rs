//! The workloads on smol, behind as much of tokio's API as they use.

extern crate self as tokio;

#[path = "../../../workloads/blocking.rs"]
mod blocking;
#[path = "../../../workloads/common.rs"]
mod common;
#[path = "../../../workloads/idle_sockets.rs"]
mod idle_sockets;
#[path = "../../../workloads/memory.rs"]
mod memory;
#[path = "../../../workloads/mpsc.rs"]
mod mpsc;
#[path = "../../../workloads/mutex.rs"]
mod mutex;
#[path = "../../../workloads/rwlock.rs"]
mod rwlock;
#[path = "../../../workloads/tasks.rs"]
mod tasks;
#[path = "../../../workloads/tcp.rs"]
mod tcp;
#[path = "../../../workloads/timers.rs"]
mod timers;
#[path = "../../../workloads/udp.rs"]
mod udp;

use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use smol::{Executor, Task, fs, io};

static EXECUTOR: Executor<'_> = Executor::new();

fn main() {
    let groups = [
        tasks::ALL,
        mpsc::ALL,
        mutex::ALL,
        rwlock::ALL,
        timers::ALL,
        tcp::ALL,
        idle_sockets::ALL,
        udp::ALL,
        blocking::ALL,
        memory::ALL,
    ];
    harness::run(&groups, |workers| {
        for _ in 0..workers {
            std::thread::spawn(|| smol::block_on(EXECUTOR.run(std::future::pending::<()>())));
        }
        runtime::Runtime
    });
}

fn spawn<F: Future<Output: Send> + Send + 'static>(future: F) -> JoinHandle<F::Output> {
    JoinHandle(Some(EXECUTOR.spawn(future)))
}

/// A task that is detached when it is dropped.
struct JoinHandle<T>(Option<Task<T>>);

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, Infallible>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let output = std::task::ready!(Pin::new(self.0.as_mut().unwrap()).poll(cx));
        self.0 = None;
        Poll::Ready(Ok(output))
    }
}

impl<T> Drop for JoinHandle<T> {
    fn drop(&mut self) {
        if let Some(task) = self.0.take() {
            task.detach();
        }
    }
}

mod runtime {
    pub struct Runtime;

    impl Runtime {
        pub fn block_on<F: Future>(&self, future: F) -> F::Output {
            smol::block_on(future)
        }
    }
}

mod task {
    pub use smol::future::yield_now;

    pub(crate) fn spawn_blocking<T: Send + 'static>(
        f: impl FnOnce() -> T + Send + 'static,
    ) -> crate::JoinHandle<T> {
        crate::JoinHandle(Some(smol::unblock(f)))
    }
}

mod time {
    use std::time::Duration;

    pub fn sleep(duration: Duration) -> smol::Timer {
        smol::Timer::after(duration)
    }

    pub async fn timeout<F: Future>(duration: Duration, future: F) -> Option<F::Output> {
        let timer = sleep(duration);
        let elapse = async {
            timer.await;
            None
        };
        smol::future::or(async { Some(future.await) }, elapse).await
    }
}

mod sync {
    pub use smol::lock::{Mutex, RwLock};

    pub mod mpsc {
        use smol::channel;

        pub struct Receiver<T>(channel::Receiver<T>);

        impl<T> Receiver<T> {
            pub async fn recv(&mut self) -> Option<T> {
                self.0.recv().await.ok()
            }
        }

        pub fn channel<T>(capacity: usize) -> (channel::Sender<T>, Receiver<T>) {
            let (sender, receiver) = channel::bounded(capacity);
            (sender, Receiver(receiver))
        }
    }
}

mod net {
    pub use smol::net::{TcpListener, TcpStream, UdpSocket, unix::UnixStream};
}
