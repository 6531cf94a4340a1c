//! The log likelihood of each observation, from a second run of the model that notes what each density is of.
//!
//! Beside each observed variable stands one of its *tags*. A variate's tags come from indexing that one as the
//! variate indexes its data, and go with the density's rows to a [`Ledger`].

use drawmill_model::{Claims, Expr, Ledger, ModelError, Pointwise, Reading, Role, Statement};
use rustc_hash::FxHashMap;

use super::Evaluator;
use super::builtin::{all_uniform, is_rearrangement};
use super::claims::{Tagged, outcome};
use super::expression::Items;
use super::item::{Item, known, no_lane_form};
use super::roles::distribution_of;
use crate::check::tree::{
    BinaryOperator, Call, Callee, Expression, ExpressionKind, Index, Slot, Type, UnaryOperator,
};
use crate::error::Result;
use crate::functions::{Form, Kind};
use crate::source::Span;
use crate::value::{Element, Value};

const WAY_OUT: &str = "compute a vector `log_lik` in the generated quantities, with one entry for \
    each unit that could be left out";

/// What a run that notes observations is for.
#[derive(Clone)]
pub enum Goal {
    /// The log likelihood of each.
    Pointwise,
    /// The statements that can be drawn from.
    Statements,
    /// The log likelihoods if a variable had this value, which may be unknown.
    Supposing(Slot, Value),
}

/// The state of a run that notes observations.
pub struct Observer {
    pub goal: Goal,
    pub ledger: Ledger,
    pub claims: Claims,
    tagged: Vec<Tagged>,
    /// The tags of the observed variables.
    globals: FxHashMap<Slot, Value>,
    frames: Vec<Arguments>,
    /// The tags that the conditions around the running statement read, each with the depth of its scope.
    conditions: Vec<(Expr, usize)>,
}

/// The tags of the arguments of a running call.
struct Arguments {
    /// The number of active calls, this one included.
    calls: usize,
    /// The depth of the scope whose lanes they have.
    depth: usize,
    tags: Vec<Option<Item>>,
}

impl<'p> Evaluator<'p> {
    /// Starts to note observations. The data and the transformed data have been read.
    pub(super) fn start_observing(&mut self, goal: &Goal) -> Result<()> {
        let (mut ledger, mut globals) = (Ledger::default(), FxHashMap::default());
        let mut tagged = Vec::new();
        for &(slot, _) in &self.unit.roles.observed {
            let value = self.global(slot);
            if matches!(value, Value::Tuple(_)) {
                continue;
            }
            let (shape, places) = (value.shape(), places_by_rows(value));
            let (name, values) = (self.name(slot), value.pick(&places));
            let first = ledger.declare(name, &shape.sizes, known(&values)?);
            tagged.push(Tagged {
                name: name.into(),
                shape: shape.sizes.to_vec(),
                first,
                values,
            });
            let mut tags = vec![0; places.len()];
            (places.iter().zip(first..)).for_each(|(&place, tag)| tags[place] = tag);
            globals.insert(slot, Value::new(shape.promoted(), tags.into())?);
        }
        if let Goal::Supposing(slot, value) = goal {
            self.define(*slot, Item::Uniform(value.clone()));
        }
        self.observer = Some(Box::new(Observer {
            goal: goal.clone(),
            ledger,
            claims: Claims::default(),
            tagged,
            globals,
            frames: Vec::new(),
            conditions: Vec::new(),
        }));
        Ok(())
    }

    /// The observations that the run has noted.
    pub(super) fn finish_observing(&self) -> Result<Pointwise, ModelError> {
        let refusal = |fault| ModelError::NotPointwise(format!("{fault}; {WAY_OUT}"));
        let observer = self.observer.as_ref().expect("the run has been observing");
        let pointwise = match observer.ledger.close(&self.terms) {
            Err(ModelError::NotPointwise(fault)) => return Err(refusal(fault)),
            result => result?,
        };
        let mut earlier: Vec<(&str, u128)> = Vec::new();
        for &(slot, sources) in &self.unit.roles.observed {
            let name = self.name(slot);
            if pointwise.variables.iter().all(|it| it.name != name) {
                continue;
            }
            if let Some((other, _)) = earlier.iter().find(|(_, others)| others & sources != 0) {
                return Err(refusal(format!(
                    "`{other}` and `{name}` are made from the same data, and their entries cannot be matched"
                )));
            }
            earlier.push((name, sources));
        }
        Ok(pointwise)
    }

