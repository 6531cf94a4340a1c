//! From the draws of a run to its summary, all at once or a few variables at a time.

use rayon::prelude::*;

use crate::estimate::check_level;
use crate::judge::{judge, leaning};
use crate::{Error, Role, Summary, Transitions, Variable, VariableSummary, Verdict, ebfmi};

/// Fewer draws than this in all are summarised sooner than a sleeping thread wakes.
const MIN_PARALLEL_DRAWS: usize = 10_000;

/// Summarises `variables` in parallel on the current rayon pool, and judges the run.
///
/// `transitions` has an entry for each chain, or none if the sampler recorded nothing. The credible
/// sets hold the share `level` of the posterior.
///
/// # Errors
/// If the level is not between 0 and 1, or the chains differ in number or length. Draws that are too
/// few, constant or not finite are no error: they fail the verdict.
pub fn summarize(
    variables: &[Variable],
    transitions: &[Transitions],
    level: f64,
) -> Result<Summary, Error> {
    let mut summarizer = Summarizer::new(transitions, level)?;
    summarizer.add(variables)?;
    Ok(summarizer.finish())
}

/// Does what [`summarize`] does, for draws that do not all fit in memory at once.
#[derive(Clone, Debug)]
pub struct Summarizer<'a> {
    transitions: &'a [Transitions<'a>],
    summary: Summary,
    /// The rows whose role the source did not give.
    unknown: Vec<usize>,
    /// For each row, how far the divergences lie to one side of it. Empty if there are none.
    leanings: Vec<f64>,
}

impl<'a> Summarizer<'a> {
    /// Begins with no variables. The arguments are those of [`summarize`].
    pub fn new(transitions: &'a [Transitions<'a>], level: f64) -> Result<Self, Error> {
        check_level(level).map_err(|_| Error::Level(level))?;
        let has_divergences = transitions.iter().any(|chain| !chain.divergent.is_empty());
        let has_energy = transitions.iter().any(|chain| !chain.energy.is_empty());
        let with_energy = transitions.iter().filter(|_| has_energy);
        let summary = Summary {
            verdict: Verdict::default(),
            chains: 0,
            draws: 0,
            divergences: has_divergences
                .then(|| transitions.iter().map(Transitions::divergences).sum()),
            ebfmi: with_energy
                .map(|chain| ebfmi(chain.energy).unwrap_or(f64::NAN))
                .collect(),
            level,
            variables: Vec::new(),
        };
        Ok(Self {
            transitions,
            summary,
            unknown: Vec::new(),
            leanings: Vec::new(),
        })
    }

    /// Summarises the next variables, whose draws are not needed afterwards.
    pub fn add(&mut self, variables: &[Variable]) -> Result<(), Error> {
        let (summary, first) = (&mut self.summary, variables.first());
        let before = summary.variables.len();
        if let Some(Variable { chains, .. }) = first.filter(|_| before == 0) {
            summary.chains = chains.len();
            summary.draws = chains.first().map_or(0, |chain| chain.len());
        }
        check_shapes(variables, summary.chains, summary.draws)?;
        let level = summary.level;
        let describe = |variable| VariableSummary::new(variable, level);
        if variables.len() * summary.chains * summary.draws < MIN_PARALLEL_DRAWS {
            summary.variables.extend(variables.iter().map(describe));
        } else {
            (summary.variables).par_extend(variables.par_iter().map(describe));
        }
        for (index, variable) in (before..).zip(variables) {
            if variable.role == Role::Unknown {
                self.unknown.push(index);
            }
            if summary.divergences.is_some_and(|count| count > 0) {
                let row = &summary.variables[index];
                self.leanings.push(leaning(row, variable, self.transitions));
            }
        }
        Ok(())
    }

    /// Judges the run.
    pub fn finish(mut self) -> Summary {
        let rows = &mut self.summary.variables;
        if rows.iter().all(|row| row.role != Role::Parameter) {
            // When nothing moves, nothing shows that the chains were alive.
            (self.unknown.iter()).for_each(|&index| rows[index].role = Role::Parameter);
        }
        self.summary.verdict = judge(&self.summary, &self.leanings, self.transitions);
        self.summary
    }
}

fn check_shapes(variables: &[Variable], count: usize, draws: usize) -> Result<(), Error> {
    for Variable { name, chains, .. } in variables {
        if chains.len() != count {
            return Err(Error::ChainCount {
                name: name.clone(),
                found: chains.len(),
                expected: count,
            });
        }
        if let Some(chain) = chains.iter().position(|chain| chain.len() != draws) {
            return Err(Error::ChainLength {
                name: name.clone(),
                chain,
                found: chains[chain].len(),
                expected: draws,
            });
        }
    }
    Ok(())
}
