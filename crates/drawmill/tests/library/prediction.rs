//! Predictive draws of the observed design, and the checks on them.

use drawmill::prelude::*;
use drawmill::stan::{self, Program};
use drawmill::{Data, Error, Prediction, predict, predict_prior, predict_prior_stan, sample};

use crate::assert_near;

/// Data from assignments that are parted by spaces.
pub fn data(assignments: &str) -> Data {
    let mut data = Data::new();
    for assignment in assignments.split_whitespace() {
        data.assign(assignment).unwrap();
    }
    data
}

pub fn bind(text: &str, data: &Data) -> stan::Posterior {
    let program = Program::from_text("test.stan", text).unwrap();
    program.posterior(data, 0).unwrap()
}

/// The first draw of a variable, to three decimals. It serves where priors and noise are narrow.
pub fn first_draw(prediction: &Prediction, name: &str) -> Vec<f64> {
    let draw = &prediction.map(|draw| draw.all(name)).unwrap()[0][0];
    draw.iter().map(|it| (it * 1e3).round() / 1e3).collect()
}

/// The prior prediction of ten rows, where `b` is all but 2 and `tiny` is all but 0.
fn of_ten_rows(functions: &str, model: &str, generated: &str) -> Result<Prediction, Error> {
    let text = format!(
        "functions {{ {functions} }}
         data {{ int N; vector[N] x; array[N] int g; vector[N] y; array[N] int k; }}
         transformed data {{ real tiny = 1e-9; }}
         parameters {{ real b; }} model {{ b ~ normal(2, tiny); {model} }}
         generated quantities {{ {generated} }}"
    );
    let rows = "N=10 x=[1,2,3,4,5,6,7,8,9,10] g=[1,2,2,1,1,2,1,2,2,1] y=[5,5,5,5,5,5,5,5,5,5] \
                k=[1,1,1,1,1,1,1,1,1,2]";
    predict_prior_stan(&bind(&text, &data(rows)))
        .draws(250)
        .seed(1)
        .run()
}

fn normal_mean(y: &[f64]) -> Model {
    let model = Model::build(|m| {
        let mu = m.param("mu", Normal::new(8, 3));
        m.observe("y", Normal::new(mu, 2), y);
    });
    model.unwrap()
}

#[test]
fn a_normal_mean_has_its_exact_predictive() {
    let model = normal_mean(&[9.2, 11.7, 10.4, 12.1, 8.9]);
    let fit = sample(&model).seed(1).run().unwrap();
    let entry = &fit.predict().unwrap().summary(0.9).unwrap().entries[4];
    assert_eq!((&*entry.name, entry.observed), ("y[5]", Some(8.9)));
    assert_near(entry.mean, 10.2591836735);
    assert_near(entry.sd, 2.1759351731);
    assert_near(
        entry.interval[1],
        10.2591836735 + 1.644853627 * 2.1759351731,
    );

    let prior = predict_prior(&model).seed(1).run().unwrap();
    assert_near(prior.draws("y[1]").unwrap().sd(), 13f64.sqrt());
    let gap = prior.function(|draw| draw["y[1]"] - draw["y[2]"]).unwrap();
    assert_near(gap.sd(), 8f64.sqrt());
}

#[test]
fn the_next_success_after_ten_in_ten_has_probability_eleven_twelfths() {
    let build = |successes: u32, trials: u32| {
        let model = Model::build(|m| {
            let theta = m.param("theta", Beta::new(1, 1));
            m.observe("y", Binomial::new(trials, theta), successes);
        });
        model.unwrap()
    };
    let fit = sample(&build(10, 10)).seed(1).run().unwrap();
    let next = predict(&fit).for_model(&build(0, 1)).run().unwrap();
    assert_near(next.probability_of("y == 1").unwrap(), 11.0 / 12.0);
    assert_eq!(next.checks(0.95).unwrap(), []);

    let error = predict(&fit)
        .for_model(&normal_mean(&[0.0]))
        .run()
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`theta` is not as it was fitted")
    );
}

#[test]
fn every_spelling_puts_each_prediction_in_its_row() {
    let functions = "void rows_lp(vector v, vector m) { v ~ normal(m, 1e-9); }
        real part(array[] int rows, int from, int to, vector v, vector m) {
          real total = 0; total += normal_lpdf(v[from:to] | m[from:to], 1e-9); return total; }";
    for model in [
        "y ~ normal(b * x, tiny);",
        "target += normal_id_glm_lpdf(y | to_matrix(x), 0, [b]', tiny);",
        "for (n in 1:N) y[N + 1 - n] ~ normal(b * x[N + 1 - n], tiny);",
        "for (n in 1:N) if (g[n] == 1) y[n] ~ normal(b * n, tiny); else y[n] ~ cauchy(b * x[n], tiny);",
        "y[4:] ~ normal(b * x[4:], tiny); y[{3, 1, 2}] ~ normal(b * x[{3, 1, 2}], tiny);",
        "for (n in 1:N) y[n] ~ normal(b * x[n], tiny) T[0, ];",
        "y ~ multi_normal_cholesky(b * x, diag_matrix(rep_vector(tiny, N)));",
        "rows_lp(y, b * x);",
        "target += reduce_sum(part, k, 1, y, b * x);",
    ] {
        let prediction = of_ten_rows(functions, model, "").unwrap();
        let exact: Vec<f64> = (1..=10).map(|row| f64::from(2 * row)).collect();
        assert_eq!(first_draw(&prediction, "y"), exact, "{model}");
        assert_eq!(prediction.notes(), [""; 0], "{model}");
    }
}

