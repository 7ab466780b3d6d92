//! Small programs in tokio's API, each of which walks into one of tokio's traps.
//!
//! This one source is built on both runtimes. A program that gets through prints what it saw and
//! exits with 0. One that is caught panics or hangs. `scripts/traps.py` runs them side by side.

mod blocked_worker;
mod drop_runtime;
mod file_read_trip;
mod futurelock;
mod nested_block_on;
mod no_runtime;
mod silent_stall;
mod stdin_exit;
mod timer_rounding;
mod unflushed_file;

fn main() {
    let name = std::env::args().nth(1).unwrap_or_default();
    match name.as_str() {
        "blocked_worker" => blocked_worker::main(),
        "drop_runtime" => drop_runtime::main(),
        "file_read_trip" => file_read_trip::main(),
        "futurelock" => futurelock::main(),
        "nested_block_on" => nested_block_on::main(),
        "no_runtime" => no_runtime::main(),
        "silent_stall" => silent_stall::main(),
        "stdin_exit" => stdin_exit::main(),
        "timer_rounding" => timer_rounding::main(),
        "unflushed_file" => unflushed_file::main(),
        _ => harness::fail(&format!("no program is called `{name}`")),
    }
}
