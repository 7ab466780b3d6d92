//! The ring of a build that has none.

use super::Read;

pub(crate) enum Ring {}

impl Ring {
    #[inline]
    pub(crate) fn get() -> Option<&'static Self> {
        None
    }

    pub(crate) fn submit(&self, _read: Box<dyn Read>) {
        match *self {}
    }
}
