//! Reverse-mode differentiation, from expressions to expressions.
//!
//! The gradient is part of the graph, so it folds, merges and compiles as the value does.

use smallvec::SmallVec;

use super::Listing;
use super::listing::Line;
use crate::expr::{Expr, Indices, Kind, Op};

/// The gradient of the sum of `output` in each of `variables`, which come from [`Expr::variable`].
pub fn gradient(output: &Expr, variables: &[Expr]) -> Vec<Expr> {
    if output.error().is_some() {
        return vec![output.clone(); variables.len()];
    }
    let mut listing = Listing::default();
    let wanted: Vec<usize> = variables
        .iter()
        .map(|variable| listing.add(variable))
        .collect();
    let root = listing.add(output);

    let mut sweep = Sweep::new(&listing.lines, &wanted);
    sweep.add(root, 1.0.into());
    for line in (0..=root).rev() {
        if !listing.lines[line].arguments.is_empty()
            && let Some(adjoint) = sweep.take(line)
        {
            sweep.pull_back(line, &adjoint);
        }
    }
    let mut result = |line: usize| {
        sweep
            .take(line)
            .unwrap_or_default()
            .broadcast(sweep.len(line))
    };
    wanted.into_iter().map(&mut result).collect()
}

/// A contribution to less than this share of a column is merged with the others of its kind before
/// it is spread out, so that many small ones cost no more than one large one.
const SPARSE_SHARE: usize = 4;

/// Which entries of a column a contribution goes to.
enum Place {
    From(usize),
    At(Indices),
}

/// The contributions so far to the derivative of the output in one line.
#[derive(Default)]
struct Adjoint {
    /// Of the line's length, or of length one if it is the same in every entry.
    dense: Option<Expr>,
    sparse: Vec<(Place, Expr)>,
}

struct Sweep<'a> {
    lines: &'a [Line<'a>],
    /// Whether each line depends on a wanted variable.
    active: Vec<bool>,
    /// Whether each line reaches the output through a choice.
    conditional: Vec<bool>,
    adjoints: Vec<Adjoint>,
}

