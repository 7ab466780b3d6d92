//! The adapters, with tokaido's real sockets, timers and files on one side.

#[cfg(feature = "portable")]
mod duplex;
mod executor;
#[cfg(feature = "portable")]
mod families;
#[cfg(feature = "portable")]
mod portable;
mod streams;
#[cfg(feature = "portable")]
mod waiting;

/// Bytes in which a shift, a loss or a repeat would show.
fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}
