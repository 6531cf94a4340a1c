//! The distribution of one parameter under any density, by numerical integration.

use std::fmt;
use std::sync::Arc;

use rand::distr::Open01;
use rand::{Rng, RngExt};

use crate::special::bisect;
use crate::{Error, Law, error};

/// Each stretch between two edges is cut into this many panels.
const PANELS: usize = 1024;
/// The five-point Gauss-Legendre rule on -1 to 1, as nodes with their weights.
const RULE: [(f64, f64); 5] = [
    (-0.906_179_845_938_663_99, 0.236_926_885_056_189_09),
    (-0.538_469_310_105_683_09, 0.478_628_670_499_366_47),
    (0.0, 0.568_888_888_888_888_89),
    (0.538_469_310_105_683_09, 0.478_628_670_499_366_47),
    (0.906_179_845_938_663_99, 0.236_926_885_056_189_09),
];
/// Halving the panels must change the integral by less than this share.
const TOLERANCE: f64 = 1e-10;
/// Newton's method doubles its digits each step, from a start that is already inside the panel.
const NEWTON_STEPS: usize = 4;

/// A density with one mode on a finite range, normalised by Gauss-Legendre quadrature.
///
/// ```
/// use drawmill_exact::{Law, Quadrature};
///
/// // A triangular prior, whose kink is an edge, and two successes in two trials.
/// let posterior = Quadrature::new(&[0.0, 0.5, 1.0], |p| (4.0 * p.min(1.0 - p) * p * p).ln())?;
/// assert!((posterior.log_integral().exp() - 7.0 / 24.0).abs() < 1e-12);
/// assert!((posterior.mean() - 9.0 / 14.0).abs() < 1e-12);
/// # Ok::<(), drawmill_exact::Error>(())
/// ```
#[derive(Clone)]
pub struct Quadrature {
    unnormalised: Arc<dyn Fn(f64) -> f64 + Send + Sync>,
    log_integral: f64,
    /// The ends of the panels, with the probabilities below and above each.
    knots: Vec<f64>,
    below: Vec<f64>,
    above: Vec<f64>,
}

impl Quadrature {
    /// Normalises `log_density` between the first and the last of the ascending `edges`. Put an edge
    /// wherever the density has a kink or a jump, and a pair around a peak that is very narrow.
    ///
    /// # Errors
    /// If the edges do not ascend, or the density is NaN, has several modes, or changes too fast for
    /// the integral to have ten digits.
    pub fn new(
        edges: &[f64],
        log_density: impl Fn(f64) -> f64 + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let knots = knots(edges)?;
        let middles = knots.windows(2).map(|panel| panel[0].midpoint(panel[1]));
        let heights: Vec<f64> = middles.map(&log_density).collect();
        let peak = heights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let scaled = |x| (log_density(x) - peak).exp();
        let masses: Vec<f64> = knots
            .windows(2)
            .map(|panel| integral(panel[0], panel[1], scaled))
            .collect();
        let total: f64 = masses.iter().sum();
        let pairs = knots.windows(3).step_by(2);
        let coarse: f64 = pairs.map(|pair| integral(pair[0], pair[2], scaled)).sum();
        if !(total > 0.0 && total.is_finite()) {
            return Err(Error::Quadrature(
                "it is NaN or infinite somewhere, or zero everywhere",
            ));
        }
        if !((coarse / total - 1.0).abs() < TOLERANCE) {
            return Err(Error::Quadrature(
                "it changes too fast; add edges at its kinks and around its peak",
            ));
        }
        if has_valley(&heights) {
            return Err(Error::Quadrature("it has several modes"));
        }
        let shares = masses.iter().map(|mass| mass / total);
        let mut above = running_sums(shares.clone().rev());
        above.reverse();
        Ok(Self {
            unnormalised: Arc::new(log_density),
            log_integral: peak + total.ln(),
            knots,
            below: running_sums(shares),
            above,
        })
    }

    /// The log of the integral of the density as it was given. For prior times likelihood, that is
    /// the log evidence.
    pub fn log_integral(&self) -> f64 {
        self.log_integral
    }

