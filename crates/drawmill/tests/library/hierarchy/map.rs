//! The map is a change of variables, and a good one.

use drawmill::model::Hierarchy;
use drawmill::prelude::*;

use super::identities::*;
use super::models::{self, build};

#[test]
fn the_log_jacobian_is_that_of_the_determinant() {
    for (name, model) in models::mappable() {
        assert_jacobian_is_the_determinant(name, &model, &mut mapped(&model));
    }
}

#[test]
fn the_mapped_density_is_the_models_times_the_jacobian() {
    for (name, model) in models::mappable() {
        assert_density_has_the_jacobian(name, &model, &mut mapped(&model));
    }
}

#[test]
fn the_inverse_undoes_the_map() {
    for (name, model) in models::mappable() {
        assert_inverse_undoes_the_map(name, &model, &mut mapped(&model));
    }
}

#[test]
fn effects_under_a_normal_likelihood_become_standard_normal_at_every_scale() {
    for model in [models::centred_schools(), models::non_centred_schools(30.0)] {
        let mut density = mapped(&model);
        for (mut point, log_tau) in points(&model).into_iter().zip([-40.0, -4.0, 0.0, 3.0, 8.0]) {
            let mut position = restored(&mut density, &point).0;
            position[1] = log_tau;
            point[1] = density.map(&position).unwrap()[1];
            let mut gradient = vec![0.0; 10];
            density.log_density_and_gradient(&point, &mut gradient);
            for (slope, coordinate) in gradient.iter().zip(&point).skip(2) {
                assert!((slope + coordinate).abs() < 1e-8, "at ln tau = {log_tau}");
            }
        }
    }
}

#[test]
fn the_intercept_and_the_slope_of_each_group_become_independent() {
    let model = models::varying_lines();
    let mut density = mapped(&model);
    for point in points(&model) {
        let mut gradient = vec![0.0; 9];
        density.log_density_and_gradient(&point, &mut gradient);
        // The slopes are exact given the intercepts, whatever those and the spread are.
        for (slope, coordinate) in gradient.iter().zip(&point).skip(5) {
            assert!((slope + coordinate).abs() < 1e-8);
        }
    }
}

#[test]
fn the_last_of_each_groups_correlated_effects_becomes_standard_normal() {
    use models::Spelling::*;
    for spelling in [Centred, CentredInTurn, FactorOnTheLeft, FactorOnTheRight] {
        for groups in [4, 17] {
            let model = models::correlated_lines(groups, spelling);
            let mut density = mapped(&model);
            let slope = |group: usize| match spelling {
                FactorOnTheRight => 3 + groups + group,
                _ => 4 + 2 * group,
            };
            for point in points(&model) {
                let mut gradient = vec![0.0; point.len()];
                density.log_density_and_gradient(&point, &mut gradient);
                for at in (0..groups).map(slope) {
                    assert!(
                        (gradient[at] + point[at]).abs() < 1e-7,
                        "{spelling:?}, {groups}"
                    );
                }
            }
        }
    }
}

#[test]
fn effects_follow_a_coefficient_that_they_can_make_up_for() {
    let model = build(|m| {
        let slope = m.param("slope", Normal::new(0, 5));
        let tau = models::scale(m, "tau");
        let effect = m.vector("effect", 4, Normal::new(0, tau));
        let mean = effect.gather(&[0, 0, 1, 1, 2, 2, 3, 3]) + slope * models::ERRORS;
        m.observe("y", Normal::new(mean, 8), models::EFFECTS);
    });
    let mut gradient = vec![0.0; 6];
    mapped(&model).log_density_and_gradient(&[3.0, -1.0, 0.0, 0.0, 0.0, 0.0], &mut gradient);
    assert!(gradient[2..].iter().all(|slope| slope.abs() < 1e-4));
}

#[test]
fn a_scale_that_cancels_from_the_density_must_still_be_positive() {
    let model = build(|m| {
        let scale = m.param("scale", Normal::new(2, 1));
        m.vector("unobserved", 2, Normal::new(0, scale));
    });
    let mut density = mapped(&model);
    let [above, below] = [5.0, -50.0].map(|scale| density.log_density(&[scale, 0.0, 0.0]));
    assert!(above.is_finite() && below.is_nan());
}

#[test]
fn a_regression_and_a_walk_of_vectors_have_no_site() {
    let regression = build(|m| {
        let beta = m.vector("beta", 2, Normal::new(0, 10));
        let mean = beta.at(0) + beta.at(1) * models::ERRORS;
        let sigma = models::scale(m, "sigma");
        m.observe("y", Normal::new(mean, sigma), models::EFFECTS);
    });
    let vector_walk = build(|m| {
        let levels = m.matrix("levels", 2, 4, Constraint::Real);
        let factor = Matrix::from_diagonal(m.vector("steps", 2, Exponential::new(1)));
        let steps = MultiNormal::cholesky(levels.block(0..2, 0..3), factor);
        m.observe("steps", steps, levels.block(0..2, 1..4).into_entries());
        m.observe("y", Normal::new(levels.into_entries(), 1), models::EFFECTS);
    });
    assert!(Hierarchy::of(&vector_walk).is_none());
    assert!(Hierarchy::of(&regression).is_none());
}

#[test]
fn centred_effects_under_strong_data_are_left_as_written() {
    let pinned = build(|m| {
        let tau = models::scale(m, "tau");
        let theta = m.vector("theta", 8, Normal::new(0, tau));
        m.observe("y", Normal::new(theta, 0.5), models::EFFECTS);
    });
    assert_eq!(map_of(&pinned), None);
}

#[test]
fn the_map_of_another_model_is_refused() {
    let map = map_of(&models::funnel()).unwrap();
    let hierarchy = Hierarchy::of(&models::centred_schools()).unwrap();
    assert!(hierarchy.density(&map).is_none());
}