    /// Runs a call of a user's function, which can then find the tags of these arguments.
    #[inline]
    pub(super) fn passing<T>(
        &mut self,
        arguments: impl IntoIterator<Item = Option<&'p Expression>>,
        call: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.observer.is_none() {
            return call(self);
        }
        let tags = arguments
            .into_iter()
            .map(|it| it.map_or(Ok(None), |it| self.tags(it)));
        let arguments = Arguments {
            tags: tags.collect::<Result<_>>()?,
            calls: self.calls.len() + 1,
            depth: self.depth(),
        };
        self.observer().frames.push(arguments);
        let result = call(self);
        self.observer().frames.pop();
        result
    }

    /// Runs the sides of an `if`, whose terms are of the observation that `condition` reads unless they name another.
    #[inline]
    pub(super) fn conditioned<T>(
        &mut self,
        condition: &'p Expression,
        sides: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let Some(tags) = self.tags(condition)? else {
            return sides(self);
        };
        let depth = self.depth();
        self.observer().conditions.push((tags.entry(0), depth));
        let result = sides(self);
        self.observer().conditions.pop();
        result
    }

    /// A term's `rows`, with the mark of the innermost condition on an observation.
    #[inline]
    pub(super) fn mark_term(&mut self, rows: Expr, role: &Role) -> Result<Expr> {
        let condition = self.observer.as_ref().and_then(|it| it.conditions.last());
        let (Some((tags, depth)), Role::Likelihood) = (condition.cloned(), role) else {
            return Ok(rows);
        };
        let tags = self.inherit(&tags, depth);
        let marked = self.observer().ledger.mark_unclaimed(&rows, known(&tags)?);
        // Drawing from it would take the outcome's side of the condition for granted.
        self.observer().claims.add(&marked, None, None);
        Ok(marked)
    }

    /// Whether a rejection here says that a supposed value has no density.
    pub(super) fn rejects_supposition(&self) -> bool {
        let observer = self.observer.as_deref();
        observer
            .is_some_and(|it| matches!(it.goal, Goal::Supposing(..)) && !it.conditions.is_empty())
    }

    /// The `rows` of a distribution's function, marked with the observations that they are of.
    #[inline]
    pub(super) fn mark_density(
        &mut self,
        call: &'p Call,
        arguments: &[Item],
        rows: Expr,
        statement: Option<&Statement>,
    ) -> Result<Expr> {
        let variate = &arguments[0];
        let Some(tags) = self.tags(&call.arguments[0])? else {
            return Ok(rows);
        };
        // A user's density of many entries may be a sum over them, and then its own statements mark them.
        let is_one = tags.shape().is_scalar();
        if !is_one && matches!(call.callee, Callee::User(_)) && !is_element(&call.arguments[0]) {
            return Ok(rows);
        }
        let (rows, tags, values) = match (self.in_lanes(), is_one) {
            (true, true) => (
                rows.broadcast(self.scope().count),
                tags.entry(0),
                variate.entry(0),
            ),
            (true, false) => return Err(no_lane_form()),
            (false, _) => {
                let values = variate.clone().into_uniform()?;
                (rows, tags.into_uniform()?.column(), values.column())
            }
        };
        let statement = match statement {
            None => self.statement_of(call.callee, arguments)?,
            Some(statement) => Some((statement.clone(), Reading::Stated)),
        };
        let Observer {
            ledger,
            claims,
            tagged,
            ..
        } = self.observer();
        if let (Some(values), true) = (values.values(), call.arguments[0].ty.holds_reals()) {
            ledger.revalue(known(&tags)?, values);
        }
        let marked = ledger.mark(&rows, known(&tags)?);
        let outcome = statement
            .as_ref()
            .and_then(|(it, _)| outcome(tagged, call, it, [&tags, &values]));
        claims.add(&marked, statement, outcome);
        Ok(marked)
    }

    /// The value of a call of a user's function or a distribution's, in a run that notes observations.
    pub(super) fn observed_call(
        &mut self,
        span: Span,
        call: &'p Call,
        arguments: Items,
    ) -> Result<Item> {
        let apply = |this: &mut Self| {
            let passed = call.arguments.iter().map(Some);
            this.passing(passed, |this| {
                this.apply(span, call.callee, arguments.clone())
            })
        };
        let rows = match (distribution_of(&self.unit.tree, call.callee), call.callee) {
            (None | Some((_, Form::Rng)), _) => return apply(self),
            (_, Callee::Distribution(distribution, form))
                if form != Form::Cdf
                    && !self.in_lanes()
                    && let Some(values) = all_uniform(&arguments) =>
            {
                distribution.rows(form, &values)?
            }
            _ => apply(self)?.entry(0),
        };
        let rows = self.mark_density(call, &arguments, rows, None)?;
        Item::scalar(
            Element::Real,
            if self.in_lanes() { rows } else { rows.sum() },
        )
    }

    fn observer(&mut self) -> &mut Observer {
        self.observer.as_mut().expect("the run is observing")
    }

