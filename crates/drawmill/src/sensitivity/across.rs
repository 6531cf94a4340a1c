//! One fit for each of several priors, with the same questions put to each.

use drawmill_diagnostics::Estimate;
use drawmill_diagnostics::text::sentence;
use drawmill_model::{Model, ModelError};
use rayon::prelude::*;
use serde::Serialize;

use super::movement::{Marginal, Movement, movements};
use crate::evidence::outcomes::{Agreement, Outcomes};
use crate::{Error, Event, Evidence, Fit, Odds, Posterior, Probability, Regions, null_model};

/// Prepares to compare the posteriors under several priors, each with a name. A prior is a [`Model`]
/// to fit, or the draws of one.
pub fn compare_priors<'a>(
    priors: impl IntoIterator<Item = (impl Into<String>, impl Into<Candidate<'a>>)>,
) -> ComparingPriors<'a> {
    let priors = priors.into_iter();
    ComparingPriors {
        priors: (priors.map(|(name, prior)| (name.into(), prior.into()))).collect(),
        seed: None,
        level: 0.95,
        events: Vec::new(),
        regions: Vec::new(),
        null: None,
    }
}

/// The same for the models that `build` makes of each of the `values` of a hyperparameter.
///
/// # Errors
///
/// The first error of `build`.
pub fn vary_prior<'a>(
    name: &str,
    values: impl IntoIterator<Item = f64>,
    mut build: impl FnMut(f64) -> Result<Model, ModelError>,
) -> Result<ComparingPriors<'a>, Error> {
    let prior = |value| Ok((format!("{name}={value}"), build(value)?));
    let priors: Result<Vec<_>, Error> = values.into_iter().map(prior).collect();
    Ok(compare_priors(priors?))
}

/// A model under one prior.
#[derive(Clone, Debug)]
pub enum Candidate<'a> {
    /// It has yet to be fitted.
    Model(Model),
    /// It has been.
    Draws(&'a Posterior),
}

impl From<Model> for Candidate<'_> {
    fn from(model: Model) -> Self {
        Self::Model(model)
    }
}

impl<'a> From<&'a Posterior> for Candidate<'a> {
    fn from(draws: &'a Posterior) -> Self {
        Self::Draws(draws)
    }
}

impl<'a> From<&'a Fit> for Candidate<'a> {
    fn from(fit: &'a Fit) -> Self {
        Self::Draws(fit)
    }
}

/// A comparison of priors that has yet to be [`run`](Self::run).
#[derive(Clone, Debug)]
#[must_use]
pub struct ComparingPriors<'a> {
    priors: Vec<(String, Candidate<'a>)>,
    seed: Option<u64>,
    level: f64,
    events: Vec<String>,
    regions: Vec<String>,
    null: Option<String>,
}

/// The answers under each prior, and what moved. It prints as one table and the findings; `{:#}`
/// leaves no row out.
#[derive(Clone, Debug, Serialize)]
pub struct PriorComparison {
    /// The answers, in the order in which the priors were given.
    pub priors: Vec<UnderPrior>,
    /// The share of the posterior in each interval.
    pub level: f64,
    /// The point null that the Bayes factors are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub null: Option<String>,
    /// How far each variable that several priors share has moved, the furthest first.
    pub movements: Vec<Movement>,
    /// Whether one Bayes factor is clearly above 1 and another clearly below.
    pub changes_sides: bool,
    /// What was found, in sentences.
    pub findings: Vec<String>,
    /// Whether every fit and every evidence passed its checks.
    pub trustworthy: bool,
}

/// The answers under one prior.
#[derive(Clone, Debug, Serialize)]
pub struct UnderPrior {
    /// The prior's name.
    pub name: String,
    /// The seed of its fit.
    pub seed: Option<u64>,
    /// The parameters, the derived quantities of up to 100 entries, and the generated scalars.
    pub variables: Vec<Marginal>,
    /// The probability of each event.
    pub probabilities: Vec<Probability>,
    /// The odds of each pair of regions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub odds: Vec<Odds>,
    /// The log marginal likelihood, unless the notes say why there is none.
    pub log_evidence: Option<Estimate>,
    /// The Bayes factor for the null against this prior.
    pub bayes_factor: Option<Estimate>,
    /// Why a number is missing.
    pub notes: Vec<String>,
    /// Why a number cannot be trusted.
    pub problems: Vec<String>,
}

