//! Rewrites that do less work for the same value.

mod affine;
mod batch;
mod chains;
mod classes;
mod least_squares;
mod partition;
mod repeated_rows;
mod roll;
mod unroll;

use crate::Expr;
use crate::graph::Listing;

/// Shorter columns cost too little to be worth folding.
const MIN_ROWS: usize = 16;

/// The new forms of some lines of a listing, or `None` if the pass found nothing to do.
type Pass = fn(&Listing<'_>, &[usize]) -> Option<Vec<Expr>>;

/// An expression equal to `expr` but for rounding, and cheaper to evaluate.
///
/// [`Model::new`](crate::Model::new) applies this to the log density before differentiating it.
pub fn optimize(expr: &Expr) -> Expr {
    let passes: [Pass; 5] = [
        unroll::unroll,
        roll::roll,
        batch::batch,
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

/// `roots` with each unrolled linear chain as one [recurrence](crate::column::recurrence), and the
/// rest of its loop as columns. They are as they were if there is no such chain.
pub(crate) fn roll_recurrences(roots: &[Expr]) -> Vec<Expr> {
    let rolled = apply(&[roll::roll], roots.to_vec());
    match rolled.iter().zip(roots).all(|(new, old)| new.is_same(old)) {
        true => rolled,
        false => apply(&[batch::batch], rolled),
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
