//! Chains of scalars in which each state is affine in the one before.
//!
//! They are sought in a cycle of [classes](super::classes). Nothing that a cycle reads from outside
//! depends on it, so all of that can be known before the first step is taken.

use std::cmp::Reverse;
use std::slice::Iter;

use smallvec::SmallVec;

use super::loops::Loops;
use crate::expr::Op;
use crate::graph::Line;

/// Fewer steps than this in all run no faster as one operation.
pub(super) const MIN_STEPS: usize = 16;
/// The most operations in a step, and before a chain's start. It keeps the search linear.
const MAX_OPERATIONS: usize = 48;
/// The first turns of a loop have classes of their own, but no more than this many.
const MAX_EARLY_STEPS: usize = 8;

/// A part of a formula in prefix notation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Token {
    /// The state before.
    State,
    /// The square of its square root.
    SquaredRoot,
    /// The next of the step's coefficients.
    Coefficient,
    Apply(Op),
}

/// How the line `to` follows from the line `from`.
#[derive(Default)]
pub(super) struct Step {
    pub from: usize,
    pub to: usize,
    pub formula: SmallVec<Token, 8>,
    pub coefficients: SmallVec<usize, 4>,
}

/// At least one step, each from the state that the one before gave.
pub(super) type Chain = Vec<Step>;

pub(super) struct Search<'a> {
    lines: &'a [Line<'a>],
    uses: &'a [u32],
    class: &'a [u32],
    /// The longest path to each line within the cycle, and zero outside it.
    depths: Vec<usize>,
    seen: Vec<bool>,
}

