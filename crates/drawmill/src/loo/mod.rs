//! Leave-one-out cross-validation from one fit, by Pareto-smoothed importance sampling.

mod compare;
mod source;
mod table;
mod text;

use std::ops::Range;

use drawmill_diagnostics::{Draws, Estimate, Undefined, leave_out, pareto_threshold};
use drawmill_math::vector::axpy;
use drawmill_model::Reading;
use rayon::prelude::*;
use serde::Serialize;

pub use compare::{LooComparison, LooRank};

use crate::prior::caveats::check_bounds;
use crate::{Error, Model, Posterior};
pub(crate) use source::LOG_LIK;
use source::{Column, Source};
pub(crate) use table::log_lik_outline;

/// The observations that one task leaves out. It is fixed, so that sums do not depend on the threads.
const TASK_OBSERVATIONS: usize = 16;

/// How well a model predicts each observation from all the others.
#[derive(Clone, Debug, Serialize)]
pub struct Loo {
    /// The expected log predictive density, summed over the observations. Greater is better. Its Monte Carlo error
    /// is NaN if any Pareto k is too large.
    pub elpd: Estimate,
    /// The standard error of `elpd`, which comes from having just these observations.
    pub elpd_se: f64,
    /// The effective number of parameters.
    pub p_loo: Estimate,
    /// Its standard error.
    pub p_loo_se: f64,
    /// The number of draws in all chains.
    pub draws: usize,
    /// The seed of the run, if it is known.
    pub seed: Option<u64>,
    /// The largest Pareto k that is reliable with so many draws.
    pub k_threshold: f64,
    /// Whether the log likelihoods are the program's own `log_lik`, rather than the model's terms.
    pub uses_log_lik: bool,
    /// Whether the verdict on the draws passed.
    pub draws_passed: bool,
    /// Whether it did, and no Pareto k is above the threshold.
    pub trustworthy: bool,
    /// Each observation's share, in the order of the data.
    pub pointwise: Vec<LooPoint>,
    #[serde(skip)]
    values: Option<Vec<f64>>,
    /// Whether any likelihood is a power of a density, if the model shows it either way.
    #[serde(skip)]
    is_weighted: Option<bool>,
}

/// One observation that is left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LooPoint {
    /// Its name, such as `y[17]`.
    pub name: String,
    /// The log of its predictive density given the others.
    pub elpd: Estimate,
    /// Its share of the effective number of parameters.
    pub p_loo: f64,
    /// The Pareto shape of its importance ratios. It is minus infinity if its likelihood is constant.
    pub k: f64,
    /// The effective number of draws behind its estimate.
    pub ess: f64,
    /// The relative efficiency of the draws of its likelihood.
    pub relative_efficiency: f64,
}

/// Some observations, with the sums of their influences on elpd and on p_loo.
struct Tally {
    points: Vec<LooPoint>,
    influences: [Vec<f64>; 2],
}

impl Posterior {
    /// Estimates how well the model predicts each observation from the others, without fitting it again.
    ///
    /// The log likelihoods are those of a quantity `log_lik` if the program has one, and else the model's
    /// [pointwise](crate::Model::pointwise) ones.
    ///
    /// # Errors
    ///
    /// There is no log likelihood for each observation, there are fewer than two, or one is not finite.
    pub fn loo(&self) -> Result<Loo, Error> {
        // Draws that have only a `log_lik` and no model are taken at their word.
        self.model().map_or(Ok(()), check_bounds)?;
        let source = Source::new(self)?;
        if source.names.len() < 2 {
            let count = ["no observations", "only one observation"][source.names.len()];
            return Err(Error::CannotLeaveOut(format!(
                "the model has {count}; state each that could be left out with a density of its own, \
                 as with `bernoulli` in place of `binomial`"
            )));
        }
        if source.draws == 0 {
            return Err(Undefined::TooFewDraws.into());
        }
        let mut tally = Tally::new(source.draws);
        source.for_each_block(|block, column| {
            let starts = block.clone().into_par_iter().step_by(TASK_OBSERVATIONS);
            let task = |start| start..block.end.min(start + TASK_OBSERVATIONS);
            let tasks = starts.map(|start| Tally::of(&source, task(start), column));
            for part in tasks.collect::<Vec<_>>() {
                let part = part?;
                tally.add(part.points, &part.influences);
            }
            Ok(())
        })?;
        Ok(Loo::new(self, source, tally))
    }
}

