//! The race on one posterior: who runs when, and what each run scores.

use anyhow::Result;
use drawmill_benches::median;
use serde::{Deserialize, Serialize};

use crate::CHAINS;
use crate::entrant::{Entrant, Finished, Work};
use crate::process::{OutOfTime, headline};
use crate::score::{Answer, Mixing};

/// Every rival keeps this many draws a chain by default.
const RIVAL_DRAWS: usize = 1000;
/// How the complaint about a run begins if it passed its verdict and should not have.
pub const WRONG: &str = "wrong answer";
/// A rival runs every seed while its best run is within this factor of the leading rival's median.
const CONTENTION: f64 = 2.0;
/// One stuck chain ruins a run, so a rival that did not converge gets a second seed if its first
/// took fewer seconds than this.
const SECOND_CHANCE_SECONDS: f64 = 3.0;
/// No run is stopped sooner than this. It would save nothing, and lose the count of gradients.
const MIN_LIMIT_SECONDS: f64 = 0.5;
/// Up to this dimension a full metric is cheap, and its forms tend to lead. The likely leader runs
/// first, because its score shortens the others' limits.
const MAX_DENSE_FIRST: usize = 30;

/// How a run ended.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Finished {
        work: Work,
        mixing: Mixing,
        /// Why a run of drawmill scores 0: a failed verdict or a wrong answer.
        fault: Option<String>,
    },
    /// Stopped after these seconds, when even the largest ESS would have lost to another rival.
    RuledOut(f64),
    /// Stopped at the time limit, in seconds.
    OutOfTime(f64),
    Failed(String),
}

impl Outcome {
    /// Effective samples per second.
    pub fn score(&self) -> f64 {
        match self {
            Self::Finished {
                work,
                mixing,
                fault: None,
            } => mixing.ess / work.seconds,
            _ => 0.0,
        }
    }

    pub fn is_converged(&self) -> bool {
        matches!(self, Self::Finished { mixing, .. } if mixing.is_converged())
    }

    /// Why it scores 0.
    pub fn complaint(&self) -> Option<String> {
        match self {
            Self::Finished { fault, .. } => fault.clone(),
            Self::RuledOut(seconds) => Some(format!("ruled out after {seconds:.1} s")),
            Self::OutOfTime(seconds) => Some(format!("not finished in {seconds} s")),
            Self::Failed(reason) => Some(reason.clone()),
        }
    }
}

/// One entrant's runs, with the seeds 1, 2 and so on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub entrant: Entrant,
    pub runs: Vec<Outcome>,
}

impl Record {
    fn new(entrant: Entrant) -> Self {
        let runs = Vec::new();
        Self { entrant, runs }
    }

    /// The median of the effective samples per second.
    pub fn score(&self) -> f64 {
        median(self.runs.iter().map(Outcome::score).collect()).max(0.0)
    }

    /// The median of a figure over the runs that finished; NaN if none did.
    pub fn median(&self, figure: impl Fn(&Work, &Mixing) -> f64) -> f64 {
        let figures = self.runs.iter().filter_map(|run| match run {
            Outcome::Finished { work, mixing, .. } => Some(figure(work, mixing)),
            _ => None,
        });
        median(figures.collect())
    }

    /// Whether at least half of the runs converged.
    pub fn is_converged(&self) -> bool {
        2 * self.runs.iter().filter(|run| run.is_converged()).count() >= self.runs.len()
    }

    fn deserves_another_run(&self, leading_score: f64) -> bool {
        let contends =
            |run: &Outcome| run.score() > 0.0 && CONTENTION * run.score() >= leading_score;
        let unlucky = match &self.runs[..] {
            [] => true,
            [Outcome::Finished { work, mixing, .. }] => {
                !mixing.is_converged() && work.seconds < SECOND_CHANCE_SECONDS
            }
            [Outcome::RuledOut(seconds)] => *seconds < SECOND_CHANCE_SECONDS,
            _ => false,
        };
        unlucky || self.runs.iter().any(contends)
    }
}

