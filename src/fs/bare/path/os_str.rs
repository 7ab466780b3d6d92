//! The text of a path, or of a part of one.

use alloc::borrow::Cow;
use alloc::string::String;
use core::fmt;

/// A borrowed name, which without std is always text. With std it is `std::ffi::OsStr`.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct OsStr(str);

/// An owned name, which without std is always text. With std it is `std::ffi::OsString`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OsString(pub(super) String);

impl AsRef<OsStr> for str {
    #[allow(unsafe_code)]
    fn as_ref(&self) -> &OsStr {
        // SAFETY: `OsStr` is a transparent wrapper of `str`.
        unsafe { &*(core::ptr::from_ref(self) as *const OsStr) }
    }
}

impl OsStr {
    /// Views text as a name, without copying it.
    pub fn new<S: AsRef<OsStr> + ?Sized>(s: &S) -> &OsStr {
        s.as_ref()
    }

    pub(super) fn text(&self) -> &str {
        &self.0
    }

    /// The name as text. Without std this is never `None`.
    pub fn to_str(&self) -> Option<&str> {
        Some(&self.0)
    }

    /// The name as text. Without std nothing is lost.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        Cow::Borrowed(&self.0)
    }

    /// An owned copy.
    pub fn to_os_string(&self) -> OsString {
        OsString(self.0.into())
    }

    /// The length in bytes.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl OsString {
    /// The empty name.
    pub fn new() -> OsString {
        Self::default()
    }

    /// Borrows it as an [`OsStr`].
    pub fn as_os_str(&self) -> &OsStr {
        self.0.as_str().as_ref()
    }

    /// Appends `s`.
    pub fn push<T: AsRef<OsStr>>(&mut self, s: T) {
        self.0.push_str(&s.as_ref().0);
    }

    /// Returns the name as text. Without std this never fails.
    pub fn into_string(self) -> Result<String, OsString> {
        Ok(self.0)
    }
}

impl fmt::Debug for OsStr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for OsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
