//! Turns one source file into [`Facts`].
//!
//! Code is read from its syntax tree (`syntax`). The arguments of macros and attributes have no
//! tree, and are read as tokens (`tokens`, `macros`, `attributes`). Both feed one [`Reader`].

mod attributes;
mod legacy;
mod macros;
mod pieces;
mod screen;
mod syntax;
mod tokens;

use std::fs;
use std::path::Path;

use proc_macro2::{Ident, Span, TokenStream};

use self::pieces::Piece;
use self::screen::Screened;
use super::cfg::Cfg;
use super::facts::{
    Declaration, DeclarationKind, Facts, Import, Link, LinkKind, Module, Origin, Placement,
    Position, Problem, Region, RegionKind, Scope, ScopeKind, Written,
};
use crate::api::API;
use crate::diagnostic::Code;

/// The stack that reading needs, for the deepest tree that the limits let through. It is address
/// space: only the part that a file uses is ever touched.
pub(super) const STACK_SIZE: usize = screen::MAX_CHAIN * (48 << 10);

const MAX_FILE_MIB: u64 = 16;
/// The most that the paths of a file's imports may add up to. Each leaf repeats what leads to it.
const MAX_IMPORT_MIB: usize = 16;
/// The most items, paths and gates that a file may have, and the most files that it may bring in.
const MAX_FACTS: usize = 1_200_000;
const MAX_FILES: usize = 20_000;

/// Nearly every file is within these, and needs little memory and little stack.
const ORDINARY_BYTES: u64 = 512 << 10;
const ORDINARY_DEPTH: usize = 200;
pub(super) const ORDINARY_STACK_SIZE: usize = ORDINARY_DEPTH * (128 << 10);

/// How a file is brought in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Module,
    /// By `include!`, so that it may be an expression.
    Included,
}

/// Reads the file at `path`. What goes wrong is in [`Facts::problem`].
pub(super) fn file(path: &Path, role: Role) -> Facts {
    load(path).map_or_else(unread, |source| text(&source, role))
}

/// The same, but nothing for a file that needs more than [`ORDINARY_STACK_SIZE`] or much memory.
pub(super) fn ordinary_file(path: &Path, role: Role) -> Option<Facts> {
    if fs::metadata(path).is_ok_and(|found| found.len() > ORDINARY_BYTES) {
        return None;
    }
    match load(path).and_then(|source| screen::screen(&source)) {
        Ok(screened) => (screened.depth <= ORDINARY_DEPTH).then(|| parse(screened, role)),
        Err(problem) => Some(unread(problem)),
    }
}

pub(super) fn text(source: &str, role: Role) -> Facts {
    screen::screen(source).map_or_else(unread, |screened| parse(screened, role))
}

fn unread(problem: Problem) -> Facts {
    Reader::new().finish(Some(problem))
}

fn parse(screened: Screened, role: Role) -> Facts {
    // Only a whole file can be an expression.
    let role = if screened.pieces.len() == 1 { role } else { Role::Module };
    let pass = |read: &dyn Fn(&mut Reader, &Piece, TokenStream) -> syn::Result<()>| {
        let mut reader = Reader::new();
        for (piece, text) in pieces::texts(&screened.code, &screened.pieces) {
            let outcome = match text.parse::<TokenStream>() {
                Ok(tokens) => read(&mut reader, piece, tokens)
                    .map_err(|it| syntax_error(&it.to_string(), it.span())),
                Err(error) => {
                    Err(syntax_error("a bracket, string or comment is malformed", error.span()))
                }
            };
            // The lexer keeps every text for its spans, until it is told to let go.
            proc_macro2::extra::invalidate_current_thread_spans();
            outcome?;
            if reader.excess().is_some() {
                break;
            }
        }
        Ok(reader)
    };
    let as_tree = |prepare: fn(TokenStream) -> TokenStream| {
        pass(&|reader, piece, tokens| {
            if piece.fits_a_tree() {
                return reader.file(prepare(tokens), role);
            }
            reader.stream(tokens);
            Ok(())
        })
    };
    let (reader, problem) = match as_tree(|tokens| tokens).or_else(|_| as_tree(legacy::add_dyn)) {
        Ok(reader) => (reader, None),
        Err(problem) => {
            // The tokens still show most uses, and the modules that the file declares.
            let reader = pass(&|reader, _, tokens| {
                reader.stream(tokens);
                Ok(())
            });
            (reader.unwrap_or_else(|_: Problem| Reader::new()), Some(problem))
        }
    };
    if let Some(message) = reader.excess() {
        return unread(Problem { code: Code::OverLimit, message, at: None });
    }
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
    place: Placement,
    /// The region of the `macro_rules!` being read, if any.
    definition: Option<u32>,
    /// What the attributes of the item being read say, besides when it is compiled.
    marks: attributes::Marks,
    import_bytes: usize,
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
        Self {
            facts,
            place: Placement::default(),
            definition: None,
            marks: Default::default(),
            import_bytes: 0,
        }
    }

    fn finish(mut self, problem: Option<Problem>) -> Facts {
        self.facts.paths.shrink_to_fit();
        self.facts.regions.shrink_to_fit();
        Facts { problem, ..self.facts }
    }

    /// How the facts so far would take too much memory, if they would.
    fn excess(&self) -> Option<String> {
        let Facts { regions, scopes, links, imports, declarations, paths, methods, .. } =
            &self.facts;
        let lengths = [
            regions.len(),
            scopes.len(),
            links.len(),
            imports.len(),
            declarations.len(),
            paths.len(),
            methods.len(),
        ];
        let files = links.iter().filter(|link| !matches!(link.kind, LinkKind::Call { .. }));
        if self.import_bytes > MAX_IMPORT_MIB << 20 {
            Some(format!("its imports, written out, are larger than {MAX_IMPORT_MIB} MiB"))
        } else if lengths.iter().sum::<usize>() > MAX_FACTS {
            Some(format!("it has more than {MAX_FACTS} items, paths and gates"))
        } else {
            (files.count() > MAX_FILES).then(|| format!("it brings in more than {MAX_FILES} files"))
        }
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
        let text: Box<str> = prefix.segments.join("::").into();
        self.import_bytes += text.len();
        if self.import_bytes > MAX_IMPORT_MIB << 20 {
            return;
        }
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
