//! What tokio's documentation promises holds under each seed.

mod io;
mod polling;
mod runtime;
mod sync;
mod time;
