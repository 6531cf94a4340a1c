//! A plain message, in place of an abort, when the system has no more memory to give.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};

use crate::outcome::BAD_INPUT;

#[global_allocator]
static HEAP: Heap = Heap;

/// The system's allocator, but that a failure ends the command.
struct Heap;

// SAFETY: each call goes to `System` unchanged, and a failure neither unwinds nor allocates.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract, which is the same.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        give_up();
    }
    block
}

#[cold]
fn give_up() -> ! {
    // The lock is never released, so a second thread that runs out waits for the end.
    let mut stderr = io::stderr().lock();
    _ = stderr.write_all(
        b"error: this needs more memory than the system allows; check the sizes in the program and \
          the data, or run fewer chains or draws\n",
    );
    std::process::exit(BAD_INPUT.into())
}
