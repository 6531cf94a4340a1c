//! Constants that cancel when a prior is normalised, although they may be the likelihood's.

use drawmill_diagnostics::{Estimate, Problem, Verdict};
use drawmill_math::special::ln_gamma;
use drawmill_model::{Caveat, Constraint, Model, Parameter, Split, Term, TermKind};

use super::{labels, unclear};
use crate::Error;
use crate::prior::plan::{Plan, element_len};

/// A prior whose log integral is this near 0, beyond so many errors, was normalised as written.
const NORMALISED: (f64, f64) = (1e-5, 5.0);

/// What is to be said of dividing the prior by its integral, whose logarithm is `log_mass`.
///
/// # Errors
///
/// That would cancel a constant which the likelihood may need.
pub(crate) fn judge_constant(model: &Model, log_mass: Estimate) -> Result<Verdict, Error> {
    let mut verdict = Verdict::default();
    let is_near =
        |to: f64| (log_mass.estimate - to).abs() <= NORMALISED.0 + NORMALISED.1 * log_mass.mcse;
    // brms normalises every part of a prior but an ordering.
    let orders: f64 = model.parts().parameters.iter().map(log_orders).sum();
    if is_near(0.0) || is_near(-orders) {
        return Ok(verdict);
    }
    let Split { prior, likelihood } = model.split()?;
    let constants = |caveat| {
        let is_added =
            |&label: &&str| (prior.iter()).any(|term| &*term.label == label && !term.is_wall());
        labels(model, caveat).filter(is_added)
    };
    let is_hand_written = |term: &&Term| term.kind != TermKind::Guard && term.statement.is_none();
    let may_lack_one = likelihood.iter().any(is_hand_written);
    let plain = constants(Caveat::Constant).filter(|_| may_lack_one);
    if let Some(label) = constants(Caveat::PossibleJacobian).chain(plain).next() {
        let cause = "its constant may be the Jacobian of a transformed outcome, or one that a \
            density of data lacks; if so, add it in the statement of that density, as `target += \
            name_lpdf(...) + constant`, and else remove it, since the prior is normalised for you";
        return Err(unclear(label, cause));
    }
    let cancelled = |label| {
        Problem::other(
            format!("The constant in {label} was taken for the prior's, and cancels."),
            "If it is the likelihood's, add it in the statement of that density.",
        )
    };
    (verdict.notes).extend(constants(Caveat::Constant).map(cancelled));
    if likelihood.is_empty() && Plan::new(model, &model.prior_terms()?).is_none() {
        verdict.problems.push(Problem::other(
            "No statement is a density of data, so all were taken for the prior and normalised, \
             which makes the log evidence 0 whatever they say.",
            "State the likelihood as `y ~ name(...)` or `target += name_lpdf(y | ...)`.",
        ));
    }
    Ok(verdict)
}

/// The log of the number of orders that a parameter's constraint picks one of.
fn log_orders(parameter: &Parameter) -> f64 {
    match parameter.constraint {
        Constraint::Ordered | Constraint::PositiveOrdered if !parameter.free.is_empty() => {
            let len = element_len(parameter);
            (parameter.free.len() / len) as f64 * ln_gamma(len as f64 + 1.0)
        }
        _ => 0.0,
    }
}
