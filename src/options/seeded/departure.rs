//! The places where a run departs from tokio's usual one, and the list that replays only some.
//!
//! A place is named by its task, by how many operations that task has completed, and by how many
//! such places it has passed since. So the name holds when other departures are left out, which is
//! what lets a failure be shrunk.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::sync::OnceLock;

use crate::engine::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// An await point that is ready returns `Pending`.
    Yield,
    /// A task that is ready waits for so many steps.
    Delay,
    /// A task is woken for no reason.
    Wake,
    /// A read is cut to so many bytes.
    Read,
    Write,
    /// Events that came together change places.
    Swap,
    /// A `select!` begins at this branch, and not at the top.
    Select,
    /// A write to a file is made late.
    Late,
    /// A thread is held up between two awaits.
    Hold,
    // The faults.
    Accept,
    Reset,
    /// A peer is silent until so many timers have fired.
    Stall,
    File,
}

impl Kind {
    const NAMED: [(Self, &str); 13] = [
        (Self::Yield, "yield"),
        (Self::Delay, "delay"),
        (Self::Wake, "wake"),
        (Self::Read, "read"),
        (Self::Write, "write"),
        (Self::Swap, "swap"),
        (Self::Select, "select"),
        (Self::Late, "late"),
        (Self::Hold, "hold"),
        (Self::Accept, "accept"),
        (Self::Reset, "reset"),
        (Self::Stall, "stall"),
        (Self::File, "file"),
    ];

    pub(super) const FAULTS: [Self; 4] = [Self::Accept, Self::Reset, Self::Stall, Self::File];

    pub(super) fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }
}

/// Whose place it is: a letter for the kind of actor, and its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Owner(pub(super) char, pub(super) u32);

/// One place at which a run may depart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Point {
    pub(super) kind: Kind,
    owner: Owner,
    done: u32,
    passed: u32,
}

/// How far an actor has come.
#[derive(Clone, Copy)]
pub(super) struct Position {
    owner: Owner,
    /// How many operations it has completed.
    pub(super) done: u32,
    /// How many places of each kind it has passed since the last of them.
    passed: [u32; Kind::NAMED.len()],
}

impl Position {
    pub(super) fn new(owner: Owner) -> Self {
        Self { owner, done: 0, passed: Default::default() }
    }

    pub(super) fn complete(&mut self, operations: u8) {
        if operations > 0 {
            *self =
                Self { done: self.done.wrapping_add(operations.into()), ..Self::new(self.owner) };
        }
    }

    /// The branch at which a `select!` begins unless the run departs: the top one at first, and in
    /// the long run each in turn, so that none starves.
    pub(super) fn usual_branch(&self, count: u32) -> u32 {
        (self.done / 64 + self.passed[Kind::Select as usize] / 64) % count
    }

    pub(super) fn pass(&mut self, kind: Kind) -> Point {
        let passed = self.passed[kind as usize];
        self.passed[kind as usize] = passed.wrapping_add(1);
        Point { kind, owner: self.owner, done: self.done, passed }
    }
}

/// A point with its amount, whose meaning depends on the [`Kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Departure(pub(super) Point, pub(super) u32);

impl Display for Departure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(Point { kind, owner: Owner(letter, number), done, passed }, amount) = self;
        write!(f, "{}.{letter}{number}.{done}.{passed}.{amount}", kind.name())
    }
}

impl Departure {
    fn parse(text: &str) -> Option<Self> {
        let [name, owner, done, passed, amount] = text.split('.').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (kind, _) = Kind::NAMED.into_iter().find(|(_, known)| *known == name)?;
        let owner = Owner(owner.chars().next()?, owner.get(1..)?.parse().ok()?);
        let point = Point { kind, owner, done: done.parse().ok()?, passed: passed.parse().ok()? };
        Some(Self(point, amount.parse().ok()?))
    }
}

/// Which departures a run takes, as `TOKAIDO_DEPARTURES` says.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Script {
    /// Those that the seed picks.
    Seed,
    /// The same, and the report lists them.
    Listed,
    Only(HashMap<Point, u32>),
}

impl Script {
    pub(super) fn from_env() -> &'static Self {
        static SCRIPT: OnceLock<Script> = OnceLock::new();
        let expected = "`all`, `none`, or a part of the list that a report has printed";
        let read = || settings::read("TOKAIDO_DEPARTURES", expected, Self::parse);
        SCRIPT.get_or_init(|| read().unwrap_or(Self::Seed))
    }

    fn parse(text: &str) -> Option<Self> {
        let entry = |text| Departure::parse(text).map(|Departure(point, amount)| (point, amount));
        match text.trim() {
            "" => Some(Self::Seed),
            "all" => Some(Self::Listed),
            "none" => Some(Self::Only(HashMap::new())),
            list => list.split(',').map(entry).collect::<Option<_>>().map(Self::Only),
        }
    }

    pub(super) fn is_fixed(&self) -> bool {
        matches!(self, Self::Only(_))
    }

    /// The departure at `point`, where the seed has `proposed` one or none.
    pub(super) fn decide(&self, point: Point, proposed: Option<u32>) -> Option<Departure> {
        let amount = match self {
            Self::Only(amounts) => amounts.get(&point).copied(),
            Self::Seed | Self::Listed => proposed,
        };
        amount.map(|amount| Departure(point, amount))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_departure_of_each_kind_is_read_as_it_was_written() {
        let mut position = Position::new(Owner('t', 12));
        position.complete(3);
        for (kind, _) in Kind::NAMED {
            let departure = Departure(position.pass(kind), 7);
            assert_eq!(Departure::parse(&departure.to_string()), Some(departure));
        }
    }

    #[test]
    fn a_list_with_a_bad_entry_is_refused() {
        for list in ["yield", "yield.t1.0.0", "nap.t1.0.0.1", "yield.é.0.0.1", "yield.t1.0.0.1,"] {
            assert_eq!(Script::parse(list), None, "{list}");
        }
    }
}
