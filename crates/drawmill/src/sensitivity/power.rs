//! Power-scaling: what the posterior would be with the prior or the likelihood raised to a power
//! (Kallioinen, Paananen, Bürkner and Vehtari 2023).
//!
//! With a part exp(l) raised to the power a, the derivative of any posterior mean in ln a is its
//! covariance with l. So the draws of one fit give the rates exactly, with no step to choose.

use drawmill_diagnostics::{Draws, Estimate, Smoothed, pareto_smooth, pareto_threshold};
use drawmill_model::Expr;
use rayon::prelude::*;
use serde::Serialize;

use super::layers::{Line, lines};
use super::{Quantity, pile};
use crate::{Error, Posterior};

/// For a normal posterior, this sensitivity is about the 0.05 of the paper's own distance.
pub(super) const THRESHOLD: f64 = 1.0 / 3.0;
/// A sensitivity is on one side of the threshold only if it is so by this many errors.
const MARGIN: f64 = 2.0;
/// The powers of the prior at which the means are given.
pub(super) const POWERS: [f64; 2] = [0.5, 2.0];
/// More data draw a pile towards its bound at a rate of 1 if the likelihood peaks far beyond it, and
/// of 0.66 if it peaks just there.
const PRESSURE: f64 = 0.75;

/// How each variable responds to the strength of the prior and of the likelihood.
///
/// It prints as a table and its findings; `{:#}` leaves no row out.
#[derive(Clone, Debug, Serialize)]
pub struct PowerScaling {
    /// The parameters, the derived quantities of up to 100 entries, and the generated scalars.
    pub variables: Vec<VariableSensitivity>,
    /// The lines of the prior that were scaled.
    pub scaled: Vec<String>,
    /// The lines that were left alone, as layers of a hierarchy.
    pub layers: Vec<String>,
    /// The Pareto k of the weights for the prior's powers 1/2 and 2.
    pub pareto_k: [f64; 2],
    /// What was found, in sentences.
    pub findings: Vec<String>,
    /// Whether the draws passed their verdict.
    pub trustworthy: bool,
}

/// How one scalar responds.
#[derive(Clone, Debug, Serialize)]
pub struct VariableSensitivity {
    /// Its name, such as `effect[2]`.
    pub name: String,
    /// Its name by the data's labels, such as `effect[Oslo]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Its posterior mean.
    pub mean: Estimate,
    /// Its mean with the prior raised to the powers 1/2 and 2; NaN where the Pareto k is too high.
    pub scaled_means: [Estimate; 2],
    /// Its response to the prior.
    pub prior: Response,
    /// Its response to the likelihood.
    pub likelihood: Response,
    /// What the two say together.
    pub diagnosis: Diagnosis,
    /// The end that its draws pile up on, if the diagnosis is [`Diagnosis::AgainstBound`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<f64>,
}

/// The rates at which a posterior changes with the logarithm of a power, at the power 1.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Response {
    /// That of the mean, in posterior standard deviations.
    pub shift: Estimate,
    /// That of the logarithm of the standard deviation. It is -1/2 for a part that alone decides.
    pub stretch: Estimate,
    /// The root of the sum of their squares.
    pub sensitivity: Estimate,
}

/// What the responses to the prior and to the likelihood say together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Diagnosis {
    /// The prior's sensitivity is not clearly above the threshold.
    Insensitive,
    /// Both matter, so they pull in different directions.
    Conflict,
    /// The prior matters and the likelihood does not.
    StrongPrior,
    /// The prior matters, and the draws are too few to say whether the likelihood does.
    PriorMatters,
    /// The data press the posterior against an end of the prior's support.
    AgainstBound,
}

/// A number for each draw, with the chains end to end.
struct Series {
    values: Vec<f64>,
    chains: usize,
}

/// What every variable is compared with.
struct Parts {
    /// The logarithms of the prior and of the likelihood, less their means.
    centred: [Vec<f64>; 2],
    /// The weights for each of the powers, if they can be relied on.
    weights: [Option<Vec<f64>>; 2],
}

