//! The head of a report: how the run departed from tokio's usual one, and what may explain its end.
//!
//! `tokaido-migrate` reads these lines, in its `trial/seeds/account.rs`.

use std::fmt::{self, Write};

use super::actor::Who;
use super::clue::{Clue, Clues, Site};
use super::departure::{Departure, Kind, Script};
use super::fault;
use super::pool::USUAL_DELAY_OF_MAIN;
use crate::engine::coop::Label;

/// A longer list would not fit in a variable.
const MOST_DEPARTURES: usize = 4000;

/// How many departures are put in words.
const MOST_TOLD: usize = 12;

/// How a stack shows the methods `read` and `write`, which make a single call.
const READ: &str = "read_ext::Read<";
const WRITE: &str = "write_ext::Write<";

/// What a run has done that tokio's usual one does not.
#[derive(Clone, Default)]
pub(super) struct Account {
    /// A departure without a site is the runtime's own.
    departures: Vec<(Departure, Option<Site>)>,
    /// The first read that brought just the piece to which a write had been cut.
    torn_read: Option<Site>,
    pub(super) clues: Clues,
}

impl Account {
    pub(super) fn add(&mut self, departure: Departure, site: Option<Site>) {
        if self.departures.len() <= MOST_DEPARTURES {
            self.departures.push((departure, site));
        }
    }

    /// Notes a read of so many `bytes`.
    pub(super) fn note_read(&mut self, bytes: usize, site: impl FnOnce() -> Site) {
        let is_piece =
            |(it, _): &(Departure, _)| it.0.kind == Kind::Write && it.1 as usize == bytes;
        if self.torn_read.is_none() && self.departures.iter().any(is_piece) {
            self.torn_read = Some(site());
        }
    }

    /// `yielded` is where the test's own future last called `yield_now`, if it has panicked without
    /// another wait.
    pub(super) fn write(
        &self,
        out: &mut String,
        script: &Script,
        has_failed: bool,
        yielded: Option<&Site>,
    ) -> fmt::Result {
        if *script == Script::Listed {
            return self.write_list(out);
        }
        let lead = if script.is_fixed() && has_failed { "It fails if" } else { "In this run," };
        let told = self.departures.iter().enumerate().filter(|(index, _)| !self.is_implied(*index));
        let sentences = folded(told.map(|(_, (departure, site))| tell(*departure, site.as_ref())));
        for (index, sentence) in sentences.iter().take(MOST_TOLD).enumerate() {
            writeln!(out, "  {} {sentence}", if index == 0 { lead } else { "and" })?;
        }
        if sentences.len() > MOST_TOLD {
            writeln!(out, "  and {} more such things happen", sentences.len() - MOST_TOLD)?;
        }
        if script.is_fixed() && sentences.is_empty() {
            writeln!(
                out,
                "  {lead} tasks run in their usual order, and each `select!` begins at its top. What \
                 is left to chance is threads, and when I/O and timers are seen"
            )?;
        }
        if let Some(trust) = self.trust(yielded).filter(|_| script.is_fixed()) {
            writeln!(out, "  It trusts {trust}")?;
        }
        let clues = folded(self.clues.latest.iter().map(explain));
        if !clues.is_empty() {
            writeln!(out, "  What may explain it:")?;
        }
        clues.iter().try_for_each(|clue| writeln!(out, "    {clue}"))
    }

    fn write_list(&self, out: &mut String) -> fmt::Result {
        let list: Vec<_> = self.departures.iter().map(|(it, _)| it.to_string()).collect();
        match list.len() {
            0 => writeln!(out, "  TOKAIDO_DEPARTURES=none"),
            1..=MOST_DEPARTURES => writeln!(out, "  TOKAIDO_DEPARTURES={}", list.join(",")),
            _ => writeln!(out, "  It has more than {MOST_DEPARTURES} departures, too many to list"),
        }
    }

    /// Whether the departure at `index` only lets others run first after its task's forced yield.
    fn is_implied(&self, index: usize) -> bool {
        let of = |(Departure(point, _), site): &(Departure, Option<Site>)| {
            (point.kind, site.as_ref().map(|site| site.who.label))
        };
        let (kind, label) = of(&self.departures[index]);
        kind == Kind::Delay && index > 0 && of(&self.departures[index - 1]) == (Kind::Yield, label)
    }

