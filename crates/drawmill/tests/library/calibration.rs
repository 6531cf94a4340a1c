//! Simulation-based calibration of users' models.

use std::ops::ControlFlow;
use std::sync::Mutex;

use drawmill::prelude::*;
use drawmill::samplers::{ChainRng, MetropolisHastings, Proposal, standard_normal};
use drawmill::stan::Program;
use drawmill::{Calibration, Conclusion, Data, Error, calibrate, calibrate_stan, sample};

/// Enough for a pass with a handful of quantities.
const SIMULATIONS: usize = 230;

fn normal_mean() -> Model {
    Model::build(|m| {
        let mu = m.param("mu", Normal::new(0, 1));
        m.observe("y", Normal::new(mu, 1), [0.0; 4]);
    })
    .unwrap()
}

fn run_stan(text: &str, data: &Data, simulations: usize) -> Result<Calibration, Error> {
    let program = Program::from_text("test.stan", text).unwrap();
    let stan = program.posterior(data, 1)?;
    let calibration = calibrate_stan(&stan).simulations(simulations);
    calibration.seed(1).run()
}

fn faulty(calibration: &Calibration) -> Vec<&str> {
    let quantities = calibration.quantities.iter();
    let faulty = quantities.filter(|quantity| quantity.finding.is_some());
    faulty.map(|quantity| &*quantity.name).collect()
}

#[test]
fn a_right_fit_of_a_built_model_passes() {
    let model = Model::build(|m| {
        let mu = m.param("mu", Normal::new(0, 1));
        let sigma = m.param("sigma", (Normal::new(1, 1), Constraint::at_least(0.5)));
        m.observe("y", Normal::new(mu, sigma), [0.0; 8]);
        let shares = m.param("shares", Dirichlet::new(Expr::from([2.0, 3.0, 4.0])));
        m.observe("kind", Categorical::new(shares), [1.0; 6]);
    })
    .unwrap();
    let result = calibrate(&model).simulations(SIMULATIONS).seed(1).run();
    let result = result.unwrap();
    assert!(result.passed(), "{result}");
    assert_eq!(result.quantities.len(), 6);
}

/// `mu` is a half-normal whose mass depends on `centre`, so only rejecting both together is right.
#[test]
fn a_right_fit_of_a_stan_program_passes() {
    let text = "data { array[2, 3] real x; array[2, 3] real y; int n; int k; }
        parameters { real<lower=0> mu; real centre; real<lower=0, upper=1> p; }
        transformed parameters { real<upper=1> gap = centre - mu; }
        model {
          mu ~ normal(centre, 1);
          centre ~ normal(0, 1);
          for (j in 1:3) for (i in 1:2) y[i, j] ~ normal(mu * i + j + x[i, j], 3);
          target += binomial_lpmf(k | n, p);
        }";
    let mut data = Data::new();
    data.assign("x=[[0,0,0],[0,0,0]]").unwrap();
    data.assign("y=[[0,0,0],[0,0,0]]").unwrap();
    data.insert("n", 5).insert("k", 5);
    let result = run_stan(text, &data, SIMULATIONS).unwrap();
    assert!(result.passed(), "{result}");
    assert_eq!(result.outcomes, ["y", "k"]);
}

#[test]
fn priors_on_matrices_and_ordered_vectors_are_simulated() {
    let text = "data { array[4] vector[2] y; }
        parameters { cholesky_factor_corr[2] L; ordered[2] mu; vector<lower=0>[3] s; }
        model {
          L ~ lkj_corr_cholesky(4);
          mu[1] ~ normal(0, 1);
          mu[2] ~ normal(1, 1);
          s ~ normal(0, 1);
          y ~ multi_normal_cholesky(mu, L);
        }";
    let mut data = Data::new();
    data.assign("y=[[1,2],[3,4],[5,6],[7,8]]").unwrap();
    let result = run_stan(text, &data, 12).unwrap();
    assert_eq!(faulty(&result), [""; 0], "{result}");
    assert!(result.failed_fits < 5, "{result}");
    assert_eq!(result.quantities.len(), 2 + 2 + 3 + 1);
}

/// Drifts upwards, and leaves out the Hastings ratio that would make up for it.
#[derive(Clone)]
struct Drift;

impl Proposal for Drift {
    fn propose(&mut self, current: &[f64], proposed: &mut [f64], rng: &mut ChainRng) -> f64 {
        proposed[0] = current[0] + 0.7 + standard_normal(rng);
        0.0
    }
}

#[test]
fn a_wrong_sampler_fails() {
    let model = normal_mean();
    let calibration = calibrate(&model).fit_with(|model, seed| {
        let kernel = MetropolisHastings::new(Drift);
        sample(model).kernel(kernel).seed(seed).run()
    });
    let result = calibration.simulations(SIMULATIONS).seed(1).run().unwrap();
    assert_eq!(result.verdict, Conclusion::Fail, "{result}");
    assert!(faulty(&result).contains(&"mu"), "{result}");
}

