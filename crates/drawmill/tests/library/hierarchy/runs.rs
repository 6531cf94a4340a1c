//! Runs in mapped coordinates, which their callers never see.

use std::ops::ControlFlow;

use drawmill::diagnostics::ProblemKind;
use drawmill::prelude::*;
use drawmill::sample;
use drawmill::samplers::{MetropolisHastings, Proposal, standard_normal};

use super::models::{self, agrees, assert_right_by_default, build};

#[test]
fn centred_eight_schools_is_right_by_default() {
    assert_right_by_default(&models::centred_schools(), |fit| {
        let neck = fit.probability(|draw| draw["tau"] < 0.5).unwrap();
        agrees(neck, 0.101_153_985_733)
            && agrees(fit.draws("mu").unwrap().mean(), 4.396_820_713_83)
            && agrees(fit.draws("tau").unwrap().mean(), 3.597_705_484_1)
    });
}

#[test]
fn neals_funnel_is_right_by_default() {
    assert_right_by_default(&models::funnel(), |fit| {
        let neck = fit.probability(|draw| draw["v"] < -6.0).unwrap();
        let square = fit.function(|draw| draw["x[1]"].powi(2) / draw["v"].exp());
        agrees(neck, 0.022_750_131_948) && agrees(square.unwrap().mean(), 1.0)
    });
}

#[test]
fn every_spelling_passes_the_verdict_in_few_gradients() {
    for (name, model) in models::mappable() {
        let fit = sample(&model).seed(1).run().unwrap();
        assert!(fit.passed(), "{name}: {}", fit.summary());
        assert!(fit.gradients() < 150_000, "{name}: {}", fit.gradients());
    }
}

#[test]
fn eight_schools_costs_about_as_little_as_a_normal_posterior_in_either_form() {
    for model in [models::centred_schools(), models::non_centred_schools(1.0)] {
        let fit = sample(&model).seed(1).run().unwrap();
        let cost = fit.gradients() as f64 / fit.summary()["tau"].convergence().least_ess();
        assert!(cost < 12.0, "{cost} gradients an effective draw");
    }
}

#[test]
fn positions_and_log_densities_are_the_models_own() {
    let model = models::noisy_counts();
    let fit = sample(&model).seed(1).draws(20).run().unwrap();
    assert!(fit.hierarchy_map().is_some());
    let heights = fit.table().chains[0].statistic("lp__").unwrap();
    let last = fit.chains("noise[9]").unwrap()[0];
    for (draw, position) in fit.positions().unwrap()[0].chunks(12).enumerate() {
        assert_eq!(position[11], last[draw]);
        assert!((model.density().log_density(position) - heights[draw]).abs() < 1e-9);
    }
}

/// Each effect is near 2 or -2, with no way between.
fn squares() -> Model {
    build(|m| {
        let theta = models::scale(m, "tau") * m.vector("z", 4, Normal::new(0, 1));
        m.observe("y", Normal::new(theta.square(), 0.1), [4, 4, 4, 4]);
    })
}

#[test]
fn a_given_start_is_honoured_and_a_bad_one_is_refused_by_name() {
    let start = [2.0, -2.0, -2.0, 2.0];
    let started = || sample(&squares()).seed(1).draws(50).init("z", start);
    let fit = started().run().unwrap();
    assert!(fit.hierarchy_map().is_some());
    for position in fit.positions().unwrap().concat().chunks(5) {
        let near = |(z, start): (&f64, f64)| (position[0].exp() * z - start).abs() < 0.5;
        assert!(position[1..].iter().zip(start).all(near));
    }
    let message = started().init("tau", 1e300).run().unwrap_err().to_string();
    assert!(message.contains("`tau`"), "{message}");
}

#[test]
fn modes_that_differ_in_the_effects_are_not_hidden() {
    let fit = sample(&squares()).seed(1).draws(200).run().unwrap();
    assert!(fit.hierarchy_map().is_some());
    let problems = &fit.summary().verdict.problems;
    assert!(problems.iter().any(|one| one.kind == ProblemKind::HighRhat));
}

#[test]
fn a_saved_map_and_state_continue_with_the_same_bits_on_any_threads() {
    let model = models::crossed();
    let draw = |count, threads| {
        sample(&model)
            .seed(3)
            .draws(count)
            .threads(threads)
            .run()
            .unwrap()
    };
    let (short, long) = (draw(10, 1), draw(11, 2));
    let folder = tempfile::tempdir().unwrap();
    let path = short.save(folder.path()).unwrap();
    let extended = sample(&model).resume_from(path).draws(11).run().unwrap();
    assert!(extended.hierarchy_map().is_some());
    assert_eq!(extended.positions().unwrap(), long.positions().unwrap());
    assert_eq!(extended.gradients(), long.gradients());
}

