//! Decides which sightings are told, and folds the rest into a count for their place.
//!
//! A place is an origin (a kind of stall, and where its task was spawned) with a site in the stack,
//! since a framework spawns all its handlers in one line. The first stall of a place is told. A repeat
//! is only counted, unless it lasts so long that it is news. A stall that has been told once is told
//! to its end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::calls::Calls;
use super::report::Report;
use super::stall::{FIRST_REMINDER, Sighting};

/// A repeat is told once it has lasted twice as long as any before it, or else this long.
const ALWAYS_NEWS: Duration = Duration::from_secs(10);

/// So many stalls of one place are followed at a time. There may be thousands of futurelocks.
const FOLLOWED: usize = 8;

/// So many stacks of one origin are told apart. A loop that computes has a new one each time.
const SITES: usize = 32;

/// The pause before a count of repeats is told. It doubles from the first to the last.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(60)];

/// After this much quiet a place is forgotten, and so its next stall is told like its first.
const MEMORY: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Journal {
    places: Vec<Place>,
}

/// What the journal knows of one stall.
#[derive(Clone)]
pub(super) struct Entry {
    place: Arc<()>,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// A repeat that is going on, and may still become news.
    Open,
    Followed,
    /// It has been counted, or told to its end.
    Settled,
}

struct Place {
    /// Shared with the entry of each stall that is going on there.
    token: Arc<()>,
    /// The report that introduced it.
    first: Report,
    last_seen: Instant,
    /// The longest of its stalls that have ended.
    record: Duration,
    followed: usize,
    /// The repeats that have not been told, the longest of them, and when the first of them came.
    repeats: u64,
    longest: Option<Report>,
    since: Instant,
    pause: Duration,
}

pub(super) fn have_one_origin(one: &Report, other: &Report) -> bool {
    let is_same_spawner = match (&one.who.task, &other.who.task) {
        (Some(one), Some(other)) => one.location() == other.location(),
        (None, None) => one.who.thread.handle.name() == other.who.thread.handle.name(),
        _ => false,
    };
    is_same_spawner && one.kind == other.kind && one.blocked_at == other.blocked_at
}

fn site(report: &Report) -> Option<&str> {
    report.calls.as_ref().map(Calls::site)
}

impl Journal {
    /// Whether a first sighting is sure to be told, whatever its stack.
    pub(super) fn is_news(&self, report: &Report) -> bool {
        !self.places.iter().any(|place| have_one_origin(&place.first, report))
    }

    /// Returns the report, if it is to be told.
    pub(super) fn record(&mut self, sighting: Sighting, now: Instant) -> Option<Report> {
        let Sighting { mut report, stack, entry } = sighting;
        let Entry { place: token, mut fate } = entry.with(|it| it.clone()).unwrap_or_else(|| {
            report.calls = stack.and_then(|stack| Calls::of(&stack, report.kind));
            self.enter(&mut report, now)
        });
        let place = self.places.iter_mut().find(|place| Arc::ptr_eq(&place.token, &token))?;
        place.last_seen = now;
        if fate == Fate::Open {
            report.calls = place.first.calls.as_ref().map(|it| it.brief(&place.first.who));
            fate = place.judge_repeat(&report, now);
        }
        let is_told = fate == Fate::Followed;
        if !report.is_ongoing {
            place.record = place.record.max(report.duration);
            place.followed = place.followed.saturating_sub(usize::from(is_told));
            fate = Fate::Settled;
        }
        entry.with(|entry| *entry = Some(Entry { place: token, fate }));
        is_told.then_some(report)
    }

    /// Finds the place of a new stall, or makes it.
    fn enter(&mut self, report: &mut Report, now: Instant) -> Entry {
        let kin = self.places.iter().filter(|place| have_one_origin(&place.first, report));
        if kin.clone().count() >= SITES && kin.clone().all(|it| site(&it.first) != site(report)) {
            report.calls = None;
        }
        let is_same =
            |it: &&Place| have_one_origin(&it.first, report) && site(&it.first) == site(report);
        if let Some(place) = self.places.iter().find(is_same) {
            return Entry { place: Arc::clone(&place.token), fate: Fate::Open };
        }
        let token = Arc::default();
        self.places.push(Place::new(Arc::clone(&token), report, now));
        Entry { place: token, fate: Fate::Followed }
    }

    /// Takes the counts of repeats that are due at `now`, or else all of them, and forgets the
    /// quiet places.
    pub(super) fn take_counts(&mut self, now: Option<Instant>) -> Vec<Report> {
        let mut reports = Vec::new();
        for place in &mut self.places {
            let is_due = now.is_none_or(|now| now - place.since >= place.pause);
            if let Some(longest) = place.longest.take_if(|_| is_due) {
                reports.push(Report { repeats: std::mem::take(&mut place.repeats), ..longest });
                place.pause = PAUSES[1].min(place.pause * 2);
            }
        }
        let is_recent = |place: &Place| now.is_none_or(|now| now - place.last_seen < MEMORY);
        self.places.retain(|place| is_recent(place) || Arc::strong_count(&place.token) > 1);
        reports
    }
}

