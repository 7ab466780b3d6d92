//! Metrics, and what else a runtime has under `--cfg tokio_unstable`.

#![cfg(feature = "full")]

#[path = "../support/panics.rs"]
mod panics;
mod stable;
#[allow(dead_code)]
#[path = "../runtime/support.rs"]
mod support;

#[cfg(all(tokio_unstable, feature = "test-util"))]
mod unstable {
    mod counters;
    mod event_loop;
    mod histograms;
    mod hooks;
    mod options;
}