/// What our answers are checked against.
#[derive(Clone, Serialize, Deserialize)]
pub struct Truth {
    pub source: String,
    pub answer: Answer,
}

/// How long a race is.
#[derive(Clone, Copy, clap::Args, Serialize, Deserialize)]
pub struct Rules {
    /// The number of seeds
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub seeds: u32,
    /// The seconds that any one run may take
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: u32,
}

/// Everyone's runs on one posterior.
#[derive(Clone, Serialize, Deserialize)]
pub struct Standing {
    pub name: String,
    pub ours: Record,
    pub rivals: Vec<Record>,
    /// Reference draws, or else the first rival run that converged with no divergence.
    pub truth: Option<Truth>,
}

impl Standing {
    pub fn new(name: &str, rivals: &[Entrant], truth: Option<Truth>) -> Self {
        Self {
            name: name.into(),
            ours: Record::new(Entrant::Drawmill),
            rivals: rivals.iter().copied().map(Record::new).collect(),
            truth,
        }
    }

    /// The rival with the highest median, unless none scored.
    pub fn best_rival(&self) -> Option<&Record> {
        let scored = self.rivals.iter().filter(|rival| rival.score() > 0.0);
        scored.max_by(|a, b| a.score().total_cmp(&b.score()))
    }

    /// Runs drawmill afresh on every seed, in turns with the rivals that contend, unless their
    /// earlier runs are to stand. `run` is given the entrant, the seed and the seconds allowed.
    pub fn race(
        &mut self,
        rules: Rules,
        only_ours: bool,
        mut run: impl FnMut(Entrant, u32, f64) -> Result<Finished>,
    ) {
        let mut ours = Vec::new();
        for seed in 1.. {
            let mut ran = seed <= rules.seeds;
            if ran {
                ours.push(run(Entrant::Drawmill, seed, rules.limit.into()));
            }
            if let (1, Some(Ok(first))) = (seed, ours.first()) {
                self.order_rivals(first.work.dimension);
            }
            for index in (0..self.rivals.len()).filter(|_| !only_ours) {
                ran |= self.run_rival(index, rules, &mut run);
            }
            if !ran {
                break;
            }
        }
        let judge = |result| self.judge(result, rules.limit.into());
        self.ours.runs = ours.into_iter().map(judge).collect();
    }

    fn order_rivals(&mut self, dimension: usize) {
        let first = match dimension {
            ..=MAX_DENSE_FIRST => Entrant::NutsLowRank,
            _ => Entrant::NutsDiagonal,
        };
        self.rivals.sort_by_key(|rival| rival.entrant != first);
    }

    /// Runs a rival on its next seed if it deserves one, and returns whether it did.
    fn run_rival(
        &mut self,
        index: usize,
        rules: Rules,
        run: &mut impl FnMut(Entrant, u32, f64) -> Result<Finished>,
    ) -> bool {
        let leading_score = self.best_rival().map_or(0.0, Record::score);
        let rival = &mut self.rivals[index];
        let seed = rival.runs.len() as u32 + 1;
        if seed > rules.seeds || !rival.deserves_another_run(leading_score) {
            return false;
        }
        // Stopping a contender's slow run would put a 0 in its median.
        let hopeless = match rival.score() * CONTENTION < leading_score {
            true => (max_ess() / leading_score).max(MIN_LIMIT_SECONDS),
            false => f64::INFINITY,
        };
        let limit = hopeless.min(rules.limit.into());
        rival.runs.push(match run(rival.entrant, seed, limit) {
            Ok(Finished {
                work,
                mixing,
                answer,
                ..
            }) => {
                if self.truth.is_none() && mixing.is_converged() && work.divergences == 0 {
                    let source = rival.entrant.name().into();
                    self.truth = Some(Truth { source, answer });
                }
                Outcome::Finished {
                    work,
                    mixing,
                    fault: None,
                }
            }
            Err(error) if !error.is::<OutOfTime>() => Outcome::Failed(headline(&error)),
            Err(_) if limit == hopeless => Outcome::RuledOut(limit),
            Err(_) => Outcome::OutOfTime(limit),
        });
        true
    }

