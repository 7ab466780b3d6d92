//! The `tokaido-migrate` command.

// The parser allocates for every token, and glibc's allocator would take a third of a scan.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tokaido_migrate::run(std::env::args_os().skip(1))
}
