//! From a model and some settings to a [`Fit`].

mod ascents;
mod books;
mod clock;
mod drive;
mod findings;
mod launch;
mod record;
mod saving;
mod setup;
mod starts;
mod stopping;
mod variables;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use drawmill_model::{Expr, LogDensity, Model, ModelDensity};
use drawmill_samplers::{self as samplers, Kernel, Observer, Progress, Run, Sampler, Settings};

use crate::folder::INTERVAL;
use crate::provenance::Provenance;
use crate::{Error, Fit, Posterior, stan};
pub(crate) use books::Ledger;
use saving::Destination;
pub use saving::resume;
use setup::Origin;
pub(crate) use stopping::Length;
pub(crate) use variables::of_model as empty_posterior;

/// More threads than this is surely a mistake, and each takes memory for its stack.
const MAX_THREADS: usize = 1024;

/// Prepares to sample a model. Chain any settings, then call [`run`](Sampling::run).
pub fn sample<'a>(model: &Model) -> Sampling<'a, ModelDensity> {
    let mut sampling = sample_density(model.density());
    sampling.settings.gradient_cost = Some(model.gradient_cost() as f64);
    sampling.provenance.model = model.clone().into();
    sampling
}

/// As [`sample`], for a Stan program with its data. The fit keeps both, to save them with its draws
/// and to predict for new data.
pub fn sample_stan<'a>(stan: &stan::Posterior) -> Sampling<'a, ModelDensity> {
    let mut sampling = sample(stan.model());
    sampling.provenance.stan = stan.clone().into();
    sampling
}

/// Prepares to sample a hand-written density. Without a gradient it is sampled by Metropolis.
pub fn sample_density<'a, D: LogDensity + Clone + 'a>(density: D) -> Sampling<'a, D> {
    Sampling {
        density,
        provenance: Provenance::default(),
        own_kernel: None,
        settings: Settings::default(),
        seed: None,
        initial: Vec::new(),
        length: None,
        level: 0.95,
        threads: None,
        observer: Box::new(()),
        destination: Destination::Memory,
        csv_variables: None,
        interval: INTERVAL,
    }
}

/// Makes a run with the caller's kernel.
type OwnKernel<'a, D> = Box<dyn FnOnce(&D, Origin) -> Result<Run<'a>, samplers::Error> + Send + 'a>;

/// What a run was asked for.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub settings: Settings,
    pub length: Length,
    /// The variables to write as CSV, unless all are.
    pub csv_variables: Option<Vec<String>>,
}

/// A run that has not begun. The defaults suit nearly every posterior.
#[must_use = "nothing is sampled until `run` is called"]
pub struct Sampling<'a, D> {
    density: D,
    provenance: Provenance,
    own_kernel: Option<OwnKernel<'a, D>>,
    settings: Settings,
    seed: Option<u64>,
    initial: Vec<(String, Expr)>,
    length: Option<Length>,
    level: f64,
    threads: Option<usize>,
    observer: Box<dyn Observer + Send + 'a>,
    destination: Destination<'a>,
    csv_variables: Option<Vec<String>>,
    interval: Duration,
}

