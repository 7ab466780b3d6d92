//! Makes a stack fit for a log: the program's own calls are marked, and the others cut short.

use std::env;
use std::fmt::Write;

use super::report::{ReportKind, Subject};
use super::text;
use crate::sys::stack::{Call, Module, Stack};

/// The calls that lead to a poll or to a thread.
const OUTER: [&str; 3] =
    ["tokaido::engine::task::harness", "async_task::raw", "__rust_begin_short_backtrace"];

/// The crates that are never the program's own.
const RUNTIME: [&str; 6] = ["alloc", "async_task", "core", "std", "test", "tokaido"];

/// Where the sources of std and of dependencies lie.
const LIBRARIES: [&str; 5] =
    ["/rustc/", "/rustlib/", "/registry/src/", "/git/checkouts/", "/vendor/"];

#[derive(Clone)]
pub(crate) struct Calls {
    all: String,
    summary: String,
    site: String,
    /// The innermost line of the summary that is the program's, if there is one.
    culprit: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Program,
    Library,
    Unknown,
}

impl Calls {
    /// Leaves out the calls that have led to the poll, and those that have made the report.
    pub(super) fn of(stack: &Stack, kind: ReportKind) -> Option<Self> {
        let calls = stack.describe();
        let is_in =
            |call: &Call, path: &str| call.name.as_ref().is_some_and(|it| it.contains(path));
        let start = calls.iter().rposition(|call| is_in(call, "engine::runtime::global::"));
        let start = start.filter(|_| kind == ReportKind::GlobalRuntime);
        let calls = &calls[start.map_or(0, |last| last + 1)..];
        let end = calls.iter().position(|call| OUTER.iter().any(|outer| is_in(call, outer)));
        // In an optimised build, a short future may have been inlined into the poll of its task.
        let calls = &calls[..end.map_or(calls.len(), |end| end + 1)];
        let program = env::current_exe().unwrap_or_default();
        Self::new(calls, &program.file_name().unwrap_or_default().to_string_lossy())
    }

    fn new(calls: &[Call], program: &str) -> Option<Self> {
        let owners = owners(calls, program);
        let own = owners.iter().position(|&owner| owner == Owner::Program).map(|it| &calls[it]);
        let culprit = own.map(|call| format!("\n> in {call}"));
        // Names will not do here, since a framework has the same for each handler that it has
        // inlined. Where the innermost call was interrupted is chance.
        let innermost = calls.first()?.address;
        let callers = calls.iter().map(|call| call.address).filter(|&it| it != innermost);
        let site = own.and_then(|call| call.name.clone());
        let site = site.unwrap_or_else(|| format!("{:x?}", callers.collect::<Vec<_>>()));

        let first_shown = owners.iter().position(|&owner| owner != Owner::Library);
        let (mut summary, mut shown, mut hidden) = (String::new(), Vec::new(), 0);
        for (index, call) in calls.iter().enumerate() {
            // The call that blocks, and the one by which the program has asked for it.
            let explains = first_shown.is_none_or(|first| index == 0 || index + 1 == first);
            if owners[index] == Owner::Library && !explains {
                hidden += 1;
                continue;
            }
            note_hidden(&mut summary, std::mem::take(&mut hidden));
            let mark = if owners[index] == Owner::Program { '>' } else { ' ' };
            _ = write!(summary, "\n{mark} in {call}");
            shown.push(call);
        }
        note_hidden(&mut summary, hidden);
        note_commands(&mut summary, &shown);

        let all = calls.iter().map(Call::to_string).collect::<Vec<_>>().join("\n");
        Some(Self { all, summary, site, culprit })
    }

    /// A line for each call, innermost first.
    pub(crate) fn all(&self) -> &str {
        &self.all
    }

    /// The lines that follow a report, each with a line break in front.
    pub(super) fn summary(&self) -> &str {
        &self.summary
    }

    /// Is the same for two stalls in the same function of the program.
    pub(super) fn site(&self) -> &str {
        &self.site
    }

    /// For a repeat, whose summary only has to say which place is meant.
    pub(super) fn brief(&self, first: &Subject) -> Self {
        let reference = || format!("\n  with the stack of {first}");
        Self { summary: self.culprit.clone().unwrap_or_else(reference), ..self.clone() }
    }
}

