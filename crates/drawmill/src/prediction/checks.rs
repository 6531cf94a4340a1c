//! The observed data beside their replicates.

use drawmill_diagnostics::Draws;
use drawmill_formats::{Chain, Kind, Variable};
use rayon::prelude::*;

use super::{Overlay, Prediction, PredictiveCheck, StatisticCheck};
use crate::Error;

/// A statistic is remarked on if fewer replicates than this lie beyond it. With six statistics, data
/// that did come from the model get a remark less than once in ten.
const EXTREME_TAIL: f64 = 0.005;

/// Replicates are gathered this many at a time, so that each column gives whole cache lines.
const BATCH: usize = 8;

/// A function of all entries of an outcome.
type Statistic<'a> = &'a (dyn Fn(&[f64]) -> f64 + Sync);

/// The usual statistics, each with what it means if the data's is too low, and if too high.
#[rustfmt::skip]
const STATISTICS: [(&str, Statistic, [&str; 2]); 6] = [
    ("mean", &mean, ["the model predicts too high", "the model predicts too low"]),
    ("sd", &|it| moment(it, 2).sqrt() * (it.len() as f64 / (it.len() as f64 - 1.0)).sqrt(),
        ["the data vary less than the model expects", "the data vary more than the model allows"]),
    ("min", &|it| it.iter().copied().fold(f64::INFINITY, f64::min),
        ["the data have low outliers or a longer lower tail", "the model predicts values below any in the data"]),
    ("max", &|it| it.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        ["the model predicts values above any in the data", "the data have high outliers or a longer upper tail"]),
    ("skew", &skew, ["the data lean more to the left than the model", "the data lean more to the right than the model"]),
    (ZEROS, &|it| it.iter().filter(|&&value| value == 0.0).count() as f64 / it.len() as f64,
        ["the data have fewer zeros than the model expects", "the data have more zeros than the model allows"]),
];
const ZEROS: &str = "share of zeros";

/// The entries of one outcome that were observed.
pub(super) struct Compared<'a> {
    variable: &'a Variable,
    pub chains: &'a [Chain<'static>],
    pub columns: Vec<usize>,
    pub observed: Vec<f64>,
}

impl Prediction {
    /// The usual checks of each outcome that has observed values, with intervals that hold `level`.
    /// An outcome with a failed draw is left out.
    ///
    /// # Errors
    ///
    /// The level is not between 0 and 1.
    pub fn checks(&self, level: f64) -> Result<Vec<PredictiveCheck>, Error> {
        drawmill_diagnostics::summarize(&[], &[], level)?;
        let checks = self.compared().map(|it| it.check(level, self.is_prior));
        Ok(checks.flatten().collect())
    }

    /// Compares any `statistic` of the entries of `outcome` between the data and the replicates.
    ///
    /// # Errors
    ///
    /// No such outcome was observed, or the statistic is not finite in some replicate.
    pub fn check(
        &self,
        outcome: &str,
        statistic: impl Fn(&[f64]) -> f64 + Sync,
    ) -> Result<StatisticCheck, Error> {
        let Some(compared) = self.compared().find(|it| it.variable.name == outcome) else {
            let known = self
                .compared()
                .map(|it| (&*it.variable.name, &*it.variable.shape));
            return Err(Error::unknown(outcome, known));
        };
        let (observed, values) = (
            statistic(&compared.observed),
            compared.replicated(&[&statistic]),
        );
        let words = "the model does not reproduce it";
        compare("statistic", observed, &values[0], 0.95, [words; 2])
    }

    /// Each observed outcome with up to `replicates` evenly spaced draws of it.
    pub fn overlays(&self, replicates: usize) -> Vec<Overlay> {
        let (chains, draws) = (&self.table().chains, self.table().draws());
        let (all, count) = (chains.len() * draws, replicates.min(chains.len() * draws));
        let overlay = |compared: Compared| {
            let replicate = |index: usize| {
                let (place, columns) = (index * all / count, compared.columns.iter());
                columns
                    .map(|&it| chains[place / draws].columns[it][place % draws])
                    .collect()
            };
            Overlay {
                outcome: compared.variable.name.clone(),
                integer: compared.variable.kind == Kind::Int,
                replicates: (0..count).map(replicate).collect(),
                observed: compared.observed,
            }
        };
        self.compared().map(overlay).collect()
    }

    fn compared(&self) -> impl Iterator<Item = Compared<'_>> {
        self.table().layout().filter_map(|(first, variable)| {
            let columns =
                (first..first + variable.width()).filter(|&it| !self.observed[it].is_nan());
            let columns: Vec<usize> = columns.collect();
            (!columns.is_empty()).then(|| Compared {
                variable,
                chains: &self.table().chains,
                observed: columns.iter().map(|&it| self.observed[it]).collect(),
                columns,
            })
        })
    }
}

