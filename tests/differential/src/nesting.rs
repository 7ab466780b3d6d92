//! Async code that calls blocking code that calls async code, with few blocking threads.
//!
//! Some of these programs need more threads than there are, and hang on tokio. Those prove nothing.

use std::pin::Pin;
use std::time::Duration;

use fastrand::Rng;
use tokio::runtime::Handle;
use tokio::task::{self, block_in_place, spawn_blocking};

use crate::same;
use crate::setting::Setting;

pub fn run(rng: &mut Rng) {
    let (setting, mut rng) = (Setting::among(rng, &[1, 2, 5], &[8, 16, 32]), rng.fork());
    setting.run(async move {
        let threads = setting.blocking_threads;
        let tasks: Vec<_> = if rng.bool() {
            // Each level of each task may hold a thread.
            let depth = rng.usize(1..=4);
            (0..threads / (depth + 1)).map(|_| task::spawn(nest(rng.fork(), depth))).collect()
        } else {
            let count = rng.usize(threads..=threads * 7 / 4);
            (0..count as u64).map(|index| task::spawn(bridge(index))).collect()
        };
        for task in tasks {
            same("a task's result", task.await.unwrap());
        }
    });
}

/// A synchronous trait's method that needs a slow call, such as a lookup of a name.
async fn bridge(value: u64) -> u64 {
    let lookup = move || {
        std::thread::sleep(Duration::from_millis(30));
        value
    };
    block_in_place(|| Handle::current().block_on(spawn_blocking(lookup))).unwrap()
}

/// Gets a number through `depth` ways of waiting.
fn nest(mut rng: Rng, depth: usize) -> Pin<Box<dyn Future<Output = u64> + Send>> {
    Box::pin(async move {
        let (handle, value) = (Handle::current(), rng.u64(..1000));
        if depth == 0 {
            tokio::time::sleep(Duration::from_micros(value)).await;
            return value;
        }
        let inner = nest(rng.fork(), depth - 1);
        let inner = match rng.u8(..5) {
            0 => task::spawn(inner).await.unwrap(),
            1 => block_in_place(|| handle.block_on(inner)),
            2 => block_in_place(|| handle.block_on(task::spawn(inner))).unwrap(),
            3 => spawn_blocking(move || handle.block_on(inner)).await.unwrap(),
            _ => {
                let (sender, receiver) = tokio::sync::oneshot::channel();
                task::spawn(async { sender.send(inner.await) });
                block_in_place(|| receiver.blocking_recv()).unwrap()
            }
        };
        1000 * inner + value
    })
}
