//! What several of the primitives would otherwise repeat.

/// The docs of the blocking form of the method `$name`.
#[cfg(feature = "std")]
macro_rules! blocking_docs {
    ($name:literal) => {
        concat!(
            "As [`",
            $name,
            "`](Self::",
            $name,
            "), for code that is not async: it blocks the thread.",
            "\n\n# Panics\n\n",
            "Inside a current-thread runtime or a `LocalSet`, whose other tasks could not run ",
            "meanwhile. With `TOKAIDO_STRICT=1`, in all async code, as on tokio."
        )
    };
}

/// The traits of a cell that has `new_with` and `get`.
macro_rules! cell_traits {
    ($cell:ident) => {
        impl<T> Default for $cell<T> {
            fn default() -> Self {
                Self::new_with(None)
            }
        }

        impl<T> From<T> for $cell<T> {
            fn from(value: T) -> Self {
                Self::new_with(Some(value))
            }
        }

        impl<T: Clone> Clone for $cell<T> {
            fn clone(&self) -> Self {
                Self::new_with(self.get().cloned())
            }
        }

        impl<T: PartialEq> PartialEq for $cell<T> {
            fn eq(&self, other: &Self) -> bool {
                self.get() == other.get()
            }
        }

        impl<T: Eq> Eq for $cell<T> {}

        impl<T: core::fmt::Debug> core::fmt::Debug for $cell<T> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($cell)).field("value", &self.get()).finish()
            }
        }
    };
}

/// The traits of a guard whose field `0` leads to a `$target`.
macro_rules! guard_traits {
    (mut $guard:ty, [$($parameter:ident),+] => $target:ident) => {
        guard_traits!($guard, [$($parameter),+] => $target);

        impl<$($parameter: ?Sized),+> core::ops::DerefMut for $guard {
            #[inline]
            fn deref_mut(&mut self) -> &mut $target {
                self.0.get_mut()
            }
        }
    };
    ($guard:ty, [$($parameter:ident),+] => $target:ident) => {
        impl<$($parameter: ?Sized),+> core::ops::Deref for $guard {
            type Target = $target;

            #[inline]
            fn deref(&self) -> &$target {
                self.0.get()
            }
        }

        guard_traits!(@format Debug, $guard, [$($parameter),+] => $target);
        guard_traits!(@format Display, $guard, [$($parameter),+] => $target);
    };
    (@format $format:ident, $guard:ty, [$($parameter:ident),+] => $target:ident) => {
        impl<$($parameter: ?Sized),+> core::fmt::$format for $guard
        where
            $target: core::fmt::$format,
        {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::$format::fmt(self.0.get(), f)
            }
        }
    };
}

/// `map` and `try_map` of a guard. The order of the generic parameters differs from guard to guard,
/// as it does in tokio.
macro_rules! guard_maps {
    (
        [$($generics:tt)+] $whole:ty => $part:ty, $mapped:ident<$($argument:tt),+> $(, $convert:ident)?
    ) => {
        /// Narrows the guard to the part of the value that `f` picks. The whole stays locked.
        pub fn map<$($generics)+>(this: Self, f: F) -> $mapped<$($argument),+>
        where
            F: FnOnce($whole) -> $part,
        {
            $mapped(this.0.map(f)$(.$convert())?)
        }

        /// As [`map`](Self::map), but gives the guard back if `f` picks nothing.
        pub fn try_map<$($generics)+>(this: Self, f: F) -> Result<$mapped<$($argument),+>, Self>
        where
            F: FnOnce($whole) -> Option<$part>,
        {
            Ok($mapped(this.0.try_map(f).map_err(Self)?$(.$convert())?))
        }
    };
}
