//! What `tracing` subscribers hear, and task dumps. They need `--cfg tokio_unstable`.

#![cfg(all(tokio_unstable, feature = "full", feature = "tracing"))]

#[cfg(all(feature = "taskdump", target_os = "linux"))]
mod dump;
mod recorder;
mod resources;
mod tasks;
