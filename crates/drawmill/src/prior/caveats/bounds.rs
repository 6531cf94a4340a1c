//! Supports that change with an outcome, under which no other outcome could be imagined.

use drawmill_model::{Caveat, Constraint, Expr, Generator, Model, TermKind};
use drawmill_samplers::standard_normal;
use rand::SeedableRng;

use super::{labels, unclear};
use crate::Error;

/// A constraint is tried at this many random points about the origin, at each of these spreads.
const PROBES: usize = 64;
const SPREADS: [f64; 4] = [1.0, 10.0, 1e3, 1e9];

/// Refuses a bound that is computed from an outcome, and a constraint that such a value can break.
pub(crate) fn check_bounds(model: &Model) -> Result<(), Error> {
    if let Some(label) = labels(model, Caveat::ObservedBound).next() {
        let cause = "it changes with the outcome; give the bound that holds before the data are \
            seen, or pass what is to stay fixed as data of its own";
        return Err(unclear(&format!("the bound of {label}"), cause));
    }
    let cause = "its value changes with the outcome, and can break it; remove it and declare the \
        bounds that hold before the data are seen, or `reject` what the outcome rules out";
    for label in labels(model, Caveat::ObservedValue) {
        let place = format!("the constraint on {label}");
        for term in &model.parts().terms {
            let is_own = term.kind == TermKind::Guard && *term.label == place;
            if is_own && can_reject(model, &term.log_density)? {
                return Err(unclear(&place, cause));
            }
        }
    }
    Ok(())
}

/// Whether a `check` of a constraint is seen to reject a point. Many only restate what the arithmetic
/// ensures, as for a GARCH variance or a softmax.
fn can_reject(model: &Model, check: &Expr) -> Result<bool, Error> {
    let Some([value, bounds @ ..]) = Constraint::checked_by(check) else {
        return Ok(true);
    };
    let mut executor = model.compile(&[check.clone(), value.clone()])?;
    let mut generator = Generator::seed_from_u64(0);
    let mut rejects = |spread: f64| {
        let coordinate = |_| spread * standard_normal(&mut generator);
        let position: Vec<f64> = (0..model.dimension()).map(coordinate).collect();
        let outputs = executor.run(&position);
        let has_overflowed = spread > SPREADS[0] && outputs[1..].iter().any(|it| !it.is_finite());
        outputs[0] != 0.0 && !has_overflowed
    };
    // Far out, rounding alone would break an ordering or a covariance matrix.
    let spreads = &SPREADS[..if bounds.is_empty() { 1 } else { SPREADS.len() }];
    Ok((spreads.iter()).any(|&spread| (0..PROBES).any(|_| rejects(spread))))
}
