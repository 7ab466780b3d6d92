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
use crate::options::per_task::Settings;
use crate::runtime::Builder;

/// What a builder keeps for the unstable API, besides the settings of its listener.
#[derive(Default)]
pub(super) struct Options {
    histograms: histograms::Plan,
    pub(super) on_work: Option<Hook>,
}

impl Options {
    pub(super) fn apply(&self, settings: &mut Settings) {
        self.histograms.apply(settings);
    }
}

impl Builder {
    fn per_task(&mut self) -> &mut Settings {
        &mut self.config.pool.listener.per_task
    }
}
