//! Decides which uses and dependencies are findings, and words them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use proc_macro2::{TokenStream, TokenTree};
use serde::Serialize;

use super::cfg::{Cfg, Gate};
use super::facts::{Origin, Position, Problem};
use super::uses::Use;
use super::{ACCEPT, Options, portable, read};
use crate::api::{self, Support};
use crate::cargo::{Dependency, DependencyExt, Package, PackageExt};
use crate::diagnostic::{Code, Diagnostic, Level, Location, few, quoted};
use crate::error::{Error, Result};
use crate::report::Report;
use crate::source::{self, Runtime, Sources};
use crate::workspace::Workspace;

/// The JSON of a scan.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Details {
    pub(super) uses: Vec<UseRecord>,
    pub(super) dependencies: Vec<DependencyRecord>,
    pub(super) files: usize,
    pub(super) lines: usize,
}

#[derive(Debug, Serialize)]
pub(super) struct UseRecord {
    pub(super) package: String,
    file: String,
    line: u32,
    column: u32,
    pub(super) items: Vec<String>,
    pub(super) gate: Gate,
    cfg: Option<String>,
    pub(super) origin: Origin,
    supported: bool,
    portable: bool,
    replacements: BTreeMap<String, String>,
    pub(super) accepted: bool,
    #[serde(skip)]
    key: String,
    /// The items that tokaido does not have.
    #[serde(skip)]
    pub(super) lacking: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(super) struct DependencyRecord {
    pub(super) package: String,
    key: String,
    pub(super) kind: String,
    target: Option<String>,
    pub(super) runtime: Runtime,
    optional: bool,
    enabled_by: Vec<String>,
}

pub(super) struct Judge<'a> {
    workspace: &'a Workspace,
    options: &'a Options,
    sources: Sources,
    /// The runtime of the code that a macro writes for others.
    common_runtime: Runtime,
    report: Report<Details>,
    /// The packages that were not read in full.
    partial: Vec<String>,
    /// The file whose uses are being judged.
    open: OpenFile,
}

#[derive(Default)]
struct OpenFile {
    path: PathBuf,
    name: String,
    /// Its text and where each line starts, once a line has been quoted.
    text: Option<(String, Vec<usize>)>,
    /// The line that was quoted last, and its number.
    quoted: Option<(u32, Arc<str>)>,
}

/// tokio's name for an item, whatever the key of the dependency.
fn full_name(item: &str) -> String {
    api::join("tokio", item)
}

/// The names of a few items, for a headline.
fn headline<'a>(items: impl Iterator<Item = &'a str>) -> String {
    few(items.map(full_name))
}

impl<'a> Judge<'a> {
    pub(super) fn new(workspace: &'a Workspace, options: &'a Options) -> Result<Self> {
        let sources = Sources::read(workspace)?;
        let mut report = Report::<Details>::default();
        for package in workspace.selected() {
            report.details.dependencies.extend(package.runtimes().map(|need| DependencyRecord {
                package: package.name.to_string(),
                key: need.key().to_owned(),
                kind: need.kind.to_string(),
                target: need.target.as_ref().map(ToString::to_string),
                runtime: sources.of(need),
                optional: need.optional,
                enabled_by: enabled_by(package, need).into_iter().map(str::to_owned).collect(),
            }));
        }
        let all = workspace.members.iter().flat_map(Package::runtimes).map(|need| sources.of(need));
        let patched = sources.patch_in_force().map(|_| Runtime::StandIn);
        let common_runtime = all.min_by_key(|runtime| *runtime != Runtime::Upstream);
        let common_runtime = common_runtime.or(patched).unwrap_or(Runtime::Upstream);
        let (partial, open) = Default::default();
        Ok(Self { workspace, options, sources, common_runtime, report, partial, open })
    }

    pub(super) fn without_dependencies(&mut self, error: &Error) {
        let gap =
            Diagnostic::error(Code::Failed, format!("`--deps` found no dependencies: {error}"));
        self.report.incomplete.push(gap.help("run `cargo fetch`, then scan again"));
    }

