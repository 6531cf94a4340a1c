//! A log density less the log of its mass between bounds, read as the `T[ , ]` that it spells out.

use drawmill_model::Expr;
use drawmill_model::distributions::Family;

use super::Evaluator;
use super::item::Item;
use crate::check::tree::{BinaryOperator, Call, Callee, Expression, ExpressionKind, Type};
use crate::error::Result;
use crate::functions::{Distribution, Form};
use crate::source::Source;
use crate::value::Element;

/// The parts of `density - copies * mass`.
struct Spelling<'p> {
    family: &'static Family,
    density: &'p Call,
    copies: Option<&'p Expression>,
    /// What the values lie above, and what they are at most.
    bounds: [Option<&'p Expression>; 2],
}

impl<'p> Spelling<'p> {
    fn of(source: &Source, [left, right]: &'p [Expression; 2]) -> Option<Self> {
        let (family, density) = call_of(left, Form::LogDensity)?;
        let texts = |call: &Call| -> Vec<String> {
            let text = |it: &Expression| source.snippet(it.span).split_whitespace().collect();
            call.arguments.iter().map(text).collect()
        };
        let bound = |tail: &'p Expression, form| {
            let (own, call) = call_of(tail, form)?;
            let [of_tail, of_density] = [call, density].map(texts);
            // A density over its own tail is a hazard.
            let is_bound = of_tail[0] != of_density[0] && of_tail[1..] == of_density[1..];
            (std::ptr::eq(own, family) && is_bound).then(|| &call.arguments[0])
        };
        let (copies, mass) = match &right.kind {
            ExpressionKind::Binary(BinaryOperator::Multiply, factors) => match &factors[0].kind {
                ExpressionKind::Promote(count) => (Some(&**count), &factors[1]),
                _ => (Some(&factors[0]), &factors[1]),
            },
            _ => (None, right),
        };
        let bounds = match &mass.kind {
            ExpressionKind::Call(Call {
                callee: Callee::Builtin(builtin),
                arguments,
            }) if builtin.name == "log_diff_exp"
                && let [up_to, below] = &arguments[..]
                && density.arguments[1..].iter().all(|it| it.ty.is_scalar()) =>
            {
                [bound(below, Form::LogCdf)?, bound(up_to, Form::LogCdf)?].map(Some)
            }
            _ => [bound(mass, Form::LogCcdf), bound(mass, Form::LogCdf)],
        };
        let mut given = bounds.iter().flatten().peekable();
        (given.peek().is_some() && given.all(|it| it.ty.is_scalar())).then_some(Self {
            family,
            density,
            copies,
            bounds,
        })
    }
}

fn call_of(expression: &Expression, form: Form) -> Option<(&'static Family, &Call)> {
    match &expression.kind {
        ExpressionKind::Call(call) => match call.callee {
            Callee::Distribution(Distribution::Univariate(family), own) if own == form => {
                Some((family, call))
            }
            _ => None,
        },
        _ => None,
    }
}

impl<'p> Evaluator<'p> {
    /// A difference, claimed as a truncated distribution if it is one.
    pub(super) fn observed_difference(
        &mut self,
        operands: &'p [Expression; 2],
        ty: &Type,
    ) -> Result<Item> {
        let difference = self.binary(BinaryOperator::Subtract, operands, ty)?;
        let Some(spelling) = Spelling::of(&self.unit.source, operands) else {
            return Ok(difference);
        };
        let arguments = self.evaluate_all(&spelling.density.arguments)?;
        let rows = |items: &[Item]| items.iter().map(Item::len).max().unwrap_or(1) as f64;
        let copies = match spelling.copies {
            Some(copies) => self.column(copies)?.value(),
            None => Some(1.0),
        };
        if copies.is_none_or(|it| it * rows(&arguments[1..]) != rows(&arguments)) {
            return Ok(difference);
        }
        let mut bounds = [f64::NEG_INFINITY, f64::INFINITY].map(Expr::from);
        for (bound, given) in bounds.iter_mut().zip(spelling.bounds) {
            if let Some(given) = given {
                *bound = self.column(given)?;
            }
        }
        bounds[0] += Expr::from(spelling.family.is_discrete());
        let Some(statement) = self
            .truncated_density(spelling.family, &arguments, bounds)?
            .statement
        else {
            return Ok(difference);
        };
        let rows = difference.entry(0);
        let marked = self.mark_density(spelling.density, &arguments, rows, Some(&statement))?;
        Item::scalar(Element::Real, marked)
    }
}
