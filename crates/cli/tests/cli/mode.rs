//! The `mode`, `sensitivity` and `exact` commands on the worked examples.

use serde_json::json;

use crate::support::*;

#[test]
fn the_mle_of_a_regression_is_least_squares() {
    let desk = Desk::new();
    let wages = desk.json("mode wages.stan --data wages.csv --seed 1");
    assert_close(&variable(&wages["mle"], "b0")["value"], -0.904851665458);
    assert_close(&variable(&wages["mle"], "b1")["value"], 0.541359257874);
    // The posterior's moments divide the sum of squares by 522, and the MLE by 526.
    let shrinkage = (522f64 / 526.0).sqrt();
    assert_close(
        &variable(&wages["mle"], "sigma")["value"],
        11.4572457092f64.sqrt() * shrinkage,
    );
    assert_close(
        &wages["mle"]["normal"]["sd"][1],
        0.0533499470215 * shrinkage,
    );

    let beauty = desk.json("mode beauty.stan --data beauty.csv --seed 1");
    assert_close(&variable(&beauty["mle"], "a")["value"], 49.4);
    assert_close(&variable(&beauty["mle"], "b")["value"], 1.5);
    // The usual standard error of 1.37 divides by 3 where the MLE's divides by 5.
    assert_close(
        &beauty["mle"]["normal"]["sd"][1],
        (1.89f64 * 3.0 / 5.0).sqrt(),
    );
    assert!(beauty["mle"]["distance"]["estimate"].as_f64() > Some(0.5));
}

#[test]
fn a_saved_run_gives_the_answer_of_its_program() {
    let desk = Desk::new();
    let inputs = "proportion.stan --data placenta_previa.json --seed 1";
    desk.json(&format!("sample {inputs} --output run"));
    for command in ["mode", "sensitivity"] {
        assert_eq!(
            desk.run(&format!("{command} run")).exits(0).stdout,
            desk.run(&format!("{command} {inputs}")).stdout
        );
    }
    assert_close(
        &desk.json("mode run")["mode"]["variables"][0]["value"],
        0.445918367347,
    );
    let varied = desk.json("sensitivity run --vary a=1,97 --vary b=1,103 --seed 1");
    let mean = &varied["priors"][1]["variables"][0]["mean"];
    assert_eq!(varied["priors"][1]["name"], "a=97 b=103");
    assert_within_error(&mean["estimate"], &mean["mcse"], 0.452542372881);
}

#[test]
fn a_bound_is_a_mode_and_a_pole_is_not() {
    let desk = Desk::new();
    let bound = desk
        .run("mode proportion.stan --data ten_of_ten.json --seed 1")
        .exits(0);
    assert_holds(
        &bound.stdout,
        &["lies on a bound of `theta`", "does not apply"],
    );
    let pole = desk.run("mode eight_schools.stan --data eight_schools.csv --no-draws");
    assert_holds(&pole.exits(3).stdout, &["without limit as `tau` nears 0"]);
}

#[test]
fn a_mode_needs_no_fit_to_succeed() {
    let desk = Desk::new();
    desk.write(
        "m.stan",
        "parameters { real x; } model { target += -0.25 * log1p(square(x - 3)); }",
    );
    let answer = desk.run("mode m.stan --seed 1 --json").json();
    assert_close(&answer["mode"]["variables"][0]["value"], 3.0);
}

#[test]
fn sensitivity_compares_programs_or_values_and_scales_one_fit() {
    let desk = Desk::new();
    let data = "--data placenta_previa.json --seed 1";
    let options = "--vary weight=2,20,200 --null theta=0.485";
    let weights = desk.run(&format!(
        "sensitivity proportion_weighted.stan {data} {options}"
    ));
    assert_holds(
        &weights.exits(0).stdout,
        &["weight=200", "is steady", "changes sides"],
    );

    let both = "proportion.stan proportion_tent.stan --prob 'theta < 0.485'";
    let programs = desk.json(&format!("sensitivity {both} {data}"));
    let below = &programs["priors"][1]["probabilities"][0];
    assert_within_error(&below["estimate"], &below["mcse"], 0.989406884339);

    let beauty = desk.json("sensitivity beauty.stan --data beauty.csv --seed 1");
    assert_eq!(variable(&beauty, "b")["diagnosis"], "strong_prior");
}

#[test]
fn sensitivity_refuses_questions_that_it_cannot_answer() {
    let desk = Desk::new();
    let run = |options| {
        desk.run(&format!(
            "sensitivity proportion.stan --data ten_of_ten.json {options}"
        ))
    };
    run("--vary a=1,2 --vary b=1,2,3").refuses(&["as many values"]);
    run("--vary successes=4,5").refuses(&["do not observe the same data"]);
    run("--vary a=1").refuses(&["two values or more"]);
    run("--vary c=1,2").refuses(&["`c`"]);
    run("--vary a=1,2 --prob 'thta < 1'").refuses(&["theta"]);
    run("--null theta=0.5").refuses(&["--vary"]);
}

