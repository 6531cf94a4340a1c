//! Programs that look like a site, and on which a careless map would do harm.

use drawmill::model::Hierarchy;
use drawmill::prelude::*;

use super::identities::{map_of, mapped, points, restored};
use super::joint_models::program;

#[test]
fn a_factor_from_one_branch_leaves_the_other_in_the_posterior() {
    for body in [
        "x ~ std_normal();
         if (v > 0) y ~ normal(cumulative_sum(sqrt(v) * x), 0.2); else target += -80;",
        "x ~ normal(0, s); if (v > 0) y ~ normal(x, sqrt(v)); else target += -80;",
    ] {
        let model = program(
            "real v; vector[n] x;",
            &format!("v ~ lognormal(0, 0.3); {body}"),
        );
        let map = map_of(&model).expect(body);
        // The same sites, under a prior that allows the other branch.
        let model = program("real v; vector[n] x;", &format!("v ~ normal(1, 1); {body}"));
        let mut density = Hierarchy::of(&model).unwrap().density(&map).expect(body);
        let mut own = points(&model).remove(0);
        own[1] = -0.5;
        let point = density.map(&own).expect(body);
        let (back, log_jacobian) = restored(&mut density, &point);
        let mut gradient = vec![0.0; point.len()];
        let height = density.log_density_and_gradient(&point, &mut gradient);
        let expected = model.density().log_density(&own) + log_jacobian;
        assert!((height.unwrap() - expected).abs() < 1e-6, "{body}");
        assert!(gradient.iter().all(|slope| slope.is_finite()), "{body}");
        assert!((back[1] - own[1]).abs() < 1e-8, "{body}");
    }
}

#[test]
fn a_chain_whose_fixed_weights_explode_is_left_as_written() {
    let body = "x[1:2] ~ normal(0, 1); x[3:n] ~ normal(WEIGHT * x[2:n - 1] + 0.1 * x[1:n - 2], s);
                y ~ normal(x, noise);";
    let has_site =
        |weight| Hierarchy::of(&program("vector[n] x;", &body.replace("WEIGHT", weight))).is_some();
    assert!(has_site("0.8") && !has_site("9"));
}

#[test]
fn a_statement_on_a_difference_does_not_take_the_place_of_the_prior() {
    let [first, second] = ["x[1] - x[2] ~ normal(0, 5);", "x ~ normal(0, s);"];
    for priors in [[first, second], [second, first]] {
        let body = format!("{} y ~ normal(x, noise);", priors.concat());
        let map = serde_json::to_value(map_of(&program("vector[n] x;", &body))).unwrap();
        assert_eq!(map["sites"][0]["pulls"].as_array().unwrap().len(), 18);
    }
}

/// The slope along each effect must be a standard normal's, as the coordinate `at` moves.
fn assert_standard_normal_along(model: &Model, at: usize, first_effect: usize) {
    let (mut density, mut point) = (mapped(model), points(model).remove(0));
    let mut gradient = vec![0.0; point.len()];
    for value in [-3.0, 0.0, 2.0] {
        point[at] = value;
        density.log_density_and_gradient(&point, &mut gradient);
        for (slope, effect) in gradient.iter().zip(&point).skip(first_effect) {
            assert!((slope + effect).abs() < 1e-5, "{slope} at {effect}");
        }
    }
}

#[test]
fn the_scale_of_the_data_counts_once_where_each_row_has_an_effect() {
    let body = "log_sigma ~ normal(-1, 1); x ~ normal(0, s); y ~ normal(x, exp(log_sigma));";
    assert_standard_normal_along(&program("real log_sigma; vector[n] x;", body), 1, 2);
}

#[test]
fn a_prior_on_each_vector_of_a_long_loop_is_one_site() {
    let data = "for (i in 1:9) y[2 * i - 1:2 * i] ~ normal(x[i], 0.5);";
    for prior in [
        "for (i in 1:9) x[i] ~ normal([1, -1]', s);",
        "x[1] ~ normal(0, 1); for (i in 2:9) target += normal_lpdf(x[i] | x[i - 1], s);",
    ] {
        let model = program("array[9] vector[2] x;", &format!("{prior} {data}"));
        assert_standard_normal_along(&model, 0, 1);
    }
}
