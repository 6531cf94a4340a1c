//! Densities whose shapes are hard for samplers.

use drawmill::exact::{self, Law};
use drawmill::prelude::*;

use super::Target;
use crate::Failure;

const UNIT: exact::Normal = exact::Normal::STANDARD;

/// Two normals whose scales are 1e7 apart, with correlation 0.96.
pub(crate) fn correlated_normal() -> Result<Target, Failure> {
    let (small, large, correlation, remainder) = (1e-3, 1e4, 0.96, 0.28);
    let expected = move |narrow: f64| correlation * large * (narrow - 5.0) / small;
    let model = Model::build(|m| {
        let narrow = m.param("narrow", Normal::new(5, small));
        let centre = (narrow - 5.0) * (correlation * large / small);
        let wide = m.param("wide", Normal::new(&centre, remainder * large));
        m.derived("residual", wide - centre);
    })?;
    let target = Target::new(model).starting(move |rng| {
        let narrow = 5.0 + small * UNIT.draw(rng);
        vec![
            narrow,
            expected(narrow) + remainder * large * UNIT.draw(rng),
        ]
    });
    (target.knowing("narrow", exact::Normal::new(5.0, small)?)?)
        .knowing("residual", exact::Normal::new(0.0, remainder * large)?)
}

pub(super) fn student_t() -> Result<Target, Failure> {
    let model = Model::build(|m| {
        m.param("x", StudentT::new(4, 1, 2));
    })?;
    let law = exact::StudentT::new(4.0, 1.0, 2.0)?;
    let target = Target::new(model).starting(move |rng| vec![law.draw(rng)]);
    target.knowing_heavy_tailed("x", law)
}

/// A funnel as written, with half of Neal's spread of log variances so that a walk moves in it.
pub(super) fn funnel() -> Result<Target, Failure> {
    funnel_of(1.5, 2)
}

/// Neal's own funnel, with nine effects.
pub(super) fn mapped_funnel() -> Result<Target, Failure> {
    funnel_of(3.0, 9)?.mapped()
}

fn funnel_of(spread: f64, effects: usize) -> Result<Target, Failure> {
    let law = exact::Normal::new(0.0, spread)?;
    let model = Model::build(|m| {
        let scale = (m.param("log_variance", Normal::new(0, spread)) / 2.0).exp();
        let effects = m.vector("effects", effects, Normal::new(0, &scale));
        m.derived("standardised", effects.at(0) / scale);
    })?;
    let target = Target::new(model).starting(move |rng| {
        let log_variance = law.draw(rng);
        let scale = (log_variance / 2.0).exp();
        let effects = (0..effects).map(|_| scale * UNIT.draw(rng));
        [log_variance].into_iter().chain(effects).collect()
    });
    target
        .knowing("log_variance", law)?
        .knowing("standardised", UNIT)
}