impl<'a> Search<'a> {
    pub fn new(lines: &'a [Line<'a>], loops: &'a Loops) -> Self {
        Self {
            lines,
            uses: &loops.uses,
            class: &loops.class,
            depths: vec![0; lines.len()],
            seen: vec![false; lines.len()],
        }
    }

    /// The chains of `cycle`, if they make up most of it.
    pub fn chains(&mut self, cycle: &[usize]) -> Option<Vec<Chain>> {
        for &line in cycle {
            let arguments = self.lines[line].argument_lines();
            self.depths[line] = 1 + arguments.map(|it| self.depths[it]).max().unwrap_or(0);
        }
        let mut ends = cycle.to_vec();
        ends.sort_by_key(|&line| Reverse(self.depths[line]));
        let mut chains: Vec<Chain> = ends.iter().filter_map(|&end| self.chain(end)).collect();
        chains.sort_by_key(|chain| chain[0].to);
        cycle.iter().for_each(|&line| self.depths[line] = 0);

        let steps = || chains.iter().flatten();
        let covered = steps().map(|step| step.formula.len() - step.coefficients.len());
        (steps().count() >= MIN_STEPS && 2 * covered.sum::<usize>() >= cycle.len())
            .then_some(chains)
    }

    fn is_inside(&self, line: usize) -> bool {
        self.depths[line] > 0
    }

    /// The chain that leads to `end` from near the start of the cycle.
    fn chain(&mut self, end: usize) -> Option<Chain> {
        let mut steps = vec![self.step(end)?];
        while let Some(step) = self.step(steps.last()?.from) {
            steps.push(step);
        }
        if self.depths[steps.last()?.from] > MAX_OPERATIONS {
            return None;
        }
        // A loop may end part of the way through a turn.
        if let [last, before, earlier, ..] = &steps[..]
            && last.formula != before.formula
            && before.formula == earlier.formula
        {
            steps.remove(0);
        }
        for _ in 0..MAX_EARLY_STEPS {
            steps.extend(self.step_before(&steps));
        }
        steps.reverse();
        Some(steps)
    }

    fn step(&mut self, to: usize) -> Option<Step> {
        let mut step = Step {
            from: self.state_before(to)?,
            to,
            ..Step::default()
        };
        self.spell(to, &mut step).map(|()| step)
    }

    /// The nearest line that all paths to `to` pass through, and that is read elsewhere too or is a
    /// whole turn away.
    fn state_before(&mut self, to: usize) -> Option<usize> {
        let mut pending: SmallVec<usize, 4> = SmallVec::from([to]);
        for _ in 0..MAX_OPERATIONS {
            let line = pending.pop()?;
            if std::mem::replace(&mut self.seen[line], true) {
                return None;
            }
            let radicand = radicand(self.lines, line);
            match radicand {
                Some(radicand) => pending.push(radicand),
                None => pending.extend(self.affine_in(line)?),
            }
            pending.sort_unstable();
            pending.dedup();
            if let [only] = *pending
                && (radicand.is_some() || self.uses[only] > 1 || self.class[only] == self.class[to])
            {
                return self.is_inside(only).then_some(only);
            }
        }
        None
    }

    /// The arguments of `line` inside the cycle, if it is affine in them.
    fn affine_in(&self, line: usize) -> Option<SmallVec<usize, 2>> {
        let line = &self.lines[line];
        let arguments = line.argument_lines();
        let inside: SmallVec<usize, 2> = arguments.filter(|&it| self.is_inside(it)).collect();
        let is_affine = match (line.expr.as_map()?.0, inside.len()) {
            (Op::Add | Op::Sub | Op::Neg, 1..) | (Op::Mul, 1) => true,
            (Op::Div, 1) => self.is_inside(line.argument(0)),
            _ => false,
        };
        is_affine.then_some(inside)
    }

    /// Adds the formula of `line` to `step`.
    fn spell(&self, line: usize, step: &mut Step) -> Option<()> {
        let token = match radicand(self.lines, line) {
            _ if step.formula.len() > 2 * MAX_OPERATIONS => return None,
            _ if line == step.from => Token::State,
            _ if !self.is_inside(line) => Token::Coefficient,
            Some(radicand) => (radicand == step.from).then_some(Token::SquaredRoot)?,
            None => Token::Apply(self.lines[line].expr.as_map()?.0),
        };
        step.formula.push(token);
        match token {
            Token::Coefficient => step.coefficients.push(line),
            Token::Apply(_) => {
                (self.lines[line].argument_lines()).try_for_each(|it| self.spell(it, step))?
            }
            Token::State | Token::SquaredRoot => {}
        }
        Some(())
    }

    /// A step like the last of `later`, which run backwards, that leads up to it.
    fn step_before(&self, later: &[Step]) -> Option<Step> {
        let next = later.last()?;
        let (mut from, mut coefficients) = (None, SmallVec::new());
        let formula = &mut next.formula.iter();
        self.fit(next.from, formula, &mut from, &mut coefficients)?;
        // A starting value may have a step's form by chance, but not its fixed coefficients too.
        if let [.., after, _] = later
            && after.formula == next.formula
            && (after.coefficients.iter().zip(&next.coefficients))
                .zip(&coefficients)
                .any(|((after, next), own)| after == next && own != next && self.is_unknown(*own))
        {
            return None;
        }
        Some(Step {
            from: from?,
            to: next.from,
            formula: next.formula.clone(),
            coefficients,
        })
    }

    fn is_unknown(&self, line: usize) -> bool {
        !self.lines[line].expr.is_constant()
    }

    /// Reads `line` as `formula`, and notes what stands for the state and the coefficients.
    fn fit(
        &self,
        line: usize,
        formula: &mut Iter<'_, Token>,
        from: &mut Option<usize>,
        coefficients: &mut SmallVec<usize, 4>,
    ) -> Option<()> {
        let state = match *formula.next()? {
            Token::State => line,
            Token::SquaredRoot => radicand(self.lines, line)?,
            Token::Coefficient => {
                coefficients.push(line);
                return Some(());
            }
            Token::Apply(op) => {
                let line = &self.lines[line];
                line.expr.as_map().filter(|(own, _)| *own == op)?;
                return (line.argument_lines())
                    .try_for_each(|it| self.fit(it, formula, from, coefficients));
            }
        };
        (*from.get_or_insert(state) == state).then_some(())
    }
}

/// The line of which `line` is the square of the square root.
fn radicand(lines: &[Line<'_>], line: usize) -> Option<usize> {
    match (lines[line].expr.as_map()?.0, &*lines[line].arguments) {
        (Op::Mul, &[root, other]) if root == other => {
            let root = &lines[root as usize];
            (root.expr.as_map()?.0 == Op::Sqrt).then(|| root.argument(0))
        }
        _ => None,
    }
}
