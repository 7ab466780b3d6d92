//! The declarative macros, and the code that their expansions call.

#[cfg(any(feature = "macros", feature = "portable"))]
pub(crate) mod join;
mod pin;
#[cfg(any(feature = "macros", feature = "portable"))]
pub(crate) mod select;

/// What tokio has at this hidden path. Programs import from it, often on an editor's suggestion.
#[cfg(feature = "std")]
pub mod support {
    pub use core::future::{Future, IntoFuture, poll_fn};
    pub use core::pin::Pin;
    pub use core::result::Result;
    pub use core::task::{Context, Poll, ready};

    /// A number in `0..n`, which is easy to predict.
    #[cfg(feature = "macros")]
    pub fn thread_rng_n(n: u32) -> u32 {
        crate::engine::random::below(n)
    }
}

/// The variants of `#[main]` and `#[test]` that fit the enabled features.
#[cfg(all(feature = "std", any(feature = "macros", feature = "portable")))]
pub(crate) mod attributes {
    #[cfg(feature = "rt-multi-thread")]
    pub use tokaido_macros::{main, test};
    #[cfg(all(any(feature = "rt", feature = "portable"), not(feature = "rt-multi-thread")))]
    pub use tokaido_macros::{main_without_pool as main, test_without_pool as test};
    #[cfg(not(any(feature = "rt", feature = "portable")))]
    pub use tokaido_macros::{main_without_runtime as main, test_without_runtime as test};
}
