//! Taking the bytes for [`write`](super::write()) to another thread.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::mem::{self, ManuallyDrop};
use std::panic::{RefUnwindSafe, UnwindSafe};

/// Bytes with the auto traits of a `Vec`, which the future that holds them has to keep.
pub(super) trait Contents: AsRef<[u8]> + Send + Sync + UnwindSafe + RefUnwindSafe {}

impl<T: AsRef<[u8]> + Send + Sync + UnwindSafe + RefUnwindSafe> Contents for T {}

/// Moves the bytes if their type is one that owns them, and copies them if not.
pub(super) fn own<C: AsRef<[u8]>>(contents: C) -> Box<dyn Contents> {
    // SAFETY: none of these types has a lifetime.
    let moved = unsafe {
        let moved = take::<_, Vec<u8>>(contents).or_else(|other| take::<_, String>(other));
        #[cfg(feature = "io-util")]
        let moved = moved.or_else(|other| take::<_, bytes::Bytes>(other));
        moved
    };
    moved.unwrap_or_else(|other| Box::new(other.as_ref().to_vec()))
}

/// Boxes `contents` if it is a `T`, and otherwise gives it back.
///
/// # Safety
///
/// `T` has no lifetime in it, since the comparison of types ignores those.
unsafe fn take<C, T>(contents: C) -> Result<Box<dyn Contents>, C>
where
    T: Contents + 'static,
{
    if type_of::<C>() != Some(TypeId::of::<T>()) {
        return Err(contents);
    }
    // SAFETY: `C` is `T`, and the original is never dropped.
    Ok(Box::new(unsafe { mem::transmute_copy::<C, T>(&ManuallyDrop::new(contents)) }))
}

/// `portable` alone does without the dependency, and always copies.
#[cfg_attr(not(feature = "fs"), allow(clippy::extra_unused_type_parameters))]
fn type_of<C>() -> Option<TypeId> {
    #[cfg(feature = "fs")]
    return Some(typeid::of::<C>());
    #[cfg(not(feature = "fs"))]
    return None;
}
