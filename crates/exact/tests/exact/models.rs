//! Worked examples, and the edges: no data, none or all successes, a million observations.

use drawmill_exact::{
    Beta, BetaBinomial, DirichletMultinomial, Error, Gamma, GammaPoisson, InverseGamma, Law,
    LinearRegression, Normal, NormalInverseGamma, NormalNormal, Quadrature,
};

use crate::{assert_close, assert_within};

const MEASUREMENTS: [f64; 5] = [9.2, 11.7, 10.4, 12.1, 8.9];

fn binomial(a: f64, b: f64, successes: u64, trials: u64) -> BetaBinomial {
    BetaBinomial::new(Beta::new(a, b).unwrap(), successes, trials).unwrap()
}

#[test]
fn placenta_previa_under_a_uniform_prior() {
    let model = binomial(1.0, 1.0, 437, 980);
    let posterior = model.posterior();
    let (interval, hdi) = (
        posterior.interval(0.95).unwrap(),
        posterior.hdi(0.95).unwrap(),
    );
    assert_eq!(posterior.shapes(), [438.0, 544.0]);
    for (actual, expected) in [
        (posterior.mean(), 0.446028513238),
        (posterior.sd(), 0.0158543433182),
        (posterior.median(), 0.445991857902),
        (posterior.mode().unwrap(), 0.445918367347),
        (interval[0], 0.415065492455),
        (interval[1], 0.477199770629),
        (hdi[0][0], 0.414992508125),
        (hdi[0][1], 0.477126121329),
        (posterior.cdf(0.485), 0.992825988561),
        (model.log_evidence(), -6.88857245957),
    ] {
        assert_close(actual, expected);
    }
}

#[test]
fn placenta_previa_under_informative_priors() {
    for (weight, lower, log_evidence) in [
        (2.0, 0.415035209013, -6.88354289454),
        (20.0, 0.416009813012, -5.6872409504),
        (200.0, 0.42423615228, -5.0590145062),
    ] {
        let model = binomial(0.485 * weight, 0.515 * weight, 437, 980);
        assert_close(model.posterior().quantile(0.025), lower);
        assert_close(model.log_evidence(), log_evidence);
    }
}

#[test]
fn placenta_previa_under_a_prior_with_kinks() {
    let likelihood = Beta::new(438.0, 544.0).unwrap();
    let posterior = Quadrature::new(&[0.0, 0.385, 0.485, 0.585, 1.0], move |theta| {
        let prior = 0.5 + (5.0 - 50.0 * (theta - 0.485).abs()).max(0.0);
        (prior / 981.0).ln() + likelihood.log_density(theta)
    });
    let posterior = posterior.unwrap();
    assert_close(posterior.mean(), 0.449519487232);
    assert_close(posterior.cdf(0.485), 0.989406884339);
    assert_close(posterior.log_integral(), -5.62227794463);
}

#[test]
fn ten_successes_in_ten() {
    let model = binomial(1.0, 1.0, 10, 10);
    assert_close(model.predictive(1, 1), 11.0 / 12.0);
    assert_close(binomial(2.0, 2.0, 10, 10).predictive(1, 1), 12.0 / 14.0);
    assert_close(
        (0..=8)
            .map(|successes| model.predictive(successes, 7))
            .sum(),
        1.0,
    );
    let [lower, upper] = model.posterior().hdi(0.95).unwrap()[0];
    assert_close(lower, 0.761595809619);
    assert_eq!((upper, model.posterior().mode()), (1.0, Some(1.0)));
}

#[test]
fn a_uniform_prior_makes_every_count_equally_likely() {
    for (successes, trials) in [
        (0, 0),
        (0, 20),
        (6, 20),
        (0, 1_000_000),
        (300_000, 1_000_000),
        (1_000_000, 1_000_000),
    ] {
        let log_evidence = binomial(1.0, 1.0, successes, trials).log_evidence();
        assert_close(log_evidence, -(trials as f64).ln_1p());
    }
    assert_close(binomial(2.0, 3.0, 6, 20).log_evidence(), -2.537657215173529);
}

#[test]
fn no_successes_in_a_million() {
    let posterior = binomial(1.0, 1.0, 0, 1_000_000).posterior();
    let [lower, upper] = posterior.hdi(0.95).unwrap()[0];
    assert_eq!(lower, 0.0);
    assert_close(upper, -(0.05f64.ln() / 1_000_001.0).exp_m1());
}

#[test]
fn a_normal_mean() {
    let model = NormalNormal::new(Normal::new(8.0, 3.0).unwrap(), 2.0, &MEASUREMENTS).unwrap();
    assert_close(model.posterior().mean(), 10.2591836735);
    assert_close(model.posterior().sd(), 6.0 / 7.0);
    assert_close(model.predictive().sd(), 2.1759351731);
    assert_close(model.log_evidence(), -10.6534466394);
    let single = NormalNormal::new(Normal::STANDARD, 1.0, &[1.5]).unwrap();
    assert_close(single.log_evidence(), -1.828012123484645);
}

#[test]
fn no_data_leaves_the_prior() {
    let prior = Normal::new(8.0, 3.0).unwrap();
    let model = NormalNormal::new(prior, 2.0, &[]).unwrap();
    assert_eq!((model.posterior(), model.log_evidence()), (prior, 0.0));
    let prior = Gamma::new(2.0, 3.0).unwrap();
    let model = GammaPoisson::new(prior, &[]).unwrap();
    assert_eq!((model.posterior(), model.log_evidence()), (prior, 0.0));
}

