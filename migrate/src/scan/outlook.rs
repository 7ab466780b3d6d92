//! The lines that open a scan's report: whether the workspace can switch, and what is in the way.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::Options;
use super::verdict::Details;
use crate::diagnostic::{Code, count, few};
use crate::hurdles;
use crate::report::Report;
use crate::source::{Runtime, Sources};
use crate::workspace::Workspace;

pub(super) fn write(
    workspace: &Workspace,
    sources: &Sources,
    report: &Report<Details>,
    options: &Options,
    mut in_the_way: Vec<String>,
) -> String {
    let Details { uses, dependencies, .. } = &report.details;
    let findings =
        |code| report.diagnostics.iter().filter(|it| it.code == code && it.is_finding()).count();
    let lacking: BTreeSet<&String> =
        uses.iter().filter(|it| !it.accepted).flat_map(|it| &it.lacking).collect();
    if !lacking.is_empty() {
        let number = count(findings(Code::Unsupported), "use");
        in_the_way.push(format!(
            "tokaido lacks {}, in {number} ({})",
            few(lacking),
            Code::Unsupported
        ));
    }
    if findings(Code::NeedsStd) > 0 {
        let number = count(findings(Code::NeedsStd), "ungated use");
        in_the_way.push(format!("std is needed for {number} ({})", Code::NeedsStd));
    }

    let on_upstream = dependencies.iter().any(|need| need.runtime == Runtime::Upstream)
        || dependencies.is_empty() && sources.lockfile.upstream().next().is_some();
    let mut text = match (in_the_way.is_empty(), options.no_std, on_upstream) {
        (true, true, _) => {
            "No use of tokio keeps this workspace from building without std.\n\
             `tokaido-migrate apply --no-std` switches the final binary.\n"
        }
        (false, true, _) => "This workspace cannot build without std yet:\n",
        (true, _, true) => {
            "This workspace can switch: tokaido has every item of tokio that it names.\n\
             `tokaido-migrate try` runs its tests on both, and `tokaido-migrate apply` switches.\n"
        }
        (false, _, true) => "This workspace cannot switch yet:\n",
        (true, ..) if dependencies.is_empty() => "No selected package depends on tokio itself.\n",
        (true, ..) => "This workspace is on tokaido, which has every item that it names.\n",
        (false, ..) => "This workspace has trouble on tokaido:\n",
    }
    .to_owned();
    text.extend(in_the_way.iter().map(|hurdle| format!("- {hurdle}\n")));
    if let Some(warning) = hurdles::old_rust(workspace).filter(|_| on_upstream) {
        let _ = writeln!(text, "Note that {}.", warning.message);
    }
    if !report.incomplete.is_empty() {
        let _ = writeln!(
            text,
            "That leaves out {} that could not be read.",
            count(report.incomplete.len(), "part")
        );
    }
    text + "\n"
}
