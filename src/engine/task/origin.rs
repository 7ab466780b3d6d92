//! Where a task was spawned and what it is called, in one word. Few tasks have a name.

use alloc::boxed::Box;
use core::panic::Location;
use core::ptr;

/// Set in the address of a [`Named`]. The alignment of both types leaves the bit free.
const NAMED: usize = 1;
const _: () = assert!(align_of::<Location<'_>>() > NAMED && align_of::<Named>() > NAMED);

/// A `&'static Location`, or a `Box<Named>` with [`NAMED`] set.
pub(super) struct Origin(*mut ());

struct Named {
    location: &'static Location<'static>,
    name: Box<str>,
}

impl Origin {
    #[inline]
    pub(super) fn new(location: &'static Location<'static>, name: Option<&str>) -> Self {
        let Some(name) = name else { return Self(ptr::from_ref(location).cast_mut().cast()) };
        let named = Box::into_raw(Box::new(Named { location, name: name.into() }));
        Self(named.map_addr(|address| address | NAMED).cast())
    }

    pub(super) fn name(&self) -> Option<&str> {
        // SAFETY: the box lives as long as `self`.
        self.named().map(|named| unsafe { &*(*named).name })
    }

    pub(super) fn location(&self) -> &'static Location<'static> {
        // SAFETY: the box lives as long as `self`, and without one the word is the reference.
        unsafe { self.named().map_or_else(|| &*self.0.cast(), |named| (*named).location) }
    }

    #[inline]
    fn named(&self) -> Option<*mut Named> {
        (self.0.addr() & NAMED != 0).then(|| self.0.map_addr(|address| address & !NAMED).cast())
    }
}

impl Drop for Origin {
    #[inline]
    fn drop(&mut self) {
        if let Some(named) = self.named() {
            // SAFETY: it came from `Box::into_raw`, and is not used again.
            drop(unsafe { Box::from_raw(named) });
        }
    }
}
