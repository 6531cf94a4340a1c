//! The normal distribution at a maximum, whose covariance is the inverse of the information there.

use drawmill_math::dense::{cholesky, divide_by_lower_transposed};
use serde::Serialize;

use super::climb::Climber;
use super::{Located, Maximum, Outcome, place};
use crate::Error;

/// The matrix takes 200 MB at this many coordinates, and inverting it some ten seconds.
const MAX_COORDINATES: usize = 5000;
/// Derived quantities are left out if the derivatives of all variables would be more numbers than this.
const MAX_DERIVATIVES: usize = 1 << 24;

/// The normal approximation on the declared scale. A derived quantity is linearised at the centre.
#[derive(Clone, Debug, Serialize)]
pub struct NormalApproximation {
    /// The standard deviation of each of [`Maximum::variables`]. At an MLE it is the standard error.
    /// A model with very many derived quantities has NaN for those.
    pub sd: Vec<f64>,
    #[serde(skip)]
    pub(super) centre: Vec<Located>,
    /// How many of the variables are parameters.
    #[serde(skip)]
    pub(super) parameters: usize,
    /// Columns whose outer products add up to the covariance, each with `rows` entries.
    #[serde(skip)]
    factor: Vec<f64>,
    #[serde(skip)]
    rows: usize,
}

impl Maximum {
    /// The normal approximation here. It takes two gradients for each coordinate, and a dense matrix.
    ///
    /// # Errors
    ///
    /// The maximum is not a single smooth peak inside the support, or has over 5000 coordinates.
    pub fn normal(&self) -> Result<NormalApproximation, Error> {
        let refuse = |cause: &str| {
            let maximum = self.objective.maximum();
            Error::NoAnswer(format!(
                "the normal approximation does not apply at the {maximum}: {cause}"
            ))
        };
        let mut climber = self.summit.climber.clone();
        let (size, parameters) = (climber.holds.len(), self.summit.parameters);
        match self.outcome {
            Outcome::Interior if size <= MAX_COORDINATES => Ok(()),
            Outcome::Interior => Err(refuse("it is limited to 5000 coordinates")),
            Outcome::OnBound => Err(refuse("that lies on a bound")),
            Outcome::Corner => Err(refuse("there is no second derivative there")),
            _ => Err(refuse("there is no single peak")),
        }?;
        let mut information = (climber.information(&climber.free()))
            .ok_or_else(|| refuse("the density ends next to it"))?;
        if !cholesky(&mut information, size) || climber.scales.contains(&f64::INFINITY) {
            return Err(refuse("the information is singular there"));
        }
        let rows = match self.variables.len() {
            all if all * size <= MAX_DERIVATIVES => all,
            _ => parameters,
        };
        let mut factor = derivatives(&mut climber, rows);
        divide_by_lower_transposed(&mut factor, &information, size);
        let mut variances = vec![0.0; rows];
        for column in factor.chunks_exact(rows) {
            (variances.iter_mut().zip(column)).for_each(|(sum, entry)| *sum += entry * entry);
        }
        variances.resize(self.variables.len(), f64::NAN);
        Ok(NormalApproximation {
            sd: variances.into_iter().map(f64::sqrt).collect(),
            centre: self.variables.clone(),
            parameters,
            factor,
            rows,
        })
    }
}

impl NormalApproximation {
    /// The standard deviation of the scalar called `name`.
    pub fn sd(&self, name: &str) -> Result<f64, Error> {
        Ok(self.sd[place(&self.centre, name)?])
    }

    /// The covariance of two scalars.
    pub fn covariance(&self, first: &str, second: &str) -> Result<f64, Error> {
        let (first, second) = (place(&self.centre, first)?, place(&self.centre, second)?);
        let product = |column: &[f64]| Some(column.get(first)? * column.get(second)?);
        let products = self.factor.chunks_exact(self.rows).map(product);
        Ok(products.sum::<Option<f64>>().unwrap_or(f64::NAN))
    }
}

/// The derivatives of the first `rows` variables in each coordinate, per unit of that coordinate.
fn derivatives(climber: &mut Climber, rows: usize) -> Vec<f64> {
    let mut position = climber.here.position.clone();
    let mut derivatives = vec![0.0; rows * position.len()];
    for (at, column) in derivatives.chunks_exact_mut(rows).enumerate() {
        let (centre, spacing) = (position[at], climber.spacing(at));
        for side in [-1.0, 1.0] {
            position[at] = centre + side * spacing;
            let values = climber.surface.quantities(&position);
            (column.iter_mut().zip(values)).for_each(|(change, value)| *change += side * value);
        }
        position[at] = centre;
        let per_unit = climber.unit(at) / (2.0 * spacing);
        column.iter_mut().for_each(|change| *change *= per_unit);
    }
    derivatives
}
