//! Dormand and Prince's explicit Runge-Kutta pair of orders 5 and 4, with Shampine's interpolant
//! (Hairer, Nørsett and Wanner 1993, sections II.5 and II.6).

use drawmill_math::vector::axpy;

use super::integrate::{Method, Step, Tolerances};
use super::system::System;

/// When each stage after the first is taken, as a share of the step.
const NODES: [f64; 6] = [0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0];
/// The weights of the earlier slopes in each of those stages. The last stage is the result.
#[rustfmt::skip]
const STAGES: [&[f64]; 6] = [
    &[0.2],
    &[3.0 / 40.0, 9.0 / 40.0],
    &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
    &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
    &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
    &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
];
/// The weights of the slopes in the difference between the two orders.
#[rustfmt::skip]
const ERROR: [f64; 7] =
    [71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -1.0 / 40.0];
/// Their weights in the quartic term that the interpolant adds to a cubic Hermite one.
const QUARTIC: [f64; 7] = [
    -12715105075.0 / 11282082432.0,
    0.0,
    87487479700.0 / 32700410799.0,
    -10690763975.0 / 1880347072.0,
    701980252875.0 / 199316789632.0,
    -1453857185.0 / 822651844.0,
    69997945.0 / 29380423.0,
];

/// Entries that are summed in registers together. States are too short for more.
const BLOCK: usize = 4;

pub(super) struct DormandPrince {
    tolerances: Tolerances,
    slopes: [Vec<f64>; 7],
    stage: Vec<f64>,
    error: Vec<f64>,
    /// The length of the last step if it passed. Its last slope is then the first of the next step.
    taken: Option<f64>,
}

impl DormandPrince {
    pub fn new(len: usize, tolerances: Tolerances) -> Self {
        let zeros = || vec![0.0; len];
        Self {
            tolerances,
            slopes: std::array::from_fn(|_| zeros()),
            stage: zeros(),
            error: zeros(),
            taken: None,
        }
    }

    /// Evaluates the slope number `N` from those before it.
    #[inline]
    fn take_stage<const N: usize>(&mut self, system: &mut System, step: Step, state: &[f64]) {
        self.stage.copy_from_slice(state);
        add_slopes::<N>(&self.slopes, STAGES[N - 1], step.len, &mut self.stage);
        let _ = system.slope(
            step.time + NODES[N - 1] * step.len,
            &self.stage,
            &mut self.slopes[N],
        );
    }
}

/// Adds `len` times a weighted sum of the first `N` slopes to `target`.
#[inline(always)]
fn add_slopes<const N: usize>(
    slopes: &[Vec<f64>; 7],
    weights: &[f64],
    len: f64,
    target: &mut [f64],
) {
    let (blocks, rest) = target.as_chunks_mut::<BLOCK>();
    for (index, block) in blocks.iter_mut().enumerate() {
        add_block::<N, BLOCK>(slopes, weights, len, index * BLOCK, block);
    }
    for (index, entry) in rest.iter_mut().enumerate() {
        add_block::<N, 1>(
            slopes,
            weights,
            len,
            blocks.len() * BLOCK + index,
            std::array::from_mut(entry),
        );
    }
}

#[inline(always)]
fn add_block<const N: usize, const WIDTH: usize>(
    slopes: &[Vec<f64>; 7],
    weights: &[f64],
    len: f64,
    start: usize,
    target: &mut [f64; WIDTH],
) {
    let mut totals = [0.0; WIDTH];
    for stage in 0..N {
        axpy(
            weights[stage],
            &slopes[stage][start..start + WIDTH],
            &mut totals,
        );
    }
    axpy(len, &totals, target);
}

impl Method for DormandPrince {
    /// The error grows with the fifth power. The power 3/16 is as good as 1/5, and needs only roots.
    fn fitting_ratio(&self, error: f64) -> f64 {
        let eighth = error.sqrt().sqrt().sqrt();
        1.0 / (eighth * eighth.sqrt())
    }

    fn interpolates(&self) -> bool {
        true
    }

    fn start(&mut self, system: &mut System, time: f64, state: &[f64]) -> &[f64] {
        self.taken = None;
        let _ = system.slope(time, state, &mut self.slopes[0]);
        &self.slopes[0]
    }

    fn attempt(&mut self, system: &mut System, step: Step, state: &mut [f64]) -> f64 {
        if self.taken.take().is_some() {
            self.slopes.swap(0, 6);
        }
        self.take_stage::<1>(system, step, state);
        self.take_stage::<2>(system, step, state);
        self.take_stage::<3>(system, step, state);
        self.take_stage::<4>(system, step, state);
        self.take_stage::<5>(system, step, state);
        self.take_stage::<6>(system, step, state);
        self.error.fill(0.0);
        add_slopes::<7>(&self.slopes, &ERROR, step.len, &mut self.error);
        let error = self.tolerances.measure(&self.error, state, &self.stage);
        if error <= 1.0 {
            state.copy_from_slice(&self.stage);
            self.taken = Some(step.len);
        }
        error
    }

    fn rewind(&self, share: f64, state: &mut [f64]) {
        let rest = 1.0 - share;
        let weights: [f64; 7] = std::array::from_fn(|stage| {
            let whole = STAGES[5].get(stage).copied().unwrap_or(0.0);
            let (first, last) = (f64::from(stage == 0), f64::from(stage == 6));
            let bend = first - whole + share * (2.0 * whole - first - last + rest * QUARTIC[stage]);
            rest * (share * bend - whole)
        });
        add_slopes::<7>(&self.slopes, &weights, self.taken.unwrap_or(0.0), state);
    }
}
