//! Densities to test on, with their gradients.

use std::sync::Arc;

use drawmill_model::LogDensity;
use drawmill_samplers::{standard_normal, streams};
use libm::{exp, log, log1p};

type Function = dyn Fn(&[f64], &mut [f64]) -> f64 + Send + Sync;

/// A density given by a closure that writes the gradient and returns the log density.
#[derive(Clone)]
pub struct Target {
    function: Arc<Function>,
    scratch: Vec<f64>,
    has_gradient: bool,
}

impl Target {
    pub fn new(
        dimension: usize,
        function: impl Fn(&[f64], &mut [f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self {
            function: Arc::new(function),
            scratch: vec![0.0; dimension],
            has_gradient: true,
        }
    }

    /// Independent coordinates, each with the given log density and slope.
    pub fn independent(
        dimension: usize,
        term: impl Fn(usize, f64) -> (f64, f64) + Send + Sync + 'static,
    ) -> Self {
        Self::new(dimension, move |position, gradient| {
            let mut total = 0.0;
            for (index, (x, slope)) in position.iter().zip(gradient).enumerate() {
                let (value, derivative) = term(index, *x);
                (total, *slope) = (total + value, derivative);
            }
            total
        })
    }

    pub fn without_gradient(mut self) -> Self {
        self.has_gradient = false;
        self
    }
}

impl LogDensity for Target {
    fn dimension(&self) -> usize {
        self.scratch.len()
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        (self.function)(position, &mut self.scratch)
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        self.has_gradient
            .then(|| (self.function)(position, gradient))
    }
}

pub fn unit_normal(dimension: usize) -> Target {
    Target::independent(dimension, |_, x| (-0.5 * x * x, -x))
}

/// Independent normals with the given means and standard deviations.
pub fn normals(moments: &[(f64, f64)]) -> Target {
    let moments = moments.to_vec();
    Target::independent(moments.len(), move |index, x| {
        let (mean, sd) = moments[index];
        let score = (x - mean) / sd;
        (-0.5 * score * score, -score / sd)
    })
}

/// Unit variances with one correlation between every pair.
pub fn equicorrelated(dimension: usize, correlation: f64) -> Target {
    let shared = correlation / (1.0 + (dimension - 1) as f64 * correlation);
    Target::new(dimension, move |position, gradient| {
        let sum: f64 = position.iter().sum();
        let mut total = 0.0;
        for (x, slope) in position.iter().zip(gradient) {
            *slope = (shared * sum - x) / (1.0 - correlation);
            total += 0.5 * x * *slope;
        }
        total
    })
}

/// A stationary autoregression with unit variances.
pub fn autoregression(dimension: usize, correlation: f64) -> Target {
    let precision = 1.0 / (1.0 - correlation * correlation);
    Target::new(dimension, move |x, gradient| {
        gradient[0] = -x[0];
        let mut total = -0.5 * x[0] * x[0];
        for index in 1..x.len() {
            let surprise = x[index] - correlation * x[index - 1];
            total -= 0.5 * precision * surprise * surprise;
            gradient[index] = -precision * surprise;
            gradient[index - 1] += precision * surprise * correlation;
        }
        total
    })
}

/// Gamma(2, 1) with no transform, so NaN below 0.
pub fn raw_gamma() -> Target {
    Target::independent(1, |_, x| (log(x) - x, 1.0 / x - 1.0))
}

/// The logarithms of Gamma(shape, 1) variables.
pub fn log_gamma(dimension: usize, shape: f64) -> Target {
    Target::independent(dimension, move |_, x| (shape * x - exp(x), shape - exp(x)))
}

pub fn student(dimension: usize, freedom: f64) -> Target {
    Target::independent(dimension, move |_, x| {
        let value = -0.5 * (freedom + 1.0) * log1p(x * x / freedom);
        (value, -(freedom + 1.0) * x / (freedom + x * x))
    })
}

pub fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + exp(-x))
}

fn softplus(x: f64) -> f64 {
    x.max(0.0) + log1p(exp(-x.abs()))
}

/// The logit of a Beta(a, b) variable.
pub fn logit_beta(a: f64, b: f64) -> Target {
    Target::independent(1, move |_, x| {
        let value = -a * softplus(-x) - b * softplus(x);
        (value, a * logistic(-x) - b * logistic(x))
    })
}

/// Neal's funnel: the first coordinate is Normal(0, 3) and is the log variance of the rest.
pub fn funnel(dimension: usize) -> Target {
    Target::new(dimension, |x, gradient| {
        let (precision, count) = (exp(-x[0]), (x.len() - 1) as f64);
        let mut squares = 0.0;
        for (x, slope) in x.iter().zip(gradient.iter_mut()).skip(1) {
            squares += x * x * precision;
            *slope = -x * precision;
        }
        gradient[0] = 0.5 * (squares - count) - x[0] / 9.0;
        -0.5 * (squares + count * x[0]) - x[0] * x[0] / 18.0
    })
}

/// Eight schools (Rubin 1981) on mu, log tau and the eight effects.
pub fn eight_schools(centered: bool) -> Target {
    const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    Target::new(10, move |x, gradient| {
        let (mu, tau) = (x[0], exp(x[1]));
        let mut total = -mu * mu / 50.0 - log1p(tau * tau / 25.0) + x[1];
        gradient[0] = -mu / 25.0;
        gradient[1] = 1.0 - 2.0 * tau * tau / (25.0 + tau * tau);
        for (school, &free) in x[2..].iter().enumerate() {
            let (score, theta) = match centered {
                true => ((free - mu) / tau, free),
                false => (free, mu + tau * free),
            };
            let miss = (EFFECTS[school] - theta) / ERRORS[school];
            let pull = miss / ERRORS[school];
            total -= 0.5 * (score * score + miss * miss);
            if centered {
                total -= x[1];
                gradient[0] += score / tau;
                gradient[1] += score * score - 1.0;
                gradient[2 + school] = pull - score / tau;
            } else {
                gradient[0] += pull;
                gradient[1] += pull * tau * score;
                gradient[2 + school] = pull * tau - score;
            }
        }
        total
    })
}

/// A regression on calendar years and incomes, flat in its three coefficients and in log sigma.
/// The noise has been made orthogonal to the predictors, so the coefficients' posterior means are
/// exactly [`RAW_COEFFICIENTS`].
pub fn raw_regression(rows: usize) -> Target {
    let mut rng = streams(7).next().unwrap();
    let predictors: Vec<[f64; 3]> = (0..rows / 2)
        .map(|row| {
            [
                1.0,
                1990.0 + row as f64,
                5e9 + 1e9 * standard_normal(&mut rng),
            ]
        })
        .collect();
    let mut data = Vec::new();
    for row in predictors {
        let mean: f64 = row.iter().zip(RAW_COEFFICIENTS).map(|(x, b)| x * b).sum();
        let noise = 1e4 * standard_normal(&mut rng);
        data.extend([(row, mean + noise), (row, mean - noise)]);
    }
    Target::new(4, move |x, gradient| {
        let precision = exp(-2.0 * x[3]);
        let mut squares = 0.0;
        gradient.fill(0.0);
        for (row, outcome) in &data {
            let miss = outcome - row.iter().zip(x).map(|(x, b)| x * b).sum::<f64>();
            squares += miss * miss * precision;
            for (slope, predictor) in gradient.iter_mut().zip(row) {
                *slope += miss * precision * predictor;
            }
        }
        gradient[3] = squares - data.len() as f64;
        -0.5 * squares - data.len() as f64 * x[3]
    })
}

pub const RAW_COEFFICIENTS: [f64; 3] = [1e8, -300.0, 1e-4];
