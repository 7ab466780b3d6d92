//! How a stream tells the copy functions that it is a plain socket, pipe or file.
//!
//! The I/O traits have hidden methods that return an [`Endpoint`]. No other crate can name that
//! type, so only our own streams, and the pointers and adapters that change nothing, have one.

// Each of the features that give or take endpoints uses a part of this.
#![allow(dead_code)]

use crate::sys::splice::End;

/// What is behind a stream that holds back no bytes of its own.
#[allow(missing_debug_implementations)]
pub struct Endpoint<'a>(pub(crate) Kind<'a>);

pub(crate) enum Kind<'a> {
    Stream(End<'a>),
    #[cfg(feature = "fs")]
    File(&'a mut crate::fs::File),
}

impl Endpoint<'_> {
    /// Whether a read that is pending is merely on its way, and not waiting for a peer.
    pub(crate) fn is_never_idle(&self) -> bool {
        match &self.0 {
            Kind::Stream(_) => false,
            #[cfg(feature = "fs")]
            Kind::File(file) => file.is_regular(),
        }
    }
}

/// The hidden method of `AsyncRead` or `AsyncWrite`, for a socket or a pipe whose [`End`] is `$end`.
#[allow(unused_macros)]
macro_rules! endpoint {
    ($method:ident, |$this:ident| $end:expr) => {
        #[inline]
        fn $method(self: core::pin::Pin<&mut Self>) -> Option<$crate::io::endpoint::Endpoint<'_>> {
            use $crate::io::endpoint::{Endpoint, Kind};
            use $crate::sys::splice::End;

            let $this = &*self.get_mut();
            $end.map(|end| Endpoint(Kind::Stream(end)))
        }
    };
}
#[allow(unused_imports)]
pub(crate) use endpoint;
