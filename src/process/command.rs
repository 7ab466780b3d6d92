//! Describing and starting a child.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::{Command as StdCommand, ExitStatus, Output, Stdio};

use super::{Child, transport};
use crate::sys::process::CommandExt;

/// Says which program to start, and how, as [`std::process::Command`] does.
///
/// ```
/// use tokaido::process::Command;
///
/// # #[cfg(not(unix))] fn main() {}
/// # #[cfg(unix)]
/// # #[tokaido::main]
/// # async fn main() -> std::io::Result<()> {
/// let output = Command::new("echo").args(["hello", "world"]).output().await?;
/// assert!(output.status.success());
/// assert_eq!(output.stdout, b"hello world\n");
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Command {
    std: StdCommand,
    kill_on_drop: bool,
}

impl Command {
    /// Starts with no arguments, and with this process's environment and working directory. A bare
    /// name is looked up in `PATH`.
    ///
    /// `program` is only the program. `Command::new("ls -l")` looks for a file of that name, so
    /// pass arguments with [`arg`](Self::arg).
    pub fn new<S: AsRef<OsStr>>(program: S) -> Command {
        StdCommand::new(program).into()
    }

    /// The standard library's command inside, for its getters.
    pub fn as_std(&self) -> &StdCommand {
        &self.std
    }

    /// The standard library's command inside, for settings that have no method here.
    pub fn as_std_mut(&mut self) -> &mut StdCommand {
        &mut self.std
    }

    /// Returns the standard library's command, which knows nothing of `kill_on_drop`.
    pub fn into_std(self) -> StdCommand {
        self.std
    }

    /// Adds one argument. No shell sees it, so it needs no quoting.
    ///
    /// `*`, `~` and `$NAME` are not expanded. An option and its value are two arguments.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let output = Command::new("echo").arg("$HOME and *").output().await?;
    /// assert_eq!(output.stdout, b"$HOME and *\n");
    /// # Ok(())
    /// # }
    /// ```
    pub fn arg<S: AsRef<OsStr>>(&mut self, arg: S) -> &mut Command {
        self.std.arg(arg);
        self
    }

    /// Adds several arguments.
    ///
    /// # Examples
    ///
    /// A pipe or a redirection needs a shell. Pass data as further arguments, and never as part of
    /// the script, so that the shell cannot take it for code.
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let script = r#"printf %s "$1" | tr a-z A-Z"#;
    /// let output = Command::new("sh").args(["-c", script, "sh", "a; b"]).output().await?;
    /// assert_eq!(output.stdout, b"A; B");
    /// # Ok(())
    /// # }
    /// ```
    pub fn args<I, S>(&mut self, args: I) -> &mut Command
    where
        I: IntoIterator<Item = S>,
        S: AsRef<OsStr>,
    {
        self.std.args(args);
        self
    }

    /// Adds text to the command line as it is, without quoting.
    #[cfg(windows)]
    pub fn raw_arg<S: AsRef<OsStr>>(&mut self, text_to_append_as_is: S) -> &mut Command {
        self.std.raw_arg(text_to_append_as_is);
        self
    }

    /// Sets the child's working directory. Systems differ on whether a relative path to the
    /// program starts there.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// std::fs::write(folder.path().join("notes.txt"), "")?;
    /// let output = Command::new("ls").current_dir(folder.path()).output().await?;
    /// assert_eq!(output.stdout, b"notes.txt\n");
    /// # Ok(())
    /// # }
    /// ```
    pub fn current_dir<P: AsRef<Path>>(&mut self, dir: P) -> &mut Command {
        self.std.current_dir(dir);
        self
    }

    /// Sets an environment variable for the child.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let output = Command::new("printenv").arg("MODE").env("MODE", "test").output().await?;
    /// assert_eq!(output.stdout, b"test\n");
    /// # Ok(())
    /// # }
    /// ```
    pub fn env<K: AsRef<OsStr>, V: AsRef<OsStr>>(&mut self, key: K, val: V) -> &mut Command {
        self.std.env(key, val);
        self
    }

    /// Sets several environment variables for the child.
    pub fn envs<I, K, V>(&mut self, vars: I) -> &mut Command
    where
        I: IntoIterator<Item = (K, V)>,
        K: AsRef<OsStr>,
        V: AsRef<OsStr>,
    {
        self.std.envs(vars);
        self
    }

