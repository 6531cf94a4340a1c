//! The integral of a density from draws of it, with more draws if its error is still large.

use drawmill_diagnostics::text::sentence;
use drawmill_diagnostics::{Estimate, Problem, ProblemKind, Verdict};
use drawmill_math::special::ln_add_exp;
use drawmill_model::{Generator, Hierarchy, LogDensity, MappedDensity, Model};
use drawmill_samplers::{ascend, standard_normal};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::estimator::{self, Bridge};
use super::proposal::Proposal;
use super::training::{self, BATCH};
use crate::{Error, Fit, Posterior, sample_density};

/// The proposal is fitted to the first of this many parts of each chain, and used on the rest.
const PARTS: usize = 3;
/// With fewer draws in a chain than this, neither job can be done.
const MIN_DRAWS: usize = 24;

/// Further draws are at most this many in all, hold at most this many numbers (130 MB), and come to
/// at most this many operations at one gradient each.
const MAX_DRAWS: usize = 100_000;
const MAX_NUMBERS: usize = 1 << 24;
const MAX_OPERATIONS: usize = 500_000_000;
/// They are made for an error this much below the target, since the first error is rough.
const MARGIN: f64 = 1.1;
/// They are made afresh only if they miss the target by more than this factor.
const NEAR_MISS: f64 = 1.25;

/// A bias of this share of the error hardly changes how often that covers.
const NEGLIGIBLE: f64 = 0.3;

/// Past this error the draws and the proposal overlap too little for the error itself to be right.
const MAX_ERROR: f64 = 0.2;
/// A disagreement of this many standard errors is chance about once in a hundred million.
const ALARM: f64 = 5.7;

/// The logarithm of an integral, and any reasons to doubt it.
pub(crate) struct Integral {
    pub log: Estimate,
    /// The draws of the density that it rests on.
    pub draws: usize,
    pub verdict: Verdict,
}

impl From<Estimate> for Integral {
    fn from(log: Estimate) -> Self {
        Self::new(log, 0, None)
    }
}

impl Integral {
    fn new(log: Estimate, draws: usize, problem: Option<Problem>) -> Self {
        let verdict = Verdict {
            problems: problem.into_iter().collect(),
            ..Verdict::default()
        };
        Self {
            log,
            draws,
            verdict,
        }
    }

    /// Multiplies by an integral whose error is independent.
    pub fn multiply(&mut self, other: Self) {
        self.log.estimate += other.log.estimate;
        self.log.mcse = libm::hypot(self.log.mcse, other.log.mcse);
        self.verdict.problems.extend(other.verdict.problems);
        self.verdict.notes.extend(other.verdict.notes);
    }
}

/// The integral of the density of the posterior's model, aiming at an `error` in its logarithm.
pub(crate) fn model_integral(
    posterior: &Posterior,
    error: f64,
    generator: &mut Generator,
) -> Result<Integral, Error> {
    let (model, chains) = (posterior.model()?, posterior.positions()?);
    let job = Job::new(posterior, model.dimension(), error, model.gradient_cost())?;
    match mapped(model, chains, generator) {
        Some((density, chains)) => job.run(&density, &chains, generator),
        None => job.run(&model.density(), chains, generator),
    }
}

/// The same for a density that the posterior's draws are of.
pub(super) fn density_integral<D: LogDensity + Clone>(
    posterior: &Posterior,
    density: &D,
    error: f64,
    generator: &mut Generator,
) -> Result<Integral, Error> {
    let job = Job::new(posterior, density.dimension(), error, density.dimension())?;
    job.run(density, posterior.positions()?, generator)
}

/// The density and the draws in coordinates where a hierarchy is nearly normal, if it has such.
fn mapped(
    model: &Model,
    chains: &[Vec<f64>],
    generator: &mut Generator,
) -> Option<(MappedDensity, Vec<Vec<f64>>)> {
    let (hierarchy, start) = (Hierarchy::of(model)?, &chains[0][..model.dimension()]);
    let (map, _) = hierarchy.fit(start, generator, &mut |density, position, scales| {
        Some(ascend(density, position, scales).gain)
    });
    let density = hierarchy.density(&map?)?;
    let map = |density: &mut MappedDensity, chain: &Vec<f64>| density.map_all(chain);
    let chains = chains
        .par_iter()
        .map_with(density.clone(), map)
        .collect::<Option<_>>()?;
    Some((density, chains))
}

