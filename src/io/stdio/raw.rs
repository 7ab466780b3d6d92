//! The streams' descriptors and handles.

#[cfg(unix)]
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
#[cfg(windows)]
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, RawHandle};

macro_rules! lend {
    ($($name:ident),*) => {$(
        #[cfg(unix)]
        impl AsFd for super::$name {
            fn as_fd(&self) -> BorrowedFd<'_> {
                self.std.as_fd()
            }
        }

        #[cfg(unix)]
        impl AsRawFd for super::$name {
            fn as_raw_fd(&self) -> RawFd {
                self.std.as_raw_fd()
            }
        }

        #[cfg(windows)]
        impl AsHandle for super::$name {
            fn as_handle(&self) -> BorrowedHandle<'_> {
                self.std.as_handle()
            }
        }

        #[cfg(windows)]
        impl AsRawHandle for super::$name {
            fn as_raw_handle(&self) -> RawHandle {
                self.std.as_raw_handle()
            }
        }
    )*};
}

lend!(Stdin, Stdout, Stderr);
