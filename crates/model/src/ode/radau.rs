//! The implicit three-stage Radau IIA method of order 5 (Hairer and Wanner 1996, section IV.8).
//!
//! The sensitivities have the state's Jacobian, so Newton's method solves for all of an extended
//! state with one factorisation of the state's size.

use drawmill_math::dense::Lu;
use drawmill_math::vector::axpy;

use super::integrate::{Method, Step, Tolerances};
use super::system::System;

const ROOT_6: f64 = 2.449_489_742_783_178;
/// When each stage is taken, as a share of the step.
const NODES: [f64; 3] = [(4.0 - ROOT_6) / 10.0, (4.0 + ROOT_6) / 10.0, 1.0];
/// The weights of the stages' changes in the error estimate.
const ERROR: [f64; 3] = [
    (-13.0 - 7.0 * ROOT_6) / 3.0,
    (-13.0 + 7.0 * ROOT_6) / 3.0,
    -1.0 / 3.0,
];
/// The real eigenvalue of the inverse of the method's matrix, and the parts of a complex one.
const REAL: f64 = 3.637_834_252_744_496;
const COMPLEX: [f64; 2] = [2.681_082_873_627_752, -3.050_430_199_247_411];
/// The basis of stages in which that inverse is block diagonal.
const BASIS: [[f64; 3]; 3] = [
    [
        0.094_438_762_488_975_24,
        -0.141_255_295_020_954_21,
        0.030_029_194_105_147_42,
    ],
    [
        0.250_213_122_965_333_32,
        0.204_129_352_293_799_94,
        -0.382_942_112_757_261_92,
    ],
    [1.0, 1.0, 0.0],
];
const INVERSE_BASIS: [[f64; 3]; 3] = [
    [
        4.178_718_591_551_904_28,
        0.327_682_820_761_062_37,
        0.523_376_445_499_449_51,
    ],
    [
        -4.178_718_591_551_904_28,
        -0.327_682_820_761_062_37,
        0.476_623_554_500_550_44,
    ],
    [
        0.502_872_634_945_786_82,
        -2.571_926_949_855_605_22,
        0.596_039_204_828_224_92,
    ],
];

/// After this many Newton iterations, a shorter step is cheaper than more of them.
const MAX_ITERATIONS: usize = 8;
/// The last step's polynomial is no guide to a step more than this many times as long.
const MAX_EXTRAPOLATION: f64 = 10.0;

type Stages = [Vec<f64>; 3];

pub(super) struct Radau {
    size: usize,
    tolerances: Tolerances,
    /// The error at which Newton's method stops, as a share of what a step is allowed.
    newton_tolerance: f64,
    /// The slope and the Jacobian, row by row, at the start of the step.
    slope: Vec<f64>,
    jacobian: Vec<f64>,
    real_factors: Lu,
    /// The complex system, as a real one of twice the size.
    complex_factors: Lu,
    /// Each stage less the state at the start, in this step and in the last that passed.
    changes: Stages,
    last_changes: Stages,
    last_len: f64,
    /// The slopes at the stages, which become Newton's corrections.
    corrections: Stages,
    stage: Vec<f64>,
    error: Vec<f64>,
    pair: Vec<f64>,
}

impl Radau {
    pub fn new(size: usize, len: usize, asked: Tolerances) -> Self {
        // The estimate is of order 3 and so overstates the error of order 5, as Hairer's RADAU5 allows for.
        let relative = 0.1 * libm::pow(asked.relative, 2.0 / 3.0);
        let zeros = || vec![0.0; len];
        let stages = || std::array::from_fn(|_| zeros());
        Self {
            size,
            tolerances: Tolerances {
                relative,
                absolute: asked.absolute * relative / asked.relative,
            },
            newton_tolerance: relative
                .sqrt()
                .min(0.03)
                .max(10.0 * f64::EPSILON / relative),
            slope: zeros(),
            jacobian: vec![0.0; size * size],
            real_factors: Lu::new(size),
            complex_factors: Lu::new(2 * size),
            changes: stages(),
            last_changes: stages(),
            last_len: 0.0,
            corrections: stages(),
            stage: zeros(),
            error: zeros(),
            pair: vec![0.0; 2 * size],
        }
    }

    fn linearize(&mut self, system: &mut System, time: f64, state: &[f64]) {
        let rows = system.slope(time, state, &mut self.slope).flatten();
        for (entry, &derivative) in self.jacobian.iter_mut().zip(rows) {
            // Newton's method needs only an approximation, but a finite one.
            *entry = if derivative.is_finite() {
                derivative
            } else {
                0.0
            };
        }
    }

    /// Factors λ / len - J for both eigenvalues λ.
    fn factor(&mut self, len: f64) -> bool {
        let (size, jacobian) = (self.size, &self.jacobian);
        let fill = |matrix: &mut [f64], blocks: usize, [real, imaginary]: [f64; 2]| {
            let rows = blocks * size;
            matrix.fill(0.0);
            for (block, row) in
                (0..blocks).flat_map(|block| (0..size).map(move |row| (block * size, row)))
            {
                for column in 0..size {
                    matrix[block + row + (block + column) * rows] = -jacobian[row * size + column];
                }
                matrix[(block + row) * (rows + 1)] += real / len;
                if block > 0 {
                    matrix[block + row + row * rows] = imaginary / len;
                    matrix[row + (block + row) * rows] = -imaginary / len;
                }
            }
        };
        self.real_factors
            .factor(|matrix| fill(matrix, 1, [REAL, 0.0]))
            && self
                .complex_factors
                .factor(|matrix| fill(matrix, 2, COMPLEX))
    }

