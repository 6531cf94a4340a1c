//! Settings, lengths, cancellation and hand-written densities.

use std::ops::ControlFlow;

use drawmill::prelude::*;
use drawmill::samplers::{Method, Phase};
use drawmill::{Fit, sample, sample_density};

use crate::assert_near;

fn logistic() -> Model {
    let x: Vec<f64> = (0..300)
        .map(|row| f64::from(row * 37 % 101) / 50.0 - 1.0 + f64::from(row) * 1e-4)
        .collect();
    let y: Vec<bool> = (0..300).map(|row| row * 13 % 7 < 3).collect();
    Model::build(|m| {
        let beta = m.vector("beta", 2, Normal::new(0, 2));
        let factor = m.matrix("factor", 3, 3, Lkj::cholesky(3, 2));
        m.observe(
            "z",
            MultiNormal::cholesky([0, 0, 0], factor),
            [0.3, -0.2, 0.5],
        );
        m.observe("y", BernoulliLogit::new(beta.at(0) + beta.at(1) * x), y);
    })
    .unwrap()
}

fn bits(fit: &Fit) -> Vec<u64> {
    fit.positions()
        .unwrap()
        .concat()
        .into_iter()
        .map(f64::to_bits)
        .collect()
}

#[test]
fn one_seed_gives_the_same_bits_at_any_thread_count_and_another_does_not() {
    let model = logistic();
    let run = |seed, threads| {
        bits(
            &sample(&model)
                .seed(seed)
                .threads(threads)
                .draws(200)
                .run()
                .unwrap(),
        )
    };
    let single = run(5, 1);
    assert!(single == run(5, 2) && single == run(5, 7));
    assert!(single != run(6, 1));
}

