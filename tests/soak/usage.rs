//! What the process has taken from the system.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use crate::plan::Plan;

/// The queues of the steady runtime may reach a new peak after the warm-up.
const HEAP_SLACK: usize = 512 << 10;
/// The allocator keeps pages that it cannot trim.
const RESIDENT_SLACK: usize = 32 << 20;

static HEAP: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(Clone, Copy)]
pub struct Usage {
    heap: usize,
    resident: usize,
    threads: usize,
    descriptors: usize,
}

impl Usage {
    fn now() -> Self {
        #[cfg(target_env = "gnu")]
        // SAFETY: the call takes no pointer, and frees nothing that is in use.
        unsafe {
            libc::malloc_trim(0)
        };
        let heap = HEAP.load(Relaxed);
        let count = |kind| fs::read_dir(format!("/proc/self/{kind}")).unwrap().count();
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let kibibytes = status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap();
        let resident = kibibytes.parse::<usize>().unwrap() << 10;
        Self { heap, resident, threads: count("task"), descriptors: count("fd") }
    }

    /// The usage once threads have stopped ending, and descriptors closing.
    pub fn settled() -> Self {
        loop {
            let before = Self::now();
            thread::sleep(Duration::from_millis(100));
            let after = Self::now();
            if (before.threads, before.descriptors) == (after.threads, after.descriptors) {
                return after;
            }
        }
    }

    /// Like [`Usage::settled`], but gives an excess over `warm` time to go away.
    pub fn settled_within(warm: &Self, plan: &Plan) -> Self {
        let start = Instant::now();
        loop {
            let usage = Self::settled();
            if usage.excess_over(warm, plan).is_none() || start.elapsed() > plan.settle {
                return usage;
            }
        }
    }

    /// Names what has grown since `warm`.
    pub fn excess_over(&self, warm: &Self, plan: &Plan) -> Option<&'static str> {
        let is_larger = self.resident > warm.resident + RESIDENT_SLACK;
        [
            ("heap", self.heap > warm.heap + HEAP_SLACK),
            ("resident memory", is_larger && plan.checks_resident),
            ("descriptors", self.descriptors > warm.descriptors),
            ("threads", self.threads > warm.threads),
        ]
        .into_iter()
        .find_map(|(name, has_grown)| has_grown.then_some(name))
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { heap, resident, threads, descriptors } = self;
        write!(f, "heap {} KiB, resident {} KiB, ", heap >> 10, resident >> 10)?;
        write!(f, "{threads} threads, {descriptors} descriptors")
    }
}

pub fn cpu_time() -> Duration {
    // SAFETY: a `timespec` is integers only, and is valid for the write.
    let time = unsafe {
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time);
        time
    };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
