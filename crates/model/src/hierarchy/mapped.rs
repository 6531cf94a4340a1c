//! A model's density in mapped coordinates.

use std::sync::Arc;

use drawmill_math::special::LN_SQRT_2PI;
use rand::RngExt;

use super::chart::{self, Chart, Image};
use super::prior::Shape;
use super::site::Site;
use super::warp::Warp;
use super::whitening::Quadratic;
use super::{Bulk, HierarchyMap, SiteMap};
use crate::graph::substitute;
use crate::{
    Constrainer, Derived, Expr, Generator, Layout, LogDensity, Model, ModelDensity, Parameter,
    Parts, Term,
};

/// The log density of a model's mapped coordinates, with the Jacobian and every constant.
///
/// Each coordinate keeps its place and its name.
#[derive(Clone)]
pub struct MappedDensity {
    original: Model,
    density: ModelDensity,
    gradient_cost: usize,
    /// Gives the model's own coordinates and then the log Jacobian.
    forward: Constrainer,
    inverse: Arc<[Expr]>,
    warps: Arc<[Warp]>,
    /// Where each coordinate has its mass, as far as the map knows.
    bulk: Arc<[Bulk]>,
}

impl MappedDensity {
    pub(super) fn new(original: &Model, sites: &[Site], map: &HierarchyMap) -> Option<Self> {
        let parts = original.parts();
        let position = Expr::concat(parts.free());
        let likelihood = |site: &Site, map: &SiteMap| {
            let mut likelihood = map.likelihood(site, &position);
            likelihood.pull += site.linked(parts, sites, &Expr::from(&map.links));
            likelihood
        };
        let sites: Vec<(&Site, Quadratic)> = (sites.iter().zip(&map.sites))
            .filter_map(|(site, map)| Some((site, likelihood(site, map.as_ref()?))))
            .collect();
        let model = Model::new(mapped_parts(parts, &map.warps, &sites)).ok()?;
        let effects = sites.iter().flat_map(|(site, _)| site.coordinates(parts));
        let scales = map.warps.iter().map(|warp| warp.coordinate);
        let standard = effects.chain(scales).map(|coordinate| Bulk {
            coordinate,
            peak: 0.0,
            scale: 1.0,
        });
        Some(Self {
            bulk: map.bulk.iter().copied().chain(standard).collect(),
            original: original.clone(),
            density: model.density(),
            gradient_cost: model.gradient_cost(),
            forward: model.constrainer(),
            inverse: chart::inverse(parts, &sites).into(),
            warps: map.warps[..].into(),
        })
    }

    /// Roughly how many scalar operations one gradient takes.
    pub fn gradient_cost(&self) -> usize {
        self.gradient_cost
    }

    /// A random point within two scales of the peak that the map was fitted at. Effects that are
    /// left as written are as in `position`.
    ///
    /// # Panics
    ///
    /// If `position` does not have the model's dimension.
    pub fn scattered(&self, position: &[f64], generator: &mut Generator) -> Vec<f64> {
        let mut position = position.to_vec();
        for bulk in self.bulk.iter() {
            position[bulk.coordinate] = bulk.peak + bulk.scale * generator.random_range(-2.0..2.0);
        }
        position
    }

    /// Turns mapped coordinates into the model's own, and returns the log Jacobian. The model's log
    /// density there is this one's less that.
    ///
    /// # Panics
    ///
    /// If `position` does not have the model's dimension.
    pub fn restore(&mut self, position: &mut [f64]) -> f64 {
        let outputs = self.forward.constrain(position);
        position.copy_from_slice(&outputs[..position.len()]);
        outputs[position.len()]
    }

    /// The mapped coordinates of a `position` in the model's own, if it has finite ones.
    pub fn map(&self, position: &[f64]) -> Option<Vec<f64>> {
        let mapped = chart::at(self.original.parts(), &self.inverse, position)?;
        self.unwarped(mapped, position)
    }

    /// The same but for rounding, for so many `positions`, end to end, that it pays to compile the map.
    pub fn map_all(&self, positions: &[f64]) -> Option<Vec<f64>> {
        let mut inverse = self.original.compile(&self.inverse).ok()?;
        let mut mapped = Vec::with_capacity(positions.len());
        for position in positions.chunks_exact(self.dimension()) {
            mapped.extend_from_slice(inverse.run(position));
        }
        let is_finite = mapped.iter().all(|coordinate| coordinate.is_finite());
        self.unwarped(is_finite.then_some(mapped)?, positions)
    }

