//! The attribute's arguments.
//!
//! This works on the text of the tokens and reports positions by index, so that it can be tested
//! outside the compiler.

#[cfg(test)]
mod tests;

use crate::crate_path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Attribute {
    Main,
    Test,
}

impl Attribute {
    fn name(self) -> &'static str {
        match self {
            Self::Main => "tokio::main",
            Self::Test => "tokio::test",
        }
    }
}

/// The runtimes that the enabled features offer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Runtimes {
    None,
    SingleThreaded,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flavor {
    CurrentThread,
    Local,
    MultiThread,
}

/// A value, and the index of the token that gave it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Given<T> {
    pub(crate) value: T,
    pub(crate) at: usize,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Mistake {
    /// The token to point at, or `None` for the whole attribute.
    pub(crate) at: Option<usize>,
    pub(crate) message: String,
}

fn mistake<T>(at: usize, message: impl Into<String>) -> Result<T, Mistake> {
    Err(Mistake { at: Some(at), message: message.into() })
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Options {
    flavor: Option<Given<Flavor>>,
    pub(crate) worker_threads: Option<Given<usize>>,
    pub(crate) start_paused: Option<Given<bool>>,
    /// The token is the value: the compiler resolves its escapes.
    pub(crate) name: Option<Given<()>>,
    pub(crate) crate_path: Option<Given<String>>,
    /// Whether a task's panic shuts the runtime down.
    pub(crate) unhandled_panic: Option<Given<bool>>,
}

/// Each argument, with a value to show in messages.
const ARGUMENTS: [(&str, &str); 6] = [
    ("flavor", "\"current_thread\""),
    ("worker_threads", "4"),
    ("start_paused", "true"),
    ("crate", "\"tokaido\""),
    ("unhandled_panic", "\"ignore\""),
    ("name", "\"api\""),
];

impl Options {
    /// Parses `key = value` pairs between commas, and checks that they fit together.
    pub(crate) fn parse(
        attribute: Attribute,
        runtimes: Runtimes,
        tokens: &[String],
    ) -> Result<Self, Mistake> {
        let mut options = Self::default();
        let mut at = 0;
        while let Some(key) = tokens.get(at) {
            let key = key.to_lowercase();
            let Some((_, example)) = ARGUMENTS.iter().find(|(known, _)| *known == key) else {
                return mistake(at, unknown_argument(attribute, &key));
            };
            let advice = format!("as in `{key} = {example}`");
            let value = match &tokens[at + 1..] {
                [equals, value, ..] if equals == "=" && value != "," => value,
                _ => return mistake(at, format!("`{key}` needs a value, {advice}")),
            };
            options.set(&key, Given { value, at: at + 2 }, &advice)?;
            if tokens.get(at + 3).is_some_and(|next| next != ",") {
                return mistake(at + 3, "expected `,`: each value is one literal");
            }
            at += 4;
        }
        options.check(attribute, runtimes)?;
        Ok(options)
    }

    pub(crate) fn flavor(&self, attribute: Attribute) -> Flavor {
        match (&self.flavor, attribute) {
            (Some(flavor), _) => flavor.value,
            (None, Attribute::Main) => Flavor::MultiThread,
            (None, Attribute::Test) => Flavor::CurrentThread,
        }
    }

    /// Whether these are of a test that has asked for nothing that needs one thread.
    pub(crate) fn leave_flavor_open(&self, attribute: Attribute) -> bool {
        matches!(attribute, Attribute::Test)
            && self.flavor.is_none()
            && self.start_paused.is_none()
            && self.unhandled_panic.is_none()
    }

    fn set(&mut self, key: &str, token: Given<&str>, advice: &str) -> Result<(), Mistake> {
        fn fill<T>(slot: &mut Option<Given<T>>, value: T, at: usize) -> bool {
            slot.replace(Given { value, at }).is_none()
        }

        let Given { value: text, at } = token;
        let expected = |what: &str| Mistake {
            at: Some(at),
            message: format!("`{key}` takes {what}, {advice}"),
        };
        let string = || unquote(text).ok_or_else(|| expected("a string literal"));
        let is_first = match key {
            "flavor" => fill(&mut self.flavor, flavor(string()?, at)?, at),
            "worker_threads" => match integer(text) {
                None => return Err(expected("an integer literal")),
                Some(0) => return mistake(at, "`worker_threads` may not be 0"),
                Some(count) => fill(&mut self.worker_threads, count, at),
            },
            "start_paused" => {
                let paused = text.parse().map_err(|_| expected("`true` or `false`"))?;
                fill(&mut self.start_paused, paused, at)
            }
            "crate" if !crate_path::is_path(string()?) => return Err(expected("a path")),
            "crate" => fill(&mut self.crate_path, string()?.to_owned(), at),
            "unhandled_panic" => match string()? {
                "ignore" => fill(&mut self.unhandled_panic, false, at),
                "shutdown_runtime" => fill(&mut self.unhandled_panic, true, at),
                _ => return Err(expected("\"ignore\" or \"shutdown_runtime\"")),
            },
            _ => fill(&mut self.name, string().map(drop)?, at),
        };
        if is_first { Ok(()) } else { mistake(at, format!("`{key}` set multiple times")) }
    }

    fn check(&self, attribute: Attribute, runtimes: Runtimes) -> Result<(), Mistake> {
        let name = attribute.name();
        let requires = |key: &str, flavor: &str| {
            format!(
                "the `{key}` option requires the `{flavor}` runtime flavor. \
                 Use `#[{name}(flavor = \"{flavor}\")]`"
            )
        };
        if runtimes == Runtimes::None {
            let message =
                format!("the `#[{name}]` macro requires the feature `rt` or `rt-multi-thread`");
            return Err(Mistake { at: None, message });
        }
        if self.flavor(attribute) != Flavor::MultiThread {
            let Some(workers) = &self.worker_threads else { return Ok(()) };
            return mistake(workers.at, requires("worker_threads", "multi_thread"));
        }
        if runtimes != Runtimes::All {
            let which = if self.flavor.is_some() { "runtime" } else { "default runtime" };
            let message = format!(
                "the {which} flavor is `multi_thread`, but the `rt-multi-thread` feature is \
                 disabled. Enable it, or use `#[{name}(flavor = \"current_thread\")]`"
            );
            return Err(Mistake { at: self.flavor.as_ref().map(|flavor| flavor.at), message });
        }
        if let Some(paused) = &self.start_paused {
            return mistake(paused.at, requires("start_paused", "current_thread"));
        }
        if let Some(behavior) = &self.unhandled_panic {
            return mistake(behavior.at, requires("unhandled_panic", "current_thread"));
        }
        Ok(())
    }
}

fn flavor(name: &str, at: usize) -> Result<Flavor, Mistake> {
    match name {
        "current_thread" => Ok(Flavor::CurrentThread),
        "local" => Ok(Flavor::Local),
        "multi_thread" => Ok(Flavor::MultiThread),
        _ => {
            let advice = match meant_flavor(name) {
                Some(meant) => format!("Write `{meant}`"),
                None => "The flavors are `current_thread`, `local` and `multi_thread`".to_owned(),
            };
            mistake(at, format!("no such runtime flavor `{name}`. {advice}"))
        }
    }
}

/// The flavor that someone means by `word`, which may be a name from before tokio 1.0.
fn meant_flavor(word: &str) -> Option<&'static str> {
    match word {
        "current_thread" | "single_thread" | "single_threaded" | "basic_scheduler" => {
            Some("current_thread")
        }
        "multi_thread" | "multi_threaded" | "threaded_scheduler" => Some("multi_thread"),
        "local" => Some("local"),
        _ => None,
    }
}

fn unknown_argument(attribute: Attribute, key: &str) -> String {
    if let Some(flavor) = meant_flavor(key) {
        return format!(
            "set the runtime flavor with `#[{}(flavor = \"{flavor}\")]`",
            attribute.name()
        );
    }
    if key == "core_threads" {
        return "`core_threads` is now called `worker_threads`".to_owned();
    }
    let known = ARGUMENTS.map(|(known, _)| format!("`{known}`")).join(", ");
    format!("unknown argument `{key}`; expected one of {known}")
}

/// What is between the quotes of a plain or raw string literal.
fn unquote(literal: &str) -> Option<&str> {
    let quoted = literal.strip_prefix('r').map_or(literal, |raw| raw.trim_matches('#'));
    quoted.strip_prefix('"')?.strip_suffix('"')
}

/// The value of an integer literal in any base, with or without a suffix.
fn integer(literal: &str) -> Option<usize> {
    let number = literal.starts_with(|first: char| first.is_ascii_digit()).then_some(literal)?;
    let number = number.split(['u', 'i']).next()?.replace('_', "");
    let (radix, digits) = match number.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, number.as_str()),
    };
    usize::from_str_radix(digits, radix).ok()
}