    /// The tags of a value each of whose entries is, or is computed from, one entry of an observed variable.
    #[inline]
    fn tags(&mut self, expression: &'p Expression) -> Result<Option<Item>> {
        match self.observer {
            None => Ok(None),
            Some(_) => self.find_tags(expression),
        }
    }

    fn find_tags(&mut self, expression: &'p Expression) -> Result<Option<Item>> {
        use BinaryOperator::{And, LeftDivide, Multiply, Or};
        match &expression.kind {
            ExpressionKind::Variable(slot) => self.tags_of_variable(*slot),
            ExpressionKind::Unary(UnaryOperator::Transpose, operand) => {
                let tags = self.find_tags(operand)?;
                tags.map(|tags| self.transpose(tags)).transpose()
            }
            ExpressionKind::Promote(operand) | ExpressionKind::Unary(_, operand) => {
                self.find_tags(operand)
            }
            ExpressionKind::Index(container, indices) => {
                let Some(tags) = self.find_tags(container)? else {
                    return Ok(None);
                };
                let subscripts = self.subscripts(indices)?;
                let picked = self.subscript(&tags, &subscripts)?;
                Ok(Some(picked))
            }
            ExpressionKind::Binary(And | Or | LeftDivide, _) => Ok(None),
            ExpressionKind::Binary(Multiply, sides)
                if !sides.iter().any(|it| it.ty.is_scalar()) =>
            {
                Ok(None)
            }
            ExpressionKind::Binary(_, operands) => self.tags_of_only(&**operands, &expression.ty),
            ExpressionKind::Call(Call {
                callee: Callee::Builtin(builtin),
                arguments,
            }) => match builtin.kind {
                Kind::General(_) if is_rearrangement(builtin.name) => {
                    let Some(items) = self.tags_for_rearranging(builtin.name, arguments)? else {
                        return Ok(None);
                    };
                    let values = all_uniform(&items).ok_or_else(no_lane_form)?;
                    Ok(Some(Item::Uniform(builtin.call(&values)?)))
                }
                Kind::General(_) => Ok(None),
                _ => self.tags_of_only(arguments, &expression.ty),
            },
            _ => Ok(None),
        }
    }

    fn tags_of_variable(&mut self, slot: Slot) -> Result<Option<Item>> {
        let calls = self.calls.len();
        let observer = self.observer();
        if calls == 0 {
            return Ok(observer.globals.get(&slot).cloned().map(Item::Uniform));
        }
        let frame = observer.frames.iter().rfind(|it| it.calls == calls);
        let Some((tags, depth)) =
            frame.and_then(|it| Some((it.tags.get(slot)?.clone()?, it.depth)))
        else {
            return Ok(None);
        };
        let lanes = self.lanes_in(depth);
        tags.in_lanes(lanes.as_deref().map(Vec::as_slice)).map(Some)
    }

    /// The tags of the one operand that has any, in an operation that goes entry by entry.
    fn tags_of_only(&mut self, operands: &'p [Expression], ty: &Type) -> Result<Option<Item>> {
        let mut found = Vec::new();
        for operand in operands
            .iter()
            .filter(|it| it.ty.is_scalar() == ty.is_scalar())
        {
            found.extend(self.find_tags(operand)?);
        }
        Ok(found.pop().filter(|_| found.is_empty()))
    }

    /// The arguments of a function that moves entries about, with tags in the place of those entries.
    fn tags_for_rearranging(
        &mut self,
        name: &str,
        arguments: &'p [Expression],
    ) -> Result<Option<Items>> {
        let mut items = Items::new();
        for (position, argument) in arguments.iter().enumerate() {
            match position > 0 && argument.ty == Type::INT {
                true => items.push(self.evaluate(argument)?),
                false => items.extend(self.find_tags(argument)?),
            }
            // The zeros of a diagonal matrix would pass for tags.
            if items.len() == position || name == "diag_matrix" {
                return Ok(None);
            }
        }
        Ok(Some(items))
    }
}

/// Whether an expression picks one element of a container, as `y[n]` does.
fn is_element(expression: &Expression) -> bool {
    matches!(&expression.kind, ExpressionKind::Index(_, indices)
        if indices.iter().all(|index| matches!(index, Index::Single(_))))
}

/// The places in storage of a value's entries, with the last index fastest.
pub fn places_by_rows(value: &Value) -> Vec<usize> {
    let (shape, mut places) = (value.shape(), vec![0]);
    for (&size, stride) in shape.sizes.iter().zip(shape.strides()) {
        let row = |&start: &usize| (0..size).map(move |index| start + index * stride);
        places = places.iter().flat_map(row).collect();
    }
    places
}