    /// Starts the stages on the continuation of the last step.
    fn predict(&mut self, len: f64) {
        for (change, node) in self.changes.iter_mut().zip(NODES) {
            change.fill(0.0);
            if len <= MAX_EXTRAPOLATION * self.last_len {
                add_polynomial(&self.last_changes, 1.0 + node * len / self.last_len, change);
            }
        }
    }

    /// Iterates until the stages solve their equations, and returns whether they came to.
    fn converge(&mut self, system: &mut System, step: Step, state: &[f64]) -> bool {
        let mut previous = f64::NAN;
        for iteration in 0..MAX_ITERATIONS {
            let correction = self.correct(system, step, state);
            let rate = correction / previous;
            let remaining = if rate < 0.5 {
                correction * rate / (1.0 - rate)
            } else {
                correction
            };
            if remaining <= self.newton_tolerance {
                return true;
            }
            // The sensitivities lag the state by an iteration, so the second correction may be larger.
            if correction.is_nan() || (iteration > 1 && rate >= 1.0) {
                break;
            }
            previous = correction;
        }
        false
    }

    /// One Newton iteration. Returns its size against the tolerances.
    fn correct(&mut self, system: &mut System, step: Step, state: &[f64]) -> f64 {
        for (stage, node) in NODES.into_iter().enumerate() {
            add(state, &self.changes[stage], &mut self.stage);
            let _ = system.slope(
                step.time + node * step.len,
                &self.stage,
                &mut self.corrections[stage],
            );
        }
        let (real, [along, across]) = (REAL / step.len, COMPLEX.map(|part| part / step.len));
        for index in 0..state.len() {
            let slopes = transform(&INVERSE_BASIS, &self.corrections, index);
            let [first, second, third] = transform(&INVERSE_BASIS, &self.changes, index);
            self.corrections[0][index] = slopes[0] - real * first;
            self.corrections[1][index] = slopes[1] - (along * second - across * third);
            self.corrections[2][index] = slopes[2] - (along * third + across * second);
        }
        self.solve_corrections();
        for index in 0..state.len() {
            for (stage, correction) in transform(&BASIS, &self.corrections, index)
                .into_iter()
                .enumerate()
            {
                self.changes[stage][index] += correction;
            }
        }
        add(state, &self.changes[2], &mut self.stage);
        self.corrections
            .iter()
            .map(|correction| self.tolerances.measure(correction, state, &self.stage))
            .sum()
    }

    fn solve_corrections(&mut self) {
        let [first, second, third] = &mut self.corrections;
        self.real_factors.solve(first);
        for (real, imaginary) in second
            .chunks_exact_mut(self.size)
            .zip(third.chunks_exact_mut(self.size))
        {
            self.pair[..self.size].copy_from_slice(real);
            self.pair[self.size..].copy_from_slice(imaginary);
            self.complex_factors.solve(&mut self.pair);
            real.copy_from_slice(&self.pair[..self.size]);
            imaginary.copy_from_slice(&self.pair[self.size..]);
        }
    }

    /// Turns the slope that `error` holds into the error estimate, and measures it.
    fn estimate(&mut self, len: f64, state: &[f64]) -> f64 {
        for (weight, change) in ERROR.into_iter().zip(&self.changes) {
            axpy(weight / len, change, &mut self.error);
        }
        self.real_factors.solve(&mut self.error);
        add(state, &self.changes[2], &mut self.stage);
        self.tolerances.measure(&self.error, state, &self.stage)
    }
}

fn add(left: &[f64], right: &[f64], sum: &mut [f64]) {
    for ((sum, left), right) in sum.iter_mut().zip(left).zip(right) {
        *sum = left + right;
    }
}

/// `matrix` times the stages' entries at `index`.
#[inline(always)]
fn transform(matrix: &[[f64; 3]; 3], stages: &Stages, index: usize) -> [f64; 3] {
    let (first, second, third) = (stages[0][index], stages[1][index], stages[2][index]);
    let row =
        |row: usize| matrix[row][0] * first + matrix[row][1] * second + matrix[row][2] * third;
    [row(0), row(1), row(2)]
}

/// Adds the rise of a step's cubic through its stages, from the end of the step to a `share` of it.
fn add_polynomial(changes: &Stages, share: f64, target: &mut [f64]) {
    for (stage, node) in NODES.into_iter().enumerate() {
        let others = NODES.into_iter().filter(|&other| other != node);
        let weight = others.fold(share / node, |weight, other| {
            weight * (share - other) / (node - other)
        });
        axpy(weight - f64::from(stage == 2), &changes[stage], target);
    }
}

impl Method for Radau {
    fn fitting_ratio(&self, error: f64) -> f64 {
        1.0 / error.sqrt().sqrt()
    }

    fn interpolates(&self) -> bool {
        false
    }

    fn start(&mut self, system: &mut System, time: f64, state: &[f64]) -> &[f64] {
        self.last_len = 0.0;
        self.linearize(system, time, state);
        &self.slope
    }

    fn attempt(&mut self, system: &mut System, step: Step, state: &mut [f64]) -> f64 {
        self.predict(step.len);
        if !(self.factor(step.len) && self.converge(system, step, state)) {
            return f64::INFINITY;
        }
        self.error.copy_from_slice(&self.slope);
        let mut error = self.estimate(step.len, state);
        if error > 1.0 {
            // For a very stiff part the estimate does not fall with the step until it is filtered again.
            add(state, &self.error, &mut self.stage);
            let _ = system.slope(step.time, &self.stage, &mut self.error);
            error = self.estimate(step.len, state);
        }
        if error <= 1.0 {
            state.copy_from_slice(&self.stage);
            std::mem::swap(&mut self.changes, &mut self.last_changes);
            self.last_len = step.len;
            self.linearize(system, step.time + step.len, state);
        }
        error
    }
}
