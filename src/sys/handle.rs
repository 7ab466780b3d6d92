//! A file descriptor on Unix, a handle on Windows.

/// Implements the traits that borrow a type's descriptor or handle, which `$inner` has.
macro_rules! lend_handle {
    ($type:ty, $self:ident => $inner:expr) => {
        #[cfg(unix)]
        impl std::os::fd::AsFd for $type {
            #[inline]
            #[track_caller]
            fn as_fd(&$self) -> std::os::fd::BorrowedFd<'_> {
                $inner.as_fd()
            }
        }

        #[cfg(unix)]
        impl std::os::fd::AsRawFd for $type {
            #[inline]
            #[track_caller]
            fn as_raw_fd(&$self) -> std::os::fd::RawFd {
                $inner.as_raw_fd()
            }
        }

        #[cfg(windows)]
        impl std::os::windows::io::AsHandle for $type {
            #[inline]
            #[track_caller]
            fn as_handle(&$self) -> std::os::windows::io::BorrowedHandle<'_> {
                $inner.as_handle()
            }
        }

        #[cfg(windows)]
        impl std::os::windows::io::AsRawHandle for $type {
            #[inline]
            #[track_caller]
            fn as_raw_handle(&$self) -> std::os::windows::io::RawHandle {
                std::os::windows::io::AsHandle::as_handle($self).as_raw_handle()
            }
        }
    };
}
pub(crate) use lend_handle;
