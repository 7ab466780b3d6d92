//! An allocator that counts bytes for each thread, so that tests may run side by side.

#![allow(dead_code, unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static BYTES: Cell<isize> = const { Cell::new(0) };
    static TOTAL: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call goes to the system's allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size() as isize);
        TOTAL.set(TOTAL.get().wrapping_add(layout.size()));
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Returns a function that says how many more bytes this thread has allocated than freed since.
pub fn allocated_from_now() -> impl Fn() -> usize {
    let start = BYTES.get();
    move || (BYTES.get() - start).max(0) as usize
}

/// As [`allocated_from_now`], but counts the bytes that have been freed again too.
pub fn total_from_now() -> impl Fn() -> usize {
    let start = TOTAL.get();
    move || TOTAL.get().wrapping_sub(start)
}
