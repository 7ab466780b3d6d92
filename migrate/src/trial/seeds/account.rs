//! Reads what a test has printed under a seed: its first panic, and tokaido's reports.
//!
//! tokaido writes these lines in its `options/seeded/cause.rs` and `fault.rs`.

use super::rounds::{Ending, Fault};

const FAULT: &str = "tokaido: fault `";
const DEPARTURES: &str = "  TOKAIDO_DEPARTURES=";
const TRUST: &str = "  It trusts ";
const TASKS: &str = "  The tasks now:";
/// The lines that end the head of a report.
const PAST_HEAD: [&str; 3] = ["  The last steps", TASKS, "  Add TOKAIDO_TRACE"];

/// How programs print each kind of fault, or what it must lead to at the other end.
const ECHOES: [(&str, &[&str]); 4] = [
    ("accept", &["ConnectionAborted", "onnection abort", "onnection was aborted"]),
    (
        "reset",
        &[
            "ConnectionReset",
            "onnection reset",
            "forcibly closed",
            "BrokenPipe",
            "roken pipe",
            "NotConnected",
            "is not connected",
            "UnexpectedEof",
            "unexpected end of file",
            "early eof",
            "IncompleteMessage",
            "ConnectionClosed",
            "onnection closed",
        ],
    ),
    ("stall", &["Elapsed", "deadline has elapsed", "TimedOut", "Timeout", "timed out"]),
    (
        "file",
        &["StorageFull", "No space left", "not enough space", "Input/output error", "I/O device"],
    ),
];

impl Fault {
    /// The kind of the fault that the run got, and tokaido's words for it.
    pub(super) fn injected(&self) -> Option<(&str, &str)> {
        self.output.lines().find_map(|line| line.split_once(FAULT)?.1.split_once("`: "))
    }

    /// Whether the first thing to go wrong was that the injected error was passed on.
    pub(super) fn only_propagates(&self) -> bool {
        let Some((kind, _)) = self.injected() else { return false };
        let echoes = ECHOES.iter().filter(|(it, _)| *it == kind).flat_map(|(_, echoes)| *echoes);
        let mut message = self.message();
        // The words of an assertion are its author's, and only its values may hold the error.
        if message.first().is_some_and(|line| line.starts_with("assertion `left")) {
            message.remove(0);
        }
        echoes.into_iter().any(|echo| message.iter().any(|line| line.contains(echo)))
    }

    /// The message of the first panic, or else the error that the test has returned.
    fn message(&self) -> Vec<&str> {
        let from = |is_start: fn(&str) -> bool| {
            let lines = self.output.lines().skip_while(move |line| !is_start(line));
            lines.take_while(|line| !is_past_message(line)).collect::<Vec<_>>()
        };
        match from(is_panic).split_first() {
            Some((_, message)) => message.into(),
            None => from(|line| line.starts_with("Error: ")),
        }
    }

    /// What tells this failure from another of the same test.
    pub(super) fn symptom(&self) -> (Ending, Option<&str>, bool) {
        let place = self.output.lines().find_map(|line| Some(line.split_once(PANIC)?.1));
        (self.ending, place, self.only_propagates())
    }

    /// How the run departed from tokio's usual one, if it has been asked to list that.
    pub(super) fn departures(&self) -> Option<Vec<String>> {
        let mut lists = self.output.lines().filter_map(|it| it.strip_prefix(DEPARTURES)).peekable();
        lists.peek()?;
        // Each panic and each runtime has a list of its own.
        let mut seen = std::collections::HashSet::from(["none"]);
        let all = lists.flat_map(|list| list.split(',')).filter(|it| seen.insert(it));
        Some(all.map(str::to_owned).collect())
    }

    pub(super) fn has_report(&self) -> bool {
        self.output.lines().any(is_headline)
    }

    /// The head of the report that tells of the failure: its departures and its clues.
    pub(super) fn cause(&self) -> Option<String> {
        let is_head = |line: &&str| !PAST_HEAD.iter().any(|it| line.starts_with(it));
        let head = self.report().into_iter().take_while(is_head);
        unindented(head.filter(|line| !line.starts_with(TRUST)))
    }

    /// What each task was waiting for in the end.
    pub(super) fn tasks(&self) -> Option<String> {
        let tasks = self.report().into_iter().skip_while(|line| *line != TASKS);
        unindented(tasks.filter(|line| !line.starts_with(PAST_HEAD[2])))
    }

    /// What the test takes for granted, and the cure, if that alone makes it fail.
    pub(super) fn trust(&self) -> Option<(&str, &str)> {
        self.output.lines().find_map(|line| line.strip_prefix(TRUST)?.split_once(": "))
    }

    /// The body of the first report of a panic or a hang, or else of the last runtime's.
    fn report(&self) -> Vec<&str> {
        let lines: Vec<&str> = self.output.lines().collect();
        let has_body = |index: &usize| lines.get(index + 1).is_some_and(|it| it.starts_with("  "));
        let mut starts =
            (0..lines.len()).filter(|&index| is_headline(lines[index])).filter(has_body);
        let of_failure = starts.clone().find(|&index| !lines[index].contains("shut down"));
        let Some(start) = of_failure.or(starts.next_back()) else { return Vec::new() };
        lines[start + 1..].iter().copied().take_while(|line| line.starts_with("  ")).collect()
    }
}

const PANIC: &str = " panicked at ";

pub(super) fn is_panic(line: &str) -> bool {
    line.contains(PANIC)
}

fn is_headline(line: &str) -> bool {
    line.contains("tokaido: ") && line.contains("TOKAIDO_SEED=")
}

pub(super) fn is_past_message(line: &str) -> bool {
    is_headline(line)
        || line.starts_with(FAULT)
        || line.starts_with("note: run with `RUST_BACKTRACE")
        || line == "stack backtrace:"
}

fn unindented<'a>(lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let lines: Vec<&str> = lines.map(|line| &line[2..]).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn propagates(kind: &str, rest: &str) -> bool {
        let output = format!("tokaido: fault `{kind}`: a connection is reset in main\n{rest}");
        Fault { ending: Ending::Failed, output }.only_propagates()
    }

    #[test]
    fn only_the_first_message_says_whether_the_error_was_passed_on() {
        let panic = |message: &str| format!("thread 'Timeout' panicked at a.rs:1:1:\n{message}\n");
        assert!(propagates("reset", &panic("Os { code: 104, kind: ConnectionReset }")));
        assert!(propagates("reset", "Error: no reply\n\nCaused by:\n    Connection reset by peer"));
        assert!(propagates(
            "stall",
            &panic("assertion `left == right` failed\n  left: Elapsed(())")
        ));
        assert!(!propagates("stall", &panic("assertion `left == right` failed: it timed out")));
        assert!(!propagates("stall", &panic("the wrong value")));
        assert!(!propagates("accept", &panic("Os { code: 104, kind: ConnectionReset }")));
        assert!(!propagates("reset", &format!("log: Connection reset\n{}", panic("lost"))));
    }
}
