//! Faults that leave the draws right, and that only an estimate made from them shows.

use drawmill::exact::{self, NormalNormal};
use drawmill::prelude::*;

use super::{Level, MEASUREMENTS, failures};
use crate::estimates::{Bias, Study, Truth};

#[test]
fn a_dropped_constant_is_caught_by_the_evidence() {
    let truth = NormalNormal::new(exact::Normal::new(8.0, 3.0).unwrap(), 2.0, &MEASUREMENTS);
    let truth = Truth::new(
        "log evidence",
        truth.unwrap().log_evidence(),
        Bias::Logarithm,
    );
    let with_constant = |constant: f64| {
        let model = Model::build(|m| {
            let scores = (m.param("mu", Normal::new(8, 3)) - MEASUREMENTS) / 2.0;
            m.log_likelihood("y", -0.5 * scores.square() - 2f64.ln() + constant);
        });
        let model = model.unwrap();
        let study = Study {
            fits: 20,
            level: Level::STRICT,
            seed: 1,
        };
        failures(study.compare([truth], |seed| {
            Ok([drawmill::evidence(&model, seed)?.log_evidence])
        }))
    };
    assert!(with_constant(-0.5 * std::f64::consts::TAU.ln()).is_empty());
    assert_eq!(with_constant(0.0), ["average", "coverage"]);
}
