//! Fitting each site's stand-in for its likelihood, with no draws.
//!
//! An ascent of the [`Smoothed`] density alternates with a refit from differences of its gradient.

mod cross;
mod joint;
mod revival;
mod separate;
mod smoothed;
mod trial;
mod worth;

use std::collections::BTreeSet;
use std::ops::Range;

use rand::RngExt;

use super::site::{Site, parameters_of, span};
use super::warp::Warp;
use super::whitening::Quadratic;
use super::{Ascend, Bulk, HierarchyMap, SiteMap, chart, profile};
use crate::{Generator, LogDensity, Model, Parts};
use cross::Response;
use joint::Probe;
use smoothed::Smoothed;
use trial::Trial;

/// Refits at most. Most fits settle in three or four.
const MAX_ROUNDS: usize = 12;

/// Climbs at most. Any but the first starts from a [`revival`].
const MAX_CLIMBS: usize = 3;

/// The fit has settled when no site's log spreads change by more than this, as a root mean square,
/// and the ascent gains less than [`SETTLED_GAIN`].
const SETTLED_CHANGE: f64 = 0.1;
const SETTLED_GAIN: f64 = 0.5;

/// A longer stride in the logarithm of a scale would near the limits of a double.
const MAX_STRIDE: f64 = 100.0;

/// What a start may lose on its way to other coordinates and back, as a share.
const ROUND_TRIP: f64 = 1e-9;

/// The first differences are this narrow, because the prior may be far wider than the posterior.
const FIRST_WIDTH: f64 = 1e-3;

/// The coordinates that are warped at most, at about forty gradients each.
const MAX_WARPED: usize = 32;

pub(super) struct Fitter<'a> {
    parts: &'a Parts,
    sites: &'a [Site],
    /// Where each site lies in the position.
    coordinates: Vec<Vec<usize>>,
    density: Smoothed,
    /// The best point so far, in the mapped coordinates.
    position: Vec<f64>,
    scales: Vec<f64>,
    /// For each site, its [`tangle`](separate::tangle) at the latest refit.
    tangles: Vec<f64>,
}

impl<'a> Fitter<'a> {
    pub fn new(model: &'a Model, sites: &'a [Site], generator: &mut Generator) -> Option<Self> {
        let coordinates: Vec<Vec<usize>> = (sites.iter())
            .map(|site| site.coordinates(model.parts()))
            .collect();
        let mut signs = vec![0.0; model.dimension()];
        for &coordinate in coordinates.iter().flatten() {
            signs[coordinate] = if generator.random() { 1.0 } else { -1.0 };
        }
        Some(Self {
            parts: model.parts(),
            sites,
            coordinates,
            density: Smoothed::new(Trial::new(model, sites)?, signs),
            position: Vec::new(),
            scales: Vec::new(),
            tangles: vec![0.0; sites.len()],
        })
    }

    /// The model's gradients so far.
    pub fn evaluations(&self) -> u64 {
        self.density.trial.evaluations
    }

    /// The map, unless no site gains by one, the density is not finite or `ascend` stops.
    pub fn run(&mut self, start: &[f64], ascend: &mut Ascend) -> Option<HierarchyMap> {
        let mut next = Some(self.non_centred(start));
        let (mut best, mut greatest) = (None, f64::NEG_INFINITY);
        for _ in 0..MAX_CLIMBS {
            let Some(start) = next else { break };
            let Some(height) = self.climb(start, ascend) else {
                self.tangles.fill(0.0);
                return None;
            };
            if !(height.is_finite() && height > greatest + SETTLED_GAIN) {
                break;
            }
            (best, greatest) = (self.finish(), height);
            next = revival::start(&mut self.density.trial, &self.position);
        }
        best
    }

