//! Turns one source file into [`Facts`].
//!
//! Code is read from its syntax tree (`syntax`). The arguments of macros and attributes have no
//! tree, and are read as tokens (`tokens`, `macros`, `attributes`). Both feed one [`Reader`].

mod attributes;
mod legacy;
mod macros;
mod screen;
mod syntax;
mod tokens;

use std::fs;
use std::path::Path;

use proc_macro2::{Ident, Span, TokenStream};

use super::cfg::Cfg;
use super::facts::{
    Declaration, DeclarationKind, Facts, Import, Link, LinkKind, Module, Origin, Place, Position,
    Problem, Region, RegionKind, Scope, ScopeKind, Written,
};
use crate::api::API;
use crate::diagnostic::Code;

/// The stack that reading needs, for the deepest tree that the limits let through. It is address
/// space: only the part that a file uses is ever touched.
pub(super) const STACK_SIZE: usize = screen::MAX_CHAIN * (48 << 10);

const MAX_FILE_MIB: u64 = 16;

/// How a file is brought in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Module,
    /// By `include!`, so that it may be an expression.
    Included,
}

/// Reads the file at `path`. What goes wrong is in [`Facts::problem`].
pub(super) fn file(path: &Path, role: Role) -> Facts {
    match load(path) {
        Ok(source) => text(&source, role),
        Err(problem) => Reader::new().finish(Some(problem)),
    }
}

pub(super) fn text(source: &str, role: Role) -> Facts {
    let mut reader = Reader::new();
    let screened = match screen::screen(source) {
        Ok(screened) => screened,
        Err(problem) => return reader.finish(Some(problem)),
    };
    let lex = || screened.code.parse::<TokenStream>();
    let problem = match lex().map(|tokens| reader.file(tokens, role)) {
        Ok(Ok(())) => None,
        Ok(Err(_)) => {
            reader = Reader::new();
            reader.file(legacy::add_dyn(lex().unwrap_or_default()), role).err().map(|error| {
                // The tokens still show most uses, and the modules that the file declares.
                reader = Reader::new();
                reader.stream(lex().unwrap_or_default());
                syntax_error(&error.to_string(), error.span())
            })
        }
        Err(error) => Some(syntax_error("a bracket, string or comment is malformed", error.span())),
    };
    // The lexer keeps every file's text for its spans, until it is told to let go.
    proc_macro2::extra::invalidate_current_thread_spans();
    Facts { accepted: screened.accepted, lines: screened.lines, ..reader.finish(problem) }
}

fn syntax_error(cause: &str, span: Span) -> Problem {
    // An error at the end of the input has no token to point at.
    let at = span.source_text().map(|_| position(span));
    Problem { code: Code::Syntax, message: format!("syntax error: {cause}"), at }
}

/// The text of a source file, without its byte order mark.
pub(super) fn load(path: &Path) -> Result<String, Problem> {
    let unreadable = |message: String| Problem { code: Code::Unreadable, message, at: None };
    let found = fs::metadata(path).map_err(|cause| unreadable(cause.to_string()))?;
    if !found.is_file() {
        return Err(unreadable("it is not a regular file".to_owned()));
    }
    if found.len() > MAX_FILE_MIB << 20 {
        let message = format!("it is larger than {MAX_FILE_MIB} MiB");
        return Err(Problem { code: Code::OverLimit, message, at: None });
    }
    let mut bytes = fs::read(path).map_err(|cause| unreadable(cause.to_string()))?;
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    String::from_utf8(bytes).map_err(|error| Problem {
        at: Some(screen::position(&error.as_bytes()[..error.utf8_error().valid_up_to()])),
        ..unreadable("it is not UTF-8".to_owned())
    })
}

fn position(span: Span) -> Position {
    let start = span.start();
    Position { line: start.line as u32, column: start.column as u32 + 1 }
}

/// An identifier without the `r#` of a raw one.
fn name_of(ident: &Ident) -> String {
    let name = ident.to_string();
    name.strip_prefix("r#").map(str::to_owned).unwrap_or(name)
}

/// Collects the facts of one file.
struct Reader {
    facts: Facts,
    /// Where the code being read stands.
    place: Place,
    /// The region of the `macro_rules!` being read, if any.
    definition: Option<u32>,
    /// What the attributes of the item being read say, besides when it is compiled.
    marks: attributes::Marks,
}

/// The part of a `use` tree above the branch being read.
#[derive(Clone, Default)]
struct UsePrefix {
    segments: Vec<String>,
    at: Position,
    global: bool,
    public: bool,
}

impl UsePrefix {
    fn push(&mut self, segment: &Ident) {
        if self.segments.is_empty() {
            self.at = position(segment.span());
        } else if segment == "self" {
            return;
        }
        self.segments.push(name_of(segment));
    }
}

/// How a branch of a `use` tree ends.
enum UseEnd<'a> {
    Name,
    Rename(&'a Ident),
    Glob,
}

