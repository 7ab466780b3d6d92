//! What the tool tells a user, and its rendering for terminals and for GitHub.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::{Serialize, Serializer};

/// The stable code of each kind of diagnostic. A number is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Code {
    Ungated = 1,
    Unsupported = 2,
    NeedsStd = 3,
    NotOptional = 4,
    NotNeeded = 5,
    Listed = 6,
    Failed = 100,
    Unreadable = 101,
    Syntax = 102,
    MissingModule = 103,
    ModuleCycle = 104,
    OverLimit = 105,
    UnknownInclude = 106,
    UpstreamLinked = 201,
    UnusedPatch = 202,
    TwoCopies = 203,
    StdEnabled = 204,
    UpstreamApart = 205,
    Blocked = 301,
    PatchIsLocal = 302,
    TypesChange = 303,
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "TM{:03}", *self as u16)
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Only an `Error` changes the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Error,
    Warning,
    Note,
}

/// A place in a file. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Location {
    pub(crate) file: String,
    pub(crate) line: Option<usize>,
    pub(crate) column: Option<usize>,
    /// The text of the line.
    #[serde(skip)]
    pub(crate) text: Option<String>,
}

impl Location {
    pub(crate) fn file(file: String) -> Self {
        Self { file, line: None, column: None, text: None }
    }

    pub(crate) fn point(file: String, line: usize, column: usize, text: Option<&str>) -> Self {
        Self { file, line: Some(line), column: Some(column), text: text.map(str::to_owned) }
    }

    /// The place of byte `offset` of `source`.
    pub(crate) fn offset(file: String, source: &str, offset: usize) -> Self {
        let start = source[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line = source[..start].matches('\n').count() + 1;
        let column = source[start..offset].chars().count() + 1;
        Self::point(file, line, column, source[start..].lines().next())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Diagnostic {
    #[serde(flatten)]
    pub(crate) location: Option<Location>,
    pub(crate) code: Code,
    pub(crate) level: Level,
    pub(crate) message: String,
    pub(crate) notes: Vec<String>,
    pub(crate) help: Vec<String>,
}

impl Diagnostic {
    pub(crate) fn new(level: Level, code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { location: None, code, level, message, notes: Vec::new(), help: Vec::new() }
    }

    pub(crate) fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Level::Error, code, message)
    }

    pub(crate) fn at(self, location: Location) -> Self {
        Self { location: Some(location), ..self }
    }

    pub(crate) fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Writes it as rustc would.
    pub(crate) fn write_human(&self, out: &mut dyn Write) -> io::Result<()> {
        let (level, colour) = match self.level {
            Level::Error => ("error", AnsiColor::Red),
            Level::Warning => ("warning", AnsiColor::Yellow),
            Level::Note => ("note", AnsiColor::Green),
        };
        let (loud, bold) = (colour.on_default().bold(), Style::new().bold());
        let frame = AnsiColor::Blue.on_default().bold();
        writeln!(out, "{loud}{level}[{}]{loud:#}{bold}: {}{bold:#}", self.code, self.message)?;

        let line = self.location.as_ref().and_then(|location| location.line);
        let gutter = " ".repeat(line.map_or(1, |line| line.to_string().len()));
        if let Some(location) = &self.location {
            write!(out, "{gutter}{frame}-->{frame:#} {}", location.file)?;
            for number in location.line.iter().chain(&location.column) {
                write!(out, ":{number}")?;
            }
            writeln!(out)?;
            if let (Some(line), Some(column), Some(text)) = (line, location.column, &location.text)
            {
                let (text, marker) = excerpt(text, column);
                writeln!(out, "{gutter} {frame}|{frame:#}")?;
                writeln!(out, "{frame}{line} |{frame:#} {text}")?;
                writeln!(out, "{gutter} {frame}|{frame:#} {loud}{marker}{loud:#}")?;
            }
        }
        for (label, lines) in [("note", &self.notes), ("help", &self.help)] {
            for text in lines {
                writeln!(out, "{gutter} {frame}={frame:#} {bold}{label}{bold:#}: {text}")?;
            }
        }
        writeln!(out)
    }

    /// Writes it as a workflow command of GitHub Actions, naming files under `prefix`.
    pub(crate) fn write_github(&self, prefix: &str, out: &mut dyn Write) -> io::Result<()> {
        let escape =
            |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let level = match self.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        write!(out, "::{level} ")?;
        if let Some(Location { file, line, column, .. }) = &self.location {
            let file = escape(&format!("{prefix}{file}")).replace(':', "%3A").replace(',', "%2C");
            write!(out, "file={file},")?;
            if let (Some(line), Some(column)) = (line, column) {
                write!(out, "line={line},col={column},")?;
            }
        }
        let lines = [&self.message].into_iter().chain(&self.notes).chain(&self.help);
        let body: Vec<_> = lines.map(|line| escape(line)).collect();
        writeln!(out, "title={}::{}", self.code, body.join("%0A"))
    }
}

/// The part of a line around `column`, safe to print, and the carets that go under it.
fn excerpt(line: &str, column: usize) -> (String, String) {
    const REACH: usize = 100;
    let before = column.saturating_sub(1);
    let head = printable(line.chars().take(before).skip(before.saturating_sub(REACH)));
    let tail = printable(line.chars().skip(before).take(REACH));
    let in_path = |c: &char| c.is_alphanumeric() || matches!(c, '_' | ':' | '-');
    let path: String = tail.chars().take_while(in_path).collect();
    let width = path.trim_end_matches(':').chars().count().max(1);
    let marker = " ".repeat(head.chars().count()) + &"^".repeat(width);
    ((head + &tail).trim_end().to_owned(), marker)
}

fn printable(text: impl Iterator<Item = char>) -> String {
    let width = |c| if c == '\t' { 4 } else { 1 };
    text.flat_map(|c| std::iter::repeat_n(if c.is_control() { ' ' } else { c }, width(c))).collect()
}

/// "1 use", "2 uses".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "`a`, `b`".
pub(crate) fn quoted(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    names.join(", ")
}
