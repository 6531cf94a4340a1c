//! Keeping a map defined wherever its model is.
//!
//! A site may take its factor from inside a branch, as `sqrt(v)` from under `if (v > 0)`. The map is
//! worked out on both sides, and a NaN there would cut the other branch out of the posterior.

use super::site::Site;
use super::tie::Tie;
use crate::{Expr, Matrix, shows_in};

/// Gives a harmless value to each part of a site that can fail where the `terms` do not.
pub(super) fn guard(sites: &mut [Site], terms: &[Expr]) {
    let mut parts: Vec<(&mut Expr, Expr)> = Vec::new();
    let mut ties: Vec<&mut Tie> = Vec::new();
    for site in sites {
        parts.extend([
            (&mut site.offset, 0.0.into()),
            (&mut site.factor, 1.0.into()),
            (&mut site.sharpness, 1.0.into()),
        ]);
        if site.prior.tie.is_some() {
            parts.push((&mut site.prior.location, 0.0.into()));
        }
        ties.extend(site.tie.iter_mut().chain(&mut site.prior.tie));
    }
    let mut entries: Vec<Expr> = ties.iter().map(|tie| tie.entries().clone()).collect();
    parts.extend(entries.iter_mut().zip(ties.iter().map(|tie| match tie {
        Tie::Chain(_) => 0.0.into(),
        Tie::Lower(matrix) => Matrix::identity(matrix.rows()).into_entries(),
    })));
    parts.retain(|(part, _)| !part.is_constant());
    if parts.is_empty() {
        return;
    }
    let results: Vec<Expr> = parts.iter().map(|(part, _)| (**part).clone()).collect();
    for ((part, harmless), shows) in parts.into_iter().zip(shows_in(terms, &results)) {
        if !shows {
            *part = part.abs().lt(f64::INFINITY).select(&*part, harmless);
        }
    }
    for (tie, entries) in ties.into_iter().zip(entries) {
        *tie = tie.with_entries(entries);
    }
}
