//! Which sampler meets which target, and in which layer.

use drawmill::Model;
use drawmill::samplers::{ChainRng, Error, Kernel};
use rand::{RngExt, SeedableRng};

use crate::estimates::{self, ANALYSES};
use crate::exact_starts::Trial;
use crate::fits::{Fitted, Study};
use crate::kernels::{
    DEFAULT, Frozen, IN_STAN, OTHER_EFFICIENCY, PIPELINES, Pipeline, SPLIT, STRESSED, TUNED, boxed,
};
use crate::level::Level;
use crate::targets::{Entry, Fits, Starts, TARGETS, Target};
use crate::{Check, Depth, Failure, Layer, Report, alarms, large_samples};

/// Makes every check, in parallel on the current rayon pool. Any seed has the same false-alarm rate.
pub fn run(depth: Depth, seed: u64) -> Report {
    let mut suite = Suite::new(depth, seed);
    suite.check_everything();
    Report::new(depth, seed, suite.checks)
}

/// Puts a kernel through the exact-start checks of every target that has exact draws.
///
/// `make` is given the dimension, and its kernel sees a density of about unit scale. Each start takes
/// `transitions` steps, which must be enough to forget it on a standard normal.
///
/// ```no_run
/// use drawmill::samplers::RandomWalk;
/// use drawmill_validation::{Depth, check_kernel};
///
/// let report = check_kernel("my walk", |_| RandomWalk::new(1.0), 50, Depth::Quick, 1);
/// assert!(report.passed, "{report}");
/// ```
pub fn check_kernel<K: Kernel + 'static>(
    name: &str,
    make: impl Fn(usize) -> Result<K, Error> + Sync,
    transitions: usize,
    depth: Depth,
    seed: u64,
) -> Report {
    let make = |dimension| boxed(make(dimension)?);
    let mut suite = Suite::new(depth, seed);
    for entry in TARGETS.iter().filter(|entry| entry.starts != Starts::None) {
        let kernel = Frozen::new(name, transitions, &make);
        suite.exact_starts(
            entry.name,
            &(entry.build)(),
            kernel,
            entry.starts == Starts::Headline,
        );
    }
    Report::new(depth, seed, suite.checks)
}

struct Suite {
    depth: Depth,
    /// Exact starts on the headline targets, and on the others.
    starts: [usize; 2],
    fits: usize,
    seeds: ChainRng,
    checks: Vec<Check>,
}

impl Suite {
    fn new(depth: Depth, seed: u64) -> Self {
        Self {
            depth,
            starts: [depth.headline_starts(), depth.other_starts()],
            fits: depth.fits(),
            seeds: ChainRng::seed_from_u64(seed),
            checks: Vec::new(),
        }
    }

    fn check_everything(&mut self) {
        TARGETS.iter().for_each(|entry| self.target(entry));
        for alarm in alarms::ALARMS {
            let findings = alarm.run(self.seeds.random());
            let names = [alarm.name, DEFAULT.name];
            self.checks
                .push(Check::new(Layer::Alarms, names, alarms::FITS, findings));
        }
        for series in large_samples::SERIES {
            let findings = series.run(self.seeds.random());
            let (names, fits) = ([series.name, DEFAULT.name], large_samples::FITS);
            self.checks
                .push(Check::new(Layer::Fits, names, fits, findings));
        }
        for &(analysis, cases) in ANALYSES {
            cases.iter().for_each(|case| self.estimates(analysis, case));
        }
        self.checks.sort_by_key(|check| check.layer as u8);
    }

    fn target(&mut self, entry: &Entry) {
        let target = (entry.build)();
        let is_headline = entry.starts == Starts::Headline;
        let kernels = match entry.starts {
            Starts::None => &[],
            Starts::Split => &[SPLIT][..],
            _ => TUNED,
        };
        for &kernel in kernels {
            self.exact_starts(entry.name, &target, kernel, is_headline);
        }
        if is_headline || entry.starts == Starts::Stressed {
            for &kernel in STRESSED {
                self.exact_starts(entry.name, &target, kernel, false);
            }
        }
        let (layer, pipelines) = match entry.fits {
            Fits::None => return,
            Fits::EverySampler => (Layer::Fits, PIPELINES),
            Fits::Default => (Layer::Fits, &[DEFAULT][..]),
            Fits::AtFullDepth if self.depth == Depth::Quick => return,
            Fits::ByQuadrature | Fits::AtFullDepth => (Layer::Quadrature, &[DEFAULT][..]),
        };
        for pipeline in pipelines {
            let stated = built(&target).map(|target| (&target.model, target));
            self.fits(layer, entry, stated, pipeline);
        }
        if let Ok(target) = &target
            && let Some(model) = target.stan_model()
        {
            let stated = built(&model).map(|model| (model, target));
            self.fits(layer, entry, stated, &IN_STAN);
        }
    }

