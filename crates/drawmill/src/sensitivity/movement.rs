//! One scalar's posterior under each of several priors, and how far it moves between them.

use std::collections::HashMap;

use drawmill_diagnostics::Estimate;
use serde::Serialize;

use super::{Quantity, UnderPrior, pile};

/// One scalar's posterior under one prior.
#[derive(Clone, Debug, Serialize)]
pub struct Marginal {
    /// Its name, such as `effect[2]`.
    pub name: String,
    /// Its name by the data's labels, such as `effect[Oslo]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The mean.
    pub mean: Estimate,
    /// The standard deviation.
    pub sd: Estimate,
    /// The ends of the equal-tailed interval.
    pub interval: [Estimate; 2],
    /// The end that the draws pile up on, and its side.
    #[serde(skip)]
    pub(super) pile: Option<(f64, f64)>,
}

/// The most that one scalar's posterior differs between any two priors.
#[derive(Clone, Debug, Serialize)]
pub struct Movement {
    /// Its name.
    pub name: String,
    /// The greatest mean less the least, in the root mean square of those two standard deviations.
    pub shift: Estimate,
    /// The priors with the least mean and with the greatest.
    pub between: [String; 2],
    /// The greatest standard deviation over the least.
    pub sd_ratio: Estimate,
}

impl Marginal {
    pub(super) fn new(Quantity { name, label, draws }: Quantity, level: f64) -> Option<Self> {
        let end = |side: f64| draws.quantile(0.5 + side * level / 2.0).ok();
        Some(Self {
            name,
            label,
            mean: draws.mean(),
            sd: draws.sd(),
            interval: [end(-1.0)?, end(1.0)?],
            pile: pile(&draws),
        })
    }
}

/// One scalar under each prior that has it.
pub(super) type Row<'a> = Vec<(&'a UnderPrior, &'a Marginal)>;

/// Every scalar, in the order of first appearance.
pub(super) fn rows(priors: &[UnderPrior]) -> Vec<Row<'_>> {
    let (mut rows, mut places) = (Vec::<Row>::new(), HashMap::new());
    for prior in priors {
        for marginal in &prior.variables {
            let place = *places.entry(&marginal.name).or_insert(rows.len());
            rows.resize_with(rows.len().max(place + 1), Vec::new);
            rows[place].push((prior, marginal));
        }
    }
    rows
}

/// The scalars that several priors share, the furthest moved first.
pub(super) fn movements(priors: &[UnderPrior]) -> Vec<Movement> {
    let shared = rows(priors).into_iter().filter(|row| row.len() > 1);
    let mut movements: Vec<Movement> = shared.map(movement).collect();
    movements.sort_by(|a, b| b.shift.estimate.total_cmp(&a.shift.estimate));
    movements
}

fn movement(mut row: Row) -> Movement {
    row.sort_by(|a, b| a.1.sd.estimate.total_cmp(&b.1.sd.estimate));
    let (narrow, wide) = (row[0].1.sd, row[row.len() - 1].1.sd);
    let ratio = wide.estimate / narrow.estimate;
    row.sort_by(|a, b| a.1.mean.estimate.total_cmp(&b.1.mean.estimate));
    let ((low_prior, low), (high_prior, high)) = (row[0], row[row.len() - 1]);
    let sd = libm::hypot(low.sd.estimate, high.sd.estimate) / std::f64::consts::SQRT_2;
    let shift = (high.mean.estimate - low.mean.estimate) / sd;
    let [of_means, of_sds] = [(low.mean, high.mean), (low.sd, high.sd)]
        .map(|(low, high)| libm::hypot(low.mcse, high.mcse) / sd);
    Movement {
        name: low.name.clone(),
        shift: Estimate {
            estimate: shift,
            mcse: libm::hypot(of_means, shift * of_sds / 2.0),
        },
        between: [low_prior, high_prior].map(|prior| prior.name.clone()),
        sd_ratio: Estimate {
            estimate: ratio,
            mcse: ratio * libm::hypot(narrow.mcse / narrow.estimate, wide.mcse / wide.estimate),
        },
    }
}
