//! The write-ahead log, a storm of interrupts, and the cost of a task.

#![no_std]
#![no_main]

extern crate alloc;

use alloc::vec::Vec;
use core::cell::RefCell;
use core::future::pending;
use core::time::Duration;

use critical_section::Mutex;
use tokaido::sync::{Notify, Semaphore, mpsc, oneshot, watch};
use tokaido::task::yield_now;
use wal_qemu::{Disk, HEAP, board, run};

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    run(async {
        board::print(format_args!("bytes per task: {}", bytes_per_task().await));
        tokaido::fs::set_file_system(Disk::default()).expect("there is a file system already");
        let records = wal::exercise::run("").await.expect("the log failed");
        board::print(format_args!("records recovered: {records}"));
        weather_interrupts().await;
        board::print(format_args!("interrupts delivered: {INTERRUPTS}"));
    })
}

/// The heap that a waiting task takes, besides its future and its output.
async fn bytes_per_task() -> usize {
    const TASKS: usize = 1000;
    let mut tasks = Vec::with_capacity(TASKS);
    let before = HEAP.used();
    tasks.extend((0..TASKS).map(|_| tokaido::spawn(pending::<()>())));
    yield_now().await;
    let bytes = (HEAP.used() - before).div_ceil(TASKS);
    for task in tasks {
        task.abort();
        assert!(task.await.is_err_and(|error| error.is_cancelled()));
    }
    bytes
}

const INTERRUPTS: u32 = 2000;

static PERMITS: Semaphore = Semaphore::const_new(0);
static TICK: Notify = Notify::const_new();
static SENDERS: Mutex<RefCell<Option<Senders>>> = Mutex::new(RefCell::new(None));

struct Senders {
    sent: u32,
    numbers: mpsc::UnboundedSender<u32>,
    tasks: mpsc::Sender<oneshot::Receiver<u32>>,
    /// The task that the last interrupt spawned is waiting for this.
    release: Option<oneshot::Sender<()>>,
    latest: watch::Sender<u32>,
}

fn on_interrupt() {
    let mut senders = critical_section::with(|section| SENDERS.take(section)).expect("no senders");
    senders.sent += 1;
    let number = senders.sent;
    senders.numbers.send(number).expect("the receiver is gone");
    senders.latest.send(number).expect("the watchers are gone");
    PERMITS.add_permits(1);
    TICK.notify_one();

    let ((release, released), (report, reported)) = (oneshot::channel(), oneshot::channel());
    tokaido::spawn(async move {
        let _ = released.await;
        report.send(number)
    });
    senders.tasks.try_send(reported).expect("the queue is full");
    if let Some(earlier) = senders.release.replace(release) {
        earlier.send(()).expect("the task is gone");
    }

    if number < INTERRUPTS {
        critical_section::with(|section| SENDERS.replace(section, Some(senders)));
        board::interrupt_after(Duration::from_micros(50 + u64::from(number % 200)), on_interrupt);
    }
}

/// Has a handler wake and spawn tasks while the worker is busy, so that it lands all over tokaido.
async fn weather_interrupts() {
    let (numbers, mut sequence) = mpsc::unbounded_channel();
    let (tasks, mut reports) = mpsc::channel(INTERRUPTS as usize);
    let (latest, mut watcher) = watch::channel(0);
    let senders = Senders { sent: 0, numbers, tasks, release: None, latest };
    critical_section::with(|section| SENDERS.replace(section, Some(senders)));

    let ticks = watcher.clone();
    let notified = tokaido::spawn(async move {
        while *ticks.borrow() < INTERRUPTS {
            TICK.notified().await;
        }
    });
    let busy = tokaido::spawn(async move {
        while *watcher.borrow_and_update() < INTERRUPTS {
            tokaido::spawn(yield_now()).await.expect("a task failed");
        }
    });
    board::interrupt_after(Duration::ZERO, on_interrupt);
    for expected in 1..=INTERRUPTS {
        assert_eq!(sequence.recv().await, Some(expected));
        PERMITS.acquire().await.expect("the semaphore closed").forget();
        assert_eq!(reports.recv().await.expect("no report").await, Ok(expected));
    }
    assert_eq!(sequence.recv().await, None);
    tokaido::try_join!(busy, notified).expect("a task failed");
}
