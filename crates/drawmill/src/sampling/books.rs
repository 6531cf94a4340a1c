//! All that a run keeps beside its sampler, and how that reaches the run's folder.

use std::borrow::Cow;
use std::time::Instant;

use drawmill_diagnostics::Verdict;
use serde::{Deserialize, Serialize};

use super::clock::Clock;
use super::launch::{Approach, Launch};
use super::record::{Recorder, Tally};
use super::stopping::{Length, Stopping};
use crate::folder::{Keeper, Standing, State, unfinished};
use crate::stored::most_held;
use crate::{Error, Model, Posterior};

/// The part of a checkpoint that the sampler knows nothing of. A new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(super) approach: Approach,
    pub(super) tallies: Vec<Tally>,
    /// What the stopping rule was working towards, and how far it had come.
    pub(super) length: Length,
    pub(super) total: usize,
    pub(super) laggards: Vec<usize>,
}

pub(super) struct Books {
    pub recorder: Recorder,
    pub stopping: Stopping,
    pub clock: Clock,
    /// `None` for a run with no folder, which is never paused and holds all its draws.
    pub keeper: Option<Keeper>,
}

impl Books {
    /// Makes a checkpoint if one is due, and has the chains pause for the next.
    pub fn keep(&mut self, launch: &mut Launch) -> Result<(), Error> {
        if (self.keeper.as_ref()).is_some_and(|keeper| Instant::now() >= keeper.due()) {
            self.checkpoint(launch)?;
        }
        if let Some(keeper) = &self.keeper {
            launch.run.pause_at(keeper.due());
        }
        Ok(())
    }

    /// The most draws a chain to make next, after writing those in memory if that is full.
    pub fn make_room(&mut self, launch: &Launch) -> Result<usize, Error> {
        let (Some(keeper), recorder) = (&mut self.keeper, &mut self.recorder) else {
            return Ok(usize::MAX);
        };
        let most = most_held(recorder.numbers_per_draw());
        if recorder.held_draws() >= most {
            keeper.append(recorder.held(), launch.run.tuning())?;
            recorder.release();
        }
        Ok((most - recorder.held_draws()).min(recorder.draws_within(keeper.interval())))
    }

    /// All the draws, if some have left memory. Looking at them may take long, so a checkpoint comes first.
    pub fn gather(&mut self, launch: &Launch) -> Result<Option<Posterior>, Error> {
        if self.recorder.held_draws() == launch.run.drawn() {
            return Ok(None);
        }
        self.checkpoint(launch)?;
        let (held, dimension) = (&self.recorder.posterior, launch.run.state().dimension());
        let gather = |keeper: &Keeper| {
            let (outline, supports) = (held.outline().clone(), held.supports.clone());
            Posterior::from_files(outline, supports, keeper.values()?, dimension)
        };
        self.keeper.as_ref().map(gather).transpose()
    }

    pub fn ledger(&self, launch: &Launch) -> Ledger {
        Ledger {
            approach: launch.approach.clone(),
            tallies: self.recorder.tallies(),
            length: self.stopping.length,
            total: self.stopping.total,
            laggards: self.stopping.laggards.clone(),
        }
    }

    /// Fails once the program has halted. What the chains did since then must never be saved, or a
    /// resumed run would go on past the error.
    pub fn check_running(&self) -> Result<(), Error> {
        let model = self.recorder.posterior.provenance.model.get();
        Ok(model.map_or(Ok(()), Model::check_running)?)
    }

    fn checkpoint(&mut self, launch: &Launch) -> Result<(), Error> {
        self.check_running()?;
        let tuning = launch.run.tuning();
        self.clock.charge(match tuning {
            None => |seconds| &mut seconds.warmup,
            Some(_) => |seconds| &mut seconds.sampling,
        });
        let standing = Standing {
            state: State {
                sampler: Cow::Borrowed(launch.run.state()),
                hierarchy_map: launch.mapped.as_ref().map(|(map, _)| Cow::Borrowed(map)),
                ledger: self.ledger(launch),
            },
            tuning,
            gradients: launch.gradients(),
            rejections: self.recorder.rejections(),
            seconds: self.clock.seconds,
            complete: false,
            verdict: &Verdict {
                problems: vec![unfinished()],
                ..Verdict::default()
            },
        };
        if let Some(keeper) = &mut self.keeper {
            keeper.commit(self.recorder.held(), &standing, true)?;
            self.recorder.release();
        }
        Ok(())
    }
}
