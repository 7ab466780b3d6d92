use std::future::{pending, poll_fn};
use std::hint::black_box;
use std::pin::{Pin, pin};
use std::sync::{Arc, mpsc as std_mpsc};
use std::task::Poll;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt, poll};
use tokaido::io::AsyncReadExt;
use tokaido::net::{TcpListener, UdpSocket};
use tokaido::runtime::dump::{Trace, trace_with};
use tokaido::runtime::{Builder, Dump, Handle, Runtime};
use tokaido::sync::{Barrier, Mutex, Notify, broadcast, mpsc, oneshot, watch};
use tokaido::task::{Id, block_in_place, yield_now};
use tokaido::time::sleep;
use tokaido::{join, select, spawn};

const HOUR: Duration = Duration::from_secs(3600);

fn pool() -> Runtime {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap()
}

fn solo() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn trace_of(dump: &Dump, id: Id) -> &Trace {
    dump.tasks().iter().find(|task| task.id() == id).expect("the task is in the dump").trace()
}

fn ids(dump: &Dump) -> Vec<Id> {
    dump.tasks().iter().map(|task| task.id()).collect()
}

#[inline(never)]
async fn outer_step(future: impl Future) {
    black_box(inner_step(future)).await;
}

#[inline(never)]
async fn inner_step(future: impl Future) {
    black_box(future).await;
}

#[test]
fn a_trace_leads_from_the_task_through_its_functions_to_what_it_waits_for() {
    for runtime in [solo(), pool()] {
        let busy = runtime.spawn(outer_step(async {
            loop {
                yield_now().await;
            }
        }));
        let dump = runtime.block_on(runtime.handle().dump());
        let text = trace_of(&dump, busy.id()).to_string();
        assert!(text.starts_with("╼ console::dump::outer_step"), "{text}");
        let places = ["outer_step", "inner_step", "::yield_now"].map(|name| text.find(name));
        assert!(places.is_sorted() && !text.contains("Harness"), "{text}");
    }
}

#[test]
fn each_kind_of_wait_leaves_one_stack() {
    let waits: Vec<Pin<Box<dyn Future<Output = ()> + Send>>> = vec![
        sleep(HOUR).boxed(),
        async { Notify::new().notified().await }.boxed(),
        async { _ = Barrier::new(2).wait().await }.boxed(),
        async { _ = Mutex::new(()).lock().await }.boxed(),
        async { _ = oneshot::channel::<()>().1.await }.boxed(),
        async { _ = mpsc::channel::<()>(1).1.recv().await }.boxed(),
        async { _ = watch::channel(()).1.changed().await }.boxed(),
        async { _ = broadcast::channel::<()>(1).1.recv().await }.boxed(),
        async { _ = spawn(async {}).await }.boxed(),
        async { _ = tokaido::io::duplex(1).0.read_u8().await }.boxed(),
    ];
    solo().block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let io = [
            async move { _ = listener.accept().await }.boxed(),
            async move { _ = socket.readable().await }.boxed(),
        ];
        let tasks: Vec<_> = waits.into_iter().chain(io).map(|it| spawn(inner_step(it))).collect();
        let dump = Handle::current().dump().await;
        for (index, task) in tasks.iter().enumerate() {
            let trace = trace_of(&dump, task.id());
            assert_eq!(trace.resolve_backtraces().len(), 1, "wait {index}: {trace}");
            assert!(trace.to_string().contains("inner_step"), "wait {index}: {trace}");
        }
    });
}

#[test]
fn the_branches_of_select_and_join_are_drawn_as_one_tree() {
    solo().block_on(async {
        let task = spawn(async {
            let both = async { join!(inner_step(sleep(HOUR)), outer_step(sleep(HOUR))) };
            select! { _ = both => {}, () = sleep(HOUR) => {} }
        });
        let dump = Handle::current().dump().await;
        let (trace, text) = (trace_of(&dump, task.id()), trace_of(&dump, task.id()).to_string());
        assert_eq!(trace.resolve_backtraces().len(), 3, "{text}");
        assert_eq!(text.lines().filter(|line| line.starts_with('╼')).count(), 1, "{text}");
        assert_eq!(text.matches("├╼").count(), 2, "{text}");
    });
}

