//! Which backends this system has, and which of them is opened.

use std::{env, io};

use super::Backend;

/// A backend's name in `TOKAIDO_BACKEND`, and how to open it.
pub(super) type Named = (&'static str, fn() -> io::Result<Box<dyn Backend>>);

/// The native backend first, and poll(2) last.
const BACKENDS: &[&[Named]] = &[
    #[cfg(any(target_os = "linux", target_os = "android"))]
    super::epoll::NAMES,
    #[cfg(any(
        target_vendor = "apple",
        target_os = "dragonfly",
        target_os = "freebsd",
        target_os = "netbsd",
        target_os = "openbsd",
        all(target_os = "linux", tokaido_doubles),
    ))]
    super::kqueue::NAMES,
    #[cfg(not(any(
        target_vendor = "apple",
        target_os = "dragonfly",
        target_os = "freebsd",
        target_os = "netbsd",
        target_os = "openbsd",
        target_family = "wasm",
    )))]
    super::polling::NAMES,
    #[cfg(all(target_os = "linux", tokaido_doubles))]
    super::polling::event_ports::NAMES,
    #[cfg(unix)]
    super::fallback::NAMES,
];

pub(super) fn open() -> io::Result<Box<dyn Backend>> {
    let Some(wanted) = env::var_os("TOKAIDO_BACKEND").filter(|name| !name.is_empty()) else {
        let ((_, native), (_, last)) = (BACKENDS[0][0], BACKENDS[BACKENDS.len() - 1][0]);
        return native().or_else(|error| last().map_err(|_| error));
    };
    let all = || BACKENDS.iter().copied().flatten();
    if let Some((_, open)) = all().find(|(name, _)| wanted == *name) {
        return open();
    }
    let names: Vec<&str> = all().map(|(name, _)| *name).collect();
    let message =
        format!("TOKAIDO_BACKEND must be one of {}, but it is {wanted:?}", names.join(", "));
    Err(io::Error::new(io::ErrorKind::InvalidInput, message))
}
