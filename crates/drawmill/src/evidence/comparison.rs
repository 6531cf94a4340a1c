//! Several models of the same data: Bayes factors, posterior odds and probabilities.

use std::fmt;

use drawmill_diagnostics::text::{columns, paragraph, printable};
use drawmill_diagnostics::{Estimate, Problem, Verdict};
use serde::Serialize;

use super::outcomes::Agreement;
use super::text::{in_words, shown, write_doubts};
use super::{Evidence, exponential};
use crate::Error;

/// Prior probabilities may miss one by this much, as three times 0.33 does.
const SUM_TOLERANCE: f64 = 0.02;

/// Models of the same data, weighed against each other.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The models, in the order given.
    pub models: Vec<ComparedModel>,
    /// Whether every evidence can be trusted, and all are of the same data.
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// One model of a [`Comparison`].
#[derive(Clone, Debug)]
pub struct ComparedModel {
    /// What it is called.
    pub name: String,
    /// Its marginal likelihood.
    pub evidence: Evidence,
    /// Its probability before the data.
    pub prior_probability: f64,
    /// Its probability after them, if one of the models is true.
    pub probability: Estimate,
    /// The log of its Bayes factor against the first model.
    pub log_bayes_factor: Estimate,
    /// The log of its posterior odds against the first model.
    pub log_odds: Estimate,
}

impl ComparedModel {
    /// Its Bayes factor against the first model.
    pub fn bayes_factor(&self) -> Estimate {
        exponential(self.log_bayes_factor)
    }

    /// Its posterior odds against the first model.
    pub fn odds(&self) -> Estimate {
        exponential(self.log_odds)
    }
}

impl Comparison {
    /// Compares `models` that have these prior probabilities, or equal ones if none are given.
    ///
    /// # Errors
    ///
    /// As for [`prior_probabilities`](Self::prior_probabilities).
    pub fn new(
        models: impl IntoIterator<Item = (impl Into<String>, Evidence)>,
        prior_probabilities: &[f64],
    ) -> Result<Self, Error> {
        let models: Vec<(String, Evidence)> =
            (models.into_iter().map(|(name, it)| (name.into(), it))).collect();
        let priors = Self::prior_probabilities(prior_probabilities, models.len())?;
        let logs: Vec<Estimate> = models.iter().map(|(_, it)| it.log_evidence).collect();
        let (verdict, first) = (judge(&models), models[0].1.clone());
        let compared =
            |(index, ((name, evidence), probability)): (usize, ((String, Evidence), Estimate))| {
                let log_bayes_factor = match index {
                    0 => Estimate::exact(0.0),
                    _ => evidence.log_bayes_factor(&first),
                };
                ComparedModel {
                    name,
                    evidence,
                    prior_probability: priors[index],
                    probability,
                    log_bayes_factor,
                    log_odds: Estimate {
                        estimate: log_bayes_factor.estimate + libm::log(priors[index] / priors[0]),
                        ..log_bayes_factor
                    },
                }
            };
        let models = models.into_iter().zip(probabilities(&logs, &priors));
        let models = models.enumerate().map(compared).collect();
        Ok(Self { models, verdict })
    }

    /// The prior probabilities of this many `models`, scaled to add up to exactly one.
    ///
    /// # Errors
    ///
    /// There are no models, or some probabilities are `given` but not one for each, or they are not
    /// positive with a sum of about one.
    pub fn prior_probabilities(given: &[f64], models: usize) -> Result<Vec<f64>, Error> {
        let sum: f64 = given.iter().sum();
        Err(Error::Setting(match given.len() {
            _ if models == 0 => "there are no models to compare".into(),
            0 => return Ok(vec![1.0 / models as f64; models]),
            count if count != models => format!(
                "the number of prior probabilities is {count}, but that of models is {models}, a \
                 null included; give one for each"
            ),
            _ if given.iter().any(|&it| !(it > 0.0)) => {
                "every prior probability must be above 0".into()
            }
            _ if (sum - 1.0).abs() > SUM_TOLERANCE => {
                format!(
                    "the prior probabilities add up to {}, but must add up to 1",
                    sum as f32
                )
            }
            _ => return Ok(given.iter().map(|probability| probability / sum).collect()),
        }))
    }

    /// Whether the figures can be relied on.
    pub fn is_trustworthy(&self) -> bool {
        self.verdict.passed()
    }

    /// What the data say of the two best supported models, and which is then the most probable.
    fn conclusion(&self) -> Option<String> {
        let name = |model: &ComparedModel| format!("`{}`", printable(&model.name));
        let mut ranked: Vec<&ComparedModel> = self.models.iter().collect();
        let log_evidence = |model: &ComparedModel| model.evidence.log_evidence.estimate;
        ranked.sort_by(|left, right| log_evidence(right).total_cmp(&log_evidence(left)));
        let (best, next) = (ranked[0], *ranked.get(1)?);
        let factor = in_words(
            &name(best),
            &name(next),
            best.evidence.log_bayes_factor(&next.evidence),
        );
        let probability = |model: &ComparedModel| model.probability.estimate;
        let likeliest = (self.models.iter())
            .max_by(|left, right| probability(left).total_cmp(&probability(right)))?;
        let share = match probability(likeliest) {
            share if share.is_nan() => return Some(factor),
            0.995.. => "above 0.99".into(),
            share => format!("of {share:.2}"),
        };
        Some(format!(
            "{factor} If one of these models is true, {} has a probability {share}.",
            name(likeliest)
        ))
    }
}

