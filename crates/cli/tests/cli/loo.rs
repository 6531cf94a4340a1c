//! The `loo` command.

use crate::support::{Desk, assert_holds};

fn desk() -> Desk {
    let desk = Desk::new();
    let head = "data { int N; vector[N] y; } parameters { real mu; } model { mu ~ normal(0, 5);";
    desk.write(
        "y.csv",
        "y\n0.3\n-1.1\n0.8\n1.4\n-0.2\n0.5\n-0.7\n1.0\n0.1\n-0.4\n",
    );
    desk.write("narrow.stan", &format!("{head} y ~ normal(mu, 1); }}"));
    desk.write("wide.stan", &format!("{head} y ~ normal(mu, 9); }}"));
    desk.write(
        "bare.stan",
        &format!("{head} target += -dot_self(y - mu); }}"),
    );
    desk
}

#[test]
fn a_saved_run_gives_what_its_program_does_and_exports_its_log_likelihood() {
    let desk = desk();
    desk.run("sample narrow.stan --data y.csv --seed 3 --output run")
        .exits(0);
    let saved = desk.json("loo run");
    assert_eq!(saved, desk.json("loo narrow.stan --data y.csv --seed 3"));
    assert_eq!(saved["pointwise"][9]["name"], "y[10]");
    desk.run("export run --zarr fit.zarr").exits(0);
    assert!(desk.path("fit.zarr/log_likelihood/log_lik").is_dir());
}

#[test]
fn several_models_are_ranked_in_words() {
    let outcome = desk()
        .run("loo wide.stan narrow.stan --data y.csv --seed 3")
        .exits(0);
    assert_holds(
        &outcome.stdout,
        &["`narrow` predicts better than `wide`", "Verdict: pass."],
    );
}

#[test]
fn a_statement_of_unclear_role_is_refused_by_its_line() {
    let outcome = desk().run("loo bare.stan --data y.csv");
    outcome.refuses(&[
        "`target += -dot_self(y - mu)` (bare.stan, line 1)",
        "name_lpdf",
    ]);
}