    pub(super) fn add(&mut self, package: &Package, uses: Vec<Use>, gaps: Vec<(PathBuf, Problem)>) {
        for (path, problem) in gaps {
            if !self.is_allowed(package, &path) {
                let gap = self.gap(&path, problem);
                self.report.incomplete.push(gap);
                self.partial.push(package.name.to_string());
            }
        }
        for mut found in uses {
            found.accepted |= self.is_allowed(package, &found.path);
            if let Some(diagnostic) = self.diagnose(package, &found) {
                let location = self.location(&found.path, found.at);
                self.report.diagnostics.push(diagnostic.at(location));
            }
            let record = self.record(package, found);
            self.report.details.uses.push(record);
        }
    }

    pub(super) fn finish(mut self, (files, lines): (usize, usize)) -> Report<Details> {
        for package in self.workspace.selected().filter(|it| !self.partial.contains(&it.name)) {
            let mut needs: Vec<_> =
                package.runtimes().filter(|need| is_always_linked(need)).collect();
            needs.dedup_by_key(|need| need.key());
            let found: Vec<_> = needs.iter().filter_map(|need| self.idle(package, need)).collect();
            self.report.diagnostics.extend(found);
        }
        self.report.incomplete.sort();
        self.report.incomplete.dedup();
        Report { details: Details { files, lines, ..self.report.details }, ..self.report }
    }

    /// Whether the `allow` list of the workspace or the package names the package or covers `path`.
    fn is_allowed(&self, package: &Package, path: &Path) -> bool {
        let own = self.workspace.members.iter().any(|member| std::ptr::eq(member, package));
        let lists = [(&self.workspace.metadata, &*self.workspace.root)].into_iter();
        lists.chain(own.then(|| (&package.metadata, package.folder()))).any(|(metadata, base)| {
            let entries = metadata["tokaido-migrate"]["allow"].as_array().into_iter().flatten();
            let mut entries = entries.filter_map(serde_json::Value::as_str);
            entries.any(|entry| package.name == entry || path.starts_with(base.join(entry)))
        })
    }

    fn open(&mut self, path: &Path) -> &mut OpenFile {
        if self.open.path.as_os_str() != path.as_os_str() {
            self.open = OpenFile {
                path: path.into(),
                name: self.workspace.name(path),
                ..OpenFile::default()
            };
        }
        &mut self.open
    }

    fn location(&mut self, path: &Path, at: Position) -> Location {
        let file = self.open(path);
        let (text, starts) = file.text.get_or_insert_with(|| {
            let text = read::load(path).unwrap_or_default();
            let starts =
                [0].into_iter().chain(text.match_indices('\n').map(|(end, _)| end + 1)).collect();
            (text, starts)
        });
        if file.quoted.as_ref().is_none_or(|(number, _)| *number != at.line) {
            let line =
                starts.get(at.line as usize - 1).and_then(|&start| text[start..].lines().next());
            file.quoted = line.map(|line| (at.line, line.into()));
        }
        let line = file.quoted.as_ref().map(|(_, line)| Arc::clone(line));
        Location::point(file.name.clone(), at.line as usize, at.column as usize, line)
    }

    fn gap(&mut self, path: &Path, Problem { code, message, at }: Problem) -> Diagnostic {
        let name = self.workspace.name(path);
        let help = match code {
            Code::Syntax => "mend it: until then, this file's uses are a best guess".to_owned(),
            Code::ModuleCycle => "mend the `#[path]` or the `include!`".to_owned(),
            Code::Unreadable => "make it a readable file in UTF-8".to_owned(),
            _ => format!(
                "if the code left out has no use of tokio, put `// {ACCEPT}` on the line that brings it in"
            ),
        };
        let gap = Diagnostic::error(code, format!("cannot read all of `{name}`: {message}"));
        gap.help(help).at(at.map_or(Location::file(name), |at| self.location(path, at)))
    }

