//! Blocking reads and writes of the standard streams, in step with std's own handles.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "other.rs")]
mod platform;

pub(crate) use self::platform::{with_stderr, with_stdin, with_stdout};