impl Reader {
    fn new() -> Self {
        let whole = Region { parent: 0, origin: Origin::Code, kind: RegionKind::When(Cfg::TRUE) };
        let scope = Scope { parent: 0, kind: ScopeKind::Block };
        let facts = Facts { regions: vec![whole], scopes: vec![scope], ..Facts::default() };
        Self { facts, place: Place::default(), definition: None, marks: Default::default() }
    }

    fn finish(mut self, problem: Option<Problem>) -> Facts {
        self.facts.paths.shrink_to_fit();
        self.facts.regions.shrink_to_fit();
        Facts { problem, ..self.facts }
    }

    fn origin(&self) -> Origin {
        self.facts.regions[self.place.region as usize].origin
    }

    /// Runs `read`, then leaves the regions and scopes that it entered.
    fn nested(&mut self, read: impl FnOnce(&mut Self)) {
        let outer = (self.place, self.definition);
        read(self);
        (self.place, self.definition) = outer;
    }

    fn enter_region(&mut self, origin: Origin, kind: RegionKind) {
        let origin = origin.max(self.origin());
        self.facts.regions.push(Region { parent: self.place.region, origin, kind });
        self.place.region = self.facts.regions.len() as u32 - 1;
    }

    fn require(&mut self, cfg: Cfg) {
        if cfg != Cfg::TRUE {
            self.enter_region(Origin::Code, RegionKind::When(cfg));
        }
    }

    fn enter_scope(&mut self, kind: ScopeKind) {
        self.facts.scopes.push(Scope { parent: self.place.scope, kind });
        self.place.scope = self.facts.scopes.len() as u32 - 1;
    }

    fn declare(&mut self, name: &Ident, public: bool, kind: DeclarationKind) {
        let name = name_of(name).into();
        self.facts.declarations.push(Declaration { place: self.place, name, public, kind });
    }

    fn link(&mut self, at: Span, kind: LinkKind) {
        // Generated code is compiled in another crate, beside other files.
        if self.origin() != Origin::Generated {
            self.facts.links.push(Link { place: self.place, at: position(at), kind });
        }
    }

    /// Declares a module and enters it. Unless it is `inline`, its body is another file.
    fn enter_module(&mut self, name: &Ident, public: bool, inline: bool) {
        let scope = self.facts.scopes.len() as u32;
        self.declare(name, public, DeclarationKind::Module(scope));
        if !inline {
            let outer = &self.facts.scopes[self.place.scope as usize].kind;
            let definition = self.definition.filter(|_| matches!(outer, ScopeKind::Block));
            let in_macro =
                definition.and_then(|region| match &self.facts.regions[region as usize].kind {
                    RegionKind::Definition { name, .. } => Some(name.clone()),
                    _ => None,
                });
            self.link(name.span(), LinkKind::Module { scope, in_macro });
        }
        let paths = std::mem::take(&mut self.marks.paths);
        self.enter_scope(ScopeKind::Module(Module { name: name_of(name), paths }));
    }

    /// Records a path outside an import, unless it cannot lead to tokio.
    fn path<'a>(&mut self, global: bool, segments: impl IntoIterator<Item = &'a Ident>) {
        let mut segments = segments.into_iter().peekable();
        let Some(first) = segments.next() else { return };
        let mut text = name_of(first);
        let wanted = match segments.peek() {
            Some(_) => !matches!(text.as_str(), "std" | "core" | "alloc" | "Self"),
            // A lone name adds to a use only if a glob import brings it in.
            None => API.has_name(&text),
        };
        if wanted {
            for segment in segments {
                text.push_str("::");
                text.push_str(&name_of(segment));
            }
            let at = position(first.span());
            self.facts.paths.push(Written { place: self.place, at, global, text: text.into() });
        }
    }

    fn import(&mut self, prefix: &UsePrefix, end: UseEnd<'_>) {
        let Some(last) = prefix.segments.last() else { return };
        let name = match end {
            UseEnd::Name => Some(last.as_str().into()),
            UseEnd::Rename(name) => Some(name_of(name).into()),
            UseEnd::Glob => None,
        };
        let text = prefix.segments.join("::").into();
        let path = Written { place: self.place, at: prefix.at, global: prefix.global, text };
        self.facts.imports.push(Import { path, name, public: prefix.public, extern_crate: false });
    }

    fn extern_crate(&mut self, name: &Ident, rename: Option<&Ident>, public: bool) {
        let at = position(name.span());
        let path = Written { place: self.place, at, global: true, text: name_of(name).into() };
        let name = Some(name_of(rename.unwrap_or(name)).into());
        self.facts.imports.push(Import { path, name, public, extern_crate: true });
    }

    fn method_call(&mut self, method: &Ident) {
        let name = name_of(method);
        if super::portable::may_need_std(&name) {
            self.facts.methods.push((name.into(), self.place));
        }
    }
}