struct Job<'a> {
    /// Those of the draws.
    problems: &'a [Problem],
    /// The draws in each chain.
    length: usize,
    error: f64,
    /// The most further draws that may be made.
    allowance: usize,
}

impl<'a> Job<'a> {
    fn new(
        posterior: &'a Posterior,
        dimension: usize,
        error: f64,
        cost: usize,
    ) -> Result<Self, Error> {
        let (chains, length) = (posterior.positions()?, posterior.outline().draws());
        if length < MIN_DRAWS {
            return Err(Error::Setting(format!(
                "the run has {length} draws a chain, and the evidence needs at least {MIN_DRAWS}"
            )));
        }
        if dimension == 0 || chains.iter().any(|chain| chain.len() != length * dimension) {
            return Err(Error::OtherModel(format!(
                "it has {dimension} coordinates, and they have {}",
                chains[0].len() / length
            )));
        }
        Ok(Self {
            problems: &posterior.verdict().problems,
            length,
            error,
            allowance: (MAX_NUMBERS / dimension)
                .min(MAX_OPERATIONS / cost.max(1))
                .min(MAX_DRAWS),
        })
    }

    fn run<D: LogDensity + Clone>(
        &self,
        density: &D,
        chains: &[Vec<f64>],
        generator: &mut Generator,
    ) -> Result<Integral, Error> {
        let cut = self.length / PARTS * density.dimension();
        let (early, late): (Vec<&[f64]>, Vec<&[f64]>) =
            chains.iter().map(|it| it.split_at(cut)).unzip();
        let first = bridge(density, &early, &late, generator);
        let mut integral = judged(first, chains.len() * self.length);
        let mut used = late.len() * (self.length - self.length / PARTS);
        let (mut allowance, mut bearable) = (self.allowance, self.error);
        while self.problems.is_empty() && integral.log.mcse > bearable && allowance > integral.draws
        {
            let wanted = used as f64 * libm::pow(MARGIN * integral.log.mcse / self.error, 2.0);
            used = (wanted as usize).clamp(integral.draws, allowance);
            integral = extended(integral, density, chains, used, self.error, generator)?;
            if !(integral.verdict.passed() && integral.verdict.notes.is_empty()) {
                break;
            }
            (allowance, bearable) = (allowance - used, NEAR_MISS * self.error);
        }
        integral
            .verdict
            .problems
            .splice(0..0, self.problems.iter().cloned());
        Ok(integral)
    }
}

