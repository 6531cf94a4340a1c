//! Maps of effects together: Markov chains, Gaussian processes and weights that a matrix mixes.

use std::ops::Range;

use drawmill::model::{Hierarchy, HierarchyMap, MappedDensity};
use drawmill::prelude::*;
use serde_json::Value;

use super::identities::*;
use super::joint_models::{self, Case, NOT_CHAINS, program};
use super::models;

/// Where a vector lies among the free coordinates.
fn span(model: &Model, vector: &str) -> Range<usize> {
    let (density, prefix) = (model.density(), format!("{vector}["));
    let places =
        (0..model.dimension()).filter(|&at| density.coordinate_name(at).starts_with(&prefix));
    let places: Vec<usize> = places.collect();
    places[0]..places[0] + places.len()
}

fn assert_is_a_change_of_variables(name: &str, model: &Model, density: &mut MappedDensity) {
    assert_jacobian_is_the_determinant(name, model, density);
    assert_density_has_the_jacobian(name, model, density);
    assert_inverse_undoes_the_map(name, model, density);
}

#[test]
fn every_spelling_is_mapped_jointly_by_a_change_of_variables() {
    for Case { name, model, joint } in joint_models::all() {
        assert!(map_of(&model).is_some(), "{name} is not mapped");
        let mut density = mapped(&model);
        let slopes = jacobian(&mut density, &points(&model)[0]);
        for vector in joint {
            let at = span(&model, vector);
            let mut block = slopes.view_range(at.clone(), at).into_owned();
            block.fill_diagonal(0.0);
            assert!(block.amax() > 1e-3, "{name}: `{vector}` is not joint");
        }
        assert_is_a_change_of_variables(name, &model, &mut density);
    }
}

/// The slope in each mapped effect must be a standard normal's, where the first parameters have
/// these `scales`, as logarithms.
fn assert_standard_normal(case: &Case, density: &mut MappedDensity, point: &[f64], scales: &[f64]) {
    let (name, mut point, count) = (case.name, point.to_vec(), scales.len());
    let mut position = restored(density, &point).0;
    position[..count].copy_from_slice(scales);
    point[..count].copy_from_slice(&density.map(&position).expect(name)[..count]);
    let mut gradient = vec![0.0; point.len()];
    let height = density.log_density_and_gradient(&point, &mut gradient);
    assert!(
        height.unwrap().is_finite() && gradient[0].is_finite(),
        "{name}, at {scales:?}"
    );
    for at in span(&case.model, "x") {
        // The curvatures come from differences.
        let error = gradient[at] + point[at];
        assert!(error.abs() < 1e-5, "{name}, at {scales:?}: {error}");
    }
}

#[test]
fn effects_under_a_normal_likelihood_become_standard_normal_at_every_scale() {
    for case in joint_models::normal() {
        let mut density = mapped(&case.model);
        for (point, log_s) in points(&case.model).iter().zip([-9.0, -4.0, -1.0, 0.5, 2.0]) {
            assert_standard_normal(&case, &mut density, point, &[log_s]);
        }
    }
}

#[test]
fn effects_stay_standard_normal_as_the_noise_changes() {
    for case in joint_models::with_unknown_noise() {
        let mut density = mapped(&case.model);
        for (point, log_sigma) in points(&case.model).iter().zip([-4.0, -2.5, -1.0, 1.0, 6.0]) {
            assert_standard_normal(&case, &mut density, point, &[-1.0, log_sigma]);
        }
    }
}

#[test]
fn non_centred_effects_stay_standard_normal_where_their_widths_underflow_to_zero() {
    let names = [
        "cumulative sum",
        "non-centred autoregression, in a loop",
        "process, with a negative factor and a mean",
        "spline, with a negative factor",
        "a width each, of either sign",
    ];
    for name in names {
        let case = joint_models::normal()
            .find(|case| case.name == name)
            .unwrap();
        let (mut density, point) = (mapped(&case.model), &points(&case.model)[0]);
        assert_standard_normal(&case, &mut density, point, &[-800.0]);
    }
}

#[test]
fn a_long_chain_becomes_standard_normal_in_either_form() {
    for body in [
        "x[1] ~ normal(0, s); x[2:3000] ~ normal(x[1:2999], s); vector[3000] h = x;",
        "x ~ std_normal(); vector[3000] h = cumulative_sum(s * x);",
    ] {
        let seen = "sin(linspaced_vector(3000, 0, 100)) ~ normal(h, 0.5);";
        let case = Case {
            name: body,
            model: program("vector[3000] x;", &format!("{body} {seen}")),
            joint: &["x"],
        };
        let point = &points(&case.model)[0];
        assert_standard_normal(&case, &mut mapped(&case.model), point, &[-1.0]);
    }
}

