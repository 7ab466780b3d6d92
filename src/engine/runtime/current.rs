//! The current runtime: the one that this thread has entered, or else the portable pool that has
//! been installed, or else the global one.

use alloc::sync::Arc;

use super::Runtime;
use super::entered::with_entered;

#[cfg(feature = "std")]
pub(crate) const NO_RUNTIME: &str =
    "there is no reactor running, must be called from the context of a Tokio 1.x runtime";
#[cfg(not(feature = "std"))]
pub(crate) const NO_RUNTIME: &str =
    "there is no pool: call `tokaido::portable::Pool::install` first";

/// Lends `f` the current runtime, if there is one. `f` runs none of the user's code.
#[inline]
pub(crate) fn try_with_current<R>(f: impl FnOnce(&Arc<Runtime>) -> R) -> Option<R> {
    with_entered(|entered| {
        match entered {
            Some(runtime) => Some(runtime),
            None => outside(),
        }
        .map(f)
    })
}

/// The runtime for a thread that has entered none.
#[inline(never)]
fn outside() -> Option<&'static Arc<Runtime>> {
    #[cfg(feature = "portable")]
    if let Some(installed) = super::hosted::installed() {
        return Some(installed);
    }
    #[cfg(feature = "std")]
    return super::global::global();
    #[cfg(not(feature = "std"))]
    return None;
}

/// Lends `f` the current runtime. `f` runs none of the user's code.
///
/// # Panics
///
/// If there is none: in strict mode, and without std.
#[inline]
#[track_caller]
pub(crate) fn with_current<R>(f: impl FnOnce(&Arc<Runtime>) -> R) -> R {
    match try_with_current(f) {
        Some(result) => result,
        None => panic!("{NO_RUNTIME}"),
    }
}

#[cfg(feature = "std")]
#[track_caller]
pub(crate) fn current() -> Arc<Runtime> {
    with_current(Arc::clone)
}
