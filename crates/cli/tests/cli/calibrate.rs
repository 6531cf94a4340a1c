//! `drawmill calibrate`.

use crate::support::{Desk, assert_holds};

const PROPORTION: &str =
    "calibrate proportion.stan --set trials=20 --set successes=0 --set a=2 --set b=3 --seed 1";

#[test]
fn a_right_model_passes_with_its_power_and_false_alarm_rate() {
    let answer = Desk::new().json(&format!("{PROPORTION} --simulations 200"));
    assert_eq!(answer["verdict"], "pass");
    assert_eq!(answer["false_alarm_rate"], 0.001);
    assert!(answer["detectable"]["shift"].as_f64().unwrap() < 0.5);
    assert_eq!(answer["quantities"][0]["name"], "theta");
    assert_eq!(answer["quantities"][1]["name"], "log likelihood");
}

#[test]
fn too_few_simulations_are_inconclusive() {
    let outcome = Desk::new().run(&format!("{PROPORTION} --simulations 30"));
    let parts = ["inconclusive", "Run more simulations", "once in 1000"];
    assert_holds(&outcome.exits(3).stdout, &parts);
}

#[test]
fn an_improper_prior_is_refused_by_name() {
    let text = "data { real y; } parameters { real mu; } model { y ~ normal(mu, 1); }";
    Desk::new()
        .write("flat.stan", text)
        .run("calibrate flat.stan --set y=0")
        .refuses(&["`mu`", "proper"]);
}

#[test]
fn a_saved_run_is_calibrated_as_its_program_is() {
    let desk = Desk::new();
    desk.run(&format!(
        "{} --output run",
        PROPORTION.replace("calibrate", "sample")
    ))
    .exits(0);
    let [saved, direct] = ["calibrate run", PROPORTION].map(|line| {
        desk.run(&format!("{line} --simulations 5 --json"))
            .exits(3)
            .stdout
            .clone()
    });
    assert_eq!(saved, direct);
}
