//! Sorting draws, once for all the statistics that need ranks or quantiles.

use std::hint::select_unpredictable;

/// Two passes of this many bits tell a few thousand draws apart, and their counts stay in L1.
const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;
/// Below this many draws, clearing the counts costs more than comparing.
const MIN_RADIX_LENGTH: usize = 256;

/// Values in ascending order, with the place that each came from.
#[derive(Clone, Debug)]
pub(crate) struct Order {
    pub values: Vec<f64>,
    pub places: Vec<u32>,
}

impl Order {
    /// Sorts finite `values`, all of which lie in `least..=greatest`.
    ///
    /// A radix sort on a 22-bit grid over that range does nearly all the work. Values that share a
    /// grid point are then compared, so the worst case is O(n log n).
    pub fn new(values: &[f64], least: f64, greatest: f64) -> Self {
        let steps = (DIGITS * DIGITS - 1) as f64 / (greatest - least);
        let entry = |(place, value): (usize, &f64)| Entry {
            grid_point: (((value - least) * steps) as u32).min((DIGITS * DIGITS - 1) as u32),
            place: place as u32,
        };
        let mut entries: Vec<Entry> = values.iter().enumerate().map(entry).collect();
        let by_value =
            |a: &Entry, b: &Entry| values[a.place as usize].total_cmp(&values[b.place as usize]);
        if values.len() < MIN_RADIX_LENGTH {
            entries.sort_unstable_by(by_value);
        } else {
            radix_sort(&mut entries);
            for tied in entries.chunk_by_mut(|a, b| a.grid_point == b.grid_point) {
                if tied.len() > 1 {
                    tied.sort_unstable_by(by_value);
                }
            }
        }
        let places: Vec<u32> = entries.iter().map(|entry| entry.place).collect();
        let values = places.iter().map(|&at| values[at as usize]).collect();
        Self { values, places }
    }

    /// The order of the distances from the median, by merging the two sides in O(n).
    pub fn folded(&self) -> Self {
        let (count, median) = (self.values.len(), self.quantile(0.5));
        let (half, odd) = (count / 2, count % 2);
        let mut folded = Self {
            values: vec![0.0; count],
            places: vec![self.places[half]; count],
        };
        let mut take = |to: usize, from: usize| {
            folded.values[to] = (self.values[from] - median).abs();
            folded.places[to] = self.places[from];
        };
        let low_is_nearer =
            |low: usize, high: usize| median - self.values[low] <= self.values[high] - median;
        // Each step waits for the one before, so merging from both ends at once doubles the speed.
        let (mut near_lows, mut far_highs) = (0, 0);
        for step in 0..half {
            let (low, high) = (half - 1 - near_lows, half + odd + step - near_lows);
            let takes_low = low_is_nearer(low, high);
            take(odd + step, select_unpredictable(takes_low, low, high));
            near_lows += usize::from(takes_low);

            let (low, high) = (step - far_highs, count - 1 - far_highs);
            let takes_high = low_is_nearer(low, high);
            take(
                count - 1 - step,
                select_unpredictable(takes_high, high, low),
            );
            far_highs += usize::from(takes_high);
        }
        folded
    }

    /// The first `count` places alone, in the same order.
    pub fn of_first(&self, count: usize) -> Self {
        let pairs = self.values.iter().zip(&self.places);
        let (values, places) = pairs.filter(|(_, at)| (**at as usize) < count).unzip();
        Self { values, places }
    }

    /// The quantile that interpolates between order statistics (Hyndman and Fan's type 7).
    pub fn quantile(&self, probability: f64) -> f64 {
        // Counting from 1 rounds as R does, which decides whether a draw is at or below the result.
        let rank = 1.0 + (self.values.len() - 1) as f64 * probability;
        let below = self.values[rank as usize - 1];
        let weight = rank - (rank as usize) as f64;
        match self.values.get(rank as usize) {
            Some(&above) if above != below => (1.0 - weight) * below + weight * above,
            _ => below,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Entry {
    grid_point: u32,
    place: u32,
}

impl Entry {
    fn digit(self, pass: u32) -> usize {
        (self.grid_point >> (pass * DIGIT_BITS)) as usize % DIGITS
    }
}

fn radix_sort(entries: &mut [Entry]) {
    let mut counts = [[0; DIGITS]; 2];
    for entry in entries.iter() {
        counts[0][entry.digit(0)] += 1;
        counts[1][entry.digit(1)] += 1;
    }
    let mut spare = vec![Entry::default(); entries.len()];
    distribute(entries, &mut spare, &mut counts[0], 0);
    distribute(&spare, entries, &mut counts[1], 1);
}

fn distribute(from: &[Entry], to: &mut [Entry], counts: &mut [u32; DIGITS], pass: u32) {
    let mut start = 0;
    for count in counts.iter_mut() {
        start += std::mem::replace(count, start);
    }
    for &entry in from {
        let next = &mut counts[entry.digit(pass)];
        to[*next as usize] = entry;
        *next += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::Order;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn sorted(mut values: Vec<f64>) -> Vec<f64> {
        values.sort_by(f64::total_cmp);
        values
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn sorting_and_folding_agree_with_comparison(
            mut values in prop::collection::vec(
                prop_oneof![-1.0..1.0, (-3..3).prop_map(f64::from), 0.0..1e-9],
                1..900,
            ),
            outlier in prop_oneof![Just(0.5), Just(1e300), Just(f64::MIN)],
        ) {
            values.push(outlier);
            let expected = sorted(values.clone());
            let order = Order::new(&values, expected[0], expected[expected.len() - 1]);
            prop_assert_eq!(&order.values, &expected);

            let centre = order.quantile(0.5);
            let distances: Vec<f64> = values.iter().map(|x| (x - centre).abs()).collect();
            let folded = order.folded();
            let gathered: Vec<f64> = folded.places.iter().map(|&at| distances[at as usize]).collect();
            prop_assert_eq!(&folded.values, &gathered);
            prop_assert_eq!(folded.values, sorted(distances));
            let mut places = folded.places;
            places.sort_unstable();
            prop_assert!(places.into_iter().eq(0..values.len() as u32));
        }
    }
}
