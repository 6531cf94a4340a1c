//! The optimal bridge of Meng and Wong (1996), with the error of Frühwirth-Schnatter (2004).
//!
//! It needs only the log ratios of the density to a normalised proposal, at draws from each.

use drawmill_diagnostics::{Draws, Estimate};

/// Any bridge is consistent, so the search for the best may stop at this change in its logarithm.
const TOLERANCE: f64 = 1e-3;
const MAX_STEPS: usize = 60;

/// Log ratios are kept within this of their centre, so that products of two ratios are finite.
const MAX_LOG_RATIO: f64 = 300.0;

/// What rounding may do to a log density, as a share of its size.
const ROUNDING: f64 = 1e-10;

pub(super) struct Bridge {
    /// The log of the density's integral.
    pub log_integral: Estimate,
    /// By how many standard errors the two sets of draws disagree about where the ratio is high.
    /// It is standard normal if the chains are draws of the density.
    pub imbalance: f64,
}

/// `None` if a ratio in the `chains` is not finite, or no draw of the proposal has any density.
pub(super) fn solve(chains: &[Vec<f64>], proposal: &[f64]) -> Option<Bridge> {
    let log_ratios = Draws::new(chains).ok()?;
    let (centre, count) = (log_ratios.mean().estimate, chains.len() * chains[0].len());
    let effective = log_ratios
        .ess_mean()
        .map_or(count as f64, |ess| ess.min(count as f64));
    let ratios = |logs: &[f64]| -> Vec<f64> {
        let ratio = |log: &f64| libm::exp((log - centre).min(MAX_LOG_RATIO));
        logs.iter().map(ratio).collect()
    };
    let (own, proposed): (Vec<_>, _) = (
        chains.iter().map(|it| ratios(it)).collect(),
        ratios(proposal),
    );

    // For any `pivot`, the integral is the pivot times the ratio of the two sides' means.
    let odds = proposal.len() as f64 / effective;
    let mut pivot = odds;
    for _ in 0..MAX_STEPS {
        let rising: f64 = proposed.iter().map(|ratio| ratio / (ratio + pivot)).sum();
        let falling: f64 = own.iter().flatten().map(|it| pivot / (it + pivot)).sum();
        let change = odds * (rising / proposal.len() as f64) / (falling / count as f64);
        // Half the step cannot overshoot, as the whole does where the draws hardly overlap.
        pivot *= change.sqrt();
        if !((change - 1.0).abs() > TOLERANCE) {
            break;
        }
    }
    let threshold = pivot / odds;
    let rising = Side::new(
        &[proposed],
        threshold,
        |ratio| ratio / (ratio + pivot),
        true,
    )?;
    let falling = Side::new(&own, threshold, |ratio| pivot / (ratio + pivot), false)?;

    let estimate = centre + libm::log(pivot * rising.mean / falling.mean);
    let error = libm::hypot(rising.relative_error, falling.relative_error);
    let rounding = ROUNDING * (1.0 + estimate.abs());
    let gap = rising.high.estimate - falling.high.estimate;
    estimate.is_finite().then(|| Bridge {
        log_integral: Estimate {
            estimate,
            mcse: error.max(rounding),
        },
        imbalance: match error > rounding && gap != 0.0 {
            true => gap / libm::hypot(rising.high.mcse, falling.high.mcse),
            false => 0.0,
        },
    })
}

/// The weights of one set of draws. Both sets, so weighted, are draws of the same bridge density.
struct Side {
    mean: f64,
    relative_error: f64,
    /// The share of the weight on ratios above the threshold.
    high: Estimate,
}

impl Side {
    fn new(
        ratios: &[Vec<f64>],
        threshold: f64,
        weight: impl Fn(f64) -> f64,
        are_independent: bool,
    ) -> Option<Self> {
        let mean = |term: &dyn Fn(f64) -> f64| {
            let terms = |chain: &Vec<f64>| chain.iter().map(|&ratio| term(ratio)).collect();
            let terms: Vec<Vec<f64>> = ratios.iter().map(terms).collect();
            if are_independent {
                return Some(independent_mean(&terms[0]));
            }
            let Estimate { estimate, mcse } = Draws::new(&terms).ok()?.mean();
            // Terms that do not vary have no error.
            let mcse = mcse.max(0.0);
            Some(Estimate { estimate, mcse })
        };
        let all = mean(&weight)?;
        let is_high = |ratio: f64| f64::from(ratio > threshold);
        let high: f64 = ratios
            .iter()
            .flatten()
            .map(|&it| weight(it) * is_high(it))
            .sum();
        let share = high / (all.estimate * (ratios.len() * ratios[0].len()) as f64);
        Some(Self {
            mean: all.estimate,
            relative_error: all.mcse / all.estimate,
            high: Estimate {
                estimate: share,
                mcse: mean(&|ratio| weight(ratio) * (is_high(ratio) - share))?.mcse / all.estimate,
            },
        })
    }
}

fn independent_mean(terms: &[f64]) -> Estimate {
    let count = terms.len() as f64;
    let estimate = terms.iter().sum::<f64>() / count;
    let squares: f64 = terms
        .iter()
        .map(|it| (it - estimate) * (it - estimate))
        .sum();
    Estimate {
        estimate,
        mcse: (squares / (count * (count - 1.0))).sqrt(),
    }
}
