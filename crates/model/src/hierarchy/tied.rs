//! Finding the sites whose effects are tied: Markov chains and Gaussian processes.
//!
//! Each is found by taking an expression apart as if it were linear in the site's coordinates, and
//! checking that at one point. Were it not so at another, the map would only fit less well.

use super::chart;
use super::prior::{Prior, Shape};
use super::site::{MIXED_ENTRIES, Site};
use super::tie::{Tie, previous};
use super::uses::{Graph, Set};
use crate::column::as_recurrence;
use crate::graph::{Listing, substitute};
use crate::matrix::product_sizes;
use crate::{Expr, Matrix, Parts, gradient};

/// Fewer effects than this gain too little from a tie.
const MIN_TIED: usize = 3;

/// A factor of this many rows takes some tens of microseconds.
const SMALL_FACTOR: usize = 32;

impl Prior {
    /// All the `priors` of one parameter as a chain, if each entry's location is linear in others.
    pub(super) fn chain(parts: &Parts, priors: &[Self]) -> Option<Self> {
        let is_plain = |prior: &Self| {
            prior.shape != Shape::Lognormal && prior.row.is_none() && prior.tie.is_none()
        };
        let mut priors = priors.to_vec();
        priors.sort_by_key(|prior| prior.entries[0]);
        let joined = priors.iter().all(is_plain).then(|| Self::join(&priors))?;
        let len = joined.entries.len();
        let scale = joined.at_zero(parts, &joined.scale);
        let is_fit = len >= MIN_TIED
            && joined.location.len() == len
            && agree(parts, [scale.clone(), joined.scale.clone()]);
        let joined = is_fit.then_some(Self { scale, ..joined })?;
        (joined.of_first_order(parts)).or_else(|| joined.of_fixed_weights(parts))
    }

    fn tied(self, tie: Tie, location: Expr) -> Self {
        Self {
            location,
            tie: Some(tie),
            shape: Shape::Other,
            ..self
        }
    }

    /// A chain of any order whose weights are numbers, such as a second-order random walk.
    fn of_fixed_weights(&self, parts: &Parts) -> Option<Self> {
        let len = self.entries.len();
        let weights = |row: usize| {
            let weights = self.slopes(parts, &self.location.at(row));
            let later = weights.slice(row..len);
            (weights.is_constant() && later.abs().sum().value()? == 0.0).then_some(-weights)
        };
        let rows = (len <= MIXED_ENTRIES.1)
            .then(|| (0..len).map(weights).collect::<Option<Vec<_>>>())??;
        let inverse = Matrix::from_rows(rows)
            .add_diagonal(1.0)
            .solve_lower(Matrix::identity(len));
        let drift = self.at_zero(parts, &self.location);
        let tie = Tie::Lower(inverse);
        let location = Tie::apply(Some(&tie), drift);
        (!tie.explodes()).then(|| self.clone().tied(tie, location))
    }

    fn of_first_order(&self, parts: &Parts) -> Option<Self> {
        let order = self.chain_order(parts)?;
        let reorder = |column: &Expr| match column.len() {
            1 => column.clone(),
            _ => column.gather(&order),
        };
        let ordered = Self {
            entries: order.iter().map(|&row| self.entries[row]).collect(),
            location: reorder(&self.location),
            scale: reorder(&self.scale),
            ..self.clone()
        };
        let [drift, slopes] = ordered.linearize(parts, &ordered.location);
        let slopes = previous(&slopes);
        let linear = &drift + &slopes * previous(&ordered.free(parts));
        agree(parts, [linear, ordered.location.clone()])
            .then(|| ordered.tied(Tie::Chain(slopes), drift))
    }

    /// The rows, each straight after the one that its location depends on.
    fn chain_order(&self, parts: &Parts) -> Option<Vec<usize>> {
        let len = self.entries.len();
        let numbers: Expr = (0..len).map(|row| row as f64).collect();
        let slopes = [self.location.clone(), &self.location * numbers]
            .map(|weighted| self.at_zero(parts, &self.slopes(parts, &weighted)));
        let slopes = sample(parts, &slopes)?;
        let next = |row: usize| {
            let next = (slopes[len + row] / slopes[row]).round();
            (0.0..len as f64).contains(&next).then_some(next as usize)
        };
        let mut is_first = vec![true; len];
        (0..len)
            .filter_map(next)
            .for_each(|row| is_first[row] = false);
        let mut is_taken = vec![false; len];
        let firsts = (0..len).filter(|&row| is_first[row]);
        let order: Vec<usize> = firsts
            .flat_map(|first| std::iter::successors(Some(first), |&row| next(row)))
            .take_while(|&row| !std::mem::replace(&mut is_taken[row], true))
            .collect();
        (order.len() == len).then_some(order)
    }

