//! Running one statement.

use super::Evaluator;
use super::branch::{Exit, Flow};
use super::item::Item;
use crate::check::tree::{Expression, Place, Statement, StatementKind};
use crate::error::Result;
use crate::value::Value;

impl<'p> Evaluator<'p> {
    pub(super) fn execute(&mut self, statement: &'p Statement) -> Result<Flow> {
        #[cfg(test)]
        super::tests::EXECUTED.set(super::tests::EXECUTED.get() + 1);
        self.budget.nesting += 1;
        let flow = self.spend(0).and_then(|()| self.dispatch(statement));
        self.budget.nesting -= 1;
        flow.map_err(|error| error.at(statement.span))
    }

    #[inline]
    fn dispatch(&mut self, statement: &'p Statement) -> Result<Flow> {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Declare(declaration) => self.declare(declaration)?,
            StatementKind::Assign { place, value } => self.assignment(place, value)?,
            StatementKind::Unpack { places, value } => self.unpack(places, value)?,
            StatementKind::Tilde { call, truncation } => {
                self.add_statement(span, call, truncation.as_deref())?
            }
            StatementKind::Target(value) => self.add_to_target(span, value)?,
            StatementKind::Jacobian(value) => self.add_jacobian(span, value)?,
            StatementKind::Call(call) => self.call_void(span, call)?,
            StatementKind::Report(report, pieces) => self.report(span, *report, pieces)?,
            StatementKind::If {
                condition,
                then,
                otherwise,
            } => {
                let truth = self.column(condition)?;
                let side = |this: &mut Self, holds| match (holds, otherwise) {
                    (true, _) => this.execute(then),
                    (false, Some(otherwise)) => this.execute(otherwise),
                    (false, None) => Ok(Flow::NEXT),
                };
                let first = self.terms.len();
                let flow = self.conditioned(condition, |this| this.branch(&truth, side));
                if !truth.is_constant() {
                    self.assign_failures(span, first);
                }
                return flow;
            }
            StatementKind::While { condition, body } => {
                return self.while_loop(span, condition, body);
            }
            StatementKind::For {
                variable,
                lower,
                upper,
                body,
            } => {
                return self.for_range(span, *variable, [lower, upper], body);
            }
            StatementKind::ForEach {
                variable,
                container,
                body,
            } => {
                return self.for_each(span, *variable, container, body);
            }
            StatementKind::Block(statements) => return self.execute_all(statements),
            StatementKind::Break => return Ok(Flow::All(Exit::Break)),
            StatementKind::Continue => return Ok(Flow::All(Exit::Continue)),
            StatementKind::Return(value) => {
                if let Some(value) = value {
                    self.give_result(value)?;
                }
                return Ok(Flow::All(Exit::Return));
            }
        }
        Ok(Flow::NEXT)
    }

    fn unpack(&mut self, places: &'p [Place], value: &'p Expression) -> Result<()> {
        let Value::Tuple(fields) = self.evaluate(value)?.into_uniform()? else {
            unreachable!("the checker allows only a tuple here")
        };
        places
            .iter()
            .zip(&*fields)
            .try_for_each(|(place, field)| self.assign(place, Item::Uniform(field.clone())))
    }
}
