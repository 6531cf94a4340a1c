//! From the sampler's positions to columns of named values.

use std::borrow::Cow;

use drawmill_formats::{Chain, STATISTICS, Variable};
use drawmill_model::{Constrainer, Generator, LogDensity, MappedDensity, Model};
use drawmill_samplers::{ChainDraws, Settings, Transition, streams};
use rayon::prelude::*;

use super::drive::Finding;
use super::variables;
use crate::Posterior;

/// Draws are computed this many at a time, so that each column then takes whole cache lines.
const BATCH: usize = 16;
/// Fewer values than this in a chain are recorded sooner than a sleeping thread wakes.
const MIN_PARALLEL_VALUES: usize = 4000;

pub(super) struct Recorder {
    pub posterior: Posterior,
    chains: Vec<ChainRecorder>,
    dimension: usize,
    width: usize,
}

struct ChainRecorder {
    /// `None` for a hand-written density, whose positions are its draws.
    constrainer: Option<Constrainer>,
    /// The coordinates that the chain moves in, unless they are the model's own.
    mapped: Option<MappedDensity>,
    generator: Generator,
    positions: Vec<f64>,
    rejections: usize,
    failures: usize,
    first_failure: Option<String>,
}

impl Recorder {
    pub fn new(model: Option<&Model>, density: &dyn LogDensity, settings: &Settings) -> Self {
        let mut posterior =
            model.map_or_else(|| variables::of_density(density), variables::of_model);
        let width = posterior.table.variables.iter().map(Variable::width).sum();
        let empty = Chain {
            statistics: STATISTICS.map(|_| Some(Cow::default())),
            columns: vec![Cow::default(); width],
        };
        posterior.table.chains = vec![empty; settings.chains];
        let chain = |mut generator: Generator| {
            // Generated quantities have a stream of their own, so they never change the draws.
            generator.long_jump();
            let constrainer = model.map(Model::constrainer);
            ChainRecorder {
                constrainer,
                mapped: None,
                generator,
                positions: Vec::new(),
                rejections: 0,
                failures: 0,
                first_failure: None,
            }
        };
        let chains = streams(settings.seed)
            .take(settings.chains)
            .map(chain)
            .collect();
        Self {
            posterior,
            chains,
            dimension: density.dimension(),
            width,
        }
    }

    /// Takes all later draws to be in the coordinates of `density`.
    pub fn restore_with(&mut self, density: &MappedDensity) {
        for chain in &mut self.chains {
            chain.mapped = Some(density.clone());
        }
    }

    /// Whether a draw has any entry.
    pub fn has_columns(&self) -> bool {
        self.width > 0
    }

    /// The numbers that one more draw in each chain adds to memory.
    pub fn numbers_per_draw(&self) -> usize {
        (self.dimension + self.width + STATISTICS.len()).saturating_mul(self.chains.len())
    }

    pub fn append(&mut self, draws: Vec<ChainDraws>) {
        let dimension = self.dimension;
        let parallel = draws[0].len() * self.width >= MIN_PARALLEL_VALUES;
        let append = |((recorder, chain), draws): ((&mut ChainRecorder, _), _)| {
            recorder.append(draws, dimension, chain)
        };
        if parallel {
            self.chains
                .par_iter_mut()
                .zip(&mut self.posterior.table.chains)
                .zip(draws)
                .for_each(append);
        } else {
            self.chains
                .iter_mut()
                .zip(&mut self.posterior.table.chains)
                .zip(draws)
                .for_each(append);
        }
    }

    pub fn rejections(&self) -> usize {
        self.chains.iter().map(|chain| chain.rejections).sum()
    }

    /// What to say if generated quantities failed.
    pub fn failure(&self) -> Option<Finding> {
        let first = self
            .chains
            .iter()
            .find_map(|chain| chain.first_failure.as_ref())?;
        let count: usize = self.chains.iter().map(|chain| chain.failures).sum();
        let finding = format!(
            "The generated quantities failed in {count} draws, and are NaN there. The first failure: {first}"
        );
        Some((
            finding,
            "The parameters' draws are not affected. Mend the statement and run again.",
        ))
    }

    /// The draws, and each chain's positions.
    pub fn finish(self) -> (Posterior, Vec<Vec<f64>>) {
        (
            self.posterior,
            self.chains
                .into_iter()
                .map(|chain| chain.positions)
                .collect(),
        )
    }
}

impl ChainRecorder {
    fn append(&mut self, mut draws: ChainDraws, dimension: usize, chain: &mut Chain<'static>) {
        let (count, width) = (draws.len(), chain.columns.len());
        if let Some(mapped) = &mut self.mapped {
            let positions = draws.positions.chunks_exact_mut(dimension);
            for (position, transition) in positions.zip(&mut draws.transitions) {
                transition.log_density -= mapped.restore(position);
            }
        }
        for (index, column) in chain.statistics.iter_mut().flatten().enumerate() {
            column.to_mut().extend(
                draws
                    .transitions
                    .iter()
                    .map(|transition| statistics(transition)[index]),
            );
        }
        self.rejections += draws
            .transitions
            .iter()
            .filter(|transition| transition.zero_density)
            .count();

        chain
            .columns
            .iter_mut()
            .for_each(|column| column.to_mut().reserve_exact(count));
        let mut batch = vec![0.0; BATCH * width];
        for first in (0..count).step_by(BATCH) {
            let rows = BATCH.min(count - first);
            for row in 0..rows {
                let position = &draws.positions[(first + row) * dimension..][..dimension];
                self.fill(position, &mut batch[row * width..][..width]);
            }
            for (index, column) in chain.columns.iter_mut().enumerate() {
                column
                    .to_mut()
                    .extend((0..rows).map(|row| batch[row * width + index]));
            }
        }
        if self.positions.is_empty() {
            self.positions = draws.positions;
        } else {
            self.positions.append(&mut draws.positions);
        }
    }

    fn fill(&mut self, position: &[f64], draw: &mut [f64]) {
        let Some(constrainer) = &mut self.constrainer else {
            return draw.copy_from_slice(position);
        };
        if let Err(cause) = constrainer.draw(position, &mut self.generator, draw) {
            self.failures += 1;
            self.first_failure.get_or_insert(cause);
        }
    }
}

/// In the order of [`STATISTICS`].
fn statistics(transition: &Transition) -> [f64; 7] {
    [
        transition.log_density,
        transition.accept_stat,
        transition.step_size,
        transition.tree_depth.into(),
        transition.leapfrog_count.into(),
        transition.divergent.into(),
        transition.energy,
    ]
}
