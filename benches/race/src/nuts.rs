//! nuts-rs at its default settings, on any gradient.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Result, ensure};
use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError,
    LowRankNutsSettings, Settings,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::stanli::Chains;

/// Starts are uniform within this distance of zero in each coordinate, as Stan's are.
const START_RADIUS: f64 = 2.0;
/// As many starts as nuts-rs's own driver tries.
const MAX_STARTS: usize = 500;

/// The two forms of warm-up.
#[derive(Clone, Copy)]
pub enum Form {
    Diagonal,
    LowRank,
}

/// Runs the chains with these numbers, one after another on this thread.
pub fn sample(
    form: Form,
    dimension: usize,
    mut gradient: impl FnMut(&[f64], &mut [f64]) -> f64,
    seed: u32,
    numbers: Range<usize>,
) -> Result<Chains> {
    let mut chains = Chains::default();
    let mut calls = 0;
    for number in numbers {
        let density = Density {
            dimension,
            gradient: |position: &[f64], slopes: &mut [f64]| {
                calls += 1;
                gradient(position, slopes)
            },
        };
        let generator = StdRng::seed_from_u64(u64::from(seed) << 32 | number as u64);
        match form {
            Form::Diagonal => run::<DiagNutsSettings>(density, generator, &mut chains)?,
            Form::LowRank => run::<LowRankNutsSettings>(density, generator, &mut chains)?,
        }
    }
    chains.gradients = calls;
    Ok(chains)
}

fn run<S: Settings>(
    density: impl CpuLogpFunc,
    mut generator: StdRng,
    chains: &mut Chains,
) -> Result<()> {
    let (settings, dimension) = (S::default(), density.dim());
    let mut chain = settings.new_chain(0, CpuMath::new(density), &mut generator)?;
    let started = (0..MAX_STARTS).any(|_| {
        let coordinate = |_| generator.random_range(-START_RADIUS..START_RADIUS);
        let start: Vec<f64> = (0..dimension).map(coordinate).collect();
        chain.set_position(&start).is_ok()
    });
    ensure!(started, "nuts-rs found no start");
    for _ in 0..settings.hint_num_tune() {
        chain.draw()?;
    }
    let mut positions = Vec::with_capacity(settings.hint_num_draws() * dimension);
    for _ in 0..settings.hint_num_draws() {
        let (position, progress) = chain.draw()?;
        positions.extend_from_slice(&position);
        chains.divergences += usize::from(progress.diverging);
    }
    chains.positions.push(positions);
    Ok(())
}

struct Density<G> {
    dimension: usize,
    gradient: G,
}

#[derive(Debug, thiserror::Error)]
#[error("the log density is not finite")]
struct NotFinite;

impl LogpError for NotFinite {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl<G> HasDims for Density<G> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        [("unconstrained_parameter".into(), self.dimension as u64)].into()
    }
}

impl<G: FnMut(&[f64], &mut [f64]) -> f64> CpuLogpFunc for Density<G> {
    type LogpError = NotFinite;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.dimension
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, NotFinite> {
        let value = (self.gradient)(position, gradient);
        value.is_finite().then_some(value).ok_or(NotFinite)
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}
