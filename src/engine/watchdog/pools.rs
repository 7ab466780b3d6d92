//! Every pool of the process, so that their tasks can be listed.

use std::sync::{Arc, Weak};

use crate::engine::pool::Pool;
use crate::engine::task::TaskRef;
use crate::sys::sync::Lock;

static POOLS: Lock<Vec<Weak<Pool>>> = Lock::new(Vec::new());

pub(super) fn add(pool: &Arc<Pool>) {
    POOLS.with(|pools| {
        // Sweeping only when full, and then leaving half free, keeps the cost of a pool constant.
        if pools.len() == pools.capacity() {
            pools.retain(|pool| pool.strong_count() > 0);
            pools.shrink_to(pools.len() * 2);
            pools.reserve_exact(pools.len());
        }
        pools.push(Arc::downgrade(pool));
    });
}

pub(crate) fn live_tasks() -> Vec<TaskRef> {
    let pools: Vec<_> = POOLS.with(|pools| pools.iter().filter_map(Weak::upgrade).collect());
    pools.iter().flat_map(|pool| pool.registry().snapshot()).collect()
}
