//! What one source file says, apart from the crate that it is part of.
//!
//! A file is read once, on any thread, however many targets and `mod` lines lead to it.

use serde::Serialize;

use super::cfg::Cfg;
use crate::diagnostic::Code;

/// A line and a column, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub(crate) line: u32,
    pub(crate) column: u32,
}

/// Where a piece of code stands: indexes into [`Facts::regions`] and [`Facts::scopes`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    pub(crate) region: u32,
    pub(crate) scope: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Facts {
    /// A tree. Region 0 is the whole file.
    pub(crate) regions: Vec<Region>,
    /// A tree. Scope 0 is the module or block that the file fills.
    pub(crate) scopes: Vec<Scope>,
    pub(crate) links: Vec<Link>,
    pub(crate) imports: Vec<Import>,
    /// The items that the file declares, which hide imports and crates of the same name.
    pub(crate) declarations: Vec<Declaration>,
    /// The paths outside imports that may lead to tokio.
    pub(crate) paths: Vec<Written>,
    /// The calls of methods that, by their names, may need std.
    pub(crate) methods: Vec<(Box<str>, Placement)>,
    pub(crate) trait_members: Vec<Box<str>>,
    /// The regions in which a `macro_rules!` places its arguments.
    pub(crate) slots: Vec<u32>,
    /// The lines that an `allow` comment covers, in order.
    pub(crate) accepted: Vec<u32>,
    pub(crate) problem: Option<Problem>,
    pub(crate) lines: usize,
}

/// Why a file was not read, or not read in full.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub(crate) code: Code,
    pub(crate) message: String,
    pub(crate) at: Option<Position>,
}

/// A stretch of code that is compiled, or not, as a whole.
#[derive(Debug)]
pub(crate) struct Region {
    pub(crate) parent: u32,
    pub(crate) origin: Origin,
    pub(crate) kind: RegionKind,
}

#[derive(Debug)]
pub(crate) enum RegionKind {
    When(Cfg),
    /// The arguments of a macro. It is `local` if the path may name a macro of this crate.
    Call {
        name: Box<str>,
        local: bool,
    },
    /// The body of a `macro_rules!`, which `declares_modules` if it holds `mod $name;`.
    Definition {
        name: Box<str>,
        exported: bool,
        declares_modules: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Origin {
    Code,
    Macro,
    Generated,
}

#[derive(Debug)]
pub(crate) struct Scope {
    pub(crate) parent: u32,
    pub(crate) kind: ScopeKind,
}

#[derive(Debug)]
pub(crate) enum ScopeKind {
    Block,
    /// The body of a `quote!`, which sees none of the names around it.
    Detached,
    Module(Module),
}

#[derive(Debug)]
pub(crate) struct Module {
    pub(crate) name: String,
    /// Each `path` attribute, and when it applies. The first that applies wins.
    pub(crate) paths: Vec<(Cfg, String)>,
}

/// A line that brings in another file.
#[derive(Debug)]
pub(crate) struct Link {
    pub(crate) place: Placement,
    pub(crate) at: Position,
    pub(crate) kind: LinkKind,
}

#[derive(Debug)]
pub(crate) enum LinkKind {
    /// `mod name;`, by the index of the module's scope, and the macro whose body it stands in.
    Module { scope: u32, in_macro: Option<Box<str>> },
    /// A call of a macro that may declare modules, with the words among its arguments.
    Call { name: Box<str>, words: Vec<String> },
    /// `include!`, with the parts of its path, or nothing if a build computes them.
    Include(Option<Vec<PathPart>>),
}

#[derive(Debug)]
pub(crate) enum PathPart {
    Text(String),
    ManifestFolder,
}

/// A path as it is written.
#[derive(Debug)]
pub(crate) struct Written {
    pub(crate) place: Placement,
    /// The position of its first segment.
    pub(crate) at: Position,
    /// Whether it starts with `::`.
    pub(crate) global: bool,
    /// Its segments, joined by `::`.
    pub(crate) text: Box<str>,
}

/// One leaf of a `use` tree, or an `extern crate`.
#[derive(Debug)]
pub(crate) struct Import {
    pub(crate) path: Written,
    /// The name that it binds. A glob has none.
    pub(crate) name: Option<Box<str>>,
    pub(crate) public: bool,
    pub(crate) extern_crate: bool,
}

#[derive(Debug)]
pub(crate) struct Declaration {
    pub(crate) place: Placement,
    pub(crate) name: Box<str>,
    pub(crate) public: bool,
    pub(crate) kind: DeclarationKind,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum DeclarationKind {
    /// By the index of its scope.
    Module(u32),
    Type,
    /// A function or a constant. No path goes through it, so it hides no module or crate.
    Value,
}