/// Fits the proposal to all of `chains`, and uses it on this many new draws that go on from them.
fn extended<D: LogDensity + Clone>(
    mut first: Integral,
    density: &D,
    chains: &[Vec<f64>],
    draws: usize,
    error: f64,
    generator: &mut Generator,
) -> Result<Integral, Error> {
    let mut sampling = sample_density(density.clone()).chains(chains.len());
    for chain in chains {
        sampling = sampling.start(chain[chain.len() - density.dimension()..].iter().copied());
    }
    let length = draws / chains.len();
    let more = match sampling.draws(length).seed(generator.random()).run() {
        Ok(more) => fault(&more, error).map_or(Ok(more), Err),
        Err(Error::Sampler(cause)) => Err(sentence(cause)),
        Err(error) => return Err(error),
    };
    let more = match more {
        Ok(more) => more,
        // The first draws passed their verdict, so their estimate stands.
        Err(fault) => {
            first.verdict.notes.push(Problem::other(
                format!("Further draws for a smaller error could not be used. {fault}"),
                "Sample more draws yourself, with a higher target acceptance.",
            ));
            return Ok(first);
        }
    };
    let [old, new] = [chains, more.positions()?]
        .map(|chains| chains.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let mut second = judged(
        bridge(density, &old, &new, generator),
        first.draws + chains.len() * length,
    );
    let gap = (second.log.estimate - first.log.estimate).abs();
    if first.log.mcse <= MAX_ERROR && gap > ALARM * libm::hypot(first.log.mcse, second.log.mcse) {
        second.verdict.problems.push(Problem::other(
            format!(
                "Further draws moved the log integral from {} to {}.",
                first.log, second.log
            ),
            MISSED,
        ));
    }
    Ok(second)
}

/// Why further draws will not serve. So long a run meets divergences that a short one passes without, and those
/// matter only if their share, which is about that of the mass that they hide, is near the `error` aimed at.
fn fault(more: &Fit, error: f64) -> Option<String> {
    let summary = more.summary();
    let share = summary.divergences.unwrap_or(0) as f64 / (summary.chains * summary.draws) as f64;
    let matters = |problem: &&Problem| match problem.kind {
        ProblemKind::Divergences => share > NEGLIGIBLE * error,
        // The bridge's own error counts that.
        ProblemKind::LowEss => false,
        _ => true,
    };
    Some(
        summary
            .verdict
            .problems
            .iter()
            .find(matters)?
            .finding
            .clone(),
    )
}

const MISSED: &str = "The chains have probably missed a mode or a tail; run more and longer ones.";

fn judged(bridge: Option<Bridge>, draws: usize) -> Integral {
    let Some(Bridge {
        log_integral: log,
        imbalance,
    }) = bridge
    else {
        let finding = "No bridge could be built: the density is zero at a draw or all round them, or \
            a coordinate never moves.";
        let (estimate, mcse) = (f64::NAN, f64::NAN);
        let problem = Problem::other(finding, "Check that the draws are of this model.");
        return Integral::new(Estimate { estimate, mcse }, draws, Some(problem));
    };
    let problem = if !(log.mcse <= MAX_ERROR) {
        Some(Problem::other(
            format!(
                "The draws are so far from normal that the bridge has an error of {:.2}, and above \
                 {MAX_ERROR} the true error may be much larger.",
                log.mcse
            ),
            "Sample more draws, or write the model in parameters that are nearer normal.",
        ))
    } else {
        let finding = format!(
            "The draws and the density disagree about where the mass lies, by {:.0} standard errors.",
            imbalance.abs()
        );
        (imbalance.abs() > ALARM).then(|| Problem::other(finding, MISSED))
    };
    Integral::new(log, draws, problem)
}

/// Bridges from a proposal fitted to `training` to the `chains`, with as many draws on each side.
fn bridge<D: LogDensity + Clone>(
    density: &D,
    training: &[&[f64]],
    chains: &[&[f64]],
    generator: &mut Generator,
) -> Option<Bridge> {
    let (proposal, dimension) = (training::fit(density, training)?, density.dimension());
    let batches = chains
        .iter()
        .flat_map(|chain| chain.chunks(BATCH * dimension));
    let batches: Vec<(&[f64], u64)> = batches.map(|points| (points, generator.random())).collect();
    let work = |density: &mut D, (points, seed): (&[f64], u64)| {
        let mut generator = Generator::seed_from_u64(seed);
        let fresh: Vec<f64> = points
            .iter()
            .map(|_| standard_normal(&mut generator))
            .collect();
        let proposed = proposal.points(&fresh);
        (
            log_ratios(density, &proposal, points, proposal.normals(points), true),
            log_ratios(density, &proposal, &proposed, fresh, false),
        )
    };
    let ratios = batches.into_par_iter().map_with(density.clone(), work);
    let (own, proposed): (Vec<Vec<f64>>, Vec<Vec<f64>>) = ratios.unzip();
    let own: Vec<Vec<f64>> = own
        .chunks(own.len() / chains.len())
        .map(<[_]>::concat)
        .collect();
    estimator::solve(&own, &proposed.concat())
}

/// The log ratio of the density to the proposal, averaged over each point and its mirror image. That
/// takes what is left of any skew out of it (Warp-III; Meng and Schilling 2002).
fn log_ratios(
    density: &mut impl LogDensity,
    proposal: &Proposal,
    points: &[f64],
    mut normals: Vec<f64>,
    are_draws: bool,
) -> Vec<f64> {
    let dimension = proposal.dimension();
    let mut side = |points: &[f64], normals: &[f64]| -> Vec<f64> {
        let pairs = points
            .chunks_exact(dimension)
            .zip(normals.chunks_exact(dimension));
        let ratios = pairs.map(|(point, it)| density.log_density(point) - proposal.log_density(it));
        ratios
            .map(|ratio| {
                if ratio.is_finite() {
                    ratio
                } else {
                    f64::NEG_INFINITY
                }
            })
            .collect()
    };
    let near = side(points, &normals);
    normals.iter_mut().for_each(|normal| *normal = -*normal);
    let far = side(&proposal.points(&normals), &normals);
    let mean = |(near, far): (f64, f64)| match (near, far) {
        // A draw where there is no density must not hide behind its image.
        (f64::NEG_INFINITY, _) if are_draws => near,
        (f64::NEG_INFINITY, f64::NEG_INFINITY) => near,
        _ => ln_add_exp(near, far) - std::f64::consts::LN_2,
    };
    near.into_iter().zip(far).map(mean).collect()
}
