//! The two conjugate models whose whole analysis has a closed form.

mod answer;
mod comparison;

use drawmill_exact::{self as exact, BetaBinomial, Law, NormalNormal};
use drawmill_model::{Model, distributions};

pub use answer::{ExactAnswer, ExactOdds, ExactPredictive, ExactProbability, Sampled};
pub use comparison::BesideExact;

use crate::{Error, Event, Regions};

/// The predictive interval of a count adds up this many probabilities at most, in about a second.
const MAX_NEW_TRIALS: u64 = 1_000_000;

/// A proportion or a normal mean under its conjugate prior. Chain any questions, then call
/// [`run`](Self::run).
///
/// ```
/// use drawmill::Conjugate;
///
/// let answer = Conjugate::beta([1.0, 1.0], 437, 980)?.event("theta < 0.485").run()?;
/// assert!((answer.probabilities[0].probability - 0.992825988561).abs() < 1e-11);
/// # Ok::<(), drawmill::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Conjugate {
    family: Family,
    /// The same model for the sampler, which also names the parameter in events.
    model: Model,
    level: f64,
    events: Vec<String>,
    regions: Vec<String>,
    new: u64,
    seed: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
enum Family {
    Beta(BetaBinomial),
    Normal(NormalNormal, f64),
}

impl Conjugate {
    /// The chance `theta` of a success, under a Beta prior with these two shapes.
    pub fn beta([a, b]: [f64; 2], successes: u64, trials: u64) -> Result<Self, Error> {
        let exact = BetaBinomial::new(exact::Beta::new(a, b)?, successes, trials)?;
        let model = Model::build(|m| {
            let theta = m.param("theta", distributions::Beta::new(a, b));
            let count = distributions::Binomial::new(trials as f64, theta);
            m.observe("successes", count, successes as f64);
        })?;
        Ok(Self::new(Family::Beta(exact), model))
    }

    /// The mean `mu` of `observations` with the standard deviation `sigma`, under a normal prior with
    /// this mean and standard deviation.
    pub fn normal([mean, sd]: [f64; 2], sigma: f64, observations: &[f64]) -> Result<Self, Error> {
        let exact = NormalNormal::new(exact::Normal::new(mean, sd)?, sigma, observations)?;
        let model = Model::build(|m| {
            let mu = m.param("mu", distributions::Normal::new(mean, sd));
            m.observe("y", distributions::Normal::new(mu, sigma), observations);
        })?;
        Ok(Self::new(Family::Normal(exact, sigma), model))
    }

    /// The share of the posterior in each credible set; 0.95 by default.
    pub fn level(mut self, level: f64) -> Self {
        self.level = level;
        self
    }

    /// Adds the probability of an event in `theta` or `mu`, such as `0.4 < theta < 0.5`.
    pub fn event(mut self, event: impl Into<String>) -> Self {
        self.events.push(event.into());
        self
    }

    /// Adds the odds of an event, or of two as in `theta < 0.48 versus theta > 0.49`.
    pub fn odds(mut self, regions: impl Into<String>) -> Self {
        self.regions.push(regions.into());
        self
    }

    /// Predicts the successes in this many new trials, or the mean of as many new observations; 1 by
    /// default.
    pub fn predict(mut self, new: u64) -> Self {
        self.new = new;
        self
    }

