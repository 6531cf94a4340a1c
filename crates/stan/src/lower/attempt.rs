//! Recording blocks as a graph, with the statements that have no such form set aside.

use std::sync::Arc;

use drawmill_model::Halt;
use rustc_hash::FxHashSet;

use super::dynamic::StatementId;
use super::limits::MAX_INTERPRETED_STATEMENTS;
use super::observe::Goal;
use super::prepare::declarations;
use super::{Evaluator, Unit, report};
use crate::check::tree::{Statement, StatementKind};
use crate::error::{Error, ErrorKind, Result};

/// One attempt at some blocks.
struct Attempt<'a> {
    unit: &'a Arc<Unit>,
    halt: &'a Halt,
    dynamic: &'a FxHashSet<StatementId>,
    /// The running statement, after the braces around it.
    path: Vec<StatementId>,
}

/// Runs the transformed parameters and the model from where `start` stands, or the generated quantities if it traces
/// them. A statement that turns out to need the values of parameters is set aside to run at each evaluation, and the
/// work starts again. So is any statement that fails in a trace, since it may yet succeed on numbers.
pub(super) fn lower<'p>(
    unit: &'p Arc<Unit>,
    start: &Evaluator<'p>,
    halt: &Halt,
    goal: Option<&Goal>,
) -> Result<Evaluator<'p>> {
    let blocks: &[&[Statement]] = match start.is_tracing() {
        true => &[&unit.tree.generated_quantities],
        false => &[&unit.tree.transformed_parameters, &unit.tree.model],
    };
    let (mut dynamic, mut budget) = (FxHashSet::default(), start.budget.clone());
    loop {
        let mut evaluator = Evaluator::new(unit, start.settings);
        (evaluator.variables, evaluator.target) = (start.variables.clone(), start.target.clone());
        (evaluator.stream, evaluator.budget) = (start.stream.clone(), budget);
        evaluator.summaries = start.summaries.clone();
        evaluator.printed = Some(String::new());
        evaluator.halt = Some(halt.clone());
        evaluator.prior_marks = start.prior_marks.as_ref().map(|_| Box::default());
        if let Some(goal) = goal {
            evaluator.start_observing(goal)?;
        }

        let mut attempt = Attempt {
            unit,
            halt,
            dynamic: &dynamic,
            path: Vec::new(),
        };
        match (blocks.iter()).try_for_each(|block| evaluator.lower_block(block, &mut attempt)) {
            Err(error) if error.is_not_known() || start.is_tracing() => {
                match attempt.path.into_iter().rfind(|id| !dynamic.contains(id)) {
                    Some(_) if dynamic.len() == MAX_INTERPRETED_STATEMENTS => {
                        return Err(too_many());
                    }
                    Some(id) => drop(dynamic.insert(id)),
                    // Outside every statement, only the bounds of the block's variables are evaluated.
                    None => return Err(error.help("make this bound a variable of its own")),
                }
            }
            outcome => {
                let printed = evaluator
                    .printed
                    .take()
                    .filter(|_| goal.is_none() && start.prior_marks.is_none());
                report::send(&printed.unwrap_or_default());
                return outcome.map(|()| evaluator);
            }
        }
        budget = evaluator.budget.for_next_attempt();
    }
}

fn too_many() -> Error {
    let message = format!(
        "the statements whose course depends on parameters are past the limit of {MAX_INTERPRETED_STATEMENTS}"
    );
    Error::new(ErrorKind::Limit, message).help("put them in one loop or function")
}

impl<'p> Evaluator<'p> {
    fn lower_block(&mut self, block: &'p [Statement], attempt: &mut Attempt) -> Result<()> {
        self.lower_all(block, attempt)?;
        declarations(block).try_for_each(|declaration| self.check_variable(declaration))
    }

    fn lower_all(&mut self, statements: &'p [Statement], attempt: &mut Attempt) -> Result<()> {
        for statement in statements {
            let id = StatementId::of(statement);
            attempt.path.push(id);
            match &statement.kind {
                _ if attempt.dynamic.contains(&id) => {
                    self.defer(attempt.unit, statement, attempt.halt)?
                }
                StatementKind::Block(inner) => self.lower_all(inner, attempt)?,
                _ => drop(self.execute(statement)?),
            }
            attempt.path.pop();
        }
        Ok(())
    }
}
