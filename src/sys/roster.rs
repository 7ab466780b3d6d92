//! A list of all the live values of a kind in the process.

use std::sync::{Arc, Weak};

use super::per_process::PerProcess;
use super::sync::Lock;

/// For a `static`. It keeps no member alive, and is empty again in a child of `fork`.
pub(crate) struct Roster<T>(PerProcess<Lock<Vec<Weak<T>>>>);

impl<T> Roster<T> {
    pub(crate) const fn new() -> Self {
        Self(PerProcess::new())
    }

    pub(crate) fn add(&self, member: &Arc<T>) {
        // A lock of loom's cannot outlive one run of a model.
        if cfg!(all(test, loom)) {
            return;
        }
        self.0.get_or_init(Lock::default).with(|members| {
            // Sweeping only when full, and then leaving half free, keeps the cost constant.
            if members.len() == members.capacity() {
                members.retain(|member| member.strong_count() > 0);
                members.shrink_to(members.len() * 2);
                members.reserve_exact(members.len());
            }
            members.push(Arc::downgrade(member));
        });
    }

    pub(crate) fn members(&self) -> Vec<Arc<T>> {
        let Some(members) = self.0.get() else { return Vec::new() };
        members.with(|members| members.iter().filter_map(Weak::upgrade).collect())
    }
}
