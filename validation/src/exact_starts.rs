//! Layer 1: a frozen kernel moves exact draws, which must stay exact.
//!
//! Each start is an independent draw from the posterior, so under a right kernel each end is too. Its
//! normal score under the true cdf is then exactly standard normal, and no ESS enters.

use drawmill::LogDensity;
use drawmill::exact::{Law, Normal};
use drawmill::model::{Constrainer, MappedDensity};
use drawmill::samplers::{ChainRng, FrozenChain, Kernel, Metric, MetricKind, streams};
use drawmill_report::BandPoint;
use rayon::prelude::*;

use crate::kernels::Frozen;
use crate::level::Level;
use crate::marginal::{Counts, Marginal};
use crate::report::Findings;
use crate::targets::{Quantity, Start, Target};
use crate::{Comparison, Failure, Reading};

/// The starts that share a random stream and a thread.
const BATCH: usize = 2000;
/// The exact draws that set the metric, apart from those that are tested.
const PILOT_DRAWS: usize = 1000;
/// The cdf is compared at the ends of this many bins of equal probability.
const BINS: usize = 200;
/// Each tail holds this many bins, which is 1%.
const TAIL_BINS: usize = 2;
/// The greatest distance and the two tails share the level of one comparison.
const CDF_READINGS: usize = 3;
/// Any stretch is valid; this one is enough to show a map that is applied wrongly.
const STRETCH: f64 = 1.5;
/// A kernel that never moves is exact too. On the headline targets, an end may resemble its start only
/// this much, so that most of a kernel's long-run bias has built up.
const HEADLINE_CORRELATION: f64 = 0.25;
/// Elsewhere some kernels are rightly slow, and need only move.
const OTHER_CORRELATION: f64 = 0.95;
/// The mean, the variance and the cdf.
const STATISTICS: usize = 3;

/// How one kernel is put through one target.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub kernel: Frozen<'a>,
    pub starts: usize,
    /// Whether each statistic is a comparison of its own. Otherwise they share one, which takes a
    /// third of the budget and detects errors that are 2% larger.
    pub is_headline: bool,
    pub level: Level,
}

