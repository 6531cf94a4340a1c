//! Fitting each site's stand-in for its likelihood, with no draws.
//!
//! An ascent of the [`Smoothed`] density alternates with a refit from differences of its gradient.

use std::collections::BTreeSet;
use std::ops::Range;

use rand::RngExt;

use super::chart;
use super::cross::Response;
use super::joint::Probe;
use super::site::{Site, span};
use super::tie::Tie;
use super::trial::{Entry, Smoothed, Trial};
use super::warp::Warp;
use super::whitening::Quadratic;
use super::{Ascend, Bulk, HierarchyMap, SiteMap, cross, profile, revival};
use crate::{Generator, LogDensity, Model, Parts};

/// Refits at most. Most fits settle in three or four.
const MAX_ROUNDS: usize = 12;

/// Climbs at most. Any but the first starts from a [`revival`].
const MAX_CLIMBS: usize = 3;

/// The fit has settled when no site's log spreads change by more than this, as a root mean square,
/// and the ascent gains less than [`SETTLED_GAIN`].
const SETTLED_CHANGE: f64 = 0.1;
const SETTLED_GAIN: f64 = 0.5;

/// The first differences are this narrow, because the prior may be far wider than the posterior.
const FIRST_WIDTH: f64 = 1e-3;

/// Entries are probed in separate sets if the squares of an entry's partial correlations with the
/// others add up to more than this on average.
const COUPLED: f64 = 0.02;

/// The sets in which coupled entries are probed, at two gradients each.
const PROBE_SETS: usize = 32;

/// A likelihood that moves or narrows the prior by less than this share is rounding noise.
const NEGLIGIBLE: f64 = 1e-9;

/// A site with no couplings is left as written if its entries are coupled by more than this, unless it
/// is a plain centred one. Centring each would open a funnel along the combinations that the data leave free.
const TANGLED: f64 = 0.1;

/// A centred site is left as written if the data are this many times as sharp as the prior. The map
/// would then be nearly linear, which the metric does for less.
const PINNED: f64 = 30.0;

/// The coordinates that are warped at most, at about forty gradients each.
const MAX_WARPED: usize = 32;

pub(super) struct Fitter<'a> {
    parts: &'a Parts,
    sites: &'a [Site],
    /// Where each site lies in the position.
    coordinates: Vec<Vec<usize>>,
    pub density: Smoothed,
    /// The best point so far, in the mapped coordinates.
    position: Vec<f64>,
    scales: Vec<f64>,
    /// For each site, the measure of [`COUPLED`] at the latest refit.
    couplings: Vec<f64>,
}

