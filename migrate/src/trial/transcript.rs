//! All that one test program has printed, for when its list of results is not enough.

use std::time::Duration;

use crate::process::HUNG;

#[derive(Debug)]
pub(super) struct Transcript {
    lines: Vec<String>,
    /// Whether the program was ended for lack of progress.
    pub(super) has_hung: bool,
}

impl Transcript {
    pub(super) fn new(lines: &[&str]) -> Self {
        // After these, cargo only speaks of the kill, or sums up all programs.
        let is_past =
            |line: &str| line == HUNG || line.starts_with("error: ") && line.ends_with(" failed:");
        let own = lines.iter().take_while(|line| !is_past(line)).map(|&line| line.to_owned());
        Self { lines: own.collect(), has_hung: lines.contains(&HUNG) }
    }

    /// All that the harness has captured of the failed test `name`, or else what got past it.
    pub(super) fn output_of(&self, name: Option<&str>) -> String {
        let title = name.map(|name| format!("---- {name} stdout ----"));
        let Some(start) = self.lines().position(|line| Some(line) == title.as_deref()) else {
            return self.uncaptured();
        };
        let ends = |line: &str| {
            line == "failures:" || line.starts_with("---- ") && line.ends_with(" stdout ----")
        };
        join(self.lines().skip(start + 1).take_while(|line| !ends(line)))
    }

    /// What the tests wrote straight to the terminal, and the signal that ended them, if any.
    pub(super) fn uncaptured(&self) -> String {
        let is_harness = |line: &str| {
            ["ok", "FAILED", "Caused by:"].contains(&line)
                || ["ignored", "test result: ", "error: test failed"]
                    .iter()
                    .any(|it| line.starts_with(it))
                || line.starts_with("running ") && line.trim_end_matches('s').ends_with(" test")
        };
        let lines = self.lines().take_while(|line| *line != "failures:").map(|line| {
            match line.strip_prefix("  process didn't exit successfully: ") {
                Some(rest) => rest.rsplit_once("` ").map_or(line, |(_, status)| status),
                None => started(line).map_or(line, |(_, rest)| rest),
            }
        });
        join(lines.filter(|line| !is_harness(line)))
    }

    /// The test that started last. Only a harness on one thread names a test before its end.
    pub(super) fn last_started(&self) -> Option<&str> {
        let (name, _) = self.lines().filter_map(started).last()?;
        Some(name.strip_suffix(" - should panic").unwrap_or(name))
    }

    /// How long the harness says that it took.
    pub(super) fn duration(&self) -> Option<Duration> {
        let summary = self.lines().find_map(|line| line.strip_prefix("test result: "))?;
        let seconds = summary.split_once("finished in ")?.1.strip_suffix('s')?;
        Duration::try_from_secs_f64(seconds.parse().ok()?).ok()
    }

    fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }
}

/// The test that `line` names, and the rest of the line.
fn started(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("test ")?.split_once(" ... ")
}

fn join<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
}
