//! Inputs on which naive formulas fail, with values from 80-digit arithmetic.

use std::f64::consts::{FRAC_2_PI, LN_2};

use drawmill_model::distributions::*;
use drawmill_model::{Distribution, Expr};

use super::{assert_draws_follow, assert_relative};
use crate::compiled;

/// A function of one argument, a value of it, and the result with its slope where that is known.
type Case = (fn(&Expr) -> Expr, f64, f64, Option<f64>);

fn at(law: impl Distribution, x: f64) -> Expr {
    law.log_density(&x.into())
}

#[rustfmt::skip]
const CASES: &[Case] = &[
    (|p| at(Binomial::new(5, p), 0.0), 0.0, 0.0, Some(-5.0)),
    (|rate| at(Poisson::new(rate), 0.0), 0.0, 0.0, Some(-1.0)),
    (|phi| at(NegBinomial2::new(3, phi), 7.0), 1e16, -3.834875340388646, None),
    (|phi| at(NegBinomial2::new(3, phi), 7.0), 1e6, -3.834870840411646, None),
    (|phi| at(NegBinomial2Log::new(3f64.ln(), phi), 7.0), 1e16, -3.834875340388646, None),
    (|phi| at(NegBinomial2::new(10, phi), 200.0), 2e5, -412.6252514191971, None),
    (|n| n.ln_choose(3), 1e15, 101.824569715504, None),
    (|rate| at(Poisson::new(rate), 1e15), 1e15, -18.18832673066002, Some(0.0)),
    (|p| at(Binomial::new(1e12, p), 5e11), 0.5, -14.04130191060925, Some(0.0)),
    (|shape| at(BetaBinomial::new(10, shape, shape), 3.0), 1e17, -2.143980062817407, None),
    (|nu| at(StudentT::new(nu, 0, 1), 2.0), 1e8, -2.918938515704673, None),
    (|x| StudentT::new(3, 0, 1).log_density(x), 1e200, -1840.871738667524, Some(-4e-200)),
    (|x| StudentT::new(1, 0, 1).log_cdf(x), -1e10, -24.17058081578986, Some(1e-10)),
    (|x| Normal::new(0, 1).log_cdf(x), -45.0, -1017.226094241952, None),
    (|x| Normal::new(0, 1).log_ccdf(x), 10.0, -53.23128515051247, None),
    (|x| Normal::new(0, 1).log_cdf(x), 10.0, -7.619853024160526e-24, None),
    (|rate| at(Exponential::new(rate).truncate(1, 3), 1.5), 1.0, -0.3545865421311409, Some(0.1869647145006688)),
    (|mean| at(Normal::new(mean, 1).truncate(12, 13), 12.5), 0.0, -3.633262088215372, None),
    (|eta| at(BernoulliLogit::new(eta), 1.0), 30.0, -9.357622968839737e-14, Some(9.357622968839299e-14)),
    (|eta| at(BinomialLogit::new(1, eta), 1.0), 30.0, -9.357622968839737e-14, Some(9.357622968839299e-14)),
    (|x| Gamma::new(100, 1e-4).log_density(x), 1e6, -12.43269732873054, None),
    (|x| at(NegBinomial2::new(1e12, x), 1e12), 1e14, -14.739424256595614, None),
    (|x| at(Binomial::new(1e15, x), 3.0), 2e-15, -1.712317927548218, None),
    (|x| at(BinomialLogit::new(1e12, x), 5e11), 0.0, -14.04130191060925, None),
    (|x| at(BetaBinomial::new(1e15, x, 3), 3e14), 2.0, -33.97119243732609, None),
    (|x| at(BetaBinomial::new(1e12, x, x), 5e11), 1e12, -14.244034464663375, None),
    (|x| at(Hypergeometric::new(1e12, 1e12, 1e12), 5e11) + x, 0.0, -13.694728320329403, None),
    (|x| at(Gamma::new(x, x), 1.0), 1e15, 16.350449664250668, None),
    (|x| at(InvGamma::new(x, x), 1.0), 1e15, 16.350449664250668, None),
    (|x| at(Beta::new(x, x), 0.5), 1e15, 17.39017043509059, None),
    (|x| at(Normal::new(x, 1).truncate(-13, -12), -12.5), 0.0, -3.633262088215372, None),
    (|x| at(Poisson::new(x).truncate(1, f64::INFINITY), 2.0), 3.0, -1.4448534222810243, None),
    (|x| Cauchy::new(0, 1).log_cdf(x), -1e10, -24.17058081578986, None),
    (|x| Gumbel::new(0, 1).log_ccdf(x), 900.0, -900.0, None),
    (|x| Weibull::new(5, 1).log_cdf(x), 1e-200, -2302.5850929940457, None),
    (|x| Uniform::new(0, 1).log_ccdf(x), 1e-20, -1e-20, None),
    (|x| ExpModNormal::new(0, 1, 1).log_cdf(x), -40.0, -808.3232158030489, None),
    (|x| Poisson::new(x).log_ccdf(&300.into()), 2.0, -1213.9690144652232, None),
    (|x| StudentT::new(1, x, 1).log_ccdf(&0.into()), 0.0, -LN_2, Some(FRAC_2_PI)),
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
        at(InvGamma::new(2, 1), 0.0),
        at(Frechet::new(2, 1), 0.0),
        at(LogLogistic::new(1, 2), 0.0),
        at(LogitNormal::new(0, 1), 0.0),
        at(BinomialLogit::new(5, f64::INFINITY), 2.0),
    ];
    assert_eq!(
        Expr::concat(ruled_out).values().unwrap(),
        [f64::NEG_INFINITY; 9]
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

#[test]
fn arguments_that_do_not_fit_together_are_refused() {
    let refusal = |result: Expr| result.error().unwrap().to_string();
    assert_eq!(
        refusal(at(Hypergeometric::new(9, 3, 4), 2.0)),
        "the population of hypergeometric less its draws is -2, but must be at least 0"
    );
    assert_eq!(
        refusal(at(BetaProportion::new(0, 4), 0.2)),
        "the mean of beta_proportion is 0, but must be positive and finite"
    );
}

#[test]
fn a_summed_cdf_past_its_limit_is_refused() {
    assert_eq!(
        BetaBinomial::new(1e12, 1, 1)
            .log_cdf(&5.into())
            .error()
            .unwrap()
            .to_string(),
        "the cdf of beta_binomial is a sum of probabilities, so it is limited to 10000000 terms over all rows"
    );
}

#[test]
fn draws_follow_the_cdf_at_huge_and_tiny_arguments() {
    let laws = [
        Poisson::new(1e15),
        Binomial::new(1e12, 0.3),
        Gamma::new(1e15, 1),
        Gamma::new(0.02, 1),
        Beta::new(1e9, 3e9),
        StudentT::new(1e12, 0, 1),
        VonMises::new(0, 1e9),
        NegBinomial2::new(3, 1e16),
    ];
    for law in laws {
        let cdf = |point: f64| law.log_cdf(&point.into()).exp().value().unwrap();
        assert_draws_follow(&law, cdf);
    }
}
