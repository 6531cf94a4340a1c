//! `evidence`, and the odds of regions.

use crate::support::{Desk, assert_holds, assert_within_error};

const BIRTHS: &str = "proportion.stan --data placenta_previa.json --seed 1";

#[test]
fn a_null_is_listed_last_with_its_exact_evidence_and_its_probability() {
    let answer = Desk::new().json(&format!("evidence {BIRTHS} --null theta=0.485"));
    let [free, null] = [0, 1].map(|at| &answer["models"][at]);
    assert_eq!(
        [&free["name"], &null["name"]],
        ["proportion", "proportion with theta=0.485"]
    );
    assert_within_error(&free["log_evidence"], &free["mcse"], -6.88857245957);
    assert!((null["log_evidence"].as_f64().unwrap() + 6.66807038532).abs() < 1e-10);
    assert_eq!(null["mcse"], 0.0);
    assert_within_error(
        &null["probability"],
        &null["probability_mcse"],
        0.554903243649,
    );
    let factor = &null["bayes_factor"];
    assert_within_error(&factor["estimate"], &factor["mcse"], 1.2467025107);
}

#[test]
fn several_programs_each_take_the_data_that_they_declare() {
    let desk = Desk::new();
    let programs = "evidence proportion_tent.stan proportion_logit_normal.stan";
    let answer = desk.json(&format!(
        "{programs} {BIRTHS} --set a=97 --set b=103 --prior-probabilities 0.5,0.3,0.2"
    ));
    let exact: [f64; 3] = [-5.62227794463, -5.15478537549, -5.0590145062];
    let weights = [
        0.5 * exact[0].exp(),
        0.3 * exact[1].exp(),
        0.2 * exact[2].exp(),
    ];
    for (at, model) in answer["models"].as_array().unwrap().iter().enumerate() {
        assert_within_error(&model["log_evidence"], &model["mcse"], exact[at]);
        let probability = weights[at] / weights.iter().sum::<f64>();
        assert_within_error(
            &model["probability"],
            &model["probability_mcse"],
            probability,
        );
    }
    desk.run(&format!("{programs} {BIRTHS} --set c=1"))
        .refuses(&["`c`"]);
}

#[test]
fn a_saved_run_gives_the_same_answer_as_its_program() {
    let (desk, inputs) = (
        Desk::new(),
        "eight_schools.stan --data eight_schools.csv --seed 1",
    );
    desk.json(&format!("sample {inputs} --output eight_schools"));
    let saved = desk.json("evidence eight_schools --null tau=0");
    assert_eq!(saved, desk.json(&format!("evidence {inputs} --null tau=0")));
    let model = &saved["models"][0];
    assert_within_error(&model["log_evidence"], &model["mcse"], -31.3113473523);
}

#[test]
fn runs_of_different_data_are_compared_under_a_failed_verdict() {
    let desk = Desk::new();
    desk.json(&format!("sample {BIRTHS} --output births"));
    let outcome = desk
        .run("evidence births proportion.stan --data ten_of_ten.json")
        .exits(3);
    assert_holds(
        &outcome.stdout,
        &["Verdict: FAIL", "do not explain the same data"],
    );
}

#[test]
fn improper_priors_and_slips_are_refused() {
    let desk = Desk::new();
    desk.run("evidence wages.stan --data wages.csv")
        .refuses(&["`b0` is improper", "`b1` and `log_sigma`"]);
    desk.run("evidence beauty.stan --data beauty.csv")
        .refuses(&["`log_sigma` is improper"]);
    for (options, cause) in [
        ("--null theta=2", "not defined at the null"),
        ("--null thta=0.5", "there is no `thta`"),
        (
            "--null theta=0.5 --prior-probabilities 1",
            "a null included",
        ),
        ("--odds 'theta < 0.5 versus'", "the event ends"),
    ] {
        desk.run(&format!("evidence {BIRTHS} {options}"))
            .refuses(&[cause]);
    }
}

#[test]
fn regions_have_odds_under_any_prior_and_a_bayes_factor_under_a_proper_one() {
    let desk = Desk::new();
    // Each side of the slope's posterior mean has half of its mass.
    let regions = "--odds 'b1 > 0.541359257874 versus b1 < 0.541359257874'";
    let sampled = desk.json(&format!(
        "sample wages.stan --data wages.csv --seed 1 --output run {regions}"
    ));
    assert_within_error(
        &sampled["odds"][0]["estimate"],
        &sampled["odds"][0]["mcse"],
        1.0,
    );
    assert_eq!(
        desk.json(&format!("summary run {regions}"))["odds"],
        sampled["odds"]
    );

    let answer = desk.json(&format!("evidence {BIRTHS} --odds 'theta < 0.485'"));
    let factor = &answer["odds"][0]["bayes_factor"];
    assert_within_error(
        &factor["estimate"],
        &factor["mcse"],
        138.392027522 * 0.515 / 0.485,
    );
}
