//! Short columns as scalars, where a loop has made many of them.
//!
//! A Kalman filter is thousands of operations on two or four numbers. Starting each as a column
//! costs ten times its arithmetic, and only scalars are [batched](super::batch) across turns.

use smallvec::SmallVec;

use crate::expr::{Expr, Kind, Op};
use crate::graph::{Line, Listing, Rewrite};
use crate::matrix::unrolled_product;

/// Fewer operations on short columns than this are not a loop's, and cost little.
const MIN_OPERATIONS: usize = 64;
/// The lengths at which arithmetic is cheaper entry by entry. Longer vectors mostly meet functions,
/// for which they would be joined again, but a 3 x 3 matrix meets products and factorisations.
const SHORT: &[usize] = &[2, 3, 4, 9];
/// The same for a function such as `exp`, of which a whole vector costs little more than one entry.
const SHORT_FOR_FUNCTIONS: &[usize] = &[2, 3];

/// `outputs` with their short columns taken apart, or `None` if they have too few.
pub(super) fn unroll(listing: &Listing<'_>, outputs: &[usize]) -> Option<Vec<Expr>> {
    let lines = &listing.lines;
    if lines.iter().filter(|line| is_short(line)).count() < MIN_OPERATIONS {
        return None;
    }
    let mut rewrite = Rewrite::new(listing);
    for line in lines {
        let unrolled = is_short(line).then(|| {
            let arguments = line.argument_lines().map(|line| rewrite.get(line).clone());
            by_entry(line.expr, &arguments.collect::<SmallVec<Expr, 3>>())
        });
        rewrite.push(unrolled.flatten());
    }
    rewrite.finish(outputs)
}

/// Whether the line computes something from short columns. Views of them vanish when they are read.
fn is_short(line: &Line<'_>) -> bool {
    let arguments = line.expr.arguments();
    let lengths = match line.expr.kind() {
        Some(Kind::Map(Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Neg | Op::Weight)) => SHORT,
        Some(Kind::Sum | Kind::Product | Kind::TransposedProduct | Kind::Operation(_)) => SHORT,
        Some(Kind::Require(_)) if arguments[1..].iter().all(|bound| bound.len() == 1) => SHORT,
        Some(Kind::Map(_)) => SHORT_FOR_FUNCTIONS,
        _ => return false,
    };
    let longest = arguments
        .iter()
        .map(Expr::len)
        .fold(line.expr.len(), usize::max);
    lengths.contains(&longest)
}

/// The operation of `expr` on `arguments`, in scalars.
fn by_entry(expr: &Expr, arguments: &[Expr]) -> Option<Expr> {
    let len = expr.len();
    let entry = |row: usize| {
        let entries = arguments.iter().map(|it| it.at(row.min(it.len() - 1)));
        expr.with_arguments(&entries.collect::<SmallVec<Expr, 3>>())
    };
    Some(match (expr.kind()?, arguments) {
        (Kind::Sum, [column]) => (0..column.len()).map(|row| column.at(row)).sum(),
        (kind @ (Kind::Product | Kind::TransposedProduct), [matrix, vector]) => {
            let transposed = [*kind == Kind::TransposedProduct, false];
            unrolled_product([len, vector.len(), 1], transposed, [matrix, vector])
        }
        (Kind::Operation(operation), _) => operation.unrolled(arguments)?,
        _ => Expr::concat((0..len).map(entry)),
    })
}
