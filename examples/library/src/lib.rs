//! Hands out values no faster than a given pace: on upstream tokio, under the patch, or without std.

#![no_std]

#[cfg(not(any(feature = "tokio", feature = "portable")))]
compile_error!(
    "pacer needs a runtime: add the feature `tokio`, or `portable` where there is no std"
);

// Features add up, so both may be on. Then the program has tokio, and that is where tasks belong.
#[cfg(all(feature = "portable", not(feature = "tokio")))]
extern crate tokaido as tokio;

use core::time::Duration;

use tokio::sync::mpsc;

/// Starts a task that waits for `pause` before each value. It ends when the receiver is gone.
pub fn pace<I>(values: I, pause: Duration) -> mpsc::Receiver<I::Item>
where
    I: Iterator<Item: Send> + Send + 'static,
{
    let (sender, receiver) = mpsc::channel(1);
    tokio::spawn(async move {
        for value in values {
            tokio::time::sleep(pause).await;
            if sender.send(value).await.is_err() {
                break;
            }
        }
    });
    receiver
}
