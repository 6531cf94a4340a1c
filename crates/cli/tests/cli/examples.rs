//! Every shipped example finds its exact answer.

use serde_json::Value;

use crate::support::*;

fn sample(arguments: &str) -> Value {
    Desk::new().json(&format!("sample {arguments} --seed 1"))
}

#[track_caller]
fn assert_mean(answer: &Value, name: &str, exact: f64) {
    let row = variable(answer, name);
    assert_within_error(&row["mean"], &row["mcse_mean"], exact);
}

#[track_caller]
fn assert_sd(answer: &Value, name: &str, exact: f64) {
    let row = variable(answer, name);
    assert_within_error(&row["sd"], &row["mcse_sd"], exact);
}

#[track_caller]
fn assert_probability(answer: &Value, exact: f64) {
    let event = &answer["probabilities"][0];
    assert_within_error(&event["estimate"], &event["mcse"], exact);
}

#[test]
fn placenta_previa_is_right_under_each_prior() {
    for (program, mean, below) in [
        ("proportion", 0.446028513238, 0.992825988561),
        ("proportion_logit_normal", 0.457284346067, 0.980523241832),
        ("proportion_tent", 0.449519487232, 0.989406884339),
    ] {
        let options = "--data placenta_previa.json --draws 5000 --prob 'theta < 0.485'";
        let answer = sample(&format!("{program}.stan {options}"));
        assert_mean(&answer, "theta", mean);
        assert_probability(&answer, below);
    }
    let informed = sample("proportion.stan --data placenta_previa.json --set a=97 --set b=103");
    assert_mean(&informed, "theta", 0.452542372881);
}

#[test]
fn ten_of_ten_has_a_credible_set_that_ends_on_one() {
    let answer = sample("proportion.stan --data ten_of_ten.json");
    assert_mean(&answer, "next_success", 11.0 / 12.0);
    assert_eq!(variable(&answer, "theta")["hdi"][0][1], 1.0);
}

#[test]
fn the_normal_mean_and_its_prediction_are_right() {
    let answer = sample("normal_mean.stan --data normal_mean.json");
    assert_mean(&answer, "mu", 10.2591836735);
    assert_sd(&answer, "mu", 6.0 / 7.0);
    assert_sd(&answer, "y_next", 2.1759351731);
}

#[test]
fn the_return_to_education_is_right() {
    let answer = sample("wages.stan --data wages.csv");
    assert_mean(&answer, "b0", -0.904851665458);
    assert_mean(&answer, "b1", 0.541359257874);
    assert_sd(&answer, "b1", 0.0533499470215);
}

#[test]
fn priors_outweigh_the_data_on_beauty() {
    let answer = sample("beauty.stan --data beauty.csv");
    assert_mean(&answer, "a", 48.8420005246);
    assert_mean(&answer, "b", 0.0359235933859);
    assert_sd(&answer, "b", 0.198835294659);
}

#[test]
fn eight_schools_reaches_the_neck_of_its_funnel() {
    let answer = sample("eight_schools.stan --data eight_schools.csv --prob 'tau < 0.5'");
    assert_mean(&answer, "mu", 4.39682071383);
    assert_mean(&answer, "tau", 3.5977054841);
    assert_probability(&answer, 0.101153985733);
}