#[test]
fn a_cancelled_run_is_an_exact_prefix_and_never_passes() {
    let model = logistic();
    let whole = sample(&model).seed(2).chains(1).run().unwrap();
    let stop = |progress: drawmill::samplers::Progress| match (progress.phase, progress.iteration) {
        (Phase::Sampling, 137) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let part = sample(&model)
        .seed(2)
        .chains(1)
        .on_progress(stop)
        .run()
        .unwrap();
    assert_eq!(
        part.chains("beta[2]").unwrap()[0],
        &whole.chains("beta[2]").unwrap()[0][..137]
    );
    assert!(whole.is_complete() && !part.is_complete() && !part.passed());

    let nothing = sample(&model)
        .on_progress(|_| ControlFlow::Break(()))
        .run()
        .unwrap();
    assert!(nothing.summary().draws == 0 && !nothing.passed());
}

/// Equal normal modes at `-distance` and `distance`, with no gradient.
#[derive(Clone)]
struct Modes {
    distance: f64,
}

impl LogDensity for Modes {
    fn dimension(&self) -> usize {
        1
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        let (x, distance) = (position[0].abs(), self.distance);
        -0.5 * (x - distance).powi(2) + (-2.0 * x * distance).exp().ln_1p()
    }
}

#[test]
fn a_density_with_no_gradient_is_sampled_by_metropolis() {
    let fit = sample_density(Modes { distance: 1.0 })
        .seed(1)
        .run()
        .unwrap();
    assert!(fit.passed(), "{}", fit.summary());
    assert_eq!(fit.tuning().unwrap().method, Method::Metropolis);
    assert_near(fit.draws("x[1]").unwrap().variance(), 2.0);
}

#[test]
fn chains_in_separate_modes_fail_and_stop_long_before_the_cap() {
    let fit = sample_density(Modes { distance: 1e6 })
        .chains(2)
        .start([-1e6])
        .start([1e6])
        .seed(1)
        .run()
        .unwrap();
    assert!(
        !fit.passed() && fit.summary().draws <= 20_000,
        "{}",
        fit.summary()
    );
}

#[test]
fn a_run_goes_on_only_while_it_falls_short() {
    let model = logistic();
    let run = || sample(&model).seed(3);
    assert_eq!(run().run().unwrap().summary().draws, 1000);

    let slow = run().sampler(Sampler::Metropolis).run().unwrap();
    assert!(
        slow.passed() && slow.summary().draws > 1000,
        "{}",
        slow.summary()
    );
    let short = run().sampler(Sampler::Metropolis).draws(300).run().unwrap();
    assert!(!short.passed() && short.summary().draws == 300);

    let long = run().target_ess(12_000.0).run().unwrap();
    let least = long
        .summary()
        .variables
        .iter()
        .map(|variable| variable.convergence().least_ess())
        .fold(f64::MAX, f64::min);
    assert!(
        long.passed() && (12_000.0..30_000.0).contains(&least),
        "{}",
        long.summary()
    );
    assert!(!run().target_ess(1e12).run().unwrap().passed());
}

#[test]
fn a_model_with_nothing_in_a_draw_is_refused() {
    let error = sample(&Model::build(|_| ()).unwrap()).run().unwrap_err();
    assert!(matches!(error, drawmill::Error::EmptyModel), "{error}");
}

#[test]
fn a_given_start_is_used_or_refused_by_name() {
    let model = Model::build(|m| drop(m.param("scale", Exponential::new(1)))).unwrap();
    let still = sample(&model)
        .init("scale", 7.25)
        .warmup(0)
        .step_size(1e-9)
        .max_depth(1)
        .draws(1)
        .run()
        .unwrap();
    assert!((still.chains("scale").unwrap()[0][0] - 7.25).abs() < 1e-6);

    let refusal = |name, value| {
        sample(&model)
            .init(name, value)
            .run()
            .unwrap_err()
            .to_string()
    };
    assert!(refusal("scale", -1.0).starts_with("the value given for `scale`"));
    assert_eq!(
        refusal("sacle", 1.0),
        "there is no `sacle`; the only one is `scale`"
    );
}

#[test]
fn a_failed_start_names_the_statement_and_the_value() {
    let model = Model::build(|m| {
        let depth = m.param("depth", Uniform::new(-3, -2));
        m.observe("y", Normal::new(0, depth), 1.0);
    });
    let message = sample(&model.unwrap()).run().unwrap_err().to_string();
    assert!(
        message.contains("the observations `y`") && message.contains("is -2."),
        "{message}"
    );
}

#[test]
fn bad_settings_and_unknown_names_are_errors() {
    let model = logistic();
    let run = || sample(&model).seed(1);
    for sampling in [
        run().draws(0),
        run().draws(usize::MAX),
        run().chains(0),
        run().threads(0),
        run().level(95.0),
        run().target_ess(f64::NAN),
    ] {
        assert!(sampling.run().unwrap_err().is_bad_input());
    }
    let error = run()
        .draws(10)
        .run()
        .unwrap()
        .probability(|draw| draw["beta[0]"] > 0.0)
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "there is no `beta[0]`; there are `beta[1..2]` and `factor[1..3,1..3]`"
    );
}

#[test]
fn an_improper_posterior_that_only_overflow_holds_does_not_pass() {
    let model = Model::build(|m| {
        let sigma = m.param("sigma", Exponential::new(1));
        m.observe("y", Normal::new(1, sigma), [1.0; 20]);
    })
    .unwrap();
    let fit = sample(&model).seed(1).run().unwrap();
    assert!(!fit.passed());
    let mut problems = fit.summary().verdict.problems.iter();
    assert!(problems.any(|problem| problem.finding.starts_with("`sigma` has run away")));
}

#[test]
fn a_jump_in_the_density_is_crossed_without_the_finest_steps() {
    let model = Model::build(|m| {
        let x = m.param("x", Normal::new(0, 1));
        m.log_likelihood("step", -3.0 * x.gt(0));
    });
    let fit = sample(&model.unwrap()).seed(1).draws(4000).run().unwrap();
    assert_near(
        fit.probability(|draw| draw["x"] > 0.0).unwrap(),
        1.0 / (1.0 + 3f64.exp()),
    );
    // The finest steps would take some 1000 gradients a draw.
    assert!(fit.gradients() < 100 * 16_000, "{}", fit.gradients());
}
