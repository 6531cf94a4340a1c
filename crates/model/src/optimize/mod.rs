//! Rewrites that do less work for the same value.

mod affine;
mod batch;
mod chains;
mod classes;
mod least_squares;
mod loops;
mod partition;
mod repeated_rows;
mod roll;
mod unroll;

use crate::Expr;
use crate::graph::Listing;
use loops::Loops;

/// Shorter columns cost too little to be worth folding.
const MIN_ROWS: usize = 16;

/// The new forms of some lines of a listing, or `None` if the pass found nothing to do.
type Pass = fn(&Listing<'_>, &[usize]) -> Option<Vec<Expr>>;

/// An expression equal to `expr` but for rounding, and cheaper to evaluate.
///
/// [`Model::new`](crate::Model::new) applies this to the log density before differentiating it.
pub fn optimize(expr: &Expr) -> Expr {
    let passes: [Pass; 4] = [
        unroll::unroll,
        roll_and_batch,
        least_squares::fold,
        repeated_rows::fold,
    ];
    apply(&passes, vec![expr.clone()]).remove(0)
}

/// The sum of `output` and then its gradient in each of `variables`, all made cheap to evaluate.
pub fn value_and_gradient(output: &Expr, variables: &[Expr]) -> Vec<Expr> {
    let value = optimize(&output.sum());
    let slopes = crate::gradient(&value, variables);
    // The reverse sweep of a recurrence has work of its own that is off the chain.
    apply(&[batch::batch], [vec![value], slopes].concat())
}

/// `roots` with each unrolled linear chain as one [recurrence](crate::column::recurrence()), and the
/// rest of its loop as columns. They are as they were if there is no such chain.
pub(crate) fn roll_recurrences(roots: &[Expr]) -> Vec<Expr> {
    let pass: Pass = |listing, outputs| {
        let loops = Loops::of(listing, outputs, chains::MIN_STEPS)?;
        Some(apply(
            &[batch::batch],
            roll::roll(listing, outputs, &loops)?,
        ))
    };
    apply(&[pass], roots.to_vec())
}

/// Two passes that share their search for loops, unless the first changes the graph.
fn roll_and_batch(listing: &Listing<'_>, outputs: &[usize]) -> Option<Vec<Expr>> {
    let loops = Loops::of(listing, outputs, chains::MIN_STEPS)?;
    match roll::roll(listing, outputs, &loops) {
        Some(rolled) => Some(apply(&[batch::batch], rolled)),
        None => batch::batch_loops(listing, outputs, loops),
    }
}

fn apply(passes: &[Pass], mut outputs: Vec<Expr>) -> Vec<Expr> {
    let mut passes = passes.iter();
    while passes.len() > 0 {
        let mut listing = Listing::default();
        let roots: Vec<usize> = outputs.iter().map(|output| listing.add(output)).collect();
        outputs = passes
            .find_map(|pass| pass(&listing, &roots))
            .unwrap_or_else(|| outputs.clone());
    }
    outputs
}
