use super::Tail::{Lower, Upper};
use super::elementary::{exp_m1_minus_x, ln_1p_minus_x};
use super::gamma::{ln_gamma_1p, stirling_remainder};
use super::polygamma::stirling_remainder_slope;
use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A name in the reference table, the function, and the relative error it is allowed.
type Entry = (&'static str, fn(&[f64]) -> f64, f64);

/// Within a few dozen roundings.
const TIGHT: f64 = 1e-14;
/// The result is the exponential of a number in the hundreds, or a difference that cancels mildly.
const LOOSE: f64 = 1e-12;
/// With shapes of 1e7, rounding the log odds alone moves a far tail this much.
const CONDITIONED: f64 = 3e-11;

#[rustfmt::skip]
const FUNCTIONS: &[Entry] = &[
    ("ln_1p_minus_x", |x| ln_1p_minus_x(x[0]), TIGHT),
    ("exp_m1_minus_x", |x| exp_m1_minus_x(x[0]), TIGHT),
    ("ln_1m_exp", |x| ln_1m_exp(x[0]), TIGHT),
    ("ln_1p_exp", |x| ln_1p_exp(x[0]), TIGHT),
    ("logit", |x| logit(x[0]), TIGHT),
    ("deviance", |x| deviance(x[0], x[1]), TIGHT),
    ("lambert_w0", |x| lambert_w0(x[0]), TIGHT),
    ("lambert_wm1", |x| lambert_wm1(x[0]), TIGHT),
    ("ln_gamma", |x| ln_gamma(x[0]), TIGHT),
    ("ln_gamma_1p", |x| ln_gamma_1p(x[0]), TIGHT),
    ("digamma", |x| digamma(x[0]), TIGHT),
    ("trigamma", |x| trigamma(x[0]), TIGHT),
    ("tetragamma", |x| tetragamma(x[0]), TIGHT),
    ("stirling_remainder", |x| stirling_remainder(x[0]), LOOSE),
    ("stirling_remainder_slope", |x| stirling_remainder_slope(x[0]), LOOSE),
    ("ln_rising", |x| ln_rising(x[0], x[1]), TIGHT),
    ("ln_rising_excess", |x| ln_rising_excess(x[0], x[1]), LOOSE),
    ("digamma_difference", |x| digamma_difference(x[0], x[1]), TIGHT),
    ("ln_beta", |x| ln_beta(x[0], x[1]), TIGHT),
    ("ln_choose", |x| ln_choose(x[0], x[1]), TIGHT),
    ("ln_poisson", |x| ln_poisson(x[0], x[1]), TIGHT),
    ("ln_gamma_lower", |x| ln_gamma_tail(Lower, x[0], x[1]), LOOSE),
    ("ln_gamma_upper", |x| ln_gamma_tail(Upper, x[0], x[1]), LOOSE),
    ("ln_gamma_lower_shape_slope", |x| ln_gamma_tail_shape_slope(Lower, x[0], x[1]), LOOSE),
    ("ln_gamma_upper_shape_slope", |x| ln_gamma_tail_shape_slope(Upper, x[0], x[1]), LOOSE),
    ("ln_gamma_lower_slope", |x| ln_gamma_tail_slope(Lower, x[0], x[1]), LOOSE),
    ("ln_gamma_upper_slope", |x| ln_gamma_tail_slope(Upper, x[0], x[1]), LOOSE),
    ("ln_beta_cdf", |x| ln_beta_cdf(x[0], x[1], x[2]), CONDITIONED),
    ("ln_beta_cdf_a_slope", |x| ln_beta_cdf_shape_slopes(x[0], x[1], x[2])[0], CONDITIONED),
    ("ln_beta_cdf_b_slope", |x| ln_beta_cdf_shape_slopes(x[0], x[1], x[2])[1], CONDITIONED),
    ("ln_beta_cdf_slope", |x| ln_beta_cdf_slope(x[0], x[1], x[2]), CONDITIONED),
    ("normal_cdf", |x| normal_cdf(x[0]), LOOSE),
    ("ln_normal_cdf", |x| ln_normal_cdf(x[0]), LOOSE),
    ("mills_ratio", |x| mills_ratio(x[0]), LOOSE),
    ("ln_mills_ratio", |x| ln_mills_ratio(x[0]), TIGHT),
    ("normal_hazard_excess", |x| normal_hazard_excess(x[0]), LOOSE),
    ("normal_quantile", |x| normal_quantile(x[0]), TIGHT),
    ("normal_quantile_from_ln", |x| normal_quantile_from_ln(x[0]), TIGHT),
    ("owens_t", |x| owens_t(x[0], x[1]), LOOSE),
    ("ln_skew_normal_cdf", |x| ln_skew_normal_cdf(x[0], x[1]), LOOSE),
    ("ln_bessel_i", |x| ln_bessel_i(x[0], x[1]), LOOSE),
    ("ln_bessel_i_scaled", |x| ln_bessel_i_scaled(x[0], x[1]), LOOSE),
    ("bessel_i_ratio", |x| bessel_i_ratio(x[0], x[1]), LOOSE),
    ("ln_bessel_k", |x| ln_bessel_k(x[0], x[1]), TIGHT),
    ("ln_von_mises_cdf", |x| ln_von_mises_cdf(x[0], x[1]), LOOSE),
    ("ln_von_mises_cdf_concentration_slope", |x| ln_von_mises_cdf_concentration_slope(x[0], x[1]), LOOSE),
];

/// The rows of the reference table for one function: its arguments, then its value.
fn rows(name: &str) -> Vec<Vec<f64>> {
    include_str!("reference/table.txt")
        .lines()
        .filter_map(|line| line.strip_prefix(name)?.strip_prefix(' '))
        .map(|numbers| numbers.split(' ').map(|x| x.parse().unwrap()).collect())
        .collect()
}

/// Relative closeness. Subnormal numbers have no relative precision to hold to.
fn is_close(actual: f64, expected: f64, tolerance: f64) -> bool {
    actual == expected
        || (actual - expected).abs() <= (tolerance * expected.abs()).max(f64::MIN_POSITIVE)
}

#[test]
fn every_function_matches_mpmath_in_relative_terms() {
    let mut faults = Vec::new();
    let mut compared = 0;
    for (name, function, tolerance) in FUNCTIONS {
        for row in rows(name) {
            let (&expected, arguments) = row.split_last().unwrap();
            let actual = function(arguments);
            if !is_close(actual, expected, *tolerance) {
                faults.push(format!(
                    "{name}{arguments:?} = {actual:e}, not {expected:e}"
                ));
            }
            compared += 1;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(
        compared,
        include_str!("reference/table.txt").lines().count()
    );
}

#[test]
fn nan_in_any_argument_gives_nan() {
    for (name, function, _) in FUNCTIONS {
        let row = rows(name).pop().unwrap();
        for index in 0..row.len() - 1 {
            let mut arguments = row.clone();
            arguments[index] = f64::NAN;
            assert!(function(&arguments).is_nan(), "{name}{arguments:?}");
        }
    }
}

#[test]
fn every_function_returns_at_the_edges_of_f64_and_no_log_probability_is_positive() {
    let edges = [
        0.0,
        5e-324,
        1e-300,
        1.0,
        1e17,
        1e300,
        f64::MAX,
        f64::INFINITY,
    ];
    let edges: Vec<f64> = edges.iter().flat_map(|&x| [x, -x]).collect();
    for (name, function, _) in FUNCTIONS {
        let is_log_probability = ["_cdf", "_lower", "_upper"]
            .iter()
            .any(|suffix| name.starts_with("ln_") && name.ends_with(suffix));
        for index in 0..edges.len().pow(rows(name)[0].len() as u32 - 1) {
            let arguments = [0, 1, 2].map(|k| edges[index / edges.len().pow(k) % edges.len()]);
            let value = function(&arguments);
            assert!(
                !(is_log_probability && value > 1e-13),
                "{name}{arguments:?} = {value}"
            );
        }
    }
}

#[test]
fn the_ends_of_each_domain_give_the_limits() {
    assert_eq!([gamma_p(2.0, 0.0), gamma_q(2.0, 0.0)], [0.0, 1.0]);
    assert_eq!(gamma_p(2.0, f64::INFINITY), 1.0);
    assert_eq!(
        [inc_beta(2.0, 3.0, 0.0), inc_beta(2.0, 3.0, 1.0)],
        [0.0, 1.0]
    );
    assert_eq!(
        [inv_inc_beta(2.0, 3.0, 0.0), inv_inc_beta(2.0, 3.0, 1.0)],
        [0.0, 1.0]
    );
    assert_eq!(
        [normal_quantile(0.0), inv_erfc(0.0)],
        [f64::NEG_INFINITY, f64::INFINITY]
    );
    assert_eq!(ln_normal_cdf(f64::NEG_INFINITY), f64::NEG_INFINITY);
    assert_eq!(
        ln_add_exp(f64::NEG_INFINITY, f64::NEG_INFINITY),
        f64::NEG_INFINITY
    );
    assert_eq!(
        [ln_choose(5.0, 5.0), ln_choose(5.0, 6.0)],
        [0.0, f64::NEG_INFINITY]
    );
    assert_eq!(lambert_w0(-libm::exp(-1.0)), -1.0);
    assert!(lambert_w0(-0.37).is_nan() && lambert_wm1(0.1).is_nan() && digamma(-2.0).is_nan());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn the_beta_quantile_inverts_the_cdf(ln_a in -6.0..12.0, ln_b in -6.0..12.0, ln_p in -200.0..-0.01) {
        let (a, b) = (libm::exp(ln_a), libm::exp(ln_b));
        let log_odds = beta_log_odds_quantile(a, b, libm::exp(ln_p));
        prop_assert!(is_close(ln_beta_cdf(a, b, log_odds), ln_p, 1e-10));
    }

    #[test]
    fn a_unit_of_shape_adds_one_poisson_term_to_the_upper_gamma_tail(ln_shape in -8.0..12.0, spread in -5.0..5.0) {
        let shape = (1.0 + libm::exp(ln_shape)) - 1.0;
        let x = (shape + 1.0) * libm::exp(spread / libm::sqrt(shape + 1.0));
        let summed = ln_add_exp(ln_gamma_tail(Upper, shape, x), ln_poisson(shape, x));
        let direct = ln_gamma_tail(Upper, shape + 1.0, x);
        prop_assert!((summed - direct).abs() < 1e-13 * direct.abs().max(1.0));
    }

    #[test]
    fn the_normal_quantile_inverts_the_log_cdf(x in -60.0..30.0) {
        prop_assert!((normal_quantile_from_ln(ln_normal_cdf(x)) - x).abs() < 1e-13);
    }
}