impl Compared<'_> {
    fn check(&self, level: f64, is_prior: bool) -> Option<PredictiveCheck> {
        let is_whole = self.variable.kind == Kind::Int;
        let is_binary = is_whole && self.observed.iter().all(|&it| it == 0.0 || it == 1.0);
        let is_single = self.columns.len() == 1;
        // A real outcome has zeros of its own only where the model puts a point mass there.
        let first = self.chains[0].columns[self.columns[0]].iter();
        let can_be_zero = is_whole || first.copied().any(|it| it == 0.0);
        let suits =
            |name| name == "mean" || !(is_binary || is_single || (name == ZEROS && !can_be_zero));
        let suited: Vec<_> = STATISTICS.iter().filter(|it| suits(it.0)).collect();
        let values = self.replicated(&suited.iter().map(|it| it.1).collect::<Vec<_>>());
        let mut statistics = Vec::new();
        for (&&(name, statistic, words), values) in suited.iter().zip(&values) {
            let (name, observed) = (
                if is_single { "value" } else { name },
                statistic(&self.observed),
            );
            // The least of some counts may be 0 whatever the parameters are, and then says nothing.
            if values.iter().flatten().any(|&it| it != observed) {
                statistics.extend(compare(name, observed, values, level, words).ok());
            }
        }
        let levels = if level == 0.5 {
            vec![level]
        } else {
            vec![0.5, level]
        };
        let coverage = (!is_single).then(|| self.coverage(&levels, is_prior));
        (!values[0].iter().flatten().any(|it| it.is_nan())).then(|| PredictiveCheck {
            outcome: self.variable.name.clone(),
            level,
            statistics,
            coverage: coverage.unwrap_or_default(),
        })
    }

    /// For each statistic and each chain, its value in each replicate.
    fn replicated(&self, statistics: &[Statistic]) -> Vec<Vec<Vec<f64>>> {
        let width = self.columns.len();
        let of_chain = |chain: &Chain| {
            let (mut values, mut batch) = (vec![Vec::new(); statistics.len()], Vec::new());
            for first in (0..chain.draws()).step_by(BATCH) {
                let rows = BATCH.min(chain.draws() - first);
                batch.resize(rows * width, 0.0);
                for (entry, &column) in self.columns.iter().enumerate() {
                    let own = chain.columns[column][first..][..rows].iter().enumerate();
                    own.for_each(|(row, &value)| batch[row * width + entry] = value);
                }
                for (values, statistic) in values.iter_mut().zip(statistics) {
                    values.extend(batch.chunks(width).map(statistic));
                }
            }
            values
        };
        let by_chain: Vec<Vec<Vec<f64>>> = self.chains.par_iter().map(of_chain).collect();
        let of_statistic = |index: usize| {
            by_chain
                .iter()
                .map(|it: &Vec<Vec<f64>>| it[index].clone())
                .collect()
        };
        (0..statistics.len()).map(of_statistic).collect()
    }
}

fn compare(
    name: &str,
    observed: f64,
    chains: &[Vec<f64>],
    level: f64,
    [if_low, if_high]: [&str; 2],
) -> Result<StatisticCheck, Error> {
    let above = |&value: &f64| f64::from(value > observed) + f64::from(value == observed) / 2.0;
    let shares: Vec<Vec<f64>> = chains
        .iter()
        .map(|it| it.iter().map(above).collect())
        .collect();
    let tail = Draws::new(&shares)?.mean();
    let extreme = match tail.estimate {
        ..EXTREME_TAIL => Some(("above", if_high)),
        tail if tail > 1.0 - EXTREME_TAIL => Some(("below", if_low)),
        _ => None,
    };
    Ok(StatisticCheck {
        name: name.into(),
        observed,
        replicated: Draws::new(chains)?.interval(level)?,
        tail,
        finding: extreme.map(|(side, words)| {
            format!("The data's {name} is {side} that of nearly all replicates: {words}.")
        }),
    })
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The central moment of order 2 or 3.
pub(super) fn moment(values: &[f64], order: u8) -> f64 {
    let centre = mean(values);
    let power = |offset: f64| offset * offset * if order == 3 { offset } else { 1.0 };
    values
        .iter()
        .map(|value| power(value - centre))
        .sum::<f64>()
        / values.len() as f64
}

fn skew(values: &[f64]) -> f64 {
    match moment(values, 2) {
        0.0 => 0.0,
        variance => moment(values, 3) / (variance * variance.sqrt()),
    }
}