    /// What the program takes for granted, with the cure, if that alone explains the departures.
    fn trust(&self, yielded: Option<&Site>) -> Option<String> {
        let sites = |kind| {
            let of_kind = self.departures.iter().filter(move |(it, _)| it.0.kind == kind);
            of_kind.filter_map(|(_, site)| site.as_ref())
        };
        let are_only = |kinds: &[Kind]| {
            !self.departures.is_empty()
                && self.departures.iter().all(|(it, _)| kinds.contains(&it.0.kind))
        };
        // A call that can be cancelled may have lost its bytes in that way.
        let are_all = |sites: Vec<&Site>, call: &str| {
            let is_it = |it: &&Site| it.stack.has_call(call) && !it.stack.has_call("::Select<");
            !sites.is_empty() && sites.iter().all(is_it)
        };
        if self.clues.latest.iter().any(|it| matches!(it, Clue::HalfDone { .. })) {
            return None;
        } else if are_only(&[Kind::Write]) && are_all(sites(Kind::Write).collect(), WRITE) {
            return Some("one write: It may take fewer bytes. Use `write_all`.".into());
        }
        // Either the read itself is cut, or it comes between two pieces of a write.
        let is_cut = are_only(&[Kind::Read, Kind::Write]);
        let is_torn = are_only(&[Kind::Write, Kind::Yield, Kind::Delay, Kind::Hold]);
        let reads: Vec<_> = sites(Kind::Read).chain(&self.torn_read).collect();
        if (is_cut || is_torn) && are_all(reads.clone(), READ) {
            let place = reads[0].stack.line().map_or(String::new(), |it| format!(" at `{it}`"));
            return Some(format!(
                "one read: The one{place} may bring fewer bytes. Use `read_exact`, or a loop."
            ));
        }
        let is_order = are_only(&[Kind::Yield, Kind::Delay, Kind::Hold]);
        let line = yielded.filter(|_| is_order)?.stack.line();
        Some(format!(
            "a `yield_now`: The one {} need not let another task run. Await that task, or a \
             message from it.",
            line.map_or("before the panic".into(), |line| format!("at `{line}`"))
        ))
    }
}

/// Keeps the first of equal `lines`, with their number.
fn folded(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut counted: Vec<(String, usize)> = Vec::new();
    for line in lines {
        match counted.iter_mut().find(|(known, _)| *known == line) {
            Some((_, count)) => *count += 1,
            None => counted.push((line, 1)),
        }
    }
    let with_count = |(line, count): (String, usize)| match count {
        1 => line,
        _ => format!("{line}\n        ({count} times)"),
    };
    counted.into_iter().map(with_count).collect()
}

fn tell(Departure(point, amount): Departure, site: Option<&Site>) -> String {
    let Some(Site { who, stack }) = site else {
        return "events that are due together come in another order".into();
    };
    let (task, at) = (who.label, stack.at());
    let bytes = format!("{amount} byte{}", if amount == 1 { "" } else { "s" });
    let sentence = match point.kind {
        Kind::Yield => format!("{task} yields{at}"),
        Kind::Delay if task == Label::Main && amount < USUAL_DELAY_OF_MAIN => {
            format!("main goes on ahead of tasks that are ready{at}")
        }
        Kind::Delay if at.is_empty() => format!("other tasks run before {task}"),
        Kind::Delay => format!("other tasks run before {task} goes on{at}"),
        Kind::Select => {
            format!("a `select!` of {task} looks at its branch {} first{at}", amount + 1)
        }
        Kind::Wake => format!("{task} is woken for no reason{at}"),
        Kind::Read => format!("a read of {task} brings only {bytes}{at}"),
        Kind::Write => format!("a write of {task} takes only {bytes}{at}"),
        Kind::Late => {
            format!("a write to a file is made late, since {task} has not flushed it{at}")
        }
        Kind::Hold if at.is_empty() => format!("other threads run before a step of {task}"),
        Kind::Hold => format!("other threads run while {task} is held up{at}"),
        kind => format!("{} in {task}{at}", fault::describe(kind, amount)),
    };
    sentence + &spawned(who)
}

fn spawned(who: &Who) -> String {
    match who.label {
        Label::Main => String::new(),
        label => format!("\n        ({label} was spawned at {})", who.place()),
    }
}

fn explain(clue: &Clue) -> String {
    let at = |site: &Site| site.stack.at();
    match clue {
        Clue::Unheard { notifier, listener } => format!(
            "a `notify_waiters` of {} woke nobody{}\n      and only then did {} begin to wait{}",
            notifier.who.label,
            at(notifier),
            listener.who.label,
            at(listener)
        ),
        Clue::HalfDone { site, call, bytes } => format!(
            "{} dropped a half-done {call}, which had moved {bytes} of its bytes{}",
            site.who.label,
            at(site)
        ),
        Clue::CancelledAwake { waiter, waker } => format!(
            "{} was cancelled after its wake, so it never took what it had waited for{}\n      \
             {} had woken it{}",
            waiter.who.label,
            at(waiter),
            waker.who.label,
            at(waker)
        ),
        Clue::Overtook { caller, writer } => format!(
            "a file call of {} overtook a write{}\n      {} had left that write unflushed{}",
            caller.who.label,
            at(caller),
            writer.who.label,
            at(writer)
        ),
        Clue::TimedOut(site) => {
            format!(
                "a `timeout` of {} dropped its future, which was waiting{}",
                site.who.label,
                at(site)
            )
        }
        Clue::EndedByFault(who) => format!("{who} ended as soon as it had met the fault"),
    }
}
