use std::io::{ErrorKind, Read, Write};
use std::process::Stdio;

use futures::FutureExt;
use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::process::{Child, Command};
use tokaido::runtime::{Builder, Runtime};

use crate::isolate::{child, child_argument};

/// A command for a child that copies its input to stdout and stderr, and then exits with 3.
///
/// The child is the calling test again, which turns into that program here.
fn echo() -> Command {
    if child_argument().is_some() {
        let mut bytes = [0; 4096];
        while let count @ 1.. = std::io::stdin().read(&mut bytes).unwrap() {
            std::io::stdout().write_all(&bytes[..count]).unwrap();
            std::io::stderr().write_all(&bytes[..count]).unwrap();
        }
        std::process::exit(3);
    }
    let mut command = Command::from(child("echo"));
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    command
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

#[test]
fn a_childs_output_and_status_are_collected() {
    // Far more than a pipe holds, on both streams at once.
    let text: String = (0..100_000).map(|n| format!("{n}\n")).collect();
    runtime().block_on(async {
        let mut child = echo().stdout(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let feed = async {
            input.write_all(text.as_bytes()).await.unwrap();
            input.shutdown().await.unwrap();
        };
        let output = tokaido::join!(child.wait_with_output(), feed).0.unwrap();
        assert_eq!(output.status.code(), Some(3));
        assert!(output.stdout.ends_with(text.as_bytes()) && output.stderr == text.as_bytes());
    });
}

#[tokaido::test]
async fn waiting_closes_stdin_and_gives_the_same_status_again() {
    let mut child = echo().spawn().unwrap();
    assert!(child.try_wait().unwrap().is_none() && child.id().is_some());
    assert_eq!(child.wait().await.unwrap().code(), Some(3));
    assert_eq!(child.wait().await.unwrap().code(), Some(3));
    assert_eq!(child.try_wait().unwrap().unwrap().code(), Some(3));
    assert_eq!(child.id(), None);
    child.kill().await.unwrap();
}

#[tokaido::test]
async fn a_cancelled_wait_can_be_repeated_and_a_kill_ends_it() {
    let mut child = echo().spawn().unwrap();
    let _input = child.stdin.take();
    assert!(child.wait().now_or_never().is_none());
    child.kill().await.unwrap();
    assert_ne!(child.wait().await.unwrap().code(), Some(3));
}

#[tokaido::test]
async fn a_dropped_child_runs_on_unless_it_is_to_be_killed() {
    for kill in [false, true] {
        let mut child = echo().kill_on_drop(kill).spawn().unwrap();
        let (mut input, mut output) = (child.stdin.take().unwrap(), child.stderr.take().unwrap());
        drop(child);
        if kill {
            assert_eq!(output.read_u8().await.unwrap_err().kind(), ErrorKind::UnexpectedEof);
        } else {
            input.write_u8(7).await.unwrap();
            assert_eq!(output.read_u8().await.unwrap(), 7);
        }
    }
}

#[tokaido::test]
async fn a_missing_program_is_an_error() {
    let mut command = Command::new("no-such-program-for-tokaido");
    assert_eq!(command.spawn().unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(command.status().await.unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(command.output().await.unwrap_err().kind(), ErrorKind::NotFound);
}

#[tokaido::test]
async fn the_futures_of_a_command_outlive_it() {
    let status = tokaido::spawn(echo().status());
    let output = tokaido::spawn(echo().output());
    assert_eq!(status.await.unwrap().unwrap().code(), Some(3));
    assert_eq!(output.await.unwrap().unwrap().status.code(), Some(3));
}

#[tokaido::test]
async fn stdin_refuses_writes_after_its_shutdown() {
    let mut child = echo().spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.shutdown().await.unwrap();
    assert_eq!(child.wait().await.unwrap().code(), Some(3));
    assert_eq!(input.write(b"x").await.unwrap_err().kind(), ErrorKind::BrokenPipe);
}

async fn converse(child: Child, mut input: tokaido::process::ChildStdin) {
    let talk = async {
        tokaido::task::yield_now().await;
        input.write_all(b"hello").await.unwrap();
        input.shutdown().await.unwrap();
    };
    let output = tokaido::join!(child.wait_with_output(), talk).0.unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(3), &b"hello"[..]));
}

#[test]
fn a_child_moves_on_from_a_runtime_that_is_gone_or_idle() {
    for keep_first in [false, true] {
        let first = runtime();
        let (child, input) = first.block_on(async {
            let mut child = echo().spawn().unwrap();
            let input = child.stdin.take().unwrap();
            assert!(child.wait().now_or_never().is_none());
            // On Windows this would hold a blocking thread, which the first runtime waits for.
            #[cfg(unix)]
            assert!(child.stderr.as_mut().unwrap().read_u8().now_or_never().is_none());
            (child, input)
        });
        let _idle = keep_first.then_some(first);
        runtime().block_on(converse(child, input));
    }
}

#[test]
fn a_child_needs_no_runtime() {
    let mut child = echo().spawn().unwrap();
    let input = child.stdin.take().unwrap();
    futures::executor::block_on(converse(child, input));
}
