//! The counts that end a scan's report for people.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Options;
use super::cfg::Gate;
use super::facts::Origin;
use super::verdict::Details;
use crate::diagnostic::count;
use crate::report::Report;

/// Ungated, gated and test uses, by name.
type Counts<'a> = BTreeMap<&'a str, [usize; 3]>;

pub(super) fn write(report: &Report<Details>, options: &Options) -> String {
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
    let findings = count(report.findings(), "finding");
    let _ = match report.exit_status() {
        0 if options.no_std => writeln!(text, ".\nClean: no ungated use needs std."),
        0 => writeln!(text, ".\nClean: no findings."),
        1 => writeln!(text, ".\n{findings}."),
        _ => writeln!(
            text,
            ".\nIncomplete: {} left unread, and {findings} in the rest.",
            count(report.incomplete.len(), "part")
        ),
    };
    text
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
