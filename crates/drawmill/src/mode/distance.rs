//! How far a posterior is from a normal approximation.
//!
//! The measure is Kolmogorov's: the greatest difference between the two probabilities of any event
//! `parameter < value`. The greatest difference among draws is mostly noise when the true one is
//! small. So each half of the draws picks the event, and the other half estimates its difference.

use drawmill_diagnostics::{Draws, Estimate};
use drawmill_math::special::normal_quantile;
use rayon::prelude::*;
use serde::Serialize;

use super::NormalApproximation;
use crate::{Error, Posterior};

/// The values are the normal's quantiles at the multiples of one over this.
const BINS: usize = 40;
/// Under the first distance the approximation is called close, and over the second, poor.
const GRADES: [f64; 2] = [0.04, 0.12];

/// The greatest error of a normal approximation in the probability of any event `parameter < value`.
#[derive(Clone, Debug, Serialize)]
pub struct Distance {
    /// The greatest over all parameters.
    #[serde(flatten)]
    pub greatest: Estimate,
    /// The parameter that is furthest from normal.
    pub worst: String,
    /// The distance of each parameter, in the order of the maximum's variables. It is NaN for an
    /// entry that is constant.
    pub parameters: Vec<Estimate>,
    /// Whether the draws passed their verdict.
    pub trustworthy: bool,
}

/// The event in which one half of the draws differs most from the normal.
#[derive(Clone, Copy)]
struct Gap {
    column: usize,
    value: f64,
    /// The normal's probability below the value.
    probability: f64,
    /// The share of the draws below it, less that probability.
    excess: f64,
}

impl Posterior {
    /// How far these draws are from `normal`, which must be of the same model.
    ///
    /// # Errors
    ///
    /// The draws lack one of its parameters, or are too few.
    pub fn distance_from(&self, normal: &NormalApproximation) -> Result<Distance, Error> {
        let parameters = &normal.centre[..normal.parameters];
        let chains = parameters.iter().map(|own| self.chains(&own.name));
        let chains: Vec<Vec<&[f64]>> = chains.collect::<Result<_, _>>()?;
        let scores: Vec<f64> = (1..BINS).map(|bin| normal_quantile(share(bin))).collect();
        let gaps = |column: usize| {
            let (centre, sd) = (parameters[column].value, normal.sd[column]);
            let values: Vec<f64> = scores.iter().map(|score| centre + score * sd).collect();
            (sd > 0.0)
                .then(|| [0, 1].map(|half| widest_gap(column, &chains[column], half, &values)))
        };
        let gaps: Vec<Option<[Gap; 2]>> = (0..chains.len()).into_par_iter().map(gaps).collect();
        let widest = |half: usize| {
            let all = gaps.iter().flatten().map(|pair| pair[half]);
            all.max_by(|a, b| a.excess.abs().total_cmp(&b.excess.abs()))
        };
        let widest = widest(0).zip(widest(1)).map(Into::into);
        let each: Vec<Estimate> = gaps
            .par_iter()
            .map(|&pair| estimate(pair, &chains))
            .collect();
        let greatest = estimate(widest, &chains);
        let worst = (each.iter().zip(parameters))
            .filter(|(own, _)| !own.estimate.is_nan())
            .max_by(|a, b| a.0.estimate.total_cmp(&b.0.estimate));
        let (_, worst) = worst.ok_or(drawmill_diagnostics::Undefined::TooFewDraws)?;
        Ok(Distance {
            greatest,
            worst: worst.title().to_owned(),
            parameters: each,
            trustworthy: self.verdict().passed(),
        })
    }
}

impl Distance {
    /// The distance in words, for the normal at the `centre`.
    pub(super) fn finding(&self, centre: &str) -> String {
        let Self {
            greatest, worst, ..
        } = self;
        let grade = match greatest.estimate {
            distance if distance < GRADES[0] => "close to the posterior",
            distance if distance < GRADES[1] => "a rough guide to the posterior",
            _ => "far from the posterior",
        };
        format!(
            "The normal at the {centre} is {grade}: its probability that a parameter is below a \
             value is off by up to {greatest:.3}, most for `{worst}`."
        )
    }
}

fn share(bin: usize) -> f64 {
    bin as f64 / BINS as f64
}

fn half_of(chain: &[f64], half: usize) -> &[f64] {
    <[_; 2]>::from(chain.split_at(chain.len() / 2))[half]
}

fn widest_gap(column: usize, chains: &[&[f64]], half: usize, values: &[f64]) -> Gap {
    let mut counts = [0; BINS];
    for draw in chains.iter().flat_map(|chain| half_of(chain, half)) {
        counts[values.partition_point(|value| value <= draw)] += 1;
    }
    let (total, mut below) = (counts.iter().sum::<usize>(), 0);
    let gap = |(bin, &value): (usize, &f64)| {
        below += counts[bin];
        Gap {
            column,
            value,
            probability: share(bin + 1),
            excess: below as f64 / total as f64 - share(bin + 1),
        }
    };
    (values.iter().enumerate().map(gap))
        .max_by(|a, b| a.excess.abs().total_cmp(&b.excess.abs()))
        .expect("there are several bins")
}

/// The mean difference in the event that each draw's other half picked.
fn estimate(gaps: Option<[Gap; 2]>, columns: &[Vec<&[f64]>]) -> Estimate {
    let differences = |gaps: [Gap; 2], chain: usize| -> Vec<f64> {
        let half = |half: usize| {
            let gap = gaps[1 - half];
            let difference = move |&draw: &f64| f64::from(draw < gap.value) - gap.probability;
            let draws = half_of(columns[gap.column][chain], half).iter();
            draws.map(move |draw| gap.excess.signum() * difference(draw))
        };
        half(0).chain(half(1)).collect()
    };
    let draws = gaps.and_then(|gaps| {
        let chains = (0..columns[0].len()).map(|chain| differences(gaps, chain));
        Draws::new(&chains.collect::<Vec<_>>()).ok()
    });
    draws.map_or(Estimate::UNDEFINED, |draws| {
        let mean = draws.mean();
        Estimate {
            estimate: mean.estimate.max(0.0),
            ..mean
        }
    })
}
