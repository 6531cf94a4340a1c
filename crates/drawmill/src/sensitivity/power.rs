//! Power-scaling: what the posterior would be with the prior or the likelihood raised to a power
//! (Kallioinen, Paananen, Bürkner and Vehtari 2023).

use std::collections::HashMap;

use drawmill_diagnostics::{Estimate, Smoothed, pareto_smooth, pareto_threshold};
use drawmill_model::Expr;
use rayon::prelude::*;
use serde::Serialize;

use super::layers::{Line, lines};
use super::response::{Diagnosis, Response, Series, diagnose, presses};
use super::tails::{FixedPrior, fixed_priors};
use super::{Quantity, pile};
use crate::{Error, Posterior};

/// The powers of the prior at which the means are given.
pub(super) const POWERS: [f64; 2] = [0.5, 2.0];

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

/// What every variable is compared with.
struct Parts {
    /// The logarithms of the prior and of the likelihood, less their means.
    centred: [Vec<f64>; 2],
    /// The weights for each of the powers, if they can be relied on.
    weights: [Option<Vec<f64>>; 2],
    priors: HashMap<String, FixedPrior>,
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
        let (parts, pareto_k) = Parts::new(logarithms.into(), fixed_priors(model)?)?;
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
        // Data that pull against a prior move what hangs from it too, however much they say of that.
        if (scaling.variables.iter()).any(|row| row.diagnosis == Diagnosis::Conflict) {
            let is_dragged = |row: &&mut VariableSensitivity| {
                row.diagnosis == Diagnosis::StrongPrior && !parts.priors.contains_key(&row.name)
            };
            let dragged = scaling.variables.iter_mut().filter(is_dragged);
            dragged.for_each(|row| row.diagnosis = Diagnosis::PriorMatters);
        }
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
    fn new(
        logarithms: [Vec<f64>; 2],
        priors: HashMap<String, FixedPrior>,
    ) -> Result<(Self, [f64; 2]), Error> {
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
        Ok((
            Self {
                centred,
                weights,
                priors,
            },
            pareto_k,
        ))
    }

    fn variable(&self, posterior: &Posterior, quantity: Quantity) -> Option<VariableSensitivity> {
        let Quantity { name, label, draws } = quantity;
        let chains = posterior.chains(&name).ok()?;
        let series = Series::new(&chains);
        let scores = series.scores();
        let [prior, likelihood] = self.centred.each_ref().map(|part| scores.response(part));
        let scaled_mean = |weights: &Option<Vec<f64>>| {
            weights
                .as_ref()
                .map_or(Estimate::UNDEFINED, |it| series.reweighted(it))
        };
        let is_pressed = |&(_, side): &(f64, f64)| presses(likelihood, side);
        let bound = pile(&draws).filter(is_pressed).map(|(end, _)| end);
        let measured = || self.priors.get(&name)?.disagreement(&series.values);
        let diagnosis = match bound {
            Some(_) => Diagnosis::AgainstBound,
            None => diagnose(prior, likelihood, measured),
        };
        Some(VariableSensitivity {
            name,
            label,
            mean: draws.mean(),
            scaled_means: self.weights.each_ref().map(scaled_mean),
            prior,
            likelihood,
            diagnosis,
            bound,
        })
    }
}
