//! How fast one variable's posterior changes with a power, and what that says of its prior.
//!
//! With a part exp(l) raised to the power a, the derivative of any posterior mean in ln a is its
//! covariance with l. So the draws of one fit give the rates exactly, with no step to choose. They are
//! the rates of the variable's normal score, which has moments however long its own tails are.

use drawmill_diagnostics::{Draws, Estimate, rank_normalised};
use serde::Serialize;

/// For a normal posterior, this sensitivity is about the 0.05 of the distance that Kallioinen and others use.
pub(super) const THRESHOLD: f64 = 1.0 / 3.0;
/// A sensitivity is on one side of the threshold only if it is so by this many errors.
const MARGIN: f64 = 2.0;
/// Data that came from the prior lie this many standard deviations from its centre once in 80 times.
const CONFLICT: f64 = 2.5;
/// More data draw a pile's score towards its bound at a rate of 0.90 if the likelihood peaks far beyond
/// it, and of 0.58 if it peaks just there.
const PRESSURE: f64 = 0.67;

/// The rates at which a posterior changes with the logarithm of a power, at the power 1.
///
/// They are of the variable's normal score, so that `sigma` and its logarithm have the same.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Response {
    /// That of the mean, in posterior standard deviations.
    pub shift: Estimate,
    /// That of the logarithm of the standard deviation. It is -1/2 for a part that alone decides.
    pub stretch: Estimate,
    /// The root of the sum of their squares.
    pub sensitivity: Estimate,
}

/// What the responses to the prior and to the likelihood say together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Diagnosis {
    /// The prior's sensitivity is not clearly above the threshold.
    Insensitive,
    /// The prior matters, and the data lie far out in its tail.
    Conflict,
    /// The prior matters and the likelihood does not.
    StrongPrior,
    /// The prior matters, and the data are not seen to disagree with it about this variable.
    PriorMatters,
    /// The data press the posterior against an end of the prior's support.
    AgainstBound,
}

/// `measured` gives the [`disagreement`] from the variable's own prior, if it has one that serves.
pub(super) fn diagnose(
    prior: Response,
    likelihood: Response,
    measured: impl FnOnce() -> Option<f64>,
) -> Diagnosis {
    let excess = |response: Response| {
        let Estimate { estimate, mcse } = response.sensitivity;
        (estimate - THRESHOLD) / mcse
    };
    match () {
        () if !(excess(prior) > MARGIN) => Diagnosis::Insensitive,
        () if measured().unwrap_or_else(|| disagreement(prior, likelihood)) > CONFLICT => {
            Diagnosis::Conflict
        }
        () if excess(likelihood) < -MARGIN => Diagnosis::StrongPrior,
        () => Diagnosis::PriorMatters,
    }
}

/// How far the data lie from the prior's centre, in standard deviations of what the prior predicts.
///
/// A normal prior that has the share w of the precision stretches at the rate -w / 2, and the likelihood
/// at -(1 - w) / 2. Data at a distance z give them opposite shifts of z √(w (1 - w)).
fn disagreement(prior: Response, likelihood: Response) -> f64 {
    let [own, other] = [prior, likelihood].map(|it| it.shift.estimate);
    let pull = if own * other < 0.0 {
        own.abs().min(other.abs())
    } else {
        0.0
    };
    // A share that is lost in its error must not pass for none.
    let [share, rest] =
        [prior, likelihood].map(|it| 2.0 * (it.stretch.estimate.abs() + it.stretch.mcse));
    pull / (share * rest.max(1.0 - share)).min(0.25).sqrt()
}

/// Whether more data would press the draws harder on their end at `side`, which is -1 or 1.
pub(super) fn presses(likelihood: Response, side: f64) -> bool {
    let Estimate { estimate, mcse } = likelihood.shift;
    side * estimate > PRESSURE.max(2.0 * MARGIN * mcse)
}

/// A number for each draw, with the chains end to end.
pub(super) struct Series {
    pub values: Vec<f64>,
    chains: usize,
}

impl Series {
    pub fn new(chains: &[&[f64]]) -> Self {
        Self {
            values: chains.concat(),
            chains: chains.len(),
        }
    }

    /// The normal scores of the ranks. Ties leave those with other moments than 0 and 1, which they are given.
    pub fn scores(&self) -> Self {
        let mut values = rank_normalised(&self.values);
        let mean = average(values.iter().copied());
        let sd = average(values.iter().map(|it| (it - mean) * (it - mean))).sqrt();
        values.iter_mut().for_each(|it| *it = (*it - mean) / sd);
        Self { values, ..*self }
    }

    /// The response of these [`scores`](Self::scores) to the power of a part with the `centred` logarithms.
    /// Each error is that of the mean of the estimate's influence function.
    pub fn response(&self, centred: &[f64]) -> Response {
        let pairs = || self.values.iter().copied().zip(centred.iter().copied());
        let excess = |score: f64| 0.5 * (score * score - 1.0);
        let shift = average(pairs().map(|(score, log)| score * log));
        let stretch = average(pairs().map(|(score, log)| excess(score) * log));
        let with_error = |estimate: f64, [of_shift, of_stretch]: [f64; 2]| {
            // A draw also moves the ranks of all above it, where the logarithm is about quadratic in the score.
            let influence = |(score, log): (f64, f64)| {
                let [second, third] = [score * score / 2.0, score * score * score / 3.0];
                of_shift * (score * log - shift * second - stretch * (third - score))
                    + of_stretch
                        * (excess(score) * log - shift * third - stretch * second * (second - 1.0))
            };
            let mcse = self.error_of_mean(pairs().map(influence).collect());
            Estimate { estimate, mcse }
        };
        let size = libm::hypot(shift, stretch);
        let direction = [shift, stretch].map(|rate| rate / size.max(f64::MIN_POSITIVE));
        Response {
            shift: with_error(shift, [1.0, 0.0]),
            stretch: with_error(stretch, [0.0, 1.0]),
            sensitivity: with_error(size, direction),
        }
    }

    /// The mean under `weights` that sum to one.
    pub fn reweighted(&self, weights: &[f64]) -> Estimate {
        let pairs = || self.values.iter().zip(weights);
        let estimate: f64 = pairs().map(|(value, weight)| value * weight).sum();
        let count = weights.len() as f64;
        let influence = pairs().map(|(value, weight)| count * weight * (value - estimate));
        let mcse = self.error_of_mean(influence.collect());
        Estimate { estimate, mcse }
    }

    fn error_of_mean(&self, values: Vec<f64>) -> f64 {
        if values.iter().all(|&value| value == 0.0) {
            return 0.0;
        }
        let chains: Vec<&[f64]> = values.chunks_exact(values.len() / self.chains).collect();
        Draws::new(&chains).map_or(f64::NAN, |draws| draws.mean().mcse)
    }
}

pub(super) fn average(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}
