//! Whether a stated Monte Carlo error is honest: neither too small nor too large.

use drawmill::Estimate;
use drawmill::exact::{Beta, Error, Law, Normal};

use crate::Reading;
use crate::level::Level;
use crate::power::MISS_RATE;

/// Multiples of the error, each with the chances of covering the truth that pass: those of a normal
/// estimate whose error is right to about 4%. In a few hundred fits the wide interval may well always
/// cover, so only the narrow one can show an error that is too large.
const INTERVALS: [(f64, [f64; 2]); 2] = [(1.96, [0.94, 0.96]), (1.0, [0.66, 0.71])];

/// How often independent `estimates` of `name` come within each multiple of their errors.
pub(crate) fn coverage(
    name: &str,
    exact: f64,
    estimates: &[Estimate],
    level: Level,
) -> Result<[Reading; 2], Error> {
    let [wide, narrow] = INTERVALS.map(|(multiple, chances)| {
        let covers = |found: &&Estimate| (found.estimate - exact).abs() <= multiple * found.mcse;
        let counts = [estimates.iter().filter(covers).count(), estimates.len()];
        let label = format!("{name} within {multiple} MCSE");
        level.shared(INTERVALS.len()).share(&label, counts, chances)
    });
    Ok([wide?, narrow?])
}

/// The factor, in the harder direction, by which an error must be wrong for [`coverage`] to detect it.
pub(crate) fn detectable_factor([wide, narrow]: &[Reading; 2], fits: usize) -> f64 {
    let fits = fits as f64;
    // The multiple of its true error that an interval spans if it covers with the chance at which
    // the count `hits` is reached with `probability`.
    let span = |hits: f64, probability: f64| match Beta::new(hits, fits - hits + 1.0) {
        Ok(law) => Normal::STANDARD.quantile(0.5 + 0.5 * law.quantile(probability)),
        Err(_) if hits < 1.0 => 0.0,
        Err(_) => f64::INFINITY,
    };
    let too_small = INTERVALS[0].0 / span((wide.allowed[0] * fits).round(), MISS_RATE);
    let too_large = span((narrow.allowed[1] * fits).round() + 1.0, 1.0 - MISS_RATE);
    too_small.max(too_large / INTERVALS[1].0)
}
