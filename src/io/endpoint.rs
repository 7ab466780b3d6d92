//! How a stream tells the copy functions that it is a plain socket, pipe or file, or how much
//! room it has.
//!
//! The I/O traits have hidden methods that return an [`Endpoint`]. No other crate can name that
//! type, so only our own streams, and the pointers and adapters that change nothing, have one.

// Each of the features that give or take endpoints uses a part of this.
#![allow(dead_code)]

use core::task::{Context, Poll};

use crate::sys::io;
use crate::sys::splice::End;

/// What is behind a stream that holds back no bytes of its own.
#[allow(missing_debug_implementations)]
pub struct Endpoint<'a>(pub(crate) Kind<'a>);

pub(crate) enum Kind<'a> {
    Stream(End<'a>),
    /// The writing end of a pipe in memory.
    Memory {
        room: usize,
    },
    #[cfg(feature = "fs")]
    File(&'a mut crate::fs::File),
}

impl Endpoint<'_> {
    /// Whether a read that is pending is merely on its way, and not waiting for a peer.
    pub(crate) fn is_never_idle(&self) -> bool {
        match &self.0 {
            Kind::Stream(_) | Kind::Memory { .. } => false,
            #[cfg(feature = "fs")]
            Kind::File(file) => file.is_regular(),
        }
    }

    /// How many bytes the next write would take at once, if that can be told.
    #[cfg_attr(not(feature = "fs"), allow(unused_variables))]
    pub(crate) fn poll_room(self, cx: &Context<'_>) -> Poll<io::Result<Option<usize>>> {
        match self.0 {
            Kind::Stream(end) => Poll::Ready(Ok(end.room())),
            Kind::Memory { room } => Poll::Ready(Ok(Some(room))),
            #[cfg(feature = "fs")]
            Kind::File(file) => file.poll_room(cx).map_ok(Some),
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
