//! One region of the parameters against another.

use std::fmt;

use drawmill_diagnostics::text::{paragraph, printable};
use drawmill_diagnostics::{Draws, Estimate, Undefined};
use serde::Serialize;

use super::text::{in_words, shown};
use crate::prior::width;
use crate::{Draw, Error, Event, EventError, Posterior, sample_prior};

/// The word between two regions.
const VERSUS: &str = "versus";

/// Draws a chain from the prior: enough for 1% in even odds, and fewer if they would hold more than
/// this many numbers, but never fewer than a run has.
const PRIOR_DRAWS: (usize, usize) = (1000, 10_000);
const PRIOR_NUMBERS: usize = 1_000_000;

/// Two events, written `A versus B`. One alone is set against its complement.
#[derive(Clone, Debug)]
pub struct Regions {
    first: Event,
    second: Option<Event>,
}

/// The probability of one event over that of another.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Odds {
    /// The first event in words.
    pub event: String,
    /// The second, or `None` for the complement of the first.
    pub versus: Option<String>,
    /// The odds with their Monte Carlo error, which is NaN if either event held in no draw.
    #[serde(flatten)]
    pub estimate: Estimate,
}

/// What the data say of one region against another, under a proper prior.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RegionTest {
    /// The regions, and their posterior odds.
    #[serde(flatten)]
    pub posterior: Odds,
    /// Their prior odds.
    pub prior_odds: Estimate,
    /// The posterior odds over the prior odds.
    pub bayes_factor: Estimate,
}

impl Regions {
    /// Reads `text`, each of its events by `parse`, such as [`Event::parse`] with a table.
    ///
    /// # Errors
    ///
    /// Those of `parse`.
    pub fn parse(
        text: &str,
        parse: impl Fn(&str) -> Result<Event, EventError>,
    ) -> Result<Self, EventError> {
        let is_word_part = |letter: char| letter.is_alphanumeric() || letter == '_';
        let mut parts =
            (text.match_indices(VERSUS)).map(|(at, _)| (&text[..at], &text[at + VERSUS.len()..]));
        // Between brackets it is a label.
        let parts = parts.find(|(before, after)| {
            !(before.ends_with(is_word_part) || after.starts_with(is_word_part))
                && before.rfind('[') <= before.rfind(']')
        });
        Ok(Self {
            first: parse(parts.map_or(text, |(first, _)| first).trim())?,
            second: parts.map(|(_, second)| parse(second.trim())).transpose()?,
        })
    }

    /// The odds in draws that have the variables that the regions were parsed with.
    ///
    /// # Errors
    ///
    /// An event is undefined in some draws.
    pub fn odds(&self, posterior: &Posterior) -> Result<Odds, Error> {
        let first = self.first.holds(&*posterior.table_for(&self.first)?)?;
        let second = match &self.second {
            Some(second) => second.holds(&*posterior.table_for(second)?)?,
            None => (first
                .iter()
                .map(|chain| chain.iter().map(|holds| !holds).collect()))
            .collect(),
        };
        Ok(self.with(ratio(&first, &second)?))
    }

    /// The odds under an exact law of the one variable that the regions were parsed with.
    pub(crate) fn odds_under(&self, law: &dyn drawmill_exact::Law) -> Result<f64, EventError> {
        let [first, opposite] = self.first.probabilities_under(law)?;
        let second = self.second.as_ref().map(|it| it.probabilities_under(law));
        Ok(first / second.transpose()?.map_or(opposite, |it| it[0]))
    }

    /// These regions with `estimate` as their odds.
    pub fn with(&self, estimate: Estimate) -> Odds {
        Odds {
            event: self.first.text().into(),
            versus: self.second.as_ref().map(|second| second.text().into()),
            estimate,
        }
    }
}

impl Posterior {
    /// The posterior odds of one event against another. They need no proper prior.
    ///
    /// # Errors
    ///
    /// An event asked for a name that no variable has.
    pub fn odds(
        &self,
        first: impl FnMut(&Draw) -> bool,
        second: impl FnMut(&Draw) -> bool,
    ) -> Result<Estimate, Error> {
        Ok(ratio(&self.map(first)?, &self.map(second)?)?)
    }

