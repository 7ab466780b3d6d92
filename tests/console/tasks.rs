use std::future::{pending, poll_fn};
use std::hint::black_box;
use std::task::{Poll, Waker};

use tokaido::sync::oneshot;
use tokaido::task::coop::consume_budget;
use tokaido::task::{Builder, JoinHandle, JoinSet, LocalSet, yield_now};

use crate::recorder::record;

pub fn spawn<F: Future<Output: Send> + Send + 'static>(name: &str, f: F) -> JoinHandle<F::Output> {
    Builder::new().name(name).spawn(f).unwrap()
}

#[test]
fn a_task_has_a_span_until_its_future_is_dropped() {
    record(async |recorder| {
        let (task, line) = (Builder::new().name("clerk").spawn(pending::<()>()).unwrap(), line!());
        yield_now().await;
        let span = recorder.task("task.name", "clerk");
        assert_eq!([span.get("kind"), span.get("loc.file")], ["task", file!()]);
        assert_eq!(span.get("loc.line"), line.to_string());
        assert_eq!(span.get("task.id"), task.id().to_string());
        assert!(span.is_open() && span.entries == 1);

        task.abort();
        yield_now().await;
        assert!(!recorder.task("task.name", "clerk").is_open(), "its handle keeps it open");
    });
}

#[test]
fn each_way_to_run_a_future_has_its_kind() {
    record(async |recorder| {
        assert_eq!(recorder.task("kind", "block_on").entries, 1);
        let set = LocalSet::new();
        set.spawn_local(async {});
        assert_eq!(recorder.task("kind", "local").get("loc.file"), file!());
    });
    record(async |recorder| {
        // The job ends with the test, since the recorder follows one thread only.
        let bytes = [0_u8; 24];
        let stopped = tokaido::runtime::Runtime::new().unwrap();
        let handle = stopped.handle().clone();
        stopped.shutdown_background();
        handle.spawn_blocking(move || black_box(bytes));
        let span = recorder.task("kind", "blocking");
        assert_eq!([span.get("size.bytes"), span.get("loc.file")], ["24", file!()]);
        assert!(span.get("fn").contains("each_way_to_run_a_future"));
    });
}

#[test]
fn a_boxed_future_is_listed_with_both_sizes_and_the_next_with_one() {
    record(async |recorder| {
        let bytes = [0_u8; 20_000];
        let large = async move { black_box(bytes).len() };
        let size = size_of_val(&large).to_string();
        let id = JoinSet::new().spawn(large).id();
        let span = recorder.task("task.id", &id.to_string());
        assert_eq!(span.get("original_size.bytes"), size);
        assert_eq!(span.get("size.bytes"), size_of::<usize>().to_string());

        spawn("small", async {});
        assert_eq!(recorder.task("task.name", "small").get("original_size.bytes"), "");
    });
}

#[test]
fn only_the_wakers_that_futures_keep_are_counted() {
    record(async |recorder| {
        let (sender, receiver) = oneshot::channel::<()>();
        let inner = spawn("waits", receiver);
        let _abort = inner.abort_handle();
        let outer = spawn("joins", inner);
        let _lost = spawn("lost", pending::<()>());
        yield_now().await;
        let counts = |name| {
            let span = recorder.task("task.name", name);
            (span.wakers, span.wakes)
        };
        assert_eq!(["waits", "joins", "lost"].map(counts), [(1, 0), (1, 0), (0, 0)]);

        drop(sender);
        outer.await.unwrap().unwrap().unwrap_err();
        assert_eq!(["waits", "joins"].map(counts), [(0, 1), (0, 1)]);
    });
}

#[test]
fn a_yield_is_a_wake_but_no_self_wake() {
    record(async |recorder| {
        let polite = async {
            yield_now().await;
            for _ in 0..200 {
                consume_budget().await;
            }
        };
        let mut polls = 0;
        let restless = poll_fn(move |cx| {
            polls += 1;
            if polls > 2 { Poll::Ready(()) } else { (cx.waker().wake_by_ref(), Poll::Pending).1 }
        });
        spawn("polite", polite).await.unwrap();
        spawn("restless", restless).await.unwrap();
        let counts = ["polite", "restless"].map(|name| recorder.task("task.name", name));
        assert_eq!(counts.map(|span| (span.wakes, span.self_wakes)), [(2, 0), (2, 2)]);
    });
}

#[test]
fn a_waker_may_outlive_its_task_and_its_runtime() {
    let mut kept: Option<Waker> = None;
    record(async |_| {
        kept = spawn("brief", poll_fn(|cx| Poll::Ready(cx.waker().clone()))).await.ok();
    });
    let waker = kept.unwrap();
    let copy = waker.clone();
    assert!(copy.will_wake(&waker));
    waker.wake_by_ref();
    drop(waker);
    std::thread::spawn(|| copy.wake()).join().unwrap();
}
