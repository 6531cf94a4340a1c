//! Prediction from likelihoods that are no plain built-in distribution. The parameter `b` is all but 2.

use drawmill::{Data, Error, Prediction, calibrate_stan, predict_prior_stan};

use crate::assert_near;
use crate::prediction::{bind, data};

const FUNCTIONS: &str = "
    real inflated_lpmf(int k, real rate) {
      if (k == 0) return log_sum_exp(log(0.25), log(0.75) + poisson_lpmf(0 | rate));
      return log(0.75) + poisson_lpmf(k | rate);
    }
    real hurdle_lpdf(real y, real rate) {
      return y == 0 ? log(0.25) : log(0.75) + gamma_lpdf(y | 0.5, rate);
    }
    real listed_lpmf(int k, vector weights) { return log(weights[k] / sum(weights)); }
    real decay_lpdf(real y, real rate) {
      if (y < 1) reject(\"too small\");
      return log(rate) - rate * (y - 1);
    }
    real bare_lpdf(real y, real m) { return -square(y - m); }";

const ROWS: &str = "x=[1,2,3,4,5,6,7,8,9,10] gone=[0,0,1,0,0,1,0,0,0,1] y=[5,5,5,5,5,5,5,5,5,5] \
                    k=[1,1,1,1,1,1,1,1,1,2]";
/// Too few to run as lanes.
const FEW_ROWS: &str = "x=[1,2,3,4] gone=[0,0,1,0] y=[5,5,5,5] k=[1,1,1,2]";

fn program(body: &str) -> String {
    format!(
        "functions {{ {FUNCTIONS} }}
         data {{ int N; vector[N] x; array[N] int gone; vector[N] y; array[N] int k; }}
         parameters {{ real b; }} model {{ b ~ normal(2, 1e-9); for (n in 1:N) {{ {body} }} }}"
    )
}

fn run(body: &str, rows: &str, new: Option<&Data>) -> Result<Prediction, Error> {
    let stan = bind(&program(body), &data(rows));
    let predicting = predict_prior_stan(&stan).draws(150).seed(1);
    match new {
        Some(new) => predicting.new_data(new).run(),
        None => predicting.run(),
    }
}

#[test]
fn each_has_its_mean_for_the_same_rows_and_for_new_ones() {
    // The outcome, and its mean where `x` is 3.
    #[rustfmt::skip]
    let cases = [
        ("k[n] ~ inflated(b * x[n]);", "k", 4.5),
        ("if (k[n] == 0) target += log(0.5); else { target += log(0.5); k[n] ~ poisson(b * x[n]) T[1, ]; }", "k", 3.007454735),
        ("target += hurdle_lpdf(y[n] | b / x[n]);", "y", 0.5625),
        ("k[n] ~ listed([x[n], 1, b]');", "k", 11.0 / 6.0),
        ("y[n] ~ decay(b / x[n]);", "y", 2.5),
        ("target += normal_lpdf(y[n] | b, x[n]) - normal_lccdf(2 | b, x[n]);", "y", 4.393653682),
        ("target += poisson_lpmf(k[n] | x[n] / b) - poisson_lccdf(0 | x[n] / b);", "k", 1.930825375),
        ("target += poisson_lpmf(k[n] | x[n] / b) - log_diff_exp(poisson_lcdf(2 | x[n] / b), poisson_lcdf(0 | x[n] / b));", "k", 10.0 / 7.0),
        ("target += x[n] * normal_lpdf(y[n] | b * x[n], 1);", "y", 6.0),
        ("if (gone[n]) target += exponential_lccdf(y[n] | b / x[n]); else y[n] ~ exponential(b / x[n]);", "y", 1.5),
    ];
    let new = data("x=[7,3] gone=[0,1]");
    for (body, outcome, mean) in cases {
        for (rows, new, row) in [(ROWS, None, 3), (FEW_ROWS, None, 3), (ROWS, Some(&new), 2)] {
            let prediction = run(body, rows, new).unwrap_or_else(|error| panic!("{body} {error}"));
            assert!(
                prediction.verdict().passed(),
                "{body} {}",
                prediction.verdict()
            );
            let draws = prediction.draws(&format!("{outcome}[{row}]")).unwrap();
            assert_near(draws.mean(), mean);
        }
    }
}

#[test]
fn rows_keep_their_places_when_they_are_many() {
    let text = "functions { real near_lpdf(real y, real m) { return log(500) - 1000 * abs(y - m); } }
        data { matrix[100, 3] y; } parameters { real b; }
        model { b ~ normal(2, 1e-9); for (n in 1:100) for (j in 1:3) y[n, j] ~ near(b * n + 1000 * j); }";
    let zeros = format!("y=[{}]", ["[0,0,0]"; 100].join(","));
    let stan = bind(text, &data(&zeros));
    let prediction = predict_prior_stan(&stan).draws(1).seed(1).run().unwrap();
    let draw = &prediction.map(|draw| draw.all("y")).unwrap()[0][0];
    let exact = (1..=3).flat_map(|j| (1..=100).map(move |n| f64::from(2 * n + 1000 * j)));
    assert!(draw.iter().map(|it| it.round()).eq(exact), "{draw:?}");
}

#[test]
fn weighted_and_censored_data_are_not_checked_or_calibrated() {
    #[rustfmt::skip]
    let cases = [
        ("target += x[n] * normal_lpdf(y[n] | b, 1);", "whatever its weight"),
        ("if (gone[n]) target += normal_lcdf(y[n] | b, 1); else y[n] ~ normal(b, 1);", "as if none were censored"),
    ];
    for (body, note) in cases {
        let prediction = run(body, ROWS, None).unwrap();
        assert!(prediction.notes()[0].contains(note), "{body}");
        assert_eq!(prediction.checks(0.9).unwrap(), []);
        let error = calibrate_stan(&bind(&program(body), &data(ROWS)))
            .run()
            .unwrap_err();
        assert!(
            error.to_string().contains("weighted or censored"),
            "{error}"
        );
    }
}

#[test]
fn what_is_no_distribution_is_refused_with_the_reason() {
    #[rustfmt::skip]
    let cases = [
        ("y[n] ~ bare(b);", "sums to 1.772"),
        ("target += 2 * inflated_lpmf(k[n] | b);", "and not to 1"),
        ("target += normal_lpdf(y[n] | b, 1) - normal_lccdf(0 | b, 2);", "sums to 1.188"),
        ("target += (y[n] > 0) * normal_lpdf(y[n] | b, 1);", "cannot simulate"),
        ("if (n > 1) k[n] ~ inflated(b * k[n - 1]);", "reads others"),
        ("target += normal_lcdf(x[n] | b, 1);", "cannot simulate"),
        ("target += normal_lpdf(y[n] | b, 1) - normal_lccdf(y[n] | b, 1);", "and not to 1"),
    ];
    for (body, expected) in cases {
        let message = run(body, ROWS, None).unwrap_err().to_string();
        assert!(message.contains(expected), "{body}: {message}");
        assert!(message.contains("in the generated quantities"), "{message}");
    }
    let pooled = run("y[n] ~ decay(b / n + x[n]);", ROWS, Some(&data("x=[7,3]")));
    assert!(pooled.unwrap_err().to_string().contains("on its place"));
}

#[test]
fn a_users_density_is_calibrated() {
    let text = format!(
        "functions {{ {FUNCTIONS} }} data {{ array[3] int k; }} parameters {{ real<lower=0> rate; }}
         model {{ rate ~ gamma(4, 1); for (n in 1:3) k[n] ~ inflated(rate); }}"
    );
    let stan = bind(&text, &data("k=[0,0,0]"));
    let result = calibrate_stan(&stan)
        .simulations(200)
        .seed(1)
        .run()
        .unwrap();
    assert!(result.passed(), "{result}");
}
