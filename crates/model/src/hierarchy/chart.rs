//! The change of variables, as expressions.

use super::site::Site;
use crate::graph::substitute;
use crate::{Domain, Expr, Parameter, Parts, evaluate};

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
    pub scale: Expr,
    /// The prior mean of the effects, and their prior scale, which may be negative.
    pub mean: Expr,
    pub width: Expr,
    /// The posterior of the standardised coordinates is normal with scale `exp(log_spread)`, about
    /// `tilt` times its variance.
    tilt: Expr,
    pub log_spread: Expr,
}

impl Conditional {
    fn new(site: &Site, likelihood: &Quadratic, earlier: &[(Expr, Expr)]) -> Self {
        let Site {
            prior,
            offset,
            factor,
        } = site;
        let given = [&prior.location, &prior.scale, offset, factor].map(Expr::clone);
        let [location, scale, offset, factor] = match earlier {
            [] => given,
            _ => substitute(&given, earlier).try_into().unwrap_or(given),
        };
        let scale = scale.require(Domain::POSITIVE, "the scale of a prior");
        let (mean, width) = (offset + location.weight(&factor), factor * &scale);
        let Quadratic { curvature, pull } = likelihood;
        let slope = match mean.value() {
            Some(0.0) => pull.clone(),
            _ => pull - curvature.weight(&mean),
        };
        Self {
            tilt: times(&slope, &width),
            log_spread: -0.5 * times(curvature, &width.square()).ln_1p(),
            location,
            scale,
            mean,
            width,
        }
    }

    /// The coordinates less their prior location, in units of their prior scale.
    fn standardized(&self, mapped: &Expr) -> Expr {
        let spread = self.log_spread.exp();
        (mapped + times(&self.tilt, &spread)) * spread
    }

    fn mapped(&self, coordinates: &Expr) -> Expr {
        let spread = self.log_spread.exp();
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
        self.total(&self.conditional.log_spread)
    }

    /// The log Jacobian from the standardised coordinates to the model's own.
    pub fn log_scale(&self) -> Expr {
        self.total(&self.conditional.scale.ln())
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
    /// The variables that have sites, and their positions.
    pub replacements: Vec<(Expr, Expr)>,
}

impl Chart {
    pub fn new(parts: &Parts, sites: &[(&Site, Quadratic)]) -> Self {
        let mut chart = Self {
            images: Vec::new(),
            positions: variables(parts),
            replacements: Vec::new(),
        };
        for family in families(sites) {
            let mut pieces = Vec::new();
            for (site, likelihood) in family {
                let conditional = Conditional::new(site, likelihood, &chart.replacements);
                let standardized = conditional.standardized(&site.free(parts));
                let coordinates = &conditional.location + &conditional.scale * &standardized;
                pieces.push((*site, coordinates.clone()));
                chart.images.push(Image {
                    conditional,
                    standardized,
                    coordinates,
                });
            }
            let position = &mut chart.positions[family[0].0.prior.parameter];
            let variable = std::mem::replace(position, overwrite(position, pieces));
            chart.replacements.push((variable, position.clone()));
        }
        chart
    }

    pub fn log_jacobian(&self) -> Expr {
        let images = self.images.iter();
        images
            .map(|image| image.log_spread() + image.log_scale())
            .sum()
    }
}

/// Each parameter's mapped coordinates, as functions of the model's own.
pub(super) fn inverse(parts: &Parts, sites: &[(&Site, Quadratic)]) -> Vec<Expr> {
    let mut positions = variables(parts);
    for family in families(sites) {
        let pieces = family.iter().map(|(site, likelihood)| {
            let conditional = Conditional::new(site, likelihood, &[]);
            (*site, conditional.mapped(&site.free(parts)))
        });
        let position = &mut positions[family[0].0.prior.parameter];
        *position = overwrite(position, pieces.collect());
    }
    positions
}

/// The entries of `columns` at a `position`, if that has the model's dimension and all are finite.
pub(super) fn at(parts: &Parts, columns: &[Expr], mut position: &[f64]) -> Option<Vec<f64>> {
    let bindings: Vec<(&Expr, &[f64])> = (parts.parameters.iter())
        .map(|Parameter { free, .. }| Some((free, position.split_off(..free.len())?)))
        .collect::<Option<_>>()?;
    let values = evaluate(columns, &bindings).ok()?.concat();
    (position.is_empty() && values.iter().all(|value| value.is_finite())).then_some(values)
}

/// Each parameter's free coordinates.
pub(super) fn variables(parts: &Parts) -> Vec<Expr> {
    let parameters = parts.parameters.iter();
    parameters.map(|parameter| parameter.free.clone()).collect()
}

/// The sites of each parameter in turn.
fn families<'a, 'b>(
    sites: &'a [(&'b Site, Quadratic)],
) -> impl Iterator<Item = &'a [(&'b Site, Quadratic)]> {
    sites.chunk_by(|left, right| left.0.prior.parameter == right.0.prior.parameter)
}

/// `variable` with the entries of some sites replaced.
fn overwrite(variable: &Expr, pieces: Vec<(&Site, Expr)>) -> Expr {
    let mut places = vec![usize::MAX; variable.len()];
    let written = pieces.iter().flat_map(|(site, _)| &site.prior.entries);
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
