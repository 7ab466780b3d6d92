//! What Linux knows about this process.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The CPU time that all threads have used, in the kernel and outside it.
pub fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for the write.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The memory that is in use.
pub fn resident_bytes() -> u64 {
    status_field(Path::new("/proc/self"), "VmRSS:") * 1024
}

/// The most memory that has been in use at once.
pub fn peak_resident_bytes() -> u64 {
    status_field(Path::new("/proc/self"), "VmHWM:") * 1024
}

/// The memory that has been allocated and not freed, by glibc's count.
pub fn allocated_bytes() -> u64 {
    // SAFETY: the call has no preconditions.
    let usage = unsafe { libc::mallinfo2() };
    (usage.uordblks + usage.hblkhd) as u64
}

/// How many threads there are.
pub fn threads() -> u64 {
    status_field(Path::new("/proc/self"), "Threads:")
}

/// How many descriptors are open.
pub fn descriptors() -> u64 {
    fs::read_dir("/proc/self/fd").unwrap().count() as u64
}

/// How often the threads other than the main one have left a core.
pub fn switches_of_other_threads() -> u64 {
    let main = std::process::id().to_string();
    let threads = fs::read_dir("/proc/self/task").unwrap().map(|entry| entry.unwrap().path());
    let switches = |thread: PathBuf| {
        status_field(&thread, "voluntary_ctxt_switches:")
            + status_field(&thread, "nonvoluntary_ctxt_switches:")
    };
    threads.filter(|thread| !thread.ends_with(&main)).map(switches).sum()
}

fn status_field(folder: &Path, field: &str) -> u64 {
    let status = fs::read_to_string(folder.join("status")).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    value.trim_end_matches("kB").trim().parse().unwrap()
}

/// A new file of `size` bytes, which is in the page cache and has no name.
///
/// It lies beside the program, since the temporary folder is often not on a disk's file system.
pub fn cached_file(size: usize) -> fs::File {
    let path = std::env::current_exe().unwrap().with_extension(std::process::id().to_string());
    fs::write(&path, vec![7; size]).unwrap();
    let file = fs::File::open(&path).unwrap();
    fs::remove_file(path).unwrap();
    file
}

/// Raises the limit on descriptors as far as it goes.
pub fn allow_many_files() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is valid for the write and the read.
    unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit);
        limit.rlim_cur = limit.rlim_max;
        libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
    }
}

/// Has the kernel end the process after `time`. Zero takes that back.
pub fn end_after(time: Duration) {
    // SAFETY: the call touches no memory.
    unsafe { libc::alarm(time.as_secs() as u32) };
}