impl Trial<'_> {
    pub fn run(&self, target: &Target, seed: u64) -> Result<Findings, Failure> {
        match &target.map {
            Some(map) => self.run_on(target, map, seed),
            None => self.run_on(target, || target.model.density(), seed),
        }
    }

    /// Runs on `density`, which is the target's own unless a fault is being planted.
    pub fn run_on<D: LogDensity>(
        &self,
        target: &Target,
        density: impl Fn() -> D + Sync,
        seed: u64,
    ) -> Result<Findings, Failure> {
        let batches = self.starts.div_ceil(BATCH);
        let mut streams: Vec<ChainRng> = streams(seed).take(1 + batches).collect();
        let source = Source::new(target)?;
        let pilot = (0..PILOT_DRAWS).map(|_| source.draw(&mut streams[0]));
        let metric = pilot_metric(&pilot.collect::<Result<Vec<_>, _>>()?, self.kernel.metric)?;
        let run_batch = |(index, rng): (usize, &mut ChainRng)| {
            let kernel = (self.kernel.make)(metric.dimension())?;
            let chain = FrozenChain::new(density(), metric.clone(), kernel, metric.center())?;
            self.batch(target, chain, BATCH.min(self.starts - index * BATCH), rng)
        };
        let batches = streams[1..].par_iter_mut().enumerate().map(run_batch);
        self.compare(target, &batches.collect::<Result<Vec<_>, Failure>>()?)
    }

    fn batch(
        &self,
        target: &Target,
        mut chain: FrozenChain<impl LogDensity, impl Kernel>,
        starts: usize,
        rng: &mut ChainRng,
    ) -> Result<Vec<Tally>, Failure> {
        let mut source = Source::new(target)?;
        let mut tallies = vec![Tally::default(); target.quantities.len()];
        for _ in 0..starts {
            let start = source.draw(rng)?;
            chain.move_to(&start)?;
            for _ in 0..self.kernel.transitions {
                chain.step(rng);
            }
            let (before, after) = (
                source.values(start),
                source.values(chain.position().to_vec()),
            );
            for (tally, quantity) in tallies.iter_mut().zip(&target.quantities) {
                tally.record(quantity, before[quantity.column], after[quantity.column]);
            }
        }
        Ok(tallies)
    }

    fn compare(&self, target: &Target, batches: &[Vec<Tally>]) -> Result<Findings, Failure> {
        let (level, correlation) = match self.is_headline {
            true => (self.level, HEADLINE_CORRELATION),
            false => (self.level.shared(STATISTICS), OTHER_CORRELATION),
        };
        let (mut findings, mut movement) = (Findings::default(), Vec::new());
        for (index, quantity) in target.quantities.iter().enumerate() {
            let mut tally = Tally::default();
            batches.iter().for_each(|batch| tally.add(&batch[index]));
            let statistics = tally.readings(level)?;
            let groups = match self.is_headline {
                true => statistics.into(),
                false => vec![("distribution", statistics.map(|(_, part)| part).concat())],
            };
            for (statistic, readings) in groups {
                let comparison = Comparison::new(Some(quantity.name), statistic, readings);
                findings.comparisons.push(comparison);
            }
            let label = format!("correlation of start and end in {}", quantity.name);
            movement.push(Reading::within(
                &label,
                tally.correlation(),
                [-correlation, correlation],
            ));
            findings
                .marginals
                .push(tally.into_marginal(quantity, level));
        }
        findings
            .comparisons
            .push(Comparison::new(None, "movement", movement));
        findings.include(level.power_of_scores(self.starts)?);
        Ok(findings)
    }
}

/// The way between a target's variables and the coordinates that the kernel moves in.
struct Source<'a> {
    start: &'a Start,
    map: Option<MappedDensity>,
    constrainer: Constrainer,
}

impl<'a> Source<'a> {
    fn new(target: &'a Target) -> Result<Self, Failure> {
        Ok(Self {
            start: target
                .start
                .as_ref()
                .ok_or("the target has no exact draws")?,
            map: target.map.as_ref().map(|make| make()),
            constrainer: target.model.constrainer(),
        })
    }

    fn draw(&self, rng: &mut ChainRng) -> Result<Vec<f64>, Failure> {
        let free = (self.start)(rng);
        let Some(map) = &self.map else {
            return Ok(free);
        };
        Ok(map
            .map(&free)
            .ok_or("the map does not reach an exact draw")?)
    }

    fn values(&mut self, mut position: Vec<f64>) -> Vec<f64> {
        if let Some(map) = &mut self.map {
            map.restore(&mut position);
        }
        self.constrainer.constrain(&position).to_vec()
    }
}

/// A metric of the given kind with the centre and scale of `draws`.
fn pilot_metric(draws: &[Vec<f64>], kind: MetricKind) -> Result<Metric, Failure> {
    let dimension = draws[0].len();
    let average =
        |of: &dyn Fn(&Vec<f64>) -> f64| draws.iter().map(of).sum::<f64>() / PILOT_DRAWS as f64;
    let centre: Vec<f64> = (0..dimension).map(|at| average(&|draw| draw[at])).collect();
    let covariance = |row: usize, column: usize| {
        average(&|draw| (draw[row] - centre[row]) * (draw[column] - centre[column]))
    };
    let scales: Vec<f64> = (0..dimension).map(|at| covariance(at, at).sqrt()).collect();
    let metric = match kind {
        MetricKind::Diagonal => Metric::diagonal(&scales),
        MetricKind::LowRank(_) => {
            let direction = vec![(dimension as f64).sqrt().recip(); dimension];
            let shrunk: Vec<f64> = scales.iter().map(|scale| scale / STRETCH).collect();
            Metric::low_rank(&shrunk, &direction, &[STRETCH])
        }
        MetricKind::Dense => {
            let entries =
                (0..dimension * dimension).map(|at| covariance(at / dimension, at % dimension));
            Metric::dense(dimension, &entries.collect::<Vec<_>>())
        }
    };
    Ok(metric?.centered_at(&centre)?)
}

