//! How often the predictive intervals hold the data.

use drawmill_diagnostics::Estimate;
use drawmill_diagnostics::text::percent;

use super::Coverage;
use super::checks::{Compared, moment};

/// Coverage is remarked on if it is this many binomial standard deviations short.
const SHORTFALL: f64 = 3.0;

/// The parts that the draws are cut into for the error of the coverage.
const BATCHES: usize = 8;

impl Compared<'_> {
    /// The error is the jackknife's, over batches of consecutive draws.
    pub fn coverage(&self, levels: &[f64], is_prior: bool) -> Vec<Coverage> {
        let mut shares = vec![[0.0; BATCHES + 1]; levels.len()];
        for (&column, &observed) in self.columns.iter().zip(&self.observed) {
            let counts = self.counts(column, observed);
            let all = [0, 1, 2].map(|kind| counts.iter().map(|it| it[kind]).sum::<usize>());
            for (shares, &level) in shares.iter_mut().zip(levels) {
                for (share, left_out) in shares.iter_mut().zip(counts.iter().chain([&[0; 3]])) {
                    let rest = [0, 1, 2].map(|kind| (all[kind] - left_out[kind]) as f64);
                    *share += inside(rest, level);
                }
            }
        }
        let coverage = |(shares, &level): (&[f64; BATCHES + 1], &f64)| {
            let shares = shares.map(|sum| sum / self.columns.len() as f64);
            let share = Estimate {
                estimate: shares[BATCHES],
                mcse: (moment(&shares[..BATCHES], 2) * (BATCHES - 1) as f64).sqrt(),
            };
            // Under a prior the entries share its doubt, so they miss together and prove little.
            let spread = (level * (1.0 - level) / self.columns.len() as f64).sqrt();
            let is_short = !is_prior && share.estimate < level - SHORTFALL * spread.max(share.mcse);
            let finding = is_short.then(|| {
                let [due, seen] = [level, (100.0 * share.estimate).round() / 100.0].map(percent);
                format!("The {due} intervals hold only {seen} of the data.")
            });
            Coverage {
                level,
                share,
                finding,
            }
        };
        shares.iter().zip(levels).map(coverage).collect()
    }

    /// For each batch, how many draws of a column are below `observed`, equal to it and above it.
    fn counts(&self, column: usize, observed: f64) -> [[usize; 3]; BATCHES] {
        let (mut counts, draws) = ([[0; 3]; BATCHES], self.chains[0].draws());
        let size = (self.chains.len() * draws).div_ceil(BATCHES);
        let mut values = self.chains.iter().flat_map(|it| it.columns[column].iter());
        for counts in &mut counts {
            let kind =
                |&value: &f64| usize::from(value >= observed) + usize::from(value > observed);
            values
                .by_ref()
                .take(size)
                .for_each(|value| counts[kind(value)] += 1);
        }
        counts
    }
}

/// The chance that the data's rank, with ties broken at random, lies in the central share `level`.
fn inside([below, equal, above]: [f64; 3], level: f64) -> f64 {
    let ranks = below + equal + above + 1.0;
    let (from, to) = (below / ranks, (below + equal + 1.0) / ranks);
    (to.min(0.5 + level / 2.0) - from.max(0.5 - level / 2.0)).max(0.0) / (to - from)
}