    /// `start` in non-centred coordinates. A chain that explodes there has none that keep its digits,
    /// so then the sites and their scales begin at zero.
    fn non_centred(&mut self, start: &[f64]) -> Vec<f64> {
        let flat = self.sites.iter().map(|site| (site, Quadratic::default()));
        let inverse = chart::inverse(self.parts, &flat.collect::<Vec<_>>());
        (0..self.sites.len()).for_each(|site| self.density.trial.flatten(site));
        let is_faithful = |mapped: &Vec<f64>| {
            let mut pairs = self.density.trial.restored(mapped).into_iter().zip(start);
            pairs.all(|(back, own)| (back - own).abs() <= ROUND_TRIP * (1.0 + own.abs()))
        };
        let mapped = chart::at(self.parts, &inverse, start).filter(is_faithful);
        mapped.unwrap_or_else(|| {
            let mut position = start.to_vec();
            let scales = self.scale_coordinates(|_| true);
            (self.coordinates.iter().flatten().chain(&scales)).for_each(|&at| position[at] = 0.0);
            position
        })
    }

    /// Fits the stand-ins from a `start` in non-centred coordinates, and returns the peak's height.
    fn climb(&mut self, start: Vec<f64>, ascend: &mut Ascend) -> Option<f64> {
        (self.scales, self.position) = (vec![1.0; start.len()], start);
        (0..self.sites.len()).for_each(|site| self.density.trial.flatten(site));
        for site in (0..self.sites.len()).rev() {
            self.refit_site(site, FIRST_WIDTH);
        }
        for _ in 0..MAX_ROUNDS {
            let gain = ascend(&mut self.density, &mut self.position, &mut self.scales)?;
            let change = self.refit();
            if change < SETTLED_CHANGE && gain < SETTLED_GAIN && !self.stride() {
                break;
            }
        }
        Some(self.density.log_density(&self.position))
    }

    /// Moves up any long slope in a scale's coordinate, and returns whether there was one. An ascent
    /// that has overshot into a funnel may see no curvature there to judge its steps by.
    fn stride(&mut self) -> bool {
        let mut gradient = vec![0.0; self.position.len()];
        let before = self.density.evaluate(&self.position, &mut gradient);
        let mut height = before;
        for at in self
            .scale_coordinates(|_| true)
            .into_iter()
            .take(MAX_WARPED)
        {
            let mut step = gradient[at].signum();
            while (gradient[at] * step) > SETTLED_GAIN {
                let mut moved = self.position.clone();
                moved[at] += step;
                let reached = self.density.log_density(&moved);
                if !(reached > height + SETTLED_GAIN && step.abs() < MAX_STRIDE) {
                    break;
                }
                (self.position, self.scales[at], height, step) = (moved, 1.0, reached, 2.0 * step);
            }
        }
        height > before
    }

    /// The map at the present peak, unless no site gains by one.
    fn finish(&mut self) -> Option<HierarchyMap> {
        let mut sites: Vec<_> = (0..self.sites.len()).map(|site| self.map(site)).collect();
        if sites.iter().all(Option::is_none) {
            return None;
        }
        let scales = self.scale_coordinates(|site| sites[site].is_some());
        self.add_cross_terms(&mut sites, &scales);
        let warped = scales.into_iter().take(MAX_WARPED);
        let warps = warped.filter_map(|at| self.warp(at)).collect();
        let others = self.without_sites(0..self.parts.parameters.len()).flatten();
        let bulk = others.map(|coordinate| Bulk {
            coordinate,
            peak: self.position[coordinate],
            // A guess is too wide where the ascent has seen little curvature.
            scale: self.scales[coordinate].min(1.0),
        });
        let bulk = bulk.collect();
        Some(HierarchyMap { sites, warps, bulk })
    }

    /// Refits every site without moving the model's own coordinates, and returns the most that one
    /// changed. The last goes first, so that a site sees the data through those below it.
    fn refit(&mut self) -> f64 {
        let sites = (0..self.sites.len()).rev();
        let changes = sites.map(|site| {
            self.refit_site(site, 1.0)
                .max(self.relink(site).unwrap_or(0.0))
        });
        changes.fold(0.0, f64::max)
    }

    fn refit_site(&mut self, site: usize, width: f64) -> f64 {
        match self.sites[site].is_joint() {
            true => self.refit_joint(site, width).unwrap_or(0.0),
            false => self.refit_separate(site, width),
        }
    }

