//! Layers 2 and 3: many independent fits, with default starts, warm-up and stopping.
//!
//! Fits are independent of each other, so the spread of their answers gives the Monte Carlo error
//! without trusting the engine's own ESS.

use drawmill::Sampler;
use drawmill::diagnostics::{Summary, VariableSummary};
use drawmill::samplers::ChainRng;
use drawmill_report::BandPoint;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::level::{Level, detectable};
use crate::marginal::{Counts, Marginal};
use crate::report::Findings;
use crate::targets::{Quantity, Target};
use crate::{Comparison, Failure, Power, Reading};

/// The mass of the credible sets, which is the summary's default.
const MASS: f64 = 0.95;
/// The cdf is compared where it truly has these values.
const CDF_GRID: [f64; 15] = [
    0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99,
];
/// A sample quantile is biased by about 1 / sqrt(ESS p) of its own error, which is 0.32 at the 2.5%
/// point of 400 effective draws, and by half as much again where the density is steep.
const QUANTILE_BIAS: f64 = 0.5;
/// The shortest of many intervals is short by chance, so its ends are biased more than quantiles.
const HDI_BIAS: f64 = 0.75;
/// An estimate within this many of its standard errors should cover the truth 95 times in 100.
const COVERING_ERRORS: f64 = 1.96;
/// The errors are estimates themselves, so their true coverage may be anywhere in here.
const COVERAGE: [f64; 2] = [0.94, 0.96];
/// Healthy posteriors must pass the verdict at least 99 times in 100.
const PASS_RATE: [f64; 2] = [0.99, 1.0];

/// What a user gets from one fit.
pub(crate) struct Fitted {
    pub summary: Summary,
    /// The chains of each of the target's quantities.
    pub draws: Vec<Vec<Vec<f64>>>,
    pub evaluations: u64,
}

impl Fitted {
    pub fn new(target: &Target, sampler: Sampler, seed: u64) -> Result<Self, Failure> {
        let fit = drawmill::sample(&target.model)
            .sampler(sampler)
            .seed(seed)
            .run()?;
        let mut draws = Vec::new();
        for quantity in &target.quantities {
            draws.push(
                fit.chains(quantity.name)?
                    .into_iter()
                    .map(<[f64]>::to_vec)
                    .collect(),
            );
        }
        Ok(Self {
            summary: fit.summary().clone(),
            draws,
            evaluations: fit.gradients(),
        })
    }
}

/// The little that is kept of one fit.
struct Record {
    rows: Vec<VariableSummary>,
    /// For each quantity, the share of the draws below each point of the grid.
    cdfs: Vec<[f64; CDF_GRID.len()]>,
    histograms: Vec<Counts>,
    draws: f64,
    passed: bool,
    efficiency: f64,
}

/// How one sampler is put through one target.
pub(crate) struct Study {
    pub fits: usize,
    pub least_efficiency: f64,
    pub level: Level,
}

impl Study {
    /// Calls `fit` with a new seed each time, and compares its answers with the target's.
    pub fn run(
        &self,
        target: &Target,
        fit: impl Fn(u64) -> Result<Fitted, Failure> + Sync,
        seed: u64,
    ) -> Result<Findings, Failure> {
        let grid = |quantity: &Quantity| CDF_GRID.map(|share| quantity.law.quantile(share));
        let grids: Vec<_> = target.quantities.iter().map(grid).collect();
        let seeds: Vec<u64> = ChainRng::seed_from_u64(seed)
            .random_iter()
            .take(self.fits)
            .collect();
        let record = |&seed: &u64| match fit(seed) {
            Ok(fitted) => Record::new(&fitted, target, &grids),
            Err(error) => Err(format!("the fit with seed {seed} failed: {error}").into()),
        };
        let records: Vec<_> = seeds.par_iter().map(record).collect();
        let records = records.into_iter().collect::<Result<Vec<_>, _>>()?;

        let (mut comparisons, mut powers, mut marginals) = (Vec::new(), Vec::new(), Vec::new());
        for (index, quantity) in target.quantities.iter().enumerate() {
            let answers = Answers {
                quantity,
                index,
                records: &records,
                level: self.level,
            };
            let [median, interval, hdi, cdf] = answers.shape()?;
            marginals.push(answers.marginal(&cdf));
            comparisons.extend([median, interval, hdi, cdf]);
            if quantity.has_light_tails {
                let (moments, power) = answers.moments()?;
                comparisons.extend(moments);
                powers.push(power);
            }
        }
        comparisons.push(self.health(&records)?);
        let power = powers.into_iter().reduce(Power::weaker);
        Ok(Findings {
            comparisons,
            power,
            marginals,
        })
    }

    fn health(&self, records: &[Record]) -> Result<Comparison, Failure> {
        let passed = records.iter().filter(|record| record.passed).count();
        let passing = self.level.share(
            "share of verdicts that pass",
            [passed, self.fits],
            PASS_RATE,
        )?;
        let passing = Reading::within(&passing.label, passing.sampled, passing.allowed);
        let efficiency =
            records.iter().map(|record| record.efficiency).sum::<f64>() / self.fits as f64;
        let floor = [self.least_efficiency, f64::INFINITY];
        let efficiency = Reading::within("effective draws per evaluation", efficiency, floor);
        Ok(Comparison::new(None, "health", vec![passing, efficiency]))
    }
}

