//! Reads of files through io_uring, where the feature is on and the kernel allows it.

#[cfg_attr(
    all(
        feature = "io-uring",
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "riscv64"),
        not(miri)
    ),
    path = "linux.rs"
)]
mod ring;

pub(crate) use self::ring::Ring;

/// The ring has one thread, which a slow disk may hold up. So it serves one client at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Client {
    pub(crate) runtime: std::num::NonZeroU64,
    pub(crate) volume: u64,
}

/// A read at a file's cursor that goes on until it has all its bytes or the file ends.
#[cfg_attr(not(all(feature = "io-uring", target_os = "linux", not(miri))), allow(dead_code))]
pub(crate) trait Read: Send {
    /// The file, the bytes so far, and how many there are to be.
    fn target(&mut self) -> (&std::fs::File, &mut Vec<u8>, usize);

    /// Ends the read. Unless it `is_done`, the rest has to be read in the usual way.
    fn finish(self: Box<Self>, is_done: bool);
}
