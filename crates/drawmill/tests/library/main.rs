//! The library as its users call it.

mod batch;
mod builder;
mod calibration;
mod evidence;
mod formulas;
mod fuzzed;
mod hierarchy;
mod loo;
mod mode;
mod new_data;
mod prediction;
mod prior;
mod resuming;
mod rows;
mod running;
mod sensitivity;
mod starting;
mod work;

use drawmill::Estimate;

/// A right sampler misses by this many standard errors about once in a million.
const ALARM: f64 = 5.0;

#[track_caller]
fn assert_near(got: Estimate, exact: f64) {
    assert!(
        (got.estimate - exact).abs() <= ALARM * got.mcse,
        "{got}, not {exact}"
    );
}
