//! Builder models, hand-written densities and kernels: resuming them, and their panics and NaN.

use std::time::Duration;

use drawmill::prelude::*;
use drawmill::samplers::{self, RandomWalk};
use drawmill::{SavedFit, sample, sample_density};

use super::*;

/// Gamma(`shape`, 1) with no transform, so NaN below 0. It panics above `fatal`.
#[derive(Clone, Copy)]
struct Unbounded {
    shape: f64,
    fatal: f64,
}

const GAMMA: Unbounded = Unbounded {
    shape: 2.0,
    fatal: f64::INFINITY,
};

impl LogDensity for Unbounded {
    fn dimension(&self) -> usize {
        1
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        assert!(position[0] <= self.fatal, "too large");
        (self.shape - 1.0) * position[0].ln() - position[0]
    }

    fn coordinate_name(&self, _: usize) -> String {
        "rate".into()
    }
}

fn walk<'a>(density: Unbounded) -> Sampling<'a, Unbounded> {
    let sampling = sample_density(density).kernel(RandomWalk::new(1.5).unwrap());
    sampling.seed(4).chains(2).threads(1).warmup(3).draws(150)
}

#[test]
fn a_panic_names_its_chain_and_position_and_leaves_the_folder_resumable() {
    let whole = walk(GAMMA).run().unwrap();
    // Every draw was evaluated, so a limit just below the largest is met.
    let largest = whole
        .positions()
        .unwrap()
        .concat()
        .into_iter()
        .fold(0.0, f64::max);
    let faulty = Unbounded {
        fatal: largest.next_down(),
        ..GAMMA
    };
    for interval in [Duration::ZERO, Duration::MAX] {
        let (_parent, path) = scratch();
        let run = walk(faulty).checkpoint_every(interval).save_to(&path);
        let error = run.run().unwrap_err();
        let Error::Sampler(samplers::Error::Panicked {
            chain, position, ..
        }) = &error
        else {
            panic!("{error}");
        };
        assert!(position[0] >= largest && !error.is_bad_input());
        let message = format!(
            "chain {} panicked at rate = {:?}: too large",
            chain + 1,
            position[0]
        );
        assert_eq!(error.to_string(), message);
        assert!(!SavedFit::open(&path).unwrap().verdict().passed());
        assert_same(&walk(GAMMA).resume_from(&path).run().unwrap(), &whole);
    }
}

#[test]
fn a_nan_is_noted_with_its_chain_and_position_and_fails_nothing() {
    let fit = sample_density(GAMMA).seed(1).run().unwrap();
    assert!(fit.passed(), "{}", fit.summary());
    let [note] = &fit.verdict().notes[..] else {
        panic!("{}", fit.summary());
    };
    assert!(note.finding.contains("such as in chain ") && note.finding.contains("at rate = -"));
}

#[test]
fn a_nan_in_the_gradient_alone_is_noted_too() {
    #[derive(Clone)]
    struct Kinked;
    impl LogDensity for Kinked {
        fn dimension(&self) -> usize {
            1
        }

        fn log_density(&mut self, position: &[f64]) -> f64 {
            -0.5 * position[0] * position[0]
        }

        fn log_density_and_gradient(
            &mut self,
            position: &[f64],
            gradient: &mut [f64],
        ) -> Option<f64> {
            gradient[0] = if position[0] > 2.0 {
                f64::NAN
            } else {
                -position[0]
            };
            Some(self.log_density(position))
        }
    }
    let fit = sample_density(Kinked).seed(1).run().unwrap();
    let finding = &fit.verdict().notes[0].finding;
    let place = finding.split("at x[1] = ").nth(1).unwrap();
    assert!(
        place.trim_end_matches('.').parse::<f64>().unwrap() > 2.0,
        "{finding}"
    );
}

#[test]
fn another_density_kernel_or_setting_is_refused() {
    let (_parent, path) = scratch();
    walk(GAMMA).save_to(&path).run().unwrap();
    let other = Unbounded {
        shape: 2.001,
        ..GAMMA
    };
    assert_refused(
        walk(other).resume_from(&path).run(),
        "the model and the data that it began with",
    );
    assert_refused(
        sample_density(GAMMA).resume_from(&path).run(),
        "the caller's own kernel",
    );
    assert_refused(
        walk(GAMMA).seed(5).resume_from(&path).run(),
        "`seed` is not that of the saved run",
    );
    assert_refused(walk(GAMMA).warmup(4).resume_from(&path).run(), "`warmup`");
    assert_refused(
        drawmill::resume(&path).and_then(Sampling::run),
        "holds no Stan program",
    );
    assert!(SavedFit::open(&path).unwrap().is_complete());
}

#[test]
fn a_builders_model_is_resumed_and_another_is_refused() {
    let model = |name: &'static str, first: f64| {
        let built = Model::build(|m| {
            let scale = m.param("scale", Exponential::new(1));
            let effect = m.vector(name, 3, Normal::new(0, scale));
            m.observe("y", Normal::new(effect, 1), [first, 0.3, -1.0]);
        });
        built.unwrap()
    };
    let (_parent, path) = scratch();
    let start = || sample(&model("effect", 2.0)).seed(3).draws(200);
    start()
        .on_progress(stop_after(700))
        .save_to(&path)
        .run()
        .unwrap();
    let resume = |model: Model| sample(&model).resume_from(&path).run();
    assert_refused(
        resume(model("effect", 2.01)),
        "the model and the data that it began with",
    );
    assert_refused(
        resume(model("shift", 2.0)),
        "it has `shift` of shape [3] where the run has `effect`",
    );
    assert_same(
        &resume(model("effect", 2.0)).unwrap(),
        &start().run().unwrap(),
    );
}
