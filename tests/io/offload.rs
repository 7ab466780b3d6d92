//! Streams whose calls block on another thread.

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Waker};

use tokaido::fs::File;
use tokaido::io::{AsyncRead, AsyncWrite, ReadBuf, split};
use tokaido::runtime::Builder;

use crate::flag::Flag;

#[test]
fn a_reader_and_a_writer_that_wait_for_one_job_are_both_woken() {
    let runtime = Builder::new_current_thread().max_blocking_threads(1).build().unwrap();
    let _entered = runtime.enter();
    let (release, wait) = mpsc::channel::<()>();
    runtime.spawn_blocking(move || wait.recv());

    let (mut reader, mut writer) = split(File::from_std(tempfile::tempfile().unwrap()));
    let flags: [Arc<Flag>; 2] = Default::default();
    let [reading, writing] = flags.clone().map(Waker::from);
    let [reading, writing] = &mut [&reading, &writing].map(Context::from_waker);
    assert!(Pin::new(&mut writer).poll_write(writing, b"x").is_ready());
    assert!(Pin::new(&mut reader).poll_read(reading, &mut ReadBuf::new(&mut [0])).is_pending());
    assert!(Pin::new(&mut writer).poll_flush(writing).is_pending());

    drop(release);
    // The only thread takes its jobs in order.
    runtime.block_on(runtime.spawn_blocking(|| ())).unwrap();
    assert_eq!(flags.map(|flag| flag.is_set()), [true, true]);
}
