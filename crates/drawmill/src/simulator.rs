//! Random values of the left sides of statements.

use std::sync::Arc;

use drawmill_model::{Distribution, Executor, Expr, ExprError, Generator, Model, Statement};

use crate::Error;

/// Draws the variates of some statements at any point of a model. Each thread needs a clone.
#[derive(Clone)]
pub(crate) struct Simulator {
    statements: Arc<[Prepared]>,
    /// Gives the arguments that are not constant, end to end.
    arguments: Executor,
}

struct Prepared {
    distribution: Arc<dyn Distribution>,
    arguments: Vec<Expr>,
    len: usize,
}

/// The first statement that could not be drawn from, counted from zero, and why.
pub(crate) type Failure = (usize, ExprError);

impl Simulator {
    pub fn new<'a>(
        model: &Model,
        statements: impl IntoIterator<Item = &'a Statement>,
    ) -> Result<Self, Error> {
        let prepare = |statement: &Statement| Prepared {
            distribution: statement.distribution.clone(),
            arguments: statement.distribution.arguments(),
            len: statement.variate.len(),
        };
        let statements: Arc<[Prepared]> = statements.into_iter().map(prepare).collect();
        let arguments = statements.iter().flat_map(|it| &it.arguments);
        let varying: Vec<Expr> = arguments.filter(|it| !it.is_constant()).cloned().collect();
        Ok(Self {
            arguments: model.compile(&varying)?,
            statements,
        })
    }

    /// Fills `variates` with those of all statements, end to end. One that fails is NaN.
    pub fn draw(
        &mut self,
        position: &[f64],
        generator: &mut Generator,
        mut variates: &mut [f64],
    ) -> Result<(), Failure> {
        let mut computed = self.arguments.run(position);
        let (mut arguments, mut failure) = (Vec::new(), None);
        for (index, statement) in self.statements.iter().enumerate() {
            arguments.clear();
            arguments.extend(statement.arguments.iter().map(|argument| {
                let own = || computed.split_off(..argument.len());
                argument.values().or_else(own).unwrap_or_default()
            }));
            let variate = variates.split_off_mut(..statement.len).unwrap_or_default();
            if let Err(error) = statement.distribution.draw(&arguments, generator, variate) {
                variate.fill(f64::NAN);
                failure.get_or_insert((index, error));
            }
        }
        failure.map_or(Ok(()), Err)
    }
}