    fn estimates(&mut self, analysis: &'static str, &(target, run): &estimates::Case) {
        let findings = run(&estimates::Study {
            fits: self.fits,
            level: Level::STRICT,
            seed: self.seeds.random(),
        });
        self.checks.push(Check {
            analysis: Some(analysis),
            ..Check::new(Layer::Fits, [target, DEFAULT.name], self.fits, findings)
        });
    }

    fn exact_starts(
        &mut self,
        name: &str,
        target: &Result<Target, Failure>,
        kernel: Frozen,
        is_headline: bool,
    ) {
        let starts = self.starts[usize::from(!is_headline)];
        let trial = Trial {
            kernel,
            starts,
            is_headline,
            level: Level::STRICT,
        };
        let seed = self.seeds.random();
        let findings = built(target).and_then(|target| trial.run(target, seed));
        self.checks.push(Check::new(
            Layer::ExactStarts,
            [name, kernel.name],
            starts,
            findings,
        ));
    }

    fn fits(
        &mut self,
        layer: Layer,
        entry: &Entry,
        stated: Result<(&Model, &Target), Failure>,
        pipeline: &Pipeline,
    ) {
        let study = Study {
            fits: self.fits,
            least_efficiency: match entry.starts {
                Starts::Headline => pipeline.least_efficiency,
                _ => OTHER_EFFICIENCY,
            },
            level: Level::STRICT,
        };
        let seed = self.seeds.random();
        let findings = stated.and_then(|(model, target)| {
            study.run(
                target,
                |seed| Fitted::new(model, target, pipeline.sampler, seed),
                seed,
            )
        });
        self.checks.push(Check::new(
            layer,
            [entry.name, pipeline.name],
            self.fits,
            findings,
        ));
    }
}

fn built<T>(result: &Result<T, Failure>) -> Result<&T, Failure> {
    result
        .as_ref()
        .map_err(|error| format!("the model could not be built: {error}").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_kernel_that_cannot_be_made_fails_with_the_reason() {
        let report = check_kernel(
            "walk",
            |_| drawmill::samplers::RandomWalk::new(-1.0),
            1,
            Depth::Quick,
            1,
        );
        assert!(!report.passed && report.checks.len() > 10);
        assert!(report.to_string().contains("the step size"), "{report}");
    }

    #[test]
    fn a_shallow_run_of_every_check_passes_within_the_budget() {
        let mut suite = Suite {
            starts: [2000, 1000],
            fits: 12,
            ..Suite::new(Depth::Full, 1)
        };
        suite.check_everything();
        let report = Report::new(Depth::Quick, 1, suite.checks);
        assert!(report.passed && report.false_alarm_rate <= 1e-6, "{report}");
        assert!(report.to_string().starts_with("Validation passed"));
        assert!(report.checks.iter().all(|check| check.detects.is_some()));

        let html = report.to_html();
        let marginals = report.checks.iter().flat_map(|check| &check.marginals);
        assert_eq!(
            html.matches("class=\"plot\"").count(),
            2 * marginals.count()
        );
        assert!(!html.contains("NaN") && !html.contains("class=\"cross\""));
        for check in report
            .checks
            .iter()
            .filter(|check| check.layer == Layer::ExactStarts)
        {
            assert_eq!(check.marginals[0].counts.draws, check.replications);
        }

        let json = serde_json::to_value(&report).unwrap();
        assert_eq!(
            (&json["passed"], &json["comparisons"]),
            (&true.into(), &report.comparisons.into())
        );
        let first = &json["checks"][0];
        assert_eq!(
            (&first["sampler"], &first["layer"]),
            (&"Metropolis".into(), &1.into())
        );
        assert_eq!(
            (&first["target"], &first["passed"]),
            (&TARGETS[0].name.into(), &true.into())
        );
    }
}
