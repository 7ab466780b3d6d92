//! Where std's handles need no help.

use std::io::{self, Read, Write};

pub(crate) fn with_stdin<T>(_waits: bool, f: impl FnOnce(&mut dyn Read) -> T) -> T {
    f(&mut io::stdin().lock())
}

pub(crate) fn with_stdout<T>(_waits: bool, f: impl FnOnce(&mut dyn Write) -> T) -> T {
    f(&mut io::stdout().lock())
}

pub(crate) fn with_stderr<T>(_waits: bool, f: impl FnOnce(&mut dyn Write) -> T) -> T {
    f(&mut io::stderr().lock())
}
