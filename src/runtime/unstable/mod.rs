//! What a runtime offers under `--cfg tokio_unstable`.

mod buckets;
mod histograms;
mod hooks;
mod metrics;
mod options;

pub use self::buckets::{
    HistogramConfiguration, HistogramScale, InvalidHistogramConfiguration, LogHistogram,
    LogHistogramBuilder,
};
pub use self::hooks::TaskMeta;
pub use self::options::{RngSeed, UnhandledPanic};
use crate::engine::blocking::Hook;
use crate::engine::runtime::Config;

/// The part of a [`Builder`](super::Builder) that takes effect in `build`.
#[derive(Default)]
pub(super) struct Options {
    hooks: hooks::TaskHooks,
    histograms: histograms::Plan,
    pub(super) stops_on_panic: bool,
    pub(super) on_work: Option<Hook>,
}

impl Options {
    /// Adds the listeners to a `config` that has its number of workers.
    pub(super) fn apply(&self, config: &mut Config) {
        assert!(
            self.on_work.is_none() || config.host.is_some(),
            "`on_work_available` requires `build_event_loop` or `build_local_event_loop`"
        );
        self.histograms.apply(config);
        self.hooks.apply(config);
    }
}
