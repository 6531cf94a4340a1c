//! Models stated in Rust, against their known answers.

use drawmill::model::Builder;
use drawmill::prelude::*;
use drawmill::{Fit, check_gradient};

use crate::assert_near;

fn fit(describe: impl FnOnce(&mut Builder)) -> Fit {
    let model = Model::build(describe).unwrap();
    let position: Vec<f64> = (0..model.dimension())
        .map(|index| 0.3 - 0.1 * index as f64)
        .collect();
    check_gradient(&mut model.density(), &position).unwrap();
    let fit = drawmill::sample(&model).seed(1).run().unwrap();
    assert!(fit.passed(), "{}", fit.summary());
    fit
}

#[track_caller]
fn assert_mean(fit: &Fit, name: &str, exact: f64) {
    assert_near(fit.draws(name).unwrap().mean(), exact);
}

fn mistake(describe: impl FnOnce(&mut Builder)) -> String {
    Model::build(describe).unwrap_err().to_string()
}

#[test]
fn a_prior_of_any_shape_is_a_flat_one_and_a_term() {
    let fit = fit(|m| {
        let theta = m.param("theta", Constraint::between(0, 1));
        m.log_prior(
            "tent",
            (0.5 + (5.0 - 50.0 * (&theta - 0.485).abs()).max(0)).ln(),
        );
        m.observe("girls", Binomial::new(980, theta), 437);
    });
    assert_mean(&fit, "theta", 0.449519487232);
    assert_near(
        fit.probability(|draw| draw["theta"] < 0.485).unwrap(),
        0.989406884339,
    );
}

#[test]
fn a_regression_on_a_matrix_with_a_derived_scale_has_its_known_posterior() {
    let design = Matrix::new(5, 2, [1, 1, 1, 1, 1, -2, -1, 0, 1, 2]);
    let fit = fit(|m| {
        let beta = m.param("beta", Normal::new([48.8, 0.0], [0.5, 0.2]));
        let log_sigma = m.param("log_sigma", Constraint::Real);
        let sigma = m.derived("sigma", log_sigma.exp());
        m.log_likelihood(
            "girls",
            Normal::new(&design * beta, sigma).log_density(&[50, 44, 50, 47, 56].into()),
        );
    });
    assert_mean(&fit, "beta[1]", 48.8420005246);
    assert_near(fit.draws("beta[2]").unwrap().sd(), 0.198835294659);
    assert!(
        fit.map(|draw| (draw["sigma"].ln() - draw["log_sigma"]).abs() < 1e-12)
            .unwrap()
            .concat()
            .iter()
            .all(|&same| same)
    );
}

#[test]
fn indexing_by_group_gives_each_group_its_conjugate_posterior() {
    let (group, counts) = ([0, 2, 1, 0, 2, 2], [3, 0, 7, 5, 1, 0]);
    let fit = fit(|m| {
        let rate = m.vector("rate", 3, Gamma::new(2, 1));
        m.observe("counts", Poisson::new(rate.gather(&group)), counts);
    });
    for (name, exact) in [("rate[1]", 10.0 / 3.0), ("rate[2]", 4.5), ("rate[3]", 0.75)] {
        assert_mean(&fit, name, exact);
    }
}

#[test]
fn constraints_carry_their_jacobians() {
    let fit = fit(|m| {
        m.param("share", Dirichlet::new([2, 3, 5]));
        m.vector("pair", 2, (Normal::new(0, 1), Constraint::Ordered));
        m.param("half", Normal::new(0, 1).truncate(0, f64::INFINITY));
        let factor = m.matrix("factor", 2, 2, Lkj::cholesky(2, 2));
        m.derived_matrix("correlation", factor.tcrossprod());
    });
    assert_mean(&fit, "share[3]", 0.5);
    assert_mean(&fit, "pair[2]", 0.5641895835);
    assert_mean(&fit, "half", 0.7978845608);
    assert_near(fit.draws("correlation[2,1]").unwrap().variance(), 0.2);
}

#[test]
fn a_share_that_rounds_to_its_bounds_keeps_its_mean() {
    assert_mean(
        &fit(|m| drop(m.param("theta", Beta::new(0.01, 0.01)))),
        "theta",
        0.5,
    );
}

#[test]
fn ten_of_ten_has_a_highest_density_set_that_ends_on_one() {
    let fit = fit(|m| {
        let theta = m.param("theta", Uniform::new(0, 1));
        m.observe("successes", Binomial::new(10, theta), 10);
    });
    let [[from, to]] = fit.summary()["theta"].hdi[..] else {
        panic!("{}", fit.summary())
    };
    assert_eq!(to, 1.0);
    let lower = fit.draws("theta").unwrap().quantile(0.05).unwrap();
    assert_near(
        drawmill::Estimate {
            estimate: from,
            ..lower
        },
        0.761595809619,
    );
}

#[test]
fn a_mistake_is_named_with_its_statement_its_line_and_its_row() {
    let line = line!() + 3;
    let message = mistake(|m| {
        let rate = m.param("rate", Exponential::new(1));
        m.observe("counts", Poisson::new(rate), [2.0, 2.5]);
    });
    assert!(
        message.starts_with(&format!(
            "in the observations `counts` ({}:{line}): ",
            file!()
        )),
        "{message}"
    );
    assert!(message.contains("is 2.5 in row 2"), "{message}");
}

#[test]
fn statements_that_cannot_be_meant_are_refused() {
    let refused = |describe: fn(&mut Builder), cause: &str| {
        let message = mistake(describe);
        assert!(message.contains(cause), "{message}");
    };
    refused(
        |m| drop(m.param("count", Poisson::new(3))),
        "must be continuous",
    );
    refused(
        |m| drop(m.param("x", Normal::new(0, -1))),
        "is -1, but must be positive",
    );
    refused(
        |m| drop(m.param("a,b", Normal::new(0, 1))),
        "must be a letter followed by",
    );
    refused(
        |m| drop(["x", "x"].map(|name| m.param(name, Normal::new(0, 1)))),
        "is used twice",
    );
    refused(
        |m| m.observe("y", Normal::new([0, 1, 2], 1), 5.0),
        "1 values cannot be combined with one of 3",
    );
    refused(
        |m| m.observe("y", Normal::new([0, 1, 2], 1), [1, 2]),
        "cannot be combined",
    );
    refused(
        |m| m.observe("y", Normal::new(0, 1), [1.0, f64::NAN]),
        "NaN in row 2",
    );
    refused(
        |m| drop(m.vector("x", usize::MAX, Normal::new(0, 1))),
        "past the limit",
    );
}