    /// Also samples the model, and sets those results beside the exact ones.
    pub fn beside_sampler(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// The answers.
    ///
    /// # Errors
    ///
    /// The level, an event or the number to predict is at fault.
    pub fn run(self) -> Result<ExactAnswer, Error> {
        let law = self.family.posterior();
        let parse = |text: &str| Event::for_model(text, &self.model);
        let odds = |text: &String| {
            let odds = Regions::parse(text, parse)?.odds_under(&*law)?;
            Ok(ExactOdds {
                regions: text.clone(),
                odds,
            })
        };
        let probability = |text: &String| {
            let [probability, _] = parse(text)?.probabilities_under(&*law)?;
            let event = text.clone();
            Ok(ExactProbability { event, probability })
        };
        let (parameter, posterior, log_evidence) = match self.family {
            Family::Beta(own) => {
                let [a, b] = own.posterior().shapes();
                ("theta", format!("Beta({a}, {b})"), own.log_evidence())
            }
            Family::Normal(own, _) => {
                let [mean, sd] = [law.mean(), law.sd()].map(answer::show);
                ("mu", format!("Normal({mean}, {sd})"), own.log_evidence())
            }
        };
        let mut answer = ExactAnswer {
            parameter,
            posterior,
            mean: law.mean(),
            sd: law.sd(),
            median: law.median(),
            mode: law.mode(),
            is_unbounded: (law.support().iter()).any(|&end| law.log_density(end) == f64::INFINITY),
            level: self.level,
            interval: law.interval(self.level)?,
            hdi: law.hdi(self.level)?,
            probabilities: (self.events.iter().map(probability)).collect::<Result<_, Error>>()?,
            odds: self
                .regions
                .iter()
                .map(odds)
                .collect::<Result<_, Error>>()?,
            predictive: self.predictive()?,
            log_evidence,
            sampled: None,
        };
        answer.sampled = (self.seed.map(|seed| self.sample(&answer, seed))).transpose()?;
        Ok(answer)
    }

    fn new(family: Family, model: Model) -> Self {
        Self {
            family,
            model,
            level: 0.95,
            events: Vec::new(),
            regions: Vec::new(),
            new: 1,
            seed: None,
        }
    }

    fn predictive(&self) -> Result<ExactPredictive, Error> {
        if !(1..=MAX_NEW_TRIALS).contains(&self.new) {
            let cause = format!(
                "cannot predict {} new cases; ask for 1 to a million",
                self.new
            );
            return Err(Error::Setting(cause));
        }
        let (law, new) = (self.family.posterior(), self.new as f64);
        Ok(match self.family {
            Family::Beta(own) => {
                let weight: f64 = own.posterior().shapes().iter().sum();
                let tail = (1.0 - self.level) / 2.0;
                let end = |counts: &mut dyn Iterator<Item = u64>| {
                    let mut passed = 0.0;
                    let mut counts = counts.skip_while(|&count| {
                        passed += own.predictive(count, self.new);
                        passed < tail
                    });
                    counts.next().map_or(f64::NAN, |count| count as f64)
                };
                ExactPredictive {
                    quantity: match self.new {
                        1 => "successes in one new trial".into(),
                        new => format!("successes in {new} new trials"),
                    },
                    mean: new * law.mean(),
                    sd: (new * (weight + new)).sqrt() * law.sd(),
                    interval: [end(&mut (0..=self.new)), end(&mut (0..=self.new).rev())],
                }
            }
            Family::Normal(_, sigma) => {
                let next =
                    exact::Normal::new(law.mean(), libm::hypot(law.sd(), sigma / new.sqrt()))?;
                ExactPredictive {
                    quantity: match self.new {
                        1 => "the next observation".into(),
                        new => format!("the mean of {new} new observations"),
                    },
                    mean: next.mean(),
                    sd: next.sd(),
                    interval: next.interval(self.level)?,
                }
            }
        })
    }

    fn sample(&self, answer: &ExactAnswer, seed: u64) -> Result<Sampled, Error> {
        let fit = crate::sample(&self.model).seed(seed).run()?;
        let (law, draws) = (self.family.posterior(), fit.draws(answer.parameter)?);
        let mut comparisons = BesideExact::summaries(&*law, &draws, self.level)?;
        for ExactProbability { event, probability } in &answer.probabilities {
            let (quantity, sampled) = (format!("P({event})"), fit.probability_of(event)?);
            comparisons.push(BesideExact::new(quantity, *probability, sampled));
        }
        for ExactOdds { regions, odds } in &answer.odds {
            let sampled = fit.odds_of(regions)?.estimate;
            comparisons.push(BesideExact::new(format!("Odds({regions})"), *odds, sampled));
        }
        let evidence = fit.evidence()?;
        let (exact, sampled) = (answer.log_evidence, evidence.log_evidence);
        comparisons.push(BesideExact::new("log evidence", exact, sampled));
        Ok(Sampled {
            seed,
            comparisons,
            verdict: match fit.passed() && !evidence.is_trustworthy() {
                true => evidence.verdict,
                false => fit.verdict().clone(),
            },
        })
    }
}

impl Family {
    fn posterior(self) -> Box<dyn Law> {
        match self {
            Self::Beta(own) => Box::new(own.posterior()),
            Self::Normal(own, _) => Box::new(own.posterior()),
        }
    }
}
