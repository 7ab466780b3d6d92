//! Settings from the environment.

use std::sync::OnceLock;
use std::{env, fmt};

use crate::sys::stderr;

/// Whether `TOKAIDO_STRICT` asks for tokio's panics and its millisecond timers.
#[inline]
pub(crate) fn strict() -> bool {
    static STRICT: OnceLock<bool> = OnceLock::new();
    let parse = |value: &str| match value {
        "1" => Some(true),
        "0" | "" => Some(false),
        _ => None,
    };
    *STRICT.get_or_init(|| read("TOKAIDO_STRICT", "1 or 0", parse).unwrap_or(false))
}

/// Whether the [`diagnostic`] variable `name` is 1.
pub(crate) fn flag(name: &str) -> bool {
    diagnostic(name, "1", |value| (value == "1").then_some(())).is_some()
}

/// Reads the variable `name`, unless it is empty, `0` or `off`.
///
/// The variable only helps to find a fault, and must not be one itself. So if `parse` refuses the
/// value, a warning says what is `expected`, and the program runs as if it were off.
pub(crate) fn diagnostic<T>(name: &str, expected: &str, parse: fn(&str) -> Option<T>) -> Option<T> {
    let value = value_unless_off(name)?;
    let parsed = parse(&value);
    if parsed.is_none() {
        warn(name, format_args!("it must be {expected} or off, but it is {value:?}"));
    }
    parsed
}

fn value_unless_off(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim_ascii().to_owned();
    (!matches!(&*value, "" | "0") && !value.eq_ignore_ascii_case("off")).then_some(value)
}

/// Says why the diagnostic variable `name` has no effect.
pub(crate) fn warn(name: &str, reason: fmt::Arguments<'_>) {
    stderr::print(&format!("tokaido: warning: {name} is ignored: {reason}\n"));
}

/// Reads the variable `name`, if it is set.
///
/// # Panics
///
/// If `parse` refuses the value. The message names the variable, the value and what is `expected`.
pub(crate) fn read<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Option<T> {
    let value = env::var_os(name)?;
    match value.to_str().and_then(parse) {
        Some(parsed) => Some(parsed),
        None => panic!("{name} must be {expected}, but it is {value:?}"),
    }
}