    fn refit_joint(&mut self, site: usize, width: f64) -> Option<f64> {
        let old = self.density.trial.quadratic(site);
        let refit = Probe::new(&mut self.density, site, &self.position, width).refit(&old)?;
        self.density.trial.set_quadratic(site, &refit.likelihood);
        for (&at, mapped) in self.coordinates[site].iter().zip(refit.mapped) {
            (self.position[at], self.scales[at]) = (mapped, 1.0);
        }
        self.tangles[site] = refit.tangle;
        Some(refit.change)
    }

    fn map(&mut self, site: usize) -> Option<SiteMap> {
        let helps = self.is_worth_mapping(site);
        let couplings = self.density.trial.couplings(site).to_vec();
        let [curvatures, pulls, links] = self.density.trial.likelihood(site);
        helps.then(|| SiteMap {
            curvatures: curvatures.to_vec(),
            pulls: pulls.to_vec(),
            links: links.to_vec(),
            cross: Vec::new(),
            couplings,
        })
    }

    /// Lets the pulls follow the other parameters, except the `scales`: what one of those does
    /// levels off as it vanishes, and a straight line in its logarithm would not.
    fn add_cross_terms(&mut self, maps: &mut [Option<SiteMap>], scales: &[usize]) {
        let followed = self.without_sites(0..self.parts.parameters.len()).flatten();
        let followed: Vec<usize> = followed
            .filter(|at| scales.binary_search(at).is_err())
            .collect();
        let responses =
            cross::responses(&mut self.density, &self.position, &self.scales, &followed);
        for (site, map) in maps.iter_mut().enumerate() {
            let Some(map) = map else { continue };
            for response in &responses {
                if response.matters(&self.coordinates[site]) {
                    map.cross.extend(
                        self.pull_slopes(site, response)
                            .and_then(|it| response.term(it)),
                    );
                }
            }
        }
    }

    /// The slopes of a site's pulls that move its centre as the `response` says.
    fn pull_slopes(&mut self, site: usize, response: &Response) -> Option<Vec<f64>> {
        if !self.sites[site].is_joint() {
            let units = self.units(site).into_iter().zip(&self.coordinates[site]);
            return Some(
                units
                    .map(|(unit, &at)| unit * response.shifts[at])
                    .collect(),
            );
        }
        let likelihood = self.density.trial.quadratic(site);
        let (step, moved) = response.step(&self.position);
        let [here, there] = [&self.position, &moved]
            .map(|at| Probe::new(&mut self.density, site, at, 1.0).pull(&likelihood));
        Some(((there? - here?) / step).values()?.to_vec())
    }

    /// The coordinates of those `parameters` that have no site.
    fn without_sites(
        &self,
        parameters: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let has_site =
            |parameter| (self.sites.iter()).any(|site| site.prior.parameter == parameter);
        (parameters.filter(move |&parameter| !has_site(parameter)))
            .map(|parameter| span(self.parts, parameter))
    }

    /// The coordinates that set the scales of the `chosen` sites or of their data, in order.
    fn scale_coordinates(&self, chosen: impl Fn(usize) -> bool) -> Vec<usize> {
        let sites = (0..self.sites.len()).filter(|&site| chosen(site));
        let scales: BTreeSet<usize> = sites
            .map(|site| &self.sites[site])
            .flat_map(|site| {
                [
                    site.scales(self.parts),
                    parameters_of(self.parts, [&site.sharpness]),
                ]
                .concat()
            })
            .collect();
        self.without_sites(scales.into_iter()).flatten().collect()
    }

    /// Fits a curve to the density along one coordinate, with the sites integrated out by their maps.
    fn warp(&mut self, coordinate: usize) -> Option<Warp> {
        let (mut position, peak) = (self.position.clone(), self.position[coordinate]);
        let log_density = |value: f64| {
            position[coordinate] = value;
            self.density.log_density(&position)
        };
        let knots = profile::knots(log_density, peak, self.scales[coordinate].min(1.0))?;
        Warp::fit(coordinate, &knots)
    }
}
