//! tokio's API on an engine of its own.
//!
//! Every stable item of tokio is here, at the same path. Under the name `tokio`, existing code
//! runs as it is:
//!
//! ```toml
//! tokio = { package = "tokaido", path = "../tokaido", features = ["full"] }
//! ```
//!
//! ```
//! use tokaido::io::{AsyncReadExt, AsyncWriteExt};
//! use tokaido::net::{TcpListener, TcpStream};
//!
//! #[tokaido::main]
//! async fn main() -> std::io::Result<()> {
//!     let listener = TcpListener::bind("127.0.0.1:0").await?;
//!     let mut client = TcpStream::connect(listener.local_addr()?).await?;
//!     tokaido::spawn(async move { listener.accept().await?.0.write_all(b"hello").await });
//!
//!     let mut greeting = String::new();
//!     client.read_to_string(&mut greeting).await?;
//!     assert_eq!(greeting, "hello");
//!     Ok(())
//! }
//! ```
//!
//! # Features
//!
//! | Feature | Gives |
//! |---|---|
//! | `rt`, `rt-multi-thread` | [`task`], [`runtime`] and [`diagnostics`]; the multi-thread flavour |
//! | `sync`, `time`, `fs`, `process`, `signal` | the module of that name |
//! | `net` | [`net`], [`poll`] and `AsyncFd` |
//! | `io-util`, `io-std` | the helpers of [`io`]; standard input and output |
//! | `macros` | [`main`], [`test`](macro@test), [`select!`], [`join!`] and [`try_join!`] |
//! | `full` | all of the above |
//! | `io-uring` | file reads that miss the page cache go through io_uring, on Linux |
//! | `test-util` | a clock that can be paused, and `TOKAIDO_SEED`, which finds races in tests |
//! | `tracing`, `taskdump` | with `--cfg tokio_unstable`: spans and events for `tokio-console`; task dumps |
//! | `schedule-latency` | with `--cfg tokio_unstable`: how long tasks are queued, for hooks and a histogram |
//! | `watchdog-stacks` | stacks in the reports of the [watchdog](diagnostics::Watchdog), on Linux |
//! | `portable` | tasks, `sync`, `time`, `fs`, the helpers of `io`, the macros and [`portable`]. Alone, and without the default features, it needs no std |
//!
//! # Beyond tokio
//!
//! Code outside a runtime runs on a global one, timers are exact, and a blocked worker is relieved.
//! `TOKAIDO_STRICT=1` brings tokio's behaviour back. `docs/compatibility.md` in the repository lists
//! each difference.
//!
//! `TOKAIDO_WATCHDOG=100ms` reports each task that blocks its worker: see `docs/stalls.md`. With the
//! feature `test-util`, `TOKAIDO_SEED=1` runs a test's tasks in another order, which that seed
//! replays: see `docs/races.md`.

#![cfg_attr(not(feature = "std"), no_std)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![cfg_attr(docsrs, doc(auto_cfg(hide(feature = "__engine", feature = "__reactor"))))]

#[cfg(not(any(feature = "std", feature = "portable")))]
compile_error!(
    "tokaido needs a platform: add the feature `std`, or `portable` for a target without std"
);

extern crate alloc;

mod engine;
mod options;
mod sys;

#[cfg(all(feature = "std", any(feature = "rt", feature = "portable")))]
pub mod diagnostics;

#[cfg(any(feature = "fs", feature = "portable"))]
#[cfg_attr(not(feature = "std"), path = "fs/bare/mod.rs")]
pub mod fs;

pub mod io;

#[cfg(feature = "std")]
pub mod net;

#[cfg(feature = "net")]
pub mod poll;

#[cfg(feature = "portable")]
pub mod portable;

#[cfg(feature = "process")]
pub mod process;

#[cfg(all(feature = "std", any(feature = "rt", feature = "portable")))]
pub mod runtime;

#[cfg(feature = "signal")]
pub mod signal;

#[cfg(any(feature = "sync", feature = "portable"))]
pub mod sync;

#[cfg(any(feature = "rt", feature = "portable"))]
pub mod task;
/// Tasks. The module is empty without the feature `rt`.
#[cfg(not(any(feature = "rt", feature = "portable")))]
pub mod task {}
#[cfg(any(feature = "rt", feature = "portable"))]
pub use task::spawn;

/// Empty, as in tokio: `Stream` and its adapters are in the crates `futures` and `tokio-stream`.
#[cfg(feature = "std")]
pub mod stream {}

#[cfg(any(feature = "time", feature = "portable"))]
pub mod time;

#[doc(hidden)]
pub mod macros;

#[cfg(all(feature = "std", any(feature = "macros", feature = "portable")))]
#[doc(inline)]
pub use macros::attributes::{main, test};

#[doc(hidden)]
#[path = "macros/private.rs"]
pub mod __private;

#[cfg(all(doctest, feature = "full"))]
#[doc = include_str!("../README.md")]
struct Readme;
