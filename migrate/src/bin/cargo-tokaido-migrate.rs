//! The same command as a cargo subcommand: `cargo tokaido-migrate`.

// The parser allocates for every token, and glibc's allocator would take a third of a scan.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let mut arguments = std::env::args_os().skip(1).peekable();
    // Cargo passes the subcommand's name first.
    arguments.next_if(|first| first == "tokaido-migrate");
    tokaido_migrate::run(arguments)
}
