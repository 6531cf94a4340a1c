//! From values of the parameters to free coordinates.

use super::{Layout, Model, ModelError, Parameter};
use crate::{Expr, evaluate};

impl Model {
    /// The free coordinates at which each parameter has the value that `given` returns for it, with
    /// the first index fastest. The coordinates of a parameter with no value are `None`.
    ///
    /// # Errors
    ///
    /// A value has the wrong length, is not strictly inside its constraint, or has a bound that
    /// depends on a parameter with no value.
    pub fn unconstrain(
        &self,
        mut given: impl FnMut(&Layout) -> Option<Vec<f64>>,
    ) -> Result<Vec<Option<f64>>, ModelError> {
        let mut known: Vec<(&Expr, Vec<f64>)> = Vec::new();
        let mut position = Vec::new();
        for parameter in &self.parts().parameters {
            let Some(values) = given(&parameter.layout) else {
                position.resize(position.len() + parameter.free.len(), None);
                continue;
            };
            let free = free_coordinates(parameter, &values, &known).map_err(|cause| {
                ModelError::Value {
                    name: parameter.layout.name.clone(),
                    cause,
                }
            })?;
            position.extend(free.iter().copied().map(Some));
            known.push((&parameter.free, free));
        }
        Ok(position)
    }
}

fn free_coordinates(
    parameter: &Parameter,
    values: &[f64],
    known: &[(&Expr, Vec<f64>)],
) -> Result<Vec<f64>, String> {
    let len = parameter.layout.len();
    if values.len() != len {
        return Err(format!(
            "has {} entries, but the parameter has {len}",
            values.len()
        ));
    }
    let mut stored = vec![0.0; len];
    for (place, &value) in parameter.layout.storage_order().into_iter().zip(values) {
        stored[place] = value;
    }
    let free = parameter.unconstrain(&stored.into());
    if let Some(error) = free.error() {
        return Err(format!("is not allowed: {error}"));
    }
    let bindings: Vec<(&Expr, &[f64])> = known
        .iter()
        .map(|(free, values)| (*free, &values[..]))
        .collect();
    let free = evaluate(&[free], &bindings)
        .map_err(|_| "has a bound that depends on another parameter, so give that one too")?
        .concat();
    if free.iter().all(|coordinate| coordinate.is_finite()) {
        Ok(free)
    } else {
        Err("must be finite and strictly inside its constraint".into())
    }
}
