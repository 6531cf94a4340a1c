//! Which sites gain by their fitted map.

use drawmill_math::vector::axpy;

use super::Fitter;
use crate::LogDensity;
use crate::hierarchy::site::span;

/// A site with no couplings is left as written if its entries are coupled by more than this, unless it
/// is a plain centred one. Centring each would open a funnel along the combinations that the data leave free.
pub(super) const TANGLED: f64 = 0.1;

/// A centred site is left as written if the data are this many times as sharp as the prior. The map
/// would then be nearly linear, which the metric does for less.
const PINNED: f64 = 30.0;

/// A dense factor makes a gradient about four times as costly. It saves as many steps once an effect's
/// posterior is that much narrower than its prior.
const LOOSE: f64 = 16.0;

/// The scales of a site that are moved to see how its effects should follow, at most.
const MAX_MOVED: usize = 4;

/// The moves of each, in its logarithm.
const MOVES: [f64; 3] = [-1.0, 1.0, 2.0];

/// What the map must gain over those moves, in log density. Where data are separated the gain is
/// noise of up to 10 either way, and on a smooth that they barely inform it is about 30.
const CLEARLY_BETTER: f64 = 15.0;

impl Fitter<'_> {
    pub(super) fn is_worth_mapping(&mut self, site: usize) -> bool {
        let own = &self.sites[site];
        let is_apart = self.tangles[site] < TANGLED;
        match (own.is_joint(), own.prior.is_centred()) {
            (false, true) => !self.is_pinned(site),
            (true, false) => is_apart && !self.is_loose(site) && !self.grows_with_its_scale(site),
            _ => is_apart,
        }
    }

    /// The sites that a finished fit found to need couplings, which suit them beside a gradient of this `cost`.
    pub fn tangled(&mut self, cost: usize) -> Vec<usize> {
        let sites = self.sites;
        let needs = |&site: &usize| {
            let is_tangled = self.tangles[site] >= TANGLED && !sites[site].is_mixed;
            is_tangled && sites[site].may_be_mixed(cost) && !self.is_pinned(site)
        };
        (0..sites.len()).filter(needs).collect()
    }

    /// Whether the site is centred and separate, and the data fix its effects so sharply and so far apart that the
    /// neck is out of reach.
    fn is_pinned(&mut self, site: usize) -> bool {
        if !self.sites[site].prior.is_centred() || self.sites[site].is_joint() {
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

    /// Whether each of some non-centred weights has a scale of its own, as under a horseshoe, and
    /// the data narrow none by enough to repay a dense factor.
    fn is_loose(&mut self, site: usize) -> bool {
        let own = &self.sites[site];
        let count = self.scales_of(site).len();
        let entries = self.density.trial.entries(site, &self.position);
        let [curvatures, ..] = self.density.trial.likelihood(site);
        let is_local = own.is_mixed && !own.has_one_width() && count >= own.len();
        is_local
            && (entries.iter().zip(curvatures))
                .all(|(entry, curvature)| entry.precision(*curvature) < LOOSE)
    }

    /// Whether non-centred effects may as well grow with their scale as stay where the map holds
    /// them. So it is where data are separated, and bound them from one side only.
    fn grows_with_its_scale(&mut self, site: usize) -> bool {
        let sides = [1.0, -1.0].map(|side| {
            let mut position = self.position.clone();
            axpy(side, &self.density.signs, &mut position);
            self.density.trial.restored(&position)
        });
        let (scales, mut model) = (self.scales_of(site), self.density.trial.model.density());
        let mut advantage = |at: usize, step: f64| {
            let moved = |position: &[f64]| {
                let mut position = position.to_vec();
                position[at] += step;
                position
            };
            self.density.trial.evaluations += 2;
            let written: f64 = sides
                .iter()
                .map(|side| 0.5 * model.log_density(&moved(side)))
                .sum();
            written - self.density.log_density(&moved(&self.position))
        };
        let level = advantage(0, 0.0);
        let moves = scales.iter().flat_map(|&at| MOVES.map(|step| (at, step)));
        let total = || {
            moves
                .map(|(at, step)| advantage(at, step) - level)
                .sum::<f64>()
        };
        (1..=MAX_MOVED).contains(&scales.len()) && total() > -CLEARLY_BETTER
    }

    fn scales_of(&self, site: usize) -> Vec<usize> {
        let scales = self.sites[site].scales(self.parts).into_iter();
        scales.flat_map(|scale| span(self.parts, scale)).collect()
    }
}
