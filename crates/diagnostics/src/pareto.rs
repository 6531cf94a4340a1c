//! Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
//!
//! The largest importance ratios are replaced by the quantiles of a generalised Pareto distribution that is fitted
//! to them. Its shape k says how heavy their tail is, and so whether the weighted draws can be trusted.

use drawmill_math::lanes::{self, Instructions, Kernel, Vector, WIDTH};
use drawmill_math::vector::dot;

use crate::split::sum;
use crate::{Draws, Undefined};

/// Past this shape no practical number of draws gives a reliable estimate.
const MAX_RELIABLE_SHAPE: f64 = 0.7;
/// A shorter tail cannot be fitted.
const MIN_TAIL: usize = 5;
/// The shape is drawn towards this value with the weight of so many ratios, which steadies short tails.
const PRIOR_SHAPE: (f64, f64) = (0.5, 10.0);
/// The least number of points in the grid of Zhang and Stephens (2009), and the spread of their prior.
const MIN_GRID: usize = 30;
const GRID_SPREAD: f64 = 3.0;

/// Importance weights with a smoothed tail.
#[derive(Clone, Debug, PartialEq)]
pub struct Smoothed {
    /// The weight of each draw. They sum to one.
    pub weights: Vec<f64>,
    /// The Pareto shape of the ratios' tail, to be held against [`pareto_threshold`]. It is minus infinity if all
    /// ratios are equal, and infinity if the tail is too short or too flat to fit.
    pub k: f64,
    /// The effective number of weighted draws.
    pub ess: f64,
}

/// The largest Pareto k at which estimates from so many weighted `draws` are reliable.
pub fn pareto_threshold(draws: usize) -> f64 {
    (1.0 - 1.0 / libm::log10(draws as f64)).min(MAX_RELIABLE_SHAPE)
}

/// The effective sample size for the mean as a share of the draws, or 1 where there is none.
pub fn relative_efficiency(chains: &[impl AsRef<[f64]>]) -> f64 {
    let share = |draws: Draws| Ok(draws.ess_mean()? / draws.values().len() as f64);
    Draws::new(chains).and_then(share).unwrap_or(1.0)
}

/// Smooths and normalises the importance ratios of draws that have this `relative_efficiency`.
///
/// # Errors
///
/// There are no ratios, or a logarithm is not finite. It is reported as a draw of the first chain.
pub fn pareto_smooth(log_ratios: &[f64], relative_efficiency: f64) -> Result<Smoothed, Undefined> {
    if let Some(draw) = log_ratios.iter().position(|ratio| !ratio.is_finite()) {
        return Err(Undefined::NotFinite { chain: 0, draw });
    }
    if log_ratios.is_empty() {
        return Err(Undefined::TooFewDraws);
    }
    let Ratios { mut values, k, .. } = Ratios::smoothed(log_ratios, relative_efficiency);
    let per_total = 1.0 / sum(&values);
    values.iter_mut().for_each(|value| *value *= per_total);
    Ok(Smoothed {
        ess: relative_efficiency / dot(&values, &values),
        weights: values,
        k,
    })
}

/// Importance ratios in units of the largest that was given.
pub(crate) struct Ratios {
    pub values: Vec<f64>,
    /// The logarithm of that unit.
    pub log_unit: f64,
    /// The draws whose ratios were replaced.
    pub replaced: Vec<usize>,
    pub k: f64,
}

impl Ratios {
    /// From at least one logarithm, all finite.
    pub fn smoothed(log_ratios: &[f64], relative_efficiency: f64) -> Self {
        let (least, log_unit) = crate::draws::range(log_ratios);
        let mut ratios = Self {
            values: exponentials(log_ratios, log_unit),
            log_unit,
            replaced: Vec::new(),
            k: if least == log_unit {
                f64::NEG_INFINITY
            } else {
                f64::INFINITY
            },
        };
        let draws = log_ratios.len() as f64;
        let tail = (0.2 * draws)
            .min(3.0 * (draws / relative_efficiency).sqrt())
            .ceil() as usize;
        if tail >= MIN_TAIL && least < log_unit {
            ratios.replace(&largest(log_ratios, tail + 1));
        }
        ratios
    }

