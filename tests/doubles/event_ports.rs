//! A test double of illumos's event ports: a backend that reports each watch once.

use super::Polling;
use crate::sys::poll::select::Named;

pub(in crate::sys::poll) const NAMES: &[Named] = &[("model-event-ports", || {
    let mut backend = Polling::new()?;
    (backend.abilities.has_edges, backend.abilities.has_levels) = (false, false);
    Ok(Box::new(backend))
})];
