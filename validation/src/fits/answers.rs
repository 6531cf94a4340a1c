//! One quantity over all fits: what is kept of each, and how that compares with the exact law.

use drawmill::Estimate;
use drawmill::diagnostics::VariableSummary;
use drawmill_report::BandPoint;

use super::bias;
use crate::coverage::coverage;
use crate::level::{Level, UNBIASED};
use crate::marginal::{Counts, Marginal};
use crate::moments::variance;
use crate::power::detectable;
use crate::report::Findings;
use crate::targets::Quantity;
use crate::{Comparison, Failure, Power, Reading};

/// The mass of the credible sets, which is the summary's default.
const MASS: f64 = 0.95;
/// The cdf is compared where it truly has these values.
const CDF_GRID: [f64; 15] = [
    0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99,
];
/// The quantiles that a summary reports, each with its place in the grid.
const QUANTILES: [(&str, usize); 3] = [
    ("median", 7),
    ("95% interval, lower end", 1),
    ("95% interval, upper end", 13),
];

/// The exact values below which the draws of each fit are counted.
pub(super) struct Landmarks {
    grid: [f64; CDF_GRID.len()],
    hdi: [f64; 2],
}

impl Landmarks {
    pub fn new(quantity: &Quantity) -> Result<Self, Failure> {
        Ok(Self {
            grid: CDF_GRID.map(|share| quantity.law.quantile(share)),
            hdi: quantity.law.hdi(MASS)?[0],
        })
    }
}

/// The little that is kept of one quantity in one fit.
pub(super) struct Answer {
    pub row: VariableSummary,
    draws: f64,
    /// The shares of the draws below the landmarks.
    below_grid: [f64; CDF_GRID.len()],
    below_exact_hdi: [f64; 2],
    /// The shares below and inside the highest-density set that the fit reported.
    below_own_hdi: f64,
    inside_own_hdi: f64,
    histogram: Counts,
}

impl Answer {
    pub fn new(
        row: &VariableSummary,
        draws: &[f64],
        quantity: &Quantity,
        landmarks: &Landmarks,
    ) -> Self {
        let count = draws.len() as f64;
        let below = |point: f64| draws.iter().filter(|&&draw| draw < point).count();
        let share_below = |point: f64| below(point) as f64 / count;
        let inside = |&[lower, upper]: &[f64; 2]| below(upper.next_up()) - below(lower);
        let mut histogram = Counts::default();
        for &draw in draws {
            histogram.record(quantity.window, draw);
        }
        Self {
            row: row.clone(),
            draws: count,
            below_grid: landmarks.grid.map(share_below),
            below_exact_hdi: landmarks.hdi.map(share_below),
            below_own_hdi: row.hdi.first().map_or(0.0, |piece| share_below(piece[0])),
            inside_own_hdi: row.hdi.iter().map(inside).sum::<usize>() as f64 / count,
            histogram,
        }
    }
}

/// All fits' answers for one quantity.
pub(super) struct Answers<'a> {
    pub quantity: &'a Quantity,
    pub landmarks: &'a Landmarks,
    pub answers: Vec<&'a Answer>,
    pub level: Level,
}

