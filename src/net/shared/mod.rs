//! The methods that several sockets and pipes have in common, each written once.
//!
//! tokio offers them as inherent methods, which rules out a trait. So each file here is a macro
//! that holds a catalogue of methods, and a type picks from it by name:
//!
//! ```text
//! methods!(TcpStream, self => self.io; readiness: ready, readable; options: nodelay);
//! ```
//!
//! `self => self.io` tells the methods how to reach the type's `Source`.
//!
//! The methods are `#[inline]`, so that a program compiles only those that it calls.

mod datagram;
mod halves;
mod options;
mod readiness;
mod socket;
mod stream;

pub(super) use datagram::datagram;
pub(super) use halves::halves;
pub(super) use options::options;
pub(super) use readiness::readiness;
pub(super) use socket::{connect, shut_down_writing, std_conversions};
pub(super) use stream::{async_read, async_write, endpoint, stream};

/// The names that the catalogues use.
pub(super) mod vocabulary {
    pub(in crate::net) use std::io::{self, IoSlice, IoSliceMut, Read, Write};
    pub(in crate::net) use std::pin::Pin;
    pub(in crate::net) use std::task::{Context, Poll};
    pub(in crate::net) use std::time::Duration;

    pub(in crate::net) use socket2::SockRef;

    pub(in crate::net) use crate::engine::source::Source;
    pub(in crate::net) use crate::io::{AsyncRead, AsyncWrite, Interest, ReadBuf, Ready};
    pub(in crate::net) use crate::net::receive::{self, Mode};
    #[cfg(feature = "io-util")]
    pub(in crate::net) use {
        crate::net::receive::{ReadInto, Spare},
        bytes::BufMut,
    };
}

/// Declares items with the [`vocabulary`] in scope.
macro_rules! scoped {
    ($($item:item)*) => {
        const _: () = {
            #[allow(unused_imports)]
            use $crate::net::shared::vocabulary::*;

            $($item)*
        };
    };
}
pub(super) use scoped;

/// Gives a type the named methods of each catalogue.
macro_rules! methods {
    ($type:ty, $self:ident => $io:expr $(; $catalogue:ident: $($name:ident $(($arg:ty))?),+)+ $(;)?) => {
        $crate::net::shared::scoped! {
            impl $type {
                $($($crate::net::shared::$catalogue!($name $(($arg))?, $self => $io);)+)+
            }
        }
    };
}
pub(super) use methods;
