//! Telling a hang from a slow machine.

use std::time::Duration;

/// Awaits `future`, and fails the test if it hangs.
pub async fn guarded<F: Future>(future: F) -> F::Output {
    // The guard is polled first, so that its own wake-up cannot make up for a lost one.
    tokaido::select! {
        biased;
        () = tokaido::time::sleep(Duration::from_secs(60)) => panic!("the operation hung"),
        output = future => output,
    }
}
