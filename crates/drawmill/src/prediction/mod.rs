//! New data, averaged over the posterior or the prior.

mod checks;
mod coverage;
mod draw;
mod findings;
mod generated;
mod new_data;
mod points;
mod summary;
mod text;

use std::ops::Deref;

use drawmill_diagnostics::Verdict;
use drawmill_diagnostics::text::list;
use drawmill_formats::Data;
use drawmill_model::{Model, Reading};
use drawmill_stan as stan;

pub(crate) use draw::variable as replicate_variable;
pub use findings::{Coverage, Overlay, PredictiveCheck, StatisticCheck};
pub use summary::{PredictedEntry, PredictiveSummary};

use crate::outcomes::{Outcomes, observations};
use crate::provenance::Purpose;
use crate::{Error, Posterior, prior};
use draw::Target;
use generated::stand_in;
use points::Points;

/// By default the draws hold no more numbers than this, which take 400 MB.
const USUAL_VALUES: usize = 50_000_000;

/// Fewer draws than this, over all chains, would say too little about an interval.
const FEWEST_DRAWS: usize = 100;

/// Prepares to predict from a posterior. Chain any settings, then call [`run`](Predicting::run).
pub fn predict(posterior: &Posterior) -> Predicting<'_> {
    Predicting::new(Source::Posterior(posterior), posterior.seed().or(Some(0)))
}

/// Prepares to predict from a model's prior. Its observed values serve only for the checks.
pub fn predict_prior(model: &Model) -> Predicting<'_> {
    Predicting::new(Source::Prior(model, None), None)
}

/// The same for a Stan program, which can then be given [`new_data`](Predicting::new_data).
pub fn predict_prior_stan(stan: &stan::Posterior) -> Predicting<'_> {
    Predicting::new(Source::Prior(stan.model(), Some(stan)), None)
}

impl Posterior {
    /// One replicate of the observed data for each draw. [`predict`] has the settings.
    ///
    /// # Errors
    ///
    /// As for [`Predicting::run`].
    pub fn predict(&self) -> Result<Prediction, Error> {
        predict(self).run()
    }
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Posterior(&'a Posterior),
    Prior(&'a Model, Option<&'a stan::Posterior>),
}

#[derive(Clone, Copy)]
enum Design<'a> {
    Observed,
    Model(&'a Model),
    Data(&'a Data),
}

/// A prediction that has not been made.
#[must_use = "nothing is predicted until `run` is called"]
pub struct Predicting<'a> {
    source: Source<'a>,
    design: Design<'a>,
    draws: Option<usize>,
    seed: Option<u64>,
}

impl<'a> Predicting<'a> {
    fn new(source: Source<'a>, seed: Option<u64>) -> Self {
        Self {
            source,
            design: Design::Observed,
            draws: None,
            seed,
        }
    }

    /// Predicts what `model` observes: the fitted model built again for other predictors, with any
    /// values for its outcomes. Centre and scale the predictors with the original numbers.
    pub fn for_model(mut self, model: &'a Model) -> Self {
        self.design = Design::Model(model);
        self
    }

    /// Predicts for new rows of a Stan program's data, which need not hold the outcomes.
    pub fn new_data(mut self, data: &'a Data) -> Self {
        self.design = Design::Data(data);
        self
    }

    /// The most draws in a chain. By default there is one for each of the posterior's, or 1000 from a
    /// prior, and fewer if that would be over 50 million values.
    pub fn draws(mut self, draws: usize) -> Self {
        self.draws = Some(draws);
        self
    }

    /// Makes the result repeatable. By default it is the run's seed, or for a prior one is drawn.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Draws the outcomes, or the generated quantities of a likelihood that has no sampler.
    ///
    /// # Errors
    ///
    /// There is neither, the prior is improper, or the new data cannot be predicted rightly.
    pub fn run(self) -> Result<Prediction, Error> {
        let seed = self.seed.unwrap_or_else(crate::random_seed);
        let (model, stan) = match self.source {
            Source::Posterior(posterior) => (posterior.model()?, posterior.stan().ok()),
            Source::Prior(model, stan) => (model, stan),
        };
        let new = match (self.design, stan) {
            (Design::Data(data), Some(stan)) => Some(stan.with_new_data(data)?),
            (Design::Data(_), None) => return Err(Error::Lacks("Stan program")),
            _ => None,
        };
        let predicted = match (&new, self.design) {
            (Some(new), _) => new.model(drawmill_formats::Arrangement::New)?,
            (_, Design::Model(other)) => other.clone(),
            _ => model.clone(),
        };
        let mut notes = new.iter().flat_map(|it| it.notes()).cloned().collect();
        let outcomes = self.outcomes(&predicted);
        let generated = Target::generated(&predicted);
        let width = outcomes.as_ref().map_or(generated.width(), Outcomes::width);
        let (points, verdict) = self.points(model, width, seed, &mut notes)?;
        let generator = &mut Purpose::Prediction.generator(seed);
        new_data::check_parameters(model, &predicted, &points)?;
        let outcomes =
            outcomes.and_then(|it| it.check_formulas(points.some(FEWEST_DRAWS)).map(|()| it));
        let mut target = match outcomes {
            Ok(outcomes) => {
                notes.extend(meanings(&outcomes));
                Target::Outcomes(outcomes)
            }
            Err(refusal) => {
                notes.push(stand_in(&predicted, refusal, &points, generator)?);
                generated
            }
        };
        if let Some(new) = &new {
            new_data::check_rows(new, &mut target, &points, generator, &mut notes)?;
        }
        let mut prediction = target.draw(&points, verdict, generator)?;
        predicted.check_running()?;
        if matches!(self.design, Design::Model(_)) || new.is_some_and(|it| !it.has_outcomes()) {
            prediction.observed.fill(f64::NAN);
        }
        if let Target::Outcomes(outcomes) = &target {
            for variable in (outcomes.variables.iter()).filter(|it| outcomes.indirect(it).is_some())
            {
                prediction.observed[variable.columns.clone()].fill(f64::NAN);
            }
        }
        prediction.is_prior = matches!(self.source, Source::Prior(..));
        prediction.draws.provenance.seed = Some(seed);
        prediction.notes = notes;
        Ok(prediction)
    }

