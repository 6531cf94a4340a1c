//! The bridge itself: many dimensions, more draws, and the checks that must fail.

use std::f64::consts::TAU;

use drawmill::exact;

use super::*;

/// A chain of normal steps of size `scale`, each keeping `memory` of the last. It has no constants.
#[derive(Clone)]
struct Walk {
    dimension: usize,
    memory: f64,
    scale: f64,
    has_gradient: bool,
}

impl Walk {
    fn new(dimension: usize, memory: f64) -> Self {
        Self {
            dimension,
            memory,
            scale: 1.0,
            has_gradient: true,
        }
    }

    fn log_integral(&self) -> f64 {
        self.dimension as f64 * (self.scale * TAU.sqrt()).ln()
    }

    fn step(&self, x: &[f64], at: usize) -> f64 {
        (x[at]
            - at.checked_sub(1)
                .map_or(0.0, |before| self.memory * x[before]))
            / self.scale
    }
}

impl LogDensity for Walk {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn log_density(&mut self, x: &[f64]) -> f64 {
        (0..x.len()).map(|at| -0.5 * self.step(x, at).powi(2)).sum()
    }

    fn log_density_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Option<f64> {
        for (at, slope) in gradient.iter_mut().enumerate() {
            let next = if at + 1 < x.len() {
                self.step(x, at + 1)
            } else {
                0.0
            };
            *slope = (self.memory * next - self.step(x, at)) / self.scale;
        }
        self.has_gradient.then(|| self.log_density(x))
    }
}

fn sampled(walk: &Walk) -> drawmill::Fit {
    drawmill::sample_density(walk.clone())
        .seed(1)
        .run()
        .unwrap()
}

#[test]
fn a_hand_written_density_is_integrated_with_a_gradient_or_without() {
    let by_metropolis = Walk {
        has_gradient: false,
        ..Walk::new(3, 0.5)
    };
    for walk in [Walk::new(150, 0.7), by_metropolis] {
        assert_right(
            &sampled(&walk).integral(&walk).unwrap(),
            walk.log_integral(),
        );
    }
}

#[test]
fn many_skewed_coordinates_reach_a_smaller_error_by_further_draws() {
    let counts: Vec<u64> = (0..60).map(|at| at % 4).collect();
    let model = Model::build(|m| {
        let rates = m.vector("rates", counts.len(), Gamma::new(2, 1));
        m.observe("counts", Poisson::new(rates), &counts);
    });
    let one = |&count: &u64| exact::GammaPoisson::new(exact::Gamma::new(2.0, 1.0)?, &[count]);
    let exact = counts
        .iter()
        .map(|count| one(count).unwrap().log_evidence())
        .sum();
    let fit = drawmill::sample(&model.unwrap()).seed(1).run().unwrap();
    let rough = fit.evidence_within(f64::INFINITY).unwrap();
    let target = 0.7 * rough.log_evidence.mcse;
    let fine = fit.evidence_within(target).unwrap();
    assert_eq!(rough.draws, 4 * fit.table().draws());
    assert!(
        fine.draws >= 2 * rough.draws && fine.log_evidence.mcse < target,
        "{fine} after {rough}"
    );
    assert_right(&fine, exact);
}

#[test]
fn further_draws_shrink_the_error_of_a_funnel() {
    for seed in 1..=3 {
        let fit = drawmill::sample(&centred_schools())
            .seed(seed)
            .run()
            .unwrap();
        let fine = fit.evidence_within(4e-4).unwrap();
        assert!(
            fine.log_evidence.mcse < 6e-4,
            "{fine} from {} draws",
            fine.draws
        );
        assert_right(&fine, -31.3113473523);
    }
}

#[test]
fn one_seed_gives_the_same_bits_on_any_number_of_threads() {
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap()
            .install(|| evidence(&centred_schools()).log_evidence)
    };
    let fit = drawmill::sample(&centred_schools()).seed(1).run().unwrap();
    assert_eq!([on(1), on(3)], [fit.evidence().unwrap().log_evidence; 2]);
}

#[test]
fn draws_of_a_slightly_different_density_are_not_trusted() {
    let walk = Walk::new(2, 0.0);
    let evidence = sampled(&walk).integral(&Walk { scale: 1.2, ..walk });
    let problems = evidence.unwrap().verdict.problems;
    assert!(
        problems.iter().any(|it| it.finding.contains("disagree")),
        "{problems:?}"
    );
    let message = sampled(&walk)
        .integral(&Walk::new(3, 0.0))
        .unwrap_err()
        .to_string();
    assert!(message.contains("3 coordinates"), "{message}");
}

#[test]
fn a_proposal_that_hardly_overlaps_the_draws_is_not_trusted() {
    let model = Model::build(|m| _ = m.vector("x", 200, StudentT::new(2.5, 0, 1)));
    let fit = drawmill::sample(&model.unwrap())
        .draws(300)
        .seed(1)
        .run()
        .unwrap();
    let problems = fit.evidence_within(f64::INFINITY).unwrap().verdict.problems;
    assert!(
        problems
            .iter()
            .any(|it| it.finding.contains("far from normal")),
        "{problems:?}"
    );
}

#[test]
fn the_evidence_shares_a_failed_verdict_and_needs_some_draws() {
    let model = binomial(1.0, 1.0, 6, 20);
    let of = |draws: usize| {
        drawmill::sample(&model)
            .draws(draws)
            .seed(1)
            .run()
            .unwrap()
            .evidence()
    };
    assert!(of(30).unwrap().to_string().contains("Verdict: FAIL"));
    assert!(of(5).unwrap_err().to_string().contains("at least 24"));
}
