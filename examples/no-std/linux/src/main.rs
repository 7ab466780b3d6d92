//! The write-ahead log as a Linux program without std. It keeps its files in the current folder.

#![no_std]
#![no_main]

extern crate alloc;

mod files;
mod host;
mod support;

use alloc::collections::BTreeSet;
use core::ffi::{c_char, c_int};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

use tokaido::portable::Pool;
use tokaido::sync::mpsc;
use tokaido::task::JoinSet;

use host::{Threads, WORKERS};
use support::{Thread, block_until, print, thread_id};

#[unsafe(no_mangle)]
extern "C" fn main(_: c_int, _: *const *const c_char) -> c_int {
    tokaido::time::set_clock(support::nanoseconds).expect("there is a clock already");
    tokaido::fs::set_file_system(files::Files).expect("there is a file system already");
    let pool = Pool::new(WORKERS, Threads::new());
    pool.install().expect("there is a pool already");

    let workers: [Thread; WORKERS] = core::array::from_fn(|worker| {
        let pool = pool.clone();
        Thread::spawn(move || pool.run(worker))
    });
    tokaido::spawn(async move {
        let records = wal::exercise::run(".").await.expect("the log failed");
        print(format_args!("records recovered: {records}"));
        print(format_args!("threads that stole: {}", steal().await));
        print(format_args!("wakes across threads: {}", wake_across_threads().await));
        pool.shutdown();
    });
    workers.into_iter().for_each(Thread::join);
    print(format_args!("ok"));
    0
}

/// Queues tasks on this worker, and then blocks it until all of them run at once. Only the other
/// workers can bring that about, by taking one each. Gives the number of their threads.
async fn steal() -> usize {
    static RUNNING: AtomicUsize = AtomicUsize::new(0);
    // Without a slot the tasks would go to the shared queue, and this would show nothing.
    assert!(tokaido::task::try_id().is_some(), "this thread has no slot");
    let meet = || {
        RUNNING.fetch_add(1, SeqCst);
        block_until(|| RUNNING.load(SeqCst) == WORKERS);
        thread_id()
    };
    let tasks: JoinSet<_> = (1..WORKERS).map(|_| async move { meet() }).collect();
    let victim = meet();
    let thieves: BTreeSet<_> = tasks.join_all().await.into_iter().collect();
    assert!(thieves.len() == WORKERS - 1 && !thieves.contains(&victim));
    thieves.len()
}

/// Wakes a task from a worker, and then from a thread outside the pool. Each sender blocks its
/// thread until the task has answered, so the answer comes from another.
async fn wake_across_threads() -> usize {
    const ROUNDS: usize = 500;
    static ANSWERS: AtomicUsize = AtomicUsize::new(0);

    let (sender, mut receiver) = mpsc::unbounded_channel();
    let answerer = tokaido::spawn(async move {
        while let Some(asker) = receiver.recv().await {
            assert_ne!(asker, thread_id());
            ANSWERS.fetch_add(1, SeqCst);
        }
    });
    let ask = move || {
        for _ in 0..ROUNDS {
            let before = ANSWERS.load(SeqCst);
            sender.send(thread_id()).expect("the task has ended");
            block_until(|| ANSWERS.load(SeqCst) > before);
        }
    };
    ask();
    let outsider = Thread::spawn(ask);
    answerer.await.expect("the task failed");
    outsider.join();
    ANSWERS.load(SeqCst)
}
