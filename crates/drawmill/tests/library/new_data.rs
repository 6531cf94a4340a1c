//! Prediction for new data of a Stan program. The priors and the noise are so narrow that each draw
//! is the exact linear predictor.

use drawmill::{Data, Error, Prediction, predict_prior_stan};

use crate::assert_near;
use crate::prediction::{bind, data, first_draw};

/// `x` has mean 4, sd 2 and maximum 6, and `z` has mean 20.
const ORIGINAL: &str = "N=3 x=[2,4,6] z=[10,20,30] y=[1,5,3] dose=1";

fn program(transformed: &str, parameters: &str, model: &str, generated: &str) -> String {
    format!(
        "functions {{
           vector scaled(vector v) {{ return (v - mean(v)) / sd(v); }}
           real own_lpdf(vector v, vector m) {{ return -dot_self(v - m); }}
         }}
         data {{ int N; vector[N] x; vector[N] z; vector[N] y; real dose; }}
         transformed data {{ real tiny = 1e-9; {transformed} }}
         parameters {{ real b; {parameters} }}
         model {{ b ~ normal(2, tiny); {model} }}
         generated quantities {{ {generated} }}"
    )
}

fn run(text: &str, original: &Data, new: &Data) -> Result<Prediction, Error> {
    let stan = bind(text, original);
    predict_prior_stan(&stan)
        .new_data(new)
        .draws(20)
        .seed(1)
        .run()
}

#[test]
fn summaries_of_rows_keep_their_original_values() {
    #[rustfmt::skip]
    let cases = [
        ("vector[N] c = (x - mean(x)) / sd(x);", "y ~ normal(b * c, tiny);", 4.0),
        ("", "y ~ normal(b * (x - mean(x)), tiny);", 8.0),
        ("", "for (n in 1:N) y[n] ~ normal(b * x[n] / max(x) * 3, tiny);", 8.0),
        ("vector[N] c = scaled(x) + scaled(z);", "y ~ normal(b * c, tiny);", 8.0),
        ("real m = 0; for (n in 1:N) m += x[n] / N;", "y ~ normal(b * (x - m), tiny);", 8.0),
        ("real m = sum(x) / N;", "y ~ normal(b * (x - m) + mean(y), tiny);", 11.0),
        ("", "y ~ normal(b * (x - sum(x) / N), tiny);", 8.0),
        ("vector[N] c; for (n in 1:N) c[n] = x[n] - sum(x) / rows(x);", "y ~ normal(b * c, tiny);", 8.0),
        ("vector[N] c = x - sum(x) / N; c /= sqrt(dot_self(c) / (N - 1));", "y ~ normal(b * c, tiny);", 4.0),
        ("int n = size(x);", "y ~ normal(b * n * x / sum(x), tiny);", 4.0),
        ("matrix[N, 2] X = append_col(x, z); matrix[N, 2] C; for (k in 1:2) C[, k] = X[, k] - mean(X[, k]);",
         "y ~ normal(C * [b, 1]', tiny);", 28.0),
    ];
    // One row, as many as the original has, and enough to run as lanes.
    for rows in [1, 3, 9] {
        let mut new = Data::new();
        new.insert("x", vec![8.0; rows])
            .insert("z", vec![40.0; rows]);
        for (transformed, model, exact) in cases {
            let text = program(transformed, "", model, "");
            let prediction = run(&text, &data(ORIGINAL), &new);
            let prediction =
                prediction.unwrap_or_else(|error| panic!("{transformed} {model}: {error}"));
            assert_eq!(
                first_draw(&prediction, "y"),
                vec![exact; rows],
                "{transformed} {model}"
            );
            assert_eq!(prediction.checks(0.9).unwrap(), []);
        }
    }
}

#[test]
fn new_scalars_reach_the_transformed_data_and_given_outcomes_are_checked() {
    let text = program(
        "real shift = 10 * dose - mean(x);",
        "",
        "y ~ normal(b * x + shift, tiny);",
        "",
    );
    let same_rows = run(&text, &data(ORIGINAL), &data("dose=2")).unwrap();
    assert_eq!(first_draw(&same_rows, "y"), [20.0, 24.0, 28.0]);
    let new_rows = run(&text, &data(ORIGINAL), &data("dose=2 x=[0,1] y=[7,9]")).unwrap();
    assert_eq!(first_draw(&new_rows, "y"), [16.0, 18.0]);
    assert_eq!(new_rows.checks(0.9).unwrap()[0].statistics[0].observed, 8.0);
}

