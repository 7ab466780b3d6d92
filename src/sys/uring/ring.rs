//! The ring of a build that has none.

use super::{Client, Read};

pub(crate) enum Ring {}

impl Ring {
    #[inline]
    pub(crate) fn get() -> Option<&'static Self> {
        None
    }

    pub(crate) fn submit(&self, _: Client, _: Box<dyn Read>) -> Option<fn()> {
        match *self {}
    }
}
