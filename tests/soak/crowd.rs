//! The tasks. They are all alive at once, in groups, and each group then does its work and checks it.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use fastrand::Rng;
use tokaido::runtime::{Handle, RuntimeFlavor};
use tokaido::sync::{Mutex, Semaphore, mpsc, oneshot};
use tokaido::task::{self, JoinHandle, JoinSet};
use tokaido::time::{sleep, timeout};

use crate::monitor::Monitor;
use crate::plan::Load;

const GROUP: usize = 500;
/// How many groups spawn or work at once.
const AT_ONCE: usize = 16;
const NEVER: Duration = Duration::from_secs(1 << 20);

static ALIVE: AtomicUsize = AtomicUsize::new(0);

/// How many of the crowd's futures have not been dropped.
pub fn alive() -> usize {
    ALIVE.load(Relaxed)
}

struct Alive;

impl Alive {
    fn new() -> Self {
        ALIVE.fetch_add(1, Relaxed);
        Self
    }
}

impl Drop for Alive {
    fn drop(&mut self) {
        ALIVE.fetch_sub(1, Relaxed);
    }
}

/// What a task does once its group's gate is open.
enum Part {
    Sleep(Duration),
    Yield(u8),
    /// Passes a count from one task to the next.
    Relay(oneshot::Receiver<usize>, oneshot::Sender<usize>),
    /// Takes the group's lock, though a timeout may cancel each attempt.
    Lock(Duration),
    Send,
    Block {
        in_place: bool,
    },
    /// Sleeps, and is aborted at some point before, during or after that.
    Race(Duration),
    /// Waits until it is aborted.
    Victim,
    /// Waits until the shutdown.
    Abandoned {
        on_a_timer: bool,
    },
}

struct Shared {
    gate: Semaphore,
    lock: Mutex<usize>,
    queue: mpsc::Sender<usize>,
}

async fn play(part: Part, number: usize, shared: Arc<Shared>, _alive: Alive) -> usize {
    shared.gate.acquire().await.unwrap_err();
    match part {
        Part::Sleep(duration) | Part::Race(duration) => {
            let start = Instant::now();
            sleep(duration).await;
            assert!(start.elapsed() >= duration, "a sleep ended early");
        }
        Part::Yield(times) => {
            for _ in 0..times {
                task::yield_now().await;
            }
        }
        Part::Relay(previous, next) => next.send(previous.await.unwrap() + 1).unwrap(),
        Part::Lock(limit) => {
            let mut guard = match timeout(limit, shared.lock.lock()).await {
                Ok(guard) => guard,
                Err(_) => shared.lock.lock().await,
            };
            let before = *guard;
            task::yield_now().await;
            *guard = before + 1;
        }
        Part::Send => shared.queue.send(number).await.unwrap(),
        Part::Block { in_place: true } => task::block_in_place(std::thread::yield_now),
        Part::Block { in_place: false } => task::spawn_blocking(|| {}).await.unwrap(),
        Part::Victim | Part::Abandoned { on_a_timer: true } => sleep(NEVER).await,
        Part::Abandoned { on_a_timer: false } => pending().await,
    }
    number
}

/// How a task has to end.
#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Completed,
    Cancelled,
    Either,
}

struct Group {
    shared: Arc<Shared>,
    tasks: Vec<(usize, End, JoinHandle<usize>)>,
    relay: (oneshot::Sender<usize>, oneshot::Receiver<usize>),
    inbox: mpsc::Receiver<usize>,
    relays: usize,
    lockers: usize,
    /// The sum of the numbers of the tasks that send.
    sum: usize,
    random: Rng,
}