#[test]
fn what_would_change_the_meaning_is_refused() {
    const POOLED: &str = "depends on the other rows or on its place";
    #[rustfmt::skip]
    let cases = [
        ("", "", "for (n in 1:N) y[n] ~ normal(b * n + x[n], 1);", POOLED),
        ("", "", "y ~ normal(b * cumulative_sum(x), 1);", POOLED),
        ("", "", "y ~ normal(b * (x - x[1]), 1);", POOLED),
        ("", "", "y ~ normal(b * qr_thin_Q(to_matrix(x))[, 1], 1);", POOLED),
        // The new rows leave this maximum as it was, so only they show the difference.
        ("", "", "real m = 0; for (v in x) m = fmax(m, v); y ~ normal(b * x / m, 1);", POOLED),
        ("", "", "y ~ multi_normal(b * x, identity_matrix(N) + 1);", POOLED),
        ("", "vector[N] e;", "e ~ std_normal(); y ~ normal(e + x, 1);", "also that of the parameter `e`"),
        ("", "vector[N - 1] e;", "e ~ std_normal(); y ~ normal(e[1] + x, 1);", "`e` is not as it was fitted"),
        ("", "", "y ~ normal(b * x + z, 1);", "no value for `z`"),
        ("", "", "for (n in 1:N) if (z[n] > 15) y[n] ~ normal(b * x[n], 1);", "no value for `z`"),
        ("", "", "y ~ normal(b * x, 1); z ~ normal(y, 1);", "it is a predictor as well as an outcome"),
    ];
    for (transformed, parameters, model, expected) in cases {
        let text = program(transformed, parameters, model, "");
        let message = run(&text, &data(ORIGINAL), &data("x=[1,3]"))
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{model}: {message}");
    }
}

#[test]
fn only_generated_quantities_of_each_row_alone_stand_in_for_a_sampler() {
    let generated = "array[N] real y_rep = normal_rng(b * c, tiny); vector[N] pooled = x - mean(x);
        vector[N] residual = y - c; real total = sum(y_rep);";
    let text = program(
        "vector[N] c = x - mean(x);",
        "",
        "y ~ own(b * c);",
        generated,
    );
    let prediction = run(&text, &data(ORIGINAL), &data("x=[1,3]")).unwrap();
    assert_eq!(first_draw(&prediction, "y_rep"), [-6.0, -2.0]);
    assert_eq!(prediction.table().variables.len(), 1);
    assert!(prediction.notes()[1].contains("`pooled`, `residual`, `total`"));
}

#[test]
fn text_columns_keep_their_codes_and_an_unseen_label_names_its_line() {
    let text = "data { int N; int J; array[N] int<lower=1, upper=J> town; vector[N] y; }
        parameters { vector[J] a; }
        model { a ~ normal([10, 20, 30]', 1e-9); y ~ normal(a[town], 1e-9); }";
    let table = |name: &str, text: &str| Data::new().read_bytes(name, text).unwrap().clone();
    let original = table("old.csv", "town,y\nOslo,1\n3,2\nBergen,3\nOslo,4\n");
    let predicted = |text_of_new| run(text, &original, &table("new.csv", text_of_new));
    assert_eq!(
        first_draw(&predicted("town\nOslo\nBergen\n").unwrap(), "y"),
        [30.0, 20.0]
    );
    assert_eq!(first_draw(&predicted("town\n3\n").unwrap(), "y"), [10.0]);
    let message = predicted("town\nOslo\nBodo\n").unwrap_err().to_string();
    assert!(
        message.contains("new.csv, line 3, column `town`"),
        "{message}"
    );
    let message = predicted("place\nOslo\n").unwrap_err().to_string();
    assert!(message.contains("no value for `town`"), "{message}");

    let numbered = table("old.csv", "town,y\n1,1\n2,2\n3,3\n");
    let error = run(text, &numbered, &table("new.csv", "town\nOslo\n")).unwrap_err();
    assert!(
        error.to_string().contains("have no labels for this column"),
        "{error}"
    );
}

#[test]
fn fewer_trials_than_the_original_successes_can_be_predicted() {
    let text = "data { int N; array[N] int n; array[N] int<lower=0, upper=n> y; }
        parameters { real<lower=0, upper=1> p; } model { p ~ beta(3, 1); y ~ binomial(n, p); }";
    let stan = bind(text, &data("n=[50,60] y=[40,45]"));
    let new = data("n=[4,8,0]");
    let prediction = predict_prior_stan(&stan)
        .new_data(&new)
        .seed(1)
        .run()
        .unwrap();
    assert_near(prediction.draws("y[2]").unwrap().mean(), 6.0);
}
