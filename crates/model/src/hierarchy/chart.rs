//! The change of variables, as expressions.

use super::site::Site;
use super::warp::Warp;
use crate::graph::substitute;
use crate::{Domain, Expr, Parts};

/// A stand-in for a site's log likelihood: `-curvature θ² / 2 + pull θ` for each effect `θ`.
#[derive(Default)]
pub(super) struct Quadratic {
    pub curvature: Expr,
    pub pull: Expr,
}

/// A site's prior and its posterior under a [`Quadratic`], given all that comes before it.
pub(super) struct Conditional {
    /// The prior of the coordinates.
    location: Expr,
    scale: Expr,
    /// The prior mean of the effects, and their prior scale, which may be negative.
    pub mean: Expr,
    pub width: Expr,
    /// The posterior of the standardised coordinates is normal with this precision, about `tilt`
    /// times its variance.
    tilt: Expr,
    precision: Expr,
}

impl Conditional {
    fn new(site: &Site, likelihood: &Quadratic, earlier: &[(Expr, Expr)]) -> Self {
        let Site {
            prior,
            offset,
            factor,
            ..
        } = site;
        let Quadratic { curvature, pull } = likelihood;
        let given = [&prior.location, &prior.scale, offset, factor, pull].map(Expr::clone);
        let [location, scale, offset, factor, pull] = match earlier {
            [] => given,
            _ => substitute(&given, earlier).try_into().unwrap_or(given),
        };
        let scale = scale.require(Domain::POSITIVE, "the scale of a prior");
        let (mean, width) = (offset + location.weight(&factor), factor * &scale);
        let slope = match mean.value() {
            Some(0.0) => pull,
            _ => pull - curvature.weight(&mean),
        };
        Self {
            tilt: times(&slope, &width),
            precision: 1.0 + times(curvature, &width.square()),
            location,
            scale,
            mean,
            width,
        }
    }

    /// A root of the inverse, which the derivative of the precision's logarithm shares.
    fn spread(&self) -> Expr {
        (1.0 / &self.precision).sqrt()
    }

    /// The coordinates less their prior location, in units of their prior scale.
    fn standardized(&self, mapped: &Expr) -> Expr {
        let spread = self.spread();
        (mapped + times(&self.tilt, &spread)) * spread
    }

    fn mapped(&self, coordinates: &Expr) -> Expr {
        let spread = self.spread();
        (coordinates - &self.location) / &self.scale / &spread - times(&self.tilt, &spread)
    }
}

/// A product that vanishes from the graph if `left` is known to be zero.
fn times(left: &Expr, right: &Expr) -> Expr {
    match left.values() {
        Some(values) if values.iter().all(|&value| value == 0.0) => 0.0.into(),
        _ => left * right,
    }
}

/// One site in the mapped coordinates.
pub(super) struct Image {
    pub conditional: Conditional,
    pub standardized: Expr,
    /// The model's own coordinates.
    pub coordinates: Expr,
}

impl Image {
    /// The log Jacobian from the mapped coordinates to the standardised ones.
    pub fn log_spread(&self) -> Expr {
        -0.5 * self.total(&self.conditional.precision.ln())
    }

    /// The log Jacobian from the standardised coordinates to the model's own.
    pub fn log_scale(&self) -> Expr {
        self.total(&self.conditional.scale.ln())
    }

    /// Zero, or NaN where the prior's arguments are not allowed.
    pub fn check(&self) -> Expr {
        0.0 * (self.conditional.location.sum() + self.conditional.scale.sum())
    }

    fn total(&self, rows: &Expr) -> Expr {
        rows.broadcast(self.coordinates.len()).sum()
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
                let conditional = Conditional::new(site, likelihood, &earlier);
                let standardized = conditional.standardized(&site.free(parts));
                let coordinates = &conditional.location + &conditional.scale * &standardized;
                pieces.push((site.prior.entries.clone(), coordinates.clone()));
                chart.images.push(Image {
                    conditional,
                    standardized,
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
            .map(|image| image.log_spread() + image.log_scale())
            .sum::<Expr>()
            + &self.log_stretch
    }
}

/// Each parameter's mapped coordinates but for the warps, as functions of the model's own.
pub(super) fn inverse(parts: &Parts, sites: &[(&Site, Quadratic)]) -> Vec<Expr> {
    let mut positions = parts.free();
    for family in families(sites) {
        let pieces = family.iter().map(|(site, likelihood)| {
            let conditional = Conditional::new(site, likelihood, &[]);
            (
                site.prior.entries.clone(),
                conditional.mapped(&site.free(parts)),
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

fn overwrite(variable: &Expr, pieces: Vec<Piece>) -> Expr {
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
