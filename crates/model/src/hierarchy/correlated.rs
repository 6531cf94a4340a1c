//! Correlated effects in their non-centred form: a triangular factor times independent coordinates.
//!
//! Effect `k` of every group is then its own coordinate times the factor's diagonal entry, plus a
//! combination of the coordinates before it. So each of them is a site of its own.

use super::prior::{MAX_EFFECTS, Prior, Shape};
use super::site::Site;
use super::tied::sample;
use super::uses::{Graph, Set};
use crate::expr::{Kind, Op};
use crate::matrix::product_sizes;
use crate::{Expr, Parts};

/// A square matrix that multiplies the coordinates of each group.
#[derive(Clone, Copy, PartialEq)]
struct Factor {
    line: usize,
    size: usize,
    /// Whether the groups are rows that it multiplies from the right.
    transposed: bool,
}

/// A use of some coordinates, each with its place among those of its group.
type Use = (Factor, Vec<(usize, usize)>);

impl Graph<'_> {
    /// The sites of a parameter whose entries share one fixed prior, if it is only ever multiplied
    /// by one triangular matrix that needs no family in `waiting`.
    pub(super) fn correlated(
        &self,
        parts: &Parts,
        priors: &[Prior],
        variable: usize,
        waiting: Set,
    ) -> Option<Vec<Site>> {
        let (first, free) = (&priors[0], self.expr(variable));
        let is_alike = |prior: &Prior| {
            prior.location.is_same(&first.location) && prior.scale.is_same(&first.scale)
        };
        let is_fixed = first.location.value().and(first.scale.value()).is_some();
        let stated: usize = priors.iter().map(|prior| prior.entries.len()).sum();
        if !(is_fixed && stated == free.len() && priors.iter().all(is_alike)) {
            return None;
        }
        let (factor, rows) = self.rows(variable)?;
        let matrix = self.expr(factor.line);
        if self.needs[factor.line] & waiting != 0 {
            return None;
        }
        let order = factor.order(parts, matrix)?;
        let weight = |effect: usize, source: usize| matrix.at(factor.place(effect, source));
        let site = |(place, &effect): (usize, &usize)| {
            let earlier = order[..place].iter();
            let prior = Prior {
                entries: rows[effect].clone(),
                // The statement serves the other rows too, so it must stay whole.
                shape: Shape::Other,
                row: Some(place),
                ..first.clone()
            };
            Site {
                offset: earlier
                    .map(|&source| weight(effect, source) * free.gather(&rows[source]))
                    .sum(),
                factor: weight(effect, effect),
                ..Site::bare(prior)
            }
        };
        Some(order.iter().enumerate().map(site).collect())
    }

    /// The one factor of all uses of a variable, and the entries that meet each of its columns.
    fn rows(&self, variable: usize) -> Option<(Factor, Vec<Vec<usize>>)> {
        let len = self.expr(variable).len();
        let mut uses = Vec::new();
        let mut views = vec![(variable, (0..len).collect::<Vec<_>>())];
        while let Some((view, entries)) = views.pop() {
            let mut weights = Vec::new();
            for &user in &self.users[view] {
                let expr = self.expr(user);
                match expr.kind()? {
                    Kind::Slice(start) => {
                        views.push((user, entries[*start..][..expr.len()].to_vec()));
                    }
                    Kind::Gather(indices) => {
                        let picked = indices.iter().map(|&at| entries[at as usize]);
                        views.push((user, picked.collect()));
                    }
                    Kind::Map(Op::Mul) => weights.push(self.entry_beside(user, view)?),
                    _ => uses.push(self.product(user, view, &entries)?),
                }
            }
            if !weights.is_empty() {
                uses.push(self.weighted(&weights, &entries)?);
            }
        }
        let factor = uses.first()?.0;
        if factor.size > MAX_EFFECTS || uses.iter().any(|(other, _)| *other != factor) {
            return None;
        }
        let (mut rows, mut seen) = (vec![Vec::new(); factor.size], vec![false; len]);
        for (row, entry) in uses.into_iter().flat_map(|(_, entries)| entries) {
            if std::mem::replace(&mut seen[entry], true) {
                return None;
            }
            rows[row].push(entry);
        }
        let is_whole = |row: &Vec<usize>| row.len() > 1 && row.len() * factor.size == len;
        rows.iter().all(is_whole).then_some((factor, rows))
    }

    /// The matrix and the place in it of the entry that multiplies `view` in the line `product`.
    fn entry_beside(&self, product: usize, view: usize) -> Option<(usize, usize)> {
        let mut operands = self.listing.lines[product].argument_lines();
        let entry = &self.listing.lines[operands.find(|&line| line != view)?];
        match entry.expr.kind()? {
            Kind::Slice(place) if entry.expr.len() == 1 => Some((entry.argument(0), *place)),
            _ => None,
        }
    }

    /// A product that was written out: one coordinate of every group, times each of `weights`.
    fn weighted(&self, weights: &[(usize, usize)], entries: &[usize]) -> Option<Use> {
        let (line, first) = weights[0];
        let size = self.expr(line).len().isqrt();
        let source = |transposed, place| {
            if transposed {
                place % size
            } else {
                place / size
            }
        };
        let fits = |&transposed: &bool| {
            let is_in_line = |place| source(transposed, place) == source(transposed, first);
            (weights.iter()).all(|&(other, place)| other == line && is_in_line(place))
        };
        let transposed = [false, true].into_iter().find(fits)?;
        let factor = Factor {
            line,
            size,
            transposed,
        };
        let placed = entries.iter().map(|&at| (source(transposed, first), at));
        (size > 1 && weights.len() == size && size * size == self.expr(line).len())
            .then(|| (factor, placed.collect()))
    }

    /// A product of whole matrices in the line `user`, one of which is `view`.
    fn product(&self, user: usize, view: usize, entries: &[usize]) -> Option<Use> {
        let user = &self.listing.lines[user];
        let sizes = product_sizes(user.expr)?;
        let transposed = user.argument(0) == view;
        let factor = Factor {
            line: user.argument(usize::from(transposed)),
            size: sizes.depth,
            transposed,
        };
        let (effects, step) = match transposed {
            true => (sizes.columns, sizes.rows),
            false => (sizes.rows, 1),
        };
        let placed = entries.iter().enumerate();
        let placed = placed.map(|(place, &at)| (place / step % sizes.depth, at));
        (effects == sizes.depth).then(|| (factor, placed.collect()))
    }
}

impl Factor {
    /// Where the matrix holds the weight of coordinate `source` in `effect`.
    fn place(self, effect: usize, source: usize) -> usize {
        match self.transposed {
            true => source + effect * self.size,
            false => effect + source * self.size,
        }
    }

    /// The effects, each after those whose coordinates it uses, if `matrix` is triangular at an
    /// arbitrary point. Were it not so at another, the map would only fit less well.
    fn order(self, parts: &Parts, matrix: &Expr) -> Option<Vec<usize>> {
        let values = sample(parts, std::slice::from_ref(matrix))?;
        let is_triangular = |order: &Vec<usize>| {
            order.iter().enumerate().all(|(place, &effect)| {
                let mut later = order[place + 1..].iter();
                later.all(|&source| values[self.place(effect, source)] == 0.0)
            })
        };
        let orders = [(0..self.size).collect(), (0..self.size).rev().collect()];
        orders.into_iter().find(is_triangular)
    }
}
