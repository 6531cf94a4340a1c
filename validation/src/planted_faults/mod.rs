//! Tests that the checks can fail, and that they fail a right sampler no more often than they say.
//!
//! Each fault wraps or replaces a part of the engine through its public interfaces. Those that lie
//! deeper are patches in `planted_faults.py`, which also runs these tests by name.

mod estimates;
mod false_alarms;
mod fits;
mod kernels;

use drawmill::LogDensity;
use drawmill::model::ModelDensity;
use drawmill::samplers::{ChainRng, Kernel, Nuts, Point, Transition, standard_normal};

use crate::exact_starts::Trial;
use crate::fits::Study;
use crate::kernels::{DEFAULT, Frozen, MakeKernel, boxed};
use crate::level::Level;
use crate::report::Findings;
use crate::targets::Target;
use crate::targets::conjugate::{MEASUREMENTS, normal_normal};
use crate::{Depth, Failure};

const NUTS: MakeKernel = &|_| boxed(Nuts::new(0.9)?);

fn normal() -> Target {
    normal_normal(&MEASUREMENTS).unwrap()
}

fn trial(make: MakeKernel) -> Trial {
    Trial {
        kernel: Frozen::new("planted", 20, make),
        starts: 10_000,
        is_headline: true,
        level: Level::STRICT,
    }
}

fn study() -> Study {
    Study {
        fits: Depth::Quick.fits(),
        least_efficiency: DEFAULT.least_efficiency,
        level: Level::STRICT,
    }
}

/// The statistics whose comparisons failed.
pub(crate) fn failures(findings: Result<Findings, Failure>) -> Vec<&'static str> {
    let comparisons = findings.unwrap().comparisons.into_iter();
    comparisons
        .filter(|found| !found.passed)
        .map(|found| found.statistic)
        .collect()
}

/// A kernel without gradients, written as a closure.
struct Step<F>(F);

impl<F: FnMut(&mut dyn LogDensity, &mut Point, &mut ChainRng)> Kernel for Step<F> {
    fn uses_gradient(&self) -> bool {
        false
    }

    fn step(
        &mut self,
        density: &mut dyn LogDensity,
        point: &mut Point,
        rng: &mut ChainRng,
    ) -> Transition {
        self.0(density, point, rng);
        Transition::default()
    }
}

fn step(rule: impl FnMut(&mut dyn LogDensity, &mut Point, &mut ChainRng)) -> impl Kernel {
    Step(rule)
}

/// A one-dimensional density with a term added to its value and another to its slope.
#[derive(Clone)]
struct Altered(ModelDensity, fn(f64) -> [f64; 2]);

impl LogDensity for Altered {
    fn dimension(&self) -> usize {
        1
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        self.0.log_density(position) + self.1(position[0])[0]
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let [value, slope] = self.1(position[0]);
        let log_density = self.0.log_density_and_gradient(position, gradient)?;
        gradient[0] += slope;
        Some(log_density + value)
    }
}

/// Forgets its start, and draws from a normal density with its variance multiplied by `inflation`.
fn exact_sampler(inflation: f64) -> impl Kernel {
    step(move |density, point, rng| {
        let [at_zero, at_one] = [0.0, 1.0].map(|position| {
            let mut slope = [0.0];
            density.log_density_and_gradient(&[position], &mut slope);
            slope[0]
        });
        let precision = at_zero - at_one;
        point.position[0] =
            at_zero / precision + (inflation / precision).sqrt() * standard_normal(rng);
    })
}
