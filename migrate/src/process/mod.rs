//! Runs a long command with its output in a log, and ends what hangs.

mod family;

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) use self::family::{Force, end_all};
use crate::error::{Error, Result};
use crate::progress::{self, Progress};

const POLL: Duration = Duration::from_millis(10);

/// The line that [`watch`] adds to the output where it has ended a program.
pub(crate) const HUNG: &str = "tokaido-migrate: no result in time";

/// How long the programs that cargo starts may take to get on.
pub(crate) struct Patience {
    pub(crate) limit: Duration,
    /// The limit from the first line on that `is_stuck`.
    pub(crate) stuck_limit: Duration,
    /// Whether a line of output says that a program is probably stuck.
    pub(crate) is_stuck: fn(&str) -> bool,
    /// Whether a line of output shows that they get on. The clock starts with the first such line.
    pub(crate) is_progress: fn(&str) -> bool,
}

pub(crate) struct Run {
    pub(crate) succeeded: bool,
    /// Standard output and standard error, in the order of writing.
    pub(crate) output: String,
    /// The longest wait for a line that shows progress.
    pub(crate) longest_wait: Duration,
}

/// Starts `command` with all its output going to the returned file.
///
/// A pipe would not do: a grandchild that outlives the command would hold it open.
pub(crate) fn spawn_logged(command: &mut Command) -> Result<(Child, BufReader<File>)> {
    let mut spawn = || {
        let log = tempfile::NamedTempFile::new()?;
        let (reader, writer) = (log.reopen()?, log.into_file());
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        io::Result::Ok((command.spawn()?, BufReader::new(reader)))
    };
    spawn().map_err(|cause| Error::file("run", command.get_program().as_ref(), cause))
}

/// Runs cargo to its end, as the step named `step`.
pub(crate) fn watch(step: &str, cargo: &mut Command, patience: Option<Patience>) -> Result<Run> {
    progress::announce(step);
    follow(cargo, patience)
}

/// Runs cargo to its end, as a part of a step that has been announced.
pub(crate) fn follow(cargo: &mut Command, mut patience: Option<Patience>) -> Result<Run> {
    let (mut child, mut log) = spawn_logged(cargo)?;
    let failed = |cause| Error(format!("cannot follow cargo: {cause}"));
    let (mut progress, mut output, mut line) = (Progress::new(), String::new(), Vec::new());
    let (mut since, mut longest_wait) = (None::<Instant>, Duration::ZERO);
    loop {
        let status = child.try_wait().map_err(failed)?;
        while log.read_until(b'\n', &mut line).map_err(failed)? > 0 && line.ends_with(b"\n") {
            let text = String::from_utf8_lossy(&line);
            if patience.as_ref().is_some_and(|it| (it.is_progress)(&text)) {
                since = Some(Instant::now());
            }
            if let Some(patience) = patience.as_mut().filter(|it| (it.is_stuck)(&text)) {
                patience.limit = patience.stuck_limit;
            }
            if !text.starts_with('{') && !text.trim().is_empty() {
                progress.show(format_args!("  {}", text.trim()));
            }
            output.push_str(&text);
            line.clear();
        }
        if let Some(status) = status {
            output.push_str(&String::from_utf8_lossy(&line));
            return Ok(Run { succeeded: status.success(), output, longest_wait });
        }
        let waited = since.map_or(Duration::ZERO, |since| since.elapsed());
        longest_wait = longest_wait.max(waited);
        if patience.as_ref().is_some_and(|it| waited > it.limit) {
            output.extend([&String::from_utf8_lossy(&line), "\n", HUNG, "\n"]);
            line.clear();
            since = Some(Instant::now());
            // Cargo is spared, so that it goes on to the next test program.
            if !family::end_descendants(child.id()) {
                end_all(child.id(), Force::Kill);
            }
        }
        thread::sleep(POLL);
    }
}

/// As much of `output` as a diagnostic should quote.
pub(crate) fn first_lines(output: &str) -> String {
    const MOST: usize = 30;
    let mut lines = output.trim_matches(['\r', '\n']).lines();
    let quoted: Vec<&str> = lines.by_ref().take(MOST).collect();
    match lines.count() {
        0 => quoted.join("\n"),
        more => format!("{}\n… and {more} more lines", quoted.join("\n")),
    }
}
