//! A model's compiled programs, with the memory that one thread needs to run them.

use std::sync::Arc;

use drawmill_math::lanes::Instructions;

use super::Model;
use crate::{Constraint, Executor, Expr, Generator, LogDensity, Program, optimize};

/// The log density of a [`Model`] in its free coordinates. No evaluation but the first allocates.
#[derive(Clone)]
pub struct ModelDensity {
    model: Model,
    with_gradient: Executor,
    without_gradient: Option<Executor>,
}

impl ModelDensity {
    pub(super) fn new(model: &Model, instructions: Instructions) -> Self {
        let with_gradient = Executor::on(model.0.with_gradient.clone(), instructions);
        Self {
            model: model.clone(),
            with_gradient,
            without_gradient: None,
        }
    }
}

impl LogDensity for ModelDensity {
    fn dimension(&self) -> usize {
        self.model.dimension()
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        let model = &self.model.0;
        let executor = self.without_gradient.get_or_insert_with(|| {
            let program = model.without_gradient.get_or_init(|| {
                // The larger program has the same first output.
                Program::compile(&model.inputs, &[optimize(&model.log_density)])
                    .map_or_else(|_| model.with_gradient.clone(), Arc::new)
            });
            Executor::on(program.clone(), self.with_gradient.instructions())
        });
        executor.run(position)[0]
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let outputs = self.with_gradient.run(position);
        gradient.copy_from_slice(&outputs[1..]);
        Some(outputs[0])
    }

    fn has_one_mode(&self) -> bool {
        self.model.is_generalised_linear()
    }

    fn coordinate_name(&self, index: usize) -> String {
        match self.model.parts().owner(index) {
            Some((own, place)) if own.free.len() == own.layout.len() => {
                own.layout.stored_name(place)
            }
            Some((own, _)) => own.layout.name.clone(),
            None => String::new(),
        }
    }

    fn coordinate_end(&self, index: usize, limit: f64) -> Option<f64> {
        let (parameter, place) = self.model.parts().owner(index)?;
        let at = |bound: &Expr| bound.values().map(|all| all[place % all.len()]);
        match &parameter.constraint {
            Constraint::Real | Constraint::Affine { .. } => Some(limit),
            // With an upper bound alone, the coordinate is the logarithm of the distance below it.
            Constraint::Bounded { lower, upper } => {
                let (lower, upper) = (at(lower)?, at(upper)?);
                let is_reversed = lower.is_infinite() && upper.is_finite();
                Some(if (limit > 0.0) == is_reversed {
                    lower
                } else {
                    upper
                })
            }
            _ => None,
        }
    }

    fn explain_failure(&mut self, position: &[f64]) -> Option<String> {
        self.model.explain_failure(position)
    }
}

/// Turns free coordinates into draws of all of a [`Model`]'s quantities.
#[derive(Clone)]
pub struct Constrainer {
    model: Model,
    executor: Executor,
}

impl Constrainer {
    pub(super) fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            executor: Executor::new(model.0.draw.clone()),
        }
    }

    /// The parameters and the derived quantities at `position`, each with its first index fastest.
    pub fn constrain(&mut self, position: &[f64]) -> &[f64] {
        self.executor.run(position)
    }

    /// Fills `draw` with those, and then with the generated quantities.
    ///
    /// # Errors
    ///
    /// Why the generated quantities failed. They are then NaN.
    pub fn draw(
        &mut self,
        position: &[f64],
        generator: &mut Generator,
        draw: &mut [f64],
    ) -> Result<(), String> {
        let values = self.executor.run(position);
        let (known, rest) = draw.split_at_mut(values.len());
        known.copy_from_slice(values);
        match &self.model.parts().generated {
            Some(generated) => generated
                .generate(known, generator, rest)
                .inspect_err(|_| rest.fill(f64::NAN)),
            None => Ok(()),
        }
    }
}
