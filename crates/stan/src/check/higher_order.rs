//! Typing the built-in functions whose first argument is a user's function.

use super::call::normalised;
use super::expression::{all_data, coerce, typed};
use super::scope::{Checker, Effect};
use super::tree::{Callee, Expression, ExpressionKind, FunctionId, Ode, ReduceSum, Solver, Type};
use super::type_error;
use crate::error::{Error, Result};
use crate::source::Span;
use crate::syntax::ast::{self, Name};

/// How an ODE solver takes its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Interface {
    /// A vector state, then any arguments.
    Variadic,
    /// A vector state, three controls, then any arguments.
    Controlled,
    /// An array state, `theta`, `x_r` and `x_i`, then three controls or none.
    Arrays,
}

/// Each solver's name, its interface and its method.
const SOLVERS: [(&str, Interface, Solver); 12] = [
    ("ode_rk45", Interface::Variadic, Solver::RungeKutta),
    ("ode_ckrk", Interface::Variadic, Solver::RungeKutta),
    ("ode_adams", Interface::Variadic, Solver::Adams),
    ("ode_bdf", Interface::Variadic, Solver::Bdf),
    ("ode_rk45_tol", Interface::Controlled, Solver::RungeKutta),
    ("ode_ckrk_tol", Interface::Controlled, Solver::RungeKutta),
    ("ode_adams_tol", Interface::Controlled, Solver::Adams),
    ("ode_bdf_tol", Interface::Controlled, Solver::Bdf),
    ("integrate_ode", Interface::Arrays, Solver::RungeKutta),
    ("integrate_ode_rk45", Interface::Arrays, Solver::RungeKutta),
    ("integrate_ode_adams", Interface::Arrays, Solver::Adams),
    ("integrate_ode_bdf", Interface::Arrays, Solver::Bdf),
];

const SUMS: [&str; 2] = ["reduce_sum", "reduce_sum_static"];

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    SOLVERS.iter().map(|(name, ..)| *name).chain(SUMS)
}

impl Interface {
    fn usage(self) -> &'static str {
        match self {
            Interface::Variadic => "f, initial_state, initial_time, times, ...",
            Interface::Controlled => {
                "f, initial_state, initial_time, times, rel_tol, abs_tol, max_num_steps, ..."
            }
            Interface::Arrays => "f, initial_state, initial_time, times, theta, x_r, x_i",
        }
    }
}

impl<'a> Checker<'a> {
    /// The checked call, or `None` if it is not of a higher-order function.
    pub(super) fn higher_order(
        &self,
        call: &ast::Call<'a>,
        span: Span,
    ) -> Result<Option<Expression>> {
        let name = call.name.text;
        match SOLVERS.iter().find(|(known, ..)| *known == name) {
            Some(&(_, interface, solver)) => self.ode(call, interface, solver, span).map(Some),
            None if SUMS.contains(&name) => self.reduce_sum(call, span).map(Some),
            None => Ok(None),
        }
    }

    fn reduce_sum(&self, call: &ast::Call<'a>, span: Span) -> Result<Expression> {
        let [function, sliced, grainsize, shared @ ..] = &call.arguments[..] else {
            return Err(wrong_count(call, "f, sliced, grainsize, ...", span));
        };
        let sliced = self.expression(sliced)?;
        if sliced.ty.dimensions == 0 {
            return Err(type_error(
                sliced.span,
                format!("only an array can be sliced, not `{}`", sliced.ty),
            )
            .help("convert it with `to_array_1d`"));
        }
        let grainsize = self.expression_of(grainsize, &Type::INT)?;
        let mut arguments = vec![sliced, stand_in(Type::INT, span), stand_in(Type::INT, span)];
        arguments.extend(self.expressions(shared)?);
        let data_only = all_data(&arguments);
        let (function, mut arguments) = self.bind_function(function, arguments, &Type::REAL)?;
        let shared = arguments.split_off(3);
        let sum = ReduceSum {
            function,
            sliced: arguments.swap_remove(0),
            grainsize,
            shared,
        };
        Ok(typed(
            ExpressionKind::ReduceSum(Box::new(sum)),
            Type::REAL,
            span,
            data_only,
        ))
    }