/// What is kept of one quantity's ends.
#[derive(Clone)]
struct Tally {
    sum: f64,
    squares: f64,
    /// The starts that ended on their own side of the median.
    stayed: usize,
    bins: [usize; BINS],
    histogram: Counts,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            sum: 0.0,
            squares: 0.0,
            stayed: 0,
            bins: [0; BINS],
            histogram: Counts::default(),
        }
    }
}

impl Tally {
    fn record(&mut self, quantity: &Quantity, start: f64, end: f64) {
        let [below, above] = quantity.law.tails(end);
        let score = if below < above {
            Normal::STANDARD.quantile(below)
        } else {
            -Normal::STANDARD.quantile(above)
        };
        self.sum += score;
        self.squares += score * score;
        self.stayed += usize::from((start < quantity.median) == (end < quantity.median));
        self.bins[((below * BINS as f64) as usize).min(BINS - 1)] += 1;
        self.histogram.record(quantity.window, end);
    }

    fn add(&mut self, other: &Self) {
        self.sum += other.sum;
        self.squares += other.squares;
        self.stayed += other.stayed;
        self.histogram.add(&other.histogram);
        self.bins
            .iter_mut()
            .zip(other.bins)
            .for_each(|(own, other)| *own += other);
    }

    fn count(&self) -> usize {
        self.bins.iter().sum()
    }

    /// The correlation of being below the median at the start and at the end.
    fn correlation(&self) -> f64 {
        2.0 * self.stayed as f64 / self.count() as f64 - 1.0
    }

    /// The exact cdf at the end of each bin, and the error of the sampled one there.
    fn cdf_errors(&self) -> impl Iterator<Item = [f64; 2]> {
        let (count, mut below) = (self.count(), 0);
        self.bins.iter().enumerate().map(move |(bin, hits)| {
            below += hits;
            let exact = (bin + 1) as f64 / BINS as f64;
            [exact, below as f64 / count as f64 - exact]
        })
    }

    fn cdf_distance(&self, level: Level) -> Reading {
        let errors = self.cdf_errors().map(|[_, error]| error.abs());
        level
            .shared(CDF_READINGS)
            .cdf_distance(errors.fold(0.0, f64::max), self.count())
    }

    fn into_marginal(self, quantity: &Quantity, level: Level) -> Marginal {
        let [_, limit] = self.cdf_distance(level).allowed;
        let point = |[probability, error]: [f64; 2]| BandPoint {
            probability,
            error,
            allowed: [-limit, limit],
        };
        let cdf = self.cdf_errors().map(point).collect();
        Marginal::new(quantity, self.histogram, cdf)
    }

    fn readings(
        &self,
        level: Level,
    ) -> Result<[(&'static str, Vec<Reading>); STATISTICS], Failure> {
        let count = self.count();
        let each = level.shared(CDF_READINGS);
        let tail = |label, bins: &[usize]| {
            each.share(
                label,
                [bins.iter().sum(), count],
                [TAIL_BINS as f64 / BINS as f64; 2],
            )
        };
        let cdf = vec![
            self.cdf_distance(level),
            tail("share below the 1% quantile", &self.bins[..TAIL_BINS])?,
            tail(
                "share above the 99% quantile",
                &self.bins[BINS - TAIL_BINS..],
            )?,
        ];
        Ok([
            ("mean", vec![level.mean_score(self.sum, count)]),
            ("variance", vec![level.mean_square(self.squares, count)?]),
            ("cdf", cdf),
        ])
    }
}