    fn record(&mut self, package: &Package, found: Use) -> UseRecord {
        let items = found.items.iter().map(|item| &item.path);
        let replaced = items.clone().chain(&found.methods);
        let replaced =
            replaced.filter_map(|it| Some((full_name(it), portable::replacement(it)?.0)));
        let lacking = found.items.iter().filter(|item| item.support == Support::Missing);
        UseRecord {
            lacking: lacking.map(|item| full_name(&item.path)).collect(),
            package: package.name.to_string(),
            file: self.open(&found.path).name.clone(),
            line: found.at.line,
            column: found.at.column,
            replacements: replaced.collect(),
            items: items.map(|item| full_name(item)).collect(),
            gate: found.gate,
            cfg: (found.cfg != Cfg::TRUE).then(|| found.cfg.to_string()),
            origin: found.origin,
            supported: found.items.iter().all(|item| item.support != Support::Missing),
            portable: found.methods.is_empty()
                && found.items.iter().all(|item| item.support == Support::Portable),
            accepted: found.accepted,
            key: found.key,
        }
    }

    fn diagnose(&self, package: &Package, found: &Use) -> Option<Diagnostic> {
        let names = || headline(found.items.iter().map(|item| &*item.path));
        let diagnostic = match found.gate {
            _ if found.accepted => None,
            Gate::Ungated if !self.options.no_std => {
                unsupported(found).or_else(|| Some(self.ungated(package, found, &names())))
            }
            _ => unsupported(found).or_else(|| needs_std(found).filter(|_| self.options.no_std)),
        };
        let diagnostic = diagnostic.or_else(|| {
            let kind = match found.gate {
                _ if !self.options.all => return None,
                _ if found.accepted => "accepted",
                Gate::Ungated => "portable",
                Gate::Gated => "gated",
                Gate::Test => "test-only",
            };
            Some(Diagnostic::new(Level::Note, Code::Listed, format!("{kind} use of {}", names())))
        })?;
        let origin = match found.origin {
            Origin::Code => None,
            Origin::Macro => Some("it is in a macro, and lands wherever that is called".to_owned()),
            Origin::Generated => {
                Some(format!("`{}` generates it into its users' crates", package.name))
            }
        };
        let cfg = (found.cfg != Cfg::TRUE).then(|| format!("compiled under `{}`", found.cfg));
        Some(diagnostic.notes(origin.into_iter().chain(cfg)))
    }

    fn ungated(&self, package: &Package, found: &Use, names: &str) -> Diagnostic {
        let own = package.runtimes().filter(|need| need.key().replace('-', "_") == found.key);
        let own =
            own.min_by_key(|need| !need.is_normal()).filter(|_| found.origin != Origin::Generated);
        let runtime = match own {
            Some(need) => self.sources.of(need),
            None if found.key == "tokaido" => Runtime::Tokaido,
            None => self.common_runtime,
        };
        let features = own.map(|need| enabled_by(package, need)).unwrap_or_default();
        let gate = match features.as_slice() {
            [] => "put it behind a feature".to_owned(),
            _ => format!(
                "put it behind a feature that turns `{}` on ({})",
                found.key,
                quoted(features)
            ),
        };
        let message = format!("ungated use of {names}");
        match runtime {
            Runtime::Upstream => Diagnostic::error(Code::Ungated, message)
                .help(format!("run `tokaido-migrate apply` to move it to tokaido, or {gate}")),
            _ if self.options.deny_ungated => Diagnostic::error(Code::Ungated, message).help(gate),
            _ => Diagnostic::new(Level::Note, Code::Ungated, message + ", on tokaido"),
        }
    }

