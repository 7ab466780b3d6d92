//! What the macros' expansions name. It is no part of the API, and may change in any release.

pub use core::future::{Future, IntoFuture, poll_fn};
pub use core::ops::Not;
pub use core::option::Option::{self, None, Some};
pub use core::pin::{Pin, pin};
pub use core::result::Result::{Err, Ok};
pub use core::task::{Poll, ready};
pub use core::{compile_error, panic, unreachable};
#[cfg(feature = "std")]
pub use std::{cell::RefCell, thread_local};

#[cfg(any(feature = "macros", feature = "portable"))]
pub use crate::macros::{
    join::{InOrder, Rotating, Slot},
    select::Select,
};
#[cfg(any(feature = "rt", feature = "portable"))]
pub use crate::task::task_local::local_key;
