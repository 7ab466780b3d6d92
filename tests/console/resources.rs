use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::poll;
use tokaido::sync::{Barrier, Mutex, MutexGuard, RwLock, Semaphore, mpsc, oneshot};
use tokaido::task::yield_now;
use tokaido::time::{Instant, interval, sleep, timeout};

use crate::recorder::record;
use crate::tasks::spawn;

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn a_mutex_shows_whether_it_is_locked_and_who_waits() {
    record(async |recorder| {
        let mutex = Arc::new(Mutex::new((0, 0)));
        assert_eq!(recorder.resource("Mutex").get("loc.file"), file!());
        let guard = MutexGuard::map(mutex.try_lock().unwrap(), |pair| &mut pair.0);
        let waiter = spawn("waiter", mutex.clone().lock_owned());
        yield_now().await;
        let wait = recorder.operation("Mutex::lock_owned");
        let fields = ["task", "resource", "is_ready", "woken"].map(|field| wait.get(field));
        assert_eq!(fields, ["waiter", "Mutex", "false", ""]);
        assert_eq!(recorder.resource("Mutex").get("locked"), "true");

        drop(guard);
        assert_eq!(recorder.operation("Mutex::lock_owned").get("woken"), "true");
        drop(waiter.await);
        assert!(!recorder.operation("Mutex::lock_owned").is_open());
        assert_eq!(recorder.resource("Mutex").get("locked"), "false");
        drop(mutex);
        assert!(!recorder.resource("Mutex").is_open() && !recorder.counter().is_open());
    });
}

#[test]
fn a_rw_lock_counts_its_guards_through_a_downgrade() {
    record(async |recorder| {
        let lock = RwLock::with_max_readers((), 2);
        let state = || {
            let span = recorder.resource("RwLock");
            format!("{} {}", span.get("write_locked"), span.get("current_readers"))
        };
        let writer = lock.write().await;
        assert_eq!(state(), "true 0");
        let readers = (writer.downgrade(), lock.read().await);
        assert_eq!(state(), "false 2");
        drop(readers);
        assert_eq!(state(), "false 0");
    });
}

#[test]
fn a_semaphore_shows_its_free_permits() {
    record(async |recorder| {
        let semaphore = Semaphore::new(5);
        let check = |free: usize| {
            assert_eq!(semaphore.available_permits(), free);
            assert_eq!(recorder.counter().get("permits"), free.to_string());
        };
        let two = semaphore.acquire_many(2).await.unwrap();
        check(3);
        semaphore.forget_permits(1);
        check(2);
        let mut greedy = Box::pin(semaphore.acquire_many(9));
        assert!(poll!(&mut greedy).is_pending());
        check(0);
        drop(greedy);
        check(2);
        drop(two);
        check(4);
    });
}

#[test]
fn a_barrier_counts_those_that_wait() {
    record(async |recorder| {
        let barrier = Barrier::new(2);
        let mut first = pin!(barrier.wait());
        assert!(poll!(&mut first).is_pending());
        assert_eq!(recorder.resource("Barrier").get("arrived"), "1");
        barrier.wait().await;
        assert_eq!(recorder.resource("Barrier").get("arrived"), "0");
    });
}

#[test]
fn a_oneshot_channel_shows_how_it_ended() {
    record(async |recorder| {
        let state = || {
            let span = recorder.resource("Sender|Receiver");
            ["value_sent", "value_received", "tx_dropped", "rx_dropped"]
                .map(|field| span.get(field) == "true")
        };
        let (sender, mut receiver) = oneshot::channel();
        sender.send(()).unwrap();
        assert_eq!(state(), [true, false, false, false]);
        (&mut receiver).await.unwrap();
        assert_eq!(state(), [true, true, false, false]);

        let (sender, _) = oneshot::channel();
        sender.send(()).unwrap_err();
        assert_eq!(state(), [false, false, true, true]);
    });
}

#[test]
fn a_sender_that_waits_for_room_is_an_operation_of_the_channel() {
    record(async |recorder| {
        let (sender, _receiver) = mpsc::channel(1);
        sender.send(()).await.unwrap();
        spawn("producer", async move { sender.send(()).await });
        yield_now().await;
        let wait = recorder.operation("Sender::send");
        assert_eq!([wait.get("task"), wait.get("resource")], ["producer", "mpsc::channel"]);
        assert_eq!(recorder.resource("mpsc::channel").get("loc.file"), file!());
    });
}

#[test]
fn a_timer_shows_where_it_was_made_and_the_time_that_is_left() {
    record(async |recorder| {
        let hours_left = |concrete_type| {
            let span = recorder.resource(concrete_type);
            assert_eq!([span.get("kind"), span.get("loc.file")], ["timer", file!()]);
            (span.get("duration").parse::<f64>().unwrap() / 3.6e6).round()
        };
        let mut nap = Box::pin(sleep(HOUR));
        assert!(poll!(&mut nap).is_pending());
        assert_eq!(hours_left("Sleep"), 1.0);
        nap.as_mut().reset(Instant::now() + 2 * HOUR);
        assert_eq!(hours_left("Sleep"), 2.0);
        drop(nap);
        assert!(!recorder.resource("Sleep").is_open());

        timeout(3 * HOUR, yield_now()).await.unwrap();
        assert_eq!(hours_left("Sleep"), 3.0);

        let mut ticks = interval(4 * HOUR);
        ticks.tick().await;
        assert_eq!(hours_left("Interval"), 4.0);
    });
}
