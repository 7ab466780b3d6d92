//! What the tool tells a user, and its rendering for terminals and for GitHub.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{self as snippets, AnnotationKind, Group, Origin, Renderer, Snippet};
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
    LinksStd = 7,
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
    Gone = 206,
    Blocked = 301,
    PatchIsLocal = 302,
    TypesChange = 303,
    OldRust = 304,
    NestedWorkspace = 305,
    Rejected = 306,
    StillOnTokaido = 307,
    VendorAgain = 308,
    OnlyHere = 309,
    EditedCopy = 310,
    FailsOnTokaido = 401,
    FailsOnTokio = 402,
    Flaky = 403,
    BuildFails = 404,
    FailsUnderSeed = 405,
    FailsWithoutSeed = 406,
    FailsOnBoth = 407,
    RequestErrors = 408,
    RateMissed = 409,
    FailsAfterFault = 410,
    NeedsOneThread = 411,
    ForeignAllocator = 412,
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
    /// The text of the line, which the many uses on one long line share.
    #[serde(skip)]
    pub(crate) text: Option<Arc<str>>,
}

impl Location {
    pub(crate) fn file(file: String) -> Self {
        Self { file, line: None, column: None, text: None }
    }

    pub(crate) fn point(file: String, line: usize, column: usize, text: Option<Arc<str>>) -> Self {
        Self { file, line: Some(line), column: Some(column), text }
    }

    /// The place of byte `offset` of `source`.
    pub(crate) fn offset(file: String, source: &str, offset: usize) -> Self {
        let start = source[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line = source[..start].matches('\n').count() + 1;
        let column = source[start..offset].chars().count() + 1;
        Self::point(file, line, column, source[start..].lines().next().map(Arc::from))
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

    pub(crate) fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Level::Warning, code, message)
    }

    pub(crate) fn is_finding(&self) -> bool {
        self.level == Level::Error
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
        let level = match self.level {
            Level::Error => snippets::Level::ERROR,
            Level::Warning => snippets::Level::WARNING,
            Level::Note => snippets::Level::NOTE,
        };
        // What cargo said follows the headline as it is.
        let (headline, said) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        let mut group = Group::with_title(level.primary_title(headline).id(self.code.to_string()));
        match &self.location {
            Some(Location { file, line: Some(line), column: Some(column), text: Some(text) }) => {
                let snippet = Snippet::source(&**text).line_start(*line).path(file.as_str());
                group = group.element(
                    snippet.annotation(AnnotationKind::Primary.span(path_at(text, *column))),
                );
            }
            Some(Location { file, line: Some(line), column: Some(column), .. }) => {
                group = group.element(Origin::path(file).line(*line).char_column(*column));
            }
            Some(Location { file, .. }) => group = group.element(Origin::path(file)),
            None => {}
        }
        let notes = [said].into_iter().filter(|said| !said.is_empty());
        let notes = notes.chain(self.notes.iter().map(String::as_str));
        let group = group
            .elements(notes.map(|note| snippets::Level::NOTE.message(note)))
            .elements(self.help.iter().map(|help| snippets::Level::HELP.message(help)));
        writeln!(out, "{}\n", Renderer::styled().render(&[group]))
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

/// The bytes of the path or key that starts at `column` of `line`.
fn path_at(line: &str, column: usize) -> Range<usize> {
    let start = line.char_indices().nth(column.saturating_sub(1)).map_or(line.len(), |(at, _)| at);
    let ends_path = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | ':' | '-');
    let path = line[start..].split(ends_path).next().unwrap_or_default();
    start..start + path.trim_end_matches(':').len()
}

/// "1 use", "2 uses".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "`a`, `b`, `c` and 2 more".
pub(crate) fn few(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let first = quoted(names.by_ref().take(3));
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// "`a`, `b`".
pub(crate) fn quoted(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    names.join(", ")
}
