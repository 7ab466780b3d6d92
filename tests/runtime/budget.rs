//! Code that polls a future again as soon as its waker is woken.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

use tokaido::runtime::Runtime;
use tokaido::task::coop::consume_budget;
use tokaido::task::yield_now;

use crate::support::*;

type Child = Pin<Box<dyn Future<Output = ()> + Send>>;

struct ChildWaker {
    is_woken: AtomicBool,
    parent: Waker,
}

impl Wake for ChildWaker {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, SeqCst);
        self.parent.wake_by_ref();
    }
}

/// Joins `children`, and returns `Pending` only when none of them is woken.
async fn join_eagerly(children: Vec<Child>) {
    let parent = poll_fn(|cx| Poll::Ready(cx.waker().clone())).await;
    let waker = || Arc::new(ChildWaker { is_woken: true.into(), parent: parent.clone() });
    let mut children: Vec<_> = children.into_iter().map(|child| (child, waker())).collect();
    poll_fn(|_| {
        while let Some(index) = children.iter().position(|it| it.1.is_woken.swap(false, SeqCst)) {
            let (child, waker) = &mut children[index];
            if child.as_mut().poll(&mut Context::from_waker(&waker.clone().into())).is_ready() {
                drop(children.swap_remove(index));
            }
        }
        if children.is_empty() { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

/// Runs a future of `make` as the main one and as a task, on each kind of runtime.
fn everywhere<F: Future<Output = ()> + Send + 'static>(make: impl Fn(&Runtime) -> F) {
    for runtime in [single(), multi(1)] {
        runtime.block_on(make(&runtime));
        runtime.block_on(runtime.spawn(make(&runtime))).unwrap();
    }
}

#[test]
fn an_eager_combinator_finishes_more_than_a_budget_of_work() {
    let done = Counter::default();
    everywhere(|_| {
        let child = |done: Counter| async move { (consume_budget().await, done.add()).0 };
        join_eagerly((0..1000).map(|_| Box::pin(child(done.clone())) as Child).collect())
    });
    assert_eq!(done.get(), 4000);
}

#[test]
fn an_eager_combinator_with_an_endless_child_lets_other_tasks_run() {
    everywhere(|_| async {
        let other = tokaido::spawn(async {});
        let is_done = Arc::new(move || other.is_finished());
        let also_done = Arc::clone(&is_done);
        let spends = async move {
            while !is_done() {
                consume_budget().await;
            }
        };
        let yields = async move {
            while !also_done() {
                yield_now().await;
            }
        };
        join_eagerly(vec![Box::pin(spends), Box::pin(yields)]).await;
    });
}

#[test]
fn another_executor_inside_a_poll_finishes() {
    everywhere(|_| async {
        let (sender, mut receiver) = tokaido::sync::mpsc::unbounded_channel();
        (0..100_000_u64).for_each(move |n| sender.send(n).unwrap());
        let sum = futures::executor::block_on(async {
            let mut sum = 0;
            while let Some(n) = receiver.recv().await {
                sum += n;
                if n % 100 == 0 {
                    yield_now().await;
                }
            }
            sum
        });
        assert_eq!(sum, 4_999_950_000);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_thread_that_looks_on_does_not_outlive_the_runtime() {
    crate::isolate::alone(|| {
        let is_there = || {
            let mut tasks = std::fs::read_dir("/proc/self/task").unwrap();
            // A thread that has been joined may be listed a moment longer, but has no memory.
            tasks.any(|task| {
                let status = std::fs::read_to_string(task.unwrap().path().join("status"));
                status.is_ok_and(|it| it.contains("tokaido-defer") && it.contains("VmSize"))
            })
        };
        let runtime = single();
        runtime.block_on(join_eagerly(
            (0..1000).map(|_| Box::pin(consume_budget()) as Child).collect(),
        ));
        std::thread::sleep(ms(2));
        drop(runtime);
        assert!(!is_there());
    });
}
