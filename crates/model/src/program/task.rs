//! The work in a listing, with products fused into the sums that use them.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::expr::{Expr, ExprError, Indices, Kind, Op, Operation};
use crate::graph::Listing;

#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    /// Fused into another task.
    Absorbed,
    Input,
    Constant(&'a Expr),
    Slice(usize),
    Broadcast,
    Concat,
    Operation(&'a Arc<dyn Operation>),
    Map(Op),
    Gather(&'a Indices),
    /// The matrix times the first argument, plus the second if there is one.
    Product(&'a Expr),
    Sum,
    /// The sum of the products of two columns, taken by `Mul` or `Weight`.
    Dot(Op),
    Scatter(&'a Indices),
    TransposedProduct(&'a Expr),
}

pub(super) struct Task<'a> {
    pub action: Action<'a>,
    pub arguments: SmallVec<u32, 4>,
    pub len: usize,
    /// The rows that it runs over in tiles, or zero if it runs whole.
    pub rows: usize,
}

impl Task<'_> {
    pub fn arguments(&self) -> impl Iterator<Item = usize> {
        self.arguments.iter().map(|&task| task as usize)
    }

    /// Whether it gives one entry for each row, as the tiles go by.
    pub fn yields_rows(&self) -> bool {
        self.rows > 0
            && matches!(
                self.action,
                Action::Map(_) | Action::Gather(_) | Action::Product(_)
            )
    }

    /// Whether each tile reads only its own rows of `argument`, which is number `index`.
    pub fn streams(&self, index: usize, argument: &Task<'_>) -> bool {
        let whole = index == 0 && matches!(self.action, Action::Gather(_) | Action::Product(_));
        self.rows > 0 && !whole && argument.len == self.rows
    }

    /// Roughly how many scalar operations it takes.
    pub fn cost(&self) -> usize {
        const ELEMENTARY: usize = 8;
        const SPECIAL: usize = 100;
        match self.action {
            Action::Absorbed | Action::Input | Action::Constant(_) | Action::Slice(_) => 0,
            Action::Product(matrix) | Action::TransposedProduct(matrix) => matrix.len(),
            Action::Operation(operation) => operation.cost_of_entry().unwrap_or(SPECIAL) * self.len,
            Action::Map(Op::Special(_)) => SPECIAL * self.len,
            Action::Map(
                Op::Exp
                | Op::ExpM1
                | Op::Ln
                | Op::Ln1p
                | Op::Ln1pSquare
                | Op::Decay
                | Op::Softplus
                | Op::LnAddExp,
            ) => ELEMENTARY * self.len,
            Action::Map(Op::Mills | Op::Bell | Op::LnNormalCdf) => ELEMENTARY * self.len,
            Action::Map(Op::LnGamma | Op::Digamma) => 2 * ELEMENTARY * self.len,
            Action::Map(Op::LnRising | Op::LnRisingSlope) => 4 * ELEMENTARY * self.len,
            _ => self.len.max(self.rows),
        }
    }
}

/// One task for each line, and a last one that joins the outputs.
pub(super) fn list<'a>(
    listing: &Listing<'a>,
    inputs: &[usize],
    outputs: &[usize],
) -> Result<Vec<Task<'a>>, ExprError> {
    let input_lines = inputs.iter().max().map_or(0, |last| last + 1);
    let mut tasks: Vec<Task<'a>> = Vec::with_capacity(listing.lines.len() + 1);
    for (index, line) in listing.lines.iter().enumerate() {
        let (mut arguments, len) = (line.arguments.clone(), line.expr.len());
        let mut matrix = || listing.lines[arguments.remove(0) as usize].expr;
        let action = match line.expr.kind() {
            None | Some(Kind::Constant(_)) => Action::Constant(line.expr),
            Some(Kind::Variable(_)) if index < input_lines => Action::Input,
            Some(Kind::Variable(_)) => return Err(ExprError::Unbound),
            Some(Kind::Invalid(error)) => return Err((**error).clone()),
            Some(Kind::Map(op)) => Action::Map(*op),
            Some(Kind::Require(_)) => Action::Map(Op::Within),
            Some(Kind::Broadcast) => Action::Broadcast,
            Some(Kind::Slice(start)) => Action::Slice(*start),
            Some(Kind::Concat) => Action::Concat,
            Some(Kind::Gather(indices)) => Action::Gather(indices),
            Some(Kind::Scatter(indices)) => Action::Scatter(indices),
            Some(Kind::Sum) => Action::Sum,
            Some(Kind::Product) => Action::Product(matrix()),
            Some(Kind::TransposedProduct) => Action::TransposedProduct(matrix()),
            Some(Kind::Operation(operation)) => Action::Operation(operation),
        };
        let rows = match action {
            Action::Map(_) if len == 1 => 0,
            Action::Map(_) | Action::Gather(_) | Action::Product(_) => len,
            Action::Sum | Action::Scatter(_) | Action::TransposedProduct(_) => {
                tasks[arguments[0] as usize].len
            }
            _ => 0,
        };
        tasks.push(Task {
            action,
            arguments,
            len,
            rows,
        });
    }
    let len = outputs.iter().map(|&output| tasks[output].len).sum();
    let arguments = outputs.iter().map(|&output| output as u32).collect();
    tasks.push(Task {
        action: Action::Concat,
        arguments,
        len,
        rows: 0,
    });
    fuse(&mut tasks);
    Ok(tasks)
}

fn fuse(tasks: &mut [Task<'_>]) {
    let mut uses = vec![0u32; tasks.len()];
    for argument in tasks.iter().flat_map(Task::arguments) {
        uses[argument] += 1;
    }
    for index in 0..tasks.len() {
        // The later argument is tried first: in a recurrence it is the one that is waited for.
        let task = &tasks[index];
        let candidates = task
            .arguments()
            .enumerate()
            .take(2)
            .filter(|&(_, inner)| uses[inner] == 1);
        let fusions = candidates
            .filter_map(|(place, inner)| Some((inner, fused(task, place, &tasks[inner], tasks)?)));
        if let Some((inner, (action, arguments))) = fusions.max_by_key(|(inner, _)| *inner) {
            (tasks[index].action, tasks[index].arguments) = (action, arguments);
            tasks[inner] = Task {
                action: Action::Absorbed,
                arguments: SmallVec::new(),
                len: 0,
                rows: 0,
            };
        }
    }
}

/// `outer` together with `inner`, which is its argument number `place` and has no other use.
fn fused<'a>(
    outer: &Task<'a>,
    place: usize,
    inner: &Task<'a>,
    tasks: &[Task<'a>],
) -> Option<(Action<'a>, SmallVec<u32, 4>)> {
    match (outer.action, inner.action, &*inner.arguments) {
        _ if outer.rows != inner.rows => None,
        (Action::Sum, Action::Map(op @ (Op::Mul | Op::Weight)), &[a, b]) => {
            let columns = inner
                .arguments()
                .all(|factor| tasks[factor].len == inner.len);
            columns.then(|| (Action::Dot(op), SmallVec::from([a, b])))
        }
        (Action::Map(Op::Add), Action::Map(op @ (Op::Mul | Op::Weight)), &[a, b]) => {
            let op = if op == Op::Mul {
                Op::MulAdd
            } else {
                Op::WeightAdd
            };
            Some((
                Action::Map(op),
                SmallVec::from([a, b, outer.arguments[1 - place]]),
            ))
        }
        (Action::Map(Op::Sub), Action::Map(op @ (Op::Mul | Op::Weight)), &[a, b]) if place == 1 => {
            let op = if op == Op::Mul {
                Op::MulSub
            } else {
                Op::WeightSub
            };
            Some((Action::Map(op), SmallVec::from([a, b, outer.arguments[0]])))
        }
        (Action::Map(Op::Add), Action::Product(_), &[vector]) => Some((
            inner.action,
            SmallVec::from([vector, outer.arguments[1 - place]]),
        )),
        _ => None,
    }
}
