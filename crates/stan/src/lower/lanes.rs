//! Running all iterations of a loop at once, and undoing that if it fails.

use std::sync::Arc;

use drawmill_model::Expr;

use super::Evaluator;
use super::classes::Classes;
use super::effects::LoopPlan;
use super::item::known;
use super::loops::Loop;
use crate::error::Result;

/// A loop is tried again for so many sizes that differ between its iterations.
const MAX_REFINEMENTS: usize = 4;
impl<'p> Evaluator<'p> {
    /// Runs all iterations at once, or else changes nothing and returns false.
    pub(super) fn try_lanes(&mut self, this_loop: &Loop<'p>) -> Result<bool> {
        // A loop that fails inside another's lanes may yet succeed on its own.
        let (plan, attempt) = (
            self.plan(this_loop.span),
            (this_loop.span, self.enclosing_loop),
        );
        if plan.breaks || plan.returns || self.failed_attempts.contains(&attempt) {
            return Ok(false);
        }
        let mut classes = Classes::default();
        for _ in 0..=MAX_REFINEMENTS {
            self.uneven_sizes.clear();
            if self
                .in_all_iterations(this_loop, plan, |this| {
                    this.execute_in_classes(this_loop.body, &classes)
                })?
                .is_some()
            {
                return Ok(true);
            }
            let sizes = std::mem::take(&mut self.uneven_sizes);
            if sizes.is_empty() || !classes.refine(&sizes, this_loop.total(self.scope().count)?) {
                break;
            }
        }
        self.failed_attempts.insert(attempt);
        Ok(false)
    }

    /// Runs `body` with a lane for each iteration. If that fails it is undone, and gives `None`.
    pub(super) fn in_all_iterations<T>(
        &mut self,
        this_loop: &Loop<'p>,
        plan: &LoopPlan,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let total = this_loop.total(self.scope().count)?;
        let Ok(watch) = self.watch(plan, total) else {
            return Ok(None);
        };
        self.spend(total)?;
        let (parents, counter) = this_loop.lanes(self.scope().count, total)?;
        let (terms, checks, stream) = (self.terms.len(), self.checks.len(), self.stream.clone());
        let enclosing_loop = std::mem::replace(&mut self.enclosing_loop, this_loop.span);
        self.scopes.push(self.expansion(Arc::new(parents), watch));
        let outcome = self.privatize(plan).and_then(|originals| {
            self.bind_counter(this_loop, counter)?;
            let result = body(self)?;
            originals
                .into_iter()
                .try_for_each(|(address, original)| self.publish(address, original))?;
            Ok(Some(result))
        });
        let watch = self.scopes.pop().and_then(|scope| scope.watch);
        self.enclosing_loop = enclosing_loop;
        if outcome.is_ok() {
            return outcome;
        }
        watch.into_iter().for_each(|watch| self.roll_back(*watch));
        if self.blamed.is_some_and(|depth| depth <= self.depth()) {
            return outcome;
        }
        self.terms.truncate(terms);
        self.checks.truncate(checks);
        (self.stream, self.blamed) = (stream, None);
        Ok(None)
    }
}

impl Loop<'_> {
    /// For each iteration in each of `count` lanes, that lane and the counter.
    fn lanes(&self, count: usize, total: usize) -> Result<(Vec<usize>, Expr)> {
        let (firsts, trips) = (known(&self.first)?, known(&self.trips)?);
        let (mut parents, mut counters) = (Vec::with_capacity(total), Vec::with_capacity(total));
        for lane in 0..count {
            let (first, trips) = (
                firsts[lane.min(firsts.len() - 1)],
                trips[lane.min(trips.len() - 1)] as usize,
            );
            parents.resize(parents.len() + trips, lane);
            counters.extend((0..trips).map(|step| first + step as f64));
        }
        Ok((parents, counters.into()))
    }
}
