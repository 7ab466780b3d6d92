//! The threads that serve the whole process, and belong to no runtime.

use std::{io, thread};

/// Starts a thread that nobody joins, with std's stack size unless one is given.
///
/// `work` is boxed because std compiles its start of a thread anew for each type of closure.
pub(crate) fn detach(
    name: &str,
    stack_size: Option<usize>,
    work: Box<dyn FnOnce() + Send>,
) -> io::Result<()> {
    let mut builder = thread::Builder::new().name(name.into());
    if let Some(size) = stack_size {
        builder = builder.stack_size(size);
    }
    builder.spawn(work).map(drop)
}