    /// `expr` where these coordinates are zero.
    fn at_zero(&self, parts: &Parts, expr: &Expr) -> Expr {
        let free = &parts.parameters[self.parameter].free;
        let zeros = Expr::from(0.0).broadcast(self.entries.len());
        let zeroed = chart::overwrite(free, vec![(self.entries.clone(), zeros)]);
        substitute(std::slice::from_ref(expr), &[(free.clone(), zeroed)]).remove(0)
    }

    /// The slope of the sum of `expr` in each of these coordinates.
    fn slopes(&self, parts: &Parts, expr: &Expr) -> Expr {
        let free = std::slice::from_ref(&parts.parameters[self.parameter].free);
        gradient(&expr.sum(), free).remove(0).gather(&self.entries)
    }

    /// Both of those, where the coordinates are zero.
    fn linearize(&self, parts: &Parts, expr: &Expr) -> [Expr; 2] {
        [expr, &self.slopes(parts, expr)].map(|column| self.at_zero(parts, column))
    }
}

impl Graph<'_> {
    /// The site of the innovations of a recurrence or of a triangular factor, if all else in that
    /// needs no family in `waiting` but its `own`.
    pub(super) fn innovations(
        &self,
        parts: &Parts,
        prior: &Prior,
        [own, waiting]: [Set; 2],
    ) -> Option<Site> {
        let len = prior.entries.len();
        if len < MIN_TIED || prior.tie.is_some() || prior.shape == Shape::Lognormal {
            return None;
        }
        let mut lines = (0..self.needs.len()).filter(|&line| self.needs[line] & waiting == own);
        let (line, (tie, inputs)) =
            lines.find_map(|line| Some((line, as_tie(parts, self.expr(line), len)?)))?;
        // A chain may start from states that are not the site's.
        let last = |column: &Expr| column.slice(column.len() - len..column.len());
        let [rest, factor] = prior.linearize(parts, &last(&inputs));
        let offset = prior.at_zero(parts, &last(self.expr(line)));
        let entries = prior.at_zero(parts, tie.entries());
        let linear = rest + &factor * prior.free(parts);
        let site = Site {
            offset,
            factor,
            tie: Some(tie.with_entries(entries)),
            ..Site::bare(prior.clone())
        };
        agree(parts, [linear, last(&inputs)])
            .then(|| self.follow(site, vec![(line, false)], waiting))
    }
}

/// The tie that gives the last `len` entries of `expr`, and all its inputs.
fn as_tie(parts: &Parts, expr: &Expr, len: usize) -> Option<(Tie, Expr)> {
    let start = expr.len().checked_sub(len)?;
    if let Some((slopes, inputs)) = as_recurrence(expr) {
        let links = slopes.broadcast(expr.len()).slice(start + 1..expr.len());
        return Some((Tie::Chain(Expr::concat([0.0.into(), links])), inputs));
    }
    let sizes = product_sizes(expr)?;
    if [sizes.rows, sizes.depth, sizes.columns] != [len, len, 1] {
        return None;
    }
    let matrix = Matrix::new(len, len, &expr.arguments()[0]);
    let is_lower = is_worth_factoring(&matrix)
        && (matrix.unfactored().is_some()
            || agree(
                parts,
                [matrix.lower_triangle(), matrix.clone()].map(Matrix::into_entries),
            ));
    is_lower.then(|| (Tie::Lower(matrix), expr.arguments()[1].clone()))
}

/// Whether a map may take a Cholesky factor of this size, since it is small or the model takes one.
pub(super) fn is_worth_factoring(matrix: &Matrix) -> bool {
    let mut listing = Listing::default();
    listing.add(matrix.entries());
    let is_factor = |expr: &Expr| {
        expr.len() == matrix.entries().len() && matrix.map(|_| expr.clone()).unfactored().is_some()
    };
    let is_small = matrix.rows() <= SMALL_FACTOR && !matrix.entries().is_constant();
    is_small || listing.lines.iter().any(|line| is_factor(line.expr))
}

/// Whether two columns are equal but for rounding, at an arbitrary point.
fn agree(parts: &Parts, columns: [Expr; 2]) -> bool {
    sample(parts, &columns).is_some_and(|values| {
        let (left, right) = values.split_at(values.len() / 2);
        (left.iter().zip(right))
            .all(|(left, right)| (left - right).abs() <= 1e-9 * (1.0 + left.abs()))
    })
}

/// The entries of `columns` at an arbitrary point, if they are finite there.
pub(super) fn sample(parts: &Parts, columns: &[Expr]) -> Option<Vec<f64>> {
    let dimension = parts.parameters.iter().map(|one| one.free.len()).sum();
    let wave = |index: usize| 0.3 + 0.2 * libm::sin(index as f64);
    chart::at(
        parts,
        columns,
        &(0..dimension).map(wave).collect::<Vec<_>>(),
    )
}
