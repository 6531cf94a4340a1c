//! The prior: the product of the prior terms, divided by one constant over the declared support.

mod ancestral;
pub(crate) mod caveats;
mod integral;
pub(crate) mod plan;

use drawmill_diagnostics::{MIN_ESS, Problem, Verdict};
use drawmill_model::{Generator, Model};
use rand::RngExt;

use crate::columns::chain_of;
use crate::provenance::Purpose;
use crate::sampling::empty_posterior;
use crate::{Error, Posterior, sample};
pub(crate) use integral::{log_mass, masses};
use plan::Plan;

/// As many as a run has by default, so that the same diagnostics and errors serve.
pub(crate) const CHAINS: usize = 4;
pub(crate) const USUAL_DRAWS: usize = 1000;

/// The most numbers that draws may hold: 16 GiB of them.
pub(crate) const MAX_VALUES: usize = 1 << 31;

/// Prepares to draw from a model's prior. Chain any settings, then call
/// [`run`](PriorSampling::run).
pub fn sample_prior(model: &Model) -> PriorSampling {
    PriorSampling {
        model: model.clone(),
        draws: USUAL_DRAWS,
        seed: None,
    }
}

/// Draws from a prior that have not been made.
#[must_use = "nothing is drawn until `run` is called"]
pub struct PriorSampling {
    model: Model,
    draws: usize,
    seed: Option<u64>,
}

impl PriorSampling {
    /// The number of draws in each of the four chains; 1000 by default.
    pub fn draws(mut self, draws: usize) -> Self {
        self.draws = draws;
        self
    }

    /// Makes the draws repeatable. By default a seed is drawn.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// The parameters and the derived quantities, as the posterior of the model without its data.
    ///
    /// # Errors
    ///
    /// The prior is improper or cannot be told from the likelihood, or it needs MCMC and that fails
    /// its verdict.
    pub fn run(self) -> Result<Posterior, Error> {
        let seed = self.seed.unwrap_or_else(crate::random_seed);
        caveats::check_prior(&self.model)?;
        let prior = self.model.prior()?;
        check_size(self.draws, CHAINS, prior.dimension() + width(&prior))?;
        let drawn = draw(&prior, self.draws, 1.0, &mut Purpose::Prior.generator(seed))?;
        let mut constrainer = prior.constrainer();
        let mut posterior = tabulate(&prior, &drawn.chains, self.draws, |position, draw| {
            draw.copy_from_slice(constrainer.constrain(position));
        });
        let provenance = &mut posterior.provenance;
        provenance.seed = Some(seed);
        provenance.verdict = drawn.verdict().into();
        provenance.positions = drawn.chains.into();
        provenance.model = prior.into();
        Ok(posterior)
    }
}

impl Posterior {
    /// Draws from the prior of this posterior's model, which repeat with the run's seed.
    ///
    /// # Errors
    ///
    /// As for [`model`](Self::model) and [`PriorSampling::run`].
    pub fn prior(&self) -> Result<Self, Error> {
        let sampling = sample_prior(self.model()?);
        sampling.seed(self.seed().unwrap_or(0)).run()
    }

    /// These draws from the prior of `model`, with its generated quantities too.
    pub(crate) fn with_generated(&self, model: &Model) -> Result<Self, Error> {
        let (mut constrainer, mut generator) =
            (model.constrainer(), self.generator(Purpose::Prediction));
        // A failure leaves NaN.
        let fill = |position: &[f64], draw: &mut [f64]| {
            _ = constrainer.draw(position, &mut generator, draw)
        };
        let posterior = tabulate(model, self.positions()?, self.outline().draws(), fill);
        model.check_running()?;
        Ok(posterior)
    }
}

/// The numbers in one draw of the variables of `model`.
pub(crate) fn width(model: &Model) -> usize {
    model.layouts().map(|layout| layout.len()).sum()
}

/// The variables of `model`, as `fill` gives them at each of the `draws` positions of the `chains`.
fn tabulate(
    model: &Model,
    chains: &[Vec<f64>],
    draws: usize,
    mut fill: impl FnMut(&[f64], &mut [f64]),
) -> Posterior {
    let (mut posterior, dimension) = (empty_posterior(model), model.dimension());
    for positions in chains {
        let chain = chain_of(draws, width(model), |index, draw| {
            fill(&positions[index * dimension..][..dimension], draw);
        });
        posterior.held_mut().chains.push(chain);
    }
    posterior
}

/// Draws from a prior, in the model's free coordinates.
pub(crate) struct Drawn {
    /// For each of the [`CHAINS`], its positions end to end.
    pub chains: Vec<Vec<f64>>,
    /// Whether they came from MCMC.
    pub is_sampled: bool,
    /// That some are too large for a number to hold. They still fall on the right side of any other.
    overflow: Option<Problem>,
}

impl Drawn {
    pub fn verdict(&self) -> Verdict {
        let evidence = match self.is_sampled {
            true => "The prior was sampled by MCMC, which passed its checks, and thinned.",
            false => "The draws from the prior are independent.",
        };
        Verdict {
            evidence: evidence.into(),
            problems: self.overflow.iter().cloned().collect(),
            ..Verdict::default()
        }
    }
}

/// `draws` in each chain from the prior of `model`. They are independent if the prior has a plan, and
/// otherwise at least `spacing` autocorrelation times apart.
pub(crate) fn draw(
    model: &Model,
    draws: usize,
    spacing: f64,
    generator: &mut Generator,
) -> Result<Drawn, Error> {
    caveats::check_prior(model)?;
    let independent = Plan::new(model, &model.prior_terms()?).and_then(|plan| {
        let chain = |_| ancestral::positions(model, &plan, draws, generator);
        (0..CHAINS).map(chain).collect()
    });
    let is_sampled = independent.is_none();
    let chains = independent.map_or_else(|| thinned(model, draws, spacing, generator), Ok)?;
    let overflow = ancestral::overflow(model, &chains);
    Ok(Drawn {
        chains,
        is_sampled,
        overflow,
    })
}

fn thinned(
    model: &Model,
    draws: usize,
    spacing: f64,
    generator: &mut Generator,
) -> Result<Vec<Vec<f64>>, Error> {
    log_mass(model, generator.random())?;
    let ess = (spacing * (CHAINS * draws) as f64).max(MIN_ESS);
    let sampling = sample(&model.prior()?).chains(CHAINS).target_ess(ess);
    let fit = sampling.seed(generator.random()).run()?;
    if let Some(problem) = fit.verdict().problems.first() {
        let cause = format!(
            "it needs MCMC, which failed. {} State it with one built-in distribution for each \
             parameter, or make it less vague",
            problem.finding
        );
        return Err(Error::cannot_simulate("the prior", cause));
    }
    let (kept, dimension) = (fit.table().draws(), model.dimension());
    let thin = |chain: &Vec<f64>| {
        let position = |index| &chain[index * kept / draws * dimension..][..dimension];
        (0..draws).flat_map(position).copied().collect()
    };
    Ok(fit.positions()?.iter().map(thin).collect())
}

/// Refuses no draws, and more than memory can hold.
pub(crate) fn check_size(draws: usize, chains: usize, width: usize) -> Result<(), Error> {
    let most = MAX_VALUES / (chains * width).max(1);
    match (1..=most).contains(&draws) {
        true => Ok(()),
        false => Err(Error::Setting(format!(
            "the number of draws in a chain is {draws}, but with {width} values in each it must be \
             from 1 to {most}"
        ))),
    }
}