#[test]
fn a_callers_kernel_and_an_untuned_run_move_in_the_models_coordinates() {
    #[derive(Clone)]
    struct Walk;
    impl Proposal for Walk {
        fn propose(&mut self, from: &[f64], to: &mut [f64], rng: &mut Generator) -> f64 {
            for (to, from) in to.iter_mut().zip(from) {
                *to = from + standard_normal(rng);
            }
            0.0
        }
    }
    let short = || sample(&models::funnel()).seed(1).draws(1);
    for sampling in [
        short().kernel(MetropolisHastings::new(Walk)),
        short().warmup(0),
    ] {
        assert_eq!(sampling.run().unwrap().hierarchy_map(), None);
    }
}

#[test]
fn a_run_can_be_cancelled_before_the_map_is_fitted() {
    let sampling = sample(&models::funnel()).on_progress(|_| ControlFlow::Break(()));
    let fit = sampling.seed(1).run().unwrap();
    assert!(!fit.is_complete() && fit.table().draws() == 0);
    assert!(fit.gradients() < 10);
}

#[test]
fn divergences_in_a_funnel_name_the_effect_the_scale_and_the_statement() {
    // Untuned and so unmapped, with a step that no refinement can fit into the neck.
    let model = build(|m| {
        let v = m.param("v", Normal::new(0, 3));
        m.vector("effect", 2, Normal::new(0, (3.0 * v).exp()));
    });
    let fit = sample(&model)
        .seed(1)
        .warmup(0)
        .step_size(0.5)
        .run()
        .unwrap();
    let problems = &fit.summary().verdict.problems;
    let problem = problems
        .iter()
        .find(|one| one.kind == ProblemKind::Divergences);
    let finding = &problem.unwrap().finding;
    let expected = "`effect` narrows with `v`, in the prior of `effect` (";
    assert!(finding.contains(expected), "{finding}");
}

#[test]
fn effects_that_sum_to_zero_are_mapped_and_right() {
    let y = [1.5, -0.5, 0.25, -2.0, 1.0, -0.25];
    let model = models::build(|m| {
        let log_tau = m.param("log_tau", Normal::new(0, 1.5));
        let effects = (Normal::new(0, log_tau.exp()), Constraint::SumToZeroVector);
        let theta = m.vector("theta", y.len(), effects);
        m.observe("y", Normal::new(theta, 1), y);
    });
    assert!(
        sample(&model)
            .seed(1)
            .run()
            .unwrap()
            .hierarchy_map()
            .is_some()
    );
    // Six densities on five free coordinates leave a factor of 1 / tau.
    let squares: f64 = y.iter().map(|y| y * y).sum();
    let weight = |u: f64| {
        let variance = 1.0 + (2.0 * u).exp();
        (-u * u / 4.5 - u - 2.5 * variance.ln() - 0.5 * squares / variance).exp()
    };
    let grid = || (-1500..1000).map(|step| 0.01 * f64::from(step));
    let truth = grid().map(|u| u * weight(u)).sum::<f64>() / grid().map(weight).sum::<f64>();
    models::assert_right_by_default(&model, |fit| {
        models::agrees(fit.draws("log_tau").unwrap().mean(), truth)
    });
}

#[test]
fn a_long_chain_is_mapped_though_it_explodes_at_its_start() {
    let text = "transformed data { int n = 600; vector[n] y; real state = 0;
            for (t in 1:n) { state = 0.8 * state + 0.4 * sin(t * t); y[t] = state + sin(t ^ 3); } }
        parameters { real rho; real a; real<lower=0> s; vector[n] x; }
        model { rho ~ normal(0, 1); a ~ normal(0, 1); s ~ normal(0, 1); x[1] ~ normal(0, 1);
            x[2:] ~ normal(a + rho * x[:n - 1], s); y ~ normal(x, 0.7); }";
    let program = drawmill::stan::Program::from_text("chain.stan", text).unwrap();
    let model = program.model(&drawmill::Data::new()).unwrap();
    let hierarchy = drawmill::model::Hierarchy::of(&model).unwrap();
    let mut start = vec![0.1; model.dimension()];
    start[0] = 1.9;
    let mut generator = <drawmill::model::Generator as rand::SeedableRng>::seed_from_u64(1);
    let (map, _) = hierarchy.fit(&start, &mut generator, &mut |density, position, scales| {
        Some(drawmill::samplers::ascend(density, position, scales).gain)
    });
    let mut density = hierarchy.density(&map.unwrap()).unwrap();
    // Where the prior's own recurrence overflows, the states still lie about the data.
    density.restore(&mut start);
    assert!(start[0] > 1.5 && start[3..].iter().all(|state| state.abs() < 5.0));
}
