//! What a calibration found, and how it reads.

use std::fmt;

use serde::Serialize;

use super::judge::{MAX_FAILED_SHARE, MAX_SHIFT};

/// The text lists this many faulty quantities, the worst first.
const SHOWN: usize = 10;

/// The result of simulation-based calibration. Print it for an account in words.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Calibration {
    /// What the simulations show.
    pub verdict: Conclusion,
    /// Whether all simulations were run, and it was not stopped.
    pub complete: bool,
    /// The seed, given or drawn, which repeats the result.
    pub seed: u64,
    /// The variables that were simulated.
    pub outcomes: Vec<String>,
    /// Whether the true values came from MCMC on the prior, and so rest on the sampler too.
    pub prior_by_mcmc: bool,
    /// The number of data sets that were simulated and fitted.
    pub simulations: usize,
    /// The fits that were left out: for an error, a failed verdict or too low an ESS.
    pub failed_fits: usize,
    /// What was wrong with the first of those.
    pub first_failure: Option<String>,
    /// The simulations whose data were not allowed, and were drawn again.
    pub redraws: usize,
    /// The most often that right fits end in [`Conclusion::Fail`].
    pub false_alarm_rate: f64,
    /// The bias that would have been caught, unless the fits were too few to catch any.
    pub detectable: Option<Detectable>,
    /// The test of each parameter's entries, and of the log likelihood.
    pub quantities: Vec<QuantityCheck>,
}

/// The verdict of a calibration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    /// No bias was found, by tests that had the power to find one.
    Pass,
    /// The fits are not the posterior.
    Fail,
    /// No bias was found, but the simulations were too few or too many fits failed.
    Inconclusive,
}

/// Errors that the tests catch, if every fit has them in one quantity with a normal posterior.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Detectable {
    /// A shift of the draws, in posterior standard deviations.
    pub shift: f64,
    /// The share by which their standard deviation is too small.
    pub narrowing: f64,
    /// How often each is caught, at least.
    pub power: f64,
}

/// The test of one quantity.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct QuantityCheck {
    /// An entry of a parameter, or `log likelihood`.
    pub name: String,
    /// The least p-value of its tests, adjusted for the number of all tests.
    pub p_value: f64,
    /// What is wrong, if it failed.
    pub finding: Option<String>,
    /// For each fit that was used, how many of 99 draws lay below the true value.
    pub ranks: Vec<u8>,
}

impl Calibration {
    /// Whether the verdict is a pass.
    pub fn passed(&self) -> bool {
        self.verdict == Conclusion::Pass
    }

    fn write_verdict(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let many_failed = self.failed_fits as f64 > MAX_FAILED_SHARE * self.simulations as f64;
        match self.verdict {
            Conclusion::Pass => writeln!(
                f,
                "Calibration: pass. The true values fell among the draws as they should."
            ),
            Conclusion::Fail => writeln!(
                f,
                "Calibration: FAIL. The fits are not this model's posterior."
            ),
            Conclusion::Inconclusive if !self.complete => writeln!(
                f,
                "Calibration: inconclusive. No bias was found before it was stopped."
            ),
            Conclusion::Inconclusive if many_failed => writeln!(
                f,
                "Calibration: inconclusive. No bias was found, but over {:.0}% of the fits failed.\n\
                 Vague priors often simulate data that are hard to fit; try narrower ones.",
                100.0 * MAX_FAILED_SHARE
            ),
            Conclusion::Inconclusive => writeln!(
                f,
                "Calibration: inconclusive. No bias was found, but one of {MAX_SHIFT} posterior sd \
                 could have been missed.\nRun more simulations."
            ),
        }
    }

    fn write_findings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut faulty: Vec<(&QuantityCheck, &String)> = (self.quantities.iter())
            .filter_map(|quantity| Some((quantity, quantity.finding.as_ref()?)))
            .collect();
        faulty.sort_by(|left, right| left.0.p_value.total_cmp(&right.0.p_value));
        for (quantity, finding) in faulty.iter().take(SHOWN) {
            writeln!(f, "  - {}: {finding}.", quantity.name)?;
        }
        if faulty.len() > SHOWN {
            writeln!(f, "  - and {} more.", faulty.len() - SHOWN)?;
        }
        Ok(())
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_verdict(f)?;
        self.write_findings(f)?;
        writeln!(
            f,
            "\nSimulations: {} (seed {}). Quantities tested: {}. Failed fits, left out: {}.",
            self.simulations,
            self.seed,
            self.quantities.len(),
            self.failed_fits
        )?;
        match self.outcomes.join("`, `").as_str() {
            "" => writeln!(
                f,
                "No data depend on the parameters, so only the prior was fitted."
            ),
            names => writeln!(f, "Simulated: `{names}`."),
        }?;
        if self.prior_by_mcmc {
            writeln!(
                f,
                "The true values came from MCMC on the prior, which passed its checks."
            )?;
        }
        if let Some(failure) = &self.first_failure {
            writeln!(f, "The first failure: {failure}")?;
        }
        if let Some(detectable) = self.detectable {
            writeln!(
                f,
                "Draws off by {:.2} posterior sd, or {:.0}% too narrow, would be caught {:.0} times \
                 in 100.",
                detectable.shift,
                100.0 * detectable.narrowing,
                100.0 * detectable.power
            )?;
        }
        write!(
            f,
            "Right fits are called wrong at most once in {:.0} calibrations.",
            1.0 / self.false_alarm_rate
        )
    }
}
