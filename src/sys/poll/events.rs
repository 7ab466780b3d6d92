//! The result of a wait.

use std::any::Any;

use super::Ready;

/// A descriptor that a wait found ready.
#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub(crate) key: usize,
    pub(crate) ready: Ready,
    /// At least so many bytes were waiting to be read. Only kqueue tells.
    pub(crate) unread: u32,
}

impl Event {
    #[inline]
    pub(super) fn new(key: usize, ready: Ready) -> Self {
        Self { key, ready, unread: 0 }
    }
}

/// The events of the last wait, and the buffers that the next one reuses.
pub(crate) struct Events {
    /// The most events to take from the kernel at once. poll(2) always reports them all.
    limit: usize,
    found: Vec<Event>,
    /// The backend's own buffer, from the first wait on.
    buffer: Option<Box<dyn Any + Send>>,
}

impl Events {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, found: Vec::new(), buffer: None }
    }

    /// Raises the limit to `limit` or more.
    #[cfg(feature = "net")]
    pub(crate) fn grow_to(&mut self, limit: usize) {
        if limit > self.limit {
            *self = Self::new(limit.next_power_of_two());
        }
    }

    /// Gives back the room that a burst of events took, once the batches are small again.
    #[inline]
    pub(crate) fn shrink(&mut self) {
        shrink(&mut self.found);
    }

    #[inline]
    pub(crate) fn found(&self) -> &[Event] {
        &self.found
    }

    /// Begins a wait. Returns the backend's buffer, which `new` makes for a limit, and the empty
    /// list to fill.
    #[inline]
    pub(super) fn begin<B: Any + Send>(
        &mut self,
        new: impl FnOnce(usize) -> B,
    ) -> (&mut B, &mut Vec<Event>) {
        self.found.clear();
        let buffer = self.buffer.get_or_insert_with(|| Box::new(new(self.limit)));
        (buffer.downcast_mut().expect("one backend fills these events"), &mut self.found)
    }
}

/// Frees most of a buffer of which little is in use.
#[inline]
pub(super) fn shrink<T>(buffer: &mut Vec<T>) {
    let wanted = 2 * buffer.len().max(16);
    if buffer.capacity() > 4 * wanted {
        buffer.shrink_to(wanted);
    }
}