impl Record {
    fn new(
        fitted: &Fitted,
        target: &Target,
        grids: &[[f64; CDF_GRID.len()]],
    ) -> Result<Self, Failure> {
        let summary = &fitted.summary;
        let row = |quantity: &Quantity| {
            let missing = || format!("the summary has no `{}`", quantity.name);
            summary.get(quantity.name).cloned().ok_or_else(missing)
        };
        let rows = target
            .quantities
            .iter()
            .map(row)
            .collect::<Result<Vec<_>, _>>()?;
        let draws = (summary.chains * summary.draws) as f64;
        let cdf = |(chains, grid): (&Vec<Vec<f64>>, &[f64; CDF_GRID.len()])| {
            grid.map(|point| {
                let below = |chain: &Vec<f64>| chain.iter().filter(|&&draw| draw < point).count();
                chains.iter().map(below).sum::<usize>() as f64 / draws
            })
        };
        let histogram = |(chains, quantity): (&Vec<Vec<f64>>, &Quantity)| {
            let mut counts = Counts::default();
            for &draw in chains.iter().flatten() {
                counts.record(quantity.window, draw);
            }
            counts
        };
        let sizes = rows.iter().map(|row| row.convergence().least_ess());
        Ok(Self {
            cdfs: fitted.draws.iter().zip(grids).map(cdf).collect(),
            histograms: fitted
                .draws
                .iter()
                .zip(&target.quantities)
                .map(histogram)
                .collect(),
            draws,
            passed: summary.verdict.passed(),
            efficiency: sizes.fold(f64::NAN, f64::min) / fitted.evaluations as f64,
            rows,
        })
    }
}

/// All fits' answers for one quantity.
struct Answers<'a> {
    quantity: &'a Quantity,
    index: usize,
    records: &'a [Record],
    level: Level,
}

impl Answers<'_> {
    fn each(&self, answer: impl Fn(&VariableSummary, &Record) -> f64) -> Vec<f64> {
        let answer = |record: &Record| answer(&record.rows[self.index], record);
        self.records.iter().map(answer).collect()
    }

    fn comparison(&self, statistic: &'static str, readings: Vec<Reading>) -> Comparison {
        Comparison::new(Some(self.quantity.name), statistic, readings)
    }

    /// The draws of all fits together, with the readings of their `cdf`.
    fn marginal(&self, cdf: &Comparison) -> Marginal {
        let mut counts = Counts::default();
        for record in self.records {
            counts.add(&record.histograms[self.index]);
        }
        let point = |reading: &Reading| BandPoint {
            probability: reading.exact,
            error: reading.sampled - reading.exact,
            allowed: reading.allowed.map(|end| end - reading.exact),
        };
        Marginal::new(
            self.quantity,
            counts,
            cdf.readings.iter().map(point).collect(),
        )
    }

    /// The mean, the variance, and whether the mean's stated error is honest.
    fn moments(&self) -> Result<([Comparison; 3], Power), Failure> {
        let law = &self.quantity.law;
        let (true_mean, true_variance) = (law.mean(), law.variance());
        let mean = self
            .level
            .average("mean", true_mean, &self.each(|row, _| row.mean), 0.0)?;
        // About the true mean, the variance of correlated draws has no bias.
        let squares = self.each(|row, record| {
            row.sd * row.sd * (1.0 - 1.0 / record.draws) + (row.mean - true_mean).powi(2)
        });
        let variance = self
            .level
            .average("variance", true_variance, &squares, 0.0)?;
        let errors = self.each(|row, _| (row.mean - true_mean).abs() / row.mcse_mean);
        let covered = errors
            .iter()
            .filter(|&&error| error <= COVERING_ERRORS)
            .count();
        let coverage =
            self.level
                .share("mean within 1.96 MCSE", [covered, errors.len()], COVERAGE)?;
        let power = Power {
            mean: detectable(&mean) / true_variance.sqrt(),
            variance: detectable(&variance) / true_variance,
        };
        let readings = [
            ("mean", mean),
            ("variance", variance),
            ("coverage", coverage),
        ];
        Ok((
            readings.map(|(statistic, reading)| self.comparison(statistic, vec![reading])),
            power,
        ))
    }

    /// The median, both kinds of credible set, and the cdf.
    fn shape(&self) -> Result<[Comparison; 4], Failure> {
        let law = &self.quantity.law;
        let medians = self.each(|row, _| row.median);
        let median = self
            .level
            .average("median", self.quantity.median, &medians, QUANTILE_BIAS)?;
        let interval = self.ends("interval", law.interval(MASS)?, QUANTILE_BIAS, |row| {
            row.interval
        })?;
        // Every target's set is one piece, and a fit that splits it answers with its first piece.
        let first_piece = |row: &VariableSummary| row.hdi.first().copied().unwrap_or([f64::NAN; 2]);
        let hdi = self.ends("HDI", law.hdi(MASS)?[0], HDI_BIAS, first_piece)?;
        let point = |(at, &share): (usize, &f64)| {
            let shares = self.each(|_, record| record.cdfs[self.index][at]);
            let label = format!("share below the {share} quantile");
            self.level
                .shared(CDF_GRID.len())
                .average(&label, share, &shares, 0.0)
        };
        let cdf = CDF_GRID
            .iter()
            .enumerate()
            .map(point)
            .collect::<Result<_, _>>()?;
        let readings = [
            ("median", vec![median]),
            ("interval", interval),
            ("hdi", hdi),
            ("cdf", cdf),
        ];
        Ok(readings.map(|(statistic, readings)| self.comparison(statistic, readings)))
    }

    fn ends(
        &self,
        set: &str,
        exact: [f64; 2],
        bias: f64,
        ends: impl Fn(&VariableSummary) -> [f64; 2],
    ) -> Result<Vec<Reading>, Failure> {
        let reading = |(at, side): (usize, &str)| {
            let label = format!("95% {set}, {side} end");
            self.level.shared(2).average(
                &label,
                exact[at],
                &self.each(|row, _| ends(row)[at]),
                bias,
            )
        };
        let readings = ["lower", "upper"].into_iter().enumerate().map(reading);
        Ok(readings.collect::<Result<_, _>>()?)
    }
}