impl Posterior {
    /// Finds which variables depend on the strength of the prior, from these draws alone.
    ///
    /// Only the top level of a hierarchical prior is scaled.
    ///
    /// # Errors
    ///
    /// The draws have no model, or its prior cannot be told from its likelihood.
    pub fn power_scaling(&self) -> Result<PowerScaling, Error> {
        let (model, positions) = (self.model()?, self.positions()?);
        let split = model.split()?;
        let draws =
            (positions.iter()).flat_map(|chain| chain.chunks_exact(model.dimension().max(1)));
        let draws: Vec<&[f64]> = draws.collect();
        let cause = "there are no draws of parameters, so no prior can be scaled";
        let first = draws.first().ok_or_else(|| Error::NoAnswer(cause.into()))?;
        let lines = lines(model, &split, first)?.into_iter();
        let (layers, scaled): (Vec<Line>, Vec<Line>) = lines.partition(|line| line.is_layer);
        let prior: Expr = scaled.iter().map(|line| line.log_density.clone()).sum();

        let executor = model.compile(&[prior, split.log_likelihood()])?;
        let evaluate = |executor: &mut drawmill_model::Executor, draw: &&[f64]| {
            let outputs = executor.run(draw);
            (outputs[0], outputs[1])
        };
        let logarithms: (Vec<f64>, Vec<f64>) =
            draws.par_iter().map_with(executor, evaluate).unzip();
        let (parts, pareto_k) = Parts::new(logarithms.into())?;
        let respond = |names| parts.variable(self, self.quantity(names)?);
        let labels = |lines: Vec<Line>| lines.iter().map(|line| line.label.to_string()).collect();
        let mut scaling = PowerScaling {
            variables: (self.headline_names().into_par_iter().filter_map(respond)).collect(),
            scaled: labels(scaled),
            layers: labels(layers),
            pareto_k,
            findings: Vec::new(),
            trustworthy: self.verdict().passed(),
        };
        scaling.findings = scaling.find();
        Ok(scaling)
    }
}

impl PowerScaling {
    /// The row of the scalar with this name or label.
    pub fn get(&self, name: &str) -> Option<&VariableSensitivity> {
        (self.variables.iter()).find(|row| row.name == name || row.label.as_deref() == Some(name))
    }
}

impl Parts {
    fn new(logarithms: [Vec<f64>; 2]) -> Result<(Self, [f64; 2]), Error> {
        let centred = logarithms.map(|values| {
            // Starting from a value keeps a constant exactly constant.
            let deviations = values.iter().map(|value| value - values[0]);
            let mean = deviations.clone().sum::<f64>() / values.len() as f64;
            deviations
                .map(|deviation| deviation - mean)
                .collect::<Vec<f64>>()
        });
        let [weaker, stronger] = POWERS.map(|power| {
            let ratios: Vec<f64> = centred[0].iter().map(|log| (power - 1.0) * log).collect();
            pareto_smooth(&ratios, 1.0)
        });
        let smoothed = [weaker?, stronger?];
        let pareto_k = smoothed.each_ref().map(|smoothed| smoothed.k);
        let threshold = pareto_threshold(centred[0].len());
        let weights =
            smoothed.map(|Smoothed { weights, k, .. }| (k <= threshold).then_some(weights));
        Ok((Self { centred, weights }, pareto_k))
    }

