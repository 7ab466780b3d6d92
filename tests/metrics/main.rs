//! Metrics, and what else a runtime has under `--cfg tokio_unstable`.

#![cfg(all(feature = "full", feature = "test-util"))]

#[path = "../support/panics.rs"]
mod panics;
mod stable;
#[allow(dead_code)]
#[path = "../runtime/support.rs"]
mod support;

#[cfg(tokio_unstable)]
mod unstable {
    mod counters;
    mod event_loop;
    mod histograms;
    mod hooks;
    mod options;
}
