//! The counted pointers inside the senders.

use alloc::sync::Arc;
use core::ops::Deref;

use super::chan::Chan;
use super::inbox::Inbox;
use crate::options::instrument::Resource;

pub(super) fn open<T>(capacity: usize, trace: Resource) -> (Strong<T>, Inbox<T>) {
    let chan = Arc::new(Chan::new(capacity, trace));
    (Strong(chan.clone()), Inbox::new(chan))
}

/// Keeps the channel open.
pub(super) struct Strong<T>(Arc<Chan<T>>);

impl<T> Strong<T> {
    pub(super) fn downgrade(&self) -> Weak<T> {
        Weak::new(&self.0)
    }

    pub(super) fn same_channel(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Strong<T> {
    type Target = Chan<T>;

    #[inline]
    fn deref(&self) -> &Chan<T> {
        &self.0
    }
}

impl<T> Clone for Strong<T> {
    fn clone(&self) -> Self {
        self.senders.add_strong();
        Self(self.0.clone())
    }
}

impl<T> Drop for Strong<T> {
    fn drop(&mut self) {
        if self.senders.remove_strong() {
            self.disconnect();
        }
    }
}

/// Keeps only the channel's memory.
pub(super) struct Weak<T>(pub(super) Arc<Chan<T>>);

impl<T> Weak<T> {
    fn new(chan: &Arc<Chan<T>>) -> Self {
        chan.senders.add_weak();
        Self(chan.clone())
    }

    pub(super) fn upgrade(&self) -> Option<Strong<T>> {
        self.0.senders.upgrade().then(|| Strong(self.0.clone()))
    }
}

impl<T> Clone for Weak<T> {
    fn clone(&self) -> Self {
        Self::new(&self.0)
    }
}

impl<T> Drop for Weak<T> {
    fn drop(&mut self) {
        self.0.senders.remove_weak();
    }
}
