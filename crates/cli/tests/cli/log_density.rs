use std::f64::consts::TAU;

use serde_json::Value;

use crate::support::*;

#[track_caller]
fn assert_evaluation(answer: &Value, log_density: f64, gradient: &[f64]) {
    let slopes = answer["gradient"].as_array().unwrap();
    assert_eq!(slopes.len(), gradient.len());
    let found = slopes.iter().chain([&answer["log_density"]]);
    for (found, exact) in found.zip(gradient.iter().chain([&log_density])) {
        assert!(
            (found.as_f64().unwrap() - exact).abs() < 1e-12,
            "{found} is not {exact}"
        );
    }
}

#[test]
fn the_density_has_its_jacobian_and_every_constant() {
    let desk = Desk::new();
    desk.write("at.json", r#"{"theta": 0.25}"#);
    let data = "--set trials=5 --set successes=2 --set a=2 --set b=3";
    let answer = desk
        .run(&format!("log-density proportion.stan {data} --at at.json"))
        .exits(0)
        .json();
    // Beta(2, 3) has the constant 12 and C(5, 2) is 10. With the Jacobian the powers are 4 and 6.
    let exact = (120.0 * 0.25_f64.powi(4) * 0.75_f64.powi(6)).ln();
    assert_evaluation(&answer, exact, &[4.0 * 0.75 - 6.0 * 0.25]);
}

const CONTAINERS: &str = "parameters { matrix[2, 3] m; array[2] vector[2] v; }
    model { to_vector(m) ~ std_normal(); for (i in 1:2) v[i] ~ std_normal(); }";

#[test]
fn the_gradient_has_matrices_by_column_and_arrays_by_element() {
    let desk = Desk::new();
    desk.write("m.stan", CONTAINERS);
    desk.write(
        "at.json",
        r#"{"m": [[1, 2, 3], [4, 5, 6]], "v": [[7, 8], [9, 10]]}"#,
    );
    let gradient = [1, 4, 2, 5, 3, 6, 7, 8, 9, 10].map(|x| -f64::from(x));
    let exact = -385.0 / 2.0 - 5.0 * TAU.ln();
    assert_evaluation(
        &desk.json("log-density m.stan --at at.json"),
        exact,
        &gradient,
    );
}

#[test]
fn a_point_must_give_every_parameter_in_its_shape() {
    let desk = Desk::new();
    desk.write("m.stan", CONTAINERS);
    for (point, parts) in [
        (r#"{"v": [[7, 8], [9, 10]]}"#, ["`m`", "missing"]),
        (r#"{"m": [[1, 4], [2, 5], [3, 6]]}"#, ["2 x 3", "3 x 2"]),
    ] {
        desk.write("at.json", point)
            .run("log-density m.stan --at at.json")
            .refuses(&parts);
    }
}

#[test]
fn a_density_of_zero_is_null_with_its_reason() {
    let desk = Desk::new();
    desk.write(
        "m.stan",
        "parameters { real x; }\nmodel { x ~ exponential(1); }",
    );
    let answer = desk
        .write("at.json", r#"{"x": -1}"#)
        .json("log-density m.stan --at at.json");
    assert_eq!(answer["log_density"], Value::Null);
    assert_holds(answer["failure"].as_str().unwrap(), &["exponential"]);
}