impl<'a, D: LogDensity + Clone + 'a> Sampling<'a, D> {
    /// Makes the run repeatable, bit for bit on any machine. By default a seed is drawn.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// The number of chains; 4 by default.
    pub fn chains(mut self, chains: usize) -> Self {
        self.settings.chains = chains;
        self
    }

    /// The number of threads, which never changes the draws. By default the run uses the current
    /// rayon pool.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Warms up for exactly this many iterations. By default warm-up ends when the tuning settles.
    pub fn warmup(mut self, iterations: usize) -> Self {
        self.settings.warmup = Some(iterations);
        self
    }

    /// Keeps exactly this many draws a chain. By default a run keeps 1000 and goes on, up to 100,000,
    /// only while R-hat or the effective sample size falls short.
    pub fn draws(mut self, draws: usize) -> Self {
        self.length = Some(Length::Exactly(draws));
        self
    }

    /// Goes on until every parameter has this bulk and tail effective sample size, in place of
    /// [`draws`](Self::draws).
    pub fn target_ess(mut self, ess: f64) -> Self {
        self.length = Some(Length::Ess(ess));
        self
    }

    /// The family of kernels. By default warm-up chooses.
    pub fn sampler(mut self, sampler: Sampler) -> Self {
        self.settings.sampler = sampler;
        self
    }

    /// Samples with your own kernel, such as [`MetropolisHastings`](samplers::MetropolisHastings)
    /// with your proposal. It moves in the density's free coordinates and is not tuned.
    pub fn kernel(mut self, kernel: impl Kernel + Clone + Send + 'a) -> Self {
        self.own_kernel = Some(Box::new(|density, origin| match origin {
            Origin::Settings(settings) => Run::with_kernel(density, settings, kernel),
            Origin::State(state) => Run::resume_with_kernel(density, state, kernel),
        }));
        self
    }

    /// Starts every chain with a parameter at `value`, its first index fastest.
    pub fn init(mut self, name: &str, value: impl Into<Expr>) -> Self {
        self.initial.push((name.into(), value.into()));
        self
    }

    /// Starts at free coordinates, of which any that is `None` is drawn at random. Call it once for
    /// all chains, or once for each.
    pub fn start(mut self, position: impl IntoIterator<Item: Into<Option<f64>>>) -> Self {
        self.settings
            .starts
            .push(position.into_iter().map(Into::into).collect());
        self
    }

    /// The first step size. Warm-up adapts it.
    pub fn step_size(mut self, step_size: f64) -> Self {
        self.settings.step_size = Some(step_size);
        self
    }

    /// The mean acceptance that the step is tuned to. A higher one gives a finer step.
    pub fn target_acceptance(mut self, acceptance: f64) -> Self {
        self.settings.target_acceptance = Some(acceptance);
        self
    }

    /// Lets NUTS take up to `2^depth - 1` steps a transition; 10 by default.
    pub fn max_depth(mut self, depth: u32) -> Self {
        self.settings.max_depth = depth;
        self
    }

    /// The share of the posterior in the summary's credible sets; 0.95 by default.
    pub fn level(mut self, level: f64) -> Self {
        self.level = level;
        self
    }

    /// Calls `observer` after each transition, on the chain's thread. If it returns `Break`, the run
    /// ends with the draws so far, and the fit says that it is not complete.
    pub fn on_progress(
        mut self,
        observer: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'a,
    ) -> Self {
        self.observer = Box::new(observer);
        self
    }

    /// The sampler's settings as they stand.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The draws a chain that the run is to keep, if that is fixed.
    pub fn planned_draws(&self) -> Option<usize> {
        match self.length? {
            Length::Exactly(draws) => Some(draws),
            _ => None,
        }
    }

    /// Warms up, draws and diagnoses.
    ///
    /// # Errors
    ///
    /// The model is empty, a setting or a start is not allowed, no start has a finite density, the
    /// density panicked, or the run's folder cannot be written or resumed.
    /// Draws that cannot be trusted are no error: see [`Fit::passed`].
    pub fn run(mut self) -> Result<Fit, Error> {
        let began = Instant::now();
        self.length.map(Length::validate).transpose()?;
        drawmill_diagnostics::summarize(&[], &[], self.level)?;
        self.apply_initial_values()?;
        let pool = match self.threads {
            None => None,
            Some(threads @ 1..=MAX_THREADS) => Some(
                rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()?,
            ),
            Some(threads) => {
                return Err(Error::Setting(format!(
                    "the number of threads is {threads}, but must be from 1 to {MAX_THREADS}"
                )));
            }
        };
        let model = self.provenance.model.get().cloned();
        if let Some(halt) = model.as_ref().map(|model| model.parts().halt.clone()) {
            let observer = self.observer;
            self.observer = Box::new(move |progress| match halt.cause() {
                Some(_) => ControlFlow::Break(()),
                None => observer.observe(progress),
            });
        }
        let fit = match pool {
            Some(pool) => pool.install(|| self.work(began)),
            None => self.work(began),
        };
        model.as_ref().map(Model::check_running).transpose()?;
        fit
    }

    fn work(mut self, began: Instant) -> Result<Fit, Error> {
        self.session(began)?.run(self.level, &*self.observer)
    }

    /// The variables that a draw will have, with no chains.
    fn empty_posterior(&self) -> Posterior {
        let model = self.provenance.model.get();
        model.map_or_else(|| variables::of_density(&self.density), variables::of_model)
    }

    fn apply_initial_values(&mut self) -> Result<(), Error> {
        if self.initial.is_empty() {
            return Ok(());
        }
        let Some(model) = self
            .provenance
            .model
            .get()
            .filter(|_| self.settings.starts.is_empty())
        else {
            let cause = "`init` names a model's parameters, and goes neither with `start` nor with a hand-written density";
            return Err(Error::Setting(cause.into()));
        };
        let layouts = || {
            model
                .parts()
                .parameters
                .iter()
                .map(|parameter| &parameter.layout)
        };
        if let Some((name, _)) = self
            .initial
            .iter()
            .find(|(name, _)| layouts().all(|layout| layout.name != *name))
        {
            return Err(Error::unknown(
                name,
                layouts().map(|layout| (&*layout.name, &*layout.shape)),
            ));
        }
        self.settings.starts = vec![model.unconstrain(|layout| {
            let (_, value) = self
                .initial
                .iter()
                .rfind(|(name, _)| *name == layout.name)?;
            Some(value.values().unwrap_or_default().to_vec())
        })?];
        Ok(())
    }
}
