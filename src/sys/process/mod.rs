//! Ways to learn that a child has exited, which leave the reaping to `std::process::Child`.

#[cfg(unix)]
pub(crate) mod orphans;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

pub(crate) use self::os::*;
