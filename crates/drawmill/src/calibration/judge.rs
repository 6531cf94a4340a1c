//! Exact binomial tests of the ranks, and what they could have detected.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use drawmill_math::special::{inc_beta, inv_inc_beta, normal_quantile};

use super::ranks::RANKED;
use super::report::{Calibration, Conclusion, Detectable, QuantityCheck};

/// The most often that right fits are called wrong, over all quantities and regions together.
const FALSE_ALARM_RATE: f64 = 0.001;

/// A bias counts as detectable if it is caught this often.
const POWER: f64 = 0.9;

/// A pass that could have missed a shift of more posterior standard deviations says too little.
pub(super) const MAX_SHIFT: f64 = 0.5;

/// Healthy fits fail their own verdict about once in 100, so this many point to a real difficulty.
pub(super) const MAX_FAILED_SHARE: f64 = 0.05;

/// Ranks to count. The one-sided regions see a shift, and the central ones a wrong width.
const REGIONS: [(Range<u8>, &str); 7] = [
    (0..50, "below the median"),
    (0..25, "below the 25% quantile"),
    (75..100, "above the 75% quantile"),
    (0..10, "below the 10% quantile"),
    (90..100, "above the 90% quantile"),
    (25..75, "inside the central 50% interval"),
    (10..90, "inside the central 80% interval"),
];

/// The rank of each quantity in one simulation, or why its fit failed.
pub(super) type Trial = Result<Vec<u8>, String>;

/// What the simulations gave.
#[derive(Default)]
pub(super) struct Record {
    pub trials: Vec<Trial>,
    pub redraws: usize,
    pub is_prior_sampled: bool,
    pub is_stopped: bool,
}

pub(super) fn judge(names: Vec<String>, record: &Record, seed: u64) -> Calibration {
    let trials = &record.trials;
    let ranks: Vec<&Vec<u8>> = trials.iter().flatten().collect();
    let tails = (2 * REGIONS.len() * names.len()) as f64;
    let quantities: Vec<QuantityCheck> = (names.into_iter().enumerate())
        .map(|(index, name)| check(name, ranks.iter().map(|it| it[index]).collect(), tails))
        .collect();
    let failed_fits = trials.len() - ranks.len();
    let detectable = detectable(ranks.len(), FALSE_ALARM_RATE / tails);
    let verdict = if quantities.iter().any(|it| it.finding.is_some()) {
        Conclusion::Fail
    } else if !record.is_stopped
        && failed_fits as f64 <= MAX_FAILED_SHARE * trials.len() as f64
        && detectable.is_some_and(|it| it.shift <= MAX_SHIFT)
    {
        Conclusion::Pass
    } else {
        Conclusion::Inconclusive
    };
    Calibration {
        verdict,
        complete: !record.is_stopped,
        seed,
        outcomes: Vec::new(),
        prior_by_mcmc: record.is_prior_sampled,
        simulations: trials.len(),
        failed_fits,
        first_failure: trials.iter().find_map(|trial| trial.clone().err()),
        redraws: record.redraws,
        false_alarm_rate: FALSE_ALARM_RATE,
        detectable,
        quantities,
    }
}

/// Bonferroni's bound over all the `tails` holds however the tests depend on each other.
fn check(name: String, ranks: Vec<u8>, tails: f64) -> QuantityCheck {
    let (mut p_value, mut finding, fits) = (1.0, None, ranks.len());
    for (region, words) in REGIONS {
        let count = ranks.iter().filter(|rank| region.contains(rank)).count();
        let share = region.len() as f64 / (RANKED + 1) as f64;
        let tail = at_most(count, fits, share).min(at_most(fits - count, fits, 1.0 - share));
        if tail * tails < p_value {
            p_value = tail * tails;
            finding = (p_value <= FALSE_ALARM_RATE).then(|| {
                let (seen, due) = (100.0 * count as f64 / fits as f64, 100.0 * share);
                format!("the true value lay {words} in {seen:.0}% of the fits, not {due:.0}%")
            });
        }
    }
    QuantityCheck {
        name,
        p_value,
        finding,
        ranks,
    }
}

/// The binomial distribution function.
fn at_most(count: usize, trials: usize, chance: f64) -> f64 {
    if count >= trials {
        return 1.0;
    }
    inc_beta((trials - count) as f64, (count + 1) as f64, 1.0 - chance)
}

/// The errors in a normal posterior that the tests of the median and of the 80% interval catch.
fn detectable(fits: usize, level: f64) -> Option<Detectable> {
    let caught_share = |share: f64| {
        let alarms = (0..fits).take_while(|&count| at_most(count, fits, share) <= level);
        let most = alarms.last()?;
        let (a, b) = ((most + 1) as f64, (fits - most) as f64);
        Some(inv_inc_beta(a, b, 1.0 - POWER))
    };
    // The median of the ranked draws has a variance of its own.
    let blur = (1.0 + FRAC_PI_2 / RANKED as f64).sqrt();
    Some(Detectable {
        shift: -normal_quantile(caught_share(0.5)?) * blur,
        narrowing: 1.0 - normal_quantile(0.5 + caught_share(0.8)? / 2.0) / normal_quantile(0.9),
        power: POWER,
    })
}

#[cfg(test)]
mod tests {
    use drawmill_model::Generator;
    use drawmill_model::distributions::random;
    use rand::SeedableRng;

    use super::*;

    /// Ranks of a standard normal truth among independent draws with this mean and sd.
    fn judge_normal(mean: f64, sd: f64, generator: &mut Generator) -> Calibration {
        let trial = |_| {
            let truth = random::normal(generator);
            let below = (0..RANKED).filter(|_| mean + sd * random::normal(generator) < truth);
            Ok(vec![below.count() as u8])
        };
        let record = Record {
            trials: (0..300).map(trial).collect(),
            ..Record::default()
        };
        judge(vec!["x".into()], &record, 0)
    }

    #[test]
    fn calibration_has_its_stated_power_and_false_alarm_rate() {
        let generator = &mut Generator::seed_from_u64(1);
        let stated = judge_normal(0.0, 1.0, generator).detectable.unwrap();
        let mut failures = |mean, sd| {
            let verdicts = (0..100).map(|_| judge_normal(mean, sd, generator).verdict);
            verdicts.filter(|&it| it == Conclusion::Fail).count()
        };
        // If the claims are true, each of these limits is broken less than once in 100,000.
        assert!(failures(0.0, 1.0) <= 3);
        assert!(failures(stated.shift, 1.0) >= 75);
        assert!(failures(0.0, 1.0 - stated.narrowing) >= 75);
    }
}