impl Place {
    fn new(token: Arc<()>, first: &Report, now: Instant) -> Self {
        Self {
            token,
            first: first.clone(),
            last_seen: now,
            record: Duration::ZERO,
            followed: 1,
            repeats: 0,
            longest: None,
            since: now,
            pause: PAUSES[0],
        }
    }

    /// A repeat is counted at its end, so that its whole length is known, or when it would be news
    /// but too many are followed.
    fn judge_repeat(&mut self, report: &Report, now: Instant) -> Fate {
        let is_news = report.duration >= (self.record * 2).clamp(FIRST_REMINDER, ALWAYS_NEWS);
        if is_news && self.followed < FOLLOWED {
            self.followed += 1;
            return Fate::Followed;
        }
        if report.is_ongoing && !is_news {
            return Fate::Open;
        }
        if self.repeats == 0 {
            self.since = now;
        }
        self.repeats += 1;
        if self.longest.as_ref().is_none_or(|longest| longest.duration < report.duration) {
            self.longest = Some(report.clone());
        }
        Fate::Settled
    }
}

#[cfg(test)]
mod tests {
    use super::super::report::{ReportKind, Subject, Thread};
    use super::super::stall::Stall;
    use super::*;

    const KIND: ReportKind = ReportKind::LongPoll;

    /// Whether the news that `stall` has lasted for `millis` is told.
    fn tells(journal: &mut Journal, stall: &mut Stall, millis: u64, is_ongoing: bool) -> bool {
        let who = Subject { task: None, thread: Thread::current() };
        let report = Report { is_ongoing, ..Report::new(KIND, who, Duration::from_millis(millis)) };
        journal.record(stall.sight(report), Instant::now()).is_some()
    }

    fn tells_whole(journal: &mut Journal, millis: u64) -> bool {
        tells(journal, &mut Stall::begin(KIND), millis, false)
    }

    #[test]
    fn a_repeat_is_news_at_twice_the_record_and_always_at_ten_seconds() {
        let journal = &mut Journal::default();
        let told = [100, 900, 1500, 3000, 5900, 10_000, 10_000].map(|it| tells_whole(journal, it));
        assert_eq!(told, [true, false, false, true, false, true, true]);
        let [count] = &journal.take_counts(None)[..] else { panic!("one place has one count") };
        assert_eq!((count.repeats, count.duration.as_millis()), (3, 5900));
    }

    #[test]
    fn only_a_few_stalls_of_a_place_are_followed_at_a_time() {
        let (journal, mut stalls) =
            (&mut Journal::default(), [(); 20].map(|()| Stall::begin(KIND)));
        let mut told_at = |millis, is_ongoing| {
            stalls.iter_mut().map(|it| usize::from(tells(journal, it, millis, is_ongoing))).sum()
        };
        let told: [usize; 4] =
            [told_at(100, true), told_at(1000, true), told_at(2000, true), told_at(2500, false)];
        assert_eq!(told, [1, FOLLOWED, FOLLOWED, FOLLOWED]);
        assert_eq!(journal.take_counts(None)[0].repeats, 20 - FOLLOWED as u64);
        assert!(tells_whole(journal, 6000));
    }

    #[test]
    fn counts_come_at_growing_pauses_and_a_quiet_place_is_forgotten() {
        let (mut journal, start) = (Journal::default(), Instant::now());
        let who = Subject { task: None, thread: Thread::current() };
        let stall_at = |journal: &mut Journal, now: Instant| {
            let report = Report::new(KIND, who.clone(), Duration::from_millis(100));
            journal.record(Stall::begin(KIND).sight(report), now).is_some()
        };
        let mut counts = Vec::new();
        for now in (0..200).map(|seconds| start + Duration::from_secs(seconds)) {
            counts.extend(journal.take_counts(Some(now)).iter().map(|report| report.repeats));
            assert_eq!(stall_at(&mut journal, now), now == start);
        }
        assert_eq!(counts, [1, 2, 4, 8, 16, 32, 60, 60]);
        let later = start + Duration::from_secs(200) + MEMORY;
        assert_eq!(journal.take_counts(Some(later))[0].repeats, 16);
        assert!(stall_at(&mut journal, later));
    }

    #[test]
    fn a_forgotten_place_is_freed_unless_a_stall_goes_on_there() {
        let (journal, mut hang) = (&mut Journal::default(), Stall::begin(KIND));
        assert!(tells(journal, &mut hang, 100, true));
        for name in 0..5 {
            let thread = std::thread::Builder::new().name(name.to_string());
            std::thread::scope(|it| drop(thread.spawn_scoped(it, || tells_whole(journal, 100))));
        }
        assert_eq!(journal.places.len(), 6);
        journal.take_counts(Some(Instant::now() + MEMORY));
        assert_eq!(journal.places.len(), 1);
        assert!(tells(journal, &mut hang, 700_000, false));
    }
}
