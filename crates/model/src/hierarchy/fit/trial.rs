//! The mapped density while the map is still being fitted.
//!
//! It wraps the model's compiled gradient in a small program that takes the curvatures and pulls
//! as inputs, so a refit compiles nothing.

use std::ops::Range;
use std::sync::Arc;

use crate::graph::substitute;
use crate::hierarchy::chart::{Chart, Conditional};
use crate::hierarchy::site::Site;
use crate::hierarchy::whitening::{Coupling, Quadratic};
use crate::{Executor, Expr, LogDensity, Matrix, Model, ModelDensity, Parts, Program, gradient};

pub(super) struct Trial {
    pub model: Model,
    pub sites: Vec<Site>,
    /// The model's density without the priors of joint sites, which the program adds.
    density: ModelDensity,
    executor: Executor,
    /// The mapped position, the model's gradient, and each site's unknowns.
    inputs: Vec<f64>,
    dimension: usize,
    /// Where each site's unknowns lie in the inputs.
    places: Vec<Range<usize>>,
    pub evaluations: u64,
}

/// What a refit may change about a site.
struct Unknowns<T> {
    curvatures: T,
    pulls: T,
    links: T,
    /// 1 while a joint site's prior is left out, and otherwise 0.
    omitted: T,
    couplings: T,
}

/// What one entry of a site is at a position. See [`Conditional`].
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub standardized: f64,
    pub mean: f64,
    pub width: f64,
    pub sharpness: f64,
}

impl Entry {
    pub fn effect(&self) -> f64 {
        self.mean + self.width * self.standardized
    }

    /// The posterior precision of the standardised coordinate.
    pub fn precision(&self, curvature: f64) -> f64 {
        1.0 + curvature * self.sharpness * self.width * self.width
    }
}

impl Trial {
    pub fn new(model: &Model, sites: &[Site]) -> Option<Self> {
        let parts = model.parts();
        let unknowns = |site: &Site| Unknowns {
            curvatures: Expr::variable(site.len()),
            pulls: Expr::variable(site.len()),
            links: Expr::variable(site.len()),
            omitted: Expr::variable(1),
            couplings: Expr::variable(site.coupling_len()),
        };
        let unknowns: Vec<Unknowns<Expr>> = sites.iter().map(unknowns).collect();
        let likelihood = |site: &Site, own: &Unknowns<Expr>| Quadratic {
            curvature: own.curvatures.clone(),
            pull: &own.pulls + site.linked(parts, sites, &own.links),
            coupling: site.coupling(&own.couplings),
        };
        let likelihoods: Vec<_> = (sites.iter().zip(&unknowns))
            .map(|(site, unknowns)| (site, likelihood(site, unknowns)))
            .collect();
        let chart = Chart::new(parts, &[], &likelihoods);

        let (mut terms, mut priors) = (
            parts.terms.iter().map(Some).collect::<Vec<_>>(),
            Expr::default(),
        );
        for (site, own) in sites.iter().zip(&unknowns) {
            if site.is_joint() {
                let stated = site
                    .prior
                    .terms
                    .iter()
                    .filter_map(|&term| terms[term].take());
                priors += (1.0 - &own.omitted)
                    .weight(stated.map(|term| term.log_density.sum()).sum::<Expr>());
            }
        }
        let rest = match terms.iter().all(Option::is_some) {
            true => model.clone(),
            false => Model::new(Parts {
                parameters: parts.parameters.clone(),
                terms: terms.into_iter().flatten().cloned().collect(),
                ..Parts::default()
            })
            .ok()?,
        };
        let added = chart.log_jacobian() + substitute(&[priors], &chart.replacements).remove(0);

        let mapped = parts.free();
        let slopes: Vec<Expr> = mapped.iter().map(|one| Expr::variable(one.len())).collect();
        let products = chart.positions.iter().zip(&slopes);
        let linear: Expr = products.map(|(position, slope)| position.dot(slope)).sum();
        let mut outputs = chart.positions.clone();
        outputs.extend(gradient(&(linear + &added), &mapped));
        outputs.push(added);
        for image in &chart.images {
            let Conditional {
                effects, sharpness, ..
            } = &image.conditional;
            let columns = [
                &image.standardized,
                &effects.mean,
                &effects.width,
                sharpness,
            ];
            outputs.extend(columns.map(|column| column.broadcast(image.coordinates.len())));
        }
        let (mut inputs, mut places) = ([mapped, slopes].concat(), Vec::new());
        let mut end = 2 * model.dimension();
        for own in unknowns {
            let columns = [
                own.curvatures,
                own.pulls,
                own.links,
                own.omitted,
                own.couplings,
            ];
            places.push(end..end + columns.iter().map(Expr::len).sum::<usize>());
            end = places[places.len() - 1].end;
            inputs.extend(columns.into_iter().filter(|column| !column.is_empty()));
        }
        Some(Self {
            model: model.clone(),
            sites: sites.to_vec(),
            density: rest.density(),
            executor: Executor::new(Arc::new(Program::compile(&inputs, &outputs).ok()?)),
            inputs: vec![0.0; end],
            dimension: model.dimension(),
            places,
            evaluations: 0,
        })
    }

