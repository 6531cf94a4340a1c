//! Fitting the stand-in of a site whose effects are mapped one by one.

use super::Fitter;
use super::smoothed::Smoothed;
use super::worth::TANGLED;

/// Entries are probed in separate sets if their [`tangle`] is above this.
const COUPLED: f64 = 0.02;

/// The sets in which coupled entries are probed, at two gradients each.
const PROBE_SETS: usize = 32;

/// A likelihood that moves or narrows the prior by less than this share is rounding noise.
const NEGLIGIBLE: f64 = 1e-9;

/// The slope of the mapped log density along one coordinate, and minus its second derivative.
#[derive(Clone, Copy, Default)]
struct Secant {
    slope: f64,
    bend: f64,
}

impl Fitter<'_> {
    /// Returns the root mean square of the change in the site's log spreads.
    pub(super) fn refit_separate(&mut self, site: usize, width: f64) -> f64 {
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
            let curvature = significant(new - 1.0) / (entry.width * entry.width * entry.sharpness);
            let linked =
                (partners.as_ref()).map_or(0.0, |partners| links[row] * partners[row].effect());
            let pull = curvature * entry.effect() - linked
                + significant(slope + entry.standardized) / (entry.width * entry.sharpness);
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

    /// Lets a site's pulls follow its partner's effects, if the likelihood ties the two entry by
    /// entry. Returns the correlation that this took away.
    pub(super) fn relink(&mut self, site: usize) -> Option<f64> {
        let partner = self.sites[site].partner?;
        if self.sites[site].is_joint() || self.sites[partner].is_joint() {
            return None;
        }
        let (secants, tangle) = self.probe_twice([partner, site], 1.0);
        let squares = secants.iter().map(|secant| secant.bend * secant.bend);
        let mean_square = squares.sum::<f64>() / secants.len() as f64;
        if !(mean_square > COUPLED && tangle < TANGLED) {
            return None;
        }
        let (own_units, partner_units) = (self.units(site), self.units(partner));
        let partners = self.density.trial.entries(partner, &self.position);
        let [_, pulls, links] = self.density.trial.likelihood(site);
        for (row, secant) in secants.iter().enumerate() {
            let change =
                -secant.bend * own_units[row] * partner_units[row] * partners[row].sharpness;
            let pull = pulls[row] - change * partners[row].effect();
            if pull.is_finite() {
                (pulls[row], links[row]) = (pull, links[row] + change);
            }
        }
        Some(mean_square.sqrt())
    }

    /// For each entry, the change in pull that moves the mapped coordinate's centre by one.
    pub(super) fn units(&mut self, site: usize) -> Vec<f64> {
        let entries = self.density.trial.entries(site, &self.position);
        let [curvatures, ..] = self.density.trial.likelihood(site);
        (entries.iter().zip(curvatures))
            .map(|(entry, curvature)| {
                entry.precision(*curvature).sqrt() / (entry.width * entry.sharpness)
            })
            .collect()
    }

    fn secants(&mut self, site: usize, width: f64) -> Vec<Secant> {
        let (mut secants, tangle) = self.probe_twice([site; 2], width);
        self.tangles[site] = tangle;
        if tangle > COUPLED {
            for set in 0..secants.len().min(PROBE_SETS) {
                let step = |row| if row % PROBE_SETS == set { width } else { 0.0 };
                self.probe([site; 2], step, &mut secants);
            }
        }
        secants
    }

    /// Probes all entries at once, which is right if different ones are independent given the rest.
    /// A second probe with every other sign turned gives their [`tangle`].
    fn probe_twice(&mut self, sites: [usize; 2], width: f64) -> (Vec<Secant>, f64) {
        let mut secants = vec![Secant::default(); self.sites[sites[0]].len()];
        self.probe(sites, |_| width, &mut secants);
        if secants.len() == 1 {
            return (secants, 0.0);
        }
        let mut again = secants.clone();
        self.probe(sites, |row| [width, -width][row % 2], &mut again);
        let bends = secants
            .iter()
            .zip(&again)
            .map(|(first, second)| (first.bend, second.bend));
        let tangle = tangle(bends);
        (secants, tangle)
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
}

/// The mean sum of an entry's squared partial correlations with the others, from each one's curvatures
/// under two patterns of signs.
pub(super) fn tangle(curvatures: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (mut gaps, mut sizes) = (0.0, f64::MIN_POSITIVE);
    for (first, second) in curvatures {
        gaps += 0.5 * (first - second) * (first - second);
        sizes += (first * second).max(0.0);
    }
    gaps / sizes
}

fn significant(value: f64) -> f64 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}
