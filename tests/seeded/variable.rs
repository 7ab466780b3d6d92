//! The values of `TOKAIDO_SEED` that are taken, and those that are refused.

use tokaido::runtime::Builder;

use crate::isolate::alone_with;
use crate::panics::panic_of;

/// Checks that no flavour of runtime can be built under `seed`, and that the panic has `cause`.
fn is_refused(seed: &str, cause: &str) {
    alone_with(&[("TOKAIDO_SEED", seed)], || {
        for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
            let message = panic_of(|| builder.build());
            assert!(message.contains("TOKAIDO_SEED") && message.contains(cause), "{message}");
        }
    });
}

/// The order in which twenty tasks run.
fn order_of_tasks() -> Vec<u32> {
    let (log, logged) = std::sync::mpsc::channel();
    Builder::new_current_thread().build().unwrap().block_on(async move {
        let tasks = (0..20).map(|n| (n, log.clone()));
        let tasks = tasks.map(|(n, log)| async move { log.send(n).unwrap() });
        tokaido::task::JoinSet::from_iter(tasks).join_all().await;
    });
    logged.iter().collect()
}

#[test]
fn an_empty_seed_counts_as_none() {
    alone_with(&[("TOKAIDO_SEED", "")], || assert!(order_of_tasks().is_sorted()));
}

#[test]
#[cfg(not(feature = "test-util"))]
fn a_seed_is_refused_without_the_feature() {
    is_refused("1", "test-util");
}

#[test]
#[cfg(feature = "test-util")]
fn a_seed_that_is_no_u64_is_refused() {
    for seed in ["abc", "-1", "1.5", "18446744073709551616"] {
        let value = std::env::var("TOKAIDO_SEED");
        is_refused(seed, value.as_deref().unwrap_or(seed));
    }
}

#[test]
#[cfg(feature = "test-util")]
fn zero_and_the_largest_number_are_seeds_too() {
    for seed in [0, u64::MAX] {
        alone_with(&[("TOKAIDO_SEED", &seed.to_string())], || {
            assert!(!order_of_tasks().is_sorted())
        });
    }
}
