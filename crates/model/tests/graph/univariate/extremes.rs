//! Inputs on which naive formulas fail, with values from 80-digit arithmetic.

use drawmill_model::distributions::*;
use drawmill_model::{Distribution, Expr};

use super::assert_relative;
use crate::compiled;

/// A function of one argument, a value of it, and the result with its slope where that is known.
type Case = (fn(&Expr) -> Expr, f64, f64, Option<f64>);

fn at(law: impl Distribution, x: f64) -> Expr {
    law.log_density(&x.into())
}

const CASES: &[Case] = &[
    (|p| at(Binomial::new(5, p), 0.0), 0.0, 0.0, Some(-5.0)),
    (|rate| at(Poisson::new(rate), 0.0), 0.0, 0.0, Some(-1.0)),
    (
        |phi| at(NegBinomial2::new(3, phi), 7.0),
        1e16,
        -3.834875340388646,
        None,
    ),
    (
        |phi| at(NegBinomial2::new(3, phi), 7.0),
        1e6,
        -3.834870840411646,
        None,
    ),
    (
        |phi| at(NegBinomial2Log::new(3f64.ln(), phi), 7.0),
        1e16,
        -3.834875340388646,
        None,
    ),
    (
        |phi| at(NegBinomial2::new(10, phi), 200.0),
        2e5,
        -412.6252514191971,
        None,
    ),
    (|n| n.ln_choose(3), 1e15, 101.824569715504, None),
    (
        |rate| at(Poisson::new(rate), 1e15),
        1e15,
        -18.18832673066002,
        Some(0.0),
    ),
    (
        |p| at(Binomial::new(1e12, p), 5e11),
        0.5,
        -14.04130191060925,
        Some(0.0),
    ),
    (
        |shape| at(BetaBinomial::new(10, shape, shape), 3.0),
        1e17,
        -2.143980062817407,
        None,
    ),
    (
        |nu| at(StudentT::new(nu, 0, 1), 2.0),
        1e8,
        -2.918938515704673,
        None,
    ),
    (
        |x| StudentT::new(3, 0, 1).log_density(x),
        1e200,
        -1840.871738667524,
        Some(-4e-200),
    ),
    (
        |x| StudentT::new(1, 0, 1).log_cdf(x),
        -1e10,
        -24.17058081578986,
        Some(1e-10),
    ),
    (
        |x| Normal::new(0, 1).log_cdf(x),
        -45.0,
        -1017.226094241952,
        None,
    ),
    (
        |x| Normal::new(0, 1).log_ccdf(x),
        10.0,
        -53.23128515051247,
        None,
    ),
    (
        |x| Normal::new(0, 1).log_cdf(x),
        10.0,
        -7.619853024160526e-24,
        None,
    ),
    (
        |rate| at(Exponential::new(rate).truncate(1, 3), 1.5),
        1.0,
        -0.3545865421311409,
        Some(0.1869647145006688),
    ),
    (
        |mean| at(Normal::new(mean, 1).truncate(12, 13), 12.5),
        0.0,
        -3.633262088215372,
        None,
    ),
    (
        |eta| at(BernoulliLogit::new(eta), 1.0),
        30.0,
        -9.357622968839737e-14,
        Some(9.357622968839299e-14),
    ),
    (
        |eta| at(BinomialLogit::new(1, eta), 1.0),
        30.0,
        -9.357622968839737e-14,
        Some(9.357622968839299e-14),
    ),
    (
        |x| Gamma::new(100, 1e-4).log_density(x),
        1e6,
        -12.43269732873054,
        None,
    ),
];

#[test]
fn extreme_inputs_keep_their_digits_as_data_and_as_parameters() {
    for &(function, input, value, slope) in CASES {
        println!("{input} gives {value}");
        let got = compiled(&function, &[input]);
        assert_relative(got[0], value, 1e-13);
        assert_relative(function(&input.into()).value().unwrap(), value, 1e-13);
        if let Some(slope) = slope {
            assert_relative(got[1], slope, 1e-13);
        }
    }
}

#[test]
fn a_probability_given_by_its_log_odds_keeps_the_digits_that_it_rounds_away() {
    let got = compiled(&|eta| at(Bernoulli::new(eta.inv_logit()), 1.0), &[30.0]);
    assert_relative(got[0], -9.357622968839737e-14, 1e-13);
}

#[test]
fn an_outcome_that_the_arguments_rule_out_has_no_density() {
    let ruled_out = [
        at(Binomial::new(5, 1), 4.0),
        at(Uniform::new(0, 1), 2.0),
        at(LogNormal::new(0, 1), 0.0),
        at(Pareto::new(2, 1), 1.0),
    ];
    assert_eq!(
        Expr::concat(ruled_out).values().unwrap(),
        [f64::NEG_INFINITY; 4]
    );
}

#[test]
fn impossible_data_are_refused_with_their_row() {
    let refusal = |law: &dyn Distribution, data: [f64; 2]| {
        law.log_density(&data.into()).error().unwrap().to_string()
    };
    let counts = "but must be a whole number, at least 0";
    assert_eq!(
        refusal(&Poisson::new(1), [2.0, 2.5]),
        format!("the outcome of poisson is 2.5 in row 2, {counts}")
    );
    assert_eq!(
        refusal(&Poisson::new(1), [2.0, -1.0]),
        format!("the outcome of poisson is -1 in row 2, {counts}")
    );
    assert!(refusal(&Binomial::new(3, 0.5), [2.0, 4.0]).contains("in row 2"));
    assert!(
        refusal(&Normal::new(0, 1).truncate(0, 1), [0.5, 2.0])
            .contains("is 2 in row 2, but must be from 0 to 1")
    );
}