/// Each model's posterior probability, with the error that the log evidences give it.
fn probabilities(logs: &[Estimate], priors: &[f64]) -> Vec<Estimate> {
    let greatest = logs
        .iter()
        .map(|it| it.estimate)
        .fold(f64::NEG_INFINITY, f64::max);
    let weight = |(log, prior): (&Estimate, &f64)| prior * libm::exp(log.estimate - greatest);
    let weights: Vec<f64> = logs.iter().zip(priors).map(weight).collect();
    let total: f64 = weights.iter().sum();
    let probability = |own: usize| {
        let slope = |other: usize| f64::from(own == other) - weights[other] / total;
        let error = (0..logs.len()).fold(0.0, |all, other| {
            libm::hypot(all, slope(other) * logs[other].mcse)
        });
        let estimate = weights[own] / total;
        Estimate {
            estimate,
            mcse: estimate * error,
        }
    };
    (0..logs.len()).map(probability).collect()
}

fn judge(models: &[(String, Evidence)]) -> Verdict {
    let (mut verdict, (first_name, first)) = (Verdict::default(), &models[0]);
    for (name, evidence) in models {
        let (name, first_name) = (printable(name), printable(first_name));
        let named = |problem: &Problem| Problem {
            finding: format!("In `{name}`: {}", problem.finding),
            ..problem.clone()
        };
        (verdict.problems).extend(evidence.verdict.problems.iter().map(named));
        (verdict.notes).extend(evidence.verdict.notes.iter().map(named));
        match first.outcomes.compare(&evidence.outcomes) {
            Agreement::Same => {}
            Agreement::Unknown => verdict.notes.push(Problem::other(
                format!("The statements do not show whether `{first_name}` and `{name}` explain the same data."),
                "Check that both give the density of the same values, with every constant.",
            )),
            Agreement::Different(how) => verdict.problems.push(Problem::other(
                format!("`{first_name}` and `{name}` do not explain the same data: {how}."),
                "A Bayes factor needs the same outcomes on the same scale; for a logarithm, use a \
                 lognormal or add the Jacobian.",
            )),
        }
    }
    verdict
}

impl Serialize for ComparedModel {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        let mut fields = serializer.serialize_struct("ComparedModel", 11)?;
        fields.serialize_field("name", &self.name)?;
        fields.serialize_field("log_evidence", &self.evidence.log_evidence.estimate)?;
        fields.serialize_field("mcse", &self.evidence.log_evidence.mcse)?;
        fields.serialize_field("probability", &self.probability.estimate)?;
        fields.serialize_field("probability_mcse", &self.probability.mcse)?;
        fields.serialize_field("prior_probability", &self.prior_probability)?;
        fields.serialize_field("log_bayes_factor", &self.log_bayes_factor)?;
        fields.serialize_field("bayes_factor", &self.bayes_factor())?;
        fields.serialize_field("odds", &self.odds())?;
        fields.serialize_field("log_prior_mass", &self.evidence.log_prior_mass)?;
        fields.serialize_field("draws", &self.evidence.draws)?;
        fields.end()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_even =
            (self.models.iter()).all(|it| it.prior_probability == self.models[0].prior_probability);
        let head = [
            "",
            "log evidence",
            "Bayes factor",
            "prior",
            "odds",
            "probability",
        ]
        .map(String::from);
        let row = |(index, model): (usize, &ComparedModel)| {
            let against_first = |ratio| if index == 0 { "1".into() } else { shown(ratio) };
            [
                printable(&model.name),
                shown(model.evidence.log_evidence),
                against_first(model.bayes_factor()),
                format!("{:.3}", model.prior_probability),
                against_first(model.odds()),
                shown(model.probability),
            ]
        };
        let shows: &[usize] = match self.models.len() {
            1 => &[0, 1],
            _ if is_even => &[0, 1, 2, 5],
            _ => &[0, 1, 2, 3, 4, 5],
        };
        let rows = std::iter::once(head).chain(self.models.iter().enumerate().map(row));
        let rows: Vec<Vec<String>> = rows
            .map(|row| shows.iter().map(|&at| row[at].clone()).collect())
            .collect();
        formatter.write_str(columns(&rows).trim_end())?;
        if let Some(conclusion) = self.conclusion().filter(|_| self.is_trustworthy()) {
            write!(formatter, "\n\n{}", paragraph(&conclusion))?;
        }
        write_doubts(formatter, &self.verdict)
    }
}
