//! A set of effects that get new coordinates together.

use std::ops::Range;

use super::prior::{Prior, Shape};
use super::tie::Tie;
use super::whitening::Coupling;
use crate::graph::Listing;
use crate::{Expr, Matrix, Parts};

/// The effects that have couplings whatever a gradient costs, and at most.
pub(super) const MIXED_ENTRIES: (usize, usize) = (64, 200);

/// Coordinates `u` under a prior, which the rest of the model sees as `offset + T (factor * u)`.
#[derive(Clone)]
pub(super) struct Site {
    pub prior: Prior,
    pub offset: Expr,
    pub factor: Expr,
    /// `T`, unless it is the identity, as it is if the prior has a tie.
    pub tie: Option<Tie>,
    /// Whether a matrix mixes its effects, as it does the weights of basis functions, and they are
    /// few enough to have couplings. A tie is then part of that matrix, and the effects are its innovations.
    pub is_mixed: bool,
    /// What its stand-in is multiplied by: one over the square of the data's scale, or 1.
    pub sharpness: Expr,
    /// The nearest earlier site of its length. Their entries may pair up, as the intercept and the
    /// slope of each group do.
    pub partner: Option<usize>,
}

impl Site {
    /// The coordinates as they are.
    pub fn bare(prior: Prior) -> Self {
        Self {
            prior,
            offset: 0.0.into(),
            factor: 1.0.into(),
            tie: None,
            is_mixed: false,
            sharpness: 1.0.into(),
            partner: None,
        }
    }

    pub fn len(&self) -> usize {
        self.prior.entries.len()
    }

    /// Its place in all the model's free coordinates.
    pub fn coordinates(&self, parts: &Parts) -> Vec<usize> {
        let start = span(parts, self.prior.parameter).start;
        let entries = self.prior.entries.iter();
        entries.map(|entry| start + entry).collect()
    }

    pub fn any_tie(&self) -> Option<&Tie> {
        self.tie.as_ref().or(self.prior.tie.as_ref())
    }

    /// Whether its effects are mapped together.
    pub fn is_joint(&self) -> bool {
        self.is_mixed || self.any_tie().is_some()
    }

    /// How many entries its coupling has.
    pub fn coupling_len(&self) -> usize {
        usize::from(self.is_mixed) * self.len() * self.len()
    }

    /// Whether couplings suit it, beside a gradient of this `cost`.
    pub fn may_be_mixed(&self, cost: usize) -> bool {
        let len = self.len();
        let own = len * len * if self.has_one_width() { 1 } else { len / 16 };
        // A centred chain that is left as written seldom mixes at all.
        let is_worth = own <= cost || self.prior.tie.is_some();
        let is_plain = match self.any_tie() {
            Some(Tie::Lower(factor)) => return factor.entries().is_constant(),
            Some(chain) => !chain.explodes(),
            None => self.prior.row.is_none() && self.prior.shape != Shape::Lognormal,
        };
        is_plain && (2..=MIXED_ENTRIES.1).contains(&len) && (len <= MIXED_ENTRIES.0 || is_worth)
    }

    /// Whether one prior width serves all its effects.
    pub fn has_one_width(&self) -> bool {
        self.factor.len() == 1 && self.prior.scale.len() == 1
    }

    /// The coupling that has these entries, if there are any.
    pub fn coupling(&self, entries: &Expr) -> Option<Coupling> {
        let matrix = (!entries.is_empty()).then(|| Matrix::new(self.len(), self.len(), entries))?;
        Some(match self.has_one_width() {
            true => Coupling::Axes(matrix),
            false => Coupling::Entries(matrix),
        })
    }

    /// `links` times its partner's effects, in the model's own coordinates.
    pub fn linked(&self, parts: &Parts, sites: &[Self], links: &Expr) -> Expr {
        let effects = |site: &Self| &site.offset + &site.factor * site.prior.free(parts);
        (self.partner).map_or_else(Expr::default, |partner| {
            links.weight(effects(&sites[partner]))
        })
    }

    /// The parameters that the prior scale of its effects depends on.
    pub fn scales(&self, parts: &Parts) -> Vec<usize> {
        let tie = self.any_tie().map(Tie::entries);
        parameters_of(
            parts,
            [&self.prior.scale, &self.factor].into_iter().chain(tie),
        )
    }
}

/// The parameters that any of `columns` depends on.
pub(super) fn parameters_of<'a>(
    parts: &'a Parts,
    columns: impl IntoIterator<Item = &'a Expr>,
) -> Vec<usize> {
    let mut listing = Listing::default();
    for column in columns {
        listing.add(column);
    }
    let count = listing.lines.len();
    let is_listed = |&index: &usize| listing.add(&parts.parameters[index].free) < count;
    (0..parts.parameters.len()).filter(is_listed).collect()
}

/// Where a parameter lies in all the model's free coordinates.
pub(super) fn span(parts: &Parts, parameter: usize) -> Range<usize> {
    let before = parts.parameters[..parameter].iter();
    let start = before.map(|parameter| parameter.free.len()).sum();
    start..start + parts.parameters[parameter].free.len()
}
