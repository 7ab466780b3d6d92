//! The counts that end a scan's report for people.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Options;
use super::cfg::Gate;
use super::facts::Origin;
use super::verdict::Details;
use crate::diagnostic::{Code, count};
use crate::report::Report;

/// Ungated, gated and test uses, by name.
type Counts<'a> = BTreeMap<&'a str, [usize; 3]>;

/// `is_blocked` says that something other than a use keeps the workspace from a switch.
pub(super) fn write(report: &Report<Details>, options: &Options, is_blocked: bool) -> String {
    let Details { uses, files, .. } = &report.details;
    let (mut by_package, mut by_api) = (Counts::new(), Counts::new());
    for found in uses {
        by_package.entry(&found.package).or_default()[found.gate as usize] += 1;
        let mut areas: Vec<&str> = found.items.iter().map(|item| area(item)).collect();
        areas.dedup();
        areas
            .into_iter()
            .for_each(|area| by_api.entry(area).or_default()[found.gate as usize] += 1);
    }
    let width = by_package.keys().chain(by_api.keys()).map(|name| name.chars().count()).max();
    let mut text = String::new();
    if let Some(width) = width {
        table(&mut text, "package", &by_package, width.max(7));
        table(&mut text, "API", &by_api, width.max(7));
    }

    let gated = |gate| uses.iter().filter(|found| found.gate == gate).count();
    let (all, ungated) = (count(uses.len(), "use"), gated(Gate::Ungated));
    let _ = write!(text, "{all} of tokio in {}: {ungated} ungated, ", count(*files, "file"));
    let _ = write!(text, "{} gated, {} in tests", gated(Gate::Gated), gated(Gate::Test));
    let generated = uses.iter().filter(|found| found.origin == Origin::Generated).count();
    let accepted = uses.iter().filter(|found| found.accepted).count();
    for (number, kind) in [(generated, "generated"), (accepted, "accepted")] {
        if number > 0 {
            let _ = write!(text, "; {number} {kind}");
        }
    }
    format!("{text}.\n{}\n", verdict(report, options, is_blocked))
}

/// The last line: what the findings mean for a switch, and what for a build without tokio.
fn verdict(report: &Report<Details>, options: &Options, is_blocked: bool) -> String {
    let findings = count(report.findings(), "finding");
    let of =
        |code| report.diagnostics.iter().filter(|it| it.code == code && it.is_finding()).count();
    let (lacking, ties) = (of(Code::Unsupported), of(Code::Ungated) + of(Code::NotOptional));
    match report.exit_status() {
        0 if options.no_std => return "Clean: no ungated use needs std.".to_owned(),
        0 if !is_blocked => return "Clean: no findings.".to_owned(),
        0 => return "No findings in the code, but the dependencies block a switch.".to_owned(),
        1 if options.no_std => return format!("{findings} in the way of a build without std."),
        1 => {}
        _ => {
            let parts = count(report.incomplete.len(), "part");
            return format!("Incomplete: {parts} left unread, and {findings} in the rest.");
        }
    }
    let switch = match lacking {
        0 if is_blocked => "None blocks a switch to tokaido, but the dependencies do".to_owned(),
        0 => "None blocks a switch to tokaido".to_owned(),
        number => format!("A switch to tokaido is blocked by {number}"),
    };
    match ties {
        0 => format!("{findings}. {switch}."),
        _ => format!(
            "{findings}. {switch}; only a build without tokio needs {ties} put behind a feature."
        ),
    }
}

/// `tokio::sync` of `tokio::sync::Mutex::new`.
fn area(item: &str) -> &str {
    item.match_indices("::").nth(1).map_or(item, |(end, _)| &item[..end])
}

fn table(text: &mut String, heading: &str, counts: &Counts<'_>, width: usize) {
    let _ = writeln!(text, "{heading:width$}  ungated    gated     test");
    for (name, [ungated, gated, test]) in counts {
        let _ = writeln!(text, "{name:width$} {ungated:8} {gated:8} {test:8}");
    }
    text.push('\n');
}
