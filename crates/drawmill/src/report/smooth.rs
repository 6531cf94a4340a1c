//! From draws to curves and ranks.

use drawmill_report::Curve;

/// The points of a smooth curve, a few pixels apart.
const POINTS: usize = 81;
/// More draws than this do not change a curve that the eye could tell.
const MAX_DRAWS: usize = 20_000;
/// Whole numbers are counted one by one if they span no more than this.
const MAX_STEPS: f64 = 60.0;
/// The share of the draws beyond each end of a plot, and the room that is then added.
const RANGE: (f64, f64) = (0.005, 0.15);
/// Silverman's rule for the half-width of a biweight kernel, in standard deviations.
const BANDWIDTH: f64 = 2.4;
/// The bins of a rank plot.
const RANK_BINS: usize = 20;

/// Some finite values in ascending order.
pub(super) struct Sample(Vec<f64>);

/// Where a curve is drawn, and how.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    range: [f64; 2],
    is_counted: bool,
}

impl Sample {
    /// `None` if no value is finite.
    pub fn new(parts: &[impl AsRef<[f64]>]) -> Option<Self> {
        let count: usize = parts.iter().map(|part| part.as_ref().len()).sum();
        // An odd stride keeps both phases of a chain that alternates.
        let values = (parts.iter().flat_map(AsRef::as_ref)).step_by((count / MAX_DRAWS) | 1);
        let mut values: Vec<f64> = values.copied().filter(|value| value.is_finite()).collect();
        values.sort_unstable_by(f64::total_cmp);
        (!values.is_empty()).then_some(Self(values))
    }

    pub fn quantile(&self, share: f64) -> f64 {
        self.0[(share * (self.0.len() - 1) as f64).round() as usize]
    }

    /// The central interval that holds `level`.
    pub fn interval(&self, level: f64) -> [f64; 2] {
        [1.0 - level, 1.0 + level].map(|twice| self.quantile(twice / 2.0))
    }

    /// The grid that shows all but the far tails.
    pub fn grid(&self, is_integer: bool) -> Grid {
        let ([low, high], [least, greatest]) =
            (self.interval(1.0 - 2.0 * RANGE.0), self.interval(1.0));
        let room = (RANGE.1 * (high - low)).max(f64::from(is_integer));
        let [low, high] = [(low - room).max(least), (high + room).min(greatest)];
        let is_counted = is_integer && high - low <= MAX_STEPS;
        Grid {
            range: if is_counted {
                [low.floor(), high.ceil()]
            } else {
                [low, high]
            },
            is_counted,
        }
    }

    /// The spread that sets the smoothing: the least of two that heavy tails leave alone.
    pub fn spread(&self) -> f64 {
        // These intervals of a normal are 1.35 and 3.29 standard deviations long.
        let spreads = [(0.5, 1.35), (0.9, 3.29), (1.0, 6.0)].map(|(level, length)| {
            let [low, high] = self.interval(level);
            (high - low) / length
        });
        let positive = spreads.into_iter().filter(|&spread| spread > 0.0);
        positive.take(2).fold(f64::INFINITY, f64::min)
    }

    /// The density on `grid`, smoothed as suits a normal with the standard deviation `spread`.
    pub fn curve(&self, grid: Grid, spread: f64) -> Curve {
        let ([low, high], count) = (grid.range, self.0.len() as f64);
        if grid.is_counted {
            let step = |value: f64| {
                let share = self.between(value - 0.5, value + 0.5).len() as f64 / count;
                [[value - 0.5, share], [value + 0.5, share]]
            };
            return (0..=(high - low) as usize)
                .flat_map(|at| step(low + at as f64))
                .collect();
        }
        let spacing = (high - low) / (POINTS - 1) as f64;
        let width = (BANDWIDTH * spread * libm::pow(count, -0.2)).max(1.5 * spacing);
        let [least, greatest] = self.interval(1.0);
        let density = |at: f64| {
            // Mirror images in the extreme draws keep the density up at a bound, and add little in a tail.
            let images = [at, 2.0 * least - at, 2.0 * greatest - at];
            let sum: f64 = images
                .iter()
                .map(|&image| self.kernel_sum(image, width))
                .sum();
            f64::from((least - spacing..=greatest + spacing).contains(&at)) * sum / (count * width)
        };
        let points = (0..POINTS).map(|point| (low + point as f64 * spacing).min(high));
        points.map(|at| [at, density(at)]).collect()
    }

