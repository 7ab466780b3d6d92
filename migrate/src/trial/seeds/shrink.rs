//! Cuts a failing seed down to the fewest departures from tokio's usual run that still fail.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::rounds::{Ending, Fault, Rounds};
use super::{DEPARTURES, TRACE};
use crate::error::Result;
use crate::trial::results::Test;

/// After this time, a failure stays as small as it has become.
const EFFORT: Duration = Duration::from_secs(45);

/// How often a run that is known to fail is tried, before it counts as one that does not replay.
const TRIES: usize = 4;

/// A failure with its cause.
pub(super) struct Shrunk {
    /// The run's output, with the line of each await.
    pub(super) fault: Fault,
    /// The value for `--departures`, unless the run has to be replayed whole.
    pub(super) departures: Option<String>,
}

struct Shrinker<'a> {
    rounds: &'a Rounds<'a>,
    test: &'a Test,
    seed: u64,
    original: &'a Fault,
}

/// `None` if the `original` failure does not come back.
pub(super) fn shrink(
    rounds: &Rounds<'_>,
    test: &Test,
    (seed, original): (u64, &Fault),
    threads: bool,
) -> Result<Option<Shrunk>> {
    let shrinker = Shrinker { rounds, test, seed, original };
    let Some(listed) = shrinker.again(&rounds.with(DEPARTURES, "all"), TRIES)? else {
        return Ok(None);
    };
    if !listed.has_report() {
        return Ok(None);
    }
    let fewest = listed.departures().map(|all| shrinker.fewest(all, threads)).transpose()?;
    let traced = rounds.with(TRACE, "1").slower();
    for departures in fewest.into_iter().map(Some).chain([None]) {
        let rounds = traced.with(DEPARTURES, departures.as_deref().unwrap_or_default());
        if let Some(fault) = shrinker.again(&rounds, TRIES)? {
            return Ok(Some(Shrunk { fault, departures }));
        }
    }
    Ok(None)
}

impl Shrinker<'_> {
    /// The first of so many runs that fails as the original did.
    fn again(&self, rounds: &Rounds<'_>, tries: usize) -> Result<Option<Fault>> {
        let ends = self.original.ending == Ending::Failed;
        for _ in 0..tries {
            let fault = rounds.alone(Some(self.seed), self.test, ends)?;
            if let Some(fault) = fault.filter(|it| it.symptom() == self.original.symptom()) {
                return Ok(Some(fault));
            }
        }
        Ok(None)
    }

    fn fewest(&self, all: Vec<String>, threads: bool) -> Result<String> {
        let (rounds, start) = (self.rounds.hastier(self.original.ending), Instant::now());
        let fails = |kept: &[String]| {
            let rounds = rounds.with(DEPARTURES, &list(kept));
            // Threads also race by chance, so the departures have to explain three runs in four.
            let (mut wanted, mut spare) = if threads { (3, 1) } else { (1, 0) };
            while wanted > 0 && spare >= 0 && start.elapsed() < EFFORT {
                match self.again(&rounds, 1)? {
                    Some(_) => wanted -= 1,
                    None => spare -= 1,
                }
            }
            Ok(wanted == 0)
        };
        Ok(list(&minimize(all, fails)?))
    }
}

fn list(departures: &[String]) -> String {
    if departures.is_empty() { "none".to_owned() } else { departures.join(",") }
}

/// Leaves out of `kept` whatever it still `fails` without: first all, then whole kinds, and then
/// ever shorter stretches.
fn minimize(
    mut kept: Vec<String>,
    mut fails: impl FnMut(&[String]) -> Result<bool>,
) -> Result<Vec<String>> {
    let mut cut_to = |kept: &mut Vec<String>, rest: Vec<String>| {
        let is_enough = rest.len() < kept.len() && fails(&rest)?;
        if is_enough {
            *kept = rest;
        }
        Ok(is_enough)
    };
    cut_to(&mut kept, Vec::new())?;
    let kinds: BTreeSet<String> = kept.iter().map(|it| kind(it).to_owned()).collect();
    for unwanted in kinds {
        let rest = kept.iter().filter(|it| kind(it) != unwanted).cloned().collect();
        cut_to(&mut kept, rest)?;
    }
    let mut length = kept.len().div_ceil(2);
    while kept.len() > 1 {
        let (before, mut end) = (kept.len(), kept.len());
        // From the end, since a departure there changes the meaning of no other.
        while end > 0 {
            let start = end.saturating_sub(length);
            let rest = [&kept[..start], &kept[end..]].concat();
            let moved = closed_up(&kept, start..end).filter(|moved| *moved != rest);
            if let (false, Some(moved)) = (cut_to(&mut kept, rest)?, moved) {
                cut_to(&mut kept, moved)?;
            }
            end = start;
        }
        if length == 1 && kept.len() == before {
            break;
        }
        length = length.min(kept.len()).div_ceil(2);
    }
    Ok(kept)
}

fn kind(departure: &str) -> &str {
    departure.split_once('.').map_or(departure, |(kind, _)| kind)
}

/// `all` without those `gone`. A yield or a wake has its task polled once more, so without it that
/// task's next places have lower numbers.
///
/// A departure reads `KIND.TASK.OPERATIONS.PLACES.AMOUNT`, and counts places since the last operation.
fn closed_up(all: &[String], gone: Range<usize>) -> Option<Vec<String>> {
    let polls = all[gone.clone()].iter().filter(|it| matches!(kind(it), "yield" | "wake"));
    let polls: Vec<Vec<&str>> = polls.map(|it| it.split('.').collect()).collect();
    let renumber = |departure: &String| {
        let [kind, task, done, passed, amount] = departure.split('.').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let fewer = polls.iter().filter(|poll| poll.get(1..3) == Some(&[task, done])).count();
        let passed = passed.parse::<usize>().ok()?.saturating_sub(fewer);
        Some(format!("{kind}.{task}.{done}.{passed}.{amount}"))
    };
    let later = all[gone.end..].iter().map(renumber);
    all[..gone.start].iter().cloned().map(Some).chain(later).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn just_what_is_needed_stays_after_few_runs() {
        let all: Vec<String> =
            (0..1000).map(|n| format!("{}.{n}", ["a", "b", "c"][n % 3])).collect();
        for needed in [&[][..], &["c.998"], &["a.0", "b.499", "b.502"]] {
            let mut runs = 0;
            let fails = |kept: &[String]| {
                runs += 1;
                Ok(needed.iter().all(|it| kept.iter().any(|kept| kept == it)))
            };
            assert_eq!(minimize(all.clone(), fails).unwrap(), needed);
            assert!(runs <= 1 + 25 * needed.len(), "{runs}");
        }
    }

    #[test]
    fn a_departure_that_only_gives_another_its_number_goes() {
        let all = ["wake.t2.0.0.1", "wake.t2.0.1.1", "delay.t2.0.3.512"].map(String::from);
        let fails = |kept: &[String]| {
            Ok(kept.last().is_some_and(|it| *it == format!("delay.t2.0.{}.512", kept.len())))
        };
        assert_eq!(minimize(all.into(), fails).unwrap(), ["delay.t2.0.1.512"]);
    }
}
