//! Roles and leave-one-out cross-validation.

use drawmill::exact::{self, NormalNormal};
use drawmill::prelude::*;
use drawmill::stan::Program;
use drawmill::{Data, Fit, Loo, LooComparison, diagnostics};

use crate::assert_near;

fn values(count: usize) -> Vec<f64> {
    (0..count)
        .map(|row| 10.0 + 2.5 * libm::sin(1.7 * row as f64))
        .collect()
}

fn mean_model(values: &[f64], sigma: f64) -> Model {
    Model::build(|m| {
        let mean = m.param("mean", Normal::new(8, 3));
        m.observe("y", Normal::new(mean, sigma), values);
    })
    .unwrap()
}

fn fit(model: &Model) -> Fit {
    drawmill::sample(model).seed(1).run().unwrap()
}

fn stan_loo(rest: &str, values: &[f64]) -> Result<Loo, drawmill::Error> {
    let text = format!("data {{ int N; vector[N] y; }} parameters {{ real mu; }} {rest}");
    let mut data = Data::new();
    data.insert("N", values.len() as f64)
        .insert("y", values.to_vec());
    let posterior = Program::from_text("mean.stan", &text)?.posterior(&data, 1)?;
    drawmill::sample_stan(&posterior).seed(1).run()?.loo()
}

#[test]
fn the_prior_and_the_likelihood_add_up_to_the_density() {
    let model = Model::build(|m| {
        let rate = m.param("rate", Exponential::new(1));
        m.log_prior("tilt", -&rate);
        m.observe("y", Poisson::new(&rate), [0, 1]);
        m.log_likelihood("known", [-0.5, -0.25]);
    })
    .unwrap();
    let split = model.split().unwrap();
    let parts = [
        split.log_prior(),
        split.log_likelihood(),
        model.log_jacobian(),
    ];
    assert_eq!(
        model.compile(&parts).unwrap().run(&[0.0]),
        [-2.0, -2.75, 0.0]
    );
    assert_eq!(model.prior().unwrap().density().log_density(&[0.0]), -2.0);
    let pointwise = model.pointwise().unwrap();
    assert_eq!(
        pointwise.names().collect::<Vec<_>>(),
        ["y[1]", "y[2]", "known[1]", "known[2]"]
    );
}

#[test]
fn the_estimates_match_exact_refits() {
    let values = values(30);
    let loo = fit(&mean_model(&values, 2.0)).loo().unwrap();
    let exact =
        NormalNormal::leave_one_out(exact::Normal::new(8.0, 3.0).unwrap(), 2.0, &values).unwrap();
    assert!(loo.trustworthy && loo.problems().is_empty());
    assert_near(loo.elpd, exact.iter().sum());
    (loo.pointwise.iter().zip(exact)).for_each(|(point, exact)| assert_near(point.elpd, exact));
}

#[test]
fn blocks_and_threads_change_nothing() {
    let values = values(1200);
    let fit = drawmill::sample(&mean_model(&values, 2.0))
        .seed(1)
        .draws(1001)
        .run()
        .unwrap();
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| fit.loo().unwrap())
    };
    let (one, three) = (on(1), on(3));
    assert_eq!((one.elpd, one.p_loo), (three.elpd, three.p_loo));
    let means = fit.chains("mean").unwrap().concat();
    for index in [0, 1046, 1047, 1199] {
        let density = |mean: &f64| {
            -0.125 * (values[index] - mean).powi(2) - (8.0 * std::f64::consts::PI).ln() / 2.0
        };
        let plain =
            diagnostics::leave_out(&means.iter().map(density).collect::<Vec<_>>(), 4).unwrap();
        assert_eq!(one.pointwise[index].name, format!("y[{}]", index + 1));
        assert!((one.pointwise[index].elpd.estimate - plain.elpd.estimate).abs() < 1e-12);
    }
}

#[test]
fn an_observation_that_rules_the_posterior_is_named() {
    let model = Model::build(|m| {
        let mean = m.param("mean", Normal::new(0, 100));
        m.observe(
            "y",
            Normal::new(mean, [9.0, 9.0, 0.01, 9.0]),
            [1.0, -2.0, 30.0, 3.0],
        );
    });
    let loo = fit(&model.unwrap()).loo().unwrap();
    let names: Vec<&str> = loo.unreliable().iter().map(|point| &*point.name).collect();
    assert_eq!(names, ["y[3]"]);
    assert!(!loo.trustworthy && loo.elpd.mcse.is_nan());
    assert!(
        loo.to_string()
            .contains("Verdict: FAIL. Pareto k is above 0.70 for 1 of 4"),
        "{loo}"
    );
}

