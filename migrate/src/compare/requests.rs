//! Sends requests to a server with the load generator `oha`, and reads what it has measured.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use http::Uri;
use serde::Deserialize;

use crate::diagnostic::few;
use crate::error::{Error, Result};
use crate::paths;

const PROGRAM: &str = "oha";
const INSTALL: &str =
    "install it with `cargo install --locked oha`, or from your system's packages";

const HEADING: &str = "Servers";

#[derive(Debug, clap::Args)]
pub(super) struct Requests {
    /// Send requests to this URL of the binary with `oha`, and report CPU per request, latency, rate
    /// and errors
    #[arg(long, value_name = "URL", value_parser = parse_url, group = "work")]
    #[arg(help_heading = HEADING)]
    pub(super) url: Option<Uri>,
    /// Requests a second [default: as many as the server answers]
    #[arg(long, value_name = "N", requires = "url")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..), help_heading = HEADING)]
    pub(super) rate: Option<u32>,
    /// How long to send requests in each run
    #[arg(long, value_name = "SECONDS", requires = "url", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..), help_heading = HEADING)]
    duration: u32,
    /// How many connections to send them on
    #[arg(long, value_name = "N", requires = "url", default_value_t = 50)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..), help_heading = HEADING)]
    connections: u32,
}

fn parse_url(text: &str) -> std::result::Result<Uri, &'static str> {
    let is_whole =
        |url: &Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some();
    text.parse().ok().filter(is_whole).ok_or("give a whole URL, such as http://localhost:8080/")
}

/// What one run's requests came to.
#[derive(Clone, Debug)]
pub(super) struct Served {
    pub(super) responses: u64,
    /// Responses a second.
    pub(super) rate: f64,
    /// In seconds.
    pub(super) p50: f64,
    pub(super) p99: f64,
    /// How many requests were sent.
    pub(super) requests: u64,
    /// How many of them got each status from 400 up, or failed in each other way.
    pub(super) errors: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Output {
    summary: Summary,
    latency_percentiles: BTreeMap<String, Option<f64>>,
    status_code_distribution: BTreeMap<u16, u64>,
    error_distribution: BTreeMap<String, u64>,
}

#[derive(Deserialize)]
struct Summary {
    /// In seconds.
    total: f64,
}

impl Requests {
    /// Fails now, and not after two builds, if there is no load generator that will do.
    pub(super) fn check_program(&self) -> Result<()> {
        if self.url.is_none() {
            return Ok(());
        }
        match Command::new(PROGRAM).arg("--help").output() {
            Ok(help) if String::from_utf8_lossy(&help.stdout).contains("--output-format") => Ok(()),
            Ok(_) => Err(Error(format!("`--url` needs a newer `{PROGRAM}`; {INSTALL}"))),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Err(Error(format!("`--url` needs the load generator `{PROGRAM}`; {INSTALL}")))
            }
            Err(cause) => Err(Error::file("run", PROGRAM.as_ref(), cause)),
        }
    }

    /// The host and the port that the URL leads to.
    pub(super) fn address(&self) -> Option<(&str, u16)> {
        let url = self.url.as_ref()?;
        let usual = if url.scheme_str() == Some("https") { 443 } else { 80 };
        Some((url.host()?.trim_matches(['[', ']']), url.port_u16().unwrap_or(usual)))
    }

    pub(super) fn duration(&self) -> Duration {
        Duration::from_secs(self.duration.into())
    }

    /// The command line, if there is a URL.
    pub(super) fn words(&self) -> Option<Vec<String>> {
        let url = self.url.as_ref()?;
        // `-w` lets the last requests end. At a fixed rate, one counts from when it was due, so that a
        // stall of the server shows in each request that it holds up.
        let mut line = format!("{PROGRAM} -z {}s -w -c {}", self.duration, self.connections);
        if let Some(rate) = self.rate {
            line += &format!(" -q {rate} --latency-correction");
        }
        // A server on one's own machine seldom has a certificate that others would trust.
        if url.scheme_str() == Some("https") {
            line += " --insecure";
        }
        Some(line.split(' ').map(str::to_owned).chain([url.to_string()]).collect())
    }

    /// The same, as a command that leaves its results in `output`.
    pub(super) fn command(&self, output: &Path) -> Option<Command> {
        let mut command = Command::new(PROGRAM);
        command.args(&self.words()?[1..]).args(["--no-tui", "--output-format", "json", "--output"]);
        // Some releases of oha take this variable for a flag, and refuse its usual values.
        command.arg(output).env_remove("NO_COLOR");
        Some(command)
    }
}

impl Served {
    /// The results in the file at `path`, or else why there are none, if no request was answered.
    pub(super) fn read(path: &Path) -> Result<std::result::Result<Self, String>> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            Error(format!("cannot read the results of `{PROGRAM}`: {cause}"))
        };
        let output: Output =
            serde_json::from_str(&paths::read(path)?).map_err(|it| unreadable(&it))?;
        let Output { status_code_distribution: statuses, error_distribution: mut errors, .. } =
            output;
        let responses: u64 = statuses.values().sum();
        if responses == 0 {
            return Ok(Err(format!("no request got a response: {}", few(errors.keys()))));
        }
        let requests = responses + errors.values().sum::<u64>();
        errors.extend(
            statuses.range(400..).map(|(status, count)| (format!("status {status}"), *count)),
        );
        let latency = |name: &str| {
            let figure = output.latency_percentiles.get(name).copied().flatten();
            figure.ok_or_else(|| unreadable(&format_args!("they lack `{name}`")))
        };
        let (p50, p99, rate) =
            (latency("p50")?, latency("p99")?, responses as f64 / output.summary.total);
        Ok(Ok(Self { responses, rate, p50, p99, requests, errors }))
    }

    /// The share of the requests that failed.
    pub(super) fn error_share(&self) -> f64 {
        self.errors.values().sum::<u64>() as f64 / self.requests as f64
    }
}