#[test]
fn exact_beta_gives_every_figure_of_placenta_previa() {
    let events = "--prob 'theta < 0.485' --prob 'theta / (1 - theta) < 0.485 / 0.515' --prob 'theta == 0.45'";
    let answer = Desk::new().json(&format!("exact beta --successes 437 --trials 980 {events}"));
    for (found, exact) in [
        (&answer["mean"], 0.446028513238),
        (&answer["sd"], 0.0158543433182),
        (&answer["median"], 0.445991857902),
        (&answer["mode"], 0.445918367347),
        (&answer["interval"][0], 0.415065492455),
        (&answer["interval"][1], 0.477199770629),
        (&answer["hdi"][0][0], 0.414992508125),
        (&answer["hdi"][0][1], 0.477126121329),
        (&answer["probabilities"][0]["probability"], 0.992825988561),
        (&answer["probabilities"][1]["probability"], 0.992825988561),
        (&answer["log_evidence"], -6.88857245957),
    ] {
        assert_close(found, exact);
    }
    assert_eq!(answer["probabilities"][2]["probability"], 0.0);
}

#[test]
fn exact_beta_predicts_after_ten_of_ten() {
    let desk = Desk::new();
    let uniform = desk.json("exact beta --successes 10 --trials 10 --prob '0.1 < theta < 0.1001'");
    assert_close(&uniform["predictive"]["mean"], 11.0 / 12.0);
    assert_close(&uniform["hdi"][0][0], 0.761595809619);
    assert_close(
        &uniform["probabilities"][0]["probability"],
        0.1001f64.powi(11) - 1e-11,
    );
    assert_eq!(
        (&uniform["hdi"][0][1], &uniform["mode"]),
        (&json!(1.0), &json!(1.0))
    );
    let sceptical = desk.json("exact beta --successes 10 --trials 10 --prior 2,2");
    assert_close(&sceptical["predictive"]["mean"], 12.0 / 14.0);
    // With no data, each count from 0 to 99 is as likely.
    let counts = desk.json("exact beta --successes 0 --trials 0 --predict 99");
    assert_eq!(counts["predictive"]["interval"], json!([2.0, 97.0]));
    assert_close(&counts["predictive"]["sd"], (9999f64 / 12.0).sqrt());
    let pole = desk.run("exact beta --successes 0 --trials 3 --prior 0.5,0.5");
    assert_holds(&pole.exits(0).stdout, &["unbounded at 0"]);
    desk.run("exact beta --successes 11 --trials 10")
        .refuses(&["at most the number of trials"]);
}

#[test]
fn exact_normal_sets_the_sampler_beside_the_closed_forms() {
    let model = "--observations 9.2,11.7,10.4,12.1,8.9 --sigma 2 --prior 8,3";
    let answer = Desk::new().json(&format!(
        "exact normal {model} --prob 'mu > 11' --sample --seed 1"
    ));
    assert_close(&answer["mean"], 10.2591836735);
    assert_close(&answer["sd"], 6.0 / 7.0);
    assert_close(&answer["predictive"]["sd"], 2.1759351731);
    assert_close(&answer["log_evidence"], -10.6534466394);
    let rows = answer["sampled"]["comparisons"].as_array().unwrap();
    assert_eq!(rows.len(), 7);
    for row in rows {
        assert_within_error(
            &row["estimate"],
            &row["mcse"],
            row["exact"].as_f64().unwrap(),
        );
    }
}

#[test]
fn exact_and_sensitivity_give_odds() {
    // Under Beta(11, 1) the chance of a value below a half is 2^-11.
    let desk = Desk::new();
    let answer =
        desk.json("exact beta --successes 10 --trials 10 --odds theta>0.5 --odds theta>0.01");
    for (at, exact) in [2047.0, 1e22].into_iter().enumerate() {
        assert!((answer["odds"][at]["odds"].as_f64().unwrap() / exact - 1.0).abs() < 1e-9);
    }
    let answer = desk.json(
        "sensitivity proportion.stan --set trials=1 --set successes=1 --set b=1 --vary a=1,2 \
         --odds theta>0.5 --seed 1",
    );
    for (at, exact) in [3.0, 7.0].into_iter().enumerate() {
        let odds = &answer["priors"][at]["odds"][0];
        crate::support::assert_within_error(&odds["estimate"], &odds["mcse"], exact);
    }
}
