//! The change of variables, as expressions.

use super::site::Site;
use super::spread::Spread;
use super::tie::Tie;
use super::warp::Warp;
use super::whitening::{Quadratic, Whitening};
use crate::graph::substitute;
use crate::{Domain, Expr, Parts};

/// A site's prior, given all that comes before it.
pub(super) struct Conditional {
    coordinates: Spread,
    pub effects: Spread,
    pub sharpness: Expr,
}

impl Conditional {
    pub fn new(site: &Site, earlier: &[(Expr, Expr)]) -> Self {
        let (prior, tie) = (&site.prior, site.any_tie());
        let entries = tie.map_or_else(Expr::default, |tie| tie.entries().clone());
        let given = [
            &prior.location,
            &prior.scale,
            &site.offset,
            &site.factor,
            &entries,
            &site.sharpness,
        ];
        let [location, scale, offset, factor, entries, sharpness] =
            replaced(given.map(Expr::clone), earlier);
        let scale = scale.require(Domain::POSITIVE, "the scale of a prior");
        let tie = tie.map(|tie| tie.with_entries(entries));
        let coordinates = match prior.tie {
            Some(Tie::Chain(_)) => {
                Spread::new(0.0.into(), location.clone(), scale.clone(), tie.clone())
            }
            _ => Spread::new(
                location.clone(),
                0.0.into(),
                scale.clone(),
                tie.clone().filter(|_| prior.tie.is_some()),
            ),
        };
        let effects = match prior.tie {
            Some(_) => coordinates.clone(),
            None => Spread::new(offset, location.weight(&factor), factor * scale, tie),
        };
        Self {
            coordinates,
            effects: if site.is_mixed {
                effects.innovations()
            } else {
                effects
            },
            sharpness,
        }
    }
}

fn replaced<const N: usize>(given: [Expr; N], earlier: &[(Expr, Expr)]) -> [Expr; N] {
    match earlier {
        [] => given,
        _ => substitute(&given, earlier).try_into().unwrap_or(given),
    }
}

/// One site in the mapped coordinates.
pub(super) struct Image {
    pub conditional: Conditional,
    pub standardized: Expr,
    /// The log Jacobian from the mapped coordinates to the standardised ones.
    pub log_spread: Expr,
    /// The model's own coordinates.
    pub coordinates: Expr,
}

impl Image {
    /// The log Jacobian from the standardised coordinates to the model's own.
    pub fn log_scale(&self) -> Expr {
        let Spread { width, tie, .. } = &self.conditional.coordinates;
        width.ln().broadcast(self.coordinates.len()).sum()
            + tie
                .as_ref()
                .map_or_else(Expr::default, Tie::log_determinant)
    }

    /// Zero, or NaN where the prior's arguments are not allowed.
    pub fn check(&self) -> Expr {
        let Spread { mean, width, .. } = &self.conditional.coordinates;
        0.0 * (mean.sum() + width.sum())
    }
}

/// A model's free coordinates as functions of the mapped ones, for which the same variables stand.
pub(super) struct Chart {
    pub images: Vec<Image>,
    /// One for each parameter.
    pub positions: Vec<Expr>,
    /// The log Jacobian of the warps.
    pub log_stretch: Expr,
    /// The variables that have sites or warps, and their positions.
    pub replacements: Vec<(Expr, Expr)>,
}

impl Chart {
    pub fn new(parts: &Parts, warps: &[Warp], sites: &[(&Site, Quadratic)]) -> Self {
        let mut chart = Self {
            images: Vec::new(),
            positions: parts.free(),
            log_stretch: 0.0.into(),
            replacements: Vec::new(),
        };
        chart.add_warps(warps);
        for family in families(sites) {
            let mut pieces = Vec::new();
            for (site, likelihood) in family {
                let mut earlier = chart.replacements.clone();
                if site.prior.row > Some(0) {
                    let variable = &chart.positions[site.prior.parameter];
                    earlier.push((variable.clone(), overwrite(variable, pieces.clone())));
                }
                let conditional = Conditional::new(site, &earlier);
                let [pull] = replaced([likelihood.pull.clone()], &earlier);
                let likelihood = Quadratic {
                    pull,
                    ..likelihood.clone()
                };
                let whitening = Whitening::new(&conditional, &likelihood);
                let (standardized, log_spread) = whitening.forward(&site.prior.free(parts));
                let coordinates = match &whitening {
                    // The prior's own recurrence explodes at a slope above one. The posterior's does not.
                    Whitening::Chain(chain) if site.prior.tie.is_some() => {
                        chain.states(&site.prior.free(parts)) / conditional.sharpness.sqrt()
                    }
                    _ => conditional.coordinates.at(&standardized),
                };
                pieces.push((site.prior.entries.clone(), coordinates.clone()));
                chart.images.push(Image {
                    conditional,
                    standardized,
                    log_spread,
                    coordinates,
                });
            }
            chart.replace(family[0].0.prior.parameter, pieces);
        }
        chart
    }

