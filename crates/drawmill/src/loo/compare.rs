//! Several models of the same observations, ranked by how well they predict them.

use drawmill_diagnostics::Estimate;
use serde::Serialize;

use super::{Loo, total};
use crate::Error;

/// Models in order of their leave-one-out estimates, the best first.
#[derive(Clone, Debug, Serialize)]
pub struct LooComparison {
    /// The models.
    pub models: Vec<LooRank>,
    /// Whether their observed values were found equal. Of a `log_lik` that its model does not confirm, only the
    /// length is known.
    pub values_checked: bool,
    /// Whether every model's estimate is.
    pub trustworthy: bool,
}

/// One model beside the best.
#[derive(Clone, Debug, Serialize)]
pub struct LooRank {
    /// The model's name.
    pub name: String,
    /// Its elpd less the best model's. The Monte Carlo error takes the two fits to be independent.
    pub elpd_diff: Estimate,
    /// The standard error of that difference, from the differences at each observation.
    pub se_diff: f64,
    /// Its own result.
    #[serde(flatten)]
    pub loo: Loo,
}

impl LooComparison {
    /// Ranks named results of [`Posterior::loo`](crate::Posterior::loo).
    ///
    /// # Errors
    ///
    /// There are fewer than two, or they are not of the same observations in the same order, or only
    /// some weight them.
    pub fn new<N: Into<String>>(models: impl IntoIterator<Item = (N, Loo)>) -> Result<Self, Error> {
        let named = models.into_iter().map(|(name, loo)| (name.into(), loo));
        let mut models: Vec<(String, Loo)> = named.collect();
        if models.len() < 2 {
            return Err(Error::Setting(
                "a comparison takes two models or more".into(),
            ));
        }
        let has_values = |(_, loo): &&(String, Loo)| loo.values.is_some();
        let reference = models.iter().find(has_values).unwrap_or(&models[0]);
        models
            .iter()
            .try_for_each(|model| check_same(reference, model))?;
        let with = |weighted| {
            models
                .iter()
                .find(|(_, loo)| loo.is_weighted == Some(weighted))
        };
        if let Some(((weighted, _), (plain, _))) = with(true).zip(with(false)) {
            return Err(Error::CannotLeaveOut(format!(
                "`{weighted}` weights its observations and `{plain}` does not, so their sums are not on \
                 one scale; give both the same weights"
            )));
        }

        models.sort_by(|(_, a), (_, b)| b.elpd.estimate.total_cmp(&a.elpd.estimate));
        let best = models[0].1.clone();
        let rank = |(place, (name, loo)): (usize, (String, Loo))| {
            let pairs = loo.pointwise.iter().zip(&best.pointwise);
            let (estimate, se_diff) = total(pairs.map(|(a, b)| a.elpd.estimate - b.elpd.estimate));
            let mcse = if place == 0 {
                0.0
            } else {
                libm::hypot(loo.elpd.mcse, best.elpd.mcse)
            };
            LooRank {
                name,
                elpd_diff: Estimate { estimate, mcse },
                se_diff,
                loo,
            }
        };
        Ok(Self {
            values_checked: models.iter().all(|(_, loo)| loo.values.is_some()),
            trustworthy: models.iter().all(|(_, loo)| loo.trustworthy),
            models: models.into_iter().enumerate().map(rank).collect(),
        })
    }
}

fn check_same((name, loo): &(String, Loo), (other, own): &(String, Loo)) -> Result<(), Error> {
    let counts = (loo.pointwise.len(), own.pointwise.len());
    let difference = match (&loo.values, &own.values) {
        _ if counts.0 != counts.1 => format!("they have {} and {}", counts.0, counts.1),
        (Some(values), Some(others)) if values != others => {
            let same = values
                .iter()
                .zip(others)
                .take_while(|(a, b)| a == b)
                .count();
            match (
                loo.pointwise.get(same),
                values.len() == counts.0,
                others.get(same),
            ) {
                (Some(point), true, Some(value)) => {
                    format!(
                        "`{}` is {} in one and {value} in the other",
                        point.name, values[same]
                    )
                }
                _ => "their values differ".into(),
            }
        }
        _ => return Ok(()),
    };
    Err(Error::CannotLeaveOut(format!(
        "`{name}` and `{other}` are not of the same observations, for {difference}; fit both to the same \
         rows and on the same scale, as with `y ~ lognormal` in place of `log(y) ~ normal`"
    )))
}
