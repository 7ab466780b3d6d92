//! The lines of the program that a recorded stack stands for.

use std::backtrace::Backtrace;
use std::sync::Arc;

use super::actor::Who;

/// Our file in which each step begins.
const STEP: &str = "options/seeded/step.rs";

/// Empty unless the plan traces.
#[derive(Clone, Default)]
pub(super) struct Stack(Option<Arc<Backtrace>>);

impl Stack {
    pub(super) fn capture() -> Self {
        Self(Some(Arc::new(Backtrace::force_capture())))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn text(&self) -> String {
        self.0.as_ref().map_or(String::new(), |stack| stack.to_string().replace('\\', "/"))
    }

    /// Whether the name of a function on it contains `name`.
    pub(super) fn has_call(&self, name: &str) -> bool {
        self.text().contains(name)
    }

    /// The lines of the program and of its dependencies within the step, innermost first. Each says
    /// whether it is the program's own.
    fn frames(&self) -> Vec<(String, bool)> {
        // A frame's place is printed as `at PATH:LINE:COLUMN`. Below the current directory, which
        // cargo makes that of the package, the path begins with a dot.
        let text = self.text();
        let places = text.lines().filter_map(|line| line.trim().strip_prefix("at "));
        let is_std = |place: &str| {
            place.starts_with("/rustc/")
                || place.starts_with("/rust/")
                || place.contains("/rustlib/")
        };
        let places = places.filter(|place| !is_std(place));
        let Some((ours, _)) = places.clone().find_map(|place| place.split_once(STEP)) else {
            return Vec::new();
        };
        let foreign = places
            .skip_while(|place| place.starts_with(ours))
            .take_while(|place| !place.contains(STEP))
            .filter(|place| !place.starts_with(ours));
        let mut frames: Vec<_> = foreign.map(shorten).collect();
        frames.dedup();
        frames
    }

    /// The innermost line of the program's own, or else that of a dependency.
    pub(super) fn line(&self) -> Option<String> {
        let frames = self.frames();
        frames.iter().find(|(_, is_own)| *is_own).or(frames.first()).map(|(line, _)| line.clone())
    }

    /// ` at` the innermost line, followed by its callers. It is empty if no line is known.
    pub(super) fn at(&self) -> String {
        const MOST_CALLERS: usize = 6;

        let frames = self.frames();
        let Some(((first, _), callers)) = frames.split_first() else { return String::new() };
        let first_own = callers.iter().position(|(_, is_own)| *is_own);
        let is_shown = |index: usize| index < MOST_CALLERS || Some(index) == first_own;
        let shown = callers.iter().enumerate().filter(|(index, _)| is_shown(*index));
        shown.fold(format!(" at `{first}`"), |text, (_, (line, _))| {
            format!("{text}\n        called from `{line}`")
        })
    }
}

impl Who {
    /// Where it was spawned.
    pub(super) fn place(&self) -> String {
        shorten(&self.location.to_string()).0
    }
}

/// Leaves out the folder of the package, or that of cargo's registry.
fn shorten(place: &str) -> (String, bool) {
    if let Some(own) = place.strip_prefix("./") {
        return (own.to_owned(), true);
    }
    let in_registry = place.split_once("/registry/src/").and_then(|(_, it)| it.split_once('/'));
    (in_registry.map_or(place, |(_, rest)| rest).to_owned(), false)
}