impl ComparingPriors<'_> {
    /// The seed of every fit that has yet to be made. By default one is drawn.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// The share of the posterior in each interval; 0.95 by default.
    pub fn level(mut self, level: f64) -> Self {
        self.level = level;
        self
    }

    /// Adds the probability of an event, such as `theta < 0.485`.
    pub fn event(mut self, event: impl Into<String>) -> Self {
        self.events.push(event.into());
        self
    }

    /// Adds the odds of an event, or of two as in `theta < 0.48 versus theta > 0.49`.
    pub fn odds(mut self, regions: impl Into<String>) -> Self {
        self.regions.push(regions.into());
        self
    }

    /// Adds the Bayes factor for a point null, such as `theta=0.485`, against each prior.
    pub fn null(mut self, null: impl Into<String>) -> Self {
        self.null = Some(null.into());
        self
    }

    /// Fits what has not been fitted, and compares.
    ///
    /// # Errors
    ///
    /// There are fewer than two priors, their data differ, a question does not suit one of the models, or a fit cannot
    /// start. An improper prior is no error: it has no evidence.
    pub fn run(self) -> Result<PriorComparison, Error> {
        self.check()?;
        let seed = self.seed.unwrap_or_else(crate::random_seed);
        let under = |(name, prior): &(String, Candidate)| match prior {
            Candidate::Draws(draws) => self.under(name, draws),
            Candidate::Model(model) => self.under(name, &*crate::sample(model).seed(seed).run()?),
        };
        let priors: Vec<UnderPrior> = self.priors.iter().map(under).collect::<Result<_, _>>()?;
        let side = |side: f64| {
            let mut factors = priors.iter().filter_map(|prior| prior.bayes_factor);
            factors.any(|factor| side * (factor.estimate - 1.0) > 2.0 * factor.mcse)
        };
        let mut comparison = PriorComparison {
            level: self.level,
            null: self.null,
            movements: movements(&priors),
            changes_sides: side(-1.0) && side(1.0),
            findings: Vec::new(),
            trustworthy: priors.iter().all(|prior| prior.problems.is_empty()),
            priors,
        };
        comparison.findings = comparison.find();
        Ok(comparison)
    }

    /// Finds any slip before it costs a fit.
    fn check(&self) -> Result<(), Error> {
        if self.priors.len() < 2 {
            return Err(Error::Setting(
                "a comparison needs two priors or more".into(),
            ));
        }
        if !(self.level > 0.0 && self.level < 1.0) {
            return Err(drawmill_diagnostics::Error::Level(self.level).into());
        }
        for (_, prior) in &self.priors {
            if let Candidate::Model(model) = prior {
                let parse = |text: &str| Event::for_model(text, model);
                (self.events.iter()).try_for_each(|text| parse(text).map(drop))?;
                (self.regions.iter()).try_for_each(|text| Regions::parse(text, parse).map(drop))?;
                (self.null.iter()).try_for_each(|null| null_model(model, null).map(drop))?;
            }
        }
        self.check_data()
    }

    /// Refuses models that are seen to observe different data, since their priors would get the blame.
    fn check_data(&self) -> Result<(), Error> {
        let mut known = self.priors.iter().filter_map(|(name, prior)| {
            let model = match prior {
                Candidate::Model(model) => model,
                Candidate::Draws(draws) => draws.model().ok()?,
            };
            Some((name, Outcomes::of(&model.split().ok()?.likelihood)))
        });
        let Some((first, outcomes)) = known.next() else {
            return Ok(());
        };
        known.try_for_each(|(name, others)| match outcomes.compare(&others) {
            Agreement::Different(how) => Err(Error::Setting(format!(
                "`{first}` and `{name}` do not observe the same data ({how}); vary only what the \
                 prior uses"
            ))),
            Agreement::Same | Agreement::Unknown => Ok(()),
        })
    }

    fn under(&self, name: &str, draws: &Posterior) -> Result<UnderPrior, Error> {
        let probability = |event: &String| {
            let (estimate, event) = (draws.probability_of(event)?, event.clone());
            Ok(Probability { event, estimate })
        };
        let marginal = |names| Marginal::new(draws.quantity(names)?, self.level);
        let (mut notes, mut problems) = (Vec::new(), Vec::new());
        let mut noted = |evidence: Result<Evidence, Error>| {
            evidence.map_err(|error| notes.push(sentence(error))).ok()
        };
        let evidence = noted(draws.evidence());
        let null = self.null.as_ref().filter(|_| evidence.is_some());
        let null = null.map(|null| draws.evidence_of_null(null)).transpose()?;
        let verdicts = evidence.iter().chain(&null).map(|own| &own.verdict);
        // An evidence repeats the problems of its draws, so the first failure says it all.
        if let Some(failed) = [draws.verdict()]
            .into_iter()
            .chain(verdicts)
            .find(|own| !own.passed())
        {
            problems.extend(failed.problems.iter().map(ToString::to_string));
        }
        Ok(UnderPrior {
            name: name.into(),
            seed: draws.seed(),
            variables: (draws.headline_names().into_par_iter().filter_map(marginal)).collect(),
            probabilities: (self.events.iter().map(probability)).collect::<Result<_, Error>>()?,
            odds: (self.regions.iter().map(|it| draws.odds_of(it))).collect::<Result<_, _>>()?,
            bayes_factor: (null.zip(evidence.as_ref())).map(|(null, own)| null.bayes_factor(own)),
            log_evidence: evidence.map(|own| own.log_evidence),
            notes,
            problems,
        })
    }
}

impl UnderPrior {
    /// The scalar with this name or label.
    pub fn get(&self, name: &str) -> Option<&Marginal> {
        (self.variables.iter()).find(|row| row.name == name || row.label.as_deref() == Some(name))
    }
}
