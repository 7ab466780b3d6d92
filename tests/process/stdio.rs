//! This process's standard streams, watched from a parent.

use std::io::{BufRead, BufReader, Write};
use std::pin::pin;
use std::process::Stdio;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use futures::FutureExt;
use futures::executor::block_on;
use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
use tokaido::runtime::Runtime;

use crate::isolate::{child, child_argument};
use crate::tries::tries;

fn run_on<T>(pool: &str, work: impl Future<Output = T>) -> T {
    if pool == "global" { block_on(work) } else { Runtime::new().unwrap().block_on(work) }
}

#[test]
fn writes_of_dropped_handles_arrive_in_order_though_main_returns() {
    let pieces = || (0..200).map(|n| format!("<{n}>"));
    if let Some(pool) = child_argument() {
        return run_on(&pool, async {
            for piece in pieces() {
                io::stdout().write_all(piece.as_bytes()).await.unwrap();
                io::stderr().write_all(piece.as_bytes()).await.unwrap();
            }
        });
    }
    for pool in ["global", "own"].repeat(tries(5, 200)) {
        let output = child(pool).output().unwrap();
        assert_eq!(String::from_utf8(output.stderr).unwrap(), pieces().collect::<String>());
        // The test harness writes to stdout as well.
        let stdout = String::from_utf8(output.stdout).unwrap();
        let ours = stdout.split_inclusive('>').filter_map(|text| Some(&text[text.rfind('<')?..]));
        assert_eq!(ours.collect::<Vec<_>>(), pieces().collect::<Vec<_>>());
    }
}

#[test]
fn a_failed_write_is_reported_by_the_flush() {
    if child_argument().is_some() {
        return block_on(async {
            // The parent closes stdin after stderr.
            io::stdin().read_to_end(&mut Vec::new()).await.unwrap();
            let mut stderr = io::stderr();
            // Another test's child may hold the pipe's other end for a moment, until its `exec`.
            let error = loop {
                stderr.write_all(b"x").await.unwrap();
                if let Err(error) = stderr.flush().await {
                    break error;
                }
            };
            println!("failed with {:?}", error.kind());
        });
    }
    let mut command = child("");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut writer = command.spawn().unwrap();
    writer.stderr = None;
    let report = String::from_utf8(writer.wait_with_output().unwrap().stdout).unwrap();
    assert!(report.contains("failed with BrokenPipe"), "{report}");
}

#[test]
fn a_pending_read_of_stdin_holds_up_neither_a_shutdown_nor_the_exit() {
    if let Some(pool) = child_argument() {
        return run_on(&pool, async {
            let pause = std::time::Duration::from_millis(20);
            tokaido::time::timeout(pause, io::stdin().read_u8()).await.unwrap_err();
            eprint!("gave up");
        });
    }
    for pool in ["global", "own"] {
        let mut command = child(pool);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut reader = command.spawn().unwrap();
        let _open_and_silent = reader.stdin.take();
        let output = reader.wait_with_output().unwrap();
        assert!(output.status.success());
        assert_eq!(output.stderr, b"gave up");
    }
}

#[test]
fn the_next_handle_gets_what_an_abandoned_read_took() {
    if child_argument().is_some() {
        return block_on(async {
            assert!(io::stdin().read(&mut [0; 8]).now_or_never().is_none());
            eprintln!("abandoned");
            let mut text = String::new();
            io::stdin().read_to_string(&mut text).await.unwrap();
            eprintln!("{text}");
        });
    }
    let mut command = child("");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut reader = command.spawn().unwrap();
    let mut lines = BufReader::new(reader.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "abandoned");
    reader.stdin.take().unwrap().write_all(b"more than eight bytes").unwrap();
    assert_eq!(lines.next().unwrap(), "more than eight bytes");
    assert!(reader.wait().unwrap().success());
}

#[test]
fn a_waker_that_panics_does_not_end_the_reading_of_stdin() {
    struct Faulty;

    impl Wake for Faulty {
        fn wake(self: Arc<Self>) {
            eprintln!("woken");
            std::panic::resume_unwind(Box::new(()));
        }
    }

    if child_argument().is_some() {
        let mut first = io::stdin();
        let waker = Waker::from(Arc::new(Faulty));
        assert!(pin!(first.read_u8()).poll(&mut Context::from_waker(&waker)).is_pending());
        eprintln!("waiting");
        let mut text = String::new();
        block_on(io::stdin().read_to_string(&mut text)).unwrap();
        return eprintln!("{text}");
    }
    let mut command = child("");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut reader = command.spawn().unwrap();
    let mut lines = BufReader::new(reader.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "waiting");
    reader.stdin.take().unwrap().write_all(b"all of it").unwrap();
    assert_eq!(lines.collect::<Vec<_>>(), ["woken", "all of it"]);
    assert!(reader.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn streams_that_were_inherited_as_non_blocking_are_waited_for() {
    use std::io::Read;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    // With and without line ends, since std buffers stdout by lines.
    let bytes = [b"line\n".repeat(100_000), vec![b'x'; 548_576]].concat();
    if child_argument().is_some() {
        return block_on(async {
            let (mut stdout, mut stderr) = (io::stdout(), io::stderr());
            stderr.write_all(b"?").await.unwrap();
            assert_eq!(io::stdin().read_u8().await.unwrap(), b'!');
            stderr.write_all(&bytes).await.unwrap();
            stderr.flush().await.unwrap();
            stdout.write_all(&bytes).await.unwrap();
            stdout.flush().await.unwrap();
            // The test harness would not wait, as it wrote its report.
            std::process::exit(0);
        });
    }
    let [(stdin, mut input), (stdout, mut output), (stderr, mut errors)] = [(); 3].map(|()| {
        let (near, far) = UnixStream::pair().unwrap();
        near.set_nonblocking(true).unwrap();
        (OwnedFd::from(near), far)
    });
    let mut process = child("").stdin(stdin).stdout(stdout).stderr(stderr).spawn().unwrap();
    let let_it_block = || std::thread::sleep(std::time::Duration::from_millis(50));
    errors.read_exact(&mut [0]).unwrap();
    let_it_block();
    input.write_all(b"!").unwrap();
    let mut received = vec![0; 1 << 20];
    let_it_block();
    errors.read_exact(&mut received).unwrap();
    assert!(received == bytes);
    let_it_block();
    output.read_to_end(&mut received).unwrap();
    assert!(received[1 << 20..].ends_with(&bytes) && process.wait().unwrap().success());
}