    /// Keeps an environment variable from the child.
    pub fn env_remove<K: AsRef<OsStr>>(&mut self, key: K) -> &mut Command {
        self.std.env_remove(key);
        self
    }

    /// Keeps all environment variables from the child, save those set later.
    ///
    /// That includes `PATH` and `HOME`, which many programs need.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let output = Command::new("/usr/bin/env").env_clear().env("MODE", "test").output().await?;
    /// assert_eq!(output.stdout, b"MODE=test\n");
    /// # Ok(())
    /// # }
    /// ```
    pub fn env_clear(&mut self) -> &mut Command {
        self.std.env_clear();
        self
    }

    /// Sets the child's standard input. The default is this process's.
    ///
    /// With `Stdio::piped()`, write to [`Child::stdin`], and drop that to end the input. With
    /// `Stdio::null()`, the child finds its input empty, and cannot wait for a terminal.
    pub fn stdin<T: Into<Stdio>>(&mut self, cfg: T) -> &mut Command {
        self.std.stdin(cfg);
        self
    }

    /// Sets the child's standard output. The default is this process's.
    ///
    /// If you pipe it, read it. A child that has filled the pipe stops until somebody does.
    ///
    /// # Examples
    ///
    /// The output can go straight to a file:
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// let log = tokaido::fs::File::create(&path).await?.into_std().await;
    /// assert!(Command::new("echo").arg("started").stdout(log).status().await?.success());
    /// assert_eq!(tokaido::fs::read_to_string(&path).await?, "started\n");
    /// # Ok(())
    /// # }
    /// ```
    pub fn stdout<T: Into<Stdio>>(&mut self, cfg: T) -> &mut Command {
        self.std.stdout(cfg);
        self
    }

    /// Sets the child's standard error. The default is this process's.
    pub fn stderr<T: Into<Stdio>>(&mut self, cfg: T) -> &mut Command {
        self.std.stderr(cfg);
        self
    }

    /// Whether dropping the [`Child`], or the future that waits for it, kills the process. The
    /// default is to let it run on.
    ///
    /// Set it if the wait can be cancelled, as by a timeout. It kills only the child, and not the
    /// processes that the child has started.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    /// use tokaido::time::{Duration, timeout};
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let run = Command::new("sleep").arg("600").kill_on_drop(true).status();
    /// assert!(timeout(Duration::from_millis(5), run).await.is_err());
    /// # Ok(())
    /// # }
    /// ```
    pub fn kill_on_drop(&mut self, kill_on_drop: bool) -> &mut Command {
        self.kill_on_drop = kill_on_drop;
        self
    }

    /// What [`kill_on_drop`](Self::kill_on_drop) has set.
    pub fn get_kill_on_drop(&self) -> bool {
        self.kill_on_drop
    }

    /// Sets the creation flags for `CreateProcess`.
    #[cfg(windows)]
    pub fn creation_flags(&mut self, flags: u32) -> &mut Command {
        self.std.creation_flags(flags);
        self
    }

    /// Runs the child as this user. If that is refused, the spawn fails.
    #[cfg(unix)]
    pub fn uid(&mut self, id: u32) -> &mut Command {
        self.std.uid(id as _);
        self
    }

    /// Runs the child in this group. If that is refused, the spawn fails.
    #[cfg(unix)]
    pub fn gid(&mut self, id: u32) -> &mut Command {
        self.std.gid(id as _);
        self
    }

    /// Sets the name that the child sees as its own, `argv[0]`.
    #[cfg(unix)]
    pub fn arg0<S: AsRef<OsStr>>(&mut self, arg: S) -> &mut Command {
        self.std.arg0(arg);
        self
    }

    /// Puts the child in a process group; 0 gives it one of its own, out of reach of Ctrl-C.
    ///
    /// The processes that the child starts join its group. So a signal to the group reaches them
    /// all, which [`Child::kill`] does not.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut child = Command::new("sleep").arg("60").process_group(0).spawn()?;
    /// let group = child.id().expect("it has not been waited for") as libc::pid_t;
    /// // SAFETY: `killpg` takes no pointer.
    /// assert_eq!(unsafe { libc::killpg(group, libc::SIGTERM) }, 0);
    /// assert!(!child.wait().await?.success());
    /// # Ok(())
    /// # }
    /// ```
    #[cfg(unix)]
    pub fn process_group(&mut self, pgroup: i32) -> &mut Command {
        self.std.process_group(pgroup);
        self
    }