#[test]
fn a_programs_own_log_lik_is_used() {
    let (values, model) = (values(12), "model { y ~ normal(mu, 2); }");
    let with = |entry: &str| {
        let block = format!(
            "generated quantities {{ vector[N] log_lik; for (n in 1:N) log_lik[n] = {entry}; }}"
        );
        stan_loo(&format!("{model} {block}"), &values)
    };
    let derived = stan_loo(model, &values).unwrap();
    let same = with("normal_lpdf(y[n] | mu, 2)").unwrap();
    assert!(same.uses_log_lik && !derived.uses_log_lik);
    assert_eq!(same.pointwise[2].name, "y[3]");
    assert!((same.elpd.estimate - derived.elpd.estimate).abs() < 1e-10);

    let shifted = with("normal_lpdf(y[n] | mu, 2) - 1").unwrap();
    assert_eq!(shifted.pointwise[2].name, "log_lik[3]");
    assert!((shifted.elpd.estimate + 12.0 - derived.elpd.estimate).abs() < 1e-10);
    let error = with("n == 5 ? not_a_number() : -mu")
        .unwrap_err()
        .to_string();
    assert!(error.contains("`log_lik[5]`, draw 1 of chain 1"), "{error}");
}

#[test]
fn models_are_ranked_by_their_paired_differences() {
    let values = values(40);
    let [wide, right] = [6.0, 2.0].map(|sigma| fit(&mean_model(&values, sigma)).loo().unwrap());
    let differences = (wide.pointwise.iter().zip(&right.pointwise))
        .map(|(a, b)| a.elpd.estimate - b.elpd.estimate);
    let sd = diagnostics::Draws::new(&[differences.collect::<Vec<_>>()])
        .unwrap()
        .sd()
        .estimate;
    let gap = wide.elpd.estimate - right.elpd.estimate;
    let comparison = LooComparison::new([("wide", wide), ("right", right)]).unwrap();
    let second = &comparison.models[1];
    assert!(
        (second.elpd_diff.estimate - gap).abs() < 1e-10
            && (second.se_diff - sd * 40f64.sqrt()).abs() < 1e-10
    );
    assert!(
        comparison
            .to_string()
            .contains("`right` predicts better than `wide`"),
        "{comparison}"
    );
}

#[test]
fn other_observations_are_not_compared() {
    let loo = |statement: &str, count| {
        stan_loo(&format!("model {{ {statement} }}"), &values(count)).unwrap()
    };
    for (other, fault) in [
        (loo("y ~ normal(mu, 2);", 11), "they have 12 and 11"),
        (
            loo("log(y) ~ normal(mu, 2);", 12),
            "`y[1]` is 10 in one and 2.30",
        ),
    ] {
        let pair = [("a", loo("y ~ normal(mu, 2);", 12)), ("b", other)];
        let error = LooComparison::new(pair).unwrap_err().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn one_observation_cannot_be_left_out() {
    let error = fit(&mean_model(&[9.0], 2.0)).loo().unwrap_err().to_string();
    assert!(error.contains("only one observation"), "{error}");
}

#[test]
fn a_weighted_model_is_ranked_only_beside_weighted_ones() {
    let loo = |likelihood: &str| {
        let model = format!("model {{ mu ~ normal(8, 3); {likelihood}; }}");
        stan_loo(&model, &values(30)).unwrap()
    };
    let plain = loo("y ~ normal(mu, 2)");
    let [narrow, wide] =
        [2, 9].map(|sd| loo(&format!("target += 0.5 * normal_lpdf(y | mu, {sd})")));
    let error = LooComparison::new([("plain", plain), ("half", narrow.clone())]).unwrap_err();
    assert!(error.to_string().contains("`half` weights"), "{error}");
    let ranking = LooComparison::new([("wide", wide), ("narrow", narrow)]).unwrap();
    assert_eq!(ranking.models[0].name, "narrow");
}
