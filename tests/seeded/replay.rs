//! On a current-thread runtime a seed gives the same run each time, and other seeds give others.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::runtime::Runtime;
use tokaido::task::{JoinSet, LocalSet, spawn_blocking, yield_now};
use tokaido::{fs, select, sync, time};

use crate::isolate::alone;
use crate::support::{current_thread, paused, set_seed};
use crate::tries::tries;

/// A run that a loaded machine holds up for longer has the clock among its inputs.
const UNHINDERED: Duration = Duration::from_millis(10);

/// What the tasks of a run did, in the order in which they did it.
type Events = Vec<(usize, usize)>;

/// One task's handle on the [`Events`].
struct Log {
    task: usize,
    events: Arc<Mutex<Events>>,
}

impl Log {
    fn note(&self, value: usize) {
        self.events.lock().unwrap().push((self.task, value));
    }
}

/// Runs three of `task` at once, one of them in a `LocalSet`.
fn run<F: Future<Output = ()> + Send + 'static>(runtime: Runtime, task: fn(Log) -> F) -> Events {
    let events = Arc::new(Mutex::new(Vec::new()));
    let start = |n| task(Log { task: n, events: events.clone() });
    LocalSet::new().block_on(&runtime, async {
        let mut tasks = JoinSet::from_iter((0..2).map(start));
        tasks.spawn_local(start(2));
        tasks.join_all().await;
    });
    Arc::into_inner(events).unwrap().into_inner().unwrap()
}

/// Checks that the runs under one seed are all alike, leaving out those that took over `limit`.
fn replays_within<F>(limit: Duration, build: fn() -> Runtime, task: fn(Log) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    alone(|| {
        let (seeds, mut all) = (tries(30, 200), HashSet::new());
        for seed in 1..=seeds {
            set_seed(seed as u64);
            let mut runs = HashSet::new();
            for _ in 0..3 {
                let start = Instant::now();
                let events = run(build(), task);
                runs.extend((start.elapsed() < limit).then(|| events.clone()));
                all.insert(events);
            }
            assert!(runs.len() <= 1, "seed {seed} did not replay: {runs:?}");
        }
        assert!(all.len() > 3, "{seeds} seeds gave only these runs: {all:?}");
    });
}

#[test]
fn with_locks_and_select() {
    static LOCK: sync::Mutex<()> = sync::Mutex::const_new(());
    replays_within(Duration::MAX, current_thread, |log| async move {
        for _ in 0..4 {
            select! {
                _held = LOCK.lock() => yield_now().await,
                () = async {} => log.note(0),
            }
            log.note(1);
        }
    });
}

#[test]
fn with_a_paused_clock() {
    replays_within(Duration::MAX, paused, |log| async move {
        for round in 0..4 {
            time::sleep(Duration::from_secs(1 + log.task as u64 % 2)).await;
            log.note(round);
        }
    });
}

/// Between sleeps of different lengths that end close together, the real clock decides.
#[test]
fn with_real_sleeps_of_one_length() {
    replays_within(UNHINDERED, current_thread, |log| async move {
        for round in 0..3 {
            time::sleep(Duration::from_millis(1)).await;
            log.note(round);
        }
    });
}

/// Some runs have the end of a millisecond between the deadlines, and some do not.
#[test]
fn with_real_sleeps_that_are_first_polled_out_of_order() {
    replays_within(UNHINDERED, current_thread, |log| async move {
        let sleep = time::sleep(Duration::from_millis(2));
        std::thread::sleep(Duration::from_micros(200));
        for _ in log.task..2 {
            yield_now().await;
        }
        sleep.await;
        log.note(0);
    });
}

/// Elsewhere, what is written to a loopback socket may arrive after the call has returned.
#[test]
#[cfg(target_os = "linux")]
fn with_loopback_sockets() {
    use crate::programs::support::connection;

    replays_within(Duration::MAX, current_thread, |log| async move {
        let (mut writer, mut reader) = connection().await;
        tokaido::spawn(async move { writer.write_all(&[0; 40]).await.unwrap() });
        while let count @ 1.. = reader.read(&mut [0; 16]).await.unwrap() {
            log.note(count);
        }
    });
}

#[test]
fn with_files() {
    replays_within(UNHINDERED, current_thread, |log| async move {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let mut file = fs::File::create(&path).await.unwrap();
        file.write_all(&[0; 40]).await.unwrap();
        file.flush().await.unwrap();
        log.note(0);
        let mut file = fs::File::open(&path).await.unwrap();
        while let count @ 1.. = file.read(&mut [0; 16]).await.unwrap() {
            log.note(count);
        }
    });
}

#[test]
fn with_short_blocking_jobs() {
    replays_within(UNHINDERED, current_thread, |log| async move {
        for round in 0..3 {
            log.note(spawn_blocking(move || round).await.unwrap());
        }
    });
}