    /// Reports a dependency that is always linked, although no ungated use needs it.
    fn idle(&self, package: &Package, need: &Dependency) -> Option<Diagnostic> {
        let (key, name) = (need.key(), package.name.as_str());
        let is_member =
            |name: &str| self.workspace.members.iter().any(|member| member.name == name);
        let lands_here = |found: &&UseRecord| match found.origin {
            _ if found.key != key.replace('-', "_") => false,
            Origin::Generated if found.package == name => false,
            Origin::Generated if !is_member(&found.package) => true,
            Origin::Code => found.package == name,
            _ => {
                found.package == name
                    || package.dependencies.iter().any(|it| it.name == found.package)
            }
        };
        let uses: Vec<&UseRecord> = self.report.details.uses.iter().filter(lands_here).collect();
        let diagnostic = match uses.iter().map(|found| found.gate).min() {
            Some(Gate::Ungated) => return None,
            Some(Gate::Gated) => {
                let level = if self.options.no_std { Level::Warning } else { Level::Error };
                let message =
                    format!("`{key}` is not optional in `{name}`, although every use is gated");
                Diagnostic::new(level, Code::NotOptional, message).help(format!(
                    "set `optional = true`, and list `dep:{key}` in each feature that gates a use"
                ))
            }
            rest => {
                let who = if rest.is_some() {
                    "only its tests use"
                } else {
                    "no code written there uses"
                };
                Diagnostic::new(Level::Warning, Code::NotNeeded, format!("`{name}` links `{key}`, but {who} it"))
                    .help("unless a macro needs it (see `--deps`), move it to `[dev-dependencies]` or remove it")
            }
        };
        let manifest = package.manifest();
        let location =
            source::locate(self.workspace, manifest, key, source::lists_normal_dependencies);
        let commented = location.text.as_ref().is_some_and(|line| line.contains(ACCEPT));
        (!commented && !self.is_allowed(package, manifest)).then(|| diagnostic.at(location))
    }
}

fn enabled_by<'a>(package: &'a Package, need: &Dependency) -> Vec<&'a str> {
    if need.optional { package.features_enabling(need.key()) } else { Vec::new() }
}

/// Whether a build with `--no-default-features` links it, on some platform.
fn is_always_linked(need: &Dependency) -> bool {
    let target = need.target.as_ref().map(ToString::to_string);
    let table = target.as_deref().and_then(|target| target.strip_prefix("cfg"));
    let tokens = table.and_then(|predicate| format!("all{predicate}").parse::<TokenStream>().ok());
    let when =
        tokens.map_or(Cfg::TRUE, |it| Cfg::parse(&it.into_iter().collect::<Vec<TokenTree>>()));
    need.is_normal() && !need.optional && when.gate(&|_, _| false) == Some(Gate::Ungated)
}

fn unsupported(found: &Use) -> Option<Diagnostic> {
    let missing = found.items.iter().filter(|item| item.support == Support::Missing);
    missing.clone().next()?;
    let message = format!("tokaido does not have {}", headline(missing.map(|item| &*item.path)));
    let help =
        format!("use another item; if this code is never built, accept it with `// {ACCEPT}`");
    Some(Diagnostic::error(Code::Unsupported, message).help(help))
}

fn needs_std(found: &Use) -> Option<Diagnostic> {
    let lacking =
        found.items.iter().filter(|it| it.gate == Gate::Ungated && it.support == Support::WithStd);
    let lacking = lacking.map(|item| &*item.path);
    let methods = found.methods.iter().map(String::as_str);
    let methods = methods.filter(|method| !lacking.clone().any(|item| item == *method));
    let lacking = lacking.clone().chain(methods);
    lacking.clone().next()?;
    let message = format!("ungated use of {}, which `portable` lacks", headline(lacking.clone()));
    let help = lacking.map(|item| {
        let name = full_name(item);
        match portable::replacement(item) {
            Some((path, "")) => format!("replace `{name}` with `{path}`"),
            Some((path, remark)) => format!("replace `{name}` with `{path}` ({remark})"),
            None => format!("`{name}` has no portable replacement: put it behind a feature"),
        }
    });
    Some(help.fold(Diagnostic::error(Code::NeedsStd, message), Diagnostic::help))
}