    fn add_warps(&mut self, warps: &[Warp]) {
        let (mut warps, mut start) = (warps.iter().peekable(), 0);
        for parameter in 0..self.positions.len() {
            let (variable, mut pieces) = (&self.positions[parameter], Vec::new());
            while let Some(warp) = warps.next_if(|warp| warp.coordinate < start + variable.len()) {
                let (value, slope) = warp.apply(&variable.at(warp.coordinate - start));
                pieces.push((vec![warp.coordinate - start], value));
                self.log_stretch += slope.ln();
            }
            start += variable.len();
            if !pieces.is_empty() {
                self.replace(parameter, pieces);
            }
        }
    }

    fn replace(&mut self, parameter: usize, pieces: Vec<Piece>) {
        let position = &mut self.positions[parameter];
        let variable = std::mem::replace(position, overwrite(position, pieces));
        self.replacements.push((variable, position.clone()));
    }

    pub fn log_jacobian(&self) -> Expr {
        let images = self.images.iter();
        images
            .map(|image| &image.log_spread + image.log_scale())
            .sum::<Expr>()
            + &self.log_stretch
    }
}

/// Each parameter's mapped coordinates but for the warps, as functions of the model's own.
pub(super) fn inverse(parts: &Parts, sites: &[(&Site, Quadratic)]) -> Vec<Expr> {
    let mut positions = parts.free();
    for family in families(sites) {
        let pieces = family.iter().map(|(site, likelihood)| {
            let conditional = Conditional::new(site, &[]);
            let standardized = conditional.coordinates.standardize(&site.prior.free(parts));
            let whitening = Whitening::new(&conditional, likelihood);
            (
                site.prior.entries.clone(),
                whitening.backward(&standardized),
            )
        });
        let position = &mut positions[family[0].0.prior.parameter];
        *position = overwrite(position, pieces.collect());
    }
    positions
}

/// The entries of `columns` at a `position`, if that has the model's dimension and all are finite.
pub(super) fn at(parts: &Parts, columns: &[Expr], position: &[f64]) -> Option<Vec<f64>> {
    let values = parts.values_at(columns, position)?.concat();
    values
        .iter()
        .all(|value| value.is_finite())
        .then_some(values)
}

/// The sites of each parameter in turn.
fn families<'a, 'b>(
    sites: &'a [(&'b Site, Quadratic)],
) -> impl Iterator<Item = &'a [(&'b Site, Quadratic)]> {
    sites.chunk_by(|left, right| left.0.prior.parameter == right.0.prior.parameter)
}

/// Some entries of a variable, and what to put there.
type Piece = (Vec<usize>, Expr);

pub(super) fn overwrite(variable: &Expr, pieces: Vec<Piece>) -> Expr {
    let mut places = vec![usize::MAX; variable.len()];
    let written = pieces.iter().flat_map(|(entries, _)| entries);
    for (place, &entry) in written.enumerate() {
        places[entry] = place;
    }
    let rest: Vec<usize> = (0..places.len())
        .filter(|&entry| places[entry] == usize::MAX)
        .collect();
    for (place, &entry) in rest.iter().enumerate() {
        places[entry] = variable.len() - rest.len() + place;
    }
    let values = pieces.into_iter().map(|(_, values)| values);
    Expr::concat(values.chain([variable.gather(&rest)])).gather(&places)
}
