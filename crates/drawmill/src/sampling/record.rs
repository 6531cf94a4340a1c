//! From the sampler's positions to columns of named values.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use drawmill_diagnostics::Problem;
use drawmill_formats::{Chain, DrawTable, STATISTICS};
use drawmill_model::{Constrainer, Generator, MappedDensity, Model};
use drawmill_samplers::{ChainDraws, Settings, Transition, streams};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::columns::{LINE, append_draws};
use crate::folder::Held;
use crate::{Posterior, stored};

/// Fewer values than this in a chain are recorded sooner than a sleeping thread wakes.
const MIN_PARALLEL_VALUES: usize = 4000;
/// Generated quantities that take this long a draw are worth sharing however few they are.
const SLOW_PACE: Duration = Duration::from_micros(100);

#[derive(Clone)]
pub(super) struct Recorder {
    /// The draws that have not gone to the run's folder, and then their positions.
    pub posterior: Posterior,
    positions: Vec<Vec<f64>>,
    chains: Vec<ChainRecorder>,
    /// How long the generated quantities of a draw in all chains took last; `None` if there are none.
    pace: Option<Duration>,
}

#[derive(Clone)]
struct ChainRecorder {
    /// `None` for a hand-written density, whose positions are its draws.
    constrainer: Option<Constrainer>,
    /// The coordinates that the chain moves in, unless they are the model's own.
    mapped: Option<MappedDensity>,
    dimension: usize,
    tally: Tally,
}

/// What one chain's recording carries from draw to draw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tally {
    generator: Generator,
    rejections: usize,
    failures: usize,
    first_failure: Option<String>,
}

impl Recorder {
    /// `posterior` has the variables and any model, and no chains yet.
    pub fn new(mut posterior: Posterior, dimension: usize, settings: &Settings) -> Self {
        let table = posterior.held_mut();
        let empty = Chain {
            statistics: STATISTICS.map(|_| Some(Cow::default())),
            columns: vec![Cow::default(); table.width()],
        };
        table.chains = vec![empty; settings.chains];
        let model = posterior.provenance.model.get();
        let chain = |mut generator: Generator| {
            // Generated quantities have a stream of their own, so they never change the draws.
            generator.long_jump();
            ChainRecorder {
                constrainer: model.map(Model::constrainer),
                mapped: None,
                dimension,
                tally: Tally {
                    generator,
                    rejections: 0,
                    failures: 0,
                    first_failure: None,
                },
            }
        };
        let has_generated = model.is_some_and(|model| model.parts().generated.is_some());
        Self {
            chains: (streams(settings.seed).take(settings.chains).map(chain)).collect(),
            positions: vec![Vec::new(); settings.chains],
            pace: has_generated.then_some(Duration::MAX),
            posterior,
        }
    }

    /// Takes all later draws to be in the coordinates of `density`.
    pub fn restore_with(&mut self, density: &MappedDensity) {
        for chain in &mut self.chains {
            chain.mapped = Some(density.clone());
        }
    }

    /// Takes the labels of a saved run, which its program may not give again.
    pub fn name_as(&mut self, saved: DrawTable) {
        let table = self.posterior.held_mut();
        (table.variables, table.labels) = (saved.variables, saved.labels);
    }

    /// The numbers that one more draw in each chain takes.
    pub fn numbers_per_draw(&self) -> usize {
        stored::numbers_per_draw(self.chains.len(), self.width(), self.chains[0].dimension)
    }

    /// How many draws a chain can be recorded in `time`, since generated quantities may be slow.
    pub fn draws_within(&self, time: Duration) -> usize {
        let within = |pace: Duration| (time.div_duration_f64(pace) as usize).max(1);
        self.pace.map_or(usize::MAX, within)
    }

    pub fn append(&mut self, draws: Vec<ChainDraws>) {
        let (count, began) = (draws[0].len(), Instant::now());
        let parallel = count * self.width() >= MIN_PARALLEL_VALUES
            || self
                .pace
                .is_some_and(|pace| pace != Duration::MAX && pace >= SLOW_PACE);
        let chains = &mut self.posterior.held_mut().chains;
        let lanes =
            (self.chains.iter_mut().zip(draws)).zip(chains.iter_mut().zip(&mut self.positions));
        let append =
            |((recorder, draws), held): ((&mut ChainRecorder, _), _)| recorder.append(draws, held);
        match parallel {
            true => lanes.collect::<Vec<_>>().into_par_iter().for_each(append),
            false => lanes.for_each(append),
        }
        if let Some(pace) = self.pace.as_mut().filter(|_| count > 0) {
            *pace = began.elapsed().div_f64(count as f64);
        }
    }

