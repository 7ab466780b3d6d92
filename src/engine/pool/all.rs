//! Every pool of the process, so that their tasks can be listed.

use std::sync::{Arc, Weak};

use super::Pool;
use crate::engine::task::TaskRef;
use crate::sys::per_process::PerProcess;
use crate::sys::sync::Lock;

fn pools() -> &'static Lock<Vec<Weak<Pool>>> {
    static POOLS: PerProcess<Lock<Vec<Weak<Pool>>>> = PerProcess::new();
    POOLS.get_or_init(Lock::default)
}

pub(super) fn add(pool: &Arc<Pool>) {
    pools().with(|pools| {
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
    let pools: Vec<_> = pools().with(|pools| pools.iter().filter_map(Weak::upgrade).collect());
    pools.iter().flat_map(|pool| pool.registry().snapshot()).collect()
}
