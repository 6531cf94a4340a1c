//! One estimator for everyone's draws: how many they are worth, and whether they are right.

use std::collections::BTreeMap;

use drawmill::diagnostics::{Convergence, Draws, Estimate, MAX_RHAT, MIN_ESS};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// A range this small beside the values is rounding error, as on a correlation matrix's diagonal.
const ROUNDING_RANGE: f64 = 64.0 * f64::EPSILON;
/// Right answers differ by this many Monte Carlo errors in about 2 of 10⁹ comparisons, and a race
/// makes about 10⁵.
const MAX_ERRORS: f64 = 6.0;
/// What is compared.
const STATISTICS: [&str; 4] = ["mean", "5% quantile", "median", "95% quantile"];

/// One scalar's draws in each chain.
pub struct Column {
    pub name: String,
    pub chains: Vec<Vec<f64>>,
}

impl Column {
    /// The columns of chains that each hold one row after another.
    pub fn from_rows(names: Vec<String>, chains: &[Vec<f64>]) -> Vec<Self> {
        let width = names.len();
        let column = |(index, name)| {
            let values = |rows: &Vec<f64>| rows.chunks(width).map(|row| row[index]).collect();
            let chains = chains.iter().map(values).collect();
            Self { name, chains }
        };
        names.into_iter().enumerate().map(column).collect()
    }

    fn is_constant(&self) -> bool {
        let mut values = self.chains.iter().flatten();
        let first = values.next().copied().unwrap_or(0.0);
        values.all(|value| (value - first).abs() <= ROUNDING_RANGE * first.abs())
    }
}

/// How well the worst parameter mixed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Mixing {
    /// The least bulk or tail effective sample size. An undefined one counts as 0.
    pub ess: f64,
    /// Whether every R-hat is at most 1.01.
    pub chains_agree: bool,
}

impl Mixing {
    /// Entries that are constant, like the zeros of a Cholesky factor, are left out.
    pub fn of(parameters: &[Column]) -> Self {
        let moving = parameters.par_iter().filter(|column| !column.is_constant());
        let figures: Vec<_> = moving
            .map(|column| Convergence::of(&column.chains))
            .collect();
        let sizes = figures.iter().map(|figures| figures.least_ess().max(0.0));
        Self {
            ess: sizes.reduce(f64::min).unwrap_or(0.0),
            chains_agree: figures.iter().all(|figures| figures.rhat <= MAX_RHAT),
        }
    }

    pub fn is_converged(self) -> bool {
        self.chains_agree && self.ess >= MIN_ESS
    }
}

/// For each scalar, the estimate and the Monte Carlo error of each of the [`STATISTICS`].
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Answer(BTreeMap<String, [(f64, f64); 4]>);

impl Answer {
    /// Scalars that are constant, or whose errors are undefined, are left out.
    pub fn of(columns: &[Column]) -> Self {
        let describe = |column: &Column| {
            let draws = Draws::new(&column.chains).ok()?;
            let (low, high) = (draws.quantile(0.05).ok()?, draws.quantile(0.95).ok()?);
            let estimates = [draws.mean(), low, draws.median(), high];
            let pairs = estimates.map(|Estimate { estimate, mcse }| (estimate, mcse));
            let defined = pairs
                .iter()
                .all(|(value, error)| (value + error).is_finite());
            defined.then(|| (column.name.clone(), pairs))
        };
        let moving = columns.par_iter().filter(|column| !column.is_constant());
        Self(moving.filter_map(describe).collect())
    }

    pub fn names(&self) -> Vec<String> {
        self.0.keys().cloned().collect()
    }

    /// The worst disagreement with `truth`, if it is too large for chance. Having nothing in common
    /// is one too, so that the check cannot pass by comparing nothing.
    pub fn disagreement(&self, truth: &Self) -> Option<String> {
        let shared =
            (self.0.iter()).filter_map(|(name, ours)| Some((name, ours, truth.0.get(name)?)));
        let comparisons = shared.flat_map(|(name, ours, theirs)| {
            (0..STATISTICS.len()).map(move |index| {
                let ((ours, our_error), (theirs, their_error)) = (ours[index], theirs[index]);
                let errors = (ours - theirs).abs() / our_error.hypot(their_error);
                (errors.max(0.0), STATISTICS[index], name, ours, theirs)
            })
        });
        let Some(worst) = comparisons.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Some("no variable could be compared".into());
        };
        let (errors, statistic, name, ours, theirs) = worst;
        (errors > MAX_ERRORS).then(|| {
            format!("the {statistic} of `{name}` is {ours:.4e} against {theirs:.4e}, {errors:.0} errors apart")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four chains of independent draws, uniform on an interval about `centre`.
    fn uniform(name: &str, seed: u64, centre: f64, width: f64) -> Column {
        let chain = |chain| {
            let draws = crate::costs::point(1000, 4 * seed + chain);
            draws.iter().map(|draw| centre + width * draw).collect()
        };
        Column {
            name: name.into(),
            chains: (0..4).map(chain).collect(),
        }
    }

    #[test]
    fn a_shift_or_a_wrong_spread_is_a_wrong_answer_and_another_seed_is_not() {
        let truth = Answer::of(&[uniform("a", 0, 0.0, 1.0)]);
        let judge = |column| Answer::of(&[column]).disagreement(&truth);
        assert_eq!(judge(uniform("a", 1, 0.0, 1.0)), None);
        assert!(judge(uniform("a", 1, 0.1, 1.0)).is_some());
        assert!(
            judge(uniform("a", 1, 0.0, 0.8))
                .unwrap()
                .contains("% quantile of `a`")
        );
        assert!(judge(uniform("b", 1, 0.0, 1.0)).is_some());
    }

    #[test]
    fn constants_are_left_out_but_a_sampler_that_never_moves_scores_nothing() {
        let constant = || uniform("one", 0, 1.0, 0.0);
        assert!(Mixing::of(&[constant(), uniform("a", 0, 0.0, 1.0)]).is_converged());
        assert_eq!(Mixing::of(&[constant()]).ess, 0.0);
    }
}
