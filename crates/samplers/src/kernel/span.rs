//! Stretches of an orbit, and the test for whether they double back.

use std::mem::swap;

use drawmill_math::vector::{axpy, dot};

/// Which of the three checks on two joined spans saw a U-turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UTurn {
    /// The two spans together.
    Whole,
    /// The older span with the first state of the newer one.
    OlderSide,
    /// The newer span with the last state of the older one.
    NewerSide,
}

/// The momenta at both ends of consecutive states, and their sum over all of them.
#[derive(Clone, Debug, Default)]
pub(super) struct Span {
    first: Vec<f64>,
    last: Vec<f64>,
    sum: Vec<f64>,
    /// Whether there is one state only, in which case `sum` stands for both ends.
    single: bool,
}

impl Span {
    /// Becomes the span of one state.
    #[inline]
    pub fn reset(&mut self, momentum: &[f64]) {
        self.sum.clear();
        self.sum.extend_from_slice(momentum);
        self.single = true;
    }

    /// Swaps the ends, so that the span can grow the other way.
    #[inline]
    pub fn reverse(&mut self) {
        swap(&mut self.first, &mut self.last);
    }

    /// Appends `newer`, a span of the same length that is left in an unspecified state, and
    /// reports a U-turn: a momentum at either end that points against the sum (Betancourt 2017,
    /// section A.4.2).
    #[inline]
    pub fn join(&mut self, newer: &mut Self) -> Option<UTurn> {
        let across = if self.single {
            self.first.clone_from(&self.sum);
            swap(&mut newer.last, &mut newer.sum);
            axpy(1.0, &newer.last, &mut self.sum);
            None
        } else {
            let across = self.turn_across_join(newer);
            axpy(1.0, &newer.sum, &mut self.sum);
            across
        };
        swap(&mut self.last, &mut newer.last);
        self.single = false;
        let onward = dot(&self.first, &self.sum) > 0.0 && dot(&self.last, &self.sum) > 0.0;
        if onward { across } else { Some(UTurn::Whole) }
    }

    /// A span of about a whole period looks straight from end to end. These checks catch it.
    fn turn_across_join(&self, newer: &Self) -> Option<UTurn> {
        let turns = |sum: &[f64], far_end: &[f64], added: &[f64]| {
            !(dot(far_end, sum) + dot(far_end, added) > 0.0
                && dot(added, sum) + dot(added, added) > 0.0)
        };
        if turns(&self.sum, &self.first, &newer.first) {
            Some(UTurn::OlderSide)
        } else if turns(&newer.sum, &newer.last, &self.last) {
            Some(UTurn::NewerSide)
        } else {
            None
        }
    }
}
