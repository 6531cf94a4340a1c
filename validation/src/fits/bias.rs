//! How far a right sampler's quantiles and shortest intervals lie from the truth on average.
//!
//! Both bounds are first-order terms in the exact quantile function Q and in spreads measured over
//! the fits. Neither has a tuned constant, or reads the engine's own ESS.

use drawmill::exact::Law;

use crate::moments::mean;

/// An expansion is followed at most this share of the way to an end of Q, where it fails.
const REACH: f64 = 0.9;

/// A bound on the bias of the sample quantile at `share` of `draws` draws, if the share of them below
/// the true quantile has the given `variance`.
///
/// Let the sample cdf be u + Z(u) at Q(u), and let Z(u) have the variance V(u). The sample quantile
/// is Q(U), where U + Z(U) = p, so U - p = -Z + Z Z' to second order, whose mean is V'(p) / 2. With
/// t the distance from p to the nearer of 0 and 1, V grows as t where the ESS is constant, and as t²
/// where the ESS falls as 1 / t; up to that, |V'| / 2 is at most V / t. Interpolating between draws
/// moves U by at most 1 / `draws` more, and the bend of Q adds Q'' V / 2.
pub(super) fn of_quantile(law: &dyn Law, share: f64, variance: f64, draws: f64) -> f64 {
    let tail = share.min(1.0 - share);
    if !(tail > 1.0 / draws) {
        // This is the end of a set that lies on a bound.
        return 0.0;
    }
    let centre = law.quantile(share);
    let moves = |step: f64| {
        [-1.0, 1.0].map(|side| law.quantile(share + side * step.min(REACH * tail)) - centre)
    };
    let [down, up] = moves(variance / tail + 1.0 / draws);
    let [left, right] = moves(variance.sqrt());
    up.max(-down) + (left + right).abs() / 2.0
}

/// How much shorter than the truth the shortest interval that holds `mass` of the draws is, through
/// being chosen. It truly starts at the share `best`, and in the fits at the shares `chosen`.
///
/// The length L(t) = Q(t + mass) - Q(t) is a parabola about `best`, and the draws add a Brownian
/// motion to it. The minimum of such a sum lies below the parabola's own by, on average, three times
/// the parabola's rise at the place of that minimum (Groeneboom's identity, E M = 3 E Z², for
/// Chernoff's distribution). Where `best` is at a bound and L is straight, the factor is only 1.
pub(super) fn of_shortest_length(law: &dyn Law, mass: f64, best: f64, chosen: &[f64]) -> f64 {
    let length = |start: f64| law.quantile((start + mass).min(1.0)) - law.quantile(start);
    // A parabola's mean rise is its rise at the root mean square, here taken on each side apart.
    let rise = |side: f64, room: f64| {
        let square = |start: &f64| (side * (start - best)).max(0.0).powi(2);
        let squares: Vec<f64> = chosen.iter().map(square).collect();
        let offset = (2.0 * mean(&squares)).sqrt().min(REACH * room.max(0.0));
        (length(best + side * offset) - length(best)) / 2.0
    };
    3.0 * (rise(-1.0, best) + rise(1.0, 1.0 - mass - best))
}

#[cfg(test)]
mod tests {
    use drawmill::exact::{Beta, Normal};
    use drawmill::samplers::{standard_normal, streams};

    use super::*;

    #[test]
    fn a_quantile_of_independent_draws_is_within_its_bound_and_above_a_fifth_of_it() {
        // Of 201 uniform draws, the 6th is the 2.5% quantile. Under the cdf x², Q is the root, and
        // the root of a Beta(6, 196) has the mean B(6.5, 196) / B(6, 196).
        let (law, draws) = (Beta::new(2.0, 1.0).unwrap(), 201.0);
        let factors = (6..202).map(|k| f64::from(k) / (f64::from(k) + 0.5));
        let bias = factors.product::<f64>() - 0.025f64.sqrt();
        let bound = of_quantile(&law, 0.025, 0.025 * 0.975 / draws, draws);
        assert!((0.2..1.0).contains(&(bias / bound)), "{bias} of {bound}");
    }

    #[test]
    fn the_shortest_interval_of_normal_draws_is_short_by_the_derived_amount() {
        const DRAWS: usize = 4000;
        const KEPT: usize = 3800;
        let (mut gains, mut chosen) = (Vec::new(), Vec::new());
        for mut rng in streams(1).take(1000) {
            let mut draws = [(); DRAWS].map(|()| standard_normal(&mut rng));
            draws.sort_unstable_by(f64::total_cmp);
            let length = |start: &usize| draws[start + KEPT] - draws[*start];
            let starts = 0..DRAWS - KEPT;
            let start = starts.min_by(|a, b| length(a).total_cmp(&length(b)));
            gains.push(length(&100) - length(&start.unwrap()));
            chosen.push(start.unwrap() as f64 / DRAWS as f64);
        }
        let derived = of_shortest_length(&Normal::STANDARD, 0.95, 0.025, &chosen);
        // The ratio has a standard error of about 0.05.
        let ratio = mean(&gains) / derived;
        assert!((0.7..1.3).contains(&ratio), "{ratio}");
    }
}
