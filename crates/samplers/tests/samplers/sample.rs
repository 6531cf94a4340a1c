//! Running a sampler and comparing its draws with the truth.

use drawmill_model::LogDensity;
use drawmill_samplers::{ChainDraws, Run, Sampler, Settings, Transition, Tuning};

use crate::targets::Target;

pub const SAMPLERS: [Sampler; 4] = [
    Sampler::Auto,
    Sampler::Nuts,
    Sampler::Hmc,
    Sampler::Metropolis,
];

/// Batches of each chain whose means give a standard error.
const BATCHES: usize = 10;

/// Student's t on 39 degrees of freedom passes this once in two million tries.
const STANDARD_ERRORS: f64 = 6.0;

pub fn using(sampler: Sampler) -> Settings {
    Settings {
        sampler,
        ..Settings::default()
    }
}

pub fn seeded(seed: u64) -> Settings {
    Settings {
        seed,
        ..Settings::default()
    }
}

pub fn starting_at(start: &[f64], settings: Settings) -> Settings {
    Settings {
        starts: vec![start.iter().copied().map(Some).collect()],
        ..settings
    }
}

/// A finished run.
pub struct Sample {
    pub chains: Vec<ChainDraws>,
    pub tuning: Tuning,
    pub evaluations: u64,
    dimension: usize,
}

impl Sample {
    pub fn new(target: &Target, settings: Settings, draws: usize) -> Self {
        Self::of(Run::new(target, settings).unwrap(), target, draws)
    }

    pub fn of(mut run: Run, target: &Target, draws: usize) -> Self {
        Self {
            chains: run.draw(draws, &()).unwrap().chains,
            tuning: run.tuning().unwrap().clone(),
            evaluations: run.evaluations(),
            dimension: target.dimension(),
        }
    }

    pub fn count(&self, holds: impl Fn(&Transition) -> bool) -> usize {
        let transitions = self.chains.iter().flat_map(|chain| &chain.transitions);
        transitions.filter(|transition| holds(transition)).count()
    }

    pub fn divergences(&self) -> usize {
        self.count(|transition| transition.divergent)
    }

    /// Asserts that the mean of `quantity` is `expected` within Monte Carlo error, and that this
    /// error is at most `precision`, so that a chain that mixes badly cannot pass.
    #[track_caller]
    pub fn assert_mean(&self, quantity: impl Fn(&[f64]) -> f64, expected: f64, precision: f64) {
        let size = self.chains[0].len() / BATCHES;
        let batches = (self.chains.iter())
            .flat_map(|chain| chain.positions.chunks_exact(size * self.dimension));
        let means: Vec<f64> = batches
            .map(|batch| batch.chunks(self.dimension).map(&quantity).sum::<f64>() / size as f64)
            .collect();
        let count = means.len() as f64;
        let mean = means.iter().sum::<f64>() / count;
        let squares: f64 = means.iter().map(|value| (value - mean).powi(2)).sum();
        let error = (squares / count / (count - 1.0)).sqrt();
        assert!(
            (mean - expected).abs() <= STANDARD_ERRORS * error && error <= precision,
            "{mean} +- {error} for {expected} with {:?}",
            self.tuning.method
        );
    }

    /// Asserts the mean and the standard deviation of one coordinate.
    #[track_caller]
    pub fn assert_moments(&self, index: usize, mean: f64, sd: f64) {
        self.assert_mean(|x| (x[index] - mean) / sd, 0.0, 0.04);
        self.assert_mean(|x| ((x[index] - mean) / sd).powi(2), 1.0, 0.12);
    }
}