    /// Runs `f` in the child, between `fork` and `exec`. Its error makes the spawn fail.
    ///
    /// # Safety
    ///
    /// `f` runs in a copy of this process whose other threads have vanished, locks held. It may
    /// only make calls that are async-signal-safe: see
    /// [`std::os::unix::process::CommandExt::pre_exec`].
    #[cfg(unix)]
    #[allow(unsafe_code)]
    pub unsafe fn pre_exec<F>(&mut self, f: F) -> &mut Command
    where
        F: FnMut() -> io::Result<()> + Send + Sync + 'static,
    {
        // SAFETY: the caller has made the promise that the standard library asks for.
        unsafe { self.std.pre_exec(f) };
        self
    }

    /// Starts the child.
    ///
    /// The child shares this process's standard streams, unless they were set otherwise.
    ///
    /// # Errors
    ///
    /// Fails with `NotFound` if the program or the working directory does not exist, and with
    /// `PermissionDenied` if the program may not be run.
    ///
    /// # Panics
    ///
    /// On Unix with `TOKAIDO_STRICT=1`, this panics outside a runtime that has I/O enabled.
    ///
    /// # Examples
    ///
    /// This reads the child's output line by line, as it comes:
    ///
    /// ```
    /// use std::process::Stdio;
    /// use tokaido::io::{AsyncBufReadExt, BufReader};
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut child = Command::new("printf").arg(r"one\ntwo\n").stdout(Stdio::piped()).spawn()?;
    /// let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    ///
    /// let mut seen = Vec::new();
    /// while let Some(line) = lines.next_line().await? {
    ///     seen.push(line);
    /// }
    /// assert!(child.wait().await?.success());
    /// assert_eq!(seen, ["one", "two"]);
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn spawn(&mut self) -> io::Result<Child> {
        transport::prepare()?;
        finish_abandoned_writes();
        Child::new(self.std.spawn()?, self.kill_on_drop)
    }

    /// Like [`spawn`](Self::spawn), but has `with` start the child from std's command, for a way of
    /// spawning that only std or another crate has. It fails where `with` does.
    ///
    /// # Panics
    ///
    /// Panics where `spawn` does, before `with` is called.
    #[cfg(tokio_unstable)]
    #[track_caller]
    pub fn spawn_with(
        &mut self,
        with: impl FnOnce(&mut std::process::Command) -> io::Result<std::process::Child>,
    ) -> io::Result<Child> {
        transport::prepare()?;
        finish_abandoned_writes();
        Child::new(with(&mut self.std)?, self.kill_on_drop)
    }

    /// Starts the child at once, and returns a future of its exit status. Any pipes to it are
    /// closed, since nobody could use them.
    ///
    /// A program that runs and fails gives `Ok`, so check the status.
    ///
    /// # Panics
    ///
    /// Panics where [`spawn`](Self::spawn) does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let status = Command::new("sh").args(["-c", "exit 3"]).status().await?;
    /// assert_eq!(status.code(), Some(3));
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn status(&mut self) -> impl Future<Output = io::Result<ExitStatus>> + use<> {
        let spawned = self.spawn();
        async {
            let mut child = spawned?;
            (child.stdout, child.stderr) = (None, None);
            child.wait().await
        }
    }

    /// Starts the child at once, and returns a future of its exit status and of all that it writes.
    ///
    /// This sets the command's standard output and standard error to pipes, whatever they were.
    ///
    /// A program that runs and fails gives `Ok`, so check the status. Unlike with std's `output`,
    /// the child shares this process's standard input by default. Set it to `Stdio::null()` if the
    /// child might read it.
    ///
    /// # Panics
    ///
    /// Panics where [`spawn`](Self::spawn) does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::process::Command;
    ///
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)]
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let output = Command::new("sh").args(["-c", "echo oops >&2; exit 1"]).output().await?;
    /// assert!(!output.status.success());
    /// assert_eq!(output.stderr, b"oops\n");
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn output(&mut self) -> impl Future<Output = io::Result<Output>> + use<> {
        let spawned = self.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        async { spawned?.wait_with_output().await }
    }
}

impl From<StdCommand> for Command {
    fn from(std: StdCommand) -> Command {
        Command { std, kill_on_drop: false }
    }
}

/// A child may read or run a file that was written and dropped without a flush.
fn finish_abandoned_writes() {
    #[cfg(any(feature = "fs", feature = "portable"))]
    crate::io::offload::backlog::Abandoned::now().finish();
}