    pub fn held(&self) -> Held<'_> {
        (&self.posterior.outline().chains, &self.positions)
    }

    pub fn held_draws(&self) -> usize {
        self.posterior.outline().draws()
    }

    /// Forgets the draws that it holds, once they are in the folder.
    pub fn release(&mut self) {
        for chain in &mut self.posterior.held_mut().chains {
            let columns = (chain.statistics.iter_mut().flatten()).chain(&mut chain.columns);
            columns.for_each(|column| column.to_mut().clear());
        }
        self.positions.fill(Vec::new());
    }

    pub fn tallies(&self) -> Vec<Tally> {
        self.chains
            .iter()
            .map(|chain| chain.tally.clone())
            .collect()
    }

    /// Goes on from `tallies`, and returns whether they could be those of so many `draws`.
    pub fn restore(&mut self, tallies: Vec<Tally>, draws: usize) -> bool {
        let chains = self.chains.len();
        let fits = |tally: &Tally| tally.failures <= draws && tally.rejections <= draws;
        let fit = tallies.len() == chains && tallies.iter().all(fits);
        (self.chains.iter_mut().zip(tallies)).for_each(|(chain, tally)| chain.tally = tally);
        fit
    }

    /// The columns of a chain's next `count` saved draws.
    pub fn columns(
        &mut self,
        chain: usize,
        count: usize,
        positions: &[f64],
    ) -> Vec<Cow<'static, [f64]>> {
        let mut columns = vec![Cow::default(); self.width()];
        self.chains[chain].extend(&mut columns, count, positions);
        columns
    }

    pub fn rejections(&self) -> usize {
        self.chains.iter().map(|chain| chain.tally.rejections).sum()
    }

    /// What to say if generated quantities failed.
    pub fn failure(&self) -> Option<Problem> {
        let tallies = || self.chains.iter().map(|chain| &chain.tally);
        let first = tallies().find_map(|tally| tally.first_failure.as_ref())?;
        let count: usize = tallies().map(|tally| tally.failures).sum();
        let finding = format!(
            "The generated quantities failed in {count} draws, and are NaN there. The first failure: {first}"
        );
        let advice = "The parameters' draws are not affected. Mend the statement and run again.";
        Some(Problem::other(finding, advice))
    }

    /// The draws that it holds, and each chain's positions.
    pub fn finish(self) -> (Posterior, Vec<Vec<f64>>) {
        (self.posterior, self.positions)
    }

    fn width(&self) -> usize {
        self.posterior.outline().chains[0].columns.len()
    }
}

impl ChainRecorder {
    fn append(
        &mut self,
        mut draws: ChainDraws,
        (chain, positions): (&mut Chain<'static>, &mut Vec<f64>),
    ) {
        if let Some(mapped) = &mut self.mapped {
            let positions = draws.positions.chunks_exact_mut(self.dimension);
            for (position, transition) in positions.zip(&mut draws.transitions) {
                transition.log_density -= mapped.restore(position);
            }
        }
        let transitions = || draws.transitions.iter();
        for (index, column) in chain.statistics.iter_mut().flatten().enumerate() {
            (column.to_mut()).extend(transitions().map(|transition| statistics(transition)[index]));
        }
        self.tally.rejections += transitions().filter(|each| each.zero_density).count();
        self.extend(&mut chain.columns, draws.len(), &draws.positions);
        if positions.is_empty() {
            *positions = draws.positions;
        } else {
            positions.append(&mut draws.positions);
        }
    }

    fn extend(&mut self, columns: &mut [Cow<[f64]>], count: usize, positions: &[f64]) {
        let dimension = self.dimension;
        append_draws::<{ 2 * LINE }>(columns, count, |row, draw| {
            self.fill(&positions[row * dimension..][..dimension], draw)
        });
    }

    fn fill(&mut self, position: &[f64], draw: &mut [f64]) {
        let Some(constrainer) = &mut self.constrainer else {
            return draw.copy_from_slice(position);
        };
        if let Err(cause) = constrainer.draw(position, &mut self.tally.generator, draw) {
            self.tally.failures += 1;
            self.tally.first_failure.get_or_insert(cause);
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
