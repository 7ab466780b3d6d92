//! Systems on which no stream is a [`Socket`], so that every copy goes through its buffer.

use core::convert::Infallible;
use core::marker::PhantomData;

use super::Relayed;
use crate::sys::io;

#[derive(Clone, Copy)]
pub(crate) struct Socket<'a>(Infallible, PhantomData<&'a ()>);

impl<'a> Socket<'a> {
    pub(crate) fn of<T>(_: &'a T) -> Option<Self> {
        None
    }
}

pub(crate) fn can_relay(from: Socket<'_>, _: Socket<'_>) -> bool {
    match from.0 {}
}

pub(crate) fn relay(from: Socket<'_>, _: Socket<'_>, _: usize) -> io::Result<Relayed> {
    match from.0 {}
}
