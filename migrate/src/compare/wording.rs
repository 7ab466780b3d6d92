//! The results of `compare`, in words.

use std::collections::BTreeMap;

use super::measure::Sample;
use super::statistics::{Comparison, Difference};
use super::{Details, Options};
use crate::diagnostic::{Code, Diagnostic, count};
use crate::sides::{Both, Engine};

/// The share of the rate that was asked for, below which a run was not at that rate.
const KEPT_UP: f64 = 0.9;

pub(super) fn warnings(
    details: &Details,
    samples: &Both<Vec<Sample>>,
    options: &Options,
) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (engine, samples) in [(Engine::Tokio, &samples.tokio), (Engine::Tokaido, &samples.tokaido)]
    {
        let (mut requests, mut errors) = (0, BTreeMap::<&str, u64>::new());
        for served in samples.iter().filter_map(|sample| sample.served.as_ref()) {
            requests += served.requests;
            for (kind, number) in &served.errors {
                *errors.entry(kind).or_default() += number;
            }
        }
        if !errors.is_empty() {
            let message = format!(
                "on {engine}, {} of {requests} requests failed",
                errors.values().sum::<u64>()
            );
            let warning = Diagnostic::warning(Code::RequestErrors, message)
                .notes(errors.iter().map(|(kind, number)| format!("{kind}: {number}")))
                .help("the figures are of those failures too: check the URL and the server's log");
            warnings.push(warning);
        }
    }
    if let (Some(asked), Some(Comparison { median, .. })) = (options.requests.rate, &details.rate)
        && median.tokio.min(median.tokaido) < f64::from(asked) * KEPT_UP
    {
        let message =
            format!("the rate stayed below the {asked} requests a second that were asked for");
        let help = "the latency is that of a growing queue: lower the `--rate`, or give more `--connections`";
        warnings.push(Diagnostic::warning(Code::RateMissed, message).help(help));
    }
    warnings
}

pub(super) fn summary(details: &Details, options: &Options) -> String {
    type Row<'a> = (&'a str, &'a Option<Comparison>, fn(f64) -> String);
    let memory: Row<'_> = ("peak memory", &details.memory, |it| format!("{:.1} MB", it / 1e6));
    let rows: Vec<Row<'_>> = match options.requests.url {
        Some(_) => vec![
            ("CPU per request", &details.cpu_per_request, seconds),
            ("p50", &details.p50, seconds),
            ("p99", &details.p99, seconds),
            ("rate", &details.rate, |it| format!("{it:.0}/s")),
            memory,
        ],
        None => vec![("time", &details.time, seconds), ("CPU", &details.cpu, seconds), memory],
    };
    let mut lines = conditions(details, options);
    lines.push(format!(
        "\n{:15} {:>10} {:>10} {:>6}  95% interval",
        "", "tokio", "tokaido", "ratio"
    ));
    lines.extend(rows.iter().map(|(name, row, unit)| ratio_row(name, row.as_ref(), *unit)));
    lines.extend(details.errors.as_ref().map(error_row));
    lines.push(format!(
        "\nMedians of {} rounds. The ratio is the geometric mean of each round's tokaido ÷ tokio.",
        options.rounds
    ));
    if details.errors.is_some() {
        lines.push(
            "The errors are means, and their interval is of the difference, in points.".into(),
        );
    } else if options.load.is_some() {
        lines.push("The time is the load's. The CPU and the memory are the binary's.".into());
        lines.push("A load's failed requests go unseen here; `--url` counts them.".into());
    }
    if rows.iter().any(|(_, row, _)| row.as_ref().is_some_and(|row| row.noise)) {
        lines.push(
            "Where the interval includes 1, the difference is noise; more `--rounds` narrow it."
                .into(),
        );
    }
    lines.join("\n") + "\n"
}

/// What was measured, against what, and where.
fn conditions(details: &Details, options: &Options) -> Vec<String> {
    let tokio = details
        .tokio
        .as_ref()
        .map_or("the project's own tokio".to_owned(), |it| format!("tokio {it}"));
    let cores =
        details.cores.map(|cores| format!(", on {}", count(cores, "core"))).unwrap_or_default();
    let mut lines =
        vec![format!("Against {tokio}, with the profile `{}`{cores}.", options.profile)];
    lines.extend(details.command.iter().map(|command| format!("Command: {command}")));
    lines.extend(details.load.iter().map(|load| format!("Load: {load}")));
    lines
}

fn ratio_row(name: &str, row: Option<&Comparison>, unit: fn(f64) -> String) -> String {
    let Some(Comparison { median, ratio, low, high, noise, .. }) = row else {
        return format!("{name:15} is too small to measure");
    };
    let verdict = match (noise, (ratio - 1.0) * 100.0) {
        (true, _) => "noise".to_owned(),
        (false, change) if change.abs() < 0.5 => "the same".to_owned(),
        (false, change) if change < 0.0 => format!("{:.0}% less", -change),
        (false, change) => format!("{change:.0}% more"),
    };
    let (tokio, tokaido) = (unit(median.tokio), unit(median.tokaido));
    format!("{name:15} {tokio:>10} {tokaido:>10} {ratio:6.2}  {low:.2} to {high:.2}  {verdict}")
}

fn error_row(Difference { mean, difference, low, high, noise, .. }: &Difference) -> String {
    let verdict = match noise {
        true if mean.tokio == 0.0 && mean.tokaido == 0.0 => "none",
        true => "noise",
        false if *difference < 0.0 => "fewer",
        false => "more",
    };
    let [tokio, tokaido, difference, low, high] =
        [mean.tokio, mean.tokaido, *difference, *low, *high].map(|share| share * 100.0);
    format!(
        "{:15} {tokio:9.2}% {tokaido:9.2}% {difference:+6.2}  {low:.2} to {high:.2}  {verdict}",
        "errors"
    )
}

fn seconds(figure: f64) -> String {
    match figure {
        ..1e-3 => format!("{:.1} µs", figure * 1e6),
        1e-3..1.0 => format!("{:.2} ms", figure * 1e3),
        _ => format!("{figure:.3} s"),
    }
}