#[test]
fn a_fit_that_ignores_the_data_fails_by_the_log_likelihood_alone() {
    let model = normal_mean();
    let prior = Model::build(|m| drop(m.param("mu", Normal::new(0, 1)))).unwrap();
    let calibration = calibrate(&model).fit_with(|_, seed| sample(&prior).seed(seed).run());
    let result = calibration.simulations(100).seed(1).run().unwrap();
    assert_eq!(result.verdict, Conclusion::Fail);
    assert_eq!(faulty(&result), ["log likelihood"]);
}

#[test]
fn failed_fits_are_counted_and_leave_it_inconclusive() {
    let (model, calls) = (normal_mean(), Mutex::new(0));
    let calibration = calibrate(&model).fit_with(|model, seed| {
        let mut calls = calls.lock().unwrap();
        *calls += 1;
        let draws = if *calls <= 20 { 10 } else { 1000 };
        drop(calls);
        sample(model).draws(draws).seed(seed).run()
    });
    let result = calibration.simulations(SIMULATIONS).seed(1).run().unwrap();
    assert_eq!(result.verdict, Conclusion::Inconclusive);
    assert!((20..35).contains(&result.failed_fits), "{result}");
    assert!(result.to_string().contains("of the fits failed"));
}

#[test]
fn a_hand_written_prior_a_mixture_and_refused_data_are_calibrated() {
    let text = "data { array[4] real<lower=-1> y; } parameters { real<lower=0, upper=2> mu; }
        model {
          target += log(mu);
          for (n in 1:4) target += log_mix(0.3, normal_lpdf(y[n] | 0, 1), normal_lpdf(y[n] | mu, 1));
        }";
    let result = run_stan(text, Data::new().insert("y", [0.0; 4]), SIMULATIONS).unwrap();
    assert!(result.passed() && result.prior_by_mcmc, "{result}");
    assert!(result.redraws > SIMULATIONS / 10, "{result}");
}

#[test]
fn data_that_are_never_allowed_end_in_an_error() {
    let text = "data { real<lower=50> y; } parameters { real a; }
        model { a ~ std_normal(); y ~ normal(a, 1); }";
    let error = run_stan(text, Data::new().insert("y", 60.0), 100).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("10000 simulations were not allowed"),
        "{error}"
    );
}

#[test]
fn a_calibration_that_is_stopped_judges_the_fits_so_far() {
    let model = normal_mean();
    let calibration = calibrate(&model).on_progress(|done| match done {
        ..5 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    });
    let result = calibration.seed(1).run().unwrap();
    assert!(
        !result.complete && (5..500).contains(&result.simulations),
        "{result}"
    );
    assert!(result.to_string().contains("before it was stopped"));
}

#[test]
fn a_seed_repeats_a_calibration_on_any_number_of_threads() {
    let model = normal_mean();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let run = || calibrate(&model).simulations(12).seed(5).run().unwrap();
        pool.unwrap().install(run)
    });
    assert_eq!(one, three);
    assert_eq!(one.verdict, Conclusion::Inconclusive);
}

#[test]
fn what_cannot_be_simulated_is_refused_by_name() {
    let mut data = Data::new();
    data.insert("y", [1.0, 2.0, 4.0]);
    #[rustfmt::skip]
    let cases = [
        ("real a;", "y ~ normal(a, 1);", "`a`"),
        ("real a;", "a ~ std_normal(); target += 2 * normal_lpdf(y | a, 1);", "(test.stan, line 1): a weighted or censored"),
        ("real a;", "a ~ std_normal(); log(y) ~ normal(a, 1);", "computed from the data"),
        ("real a;", "a ~ std_normal(); abs(y) ~ normal(a, 1);", "computed from the data"),
        ("real a;", "a ~ std_normal(); y ~ normal(a, 1); y ~ normal(a, 2);", "`y[1]` a second time"),
        ("real a;", "a ~ std_normal(); y ~ normal(a * y[1], 1);", "changes with the outcome `y`"),
        ("real a;", "a ~ normal(mean(y), 1); y ~ normal(a, 1);", "changes with the outcome `y`"),
        ("real<upper=min(y)> a;", "a ~ std_normal(); y ~ normal(a, 1);", "changes with the outcome"),
    ];
    for (parameters, model, expected) in cases {
        let text =
            format!("data {{ vector[3] y; }} parameters {{ {parameters} }} model {{ {model} }}");
        let message = run_stan(&text, &data, 10).unwrap_err().to_string();
        assert!(message.contains(expected), "{model}: {message}");
    }
}
