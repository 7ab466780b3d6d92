//! The conversions and comparisons among paths, names and text.

use alloc::borrow::{Cow, ToOwned};
use alloc::string::String;
use core::borrow::Borrow;
use core::convert::Infallible;
use core::ops::Deref;
use core::str::FromStr;

use super::{OsStr, OsString, Path, PathBuf};

/// Ties an owned type to its borrowed one.
macro_rules! owned {
    ($owned:ident: $borrowed:ident) => {
        impl Deref for $owned {
            type Target = $borrowed;

            fn deref(&self) -> &$borrowed {
                $borrowed::new(self.0.as_str())
            }
        }

        impl Borrow<$borrowed> for $owned {
            fn borrow(&self) -> &$borrowed {
                self
            }
        }

        impl ToOwned for $borrowed {
            type Owned = $owned;

            fn to_owned(&self) -> $owned {
                self.into()
            }
        }

        impl From<String> for $owned {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl<T: AsRef<OsStr> + ?Sized> From<&T> for $owned {
            fn from(text: &T) -> Self {
                Self(text.as_ref().text().into())
            }
        }

        impl FromStr for $owned {
            type Err = Infallible;

            fn from_str(text: &str) -> Result<Self, Infallible> {
                Ok(text.into())
            }
        }
    };
}

owned!(PathBuf: Path);
owned!(OsString: OsStr);

impl From<OsString> for PathBuf {
    fn from(name: OsString) -> Self {
        Self(name.0)
    }
}

impl From<PathBuf> for OsString {
    fn from(path: PathBuf) -> Self {
        Self(path.0)
    }
}

macro_rules! as_name {
    ($($from:ty: $text:ident),*) => {$(
        impl AsRef<OsStr> for $from {
            fn as_ref(&self) -> &OsStr {
                OsStr::new(self.$text())
            }
        }
    )*};
}

as_name!(String: as_str, OsStr: text, OsString: text, Path: text, PathBuf: text);

macro_rules! as_path {
    ($($from:ty),*) => {$(
        impl AsRef<Path> for $from {
            fn as_ref(&self) -> &Path {
                Path::new(self)
            }
        }
    )*};
}

as_path!(str, String, OsStr, OsString, Path, PathBuf);

impl AsRef<Path> for Cow<'_, OsStr> {
    fn as_ref(&self) -> &Path {
        Path::new(&**self)
    }
}

/// Compares each pair of types, in both orders, as `$common`.
macro_rules! equal_as {
    ($common:ident: $($left:ty, $right:ty;)*) => {$(
        impl PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                $common::new(self) == $common::new(other)
            }
        }

        impl PartialEq<$left> for $right {
            fn eq(&self, other: &$left) -> bool {
                other == self
            }
        }
    )*};
}

equal_as!(Path: PathBuf, Path; PathBuf, &Path;);
equal_as!(OsStr: OsStr, str; OsString, str; OsString, &str; OsString, OsStr; OsString, &OsStr;);