    fn variable(&self, posterior: &Posterior, quantity: Quantity) -> Option<VariableSensitivity> {
        let Quantity { name, label, draws } = quantity;
        let (mean, sd) = (draws.mean(), draws.sd().estimate);
        let chains = posterior.chains(&name).ok()?;
        let standardise = |value: &f64| (value - mean.estimate) / sd;
        let scores = Series {
            values: chains.iter().copied().flatten().map(standardise).collect(),
            chains: chains.len(),
        };
        let [prior, likelihood] = self.centred.each_ref().map(|part| scores.response(part));
        let scaled_mean = |weights: &Option<Vec<f64>>| {
            let score = weights
                .as_ref()
                .map_or(UNDEFINED, |own| scores.reweighted(own));
            Estimate {
                estimate: mean.estimate + sd * score.estimate,
                mcse: sd * score.mcse,
            }
        };
        let is_pressed = |&(_, side): &(f64, f64)| {
            side * likelihood.shift.estimate > PRESSURE
                && side * likelihood.shift.estimate > 2.0 * MARGIN * likelihood.shift.mcse
        };
        let bound = pile(&draws).filter(is_pressed).map(|(end, _)| end);
        Some(VariableSensitivity {
            name,
            label,
            mean,
            scaled_means: self.weights.each_ref().map(scaled_mean),
            prior,
            likelihood,
            diagnosis: bound
                .map_or_else(|| diagnose(prior, likelihood), |_| Diagnosis::AgainstBound),
            bound,
        })
    }
}

const UNDEFINED: Estimate = Estimate {
    estimate: f64::NAN,
    mcse: f64::NAN,
};

fn diagnose(prior: Response, likelihood: Response) -> Diagnosis {
    let excess = |response: Response| {
        let Estimate { estimate, mcse } = response.sensitivity;
        (estimate - THRESHOLD) / mcse
    };
    match excess(likelihood) {
        _ if !(excess(prior) > MARGIN) => Diagnosis::Insensitive,
        errors if errors > MARGIN => Diagnosis::Conflict,
        errors if errors < -MARGIN => Diagnosis::StrongPrior,
        _ => Diagnosis::PriorMatters,
    }
}

impl Series {
    /// The response of these standard scores to the power of a part with the `centred` logarithms.
    /// Each error is that of the mean of the estimate's influence function.
    fn response(&self, centred: &[f64]) -> Response {
        let pairs = || {
            self.values
                .iter()
                .zip(centred)
                .map(|(&score, &log)| (score, log))
        };
        let excess = |score: f64| 0.5 * (score * score - 1.0);
        let count = self.values.len() as f64;
        let shift = pairs().map(|(score, log)| score * log).sum::<f64>() / count;
        let stretch = pairs().map(|(score, log)| excess(score) * log).sum::<f64>() / count;
        let with_error = |estimate: f64, [of_shift, of_stretch]: [f64; 2]| {
            let influence = |(score, log): (f64, f64)| {
                of_shift * (score * log - shift * excess(score))
                    + of_stretch * (excess(score) * (log - 2.0 * stretch) - shift * score)
            };
            let mcse = self.error_of_mean(pairs().map(influence).collect());
            Estimate { estimate, mcse }
        };
        let size = libm::hypot(shift, stretch);
        let direction = [shift, stretch].map(|rate| rate / size.max(f64::MIN_POSITIVE));
        Response {
            shift: with_error(shift, [1.0, 0.0]),
            stretch: with_error(stretch, [0.0, 1.0]),
            sensitivity: with_error(size, direction),
        }
    }

    /// The mean under `weights` that sum to one.
    fn reweighted(&self, weights: &[f64]) -> Estimate {
        let pairs = || self.values.iter().zip(weights);
        let estimate: f64 = pairs().map(|(value, weight)| value * weight).sum();
        let count = weights.len() as f64;
        let influence = pairs().map(|(value, weight)| count * weight * (value - estimate));
        let mcse = self.error_of_mean(influence.collect());
        Estimate { estimate, mcse }
    }

    fn error_of_mean(&self, values: Vec<f64>) -> f64 {
        if values.iter().all(|&value| value == 0.0) {
            return 0.0;
        }
        let chains: Vec<&[f64]> = values.chunks_exact(values.len() / self.chains).collect();
        Draws::new(&chains).map_or(f64::NAN, |draws| draws.mean().mcse)
    }
}
