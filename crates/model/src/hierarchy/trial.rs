//! The mapped density while the map is still being fitted.
//!
//! It wraps the model's compiled gradient in a small program that takes the curvatures and pulls
//! as inputs, so a refit compiles nothing.

use std::sync::Arc;

use super::chart::{Chart, Quadratic};
use super::site::Site;
use crate::{Executor, Expr, LogDensity, Model, ModelDensity, Program, gradient};

pub(super) struct Trial {
    density: ModelDensity,
    executor: Executor,
    /// The mapped position, the model's gradient, and each site's likelihood.
    inputs: Vec<f64>,
    dimension: usize,
    /// How many entries the sites before each one have, and last, how many all have.
    starts: Vec<usize>,
    pub evaluations: u64,
}

/// What one entry of a site is at a position. See [`Conditional`](super::chart::Conditional).
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub standardized: f64,
    pub mean: f64,
    pub width: f64,
}

impl Trial {
    /// Every site starts with no likelihood, which is its non-centred form.
    pub fn new(model: &Model, sites: &[Site]) -> Option<Self> {
        let unknowns: Vec<[Expr; 3]> = (sites.iter())
            .map(|site| std::array::from_fn(|_| Expr::variable(site.len())))
            .collect();
        let likelihood = |site: &Site, [curvature, pull, links]: &[Expr; 3]| Quadratic {
            curvature: curvature.clone(),
            pull: pull + site.linked(model.parts(), sites, links),
        };
        let likelihoods: Vec<_> = (sites.iter().zip(&unknowns))
            .map(|(site, unknowns)| (site, likelihood(site, unknowns)))
            .collect();
        let chart = Chart::new(model.parts(), &[], &likelihoods);
        let mapped = model.parts().free();
        let slopes: Vec<Expr> = mapped.iter().map(|one| Expr::variable(one.len())).collect();
        let products = chart.positions.iter().zip(&slopes);
        let linear: Expr = products.map(|(position, slope)| position.dot(slope)).sum();
        let log_jacobian = chart.log_jacobian();

        let mut outputs = chart.positions.clone();
        outputs.extend(gradient(&(linear + &log_jacobian), &mapped));
        outputs.push(log_jacobian);
        for image in &chart.images {
            let conditional = &image.conditional;
            let columns = [&image.standardized, &conditional.mean, &conditional.width];
            outputs.extend(columns.map(|column| column.broadcast(image.coordinates.len())));
        }
        let inputs = [mapped, slopes, unknowns.concat()].concat();
        let mut starts = vec![0];
        for site in sites {
            starts.push(starts[starts.len() - 1] + site.len());
        }
        Some(Self {
            density: model.density(),
            executor: Executor::new(Arc::new(Program::compile(&inputs, &outputs).ok()?)),
            inputs: vec![0.0; inputs.iter().map(Expr::len).sum()],
            dimension: model.dimension(),
            starts,
            evaluations: 0,
        })
    }

    /// The curvatures, the pulls and the links of a site.
    pub fn likelihood(&mut self, site: usize) -> [&mut [f64]; 3] {
        let (start, end) = (self.starts[site], self.starts[site + 1]);
        let columns = &mut self.inputs[2 * self.dimension..][3 * start..3 * end];
        let (curvatures, rest) = columns.split_at_mut(end - start);
        let (pulls, links) = rest.split_at_mut(end - start);
        [curvatures, pulls, links]
    }

    pub fn entries(&mut self, site: usize, mapped: &[f64]) -> Vec<Entry> {
        let (start, len) = (self.starts[site], self.starts[site + 1] - self.starts[site]);
        self.inputs[..self.dimension].copy_from_slice(mapped);
        let columns = &self.executor.run(&self.inputs)[2 * self.dimension + 1 + 3 * start..];
        let entry = |row: usize| Entry {
            standardized: columns[row],
            mean: columns[len + row],
            width: columns[2 * len + row],
        };
        (0..len).map(entry).collect()
    }

    /// The log density and its gradient in the mapped coordinates.
    pub fn evaluate(&mut self, mapped: &[f64], gradient: &mut [f64]) -> f64 {
        let dimension = self.dimension;
        self.evaluations += 1;
        self.inputs[..dimension].copy_from_slice(mapped);
        let position = &self.executor.run(&self.inputs)[..dimension];
        let slopes = &mut self.inputs[dimension..2 * dimension];
        let log_density = self.density.log_density_and_gradient(position, slopes);
        let outputs = self.executor.run(&self.inputs);
        gradient.copy_from_slice(&outputs[dimension..2 * dimension]);
        log_density.unwrap_or(f64::NAN) + outputs[2 * dimension]
    }
}

/// The mean of the mapped log density at two points, one standard deviation either side in every
/// site's coordinates.
///
/// Its peak estimates that of the other parameters' marginal posterior. The plain density's peak
/// can lie where the effects explain all the data and a noise scale vanishes.
pub(super) struct Smoothed {
    pub trial: Trial,
    /// 1 or -1 for each coordinate of a site, and 0 for any other.
    pub signs: Vec<f64>,
    position: Vec<f64>,
    gradient: Vec<f64>,
}

impl Smoothed {
    pub fn new(trial: Trial, signs: Vec<f64>) -> Self {
        Self {
            trial,
            position: signs.clone(),
            gradient: signs.clone(),
            signs,
        }
    }

    pub fn evaluate(&mut self, centre: &[f64], gradient: &mut [f64]) -> f64 {
        gradient.fill(0.0);
        let mut total = 0.0;
        for side in [1.0, -1.0] {
            self.position.copy_from_slice(centre);
            drawmill_math::vector::axpy(side, &self.signs, &mut self.position);
            total += 0.5 * self.trial.evaluate(&self.position, &mut self.gradient);
            drawmill_math::vector::axpy(0.5, &self.gradient, gradient);
        }
        total
    }
}

impl LogDensity for Smoothed {
    fn dimension(&self) -> usize {
        self.signs.len()
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        self.evaluate(position, &mut vec![0.0; position.len()])
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        Some(self.evaluate(position, gradient))
    }
}