    fn unknowns(&mut self, site: usize) -> Unknowns<&mut [f64]> {
        let (len, rest) = (
            self.sites[site].len(),
            &mut self.inputs[self.places[site].clone()],
        );
        let (curvatures, rest) = rest.split_at_mut(len);
        let (pulls, rest) = rest.split_at_mut(len);
        let (links, rest) = rest.split_at_mut(len);
        let (omitted, couplings) = rest.split_at_mut(1);
        Unknowns {
            curvatures,
            pulls,
            links,
            omitted,
            couplings,
        }
    }

    /// Takes away a site's likelihood, which leaves its non-centred form.
    pub fn flatten(&mut self, site: usize) {
        self.inputs[self.places[site].clone()].fill(0.0);
        if self.sites[site].has_one_width() {
            let step = self.sites[site].len() + 1;
            let axes = self.unknowns(site).couplings;
            axes.iter_mut().step_by(step).for_each(|entry| *entry = 1.0);
        }
    }

    /// The curvatures, the pulls and the links of a site.
    pub fn likelihood(&mut self, site: usize) -> [&mut [f64]; 3] {
        let own = self.unknowns(site);
        [own.curvatures, own.pulls, own.links]
    }

    pub fn couplings(&mut self, site: usize) -> &[f64] {
        self.unknowns(site).couplings
    }

    /// The likelihood of a joint site, which has no links.
    pub fn quadratic(&mut self, site: usize) -> Quadratic {
        let own = self.unknowns(site);
        let [curvature, pull, couplings] =
            [own.curvatures, own.pulls, own.couplings].map(|it| Expr::from(&*it));
        let coupling = self.sites[site].coupling(&couplings);
        Quadratic {
            curvature,
            pull,
            coupling,
        }
    }

    /// Sets that, from numbers.
    pub fn set_quadratic(&mut self, site: usize, likelihood: &Quadratic) {
        let couplings = match &likelihood.coupling {
            Some(Coupling::Axes(matrix) | Coupling::Entries(matrix)) => matrix.clone(),
            None => Matrix::identity(0),
        };
        let own = self.unknowns(site);
        let columns = [&likelihood.curvature, &likelihood.pull, couplings.entries()];
        for (target, column) in [own.curvatures, own.pulls, own.couplings]
            .into_iter()
            .zip(columns)
        {
            target.copy_from_slice(column.values().expect("a fitted likelihood is constant"));
        }
    }

    fn run(&mut self, mapped: &[f64]) -> &[f64] {
        self.inputs[..self.dimension].copy_from_slice(mapped);
        self.executor.run(&self.inputs)
    }

    pub fn entries(&mut self, site: usize, mapped: &[f64]) -> Vec<Entry> {
        let before: usize = self.sites[..site].iter().map(Site::len).sum();
        let (start, len) = (2 * self.dimension + 1 + 4 * before, self.sites[site].len());
        let columns = &self.run(mapped)[start..];
        let entry = |row: usize| Entry {
            standardized: columns[row],
            mean: columns[len + row],
            width: columns[2 * len + row],
            sharpness: columns[3 * len + row],
        };
        (0..len).map(entry).collect()
    }

    /// A position in the model's own coordinates.
    pub fn restored(&mut self, mapped: &[f64]) -> Vec<f64> {
        self.run(mapped)[..mapped.len()].to_vec()
    }

    /// The prior of a site's effects at a position, in numbers.
    pub fn prior(&mut self, site: usize, mapped: &[f64]) -> Conditional {
        let own = self.restored(mapped);
        let bindings = self.model.parts().bindings(&own).into_iter().flatten();
        let given: Vec<_> = bindings
            .map(|(free, values)| (free.clone(), values.into()))
            .collect();
        Conditional::new(&self.sites[site], &given)
    }

    /// The gradient in a joint site's standardised coordinates of all but its prior, once those in
    /// `position` have been set to `standardized`.
    pub fn likelihood_slope(
        &mut self,
        site: usize,
        position: &mut [f64],
        standardized: &[f64],
    ) -> Vec<f64> {
        let coordinates = self.sites[site].coordinates(self.model.parts());
        for (&at, &value) in coordinates.iter().zip(standardized) {
            position[at] = value;
        }
        let kept = self.inputs[self.places[site].clone()].to_vec();
        self.flatten(site);
        self.unknowns(site).omitted[0] = 1.0;
        let mut gradient = vec![0.0; position.len()];
        self.evaluate(position, &mut gradient);
        self.inputs[self.places[site].clone()].copy_from_slice(&kept);
        coordinates.iter().map(|&at| gradient[at]).collect()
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
