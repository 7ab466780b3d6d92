//! What the kernel can tell of a socket or a pipe: how much it holds, and how much more it would take.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::LazyLock;

use libc::c_int;

use crate::sys::check;

/// One end of a copy. It does not block.
#[derive(Clone, Copy)]
pub(crate) struct End<'a> {
    pub(super) fd: BorrowedFd<'a>,
    pub(super) is_pipe: bool,
}

impl<'a> End<'a> {
    pub(crate) fn socket(socket: &'a impl AsFd) -> Option<Self> {
        Some(Self { fd: socket.as_fd(), is_pipe: false })
    }

    pub(crate) fn pipe(pipe: &'a impl AsFd) -> Option<Self> {
        Some(Self { fd: pipe.as_fd(), is_pipe: true })
    }

    /// How many bytes are waiting to be read.
    pub(super) fn waiting(self) -> Option<usize> {
        let mut count: c_int = 0;
        // SAFETY: `FIONREAD` writes one integer.
        check(unsafe { libc::ioctl(self.fd.as_raw_fd(), libc::FIONREAD, &raw mut count) }).ok()?;
        count.try_into().ok()
    }

    /// How many bytes a write would take now, erring on the low side.
    pub(crate) fn room(self) -> Option<usize> {
        if self.is_pipe { self.room_in_pipe() } else { self.room_in_socket() }
    }

    fn room_in_pipe(self) -> Option<usize> {
        // SAFETY: `F_GETPIPE_SZ` takes no argument.
        let size = unsafe { libc::fcntl(self.fd.as_raw_fd(), libc::F_GETPIPE_SZ) };
        // A pipe counts pages, which writes may have left half empty.
        Some(usize::try_from(size).ok()?.saturating_sub(2 * self.waiting()?))
    }

    fn room_in_socket(self) -> Option<usize> {
        const SO_MEMINFO: c_int = 55;

        let [_, _, in_flight, limit, _, queued] = self.option(libc::SOL_SOCKET, SO_MEMINFO)?;
        // The kernel's bookkeeping counts against the limit too, and for small packets it is large.
        let room = limit.saturating_sub(in_flight.max(queued)) as usize / 2;
        match self.unsent_limit() {
            Some(limit) => Some(room.min(limit.saturating_sub(self.unsent()?))),
            None => Some(room),
        }
    }

    /// How many unsent bytes a TCP socket may hold, if the program or the system has limited that.
    fn unsent_limit(self) -> Option<usize> {
        static DEFAULT: LazyLock<Option<u32>> = LazyLock::new(|| {
            let setting = std::fs::read_to_string("/proc/sys/net/ipv4/tcp_notsent_lowat").ok()?;
            setting.trim().parse().ok()
        });

        let limit = match self.option(libc::IPPROTO_TCP, libc::TCP_NOTSENT_LOWAT)? {
            [0] => (*DEFAULT)?,
            [own] => own,
        };
        (limit != u32::MAX).then_some(limit as usize)
    }

    fn unsent(self) -> Option<usize> {
        const SIOCOUTQNSD: u16 = 0x894B;

        let mut count: c_int = 0;
        // SAFETY: `SIOCOUTQNSD` writes one integer.
        check(unsafe { libc::ioctl(self.fd.as_raw_fd(), SIOCOUTQNSD.into(), &raw mut count) })
            .ok()?;
        count.try_into().ok()
    }

    fn option<const N: usize>(self, level: c_int, name: c_int) -> Option<[u32; N]> {
        let mut value = [0; N];
        let mut size = size_of_val(&value) as libc::socklen_t;
        let (fd, into) = (self.fd.as_raw_fd(), value.as_mut_ptr().cast());
        // SAFETY: `into` is valid for writes of `size` bytes.
        check(unsafe { libc::getsockopt(fd, level, name, into, &mut size) }).ok()?;
        Some(value)
    }
}
