//! Values of a model's parameters that come from a file, to start at or to evaluate.

use drawmill_formats::{BoundData, Data, Declaration, Extent, Kind};
use drawmill_model::{Layout, LogDensity, Model, ModelError};
use serde::Serialize;

use crate::Error;

/// Values on the declared scale for some or all of a model's parameters.
#[derive(Clone, Debug)]
pub struct Point {
    model: Model,
    /// Each parameter's value, with the first index fastest.
    values: Vec<Option<Vec<f64>>>,
}

/// A log density and its gradient at one point.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evaluation {
    /// The log density of the free coordinates, with its Jacobian and every constant.
    pub log_density: f64,
    /// Its gradient in those coordinates.
    pub gradient: Vec<f64>,
    /// Why some of these numbers are not finite.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl Point {
    /// Takes from `data` the parameters that it names, and checks their shapes.
    pub fn new(model: &Model, data: &Data) -> Result<Self, Error> {
        let declare = |layout: &Layout| {
            let sizes = vec![Extent::Other; layout.shape.len()];
            Declaration::new(&layout.name, Kind::Real, sizes)
        };
        let bound = data.bind(&layouts(model).map(declare).collect::<Vec<_>>())?;
        // Data that names no parameter at all is a slip, and `value` reports it.
        let is_partial = layouts(model).any(|layout| bound.contains(&layout.name));
        let values = layouts(model).map(|layout| {
            let is_left_out = is_partial && !layout.is_empty() && !bound.contains(&layout.name);
            (!is_left_out).then(|| value(&bound, layout)).transpose()
        });
        Ok(Self {
            model: model.clone(),
            values: values.collect::<Result<_, _>>()?,
        })
    }

    /// The names of the parameters that have no value.
    pub fn absent(&self) -> impl Iterator<Item = &str> {
        let parameters = layouts(&self.model).zip(&self.values);
        parameters.filter_map(|(layout, value)| value.is_none().then_some(&*layout.name))
    }

    /// The free coordinates, as [`Sampling::start`](crate::Sampling::start) takes them.
    pub fn position(&self) -> Result<Vec<Option<f64>>, Error> {
        let mut values = self.values.iter().cloned();
        Ok(self.model.unconstrain(|_| values.next().flatten())?)
    }

    /// The log density and its gradient. Every parameter must have a value.
    pub fn evaluate(&self) -> Result<Evaluation, Error> {
        if let Some(name) = self.absent().next() {
            let cause = "is missing, and the density needs every parameter".to_owned();
            let name = name.to_owned();
            return Err(ModelError::Value { name, cause }.into());
        }
        let position: Vec<f64> = self.position()?.into_iter().flatten().collect();
        let (mut density, mut gradient) = (self.model.density(), vec![0.0; position.len()]);
        let log_density = density.log_density_and_gradient(&position, &mut gradient);
        let log_density = log_density.unwrap_or(f64::NAN);
        let is_finite = log_density.is_finite() && gradient.iter().all(|slope| slope.is_finite());
        Ok(Evaluation {
            log_density,
            gradient,
            failure: (!is_finite)
                .then(|| density.explain_failure(&position))
                .flatten(),
        })
    }
}

fn layouts(model: &Model) -> impl Iterator<Item = &Layout> {
    model
        .parts()
        .parameters
        .iter()
        .map(|parameter| &parameter.layout)
}

/// Files have the last index fastest, and models take the first fastest.
fn value(bound: &BoundData, layout: &Layout) -> Result<Vec<f64>, Error> {
    let values = bound.get(&layout.name, &layout.shape)?;
    let entries = 0..layout.len();
    Ok(entries
        .map(|entry| values[layout.place_in_file(entry)])
        .collect())
}
