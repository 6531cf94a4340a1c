//! Loops: as lanes where that gives the same result, and else one iteration at a time.

use drawmill_model::Expr;

use super::Evaluator;
use super::branch::{Exit, Flow};
use super::effects::LoopPlan;
use super::item::{Item, common, known, no_lane_form};
use super::limits::allow_turn;
use super::selection::{Subscript, SubscriptKind};
use crate::check::tree::{Expression, ExpressionKind, Slot, Statement};
use crate::error::{Error, Result};
use crate::source::Span;
use crate::value::{Element, Shape, Value};

/// Columns shorter than one vector register gain nothing over scalars.
const MIN_LANES: usize = 8;
/// Columns of this many lanes are long enough, so an inner loop is better repeated on them than spread into gathers.
const AMPLE_LANES: usize = 32;
/// An inner loop this short is repeated however few the lanes are.
const FEW_TRIPS: usize = 4;
/// A recurrence shorter than this gains too little from columns beside it.
const MIN_LOOKAHEAD: usize = 16;
/// More lanes would take over 250 MB for each column.
const MAX_LANES: usize = 1 << 25;
/// Lanes that wait for the longest of their inner loops may cost this many times their work.
const MAX_IDLE_RATIO: usize = 32;
/// A trace runs every turn of a loop that a draw may leave early. A longer one is better interpreted.
const MAX_TRACED_TRIALS: usize = 32;

/// A `for` loop with its bounds evaluated.
#[derive(Clone)]
pub struct Loop<'p> {
    pub span: Span,
    pub variable: Slot,
    pub body: &'p Statement,
    /// The depth of the scope around it, over whose lanes the columns run.
    depth: usize,
    pub first: Expr,
    pub trips: Expr,
    elements: Option<Elements>,
}

/// The container whose elements a loop's variable takes, in place of the counter.
#[derive(Clone)]
enum Elements {
    Variable(usize),
    Item(Item),
}