    /// Smooths the ratios of all but the first of these draws, which are in increasing order.
    fn replace(&mut self, largest: &[usize]) {
        let (cutoff, tail) = (self.values[largest[0]], &largest[1..]);
        let excesses: Vec<f64> = tail.iter().map(|&it| self.values[it] - cutoff).collect();
        let Some((k, scale)) = fit(&excesses) else {
            return;
        };
        for (rank, &draw) in tail.iter().enumerate() {
            let log_survival = libm::log1p(-(rank as f64 + 0.5) / tail.len() as f64);
            let quantile = match k {
                0.0 => -scale * log_survival,
                _ => scale * libm::expm1(-k * log_survival) / k,
            };
            self.values[draw] = (cutoff + quantile).min(1.0);
        }
        (self.k, self.replaced) = (k, tail.to_vec());
    }
}

/// The places of the `count` largest values in increasing order, equal ones by place.
fn largest(values: &[f64], count: usize) -> Vec<usize> {
    let mut copy = values.to_vec();
    let (_, &mut least, _) = copy.select_nth_unstable_by(values.len() - count, f64::total_cmp);
    let mut places: Vec<usize> = (0..values.len())
        .filter(|&it| values[it] >= least)
        .collect();
    places.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    places.split_off(places.len() - count)
}

/// The shape and the scale of a generalised Pareto distribution for increasing `excesses`, by the method of Zhang
/// and Stephens (2009): the mean of θ = -shape / scale under its profile likelihood, on a grid.
fn fit(excesses: &[f64]) -> Option<(f64, f64)> {
    let (count, greatest) = (excesses.len() as f64, excesses[excesses.len() - 1]);
    let quartile = excesses[(excesses.len() + 2) / 4 - 1];
    if excesses[0] == greatest || quartile == 0.0 {
        return None;
    }
    let shape_at = |theta: f64| Instructions::best().run(SumLn1p(-theta, excesses)) / count;
    let points = MIN_GRID + excesses.len().isqrt();
    let theta = |point: usize| {
        let offset = 1.0 - (points as f64 / (point as f64 + 0.5)).sqrt();
        1.0 / greatest + offset / GRID_SPREAD / quartile
    };
    let thetas: Vec<f64> = (0..points).map(theta).collect();
    let profile = |&theta: &f64| {
        let shape = shape_at(theta);
        count * (libm::log(-theta / shape) - shape - 1.0)
    };
    let profiles: Vec<f64> = thetas.iter().map(profile).collect();
    let weights = exponentials(&profiles, crate::draws::range(&profiles).1);
    let theta = dot(&weights, &thetas) / sum(&weights);

    let (shape, (prior_shape, prior_weight)) = (shape_at(theta), PRIOR_SHAPE);
    let k = (shape * count + prior_shape * prior_weight) / (count + prior_weight);
    k.is_finite().then_some((k, -shape / theta))
}

/// `exp(value - shift)` for each value.
pub(crate) fn exponentials(values: &[f64], shift: f64) -> Vec<f64> {
    let mut values: Vec<f64> = values.iter().map(|value| value - shift).collect();
    Instructions::best().run(Exp(&mut values));
    values
}

struct Exp<'a>(&'a mut [f64]);

impl Kernel for Exp<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        let (blocks, rest) = self.0.as_chunks_mut::<WIDTH>();
        for block in blocks {
            *block = lanes::exp(zero.load(block)).to_array();
        }
        for value in rest {
            *value = lanes::exp(*value);
        }
    }
}

/// The sum of `ln(1 + factor * value)`.
struct SumLn1p<'a>(f64, &'a [f64]);

impl Kernel for SumLn1p<'_> {
    type Output = f64;

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) -> f64 {
        let (blocks, rest) = self.1.as_chunks::<WIDTH>();
        let mut last = [0.0; WIDTH];
        last[..rest.len()].copy_from_slice(rest);
        let (factor, mut total) = (zero.splat(self.0), zero);
        for block in blocks.iter().chain([&last]) {
            total = total + lanes::ln_1p(factor * zero.load(block));
        }
        total.total()
    }
}