impl Answers<'_> {
    /// Adds this quantity's comparisons and plots to `findings`.
    pub fn compare(&self, findings: &mut Findings) -> Result<(), Failure> {
        let cdf = self.cdf()?;
        let mut add = |statistic, readings| {
            let comparison = Comparison::new(Some(self.quantity.name), statistic, readings);
            findings.comparisons.push(comparison);
        };
        add("quantiles", self.quantiles()?);
        add("hdi", self.hdi()?);
        add("cdf", cdf.clone());
        let power = if self.quantity.has_light_tails {
            let ([mean, variance], power) = self.moments()?;
            add("mean", vec![mean]);
            add("variance", vec![variance]);
            add("coverage", self.coverage()?);
            power
        } else {
            Power::of_cdf(&cdf)
        };
        findings.include(power);
        findings.marginals.push(self.marginal(&cdf));
        Ok(())
    }

    fn each<T>(&self, part: impl Fn(&Answer) -> T) -> Vec<T> {
        self.answers.iter().map(|answer| part(answer)).collect()
    }

    fn least(&self, part: impl Fn(&Answer) -> f64) -> f64 {
        self.each(part).into_iter().fold(f64::INFINITY, f64::min)
    }

    /// The draws of all fits together, with the readings of their `cdf`.
    fn marginal(&self, cdf: &[Reading]) -> Marginal {
        let mut counts = Counts::default();
        for answer in &self.answers {
            counts.add(&answer.histogram);
        }
        let point = |reading: &Reading| BandPoint {
            probability: reading.exact,
            error: reading.sampled - reading.exact,
            allowed: reading.allowed.map(|end| end - reading.exact),
        };
        Marginal::new(self.quantity, counts, cdf.iter().map(point).collect())
    }

    fn moments(&self) -> Result<([Reading; 2], Power), Failure> {
        let (law, level) = (&self.quantity.law, self.level);
        let (true_mean, true_variance) = (law.mean(), law.variance());
        let means = self.each(|answer| answer.row.mean);
        let mean = level.average("mean", true_mean, &means, UNBIASED)?;
        // About the true mean, the variance of correlated draws has no bias.
        let squares = self.each(|Answer { row, draws, .. }| {
            row.sd * row.sd * (1.0 - 1.0 / draws) + (row.mean - true_mean).powi(2)
        });
        let variance = level.average("variance", true_variance, &squares, UNBIASED)?;
        let power = Power {
            mean: detectable(&mean) / true_variance.sqrt(),
            variance: detectable(&variance) / true_variance,
        };
        Ok(([mean, variance], power))
    }

    fn coverage(&self) -> Result<Vec<Reading>, Failure> {
        let means = self.each(|Answer { row, .. }| Estimate {
            estimate: row.mean,
            mcse: row.mcse_mean,
        });
        Ok(coverage("mean", self.quantity.law.mean(), &means, self.level)?.into())
    }

    fn cdf(&self) -> Result<Vec<Reading>, Failure> {
        let level = self.level.shared(CDF_GRID.len());
        let reading = |(at, &share): (usize, &f64)| {
            let shares = self.each(|answer| answer.below_grid[at]);
            let label = format!("share below the {share} quantile");
            Ok(level.average(&label, share, &shares, UNBIASED)?)
        };
        CDF_GRID.iter().enumerate().map(reading).collect()
    }

    /// The bias of the sample quantile at `share`, given the share of a fit's draws `below` it.
    fn quantile_bias(&self, share: f64, below: impl Fn(&Answer) -> f64) -> f64 {
        let (variance, draws) = (variance(&self.each(below)), self.least(|fit| fit.draws));
        bias::of_quantile(&*self.quantity.law, share, variance, draws)
    }

    fn quantiles(&self) -> Result<Vec<Reading>, Failure> {
        let level = self.level.shared(QUANTILES.len());
        let reading = |(index, &(label, at)): (usize, &(&str, usize))| {
            let reported = self
                .each(|Answer { row, .. }| [row.median, row.interval[0], row.interval[1]][index]);
            let bias = self.quantile_bias(CDF_GRID[at], |answer| answer.below_grid[at]);
            Ok(level.average(label, self.landmarks.grid[at], &reported, [bias; 2])?)
        };
        QUANTILES.iter().enumerate().map(reading).collect()
    }

    /// A set is right if it holds its mass and is as short as the exact one. Its ends are not
    /// compared, since a small change of length moves them far.
    fn hdi(&self) -> Result<Vec<Reading>, Failure> {
        let (law, ends) = (&*self.quantity.law, self.landmarks.hdi);
        let shares = ends.map(|end| law.cdf(end));
        let of_end = |side| self.quantile_bias(shares[side], |fit| fit.below_exact_hdi[side]);
        let of_ends = of_end(0) + of_end(1);
        let chosen = self.each(|answer| answer.below_own_hdi);
        let of_choice = bias::of_shortest_length(law, MASS, shares[0], &chosen);
        let length = |[lower, upper]: &[f64; 2]| upper - lower;
        let lengths = self.each(|answer| answer.row.hdi.iter().map(length).sum());
        let (label, bias) = ("95% HDI, length", [of_ends + of_choice, of_ends]);
        let held = self.least(|answer| answer.inside_own_hdi);
        Ok(vec![
            self.level.average(label, length(&ends), &lengths, bias)?,
            Reading::within("95% HDI, least share of its draws", held, [MASS, 1.0]),
        ])
    }
}