/// Goes by each call's file. Without debug info there is only its crate to go by.
fn owners(calls: &[Call], program: &str) -> Vec<Owner> {
    let program = program.replace('-', "_") + "_";
    let owner = |call: &Call| {
        let Some(name) = &call.name else { return Owner::Unknown };
        let home = name.trim_start_matches(['<', '&']).split_once("::").map(|(home, _)| home);
        // A type parameter has no crate, so that of the trait counts.
        let home = home.and_then(|home| home.rsplit([' ', '<']).next());
        match (home, &call.source) {
            (Some(home), _) if RUNTIME.contains(&home) => Owner::Library,
            (_, Some((file, _))) => {
                let is_library = LIBRARIES.iter().any(|folder| file.contains(folder));
                if is_library || !file.ends_with(".rs") { Owner::Library } else { Owner::Program }
            }
            (Some(home), None) if program.starts_with(&format!("{home}_")) => Owner::Program,
            (Some(_), None) => Owner::Unknown,
            (None, None) => Owner::Library,
        }
    };
    let mut owners: Vec<_> = calls.iter().map(owner).collect();
    if owners.contains(&Owner::Program) {
        // The program has symbols, so a call without a name is a system library's.
        for (owner, _) in owners.iter_mut().zip(calls).filter(|(_, call)| call.name.is_none()) {
            *owner = Owner::Library;
        }
    }
    owners
}

fn note_hidden(summary: &mut String, calls: u64) {
    if calls > 0 {
        _ = write!(summary, "\n  ({} in libraries)", text::count(calls, "call"));
    }
}

/// Says how to find the names that are missing, for each module.
fn note_commands(summary: &mut String, calls: &[&Call]) {
    let mut modules: Vec<(&Module, String)> = Vec::new();
    for (module, offset) in calls.iter().filter_map(|call| call.location.as_ref()) {
        let index = modules.iter().position(|(known, _)| *known == module).unwrap_or_else(|| {
            modules.push((module, String::new()));
            modules.len() - 1
        });
        _ = write!(modules[index].1, " {offset:#x}");
    }
    for (module, offsets) in modules {
        let (name, path) = (module.name(), module.path.replace('\'', r"'\''"));
        let id =
            module.build_id.as_ref().map_or("no build id".into(), |id| format!("build id {id}"));
        _ = write!(summary, "\n  {name} has {id}. With its symbols, this resolves the calls:");
        _ = write!(summary, "\n    addr2line -Cfip -e '{path}'{offsets}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(program: &str, calls: &[(&str, Option<&str>)]) -> String {
        let call = |&(name, file): &(&str, Option<&str>)| Call {
            address: name.len(),
            name: Some(name.into()),
            source: file.map(|file| (file.into(), 1)),
            location: None,
        };
        Calls::new(&calls.iter().map(call).collect::<Vec<_>>(), program).unwrap().summary
    }

    #[test]
    fn with_debug_info_the_file_says_whose_a_call_is() {
        let calls = [
            ("read", Some("../sysdeps/read.c")),
            ("std::fs::read", Some("/rustc/1/fs.rs")),
            ("db::query", Some("/c/registry/src/db/lib.rs")),
            ("ledger::total", Some("/app/ledger/lib.rs")),
            ("web::serve", Some("/c/git/checkouts/web/lib.rs")),
            ("tokaido::poll", Some("/app/tokaido/lib.rs")),
        ];
        let lines = "
  in read at ../sysdeps/read.c:1
  (1 call in libraries)
  in db::query at /c/registry/src/db/lib.rs:1
> in ledger::total at /app/ledger/lib.rs:1
  (2 calls in libraries)";
        assert_eq!(summary("shop", &calls), lines);
    }

    #[test]
    fn with_symbols_alone_the_name_of_the_binary_does() {
        let calls = ["read", "my_shop::pay", "<F as web::Handler>::call", "<core::Pin<P>>::poll"];
        let calls = calls.map(|name| (name, None));
        let rest = "in <F as web::Handler>::call\n  (1 call in libraries)";
        assert_eq!(summary("my-shop", &calls), format!("\n  in read\n> in my_shop::pay\n  {rest}"));
        assert_eq!(summary("a.out", &calls), format!("\n  in read\n  in my_shop::pay\n  {rest}"));
    }

    #[test]
    fn handlers_that_were_inlined_into_a_framework_are_different_sites() {
        let site = |addresses: [usize; 2]| {
            let name = Some(String::from("web::handle"));
            let call = |address| Call { address, name: name.clone(), source: None, location: None };
            Calls::new(&addresses.map(call), "shop").unwrap().site
        };
        assert_eq!(site([1, 10]), site([2, 10]));
        assert_ne!(site([1, 10]), site([1, 20]));
    }
}
