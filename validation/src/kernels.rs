//! The kernels and samplers under test. One joins the suite by being listed here.

use drawmill::Sampler;
use drawmill::diagnostics::MIN_ESS;
use drawmill::samplers::{
    ChainRng, Error, Hmc, Kernel, MetricKind, MetropolisHastings, Mixture, Nuts, Proposal,
    RandomWalk, Refinement, SplitHmc, standard_normal,
};

/// Makes a kernel for a density of about unit scale, given its dimension.
pub(crate) type MakeKernel<'a> = &'a (dyn Fn(usize) -> Result<Box<dyn Kernel>, Error> + Sync);

/// A kernel with fixed settings.
#[derive(Clone, Copy)]
pub(crate) struct Frozen<'a> {
    pub name: &'a str,
    pub make: MakeKernel<'a>,
    pub metric: MetricKind,
    /// Enough for the end to forget most of the start.
    pub transitions: usize,
}

impl<'a> Frozen<'a> {
    pub const fn new(name: &'a str, transitions: usize, make: MakeKernel<'a>) -> Self {
        let metric = MetricKind::Dense;
        Self {
            name,
            make,
            metric,
            transitions,
        }
    }

    const fn behind(self, metric: MetricKind) -> Self {
        Self { metric, ..self }
    }
}

/// Each kernel with sound settings. These meet most targets that have exact draws.
pub(crate) const TUNED: &[Frozen] = &[
    Frozen::new("Metropolis", 30, &|dimension| {
        boxed(RandomWalk::new(2.4 / (dimension as f64).sqrt())?)
    }),
    Frozen::new("Hastings", 30, &|_| {
        boxed(MetropolisHastings::new(Lopsided))
    }),
    Frozen::new("HMC", 10, &|_| boxed(Hmc::new(0.6, 3)?)),
    Frozen::new("NUTS", 10, &|_| boxed(Nuts::new(0.9)?)),
    SPLIT,
];

/// The default sampler's kernel on a posterior that is nearly normal.
pub(crate) const SPLIT: Frozen = Frozen::new("split HMC", 10, &|_| {
    boxed(Mixture::new(SplitHmc::new(2)?, Nuts::new(0.9)?, 0.1)?)
});

/// Other steps and metrics, which meet the targets that stress them. Long steps make
/// the Metropolis correction matter, and short ones make deep trees.
pub(crate) const STRESSED: &[Frozen] = &[
    Frozen::new("long HMC", 10, &|_| {
        boxed(Hmc::new(1.5, 1)?.with_refinement(Refinement::NONE))
    }),
    Frozen::new("long NUTS", 10, &|_| {
        boxed(Nuts::new(1.6)?.with_refinement(Refinement::NONE))
    }),
    Frozen::new("short NUTS", 5, &|_| boxed(Nuts::new(0.3)?)).behind(MetricKind::Diagonal),
    Frozen::new("refined NUTS", 10, &|_| {
        boxed(Nuts::new(1.6)?.with_refinement(Refinement::new(4, 0.5)?))
    })
    .behind(MetricKind::LowRank(1)),
];

/// A sampler that makes whole fits with its defaults.
#[derive(Clone, Copy)]
pub(crate) struct Pipeline {
    pub name: &'static str,
    pub sampler: Sampler,
    /// The floor on effective draws per evaluation on the headline targets, warm-up included. A wrong
    /// gradient leaves a sampler exact, and shows only here.
    pub least_efficiency: f64,
}

impl Pipeline {
    /// A sampler whose kernel, ideally tuned to a normal in one dimension, makes draws that are each
    /// worth `worth` independent ones, with `evaluations` each.
    const fn new(name: &'static str, sampler: Sampler, worth: f64, evaluations: f64) -> Self {
        Self {
            name,
            sampler,
            least_efficiency: worth / evaluations / OVERHEAD,
        }
    }
}

/// Warm-up and imperfect tuning may together cost twice what the ideal kernel's draws do.
const OVERHEAD: f64 = 3.0;

/// The floor on the other targets, which have no ideal to compare with: a fit must cost no more than
/// one whose first 4000 draws just pass the verdict, from NUTS orbits of seven steps.
pub(crate) const OTHER_EFFICIENCY: f64 = MIN_ESS / 4000.0 / 7.0;

/// What users get with no options, which meets every target that is fitted. Nine draws in ten are
/// independent, from one step of split HMC, and the tenth is from NUTS.
pub(crate) const DEFAULT: Pipeline =
    Pipeline::new("default", Sampler::Auto, 0.9 + 0.1 * 0.5, 0.9 + 0.1 * 3.0);

/// The same, for a target that is also stated as a Stan program.
pub(crate) const IN_STAN: Pipeline = Pipeline {
    name: "default, Stan",
    ..DEFAULT
};

/// The samplers that meet the beta-binomial and normal-normal targets.
pub(crate) const PIPELINES: &[Pipeline] = &[
    // The best random walk in one dimension (Gelman, Roberts and Gilks 1996).
    Pipeline::new("Metropolis", Sampler::Metropolis, 0.23, 1.0),
    // A leapfrog step that is accepted 8 times in 10 has the size 1.37, and turns through a quarter
    // period. So a draw is new with that chance, and worth 0.8 / (2 - 0.8).
    Pipeline::new("HMC", Sampler::Hmc, 0.8 / 1.2, 1.0),
    // Three such steps always make a U-turn. A draw from anywhere on half a period is worth a half.
    Pipeline::new("NUTS", Sampler::Nuts, 0.5, 3.0),
    DEFAULT,
];

pub(crate) fn boxed(kernel: impl Kernel + 'static) -> Result<Box<dyn Kernel>, Error> {
    Ok(Box::new(kernel))
}

/// A normal step with a drift, so that the Hastings ratio is far from 1.
pub(crate) struct Lopsided;

impl Proposal for Lopsided {
    fn propose(&mut self, current: &[f64], proposed: &mut [f64], rng: &mut ChainRng) -> f64 {
        let scale = 2.0 / (current.len() as f64).sqrt();
        let drift = 0.2 * scale;
        let mut log_ratio = 0.0;
        for (proposed, current) in proposed.iter_mut().zip(current) {
            let step = drift + scale * standard_normal(rng);
            *proposed = current + step;
            log_ratio -= 2.0 * drift * step / (scale * scale);
        }
        log_ratio
    }
}
