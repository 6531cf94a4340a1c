//! Kernels allocate nothing once their buffers exist.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use drawmill_samplers::{FrozenChain, streams};

use crate::kernels::{kernels, metrics};
use crate::targets::log_gamma;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed on to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System.alloc` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn steps_allocate_nothing() {
    let mut rng = streams(1).next().unwrap();
    for metric in metrics() {
        for (name, kernel) in kernels(1.0) {
            let target = log_gamma(2, 2.0);
            let mut chain = FrozenChain::new(target, metric.clone(), kernel, &[0.0; 2]).unwrap();
            let mut allocations_in = |steps: usize| {
                let before = ALLOCATIONS.get();
                for _ in 0..steps {
                    chain.step(&mut rng);
                }
                ALLOCATIONS.get() - before
            };
            assert!(allocations_in(10_000) > 0, "{name}");
            assert_eq!(allocations_in(500), 0, "{name}");
        }
    }
}
