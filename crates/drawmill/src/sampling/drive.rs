//! The loop that draws until there are enough.

use std::sync::Arc;

use drawmill_diagnostics::Summary;
use drawmill_formats::SavedRun;
use drawmill_samplers::{Observer, Outcome};

use super::books::Books;
use super::launch::Launch;
use super::{Request, findings};
use crate::folder::Keeper;
use crate::provenance::Provenance;
use crate::{Error, Fit, Posterior};

/// A run that is under way.
pub(super) struct Session<'a> {
    pub launch: Launch<'a>,
    pub books: Books,
    pub request: Request,
}

/// How the drawing ended.
struct Ending {
    summary: Summary,
    /// All the draws, if the recorder does not hold them.
    gathered: Option<Posterior>,
    complete: bool,
}

impl Session<'_> {
    pub fn run(mut self, level: f64, observer: &dyn Observer) -> Result<Fit, Error> {
        self.books.clock.charge(|seconds| &mut seconds.prepare);
        match self.draw_enough(level, observer) {
            Ok(ending) => self.finish(ending),
            Err(error) => {
                if let Some(keeper) = self.books.keeper.filter(|_| error.is_bad_input()) {
                    keeper.discard();
                }
                Err(error)
            }
        }
    }

    fn draw_enough(&mut self, level: f64, observer: &dyn Observer) -> Result<Ending, Error> {
        let mut complete = self.warm_up(observer)? == Outcome::Complete;
        self.books.clock.charge(|seconds| &mut seconds.warmup);
        if let Some((_, density)) = &self.launch.mapped {
            self.books.recorder.restore_with(density);
        }
        loop {
            complete = complete && self.draw(observer)? == Outcome::Complete;
            self.books.check_running()?;
            let gathered = self.books.gather(&self.launch)?;
            let posterior = gathered.as_ref().unwrap_or(&self.books.recorder.posterior);
            let (stopping, drawn) = (&mut self.books.stopping, self.launch.run.drawn());
            if complete && stopping.extend_for_laggards(posterior)? {
                continue;
            }
            // A run that is given a new target looks where one that began with it would have.
            let seen = if complete { stopping.total } else { drawn };
            let summary = posterior.summarize_first(seen, level)?;
            if complete && stopping.extend_for_all(&summary) {
                continue;
            }
            if seen == drawn {
                return Ok(Ending {
                    summary,
                    gathered,
                    complete,
                });
            }
            stopping.total = drawn;
        }
    }

    fn warm_up(&mut self, observer: &dyn Observer) -> Result<Outcome, Error> {
        let Self { launch, books, .. } = self;
        if launch.reparameterize(observer, &mut |launch| books.keep(launch))? == Outcome::Cancelled
        {
            return Ok(Outcome::Cancelled);
        }
        loop {
            books.keep(launch)?;
            let outcome = launch.run.warm_up(observer)?;
            if !launch.run.is_paused() {
                return Ok(outcome);
            }
        }
    }

    /// Draws up to the length at which the stopping rule looks next.
    fn draw(&mut self, observer: &dyn Observer) -> Result<Outcome, Error> {
        let Self { launch, books, .. } = self;
        while launch.run.drawn() < books.stopping.total {
            books.keep(launch)?;
            books.clock.charge(|seconds| &mut seconds.sampling);
            let count = (books.stopping.total - launch.run.drawn()).min(books.make_room(launch)?);
            books.clock.charge(|seconds| &mut seconds.finish);
            let draws = launch.run.draw(count, observer)?;
            books.clock.charge(|seconds| &mut seconds.sampling);
            books.recorder.append(draws.chains);
            books.clock.charge(|seconds| &mut seconds.finish);
            if draws.outcome == Outcome::Cancelled && !launch.run.is_paused() {
                return Ok(Outcome::Cancelled);
            }
        }
        Ok(Outcome::Complete)
    }

    fn finish(self, mut ending: Ending) -> Result<Fit, Error> {
        let (launch, mut books) = (self.launch, self.books);
        findings::add(&mut ending.summary, &launch, &books, ending.complete);
        let (ledger, rejections) = (books.ledger(&launch), books.recorder.rejections());
        let (posterior, positions) = books.recorder.finish();
        books.clock.charge(|seconds| &mut seconds.finish);
        let mut fit = Fit {
            posterior,
            summary: ending.summary,
            state: launch.run.state().clone(),
            tuning: launch.run.tuning().cloned(),
            gradients: launch.gradients(),
            map: launch.mapped.map(|(map, _)| map),
            ledger,
            request: self.request,
            rejections,
            dropped_rows: books.keeper.as_ref().map_or(0, Keeper::dropped_rows),
            folder: books.keeper.as_ref().map(|keeper| keeper.path().into()),
            complete: ending.complete,
            seconds: books.clock.seconds,
        };
        if let Some(keeper) = &mut books.keeper {
            let is_stored = (ending.gathered.as_ref()).is_some_and(|all| all.stored.is_some());
            keeper.commit(
                (&fit.outline().chains, &positions),
                &fit.standing(),
                is_stored,
            )?;
        }
        fit.posterior.provenance.verdict = fit.summary.verdict.clone().into();
        match ending.gathered.zip(books.keeper) {
            None => fit.posterior.provenance.positions = positions.into(),
            Some((mut all, keeper)) => {
                all.provenance = Provenance {
                    folder: Some(Arc::new(SavedRun::open(keeper.path())?)),
                    ..fit.posterior.provenance
                };
                // A fit that is small enough does not depend on its folder.
                if all.stored.is_none() {
                    all.positions()?;
                }
                fit.posterior = all;
            }
        }
        books.clock.charge(|seconds| &mut seconds.finish);
        fit.seconds = books.clock.seconds;
        Ok(fit)
    }
}