    /// The same for regions as text: `theta < 0.485`, or `theta < 0.48 versus theta > 0.49`.
    ///
    /// # Errors
    ///
    /// The text cannot be understood, or an event is undefined in some draws.
    pub fn odds_of(&self, regions: &str) -> Result<Odds, Error> {
        Regions::parse(regions, |text| Event::parse(text, self.outline()))?.odds(self)
    }

    /// The posterior odds of such regions, their prior odds, and their Bayes factor.
    ///
    /// # Errors
    ///
    /// As for [`odds_of`](Self::odds_of) and [`prior`](Self::prior).
    pub fn test_regions(&self, regions: &str) -> Result<RegionTest, Error> {
        let (posterior, model) = (self.odds_of(regions)?, self.model()?);
        let draws = (PRIOR_NUMBERS / width(model).max(1)).clamp(PRIOR_DRAWS.0, PRIOR_DRAWS.1);
        let mut prior = sample_prior(model)
            .draws(draws)
            .seed(self.seed().unwrap_or(0))
            .run()?;
        if Regions::parse(regions, |text| Event::parse(text, prior.outline())).is_err() {
            prior = prior.with_generated(model)?;
        }
        let (after, before) = (posterior.estimate, prior.odds_of(regions)?.estimate);
        let estimate = after.estimate / before.estimate;
        let error = libm::hypot(after.mcse / after.estimate, before.mcse / before.estimate);
        Ok(RegionTest {
            posterior,
            prior_odds: before,
            bayes_factor: Estimate {
                estimate,
                mcse: estimate * error,
            },
        })
    }
}

/// The ratio of the shares of draws in which two events hold, with its error by the delta method.
fn ratio(first: &[Vec<bool>], second: &[Vec<bool>]) -> Result<Estimate, Undefined> {
    let count =
        |chains: &[Vec<bool>]| chains.iter().flatten().filter(|&&holds| holds).count() as f64;
    let estimate = count(first) / count(second);
    if !estimate.is_normal() {
        return Ok(Estimate {
            estimate,
            mcse: f64::NAN,
        });
    }
    let residuals = |(first, second): (&Vec<bool>, &Vec<bool>)| -> Vec<f64> {
        let pairs = first.iter().zip(second);
        pairs
            .map(|(&first, &second)| f64::from(first) - estimate * f64::from(second))
            .collect()
    };
    let residuals: Vec<Vec<f64>> = first.iter().zip(second).map(residuals).collect();
    let share = count(second) / (first.len() * first[0].len()) as f64;
    let mcse = Draws::new(&residuals)?.mean().mcse / share;
    Ok(Estimate { estimate, mcse })
}

impl Odds {
    /// What they are of, as in `Odds(a > 0 versus b > 0)`.
    pub(crate) fn title(&self) -> String {
        let second = self.versus.iter().map(|it| format!(" {VERSUS} {it}"));
        printable(&format!(
            "Odds({}{})",
            self.event,
            second.collect::<String>()
        ))
    }

    /// The two regions in words.
    fn sides(&self) -> [String; 2] {
        let second = self
            .versus
            .as_ref()
            .map(|it| format!("`{}`", printable(it)));
        [
            format!("`{}`", printable(&self.event)),
            second.unwrap_or("its opposite".into()),
        ]
    }
}

impl fmt::Display for Odds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.title())?;
        let [first, second] = self.sides();
        match self.estimate.estimate {
            odds if odds.is_nan() => write!(formatter, " are undefined"),
            0.0 => write!(formatter, " are too small to tell: {first} held in no draw"),
            f64::INFINITY => write!(
                formatter,
                " are too large to tell: {second} held in no draw"
            ),
            _ => write!(formatter, " = {}", self.estimate),
        }
    }
}

impl fmt::Display for RegionTest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Estimate { estimate, mcse } = self.bayes_factor;
        writeln!(formatter, "{}", self.posterior)?;
        if !estimate.is_normal() {
            return formatter.write_str(
                "There is no Bayes factor: a region held in no draw of the prior or the posterior.",
            );
        }
        let log_factor = Estimate {
            estimate: libm::log(estimate),
            mcse: mcse / estimate,
        };
        let [first, second] = self.posterior.sides();
        let second = second.replace("its opposite", &format!("the opposite of {first}"));
        formatter.write_str(&paragraph(&format!(
            "The prior odds are {}, so the Bayes factor is {}. {}",
            shown(self.prior_odds),
            shown(self.bayes_factor),
            in_words(&first, &second, log_factor)
        )))
    }
}