/// The same map, with curvatures and pulls that have nothing to do with the data.
fn misfitted(map: &HierarchyMap) -> HierarchyMap {
    let mut map = serde_json::to_value(map).unwrap();
    let sites = map["sites"].as_array_mut().unwrap().iter_mut();
    for site in sites.filter_map(Value::as_object_mut) {
        for (field, middle) in [("curvatures", 3.0), ("pulls", 0.0)] {
            for (row, value) in site[field].as_array_mut().unwrap().iter_mut().enumerate() {
                *value = (value.as_f64().unwrap() + middle + 3.0 * (row as f64).sin()).into();
            }
        }
    }
    serde_json::from_value(map).unwrap()
}

#[test]
fn a_map_that_fits_badly_is_still_a_change_of_variables() {
    for Case { name, model, .. } in joint_models::all() {
        let map = misfitted(&map_of(&model).expect(name));
        let mut density = Hierarchy::of(&model).unwrap().density(&map).expect(name);
        assert_is_a_change_of_variables(name, &model, &mut density);
    }
}

#[test]
fn other_priors_that_refer_to_their_own_parameter_are_no_chain() {
    for (name, prior) in NOT_CHAINS {
        let model = program("vector[n] x;", &format!("{prior} y ~ normal(x, noise);"));
        assert!(Hierarchy::of(&model).is_none(), "{name}");
    }
}

#[test]
fn what_is_linear_only_for_small_states_is_still_mapped_exactly() {
    // The search tries states between 0 and 0.5, where a limit of 0.6 has no effect. The fit may
    // see the kink and give up, so the map is that of the model without one.
    for body in [
        "x[1] ~ normal(0, s);
         x[2:n] ~ normal(fmin(x[1:n - 1], LIMIT), s * fmax(1, 1 - LIMIT + x[1:n - 1]));
         y ~ normal(x, noise);",
        "x ~ std_normal(); y ~ normal(cumulative_sum(s * fmin(x, LIMIT)), noise);",
    ] {
        let [linear, kinked] =
            ["100", "0.6"].map(|limit| program("vector[n] x;", &body.replace("LIMIT", limit)));
        let map = map_of(&linear).expect(body);
        let mut density = Hierarchy::of(&kinked).unwrap().density(&map).expect(body);
        let states = restored(&mut density, &points(&kinked)[0]).0;
        assert!(states[1..].iter().any(|&state| state > 0.6), "{body}");
        assert_is_a_change_of_variables(body, &kinked, &mut density);
    }
}

#[test]
fn a_spline_that_is_written_term_by_term_is_found_to_need_couplings() {
    let model = models::spline();
    let map = serde_json::to_value(map_of(&model)).unwrap();
    assert_eq!(map["sites"][0]["couplings"].as_array().unwrap().len(), 36);
    assert_is_a_change_of_variables("spline", &model, &mut mapped(&model));
}

#[test]
fn non_centred_weights_are_left_as_written_under_weak_or_separated_data() {
    for (parameters, body) in [
        ("", "y ~ normal(basis * (s * x), 30);"),
        (
            "vector<lower=0>[5] local;",
            "local ~ student_t(4, 0, 1); y ~ normal(basis * (s * local .* x), 30);",
        ),
        (
            "",
            "log_s ~ normal(8, 1); for (i in 1:n) (i > 9) ~ bernoulli_logit((basis * (s * x))[i]);",
        ),
    ] {
        let body = format!("x ~ std_normal(); {body}");
        let model = program(&format!("vector[5] x; {parameters}"), &body);
        assert!(Hierarchy::of(&model).is_some(), "{body}");
        assert_eq!(map_of(&model), None, "{body}");
    }
}

#[test]
fn a_fit_leaves_the_mode_in_which_a_smooth_has_lost_its_fine_waves() {
    let model = program(
        "real log_reach; real<lower=0> sigma; vector[12] x;",
        "vector[12] k = linspaced_vector(12, 1, 12);
         matrix[n, 12] waves = sin(to_vector(t) * k' * pi() / 4);
         vector[12] width = s * exp(-square(exp(log_reach) * k) / 2);
         log_reach ~ normal(0, 1); sigma ~ lognormal(-1, 1); x ~ std_normal();
         waves[, 1] + waves[, 5] + 0.1 * y ~ normal(waves * (width .* x), sigma);",
    );
    // A plain ascent from here may end at a reach of about 1, and take the fifth wave for noise.
    let hierarchy = Hierarchy::of(&model).unwrap();
    for seed in 1..=5 {
        let short = drawmill::sample(&model).seed(seed).warmup(1).draws(1);
        let started = short.init("log_reach", 1.0).init("log_s", 1.0);
        let fit = started.init("sigma", 0.7).run().unwrap();
        let mut density = hierarchy.density(fit.hierarchy_map().unwrap()).unwrap();
        let log_reach = restored(&mut density, &vec![0.0; model.dimension()]).0[1];
        assert!(log_reach < -0.8, "seed {seed}: {log_reach}");
    }
}

#[test]
fn every_spelling_passes_the_verdict_in_few_gradients() {
    for Case { name, model, .. } in joint_models::all() {
        let fit = drawmill::sample(&model).seed(1).run().unwrap();
        assert!(fit.passed(), "{name}: {}", fit.summary());
        assert!(fit.gradients() < 150_000, "{name}: {}", fit.gradients());
    }
}
