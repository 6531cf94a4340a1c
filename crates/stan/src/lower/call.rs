//! Calls. A user's function is run in place, in the lanes and under the mask of its caller.

use super::expression::Items;
use super::item::Item;
use super::limits::call_cost;
use super::{Evaluator, Variable};
use crate::check::tree::{Call, Callee, Expression, FunctionId, ReduceSum};
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;
use crate::value::Value;

/// A call of a user's function that has not returned.
pub struct ActiveCall {
    pub function: FunctionId,
    pub span: Span,
    /// The address of the variable that collects the result, just past the function's own.
    result: usize,
    has_result: bool,
    /// The depth of the scope that last changed the mask before the call.
    masked_at: usize,
}

impl<'p> Evaluator<'p> {
    pub(super) fn call(&mut self, expression: &'p Expression, call: &'p Call) -> Result<Item> {
        if let Callee::Builtin(builtin) = call.callee {
            return self.call_builtin(builtin, &call.arguments, expression);
        }
        if self.prior_marks.is_some() {
            return self.marked_call(expression.span, call);
        }
        let arguments = self.evaluate_all(&call.arguments)?;
        match self.observer {
            None => self.apply(expression.span, call.callee, arguments),
            Some(_) => self.observed_call(expression.span, call, arguments),
        }
    }

    /// The value of a user's function or of a distribution's.
    pub(super) fn apply(&mut self, span: Span, callee: Callee, arguments: Items) -> Result<Item> {
        match callee {
            // With no result, every path has rejected.
            Callee::User(function) => self
                .run_function(span, function, arguments)?
                .ok_or_else(Error::not_known),
            Callee::Distribution(distribution, form) => {
                let result = self.call_distribution(distribution, form, &arguments)?;
                let has_rows = arguments.iter().all(|argument| argument.len() > 0);
                let symptom = has_rows.then_some(&result);
                self.check_distribution(span, (distribution, form), &arguments, symptom);
                Ok(result)
            }
            Callee::Builtin(builtin) => unreachable!("`{}` is no density", builtin.name),
        }
    }

    pub(super) fn call_void(&mut self, span: Span, call: &'p Call) -> Result<()> {
        let Callee::User(function) = call.callee else {
            unreachable!("no built-in function is void")
        };
        let arguments = self.evaluate_all(&call.arguments)?;
        self.passing(call.arguments.iter().map(Some), |this| {
            this.run_function(span, function, arguments).map(drop)
        })
    }

    fn run_function(
        &mut self,
        span: Span,
        id: FunctionId,
        arguments: Items,
    ) -> Result<Option<Item>> {
        let masked_at = self.scope().masked_at;
        let latest = || self.calls.iter().rfind(|call| call.function == id);
        if masked_at > 0 && latest().is_some_and(|call| call.masked_at != masked_at) {
            // Parameters decide how deep this recursion goes.
            return Err(Error::not_known());
        }
        self.spend(call_cost(self.calls.len()))?;
        let function = &self.unit.tree.functions[id];
        let (caller, base) = (self.base, self.variables.len());
        let (owner, result) = (self.depth(), base + function.variables.len());
        self.variables
            .extend(arguments.into_iter().map(|item| Variable {
                item,
                owner,
                privacy: None,
            }));
        self.variables.resize(
            result + 1,
            Variable {
                owner,
                ..Variable::default()
            },
        );
        self.calls.push(ActiveCall {
            function: id,
            span,
            result,
            has_result: false,
            masked_at,
        });
        self.base = base;

        let outcome = self.deeper(|this| this.execute(&function.body));

        let has_result = self.calls.pop().is_some_and(|call| call.has_result);
        let result = self.variables.pop().filter(|_| has_result);
        self.variables.truncate(base);
        self.base = caller;
        match outcome {
            Ok(_) => result
                .map(|variable| variable.item.in_lanes(None))
                .transpose(),
            Err(error) if self.calls.is_empty() => Err(error.context(span, "in this call")),
            Err(error) => Err(error),
        }
    }

    /// Makes `value` the running function's result in the running lanes.
    pub(super) fn give_result(&mut self, value: &'p Expression) -> Result<()> {
        let item = self.evaluate(value)?;
        let call = self
            .calls
            .last_mut()
            .expect("the checker allows `return` only in a function");
        let address = call.result;
        if !std::mem::replace(&mut call.has_result, true) {
            // Whatever does not return now will overwrite this later.
            if self.scope().laned_at <= self.variables[address].owner {
                self.variables[address].item = item;
                return Ok(());
            }
            self.variables[address].item =
                Item::Uniform(Value::new(item.shape().clone(), 0.0.into())?);
        }
        if item.is_tuple() != self.variables[address].item.is_tuple() {
            return Err(Error::not_known());
        }
        // Results of different sizes cannot be merged, but are no fault of the program.
        self.write_whole(address, item)
            .map_err(|_| Error::not_known())
    }

    pub(super) fn reduce_sum(&mut self, span: Span, sum: &'p ReduceSum) -> Result<Item> {
        let sliced = self.evaluate(&sum.sliced)?;
        let grainsize = self.evaluate(&sum.grainsize)?.int()?;
        if grainsize < 1 {
            let message = format!("the grainsize is {grainsize}, but must be at least 1");
            return Err(Error::new(ErrorKind::Domain, message)
                .at(sum.grainsize.span)
                .help("1 always serves"));
        }
        let size = sliced.shape().sizes[0];
        let mut arguments = Items::from_iter([
            sliced,
            Item::Uniform(Value::Int(1)),
            Item::Uniform(Value::Int(size as i32)),
        ]);
        arguments.extend(self.evaluate_all(&sum.shared)?);
        let passed = [Some(&sum.sliced), None, None].into_iter();
        match size {
            0 => Value::real(0.0).map(Item::Uniform),
            _ => self.passing(passed.chain(sum.shared.iter().map(Some)), |this| {
                this.apply(span, Callee::User(sum.function), arguments)
            }),
        }
    }
}