    fn judge(&self, result: Result<Finished>, limit: f64) -> Outcome {
        let finished = match result {
            Ok(finished) => finished,
            Err(error) if error.is::<OutOfTime>() => return Outcome::OutOfTime(limit),
            Err(error) => return Outcome::Failed(headline(&error)),
        };
        let failed = finished
            .problem
            .map(|problem| format!("failed verdict: {problem}"));
        let wrong = self.truth.as_ref().and_then(|Truth { source, answer }| {
            let disagreement = finished.answer.disagreement(answer)?;
            Some(format!("{WRONG} by {source}: {disagreement}"))
        });
        Outcome::Finished {
            work: finished.work,
            mixing: finished.mixing,
            fault: failed.or(wrong),
        }
    }
}

/// The estimator's cap on the ESS of a rival's N draws, N log₁₀ N.
fn max_ess() -> f64 {
    let draws = (CHAINS * RIVAL_DRAWS) as f64;
    draws * draws.log10()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::score::Column;
    use Entrant::*;

    const RULES: Rules = Rules {
        seeds: 5,
        limit: 15,
    };

    /// A run that is worth 1000 draws about `centre` and takes `seconds`, if the limit allows.
    fn finish(seconds: f64, limit: f64, centre: f64) -> Result<Finished> {
        let draws = crate::costs::point(4000, 0).into_iter().map(|x| x + centre);
        let columns = Column::from_rows(vec!["a".into()], &[draws.collect()]);
        let finished = Finished {
            work: Work {
                seconds,
                ..Work::default()
            },
            mixing: Mixing {
                ess: 1000.0,
                chains_agree: true,
            },
            answer: Answer::of(&columns),
            problem: None,
        };
        (seconds < limit)
            .then_some(finished)
            .ok_or(OutOfTime.into())
    }

    #[test]
    fn only_contenders_run_every_seed_and_a_hopeless_rival_is_stopped() {
        let rivals = [NutsLowRank, NutsDiagonal, StanliDiagonal, StanliDense];
        let mut standing = Standing::new("test", &rivals, None);
        standing.race(RULES, false, |entrant, _, limit| match entrant {
            NutsLowRank => finish(0.75, limit, 0.0),
            NutsDiagonal => finish(0.5, limit, 0.0),
            StanliDiagonal => finish(2.0, limit, 0.0),
            _ => finish(10.0, limit, 0.0),
        });
        let counts: Vec<_> = standing
            .rivals
            .iter()
            .map(|rival| rival.runs.len())
            .collect();
        assert_eq!(counts, [5, 5, 1, 1]);
        let complaint = standing.rivals[3].runs[0].complaint();
        assert_eq!(complaint.unwrap(), "ruled out after 7.2 s");
        assert_eq!(standing.best_rival().unwrap().score(), 2000.0);
    }

    #[test]
    fn our_run_scores_nothing_on_a_failed_verdict_or_a_wrong_answer() {
        let mut standing = Standing::new("test", &[NutsDiagonal], None);
        standing.race(RULES, false, |entrant, seed, limit| match (entrant, seed) {
            (Drawmill, 1) => finish(0.5, limit, 0.3),
            (Drawmill, 2) => Ok(Finished {
                problem: Some("R-hat is 2.".into()),
                ..finish(0.5, limit, 0.0)?
            }),
            _ => finish(0.5, limit, 0.0),
        });
        let scores: Vec<_> = standing.ours.runs.iter().map(Outcome::score).collect();
        assert_eq!(scores, [0.0, 0.0, 2000.0, 2000.0, 2000.0]);
    }
}
