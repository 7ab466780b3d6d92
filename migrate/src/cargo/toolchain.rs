//! Which Rust runs in a project's folder.
//!
//! When cargo starts the tool, rustup has already chosen a toolchain, for the folder that the user
//! was in, and passes it down in variables. The project's own choice has to win over that one.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

#[derive(Clone, Copy, Debug)]
pub(super) enum Toolchain {
    /// The one that the environment names, if any.
    Inherited,
    /// The one that rustup picks for the folder.
    OfFolder,
}

impl Toolchain {
    pub(super) fn of(folder: &Path) -> Self {
        let has_file = |it: &Path| {
            ["rust-toolchain.toml", "rust-toolchain"].iter().any(|name| it.join(name).is_file())
        };
        let was_guessed = match env::var("RUSTUP_TOOLCHAIN_SOURCE").as_deref() {
            // The user has named it, with `cargo +name` or with the variable.
            Ok("cli" | "env") => false,
            Ok("toolchain-file" | "path-override") => true,
            // An older rustup shows only that it has run.
            _ => env::var_os("RUST_RECURSION_COUNT").is_some() && folder.ancestors().any(has_file),
        };
        if was_guessed { Self::OfFolder } else { Self::Inherited }
    }

    /// `name` is `cargo` or `rustc`.
    pub(super) fn command(self, name: &str) -> Command {
        let mut command;
        match self {
            Self::Inherited => {
                command = Command::new(env::var_os(name.to_uppercase()).unwrap_or(name.into()));
            }
            Self::OfFolder => {
                command = Command::new(name);
                for variable in ["CARGO", "RUSTUP_TOOLCHAIN", "RUSTUP_TOOLCHAIN_SOURCE"] {
                    command.env_remove(variable);
                }
            }
        }
        command.stdin(Stdio::null());
        command
    }
}
