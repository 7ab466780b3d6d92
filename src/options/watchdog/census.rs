//! The list of tasks that `TOKAIDO_TASKS_ON` prints, by where they were spawned.

use std::fmt::Write;
use std::panic::Location;
use std::time::SystemTime;

use super::report::ReportKind;
use super::{spans, stall, text};
use crate::engine::task::{Activity, Header};
use crate::options::pools;

/// So many of the names in a group are shown.
const NAMED: usize = 3;

struct Group<'a> {
    location: &'static Location<'static>,
    /// By [`Activity`].
    counts: [u64; 3],
    /// One more than is shown, if there are more.
    names: Vec<&'a str>,
}

impl<'a> Group<'a> {
    fn add(&mut self, task: &'a Header, activity: Activity) {
        self.counts[activity as usize] += 1;
        let is_wanted = |name: &&str| self.names.len() <= NAMED && !self.names.contains(name);
        let name = task.name().filter(is_wanted);
        self.names.extend(name);
    }

    fn size(&self) -> u64 {
        self.counts.iter().sum()
    }

    #[cold]
    fn write(&self, out: &mut String) {
        _ = write!(out, "  {} spawned at {}", text::count(self.size(), "task"), self.location);
        let mut separator = ":";
        let states = self.counts.iter().zip(["queued", "running", "waiting"]);
        for (count, state) in states.filter(|(count, _)| **count > 0) {
            _ = write!(out, "{separator} {count} {state}");
            separator = ",";
        }
        for (index, name) in self.names.iter().enumerate() {
            _ = match index {
                0 => write!(out, "; named {name:?}"),
                1..NAMED => write!(out, ", {name:?}"),
                _ => write!(out, " and otherwise"),
            };
        }
        out.push('\n');
    }
}

#[cold]
pub(super) fn take() -> String {
    let (polls, tasks) = (spans::polls(), pools::live_tasks());
    let mut groups: Vec<Group<'_>> = Vec::new();
    for task in &tasks {
        let (location, activity) = (task.location(), task.activity());
        if activity != Activity::Finished {
            let index = groups.partition_point(|group| group.location < location);
            if groups.get(index).is_none_or(|group| group.location != location) {
                groups.insert(index, Group { location, counts: [0; 3], names: Vec::new() });
            }
            groups[index].add(task, activity);
        }
    }

    let size = text::count(groups.iter().map(Group::size).sum(), "task");
    let (process, now) = (std::process::id(), text::utc(SystemTime::now()));
    let mut out = format!("tokaido tasks: {size} in process {process} [{now}]\n");
    // The largest comes first. There are few groups, and std's sort would be in every program.
    while let Some(largest) = (0..groups.len()).rev().max_by_key(|&index| groups[index].size()) {
        groups.remove(largest).write(&mut out);
    }
    for (who, age) in polls {
        let (age, thread) = (text::length(age), &who.thread);
        _ = writeln!(out, "  running: {who} has run for {age} so far [{thread}]");
    }
    for kind in ReportKind::ALL {
        let total = stall::total(kind);
        if total.count > 0 {
            let (count, time) = (text::count(total.count, "stall"), text::length(total.time));
            _ = writeln!(out, "  total of {kind}: {count}, {time}");
        }
    }
    out
}
