//! What a check keeps of its draws, for the plots. No verdict depends on it.

use drawmill::exact::Law;
use drawmill_report::BandPoint;

use crate::targets::Quantity;

/// Enough to show a shape, and few enough for 10,000 draws to fill them smoothly.
const BINS: usize = 40;
/// The exact density is drawn in this many straight pieces.
const CURVE_STEPS: usize = 120;
/// The histogram leaves out this much of each tail, which keeps heavy tails from squeezing it.
const OMITTED_TAIL: f64 = 0.002;
/// It reaches a bound of the support that is within this share of its width.
const NEAR_BOUND: f64 = 0.1;

/// The range over which the draws of `law` are binned.
pub(crate) fn window(law: &dyn Law) -> [f64; 2] {
    let ends = [OMITTED_TAIL, 1.0 - OMITTED_TAIL].map(|share| law.quantile(share));
    let (bounds, near) = (law.support(), NEAR_BOUND * (ends[1] - ends[0]));
    [0, 1].map(|side| match (bounds[side] - ends[side]).abs() < near {
        true => bounds[side],
        false => ends[side],
    })
}

/// Draws in bins of equal width across a window.
#[derive(Clone, Debug)]
pub(crate) struct Counts {
    pub bins: [usize; BINS],
    /// With those outside the window.
    pub draws: usize,
}

impl Default for Counts {
    fn default() -> Self {
        Self {
            bins: [0; BINS],
            draws: 0,
        }
    }
}

impl Counts {
    pub fn record(&mut self, [least, greatest]: [f64; 2], draw: f64) {
        self.draws += 1;
        if (least..=greatest).contains(&draw) {
            let bin = (draw - least) / (greatest - least) * BINS as f64;
            self.bins[(bin as usize).min(BINS - 1)] += 1;
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.draws += other.draws;
        for (own, other) in self.bins.iter_mut().zip(other.bins) {
            *own += other;
        }
    }
}

/// One quantity's draws beside its exact law.
#[derive(Clone, Debug)]
pub(crate) struct Marginal {
    pub name: &'static str,
    pub window: [f64; 2],
    pub counts: Counts,
    pub density: Vec<[f64; 2]>,
    pub cdf: Vec<BandPoint>,
}

impl Marginal {
    pub fn new(quantity: &Quantity, counts: Counts, cdf: Vec<BandPoint>) -> Self {
        let [least, greatest] = quantity.window;
        let point = |step: usize| {
            let value = least + (greatest - least) * (step as f64 / CURVE_STEPS as f64);
            [value, quantity.law.density(value)]
        };
        Self {
            name: quantity.name,
            window: quantity.window,
            counts,
            density: (0..=CURVE_STEPS).map(point).collect(),
            cdf,
        }
    }
}

#[cfg(test)]
mod tests {
    use drawmill::exact::Beta;

    use super::*;

    #[test]
    fn draws_outside_the_window_count_only_in_the_total() {
        let mut counts = Counts::default();
        for draw in [-0.1, 0.0, 1.5, 40.0, 41.0, f64::NAN] {
            counts.record([0.0, 40.0], draw);
        }
        assert_eq!((counts.draws, counts.bins.iter().sum::<usize>()), (6, 3));
        assert_eq!([0, 1, 39].map(|bin| counts.bins[bin]), [1; 3]);
    }

    #[test]
    fn the_window_reaches_a_near_bound_but_not_a_far_one() {
        // The cdf is x^11.
        let [least, greatest] = window(&Beta::new(11.0, 1.0).unwrap());
        assert!((least.powi(11) - OMITTED_TAIL).abs() < 1e-12);
        assert_eq!(greatest, 1.0);
    }
}