#[test]
fn a_million_observations_far_from_zero_keep_their_digits() {
    let observations = [1e9 - 1.0, 1e9 + 1.0].repeat(500_000);
    let model = NormalNormal::new(Normal::new(1e9, 1.0).unwrap(), 1.0, &observations).unwrap();
    assert_within(model.posterior().mean(), 1e9, 1e-15);
    assert_close(model.posterior().variance(), 1.0 / 1_000_001.0);
    let expected = -0.5 * (1e6 * std::f64::consts::TAU.ln() + 1e6 + 1_000_001f64.ln());
    assert_close(model.log_evidence(), expected);
}

#[test]
fn poisson_counts() {
    let model = GammaPoisson::new(Gamma::new(2.0, 1.0).unwrap(), &[3, 0, 2]).unwrap();
    assert_eq!(model.posterior(), Gamma::new(7.0, 4.0).unwrap());
    // 6! / (4^7 3! 2!)
    assert_close(model.log_evidence().exp(), 60.0 / 16384.0);
}

#[test]
fn three_categories() {
    let model = DirichletMultinomial::new(&[1.0; 3], &[1, 2, 4]).unwrap();
    assert_eq!(model.concentrations(), [2.0, 3.0, 5.0]);
    assert_eq!(model.marginals()[1].shapes(), [3.0, 7.0]);
    // All 36 ways to share 7 counts among 3 categories are equally likely.
    assert_close(model.log_evidence().exp(), 1.0 / 36.0);
}

#[test]
fn an_unknown_variance_agrees_with_integrating_over_it() {
    let prior = InverseGamma::new(3.0, 4.0).unwrap();
    let model = NormalInverseGamma::new(8.0, 2.0, prior, &MEASUREMENTS).unwrap();
    let given = |variance: f64| {
        let mean = Normal::new(8.0, (variance / 2.0).sqrt()).unwrap();
        NormalNormal::new(mean, variance.sqrt(), &MEASUREMENTS).unwrap()
    };
    let joint = move |variance| prior.log_density(variance) + given(variance).log_evidence();
    let numeric = Quadrature::new(&[0.01, 20.0, 1e3, 1e5], joint).unwrap();
    assert_close(model.log_evidence(), numeric.log_integral());
    assert_close(model.variance().mean(), numeric.mean());
    let below_nine = numeric.expectation(|variance| given(variance).posterior().cdf(9.0));
    assert_close(model.mean().cdf(9.0), below_nine);
    assert_eq!(model.weight(), 7.0);
}

#[test]
fn a_regression_is_centred_on_least_squares() {
    let columns = [&[1.0; 5][..], &[-2.0, -1.0, 0.0, 1.0, 2.0]];
    let model = LinearRegression::new(&columns, &[50.0, 44.0, 50.0, 47.0, 56.0]).unwrap();
    // The residual sum of squares is 56.7, on 3 degrees of freedom.
    assert_close(model.coefficients()[0].mean(), 49.4);
    assert_close(model.coefficients()[1].mean(), 1.5);
    assert_close(model.coefficients()[1].variance(), 5.67);
    assert_close(model.variance().mean(), 56.7);
}

#[test]
fn impossible_input_is_refused_by_name() {
    let message = BetaBinomial::new(Beta::new(1.0, 1.0).unwrap(), 11, 10)
        .unwrap_err()
        .to_string();
    assert_eq!(
        message,
        "the number of successes is 11.0, but must be at most the number of trials"
    );
    assert!(Beta::new(0.0, 1.0).is_err() && Beta::new(1.0, f64::NAN).is_err());
    assert!(NormalNormal::new(Normal::STANDARD, 1.0, &[f64::NAN]).is_err());
    assert!(NormalNormal::new(Normal::STANDARD, -1.0, &[]).is_err());
    let twice = LinearRegression::new(&[&[1.0; 5], &[0.1; 5]], &MEASUREMENTS);
    assert!(matches!(twice, Err(Error::Improper(_))));
}

#[test]
fn leaving_one_out_divides_the_evidence_by_that_of_the_others() {
    fn others<T: Copy>(all: &[T], index: usize) -> Vec<T> {
        [&all[..index], &all[index + 1..]].concat()
    }
    let (normal, values) = (Normal::new(8.0, 3.0).unwrap(), [9.2, 11.7, 10.4, 12.1]);
    let (gamma, counts) = (Gamma::new(2.0, 0.5).unwrap(), [3, 0, 7, 2]);
    let of_values = |values: &[f64]| {
        NormalNormal::new(normal, 2.0, values)
            .unwrap()
            .log_evidence()
    };
    let of_counts = |counts: &[u64]| GammaPoisson::new(gamma, counts).unwrap().log_evidence();
    for index in 0..4 {
        let found = NormalNormal::leave_one_out(normal, 2.0, &values).unwrap()[index];
        assert!((found - of_values(&values) + of_values(&others(&values, index))).abs() < 1e-13);
        let found = GammaPoisson::leave_one_out(gamma, &counts).unwrap()[index];
        assert!((found - of_counts(&counts) + of_counts(&others(&counts, index))).abs() < 1e-13);
    }
}