#[test]
fn matrices_and_arrays_of_vectors_keep_their_indices() {
    let text = "data { matrix[2, 3] m; array[2] vector[3] v; } parameters { real b; }
        model {
          b ~ normal(10, 1e-9);
          to_vector(m) ~ normal(b + [1, 2, 3, 4, 5, 6]', 1e-9);
          for (i in 1:2) v[i] ~ multi_normal(b * i + [1, 2, 3]', diag_matrix(rep_vector(1e-18, 3)));
        }";
    let stan = bind(text, &data("m=[[1,2,3],[4,5,6]] v=[[1,2,3],[4,5,6]]"));
    let prediction = predict_prior_stan(&stan).draws(10).run().unwrap();
    assert_eq!(
        first_draw(&prediction, "m"),
        [11.0, 12.0, 13.0, 14.0, 15.0, 16.0]
    );
    assert_eq!(
        first_draw(&prediction, "v"),
        [11.0, 21.0, 12.0, 22.0, 13.0, 23.0]
    );
    let entry = &prediction.summary(0.9).unwrap().entries[1];
    assert_eq!((&*entry.name, entry.observed), ("m[2,1]", Some(4.0)));
}

#[test]
fn discrete_truncated_and_mixed_outcomes_have_their_means() {
    #[rustfmt::skip]
    let cases = [
        ("k ~ poisson(b * x);", "k[3]", 6.0),
        ("for (n in 1:N) k[n] ~ categorical([x[n], b]' / (x[n] + b));", "k[6]", 1.25),
        ("y ~ normal(b - 2, 1) T[0, ];", "y[2]", 0.7978845608),
        ("target += normal_lpdf(y | b - 2, 1) - N * normal_lccdf(0 | b - 2, 1);", "y[2]", 0.7978845608),
        ("for (n in 1:N) target += log_mix(0.25, normal_lpdf(y[n] | 0, 1), normal_lpdf(y[n] | b * x[n], 1));", "y[4]", 6.0),
        ("for (n in 1:N) { vector[3] lps = log([1, 1, b]' / (2 + b));
            for (j in 1:3) lps[j] += poisson_lpmf(k[n] | j * x[n]); target += log_sum_exp(lps); }", "k[4]", 9.0),
    ];
    for (model, name, mean) in cases {
        let prediction = of_ten_rows("", model, "").unwrap();
        assert_near(prediction.draws(name).unwrap().mean(), mean);
    }
}

#[test]
fn a_built_mixture_draws_from_its_density() {
    let model = Model::build(|m| {
        let share = m.param("share", Beta::new(1, 3));
        let parts = [
            (share.clone(), Poisson::new(0)),
            (1.0 - share, Poisson::new(2)),
        ];
        m.observe("y", Mixture::new(parts), [0.0, 3.0]);
    });
    let model = model.unwrap();
    let exact = (0.5 + 0.5 * f64::exp(-2.0)) * 0.5 * f64::exp(-2.0) * 8.0 / 6.0 * 0.75 * 0.25;
    assert!((model.density().log_density(&[0.0]) - exact.ln()).abs() < 1e-12);
    let zero = predict_prior(&model)
        .seed(1)
        .run()
        .unwrap()
        .probability_of("y[2] == 0");
    assert_near(zero.unwrap(), 0.25 + 0.75 * f64::exp(-2.0));
}

#[test]
fn a_transformed_outcome_is_named_and_an_unstated_entry_is_left_out() {
    let prediction = of_ten_rows("", "log(y[2:]) ~ normal(b, tiny);", "").unwrap();
    let summary = prediction.summary(0.9).unwrap();
    assert_eq!(
        (summary.entries.len(), &*summary.entries[0].name),
        (9, "log_y[2]")
    );
    assert_eq!(first_draw(&prediction, "log_y")[1], 2.0);
    assert!(
        summary
            .to_string()
            .contains("`log_y` is the left side of `log(y[2:]) ~")
    );
}

#[test]
fn a_likelihood_with_no_sampler_gives_the_generated_quantities_or_is_refused() {
    let own = "real own_lpdf(vector v, real m) { return -dot_self(v - m); }";
    for model in [
        "y ~ own(b);",
        "target += -2 * normal_lpdf(y | b, 1);",
        "target += normal_lpdf(y | b, 1) - normal_lccdf(0 | b, 1);",
        "y ~ normal(b, 1); target += -N * normal_lccdf(0 | b, 1);",
        "target += log_mix(0.5, normal_lpdf(y | b, 1), normal_lpdf(y | 0, 1));",
        "if (b > 0) y ~ normal(b, 1);",
        "for (n in 1:N) if (k[n] > 1) k[n] ~ poisson(b);",
        "y ~ normal(b, 1); y[3] ~ normal(b, 2);",
        "y[2:] ~ normal(b * y[:9], 1);",
    ] {
        let message = of_ten_rows(own, model, "real twice = 2 * b;")
            .unwrap_err()
            .to_string();
        assert!(
            message.contains("in the generated quantities"),
            "{model}: {message}"
        );
        let generated = of_ten_rows(own, model, "real next = normal_rng(3 * b, tiny);").unwrap();
        assert_eq!(first_draw(&generated, "next"), [6.0], "{model}");
        assert!(generated.is_generated());
    }
}

#[test]
fn a_lagged_outcome_is_predicted_one_step_ahead_and_says_so() {
    let text = "data { vector[3] y; } parameters { real b; }
        model { b ~ normal(2, 1e-4); y[2:] ~ normal(b * y[:2], 1e-4); }";
    let stan = bind(text, &data("y=[0.5,1,2]"));
    let prediction = drawmill::sample_stan(&stan)
        .seed(1)
        .run()
        .unwrap()
        .predict()
        .unwrap();
    assert_eq!(first_draw(&prediction, "y")[1..], [1.0, 2.0]);
    assert!(prediction.notes()[0].contains("one step ahead"));
}

#[test]
fn an_outcome_that_a_loop_transforms_is_no_predictor() {
    let text = "data { int N; vector[N] y; }
        transformed data { vector[N] ly; for (n in 1:N) ly[n] = log(y[n]); }
        parameters { real b; }
        model { b ~ normal(2, 1e-9); for (n in 1:N) ly[n] ~ normal(b, 1e-9); }";
    let stan = bind(text, &data("y=[1,2]"));
    let prediction = predict_prior_stan(&stan).draws(10).run().unwrap();
    assert_eq!(first_draw(&prediction, "ly"), [2.0, 2.0]);
    assert_eq!(prediction.notes(), [""; 0]);
}

#[test]
fn a_draw_that_fails_fails_the_verdict() {
    let prediction = of_ten_rows("", "y ~ normal(0, x - b);", "").unwrap();
    let verdict = prediction.verdict().to_string();
    assert!(
        verdict.contains("FAIL") && verdict.contains("predictive draws failed"),
        "{verdict}"
    );
}

fn counts(values: &[f64]) -> Prediction {
    let model = Model::build(|m| {
        let rate = m.param("rate", Gamma::new(2, 0.5));
        m.observe("y", Poisson::new(rate), values.repeat(8));
    });
    let fit = sample(&model.unwrap()).seed(1).run().unwrap();
    predict(&fit).draws(250).run().unwrap()
}

#[test]
fn checks_find_extra_zeros_and_spread_and_pass_data_that_fit() {
    let inflated = counts(&[0.0, 0.0, 0.0, 0.0, 7.0, 8.0, 9.0, 8.0]);
    let text = inflated.checks(0.9).unwrap()[0]
        .findings()
        .collect::<String>();
    for finding in [
        "more zeros than",
        "vary more than",
        "50% intervals hold only",
    ] {
        assert!(text.contains(finding), "{text}");
    }
    assert!(!text.contains("predicts too"), "{text}");
    let own = inflated.check("y", |y| y.iter().filter(|&&it| it == 4.0).count() as f64);
    assert_eq!(own.unwrap().tail.estimate, 1.0);

    let fitting = counts(&[0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 2.0, 5.0]);
    let check = &fitting.checks(0.9).unwrap()[0];
    assert_eq!(check.findings().count(), 0, "{check}");
    assert_eq!(check.statistics[0].observed, 2.0);
    let overlay = &fitting.overlays(7)[0];
    assert_eq!(
        (overlay.replicates.len(), overlay.replicates[6].len()),
        (7, 64)
    );
}

/// The central half of a fair coin's ranks covers half of each side, so ties must count in part.
#[test]
fn coverage_of_counts_is_at_its_level_when_the_model_is_right() {
    let model = Model::build(|m| {
        let chance = m.param("chance", Beta::new(1e6, 1e6));
        m.observe("y", Bernoulli::new(chance), [0.0, 1.0].repeat(10));
    });
    let prediction = predict_prior(&model.unwrap()).seed(1).run().unwrap();
    for coverage in &prediction.checks(0.9).unwrap()[0].coverage {
        assert_near(coverage.share, coverage.level);
    }
}

#[test]
fn a_seed_repeats_a_prediction_on_any_number_of_threads() {
    let model = normal_mean(&[1.0, 2.0]);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap()
            .install(|| predict_prior(&model).draws(20).seed(5).run().unwrap())
    });
    assert_eq!(one.table(), three.table());
    let error = predict_prior(&model).draws(usize::MAX).run().unwrap_err();
    assert!(error.to_string().contains("must be from 1 to"), "{error}");
}