    fn ode(
        &self,
        call: &ast::Call<'a>,
        interface: Interface,
        solver: Solver,
        span: Span,
    ) -> Result<Expression> {
        let [function, state, time, times, rest @ ..] = &call.arguments[..] else {
            return Err(wrong_count(call, interface.usage(), span));
        };
        let (controls, passed) = match (interface, rest.len()) {
            (Interface::Variadic, _) | (Interface::Arrays, 3) => (&rest[..0], rest),
            (Interface::Controlled, 3..) => rest.split_at(3),
            (Interface::Arrays, 6) => (&rest[3..], &rest[..3]),
            _ => return Err(wrong_count(call, interface.usage(), span)),
        };
        let state_type = if interface == Interface::Arrays {
            Type::REAL.array(1)
        } else {
            Type::VECTOR
        };
        let initial_state = self.expression_of(state, &state_type)?;
        let initial_time = self.expression_of(time, &Type::REAL)?;
        let times = self.expression_of(times, &Type::REAL.array(1))?;
        let controls: Vec<_> = controls
            .iter()
            .map(|control| self.control(control))
            .collect::<Result<_>>()?;
        let mut arguments = vec![
            stand_in(Type::REAL, span),
            stand_in(state_type.clone(), span),
        ];
        arguments.extend(self.expressions(passed)?);
        let (function, mut arguments) = self.bind_function(function, arguments, &state_type)?;
        let arguments = arguments.split_off(2);
        let data_only = initial_state.data_only
            && initial_time.data_only
            && times.data_only
            && all_data(&arguments);
        let ode = Ode {
            function,
            solver,
            initial_state,
            initial_time,
            times,
            controls: controls.try_into().ok(),
            arguments,
        };
        Ok(typed(
            ExpressionKind::Ode(Box::new(ode)),
            state_type.array(1),
            span,
            data_only,
        ))
    }

    fn control(&self, parsed: &ast::Expression<'a>) -> Result<Expression> {
        let control = coerce(self.expression(parsed)?, &Type::REAL)?;
        if !control.data_only {
            return Err(type_error(
                control.span,
                "a solver's tolerances and step limit must be data",
            )
            .help("pass a number, data or a `data` argument"));
        }
        Ok(control)
    }

    /// Resolves the user's function that `parsed` names, as if it were called with `arguments`.
    fn bind_function(
        &self,
        parsed: &ast::Expression<'a>,
        arguments: Vec<Expression>,
        returns: &Type,
    ) -> Result<(FunctionId, Vec<Expression>)> {
        let span = parsed.span;
        let not_a_function = || {
            type_error(span, "expected the name of a function")
                .help("name one from the `functions` block")
        };
        let ast::ExpressionKind::Variable(written) = parsed.kind else {
            return Err(not_a_function());
        };
        let name = normalised(written);
        if !self.has_function(&name) {
            return Err(self.unknown_function(Name {
                text: written,
                span,
            }));
        }
        match Effect::of_calling(written) {
            None => {}
            Some(Effect::DropConstants) => self.permit(Effect::DropConstants, written, span)?,
            Some(_) => {
                return Err(type_error(
                    span,
                    format!("`{written}` has side effects and cannot be passed"),
                )
                .help("pass a function that neither draws nor adds to the target"));
            }
        }
        let (call, found) = self.bind(&name, arguments, span)?;
        match call.callee {
            Callee::User(id) if found.as_ref() == Some(returns) => Ok((id, call.arguments)),
            Callee::User(id) => Err(type_error(
                span,
                format!("`{written}` must return `{returns}` to be used here"),
            )
            .context(self.functions.get(id).name.span, "defined here")
            .help("change its return type")),
            _ => Err(not_a_function()),
        }
    }
}

/// An argument that the higher-order function supplies itself. Only its type matters.
fn stand_in(ty: Type, span: Span) -> Expression {
    typed(ExpressionKind::Tuple(Vec::new()), ty, span, false)
}

fn wrong_count(call: &ast::Call, usage: &str, span: Span) -> Error {
    let name = call.name.text;
    type_error(span, format!("wrong number of arguments for `{name}`"))
        .help(format!("write `{name}({usage})`"))
}