impl<'p> Evaluator<'p> {
    pub(super) fn for_range(
        &mut self,
        span: Span,
        variable: Slot,
        [lower, upper]: [&'p Expression; 2],
        body: &'p Statement,
    ) -> Result<Flow> {
        let first = self.column(lower)?;
        let trips = self.column(upper)? - &first + 1.0;
        self.run(&Loop {
            span,
            variable,
            body,
            depth: self.depth(),
            first,
            trips,
            elements: None,
        })
    }

    pub(super) fn for_each(
        &mut self,
        span: Span,
        variable: Slot,
        container: &'p Expression,
        body: &'p Statement,
    ) -> Result<Flow> {
        let item = self.evaluate(container)?;
        let is_matrix = item.shape().element == Element::Matrix && container.ty.dimensions == 0;
        let trips = if is_matrix {
            item.len()
        } else {
            item.shape().sizes[0]
        };
        let elements = match container.kind {
            _ if is_matrix => {
                Elements::Item(self.reshape(item, Shape::new(Element::Real, &[trips]))?)
            }
            ExpressionKind::Variable(slot) => Elements::Variable(self.base + slot),
            _ => Elements::Item(item),
        };
        let (first, trips) = (1.0.into(), trips.into());
        self.run(&Loop {
            span,
            variable,
            body,
            depth: self.depth(),
            first,
            trips,
            elements: Some(elements),
        })
    }

    pub(super) fn while_loop(
        &mut self,
        span: Span,
        condition: &'p Expression,
        body: &'p Statement,
    ) -> Result<Flow> {
        let flow = self.repeat(usize::MAX, |this, turn| {
            allow_turn(turn)?;
            let holds = this.column(condition)?;
            known(&holds).map_err(|error| error.at(condition.span))?;
            let flow = this.branch(&holds, |this, holds| match holds {
                true => this.iteration(span, body),
                false => Ok(Flow::All(Exit::Break)),
            })?;
            match &flow {
                Flow::Mixed(codes) if !codes.is_constant() => Err(Error::not_known()),
                _ => Ok(flow),
            }
        })?;
        Ok(self.after_loop(span, flow))
    }

    fn run(&mut self, this_loop: &Loop<'p>) -> Result<Flow> {
        let trips = known(&this_loop.trips)?;
        let (count, is_ragged) = (self.scope().count, common(trips).is_none());
        let longest = trips
            .iter()
            .fold(0, |longest, &trips| longest.max(trips as usize));
        let total = this_loop.total(count)?;
        let is_short =
            longest <= FEW_TRIPS || (!is_ragged && count >= AMPLE_LANES && longest <= count);
        // Random numbers keep their order only if the inner loop spreads into lanes as well.
        let is_short = is_short && !(self.in_lanes() && self.plan(this_loop.span).draws);
        let wants_lanes =
            self.settings.lanes && !is_short && (MIN_LANES..=MAX_LANES).contains(&total);
        if wants_lanes && self.try_lanes(this_loop)? {
            return Ok(Flow::NEXT);
        }
        if is_ragged && longest * count > MAX_IDLE_RATIO * total.max(count) {
            return Err(no_lane_form());
        }
        let looped_at = self.scope().looped_at;
        self.scopes[looped_at]
            .watch
            .iter_mut()
            .for_each(|watch| watch.has_recurrence |= wants_lanes);
        let unroll = |this: &mut Self| this.unroll(this_loop, longest, is_ragged);
        match wants_lanes && !self.in_lanes() && longest >= MIN_LOOKAHEAD {
            true => self.looking_ahead(this_loop, self.plan(this_loop.span), unroll),
            false => unroll(self),
        }
    }

    fn unroll(&mut self, this_loop: &Loop<'p>, longest: usize, is_ragged: bool) -> Result<Flow> {
        let (mut pace, span) = (self.pace(), this_loop.span);
        let flow = self.repeat(longest, |this, step| {
            if this.is_runaway(&mut pace, step, longest)
                && !this.plan(span).breaks
                && !this.plan(span).returns
            {
                return Err(this.runaway(longest));
            }
            let iterate = |this: &mut Self| {
                let counter = this.inherit(&this_loop.first, this_loop.depth) + step;
                this.bind_counter(this_loop, counter)?;
                this.iteration(this_loop.span, this_loop.body)
                    .map_err(|error| this.name_iteration(this_loop, error))
            };
            if !is_ragged {
                return iterate(this);
            }
            let has_more = this.inherit(&this_loop.trips, this_loop.depth).gt(step);
            this.branch(&has_more, |this, has_more| {
                if has_more {
                    iterate(this)
                } else {
                    Ok(Flow::NEXT)
                }
            })
        })?;
        Ok(self.after_loop(this_loop.span, flow))
    }

    /// Runs `step` up to `steps` times, each time in the lanes that have not left the loop.
    fn repeat(
        &mut self,
        steps: usize,
        mut step: impl FnMut(&mut Self, usize) -> Result<Flow>,
    ) -> Result<Flow> {
        let mut flow = Flow::NEXT;
        for number in 0..steps {
            flow = match &flow {
                Flow::All(Exit::Next) => step(self, number)?,
                Flow::Mixed(codes)
                    if !codes.is_constant() && steps > MAX_TRACED_TRIALS && self.is_tracing() =>
                {
                    return Err(Error::not_known());
                }
                Flow::Mixed(codes)
                    if codes
                        .values()
                        .is_none_or(|codes| codes.contains(&Exit::Next.code())) =>
                {
                    self.resume(codes, |this| step(this, number))?
                }
                _ => break,
            };
        }
        Ok(flow)
    }

    #[inline]
    fn iteration(&mut self, span: Span, body: &'p Statement) -> Result<Flow> {
        Ok(match self.execute(body)? {
            Flow::Mixed(_) if !self.plan(span).breaks && !self.plan(span).returns => Flow::NEXT,
            flow => flow.catching(Exit::Continue),
        })
    }

    #[cold]
    fn name_iteration(&self, this_loop: &Loop<'p>, error: Error) -> Error {
        match &self.variables[self.base + this_loop.variable].item {
            Item::Uniform(Value::Int(counter)) if error.rejects() && self.calls.len() <= 1 => error
                .note(format!(
                    "`{}` is {counter} here",
                    self.name(this_loop.variable)
                )),
            _ => error,
        }
    }

    fn after_loop(&self, span: Span, flow: Flow) -> Flow {
        match flow {
            Flow::Mixed(_) if !self.plan(span).returns => Flow::NEXT,
            flow => flow.catching(Exit::Break),
        }
    }

    pub(super) fn plan(&self, span: Span) -> &'p LoopPlan {
        &self.unit.plans[&span]
    }

    #[inline]
    pub(super) fn bind_counter(&mut self, this_loop: &Loop<'p>, counter: Expr) -> Result<()> {
        let subscript = |counter| {
            [Subscript {
                kind: SubscriptKind::Single(counter),
                span: this_loop.span,
            }]
        };
        let item = match (&this_loop.elements, counter.value()) {
            (None, Some(counter)) => Item::Uniform(Value::Int(counter as i32)),
            (None, None) => Item::scalar(Element::Int, counter)?,
            (Some(Elements::Variable(address)), _) => {
                self.subscript_variable(*address, &subscript(counter))?
            }
            (Some(Elements::Item(item)), _) => {
                let lanes = self.lanes_in(this_loop.depth);
                self.subscript(
                    &item.in_lanes(lanes.as_deref().map(Vec::as_slice))?,
                    &subscript(counter),
                )?
            }
        };
        self.define(self.base + this_loop.variable, item);
        Ok(())
    }
}

impl Loop<'_> {
    /// The number of iterations in all of `count` lanes.
    pub(super) fn total(&self, count: usize) -> Result<usize> {
        Ok(match known(&self.trips)? {
            &[trips] => trips as usize * count,
            trips => trips.iter().map(|&trips| trips as usize).sum(),
        })
    }
}
