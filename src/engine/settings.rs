//! Settings from the environment.

use std::env;
use std::sync::OnceLock;

/// Whether `TOKAIDO_STRICT` asks for tokio's panics and its millisecond timers.
#[inline]
pub(crate) fn strict() -> bool {
    static STRICT: OnceLock<bool> = OnceLock::new();
    *STRICT.get_or_init(|| flag("TOKAIDO_STRICT"))
}

/// Whether the variable `name` is 1. It panics as [`read`] does.
pub(crate) fn flag(name: &str) -> bool {
    let parse = |value: &str| match value {
        "1" => Some(true),
        "0" | "" => Some(false),
        _ => None,
    };
    read(name, "1 or 0", parse).unwrap_or(false)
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