/// The slope of the mapped log density along one coordinate, and minus its second derivative.
#[derive(Clone, Copy, Default)]
struct Secant {
    slope: f64,
    bend: f64,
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
            couplings: vec![0.0; sites.len()],
        })
    }

    /// The map, unless no site gains by one, the density is not finite or `ascend` stops.
    pub fn run(&mut self, start: &[f64], ascend: &mut Ascend) -> Option<HierarchyMap> {
        let flat = self.sites.iter().map(|site| (site, Quadratic::default()));
        let inverse = chart::inverse(self.parts, &flat.collect::<Vec<_>>());
        let mut next = chart::at(self.parts, &inverse, start);
        let (mut best, mut greatest) = (None, f64::NEG_INFINITY);
        for _ in 0..MAX_CLIMBS {
            let Some(start) = next else { break };
            let height = self.climb(start, ascend)?;
            if !(height.is_finite() && height > greatest + SETTLED_GAIN) {
                break;
            }
            (best, greatest) = (self.finish(), height);
            next = revival::start(&mut self.density.trial, &self.position);
        }
        best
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
            if change < SETTLED_CHANGE && gain < SETTLED_GAIN {
                break;
            }
        }
        Some(self.density.log_density(&self.position))
    }

    /// The map at the present peak, unless no site gains by one.
    fn finish(&mut self) -> Option<HierarchyMap> {
        let mut sites: Vec<_> = (0..self.sites.len()).map(|site| self.map(site)).collect();
        if sites.iter().all(Option::is_none) {
            return None;
        }
        let scales = self.scale_coordinates(&sites);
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
        if self.sites[site].is_joint() {
            return self.refit_joint(site).unwrap_or(0.0);
        }
        let secants = self.secants(site, width);
        let entries = self.density.trial.entries(site, &self.position);
        let partners = (self.sites[site].partner)
            .map(|partner| self.density.trial.entries(partner, &self.position));
        let [curvatures, pulls, links] = self.density.trial.likelihood(site);
        let mut squares = 0.0;
        for (row, (entry, secant)) in entries.iter().zip(secants).enumerate() {
            let old = entry.precision(curvatures[row]);
            let new = (old * secant.bend).max(1.0);
            let slope = secant.slope * old.sqrt();
            let curvature = significant(new - 1.0) / (entry.width * entry.width);
            let linked =
                (partners.as_ref()).map_or(0.0, |partners| links[row] * partners[row].effect());
            let pull = curvature * entry.effect() - linked
                + significant(slope + entry.standardized) / entry.width;
            if secant.bend.is_finite() && pull.is_finite() {
                (curvatures[row], pulls[row]) = (curvature, pull);
                let coordinate = self.coordinates[site][row];
                (self.position[coordinate], self.scales[coordinate]) = (-slope / new.sqrt(), 1.0);
                let change = 0.5 * libm::log(new / old);
                squares += change * change;
            }
        }
        (squares / entries.len() as f64).sqrt()
    }

    fn refit_joint(&mut self, site: usize) -> Option<f64> {
        let Smoothed { trial, signs, .. } = &mut self.density;
        let signs: Vec<f64> = self.coordinates[site].iter().map(|&at| signs[at]).collect();
        let old = trial.quadratic(site);
        let refit = Probe::new(trial, site, &self.position).refit(&old, &signs)?;
        trial.set_quadratic(site, &refit.likelihood);
        for (&at, mapped) in self.coordinates[site].iter().zip(refit.mapped) {
            (self.position[at], self.scales[at]) = (mapped, 1.0);
        }
        self.couplings[site] = refit.coupling;
        Some(refit.change)
    }

    /// Whether the site is centred, and the data fix its effects so sharply and so far apart that the
    /// neck is out of reach.
    fn is_pinned(&mut self, site: usize) -> bool {
        let prior = &self.sites[site].prior;
        if !prior.is_centred()
            || self.sites[site].is_mixed
            || matches!(prior.tie, Some(Tie::Lower(_)))
        {
            return false;
        }
        let entries = self.density.trial.entries(site, &self.position);
        let [curvatures, ..] = self.density.trial.likelihood(site);
        let (mut prior_share, mut distance) = (0.0, 0.0);
        for (entry, curvature) in entries.iter().zip(curvatures) {
            let precision = entry.precision(*curvature);
            prior_share += 1.0 / precision;
            distance += (precision - 1.0) * entry.standardized * entry.standardized;
        }
        let count = entries.len() as f64;
        prior_share * PINNED < count && distance > PINNED * count
    }

    /// Lets a site's pulls follow its partner's effects, if the likelihood ties the two entry by
    /// entry. Returns the correlation that this took away.
    fn relink(&mut self, site: usize) -> Option<f64> {
        let partner = self.sites[site].partner?;
        let (secants, coupling) = self.probe_twice([partner, site], 1.0);
        let squares = secants.iter().map(|secant| secant.bend * secant.bend);
        let mean_square = squares.sum::<f64>() / secants.len() as f64;
        if !(mean_square > COUPLED && coupling < TANGLED) {
            return None;
        }
        let (own_units, partner_units) = (self.units(site), self.units(partner));
        let partners = self.density.trial.entries(partner, &self.position);
        let [_, pulls, links] = self.density.trial.likelihood(site);
        for (row, secant) in secants.iter().enumerate() {
            let change = -secant.bend * own_units[row] * partner_units[row];
            let pull = pulls[row] - change * partners[row].effect();
            if pull.is_finite() {
                (pulls[row], links[row]) = (pull, links[row] + change);
            }
        }
        Some(mean_square.sqrt())
    }

    /// For each entry, the mapped coordinate's slope in the effect. That is also the change in pull
    /// that moves the coordinate's centre by one.
    fn units(&mut self, site: usize) -> Vec<f64> {
        let entries = self.density.trial.entries(site, &self.position);
        let [curvatures, ..] = self.density.trial.likelihood(site);
        (entries.iter().zip(curvatures))
            .map(|(entry, curvature)| entry.precision(*curvature).sqrt() / entry.width)
            .collect()
    }

    fn secants(&mut self, site: usize, width: f64) -> Vec<Secant> {
        let (mut secants, coupling) = self.probe_twice([site; 2], width);
        self.couplings[site] = coupling;
        if coupling > COUPLED {
            for set in 0..secants.len().min(PROBE_SETS) {
                let step = |row| if row % PROBE_SETS == set { width } else { 0.0 };
                self.probe([site; 2], step, &mut secants);
            }
        }
        secants
    }

    /// Probes all entries at once, which is right if different ones are independent given the rest.
    /// A second probe with every other sign turned gives the measure of [`COUPLED`].
    fn probe_twice(&mut self, sites: [usize; 2], width: f64) -> (Vec<Secant>, f64) {
        let mut secants = vec![Secant::default(); self.sites[sites[0]].len()];
        self.probe(sites, |_| width, &mut secants);
        if secants.len() == 1 {
            return (secants, 0.0);
        }
        let mut again = secants.clone();
        self.probe(sites, |row| [width, -width][row % 2], &mut again);
        let (mut gaps, mut sizes) = (0.0, 0.0);
        for (first, second) in secants.iter().zip(again) {
            gaps += 0.5 * (first.bend - second.bend) * (first.bend - second.bend);
            sizes += (first.bend * second.bend).max(0.0);
        }
        (secants, gaps / sizes)
    }

    /// Moves one site and reads the gradient of another, for each row whose `step` is not zero.
    fn probe(
        &mut self,
        [moved, read]: [usize; 2],
        step: impl Fn(usize) -> f64,
        secants: &mut [Secant],
    ) {
        let Smoothed { trial, signs, .. } = &mut self.density;
        let rows = || self.coordinates[moved].iter().copied().enumerate();
        let [above, below] = [1.0, -1.0].map(|side| {
            let mut position = self.position.clone();
            rows().for_each(|(row, at)| position[at] += side * step(row) * signs[at]);
            let mut gradient = vec![0.0; position.len()];
            trial.evaluate(&position, &mut gradient);
            gradient
        });
        for (row, at) in rows().filter(|&(row, _)| step(row) != 0.0) {
            let [above, below] = [&above, &below].map(|side| side[self.coordinates[read][row]]);
            secants[row] = Secant {
                slope: 0.5 * (above + below),
                bend: 0.5 * (below - above) / (step(row) * signs[at]),
            };
        }
    }

    fn map(&mut self, site: usize) -> Option<SiteMap> {
        let own = &self.sites[site];
        let is_funnel = own.prior.is_centred() && own.any_tie().is_none();
        let helps = (is_funnel || self.couplings[site] < TANGLED) && !self.is_pinned(site);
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
        let trial = &mut self.density.trial;
        let (likelihood, (step, moved)) = (trial.quadratic(site), response.step(&self.position));
        let [here, there] =
            [&self.position, &moved].map(|at| Probe::new(trial, site, at).pull(&likelihood));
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

    /// The coordinates that set the scales of the mapped sites, in order.
    fn scale_coordinates(&self, maps: &[Option<SiteMap>]) -> Vec<usize> {
        let mapped = self.sites.iter().zip(maps).filter(|(_, map)| map.is_some());
        let scales: BTreeSet<usize> = mapped
            .flat_map(|(site, _)| site.scales(self.parts))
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

impl Entry {
    fn effect(&self) -> f64 {
        self.mean + self.width * self.standardized
    }

    /// The posterior precision of the standardised coordinate.
    fn precision(&self, curvature: f64) -> f64 {
        1.0 + curvature * self.width * self.width
    }
}

fn significant(value: f64) -> f64 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}
