//! The tutorial's commands, read from its page and run in order, find the exact answers.

use serde_json::{Value, json};

use crate::support::*;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tutorial.md");

/// How a command starts, its exit code, and the check of its JSON.
type Step = (&'static str, i32, fn(&Value));

#[rustfmt::skip]
const STEPS: &[Step] = &[
    ("sample proportion.stan", 0, share_of_girls),
    ("summary runs/births", 0, girls_are_rarer),
    ("exact beta", 0, closed_form),
    ("predict runs/births --new trials=100 --prior", 0, births_before_the_data),
    ("predict runs/births --new trials=100", 0, births_after_the_data),
    ("evidence runs/births --null", 0, point_null),
    ("evidence runs/births proportion_tent.stan", 0, three_priors),
    ("sensitivity proportion_weighted.stan", 0, three_weights),
    ("sample wages.stan", 0, return_to_education),
    ("evidence runs/wages", 2, improper_prior),
    ("sample proportion_haldane.stan", 2, improper_posterior),
    ("mode runs/wages", 0, large_sample),
    ("mode wages_unidentified.stan", 3, unidentified),
    ("predict runs/wages --new", 0, new_wages),
    ("predict runs/wages", 0, skewed_wages),
    ("loo runs/wages", 0, wages_left_out),
    ("sample beauty.stan", 0, almost_no_slope),
    ("mode runs/beauty", 0, least_squares),
    ("sensitivity runs/beauty", 0, mostly_the_prior),
    ("report runs/beauty", 0, page_written),
];

const SHARE: f64 = 0.446028513238;
const SHARE_SD: f64 = 0.0158543433182;
const RARER: f64 = 0.992825988561;
const LOG_EVIDENCE: f64 = -6.88857245957;
const NULL_LOG_EVIDENCE: f64 = -6.66807038532;
const INTERCEPT: f64 = -0.904851665458;
const SLOPE: f64 = 0.541359257874;

#[test]
fn every_command_of_the_tutorial_finds_the_exact_answer() {
    let (desk, commands) = (Desk::new(), commands());
    assert_eq!(
        commands.len(),
        STEPS.len(),
        "each needs a step: {commands:#?}"
    );
    for (command, &(start, code, check)) in commands.iter().zip(STEPS) {
        assert!(command.starts_with(start), "`{command}` is not `{start}`");
        println!("drawmill {command}");
        check(&desk.run(&format!("{command} --json")).exits(code).json());
    }
    assert_holds(&desk.read("beauty.html"), &["<svg", "percent_girls"]);
}

/// The arguments of each command in the page's shell blocks, which may hold nothing else.
fn commands() -> Vec<String> {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let page = page.replace("\r\n", "\n").replace("\\\n", " ");
    let mut commands = Vec::new();
    let mut is_shell = false;
    for line in page.lines().map(str::trim) {
        if let Some(language) = line.strip_prefix("```") {
            is_shell = language == "sh";
        } else if let Some(arguments) = line.strip_prefix("drawmill ") {
            commands.push(arguments.to_owned());
        } else {
            assert!(!is_shell, "`{line}` would not be run");
        }
    }
    commands
}

#[track_caller]
fn assert_estimate(found: &Value, exact: f64) {
    assert_within_error(&found["estimate"], &found["mcse"], exact);
}

#[track_caller]
fn assert_moments(answer: &Value, name: &str, mean: f64, sd: f64) {
    let row = variable(answer, name);
    assert_within_error(&row["mean"], &row["mcse_mean"], mean);
    assert_within_error(&row["sd"], &row["mcse_sd"], sd);
}

fn share_of_girls(answer: &Value) {
    assert_moments(answer, "theta", SHARE, SHARE_SD);
    // The summary gives quantiles no errors. These are their sds over seeds, rounded up.
    let theta = variable(answer, "theta");
    for (found, error, exact) in [
        (&theta["median"], 0.0004, 0.445991857902),
        (&theta["interval"][0], 0.0008, 0.415065492455),
        (&theta["interval"][1], 0.0008, 0.477199770629),
        (&theta["hdi"][0][0], 0.0015, 0.414992508125),
        (&theta["hdi"][0][1], 0.0015, 0.477126121329),
    ] {
        assert_within_error(found, &json!(error), exact);
    }
}

fn girls_are_rarer(answer: &Value) {
    assert_estimate(&answer["probabilities"][0], RARER);
    assert_estimate(&answer["odds"][0], 138.392027522);
}

fn closed_form(answer: &Value) {
    assert_close(&answer["mean"], SHARE);
    assert_close(&answer["sd"], SHARE_SD);
    assert_close(&answer["mode"], 0.445918367347);
    assert_close(&answer["hdi"][0][0], 0.414992508125);
    assert_close(&answer["hdi"][0][1], 0.477126121329);
    assert_close(&answer["probabilities"][0]["probability"], RARER);
    assert_close(&answer["log_evidence"], LOG_EVIDENCE);
}

/// The girls in 100 births are beta-binomial.
fn assert_births(answer: &Value, a: f64, b: f64) {
    let (girls, share) = (&answer["entries"][0], a / (a + b));
    let variance = 100.0 * share * (1.0 - share) * (a + b + 100.0) / (a + b + 1.0);
    assert_estimate(&girls["mean"], 100.0 * share);
    assert_estimate(&girls["sd"], variance.sqrt());
}

fn births_before_the_data(answer: &Value) {
    assert_births(answer, 1.0, 1.0);
}

fn births_after_the_data(answer: &Value) {
    assert_births(answer, 438.0, 544.0);
}

fn point_null(answer: &Value) {
    let (free, null) = (&answer["models"][0], &answer["models"][1]);
    assert_within_error(&free["log_evidence"], &free["mcse"], LOG_EVIDENCE);
    assert_close(&null["log_evidence"], NULL_LOG_EVIDENCE);
    assert_estimate(&null["bayes_factor"], 1.2467025107);
    let error = &null["probability_mcse"];
    assert_within_error(&null["probability"], error, 0.554903243649);
}

fn three_priors(answer: &Value) {
    let exact = [LOG_EVIDENCE, -5.62227794463, -5.15478537549];
    let total: f64 = exact.into_iter().map(f64::exp).sum();
    for (at, log_evidence) in exact.into_iter().enumerate() {
        let model = &answer["models"][at];
        assert_within_error(&model["log_evidence"], &model["mcse"], log_evidence);
        let error = &model["probability_mcse"];
        assert_within_error(&model["probability"], error, log_evidence.exp() / total);
    }
}

fn three_weights(answer: &Value) {
    let exact = [
        (0.44599796334, -6.88354289454),
        (0.4467, -5.6872409504),
        (0.452542372881, -5.0590145062),
    ];
    for (at, (mean, log_evidence)) in exact.into_iter().enumerate() {
        let prior = &answer["priors"][at];
        assert_estimate(&variable(prior, "theta")["mean"], mean);
        assert_estimate(&prior["log_evidence"], log_evidence);
        let factor = f64::exp(NULL_LOG_EVIDENCE - log_evidence);
        assert_estimate(&prior["bayes_factor"], factor);
    }
    assert_eq!(answer["changes_sides"], true);
}

fn return_to_education(answer: &Value) {
    assert_moments(answer, "b0", INTERCEPT, 0.686278765844);
    assert_moments(answer, "b1", SLOPE, 0.0533499470215);
}

fn improper_prior(answer: &Value) {
    let error = answer["error"].as_str().unwrap();
    assert_holds(error, &["the prior of `b0` is improper"]);
}

fn improper_posterior(answer: &Value) {
    let error = answer["error"].as_str().unwrap();
    assert_holds(error, &["the posterior is improper", "`log_odds`"]);
}

fn large_sample(answer: &Value) {
    for peak in [&answer["mode"], &answer["mle"]] {
        assert_close(&variable(peak, "b0")["value"], INTERCEPT);
        assert_close(&variable(peak, "b1")["value"], SLOPE);
        assert!(peak["distance"]["estimate"].as_f64().unwrap() < 0.1);
    }
}

fn unidentified(answer: &Value) {
    assert_eq!(answer["mle"]["outcome"], "not_identified");
    assert_eq!(answer["mle"]["concerns"], json!(["b0", "b1", "b2"]));
}

/// A new wage has a Student t distribution round the least-squares line.
fn new_wages(answer: &Value) {
    for (at, years, sd) in [(0, 12.0, 3.38820437209), (1, 16.0, 3.39303034908)] {
        let wage = &answer["entries"][at];
        assert_estimate(&wage["mean"], INTERCEPT + SLOPE * years);
        assert_estimate(&wage["sd"], sd);
    }
}

fn skewed_wages(answer: &Value) {
    let statistics = answer["checks"][0]["statistics"].as_array().unwrap();
    let flagged = statistics.iter().filter(|row| !row["finding"].is_null());
    let names: Vec<_> = flagged.map(|row| row["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["min", "max", "skew"]);
    // The replicates' mean is symmetric about the data's.
    assert_estimate(&statistics[0]["tail"], 0.5);
}

/// The exact figure adds the log of each wage's Student t density given the other rows.
fn wages_left_out(answer: &Value) {
    assert_estimate(&answer["elpd"], -1390.13430713);
}

fn almost_no_slope(answer: &Value) {
    assert_moments(answer, "a", 48.8420005246, 0.482798364153);
    assert_moments(answer, "b", 0.0359235933859, 0.198835294659);
}

fn least_squares(answer: &Value) {
    let mle = &answer["mle"];
    assert_close(&variable(mle, "a")["value"], 49.4);
    assert_close(&variable(mle, "b")["value"], 1.5);
    assert!(mle["distance"]["estimate"].as_f64().unwrap() > 0.5);
}

fn mostly_the_prior(answer: &Value) {
    for name in ["a", "b"] {
        assert_eq!(variable(answer, name)["diagnosis"], "strong_prior");
    }
}

fn page_written(answer: &Value) {
    assert_eq!(answer["output"], "beauty.html");
}
