//! The errors that a seeded run injects, as the system would report them.

use std::io::{self, ErrorKind};

#[derive(Clone, Copy)]
pub(crate) enum Failure {
    Aborted,
    Reset,
    DiskFull,
    Device,
}

impl From<Failure> for io::Error {
    /// Programs also tell errors by their numbers.
    fn from(failure: Failure) -> Self {
        #[cfg(all(unix, any(feature = "net", feature = "fs")))]
        let codes = Some([libc::ECONNABORTED, libc::ECONNRESET, libc::ENOSPC, libc::EIO]);
        // WSAECONNABORTED, WSAECONNRESET, ERROR_DISK_FULL and ERROR_IO_DEVICE.
        #[cfg(not(all(unix, any(feature = "net", feature = "fs"))))]
        let codes = cfg!(windows).then_some([10053, 10054, 112, 1117]);
        match (codes, failure) {
            (Some(codes), _) => Self::from_raw_os_error(codes[failure as usize]),
            (None, Failure::Aborted) => ErrorKind::ConnectionAborted.into(),
            (None, Failure::Reset) => ErrorKind::ConnectionReset.into(),
            (None, Failure::DiskFull) => ErrorKind::StorageFull.into(),
            (None, Failure::Device) => Self::other("Input/output error"),
        }
    }
}
