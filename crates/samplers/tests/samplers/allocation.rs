//! Kernels and a model's gradient allocate nothing once their buffers exist.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use drawmill_model::distributions::{BernoulliLogit, Lkj, MultiNormal, Normal};
use drawmill_model::{Expr, LogDensity, Model};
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

#[test]
fn a_gradient_allocates_nothing() {
    let at_start = ALLOCATIONS.get();
    let x = (0..300).collect::<Expr>().sin();
    let model = Model::build(|m| {
        let beta = m.vector("beta", 2, Normal::new(0, 2));
        let factor = m.matrix("factor", 3, 3, Lkj::cholesky(3, 2));
        m.observe(
            "z",
            MultiNormal::cholesky([0, 0, 0], factor),
            [0.3, -0.2, 0.5],
        );
        m.observe(
            "y",
            BernoulliLogit::new(beta.at(0) + beta.at(1) * &x),
            x.gt(0.2),
        );
    });
    let (mut density, mut gradient) = (model.unwrap().density(), [0.0; 5]);
    density.log_density_and_gradient(&[0.1; 5], &mut gradient);
    let before = ALLOCATIONS.get();
    let value = density.log_density_and_gradient(&[0.2; 5], &mut gradient);
    assert!(value.is_some_and(f64::is_finite));
    assert!(before > at_start && ALLOCATIONS.get() == before);
}
