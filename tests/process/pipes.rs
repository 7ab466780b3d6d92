use std::io::ErrorKind;
use std::os::fd::{AsRawFd, RawFd};
use std::process::Stdio;

use tokaido::io::AsyncWriteExt;
use tokaido::process::{Child, Command};

fn cat() -> Child {
    Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn flags(fd: RawFd, command: libc::c_int) -> libc::c_int {
    // SAFETY: the commands used here take no argument.
    unsafe { libc::fcntl(fd, command) }
}

#[tokaido::test]
async fn one_childs_output_feeds_another() {
    let mut first = cat();
    let between: Stdio = first.stdout.take().unwrap().try_into().unwrap();
    let second = Command::new("tr").args(["a-z", "A-Z"]).stdin(between).output();
    first.stdin.take().unwrap().write_all(b"quiet").await.unwrap();
    assert_eq!(second.await.unwrap().stdout, b"QUIET");
    assert!(first.wait().await.unwrap().success());
}

#[tokaido::test]
async fn pipes_are_close_on_exec_and_block_again_when_given_up() {
    let mut child = cat();
    let output = child.stdout.take().unwrap();
    for fd in [output.as_raw_fd(), child.stdin.as_ref().unwrap().as_raw_fd()] {
        assert_eq!(flags(fd, libc::F_GETFD), libc::FD_CLOEXEC);
        assert_ne!(flags(fd, libc::F_GETFL) & libc::O_NONBLOCK, 0);
    }
    let output = output.into_owned_fd().unwrap();
    assert_eq!(flags(output.as_raw_fd(), libc::F_GETFL) & libc::O_NONBLOCK, 0);
}

#[tokaido::test]
async fn a_writer_that_waits_on_a_full_pipe_learns_of_the_childs_death() {
    let mut child = cat();
    let mut input = child.stdin.take().unwrap();
    let flood = vec![0; 8 << 20];
    let (written, killed) = tokaido::join!(biased; input.write_all(&flood), child.kill());
    killed.unwrap();
    assert_eq!(written.unwrap_err().kind(), ErrorKind::BrokenPipe);
}

#[tokaido::test]
async fn a_commands_settings_reach_the_child() {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "echo $0 $KEPT $REMOVED $(pwd)"]).arg0("named").current_dir("/");
    command.envs([("KEPT", "kept"), ("REMOVED", "removed")]).env_remove("REMOVED");
    assert_eq!(command.output().await.unwrap().stdout, b"named kept /\n");
}
