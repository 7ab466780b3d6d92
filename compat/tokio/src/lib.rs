//! [`tokaido`] under tokio's name, for a whole dependency tree at once.
//!
//! ```toml
//! [patch.crates-io]
//! tokio = { path = "path/to/tokaido/compat/tokio" }
//! ```
//!
//! Then run `cargo update -p tokio --precise 1.999.0`, or `cargo update` if that meets a conflict:
//! a lockfile that holds a release of tokio leaves the patch unused.

pub use tokaido::*;
