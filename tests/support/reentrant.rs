//! A waker that calls back into what wakes or drops it.

use std::sync::Arc;
use std::task::Wake;

/// Runs its function when it is woken, and when it is dropped.
pub struct Reentrant(pub Arc<dyn Fn() + Send + Sync>);

impl Wake for Reentrant {
    fn wake(self: Arc<Self>) {
        (self.0)();
    }
}

impl Drop for Reentrant {
    fn drop(&mut self) {
        (self.0)();
    }
}
