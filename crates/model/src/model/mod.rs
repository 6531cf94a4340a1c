//! A whole model: its parameters, its terms, and the programs compiled from them.

mod compiled;
mod error;
mod failure;
mod halt;
mod layout;
mod linear;
mod observation;
mod parameter;
mod parts;
mod pointwise;
mod prior_marks;
mod split;
mod unconstrain;

use std::fmt;
use std::sync::{Arc, OnceLock};

use drawmill_math::lanes::Instructions;
use rustc_hash::FxHashSet;

pub use compiled::{Constrainer, ModelDensity};
pub use error::ModelError;
pub use halt::Halt;
pub use layout::{Layout, indexed};
pub use observation::{Claims, Observation, Observe, Outcome, Reading};
pub use parameter::Parameter;
pub use parts::{
    Caveat, Derived, Explain, FindDensities, Generate, Itemize, Parts, Role, Statement, Term,
    TermKind,
};
pub use pointwise::{Ledger, Observed, Pointwise};
pub use prior_marks::PriorMarks;
pub use split::Split;

use crate::{Executor, Expr, ExprError, Program, optimize, value_and_gradient};

/// A Bayesian model, ready to sample. A clone shares the original.
#[derive(Clone)]
pub struct Model(Arc<Inner>);

struct Inner {
    parts: Parts,
    /// Each parameter's free coordinates.
    inputs: Vec<Expr>,
    log_density: Expr,
    with_gradient: Arc<Program>,
    /// Only Metropolis needs the value alone.
    without_gradient: OnceLock<Arc<Program>>,
    draw: Arc<Program>,
    is_linear: OnceLock<bool>,
    prior_terms: OnceLock<Result<Vec<Term>, ModelError>>,
}

impl Model {
    /// Differentiates and compiles a model.
    ///
    /// # Errors
    ///
    /// Two quantities share a name, or a part holds an error.
    pub fn new(parts: Parts) -> Result<Self, ModelError> {
        check(&parts)?;
        let inputs = parts.free();
        let jacobians = parts
            .parameters
            .iter()
            .map(|parameter| &parameter.log_jacobian);
        let terms = parts.terms.iter().map(|term| &term.log_density);
        let log_density = total(jacobians.chain(terms).map(Expr::sum).collect());

        let compile = |place: &str, outputs: &[Expr]| match Program::compile(&inputs, outputs) {
            Ok(program) => Ok(Arc::new(program)),
            Err(cause) => Err(ModelError::Statement {
                place: place.into(),
                cause,
            }),
        };
        let outputs = value_and_gradient(&log_density, &inputs);
        let with_gradient = compile("the log density", &outputs)?;
        let in_draw_order =
            |(layout, value): (&Layout, &Expr)| value.gather(&layout.storage_order());
        let draw = compile(
            "the derived quantities",
            &quantities(&parts).map(in_draw_order).collect::<Vec<_>>(),
        )?;
        let without_gradient = OnceLock::new();
        Ok(Self(Arc::new(Inner {
            parts,
            inputs,
            log_density,
            with_gradient,
            without_gradient,
            draw,
            is_linear: OnceLock::new(),
            prior_terms: OnceLock::new(),
        })))
    }

    /// What the model was made from.
    pub fn parts(&self) -> &Parts {
        &self.0.parts
    }

    /// The model with the same parameters and derived quantities, other `terms`, and no generated
    /// quantities.
    ///
    /// # Errors
    ///
    /// A term holds an error.
    pub fn with_terms(&self, terms: Vec<Term>) -> Result<Self, ModelError> {
        Self::new(Parts {
            parameters: self.parts().parameters.clone(),
            derived: self.parts().derived.clone(),
            terms,
            halt: self.parts().halt.clone(),
            caveats: self.parts().caveats.clone(),
            ..Parts::default()
        })
    }

    /// Compiles functions of the free coordinates. The executor gives them end to end.
    ///
    /// # Errors
    ///
    /// An output holds an error, or depends on an unknown that is not this model's.
    pub fn compile(&self, outputs: &[Expr]) -> Result<Executor, ModelError> {
        let outputs = optimize(&Expr::concat(outputs.iter().cloned()));
        match Program::compile(&self.0.inputs, &[outputs]) {
            Ok(program) => Ok(Executor::new(Arc::new(program))),
            Err(cause) => Err(ModelError::Statement {
                place: "a function of the parameters".into(),
                cause,
            }),
        }
    }

    /// The log Jacobian of the map from the free coordinates to the parameters.
    pub fn log_jacobian(&self) -> Expr {
        let parameters = self.parts().parameters.iter();
        total(parameters.map(|it| it.log_jacobian.sum()).collect())
    }

    /// The number of free coordinates.
    pub fn dimension(&self) -> usize {
        self.0.inputs.iter().map(Expr::len).sum()
    }

    /// The parameters, the derived quantities and the generated ones, in the order of a draw.
    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        let generated = self
            .parts()
            .generated
            .iter()
            .flat_map(|generated| generated.layouts());
        quantities(self.parts())
            .map(|(layout, _)| layout)
            .chain(generated)
    }

    /// The log density of the free coordinates, with its Jacobian and every constant.
    pub fn density(&self) -> ModelDensity {
        self.density_on(Instructions::best())
    }

    /// The same on the given vector instructions, which change its speed and nothing else.
    pub fn density_on(&self, instructions: Instructions) -> ModelDensity {
        ModelDensity::new(self, instructions)
    }

    /// Roughly how many scalar operations one gradient takes.
    pub fn gradient_cost(&self) -> usize {
        self.0.with_gradient.cost()
    }

    /// The map from free coordinates to draws.
    pub fn constrainer(&self) -> Constrainer {
        Constrainer::new(self)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Model ")?;
        formatter
            .debug_map()
            .entries(self.layouts().map(|layout| (&layout.name, &layout.shape)))
            .finish()
    }
}

/// Adds by halves, so that the additions overlap in the processor and round less.
fn total(mut terms: Vec<Expr>) -> Expr {
    let constant: f64 = terms.iter().filter_map(Expr::value).sum();
    terms.retain(|term| !term.is_constant());
    while terms.len() > 1 {
        terms = terms
            .chunks(2)
            .map(|pair| pair.iter().cloned().sum())
            .collect();
    }
    terms.pop().unwrap_or_default() + constant
}

fn quantities(parts: &Parts) -> impl Iterator<Item = (&Layout, &Expr)> {
    let parameters = parts
        .parameters
        .iter()
        .map(|parameter| (&parameter.layout, &parameter.value));
    parameters.chain(
        parts
            .derived
            .iter()
            .map(|derived| (&derived.layout, &derived.value)),
    )
}

fn check(parts: &Parts) -> Result<(), ModelError> {
    let mut names = FxHashSet::default();
    for (layout, value) in quantities(parts) {
        if !names.insert(&layout.name) {
            return Err(ModelError::Name {
                name: layout.name.clone(),
                cause: "is used twice",
            });
        }
        let wrong_len = ExprError::Lengths {
            left: layout.len(),
            right: value.len(),
        };
        let cause = value
            .error()
            .cloned()
            .or((layout.len() != value.len()).then_some(wrong_len));
        if let Some(cause) = cause {
            return Err(ModelError::Statement {
                place: format!("`{}`", layout.name),
                cause,
            });
        }
    }
    match parts
        .terms
        .iter()
        .find_map(|term| Some((term, term.log_density.error()?)))
    {
        Some((term, cause)) => Err(ModelError::Statement {
            place: term.label.to_string(),
            cause: cause.clone(),
        }),
        None => Ok(()),
    }
}
