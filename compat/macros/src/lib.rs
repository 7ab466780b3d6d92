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
/// | `unhandled_panic = "shutdown_runtime"` | A task's panic shuts the runtime down. Needs `--cfg tokio_unstable`, and no pool. The default is `"ignore"` |
/// | `crate = "path"` | Where the crate is. Needed unless it is in scope as `tokio`, or the attribute is written `tokaido::main` |
///
/// # Examples
///
/// ```ignore
/// #[tokaido::main(worker_threads = 2)]
/// async fn main() -> std::io::Result<()> {
///     let answer = tokaido::spawn(async { 6 * 7 }).await?;
///     assert_eq!(answer, 42);
///     Ok(())
/// }
/// ```
///
/// For any setting that is not in the table, build the runtime yourself with `runtime::Builder`,
/// and call its `block_on`.
///
/// # Common mistakes
///
/// - When the function returns, the tasks that are still running are cancelled. Await the handles
///   of those that have to finish.
/// - The attribute works on any `async fn`, but each call pays for a new runtime. For a function
///   that is called often, keep one `Runtime` and call its `block_on`.
/// - The body is not a task, and does not run on a worker. If it hands many small pieces of work to
///   tasks, as an accept loop does, each one crosses threads. Spawn such a loop.
///
/// # Panics
///
/// The function panics if the runtime cannot be built, or if it is called from async code on a
/// current-thread runtime. On tokio, and with `TOKAIDO_STRICT=1`, it panics in all async code.
#[proc_macro_attribute]
pub fn main(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Attribute::Main, Runtimes::All, arguments, item)
}

/// Makes a test of an `async fn`, and runs it on a runtime of its own.
///
/// It takes the same arguments as `#[main]`, but its default flavor is `current_thread`.
///
/// On that flavor the test and its tasks share one thread, and a spawned task runs only while the
/// test awaits something. Give `flavor = "multi_thread"` to test code that calls `block_in_place`,
/// or that should run in parallel.
///
/// A panic in a spawned task does not fail the test. Await the task's handle and unwrap the result.
///
/// The tasks run in the same order each time, which can hide a race. With the feature `test-util`,
/// set `TOKAIDO_SEED` to a number, and they run in another order that the number replays. tokio has
/// no such variable. `docs/races.md` in the repository explains it.
///
/// # Examples
///
/// With `start_paused`, the clock jumps to the next timer whenever all tasks wait. So this test
/// takes no real time:
///
/// ```ignore
/// use tokaido::time::{Duration, timeout};
///
/// #[tokaido::test(start_paused = true)]
/// async fn gives_up_after_an_hour() {
///     let silence = std::future::pending::<()>();
///     assert!(timeout(Duration::from_secs(3600), silence).await.is_err());
/// }
/// ```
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