impl<'a> Sweep<'a> {
    fn new(lines: &'a [Line<'a>], wanted: &[usize]) -> Self {
        let mut active = vec![false; lines.len()];
        for &line in wanted {
            active[line] = !lines[line].expr.is_constant();
        }
        for (index, line) in lines.iter().enumerate() {
            active[index] |= line.argument_lines().any(|argument| active[argument]);
        }
        let mut conditional = vec![false; lines.len()];
        for (index, line) in lines.iter().enumerate().rev() {
            if conditional[index] || matches!(line.expr.kind(), Some(Kind::Map(Op::Select))) {
                line.argument_lines()
                    .for_each(|argument| conditional[argument] = true);
            }
        }
        let adjoints = lines.iter().map(|_| Adjoint::default()).collect();
        Self {
            lines,
            active,
            conditional,
            adjoints,
        }
    }

    fn len(&self, line: usize) -> usize {
        self.lines[line].expr.len()
    }

    fn add(&mut self, line: usize, contribution: Expr) {
        if self.active[line] && contribution.value() != Some(0.0) {
            let dense = &mut self.adjoints[line].dense;
            *dense = Some(dense.take().unwrap_or_default() + contribution);
        }
    }

    /// Adds to an argument of a line of `len` entries, which may have been repeated to that length.
    fn add_over(&mut self, line: usize, contribution: Expr, len: usize) {
        match (self.len(line) == len, contribution.len()) {
            (true, _) => self.add(line, contribution),
            (false, 1) => self.add(line, contribution * len),
            (false, _) => self.add(line, contribution.sum()),
        }
    }

    fn add_at(&mut self, line: usize, place: Place, contribution: Expr) {
        let len = self.len(line);
        if contribution.len() > 1 && contribution.len() * SPARSE_SHARE >= len {
            self.add(line, spread(vec![(place, contribution)], len));
        } else {
            self.adjoints[line].sparse.push((place, contribution));
        }
    }

    fn take(&mut self, line: usize) -> Option<Expr> {
        let Adjoint { dense, sparse } = std::mem::take(&mut self.adjoints[line]);
        if sparse.is_empty() {
            return dense;
        }
        Some(dense.unwrap_or_default() + spread(sparse, self.len(line)))
    }

    fn pull_back(&mut self, index: usize, adjoint: &Expr) {
        let line = &self.lines[index];
        let Some(kind) = line.expr.kind() else { return };
        let (first, len) = (line.argument(0), line.expr.len());
        let arguments = || {
            line.argument_lines()
                .map(|argument| self.lines[argument].expr.clone())
        };
        match kind {
            Kind::Map(op) => self.pull_back_map(*op, line, adjoint),
            Kind::Require(_) | Kind::Sum => self.add(first, adjoint.clone()),
            Kind::Broadcast => self.add_over(first, adjoint.clone(), len),
            Kind::Slice(start) => self.add_at(first, Place::From(*start), adjoint.broadcast(len)),
            Kind::Gather(indices) => {
                self.add_at(first, Place::At(indices.clone()), adjoint.broadcast(len))
            }
            Kind::Scatter(_) if adjoint.len() == 1 => self.add(first, adjoint.clone()),
            Kind::Scatter(indices) => self.add(first, adjoint.gather_checked(indices.clone())),
            Kind::Concat => self.pull_back_concat(line, adjoint),
            Kind::Product | Kind::TransposedProduct => {
                let (matrix, vector) = (self.lines[first].expr, line.argument(1));
                let adjoint = adjoint.broadcast(len);
                let contribution = match kind {
                    Kind::Product => adjoint.premultiply_transposed(matrix, self.len(vector)),
                    _ => adjoint.premultiply(matrix, self.len(vector)),
                };
                self.add(vector, contribution);
            }
            Kind::Operation(operation) => {
                let inputs: Vec<Expr> = arguments().collect();
                let contributions =
                    operation.pull_back(&inputs, line.expr, &adjoint.broadcast(len));
                // An operation that failed in a branch not taken must add nothing, and not NaN.
                let taken = if self.conditional[index] {
                    adjoint.abs().sum()
                } else {
                    1.0.into()
                };
                for (input, contribution) in line.argument_lines().zip(contributions) {
                    if self.active[input] {
                        self.add(input, taken.select(contribution, 0.0));
                    }
                }
            }
            Kind::Constant(_) | Kind::Variable(_) | Kind::Invalid(_) => {}
        }
    }

    fn pull_back_map(&mut self, op: Op, line: &Line<'_>, adjoint: &Expr) {
        let arguments: SmallVec<Expr, 3> = line
            .argument_lines()
            .map(|argument| self.lines[argument].expr.clone())
            .collect();
        if op == Op::Gap && line.arguments[0] == line.arguments[1] {
            return;
        }
        if op == Op::Mul && line.arguments[0] == line.arguments[1] {
            // The factor of two goes where it folds away, or else off a recurrence's chain.
            let contribution = match adjoint.is_constant() || adjoint.len() < line.expr.len() {
                true => (2.0 * adjoint).weight(&arguments[0]),
                false => adjoint.weight(2.0 * &arguments[0]),
            };
            return self.add(line.argument(0), contribution);
        }
        for (index, argument) in line.argument_lines().enumerate() {
            if self.active[argument] && op.varies_with(index) {
                let contribution = op.pull_back(&arguments, line.expr, adjoint, index);
                self.add_over(argument, contribution, line.expr.len());
            }
        }
    }

    fn pull_back_concat(&mut self, line: &Line<'_>, adjoint: &Expr) {
        let mut start = 0;
        for part in line.argument_lines() {
            let end = start + self.len(part);
            if self.active[part] {
                let share = if adjoint.len() == 1 {
                    adjoint.clone()
                } else {
                    adjoint.slice(start..end)
                };
                self.add(part, share);
            }
            start = end;
        }
    }
}

/// The sum of the contributions as a column of `len` entries.
fn spread(mut contributions: Vec<(Place, Expr)>, len: usize) -> Expr {
    contributions.sort_by_key(|(place, _)| match place {
        Place::From(start) => *start,
        Place::At(_) => len,
    });
    side_by_side(&contributions, len).unwrap_or_else(|| {
        let mut indices = Vec::new();
        for (place, values) in &contributions {
            match place {
                Place::From(start) => indices.extend(*start as u32..(start + values.len()) as u32),
                Place::At(at) => indices.extend_from_slice(at),
            }
        }
        let values = Expr::concat(contributions.into_iter().map(|(_, values)| values));
        values.scatter_checked(indices.into(), len)
    })
}

/// Sorted contributions with zeros between them, unless they overlap.
fn side_by_side(contributions: &[(Place, Expr)], len: usize) -> Option<Expr> {
    let zeros = |len: usize| (len > 0).then(|| Expr::from(0.0).broadcast(len));
    let (mut parts, mut end) = (Vec::new(), 0);
    for (place, values) in contributions {
        let Place::From(start) = place else {
            return None;
        };
        parts.extend(zeros(start.checked_sub(end)?));
        parts.push(values.clone());
        end = start + values.len();
    }
    parts.extend(zeros(len.checked_sub(end)?));
    Some(Expr::concat(parts))
}