fn is_weighted(model: &Model) -> Option<bool> {
    let observations = model.observations().ok()?;
    let mut readings = observations.iter().map(|observation| observation.reading);
    let weighted = readings.clone().any(|reading| reading == Reading::Weighted);
    (weighted || readings.all(Reading::is_sample)).then_some(weighted)
}

impl Tally {
    fn new(draws: usize) -> Self {
        Self {
            points: Vec::new(),
            influences: [vec![0.0; draws], vec![0.0; draws]],
        }
    }

    fn of(source: &Source, observations: Range<usize>, column: &Column) -> Result<Self, Error> {
        let mut tally = Self::new(source.draws);
        for index in observations {
            let name = source.names[index].clone();
            let left_out = leave_out(&column(index), source.chains).map_err(|cause| {
                Error::CannotLeaveOut(format!(
                    "in the log likelihood of `{name}`, {cause}; check that it is assigned, and is the \
                     density that the model block states"
                ))
            })?;
            let point = LooPoint {
                name,
                elpd: left_out.elpd,
                p_loo: left_out.p_loo,
                k: left_out.k,
                ess: left_out.ess,
                relative_efficiency: left_out.relative_efficiency,
            };
            tally.add([point], &left_out.influences);
        }
        Ok(tally)
    }

    fn add(&mut self, points: impl IntoIterator<Item = LooPoint>, influences: &[Vec<f64>; 2]) {
        self.points.extend(points);
        for (total, influence) in self.influences.iter_mut().zip(influences) {
            axpy(1.0, influence, total);
        }
    }
}

impl Loo {
    /// Sees, before a fit is spent on it, that `model` has a log likelihood for each observation.
    ///
    /// # Errors
    ///
    /// It has no `log_lik`, and its likelihood is not [pointwise](Model::pointwise); or a bound is
    /// computed from an outcome.
    pub fn check(model: &Model) -> Result<(), Error> {
        check_bounds(model)?;
        match model.layouts().any(|it| it.name == LOG_LIK && it.len() > 1) {
            true => Ok(()),
            false => Ok(model.pointwise().map(drop)?),
        }
    }

    fn new(posterior: &Posterior, source: Source, Tally { points, influences }: Tally) -> Self {
        let draws_passed = posterior.verdict().passed();
        let k_threshold = pareto_threshold(source.draws);
        let is_reliable = points.iter().all(|point| point.k <= k_threshold);
        let estimate = |(estimate, se): (f64, f64), influence: &[f64]| {
            let chains: Vec<&[f64]> = influence.chunks(source.draws / source.chains).collect();
            let draws = Draws::new(&chains).ok().filter(|_| is_reliable);
            let mcse = draws.map_or(f64::NAN, |draws| draws.mean().mcse);
            (Estimate { estimate, mcse }, se)
        };
        let elpds = total(points.iter().map(|point| point.elpd.estimate));
        let (elpd, elpd_se) = estimate(elpds, &influences[0]);
        let (p_loo, p_loo_se) = estimate(total(points.iter().map(|it| it.p_loo)), &influences[1]);
        Self {
            elpd,
            elpd_se,
            p_loo,
            p_loo_se,
            draws: source.draws,
            seed: posterior.seed(),
            k_threshold,
            uses_log_lik: source.is_log_lik(),
            draws_passed,
            trustworthy: draws_passed && is_reliable,
            pointwise: points,
            values: source.values,
            is_weighted: posterior.model().ok().and_then(is_weighted),
        }
    }

    /// The observations whose Pareto k is above the threshold, the worst first.
    pub fn unreliable(&self) -> Vec<&LooPoint> {
        let mut points: Vec<&LooPoint> = self.pointwise.iter().collect();
        points.retain(|point| point.k > self.k_threshold);
        points.sort_by(|a, b| b.k.total_cmp(&a.k));
        points
    }
}

/// The sum of a value for each observation, and its standard error over data sets.
fn total(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let (count, sum) = (values.len() as f64, values.clone().sum::<f64>());
    let deviations = values.map(|value| value - sum / count);
    let squares: f64 = deviations.map(|deviation| deviation * deviation).sum();
    (sum, (count * squares / (count - 1.0)).sqrt())
}