#[test]
fn tasks_lose_no_message_and_no_wake_to_dumps_that_overlap() {
    let runtime = pool();
    let (sender, mut receiver) = mpsc::channel(1);
    let sends: FuturesUnordered<_> = (0..2000_u64)
        .map(|number| {
            let sender = sender.clone();
            async move { sender.send(number).await.unwrap() }
        })
        .collect();
    drop(sender);
    runtime.spawn(sends.count());
    let sum = runtime.spawn(async move {
        let mut sum = 0;
        while let Some(number) = receiver.recv().await {
            sum += number;
        }
        sum
    });
    runtime.block_on(async {
        for _ in 0..20 {
            join!(runtime.handle().dump(), runtime.handle().dump());
        }
        assert_eq!(sum.await.unwrap(), 1999 * 1000);
    });
}

#[test]
fn a_task_that_dumps_is_in_its_own_dump() {
    let runtime = pool();
    let task = runtime.spawn(async { (tokaido::task::id(), Handle::current().dump().await) });
    let (id, dump) = runtime.block_on(task).unwrap();
    assert!(trace_of(&dump, id).to_string().contains("Handle>::dump"));
}

#[test]
fn tasks_that_end_panic_or_block_are_left_out() {
    let runtime = pool();
    let when_traced =
        || poll_fn(|_| if Handle::is_tracing() { Poll::Ready(()) } else { Poll::Pending });
    let (release, released) = std_mpsc::channel::<()>();
    let waits = runtime.spawn(pending::<()>());
    runtime.spawn(when_traced());
    runtime.spawn(when_traced().map(|()| std::panic::resume_unwind(Box::new(()))));
    let blocks = runtime.spawn(when_traced().map(move |()| {
        block_in_place(|| {
            Handle::current().block_on(yield_now());
            released.recv().unwrap_err();
        });
    }));
    for _ in 0..2 {
        assert_eq!(ids(&runtime.block_on(runtime.handle().dump())), [waits.id()]);
    }
    drop(release);
    runtime.block_on(blocks).unwrap();
}

#[test]
fn a_stuck_task_holds_up_the_dump_and_nothing_else() {
    let runtime = pool();
    let gate = Arc::new(std::sync::Barrier::new(2));
    let stuck = runtime.spawn({
        let gate = gate.clone();
        async move { (gate.wait(), gate.wait(), pending::<()>().await) }
    });
    gate.wait();
    runtime.block_on(async {
        let mut dump = pin!(runtime.handle().dump());
        assert!(poll!(&mut dump).is_pending());
        spawn(yield_now()).await.unwrap();
        gate.wait();
        assert_eq!(ids(&dump.await), [stuck.id()]);
    });
}

#[test]
fn a_dump_ends_when_nobody_runs_the_runtime_or_it_shuts_down() {
    let runtime = solo();
    let handle = runtime.handle().clone();
    runtime.spawn(pending::<()>());
    assert_eq!(ids(&handle.dump().now_or_never().unwrap()), []);

    let mut dump = pin!(handle.dump());
    assert!(runtime.block_on(async { poll!(&mut dump).is_pending() }));
    drop(runtime);
    assert_eq!(ids(&dump.now_or_never().unwrap()), []);
}

#[test]
fn a_captured_stack_ends_at_the_root() {
    let mut work = pin!(Trace::root(inner_step(yield_now())));
    let (poll, trace) = Trace::capture(|| work.as_mut().now_or_never());
    let stacks = trace.resolve_backtraces();
    let outermost = stacks[0].frames().last().unwrap().symbols().last().unwrap();
    assert!(
        poll.is_none() && outermost.name_demangled().unwrap().contains("inner_step"),
        "{trace}"
    );
}

#[test]
fn a_captured_future_does_no_work_and_is_woken_afterwards() {
    let (sender, receiver) = oneshot::channel();
    sender.send(7).unwrap();
    let mut set: FuturesUnordered<_> = [receiver].into_iter().collect();
    solo().block_on(async {
        let mut roots = Vec::new();
        let capture = poll_fn(|cx| {
            let on_leaf = |meta: &tokaido::runtime::dump::TraceMeta| roots.push(meta.root_addr);
            Poll::Ready(trace_with(|| set.poll_next_unpin(cx), on_leaf))
        });
        assert!(Trace::root(capture).await.is_pending());
        assert!(matches!(roots[..], [Some(_)]), "{roots:?}");
        assert_eq!(set.next().await, Some(Ok(7)));
    });
}
