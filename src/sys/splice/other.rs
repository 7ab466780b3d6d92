//! Systems without `splice`, where no stream has an [`End`].

use core::convert::Infallible;
use core::marker::PhantomData;

use super::Spliced;
use crate::sys::io;

#[derive(Clone, Copy)]
pub(crate) struct End<'a>(Infallible, PhantomData<&'a ()>);

impl<'a> End<'a> {
    pub(crate) fn socket<T>(_: &'a T) -> Option<Self> {
        None
    }

    pub(crate) fn pipe<T>(_: &'a T) -> Option<Self> {
        None
    }

    pub(crate) fn room(self) -> Option<usize> {
        match self.0 {}
    }
}

#[derive(Default)]
pub(crate) struct Splicer(());

impl Splicer {
    pub(crate) fn transfer(&mut self, from: End<'_>, _: End<'_>, _: usize) -> io::Result<Spliced> {
        match from.0 {}
    }

    #[cfg(feature = "fs")]
    pub(crate) fn take(
        &mut self,
        from: End<'_>,
        _: usize,
    ) -> io::Result<Result<(usize, WriteOut), Spliced>> {
        match from.0 {}
    }

    pub(crate) fn release(&mut self) {}
}

#[cfg(feature = "fs")]
type WriteOut = fn(&std::fs::File) -> io::Result<()>;
