//! The probability of an event under an exact law of its one variable.

use drawmill_exact::Law;
use drawmill_formats::Chain;

use super::{Event, EventError, Step};

/// The event is tested at the quantiles of this many equal shares, and on either side of each
/// number in it. Only a piece that is narrower than a share and ends at no such number goes unseen.
const SHARES: usize = 500;
/// In the tails it is tested at each power of ten down to this one.
const TAIL_POWERS: i32 = 15;

impl Event {
    /// The probabilities that the event holds and that it does not, if the only variable that it was
    /// parsed with follows `law`. The places where it changes are found by bisection.
    pub(crate) fn probabilities_under(&self, law: &dyn Law) -> Result<[f64; 2], EventError> {
        let holds = |value: f64| {
            let chain = Chain {
                columns: vec![vec![value].into()],
                ..Chain::default()
            };
            match self.outcomes(&chain)[0] {
                outcome if outcome.is_nan() => Err(self.error(format!(
                    "the event is undefined at {value}, where a number in it is NaN"
                ))),
                outcome => Ok(outcome == 1.0),
            }
        };
        let ([mut start, end], points) = (law.support(), self.test_points(law));
        let mut is_inside = holds(points.first().copied().unwrap_or(law.median()))?;
        // Each is summed by itself, so that the smaller keeps its digits.
        let mut probabilities = [0.0; 2];
        for pair in points.windows(2) {
            let (mut before, mut after) = (pair[0], pair[1]);
            if holds(after)? == is_inside {
                continue;
            }
            while let middle = before.midpoint(after)
                && before < middle
                && middle < after
            {
                match holds(middle)? == is_inside {
                    true => before = middle,
                    false => after = middle,
                }
            }
            // A single value has no probability, so the ends are those that lie inside.
            probabilities[usize::from(!is_inside)] += law.probability(start, before);
            (start, is_inside) = (after, !is_inside);
        }
        probabilities[usize::from(!is_inside)] += law.probability(start, end);
        Ok(probabilities)
    }

    /// Values strictly inside the support, in ascending order.
    fn test_points(&self, law: &dyn Law) -> Vec<f64> {
        let tails = (3..=TAIL_POWERS).map(|power| libm::exp10(-f64::from(power)));
        let shares = (1..SHARES).map(|share| share as f64 / SHARES as f64);
        let shares = shares.chain(tails.flat_map(|tail| [tail, 1.0 - tail]));
        let numbers = self.steps.iter().filter_map(|step| match *step {
            Step::Constant(number) => Some([number, -number]),
            _ => None,
        });
        let beside = numbers
            .flatten()
            .flat_map(|number| [number.next_down(), number.next_up()]);
        let [least, greatest] = law.support();
        let mut points: Vec<f64> = (shares.map(|share| law.quantile(share)).chain(beside))
            .filter(|&point| least < point && point < greatest)
            .collect();
        points.sort_by(f64::total_cmp);
        points
    }
}
