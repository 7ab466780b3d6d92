//! The policy, on a simulated worker whose tasks take the time that they are given.

use std::cell::Cell;
use std::collections::VecDeque;

use super::*;

const fn micros(count: u64) -> Duration {
    Duration::from_micros(count)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It computes and yields, for ever.
    Heavy,
    /// It wakes another one like itself, for ever.
    Chatty,
    /// It runs once.
    Light,
}

#[derive(Clone, Copy)]
struct Task {
    kind: Kind,
    takes: Duration,
    arrived: Duration,
}

#[derive(Default)]
struct World {
    lifo: Option<Task>,
    ready: VecDeque<Task>,
    yielded: VecDeque<Task>,
    shared: VecDeque<Task>,
    /// Tasks that a poll for events wakes, once the time of their arrival has come.
    events: VecDeque<Task>,
    now: Duration,
    last_lap: Cell<Duration>,
    /// Each poll: the task, and when it began.
    log: Vec<(Task, Duration)>,
}

impl Facts for World {
    fn has_lifo(&self) -> bool {
        self.lifo.is_some()
    }

    fn ready(&self) -> usize {
        self.ready.len()
    }

    fn yielded(&self) -> usize {
        self.yielded.len()
    }

    fn shared(&self) -> usize {
        self.shared.iter().take_while(|task| task.arrived <= self.now).count()
    }

    fn lap(&self) -> Duration {
        self.now - self.last_lap.replace(self.now)
    }
}

fn tasks(kind: Kind, count: u32, takes: Duration, apart: Duration) -> VecDeque<Task> {
    (1..=count).map(|nth| Task { kind, takes, arrived: apart * nth }).collect()
}

impl World {
    fn run(mut self, length: Duration) -> Self {
        let rules = Rules { lifo_slot: true, event_interval: 61, shared_interval: None };
        let mut policy = Policy::new(rules);
        while self.now < length {
            let is_due = policy.events_are_due(&self);
            let task = match if is_due { Step::PollEvents } else { policy.next(&self) } {
                Step::RunLifo => self.lifo.take(),
                Step::RunReady => self.ready.pop_front(),
                Step::RunYielded => self.yielded.pop_front(),
                Step::RunShared | Step::Refill => self.shared.pop_front(),
                Step::DemoteLifo => {
                    self.ready.extend(self.lifo.take());
                    continue;
                }
                Step::PollEvents | Step::Balance => {
                    let due = self.events.partition_point(|task| task.arrived <= self.now);
                    self.ready.extend(self.events.drain(..due));
                    policy.events_polled(&self);
                    continue;
                }
                Step::Search => break,
            };
            let task = task.expect("the policy chose an empty queue");
            policy.count_poll();
            self.log.push((task, self.now));
            self.now += task.takes;
            match task.kind {
                Kind::Heavy => (self.yielded.push_back(task), policy.task_yielded()).0,
                Kind::Chatty => self.ready.extend(self.lifo.replace(task)),
                Kind::Light => {}
            }
        }
        self
    }

    fn polls_of(&self, kind: Kind) -> impl Iterator<Item = &(Task, Duration)> {
        self.log.iter().filter(move |(task, _)| task.kind == kind)
    }

    fn share_of(&self, kind: Kind) -> f64 {
        let time: Duration = self.polls_of(kind).map(|(task, _)| task.takes).sum();
        time.div_duration_f64(self.now)
    }

    /// How many light tasks have run, and the longest that one has waited.
    fn light_waits(&self) -> (usize, Duration) {
        let waits = || self.polls_of(Kind::Light).map(|(task, began)| *began - task.arrived);
        (waits().count(), waits().max().unwrap_or_default())
    }
}

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn an_event_waits_for_one_heavy_poll_and_not_for_their_round() {
    let ready = tasks(Kind::Heavy, 8, micros(300), Duration::ZERO);
    let events = tasks(Kind::Light, 100, micros(20), micros(5_070));
    let (count, longest) = World { ready, events, ..World::default() }.run(SECOND).light_waits();
    assert_eq!(count, 100);
    assert!(longest <= micros(300), "{longest:?}");
}

#[test]
fn a_task_from_outside_waits_for_two_long_polls_at_most() {
    for kind in [Kind::Heavy, Kind::Chatty] {
        let ready = tasks(kind, 4, micros(1_000), Duration::ZERO);
        let shared = tasks(Kind::Light, 50, micros(1), micros(10_300));
        let (count, longest) =
            World { ready, shared, ..World::default() }.run(SECOND).light_waits();
        assert_eq!(count, 50);
        assert!(longest <= micros(2_000), "{longest:?}");
    }
}

#[test]
fn endless_ready_work_takes_little_from_a_long_round() {
    let mut ready = tasks(Kind::Heavy, 100, micros(300), Duration::ZERO);
    ready.extend(tasks(Kind::Chatty, 4, micros(10), Duration::ZERO));
    let world = World { ready, ..World::default() }.run(SECOND);
    assert!((0.92..0.96).contains(&world.share_of(Kind::Heavy)), "{}", world.share_of(Kind::Heavy));
}

#[test]
fn a_task_that_yields_runs_again_within_two_event_intervals() {
    let mut ready = tasks(Kind::Heavy, 1, micros(1), Duration::ZERO);
    ready.extend(tasks(Kind::Chatty, 2, micros(1), Duration::ZERO));
    let world = World { ready, ..World::default() }.run(micros(10_000));
    let gaps = world.log.split(|(task, _)| task.kind == Kind::Heavy).map(<[_]>::len);
    assert!(gaps.max().is_some_and(|longest| longest <= 2 * 61));
}

#[test]
fn a_backlog_of_ready_tasks_lets_one_that_has_yielded_run_in_each_event_interval() {
    let mut ready = tasks(Kind::Heavy, 1, micros(1), Duration::ZERO);
    ready.extend(tasks(Kind::Light, 1_000, micros(1), Duration::ZERO));
    let world = World { ready, ..World::default() }.run(micros(1_000));
    assert!(world.polls_of(Kind::Heavy).count() >= 1_000 / 65);
}

#[test]
fn a_flood_from_outside_leaves_turns_to_the_workers_own_tasks() {
    let ready = tasks(Kind::Chatty, 2, micros(500), Duration::ZERO);
    let shared = tasks(Kind::Light, 3_000, micros(500), Duration::ZERO);
    let world = World { ready, shared, ..World::default() }.run(SECOND);
    assert!((0.45..0.55).contains(&world.share_of(Kind::Chatty)));
}

#[test]
fn the_lifo_slot_gives_way_after_three_tasks() {
    let mut ready = tasks(Kind::Chatty, 1, micros(1), Duration::ZERO);
    ready.extend(tasks(Kind::Light, 1, micros(1), Duration::ZERO));
    let world = World { ready, ..World::default() }.run(micros(100));
    assert_eq!(world.light_waits(), (1, micros(4)));
}