impl Group {
    fn spawn(size: usize, abandons: bool, mut random: Rng) -> Self {
        let (queue, inbox) = mpsc::channel(random.usize(1..20));
        let shared = Arc::new(Shared { gate: Semaphore::new(0), lock: Mutex::new(0), queue });
        let (tasks, relay) = (Vec::with_capacity(size), oneshot::channel());
        let mut group = Self { shared, tasks, relay, inbox, relays: 0, lockers: 0, sum: 0, random };
        for number in 1..=size {
            let part = group.next_part(number, abandons);
            let end = match part {
                Part::Abandoned { .. } => None,
                Part::Victim => Some(End::Cancelled),
                Part::Race(_) => Some(End::Either),
                _ => Some(End::Completed),
            };
            let task = tokaido::spawn(play(part, number, Arc::clone(&group.shared), Alive::new()));
            group.tasks.extend(end.map(|end| (number, end, task)));
        }
        group
    }

    fn next_part(&mut self, number: usize, abandons: bool) -> Part {
        let brief = Duration::from_micros(self.random.u64(0..3000));
        match self.random.u16(0..1000) {
            0..2 => {
                let may = Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
                Part::Block { in_place: may && self.random.bool() }
            }
            2..50 if abandons => Part::Abandoned { on_a_timer: self.random.bool() },
            2..150 => Part::Victim,
            150..300 => Part::Race(brief),
            300..400 => Part::Yield(self.random.u8(0..4)),
            400..600 => {
                let (next, following) = oneshot::channel();
                self.relays += 1;
                Part::Relay(std::mem::replace(&mut self.relay.1, following), next)
            }
            600..650 => {
                self.lockers += 1;
                Part::Lock(brief)
            }
            650..800 => {
                self.sum += number;
                Part::Send
            }
            _ => Part::Sleep(brief * 4),
        }
    }

    async fn run(mut self) {
        self.shared.gate.close();
        self.relay.0.send(0).unwrap();
        for (_, _, task) in self.tasks.iter().filter(|(_, end, _)| *end != End::Completed) {
            if self.random.u8(0..40) == 0 {
                sleep(Duration::from_micros(self.random.u64(0..1000))).await;
            }
            task.abort();
        }
        while self.sum > 0 {
            let number = self.inbox.recv().await.unwrap();
            self.sum = self.sum.checked_sub(number).expect("a message came twice");
        }
        for (number, end, task) in self.tasks {
            let is_right = match task.await {
                Ok(output) => output == number && end != End::Cancelled,
                Err(error) => error.is_cancelled() && end != End::Completed,
            };
            assert!(is_right, "task {number} did not end as {end:?}");
        }
        assert!(self.inbox.is_empty(), "a message came twice");
        assert_eq!(self.relay.1.await, Ok(self.relays));
        assert_eq!(*self.shared.lock.lock().await, self.lockers);
    }
}

pub struct Crowd {
    groups: Vec<Group>,
    monitor: &'static Monitor,
}

/// Spawns the tasks, from several others at once.
pub async fn gather(load: Load, monitor: &'static Monitor, mut random: Rng) -> Crowd {
    let spawners = (0..load.tasks).step_by(GROUP).map(|first| {
        let (size, random) = (GROUP.min(load.tasks - first), random.fork());
        async move { Group::spawn(size, load.abandons, random) }
    });
    let groups = run_paced(spawners, monitor).await;
    assert_eq!(alive(), load.tasks);
    Crowd { groups, monitor }
}

impl Crowd {
    pub async fn run(self) {
        run_paced(self.groups.into_iter().map(Group::run), self.monitor).await;
    }
}

/// Runs each future as a task, a few at a time.
pub async fn run_paced<F>(futures: impl Iterator<Item = F>, monitor: &Monitor) -> Vec<F::Output>
where
    F: Future<Output: Send> + Send + 'static,
{
    let (mut running, mut outputs) = (JoinSet::new(), Vec::new());
    for future in futures {
        if running.len() == AT_ONCE {
            outputs.push(running.join_next().await.unwrap().unwrap());
        }
        monitor.pace().await;
        running.spawn(future);
    }
    outputs.extend(running.join_all().await);
    outputs
}
