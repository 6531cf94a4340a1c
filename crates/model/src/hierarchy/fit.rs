//! Fitting each site's stand-in for its likelihood, with no draws.
//!
//! An ascent of the [`Smoothed`] density alternates with a refit from differences of its gradient.

use rand::RngExt;

use super::chart::{self, Quadratic};
use super::site::Site;
use super::trial::{Entry, Smoothed, Trial};
use super::{Ascend, SiteMap, cross};
use crate::{Generator, LogDensity, Model};

/// Refits at most. Most fits settle in three or four.
const MAX_ROUNDS: usize = 12;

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

/// A non-centred site is left as written if its likelihood, summed over its entries, is no more than
/// this many times as sharp as one entry's prior: its scale is then about as free as it can be.
const WEAK_DATA: f64 = 4.0;

/// It is also left if its entries are coupled by more than this, as a spline's are. Centring each
/// would open a funnel along the combinations that the data leave free.
const TANGLED: f64 = 0.1;

pub(super) struct Fitter<'a> {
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
    /// Begins at `start`, in the model's own coordinates.
    pub fn new(
        model: &Model,
        sites: &'a [Site],
        start: &[f64],
        generator: &mut Generator,
    ) -> Option<Self> {
        let flat: Vec<_> = sites
            .iter()
            .map(|site| (site, Quadratic::default()))
            .collect();
        let position = chart::at(model.parts(), &chart::inverse(model.parts(), &flat), start)?;
        let coordinates: Vec<Vec<usize>> = (sites.iter())
            .map(|site| site.coordinates(model.parts()))
            .collect();
        let mut signs = vec![0.0; model.dimension()];
        for &coordinate in coordinates.iter().flatten() {
            signs[coordinate] = if generator.random() { 1.0 } else { -1.0 };
        }
        Some(Self {
            sites,
            coordinates,
            density: Smoothed::new(Trial::new(model, sites)?, signs),
            position,
            scales: vec![1.0; model.dimension()],
            couplings: vec![0.0; sites.len()],
        })
    }

    /// The map of each site that is worth one, unless the density is not finite or `ascend` stops.
    pub fn run(&mut self, ascend: &mut Ascend) -> Option<Vec<Option<SiteMap>>> {
        self.refit(FIRST_WIDTH);
        for _ in 0..MAX_ROUNDS {
            let gain = ascend(&mut self.density, &mut self.position, &mut self.scales)?;
            let change = self.refit(1.0);
            if change < SETTLED_CHANGE && gain < SETTLED_GAIN {
                break;
            }
        }
        if !self.density.log_density(&self.position).is_finite() {
            return None;
        }
        let mut maps: Vec<_> = (0..self.sites.len()).map(|site| self.map(site)).collect();
        if maps.iter().any(Option::is_some) {
            self.add_cross_terms(&mut maps);
        }
        Some(maps)
    }

    /// Refits every site without moving the model's own coordinates, and returns the most that one
    /// changed. The last goes first, so that a site sees the data through those below it.
    fn refit(&mut self, width: f64) -> f64 {
        let sites = (0..self.sites.len()).rev();
        let changes = sites.map(|site| self.refit_site(site, width));
        changes.fold(0.0, f64::max)
    }

    fn refit_site(&mut self, site: usize, width: f64) -> f64 {
        let secants = self.secants(site, width);
        let entries = self.density.trial.entries(site, &self.position);
        let (curvatures, pulls) = self.density.trial.likelihood(site);
        let mut squares = 0.0;
        for (row, (entry, secant)) in entries.iter().zip(secants).enumerate() {
            let old = entry.precision(curvatures[row]);
            let new = (old * secant.bend).max(1.0);
            let slope = secant.slope * old.sqrt();
            let curvature = significant(new - 1.0) / (entry.width * entry.width);
            let effect = entry.mean + entry.width * entry.standardized;
            let pull = curvature * effect + significant(slope + entry.standardized) / entry.width;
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

    /// Probes all of a site's entries at once, which is right if they are independent given the
    /// rest. A second probe with every other sign turned shows whether they are.
    fn secants(&mut self, site: usize, width: f64) -> Vec<Secant> {
        let len = self.sites[site].len();
        let mut secants = vec![Secant::default(); len];
        self.probe(site, |_| width, &mut secants);
        if len == 1 {
            return secants;
        }
        let mut again = secants.clone();
        self.probe(site, |row| [width, -width][row % 2], &mut again);
        let (mut gaps, mut sizes) = (0.0, 0.0);
        for (first, second) in secants.iter().zip(again) {
            gaps += 0.5 * (first.bend - second.bend) * (first.bend - second.bend);
            sizes += (first.bend * second.bend).max(0.0);
        }
        self.couplings[site] = gaps / sizes;
        if self.couplings[site] > COUPLED {
            for set in 0..len.min(PROBE_SETS) {
                let step = |row| if row % PROBE_SETS == set { width } else { 0.0 };
                self.probe(site, step, &mut secants);
            }
        }
        secants
    }

    /// Overwrites the secant of each row whose `step` is not zero.
    fn probe(&mut self, site: usize, step: impl Fn(usize) -> f64, secants: &mut [Secant]) {
        let Smoothed { trial, signs, .. } = &mut self.density;
        let rows = || self.coordinates[site].iter().copied().enumerate();
        let [above, below] = [1.0, -1.0].map(|side| {
            let mut position = self.position.clone();
            rows().for_each(|(row, at)| position[at] += side * step(row) * signs[at]);
            let mut gradient = vec![0.0; position.len()];
            trial.evaluate(&position, &mut gradient);
            gradient
        });
        for (row, at) in rows().filter(|&(row, _)| step(row) != 0.0) {
            secants[row] = Secant {
                slope: 0.5 * (above[at] + below[at]),
                bend: 0.5 * (below[at] - above[at]) / (step(row) * signs[at]),
            };
        }
    }

    fn map(&mut self, site: usize) -> Option<SiteMap> {
        let entries = self.density.trial.entries(site, &self.position);
        let (curvatures, pulls) = self.density.trial.likelihood(site);
        let rows = entries.iter().zip(&*curvatures);
        let sharpness: f64 = rows
            .map(|(entry, &curvature)| entry.precision(curvature) - 1.0)
            .sum();
        let helps = self.sites[site].prior.is_centred()
            || sharpness > WEAK_DATA && self.couplings[site] < TANGLED;
        helps.then(|| SiteMap {
            curvatures: curvatures.to_vec(),
            pulls: pulls.to_vec(),
            cross: Vec::new(),
        })
    }

    /// Lets the pulls follow the coordinates that no site holds.
    fn add_cross_terms(&mut self, maps: &mut [Option<SiteMap>]) {
        let responses = cross::responses(&mut self.density, &self.position, &self.scales);
        for (site, map) in maps.iter_mut().enumerate() {
            let Some(map) = map else { continue };
            let entries = self.density.trial.entries(site, &self.position);
            // The change in pull that moves a mapped coordinate's centre by one.
            let units: Vec<f64> = (entries.iter().zip(&map.curvatures))
                .map(|(entry, &curvature)| entry.precision(curvature).sqrt() / entry.width)
                .collect();
            let terms = responses.iter();
            map.cross = terms
                .filter_map(|response| response.term(&self.coordinates[site], &units))
                .collect();
        }
    }
}

impl Entry {
    /// The posterior precision of the standardised coordinate.
    fn precision(&self, curvature: f64) -> f64 {
        1.0 + curvature * self.width * self.width
    }
}

fn significant(value: f64) -> f64 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}