    /// Completes `mapped` with the coordinates of `positions` that have warps.
    fn unwarped(&self, mut mapped: Vec<f64>, positions: &[f64]) -> Option<Vec<f64>> {
        for warp in self.warps.iter() {
            let places = (warp.coordinate..mapped.len()).step_by(self.dimension());
            let own: Vec<f64> = places.clone().map(|place| positions[place]).collect();
            for (place, coordinate) in places.zip(warp.invert(&own)?) {
                mapped[place] = coordinate;
            }
        }
        Some(mapped)
    }
}

impl LogDensity for MappedDensity {
    fn dimension(&self) -> usize {
        self.density.dimension()
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        self.density.log_density(position)
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        self.density.log_density_and_gradient(position, gradient)
    }

    fn coordinate_end(&self, index: usize, limit: f64) -> Option<f64> {
        self.original.density().coordinate_end(index, limit)
    }

    fn coordinate_name(&self, index: usize) -> String {
        self.original.density().coordinate_name(index)
    }

    fn explain_failure(&mut self, position: &[f64]) -> Option<String> {
        let mut position = position.to_vec();
        self.restore(&mut position);
        self.original.density().explain_failure(&position)
    }
}

impl SiteMap {
    fn likelihood(&self, site: &Site, position: &Expr) -> Quadratic {
        let terms = || self.cross.iter();
        let moves = terms().map(|term| position.at(term.coordinate));
        let anchors: Expr = terms().map(|term| term.anchor).collect();
        let slopes: Expr = terms().flat_map(|term| &term.slopes).copied().collect();
        let shifts = (Expr::concat(moves) - anchors).premultiply(&slopes, self.pulls.len());
        Quadratic {
            curvature: Expr::from(&self.curvatures),
            pull: Expr::from(&self.pulls) + shifts,
            coupling: site.coupling(&Expr::from(&self.couplings)),
        }
    }
}

/// A model whose free coordinates are the mapped ones, and whose draws are the original's free
/// coordinates and the log Jacobian.
fn mapped_parts(parts: &Parts, warps: &[Warp], sites: &[(&Site, Quadratic)]) -> Parts {
    let chart = Chart::new(parts, warps, sites);
    let mut kept: Vec<Option<&Term>> = parts.terms.iter().map(Some).collect();
    let mut terms = vec![chart.log_stretch.clone()];
    for ((site, _), image) in sites.iter().zip(&chart.images) {
        if site.prior.shape != Shape::Other {
            site.prior.terms.iter().for_each(|&term| kept[term] = None);
        }
        terms.push(site_term(site.prior.shape, image));
    }
    let jacobians = (parts.parameters.iter()).map(|parameter| &parameter.log_jacobian);
    let summands = jacobians.chain(kept.iter().flatten().map(|term| &term.log_density));
    let summands: Vec<Expr> = summands.cloned().collect();
    let mut summands = substitute(&summands, &chart.replacements).into_iter();

    let flat = |index: usize, value: &Expr| Layout::new(index.to_string(), &[], &[value.len()]);
    let parameters = (parts.parameters.iter().zip(&chart.positions).enumerate())
        .zip(&mut summands)
        .map(|((index, (old, position)), log_jacobian)| Parameter {
            layout: flat(index, position),
            value: position.clone(),
            log_jacobian,
            ..old.clone()
        })
        .collect();
    terms.extend(summands);
    // The original model explains any failure, so these terms need no labels or roles.
    let term = |log_density: Expr| Term {
        label: Arc::default(),
        log_density,
        statement: None,
        role: crate::Role::Unclear(Arc::default()),
        kind: crate::TermKind::Density,
    };
    let value = chart.log_jacobian();
    Parts {
        parameters,
        terms: terms.into_iter().map(term).collect(),
        derived: vec![Derived {
            layout: flat(parts.parameters.len(), &value),
            value,
        }],
        ..Parts::default()
    }
}

/// A site's log Jacobian, with its prior if that is normal. Such a prior is stated on the
/// standardised coordinates, where its scale cancels and no digits are lost as that vanishes.
fn site_term(shape: Shape, image: &Image) -> Expr {
    let normal = || (-0.5 * image.standardized.square() - LN_SQRT_2PI).sum() + image.check();
    let rest = match shape {
        Shape::Normal => normal(),
        Shape::Lognormal => normal() - image.coordinates.sum(),
        Shape::Other => image.log_scale(),
    };
    &image.log_spread + rest
}
