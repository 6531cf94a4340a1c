//! The eight schools of Rubin (1981), "Estimation in parallel randomized experiments".

use drawmill::model::ModelError;
use drawmill::prelude::*;

/// The estimated effect of coaching in each school.
pub const SCHOOL_EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
/// The standard errors of those estimates.
pub const SCHOOL_ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

/// The hierarchical model in its non-centred form.
pub fn eight_schools() -> Result<Model, ModelError> {
    Model::build(|m| {
        let mu = m.param("mu", Normal::new(0, 5));
        let tau = m.param("tau", (Cauchy::new(0, 5), Constraint::at_least(0)));
        let offsets = m.vector("offset", SCHOOL_EFFECTS.len(), Normal::new(0, 1));
        m.observe(
            "y",
            Normal::new(mu + tau * offsets, SCHOOL_ERRORS),
            SCHOOL_EFFECTS,
        );
    })
}
