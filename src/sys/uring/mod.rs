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

/// A read at a file's cursor that goes on until its buffer is full or the file ends.
#[cfg_attr(not(all(feature = "io-uring", target_os = "linux")), allow(dead_code))]
pub(crate) trait Read: Send {
    /// The file, and the part of the buffer that is still to be filled.
    fn target(&mut self) -> (&std::fs::File, &mut [u8]);

    /// So many more bytes have come, or at the end of the file none. Tells whether to go on.
    fn advance(&mut self, count: usize) -> bool;

    /// Ends the read. If the ring `has_failed`, the rest has to be read in the usual way.
    fn finish(self: Box<Self>, has_failed: bool);
}
