//! What a wait found.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

const HAS_PRIORITY: bool = cfg!(any(target_os = "linux", target_os = "android"));

/// The operations that an I/O resource is ready for.
///
/// Readiness is a hint: the operation may still fail with
/// [`WouldBlock`](std::io::ErrorKind::WouldBlock).
///
/// ```
/// use tokaido::io::Ready;
///
/// // At the end of a stream a read returns at once, so that counts as readable.
/// assert!(Ready::READ_CLOSED.is_readable());
/// assert!((Ready::ALL - Ready::ALL).is_empty());
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ready(pub(crate) u8);

impl Ready {
    /// Ready for nothing.
    pub const EMPTY: Ready = Ready(0);

    /// There is something to read.
    pub const READABLE: Ready = Ready(1);

    /// There is room to write.
    pub const WRITABLE: Ready = Ready(1 << 1);

    /// The peer writes no more.
    pub const READ_CLOSED: Ready = Ready(1 << 2);

    /// Nothing more can be written.
    pub const WRITE_CLOSED: Ready = Ready(1 << 3);

    /// There is urgent data.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    pub const PRIORITY: Ready = Ready::URGENT;

    /// An error is pending.
    pub const ERROR: Ready = Ready(1 << 5);

    /// Every kind of readiness that this platform has.
    pub const ALL: Ready = Ready(if HAS_PRIORITY { 0b11_1111 } else { 0b10_1111 });

    /// `PRIORITY`, under a name that every platform has.
    pub(crate) const URGENT: Ready = Ready(1 << 4);

    pub(crate) const CLOSED: Ready = Ready(Self::READ_CLOSED.0 | Self::WRITE_CLOSED.0);

    /// Whether it is ready for nothing.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// Whether a read would return at once, with data or at the end of the stream.
    #[inline]
    pub fn is_readable(self) -> bool {
        self.intersects(Self::READABLE | Self::READ_CLOSED)
    }

    /// Whether a write would return at once, with success or because the stream is closed.
    #[inline]
    pub fn is_writable(self) -> bool {
        self.intersects(Self::WRITABLE | Self::WRITE_CLOSED)
    }

    /// Whether this includes [`READ_CLOSED`](Self::READ_CLOSED).
    #[inline]
    pub fn is_read_closed(self) -> bool {
        self.intersects(Self::READ_CLOSED)
    }

    /// Whether this includes [`WRITE_CLOSED`](Self::WRITE_CLOSED).
    #[inline]
    pub fn is_write_closed(self) -> bool {
        self.intersects(Self::WRITE_CLOSED)
    }

    /// Whether this includes [`PRIORITY`](Self::PRIORITY).
    #[cfg(any(target_os = "linux", target_os = "android"))]
    #[inline]
    pub fn is_priority(self) -> bool {
        self.intersects(Self::URGENT)
    }

    /// Whether this includes [`ERROR`](Self::ERROR).
    #[inline]
    pub fn is_error(self) -> bool {
        self.intersects(Self::ERROR)
    }

    #[inline]
    pub(crate) fn intersects(self, other: Ready) -> bool {
        self.0 & other.0 != 0
    }

    /// `self` if `condition` holds, and otherwise nothing.
    #[inline]
    pub(super) fn when(self, condition: bool) -> Ready {
        if condition { self } else { Self::EMPTY }
    }
}

impl BitOr for Ready {
    type Output = Ready;

    #[inline]
    fn bitor(self, other: Ready) -> Ready {
        Ready(self.0 | other.0)
    }
}

impl BitOrAssign for Ready {
    #[inline]
    fn bitor_assign(&mut self, other: Ready) {
        self.0 |= other.0;
    }
}

impl BitAnd for Ready {
    type Output = Ready;

    #[inline]
    fn bitand(self, other: Ready) -> Ready {
        Ready(self.0 & other.0)
    }
}

impl Sub for Ready {
    type Output = Ready;

    #[inline]
    fn sub(self, other: Ready) -> Ready {
        Ready(self.0 & !other.0)
    }
}

impl fmt::Debug for Ready {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = [
            ("is_readable", self.is_readable()),
            ("is_writable", self.is_writable()),
            ("is_read_closed", self.is_read_closed()),
            ("is_write_closed", self.is_write_closed()),
            ("is_error", self.is_error()),
        ];
        let priority = HAS_PRIORITY.then_some(("is_priority", self.intersects(Self::URGENT)));
        let mut out = f.debug_struct("Ready");
        for (name, value) in fields.into_iter().chain(priority) {
            out.field(name, &value);
        }
        out.finish()
    }
}
