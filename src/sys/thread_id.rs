//! The number by which `top` and debuggers know a thread.

/// The calling thread's, where it is known.
pub(crate) fn current() -> Option<u32> {
    if !cfg!(all(any(target_os = "android", target_os = "linux"), not(miri))) {
        return None;
    }
    std::fs::read_link("/proc/thread-self").ok()?.file_name()?.to_str()?.parse().ok()
}
