//! The procedural macros of tokaido. Use them through that crate.
//!
//! Each attribute comes in three variants, and tokaido exports the one that fits its features.
//! The crate has no dependencies, because every program that uses it waits for it to build.

mod crate_path;
mod expand;
mod function;
mod options;
mod tokens;

use proc_macro::TokenStream;

use expand::expand;
use options::{Attribute, Runtimes};

/// Runs an `async fn` on a runtime of its own, so that synchronous code can call it.
///
/// Each call builds a runtime with all drivers enabled, blocks on the body, and shuts the runtime
/// down. The body runs on the calling thread; the tasks that it spawns run on the workers.
///
/// | Argument | Meaning |
/// |---|---|
/// | `flavor = "multi_thread"` | A pool of workers. The default; needs the feature `rt-multi-thread` |
/// | `flavor = "current_thread"` | All tasks run on the calling thread |
/// | `flavor = "local"` | The same, and `task::spawn_local` works |
/// | `worker_threads = 4` | The size of the pool. By default, one worker for each core |
/// | `start_paused = true` | The clock starts paused. Needs the feature `test-util`, and no pool |
/// | `name = "api"` | The runtime's name |
/// | `crate = "path"` | Where the crate is. Needed unless it is in scope as `tokio`, or the attribute is written `tokaido::main` |
#[proc_macro_attribute]
pub fn main(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Attribute::Main, Runtimes::All, arguments, item)
}

/// Makes a test of an `async fn`, and runs it on a runtime of its own.
///
/// It takes the same arguments as `#[main]`, but its default flavor is `current_thread`.
#[proc_macro_attribute]
pub fn test(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Attribute::Test, Runtimes::All, arguments, item)
}

/// Runs an `async fn` on a runtime of its own, so that synchronous code can call it.
///
/// The feature `rt-multi-thread` is off, so it needs `flavor = "current_thread"` or `"local"`.
#[proc_macro_attribute]
pub fn main_without_pool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Attribute::Main, Runtimes::SingleThreaded, arguments, item)
}

/// Makes a test of an `async fn`, and runs it on a current-thread runtime of its own.
#[proc_macro_attribute]
pub fn test_without_pool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Attribute::Test, Runtimes::SingleThreaded, arguments, item)
}

/// Fails to compile: `#[main]` needs the feature `rt` or `rt-multi-thread`.
#[proc_macro_attribute]
pub fn main_without_runtime(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Attribute::Main, Runtimes::None, arguments, item)
}

/// Fails to compile: `#[test]` needs the feature `rt` or `rt-multi-thread`.
#[proc_macro_attribute]
pub fn test_without_runtime(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Attribute::Test, Runtimes::None, arguments, item)
}