    /// The expected value of a function that is smooth between the edges.
    pub fn expectation(&self, function: impl Fn(f64) -> f64) -> f64 {
        let weighted = |x| function(x) * self.density(x);
        let panels = self.knots.windows(2);
        panels
            .map(|panel| integral(panel[0], panel[1], weighted))
            .sum()
    }

    fn mass(&self, from: f64, to: f64) -> f64 {
        if from == to {
            0.0
        } else {
            integral(from, to, |x| self.density(x))
        }
    }
}

impl fmt::Debug for Quadrature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Quadrature on {:?}", self.support())
    }
}

impl Law for Quadrature {
    fn support(&self) -> [f64; 2] {
        [self.knots[0], self.knots[self.knots.len() - 1]]
    }

    fn mean(&self) -> f64 {
        self.expectation(|x| x)
    }

    fn variance(&self) -> f64 {
        let mean = self.mean();
        self.expectation(|x| (x - mean) * (x - mean))
    }

    /// The mode to about half the digits of the other results.
    fn mode(&self) -> Option<f64> {
        let height = |at: &usize| self.log_density(self.knots[*at]).max(f64::NEG_INFINITY);
        let last = self.knots.len() - 1;
        let best = (0..=last).max_by(|a, b| height(a).total_cmp(&height(b)))?;
        let around = [
            self.knots[best.saturating_sub(1)],
            self.knots[last.min(best + 1)],
        ];
        let step = 1e-5 * (around[1] - around[0]);
        Some(bisect(around, |x| {
            self.log_density(x) >= self.log_density(x + step)
        }))
    }

    fn log_density(&self, x: f64) -> f64 {
        let [least, greatest] = self.support();
        if x < least || x > greatest {
            return f64::NEG_INFINITY;
        }
        (self.unnormalised)(x) - self.log_integral
    }

    fn tails(&self, x: f64) -> [f64; 2] {
        let [least, greatest] = self.support();
        let x = x.clamp(least, greatest);
        let panel = self.knots[1..].partition_point(|&knot| knot < x);
        if self.below[panel] < 0.5 {
            let below = self.below[panel] + self.mass(self.knots[panel], x);
            [below, 1.0 - below]
        } else {
            let above = self.above[panel + 1] + self.mass(x, self.knots[panel + 1]);
            [1.0 - above, above]
        }
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let probability: f64 = rng.sample(Open01);
        let inner = &self.below[1..self.below.len() - 1];
        let panel = inner.partition_point(|&below| below < probability);
        let (from, to) = (self.knots[panel], self.knots[panel + 1]);
        let mut x = from.midpoint(to);
        for _ in 0..NEWTON_STEPS {
            let excess = self.cdf(x) - probability;
            if excess.abs() < TOLERANCE * probability.min(1.0 - probability) {
                return x;
            }
            x = (x - excess / self.density(x)).clamp(from, to);
        }
        self.quantile(probability)
    }
}

fn knots(edges: &[f64]) -> Result<Vec<f64>, Error> {
    let count = edges.len();
    error::require(
        count >= 2,
        "the number of edges",
        count as f64,
        "at least 2",
    )?;
    let mut knots = Vec::new();
    for stretch in edges.windows(2) {
        let width = error::positive(
            "the step from one edge to the next",
            stretch[1] - stretch[0],
        )?;
        knots.extend((0..PANELS).map(|panel| stretch[0] + width * panel as f64 / PANELS as f64));
    }
    knots.push(edges[count - 1]);
    Ok(knots)
}

fn integral(from: f64, to: f64, function: impl Fn(f64) -> f64) -> f64 {
    let (middle, reach) = (from.midpoint(to), (to - from) / 2.0);
    let terms = RULE
        .iter()
        .map(|(node, weight)| weight * function(middle + reach * node));
    reach * terms.sum::<f64>()
}

/// Whether log densities fall and later rise, by more than rounding could explain.
fn has_valley(heights: &[f64]) -> bool {
    let rises = |from: f64, to: f64| to > from + TOLERANCE * (1.0 + to.abs());
    let mut steps = heights.windows(2);
    steps.any(|pair| rises(pair[1], pair[0])) && steps.any(|pair| rises(pair[0], pair[1]))
}

fn running_sums(terms: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut sums = vec![0.0];
    for (index, term) in terms.enumerate() {
        sums.push(sums[index] + term);
    }
    sums
}
