//! Layers 2 and 3: many independent fits, with default starts, warm-up and stopping.
//!
//! Fits are independent of each other, so the spread of their answers gives the Monte Carlo error
//! without trusting the engine's own ESS.

mod answers;
mod bias;

use drawmill::diagnostics::Summary;
use drawmill::{Model, Sampler};

use crate::level::Level;
use crate::moments::mean;
use crate::replicate::replicate;
use crate::report::Findings;
use crate::targets::{Quantity, Target};
use crate::{Comparison, Failure, Reading};
use answers::{Answer, Answers, Landmarks};

/// Healthy posteriors must pass the verdict at least 99 times in 100.
const PASS_RATE: [f64; 2] = [0.99, 1.0];

/// What a user gets from one fit.
pub(crate) struct Fitted {
    pub summary: Summary,
    /// The chains of each of the target's quantities.
    pub draws: Vec<Vec<Vec<f64>>>,
    pub evaluations: u64,
}

impl Fitted {
    /// Fits `model`, which is the target's own or another statement of it.
    pub fn new(
        model: &Model,
        target: &Target,
        sampler: Sampler,
        seed: u64,
    ) -> Result<Self, Failure> {
        let fit = drawmill::sample(model).sampler(sampler).seed(seed).run()?;
        let chains = |quantity: &Quantity| {
            let chains = fit.chains(quantity.name)?;
            Ok(chains.into_iter().map(<[f64]>::to_vec).collect())
        };
        let draws: Result<_, Failure> = target.quantities.iter().map(chains).collect();
        Ok(Self {
            summary: fit.summary().clone(),
            draws: draws?,
            evaluations: fit.gradients(),
        })
    }
}

/// The little that is kept of one fit.
struct Record {
    answers: Vec<Answer>,
    passed: bool,
    efficiency: f64,
}

impl Record {
    fn new(fitted: &Fitted, target: &Target, landmarks: &[Landmarks]) -> Result<Self, Failure> {
        let mut answers = Vec::new();
        for (index, quantity) in target.quantities.iter().enumerate() {
            let missing = || format!("the summary has no `{}`", quantity.name);
            let row = fitted.summary.get(quantity.name).ok_or_else(missing)?;
            let draws = fitted.draws[index].concat();
            answers.push(Answer::new(row, &draws, quantity, &landmarks[index]));
        }
        let sizes = answers.iter().map(|one| one.row.convergence().least_ess());
        Ok(Self {
            passed: fitted.summary.verdict.passed(),
            efficiency: sizes.fold(f64::NAN, f64::min) / fitted.evaluations as f64,
            answers,
        })
    }
}

/// How one sampler is put through one target.
pub(crate) struct Study {
    pub fits: usize,
    pub least_efficiency: f64,
    pub level: Level,
}

impl Study {
    /// Calls `fit` with a new seed each time, and compares its answers with the target's.
    pub fn run(
        &self,
        target: &Target,
        fit: impl Fn(u64) -> Result<Fitted, Failure> + Sync,
        seed: u64,
    ) -> Result<Findings, Failure> {
        let landmarks = target.quantities.iter().map(Landmarks::new);
        let landmarks = landmarks.collect::<Result<Vec<_>, _>>()?;
        let record = |seed| Record::new(&fit(seed)?, target, &landmarks);
        let records = replicate(self.fits, seed, record)?;
        let mut findings = Findings::default();
        for (index, quantity) in target.quantities.iter().enumerate() {
            let answers = Answers {
                quantity,
                landmarks: &landmarks[index],
                answers: records.iter().map(|fit| &fit.answers[index]).collect(),
                level: self.level,
            };
            answers.compare(&mut findings)?;
        }
        findings.comparisons.push(self.health(&records)?);
        Ok(findings)
    }

    fn health(&self, records: &[Record]) -> Result<Comparison, Failure> {
        let passed = records.iter().filter(|record| record.passed).count();
        let label = "share of verdicts that pass";
        let passing = self.level.share(label, [passed, self.fits], PASS_RATE)?;
        let passing = Reading::within(label, passing.sampled, passing.allowed);
        let each: Vec<f64> = records.iter().map(|record| record.efficiency).collect();
        let floor = [self.least_efficiency, f64::INFINITY];
        let efficiency = Reading::within("effective draws per evaluation", mean(&each), floor);
        Ok(Comparison::new(None, "health", vec![passing, efficiency]))
    }
}
