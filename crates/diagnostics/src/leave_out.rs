//! The density of one observation given all the others, from draws given them all (Vehtari, Gelman and Gabry, 2017).

use drawmill_math::vector::dot;

use crate::draws::{check_finite, range};
use crate::pareto::{Ratios, exponentials};
use crate::split::sum;
use crate::{Estimate, Undefined, relative_efficiency};

/// What Pareto-smoothed importance sampling makes of leaving one observation out.
#[derive(Clone, Debug, PartialEq)]
pub struct LeftOut {
    /// The log of its predictive density given the other observations.
    pub elpd: Estimate,
    /// How much greater the log of its predictive density is given all observations.
    pub p_loo: f64,
    /// The Pareto shape of the importance ratios, as in [`Smoothed`](crate::Smoothed).
    pub k: f64,
    /// The effective number of weighted draws.
    pub ess: f64,
    /// The relative efficiency of the draws of its likelihood.
    pub relative_efficiency: f64,
    /// For `elpd` and for `p_loo`, a series over the draws whose mean errs as the estimate does, to first order.
    /// All observations share the draws, so the error of a total is that of the mean of their summed series.
    pub influences: [Vec<f64>; 2],
}

/// Leaves out the observation that has this log likelihood at each draw of `chains` equal chains, end to end.
///
/// # Errors
///
/// There are no draws, they do not fill the chains equally, or a log likelihood is not finite.
pub fn leave_out(log_likelihood: &[f64], chains: usize) -> Result<LeftOut, Undefined> {
    let length = log_likelihood.len().checked_div(chains).unwrap_or(0);
    if length == 0 {
        return Err(Undefined::TooFewDraws);
    }
    if length * chains != log_likelihood.len() {
        return Err(Undefined::UnequalChains);
    }
    let mut by_chain = log_likelihood.chunks(length).enumerate();
    by_chain.try_for_each(|(chain, values)| check_finite(values, chain))?;

    let (draws, greatest) = (log_likelihood.len() as f64, range(log_likelihood).1);
    let likelihoods = exponentials(log_likelihood, greatest);
    let mean = sum(&likelihoods) / draws;
    let efficiency = relative_efficiency(&likelihoods.chunks(length).collect::<Vec<_>>());

    let log_ratios: Vec<f64> = log_likelihood.iter().map(|value| -value).collect();
    let ratios = Ratios::smoothed(&log_ratios, efficiency);
    let (mut products, log_product_unit) = products(&ratios, log_likelihood);
    let (total_product, total_ratio) = (sum(&products), sum(&ratios.values));
    let elpd = log_product_unit + libm::log(total_product / total_ratio) - ratios.log_unit;

    let (per_product, per_ratio) = (draws / total_product, draws / total_ratio);
    for (product, ratio) in products.iter_mut().zip(&ratios.values) {
        *product = *product * per_product - ratio * per_ratio;
    }
    let influence = products;
    let relative_variance = dot(&influence, &influence) / (draws * draws * efficiency);
    let of_p_loo = likelihoods.iter().zip(&influence);
    let of_p_loo = of_p_loo.map(|(likelihood, of_elpd)| likelihood / mean - 1.0 - of_elpd);
    Ok(LeftOut {
        elpd: Estimate {
            estimate: elpd,
            // The variance of the logarithm of a log-normal estimate.
            mcse: libm::log1p(relative_variance).sqrt(),
        },
        p_loo: greatest + libm::log(mean) - elpd,
        k: ratios.k,
        ess: efficiency * total_ratio * total_ratio / dot(&ratios.values, &ratios.values),
        relative_efficiency: efficiency,
        influences: {
            let of_p_loo = of_p_loo.collect();
            [influence, of_p_loo]
        },
    })
}

/// Each draw's ratio times its likelihood, and the logarithm of their unit. It is 1 wherever the ratio is still the
/// likelihood's reciprocal, however far either is out of the range of a double.
fn products(ratios: &Ratios, log_likelihood: &[f64]) -> (Vec<f64>, f64) {
    let log_product =
        |&draw: &usize| libm::log(ratios.values[draw]) + (ratios.log_unit + log_likelihood[draw]);
    let log_products: Vec<f64> = ratios.replaced.iter().map(log_product).collect();
    let log_unit = log_products.iter().copied().fold(0.0, f64::max);
    let mut products = vec![libm::exp(-log_unit); log_likelihood.len()];
    for (&draw, product) in ratios
        .replaced
        .iter()
        .zip(exponentials(&log_products, log_unit))
    {
        products[draw] = product;
    }
    (products, log_unit)
}