    /// For each chain, its draws in equal ranges of rank. Ties are shared among their ranges.
    pub fn rank_counts(&self, chains: &[&[f64]]) -> Vec<Vec<f64>> {
        let per_draw = RANK_BINS as f64 / self.0.len() as f64;
        let count = |chain: &&[f64]| {
            let mut counts = vec![0.0; RANK_BINS];
            for &value in chain.iter().filter(|value| value.is_finite()) {
                let below = self
                    .0
                    .partition_point(|&own| own < value)
                    .min(self.0.len() - 1);
                let through = self.0.partition_point(|&own| own <= value).max(below + 1);
                let [from, to] = [below, through].map(|rank| rank as f64 * per_draw);
                for (bin, count) in counts.iter_mut().enumerate().skip(from as usize) {
                    *count +=
                        (to.min(bin as f64 + 1.0) - from.max(bin as f64)).max(0.0) / (to - from);
                }
            }
            counts
        };
        chains.iter().map(count).collect()
    }

    fn between(&self, low: f64, high: f64) -> &[f64] {
        let from = &self.0[self.0.partition_point(|&value| value < low)..];
        &from[..from.partition_point(|&value| value < high)]
    }

    fn kernel_sum(&self, at: f64, width: f64) -> f64 {
        let biweight = |value: &f64| {
            let distance = (value - at) / width;
            15.0 / 16.0 * (1.0 - distance * distance) * (1.0 - distance * distance)
        };
        self.between(at - width, at + width)
            .iter()
            .map(biweight)
            .sum()
    }
}

impl Grid {
    /// The same with room for all of a credible set, which may end on a bound that no draw reached.
    pub fn covering(mut self, set: &[[f64; 2]]) -> Self {
        for [from, to] in set {
            self.range = [self.range[0].min(*from), self.range[1].max(*to)];
        }
        self
    }

    /// A credible set as it is shaded: a whole number takes its whole step.
    pub fn widen(self, [from, to]: [f64; 2]) -> [f64; 2] {
        let margin = 0.5 * f64::from(self.is_counted);
        [from - margin, to + margin]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uniform_density_stays_level_up_to_its_bounds() {
        let values: Vec<f64> = (0..=4000).map(|at| f64::from(at) / 2000.0).collect();
        let sample = Sample::new(&[values]).unwrap();
        let curve = sample.curve(sample.grid(false), sample.spread());
        assert_eq!([curve[0][0], curve[POINTS - 1][0]], [0.0, 2.0]);
        assert!(
            curve
                .iter()
                .all(|[_, density]| (density - 0.5).abs() < 0.002)
        );
    }

    #[test]
    fn whole_numbers_are_counted_and_their_ties_share_ranks() {
        let chains: [&[f64]; 2] = [&[0.0, 0.0], &[0.0, 1.0]];
        let sample = Sample::new(&chains).unwrap();
        let steps = [[-0.5, 0.75], [0.5, 0.75], [0.5, 0.25], [1.5, 0.25]];
        assert_eq!(sample.curve(sample.grid(true), 1.0), steps);
        let counts = sample.rank_counts(&chains);
        let ends = |chain: usize| [counts[chain][0], counts[chain][RANK_BINS - 1]];
        assert_eq!([ends(0), ends(1)], [[2.0 / 15.0, 0.0], [1.0 / 15.0, 0.2]]);
    }
}