    /// The outcomes to draw, if they can be drawn rightly.
    fn outcomes(&self, model: &Model) -> Result<Outcomes, Error> {
        let outcomes = outcomes(model)?;
        let given = &outcomes.observations[0].given;
        if !given.is_empty() && matches!(self.source, Source::Prior(..)) {
            let cause = "it is a predictor as well as an outcome, so its observed values would \
                enter a prediction from the prior; predict from the posterior";
            return Err(Error::cannot_simulate(list(given), cause));
        }
        Ok(outcomes)
    }

    /// The parameters to predict from, and the verdict on them.
    fn points(
        &self,
        model: &Model,
        width: usize,
        seed: u64,
        notes: &mut Vec<String>,
    ) -> Result<(Points, Verdict), Error> {
        let (chains, all) = match self.source {
            Source::Posterior(it) => (it.outline().chains.len(), it.outline().draws()),
            Source::Prior(..) => (prior::CHAINS, self.draws.unwrap_or(prior::USUAL_DRAWS)),
        };
        let usual = (USUAL_VALUES / width.max(1))
            .max(FEWEST_DRAWS)
            .div_ceil(chains.max(1));
        let draws = self.draws.unwrap_or(usual).min(all);
        prior::check_size(draws, chains, width + model.dimension())?;
        if draws < all && self.draws.is_none() {
            notes.push(format!(
                "With {width} entries to predict, each chain has {draws} draws and not {all}. Ask \
                 for more draws if the errors are too large."
            ));
        }
        match self.source {
            Source::Posterior(it) => {
                let points = Points::of(it, draws)?;
                Ok((points, it.verdict().clone()))
            }
            Source::Prior(..) => {
                let generator = &mut Purpose::Prior.generator(seed);
                let drawn = prior::draw(model, draws, 1.0, generator)?;
                Ok((Points::new(&drawn.chains, draws), drawn.verdict()))
            }
        }
    }
}

pub(crate) fn outcomes(model: &Model) -> Result<Outcomes, Error> {
    match observations(model)? {
        none if none.is_empty() => Err(Error::cannot_simulate(
            "the data",
            "nothing is observed; state a distribution of data",
        )),
        observations => Outcomes::new(model, observations),
    }
}

/// What the user must know to read the draws of these outcomes rightly.
pub(crate) fn meanings(outcomes: &Outcomes) -> Vec<String> {
    let (given, mut notes) = (&outcomes.observations[0].given, Vec::new());
    if !given.is_empty() {
        notes.push(format!(
            "The observed values of {} also serve as predictors, so each entry is predicted given \
             those, as one step ahead in a series.",
            list(given)
        ));
    }
    for variable in &outcomes.variables {
        let name = &variable.layout.name;
        if !variable.is_data {
            let label = &outcomes.observations[variable.source].label;
            notes.push(format!("`{name}` is the left side of {label}."));
        }
        notes.extend(outcomes.indirect(variable).map(|it| {
            let meaning = match it.reading {
                Reading::Censored => "as if none were censored",
                _ => "as one observation, whatever its weight",
            };
            format!(
                "Each entry of `{name}` is predicted {meaning}. The data are no sample of that, so \
                 they are not checked against it."
            )
        }));
    }
    notes
}

/// Predictive draws, named like the outcomes. It answers all that a [`Posterior`] does of named
/// draws, and its verdict is that of the parameters behind them.
#[derive(Clone, Debug)]
pub struct Prediction {
    draws: Posterior,
    /// By column; NaN where nothing was observed.
    observed: Vec<f64>,
    /// By column, whether it was drawn at all.
    is_drawn: Vec<bool>,
    is_prior: bool,
    is_generated: bool,
    notes: Vec<String>,
}

impl Prediction {
    /// What the user should know about the meaning of the draws.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whether the draws are the program's generated quantities, as its likelihood has no sampler.
    pub fn is_generated(&self) -> bool {
        self.is_generated
    }
}

impl Deref for Prediction {
    type Target = Posterior;

    fn deref(&self) -> &Posterior {
        &self.draws
    }
}
