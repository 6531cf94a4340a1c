//! Resolving calls and distribution statements.

use std::borrow::Cow;

use super::expression::{all_data, promote, typed};
use super::scope::{Checker, Effect};
use super::signature::Fit;
use super::tree::{Call, Callee, Expression, ExpressionKind, StatementKind, Truncation, Type};
use super::{library, type_error};
use crate::error::Result;
use crate::source::Span;
use crate::syntax::ast::{self, Name};

impl<'a> Checker<'a> {
    pub(super) fn call_expression(&self, parsed: &ast::Call<'a>, span: Span) -> Result<Expression> {
        if let Some(call) = self.higher_order(parsed, span)? {
            return Ok(call);
        }
        let (call, returns) = self.call(parsed, span)?;
        let ty = returns.ok_or_else(|| {
            type_error(
                span,
                format!("`{}` is `void` and has no value", parsed.name.text),
            )
            .help("call it as a statement of its own")
        })?;
        // An `_lp` function can read the target, whatever its arguments.
        let data_only = all_data(&call.arguments) && !parsed.name.text.ends_with("_lp");
        Ok(typed(ExpressionKind::Call(call), ty, span, data_only))
    }

    pub(super) fn call_statement(&self, parsed: &ast::Call<'a>, span: Span) -> Result<Call> {
        match self.call(parsed, span)? {
            (call, None) => Ok(call),
            _ => Err(type_error(
                span,
                format!("the value of `{}` is not used", parsed.name.text),
            )
            .help("assign it to a variable, or add it to the log density with `target +=`")),
        }
    }

    fn call(&self, parsed: &ast::Call<'a>, span: Span) -> Result<(Call, Option<Type>)> {
        let name = normalised(parsed.name.text);
        if !self.has_function(&name) {
            return Err(self.unknown_function(parsed.name));
        }
        if let Some(effect) = Effect::of_calling(parsed.name.text) {
            self.permit(effect, parsed.name.text, parsed.name.span)?;
        }
        check_bar(&name, parsed)?;
        self.bind(&name, self.expressions(&parsed.arguments)?, span)
    }

    pub(super) fn has_function(&self, name: &str) -> bool {
        self.functions.named(name).next().is_some() || library::exists(name)
    }

    /// Chooses the overload, and promotes the arguments to its types.
    pub(super) fn bind(
        &self,
        name: &str,
        arguments: Vec<Expression>,
        span: Span,
    ) -> Result<(Call, Option<Type>)> {
        let (callee, fit) = self.resolve(name, &types(&arguments), span)?;
        if let Callee::User(id) = callee {
            let parameters = &self.functions.get(id).parameters;
            if let Some((argument, parameter)) = arguments
                .iter()
                .zip(parameters)
                .find(|(a, p)| p.data_only && !a.data_only)
            {
                return Err(type_error(
                    argument.span,
                    format!("`{name}` takes only data as `{}`", parameter.name.text),
                )
                .context(parameter.name.span, "declared `data` here")
                .help("pass data, transformed data or another `data` argument"));
            }
        }
        let arguments = arguments
            .into_iter()
            .zip(&fit.parameters)
            .map(|(argument, ty)| promote(argument, ty))
            .collect();
        Ok((Call { callee, arguments }, fit.returns))
    }

    /// The overload with the fewest promotions. The user's wins a tie, so that a program outlives a new built-in.
    fn resolve(&self, name: &str, arguments: &[Type], span: Span) -> Result<(Callee, Fit)> {
        let builtin = library::resolve(name, arguments);
        match self.functions.resolve(name, arguments, span)? {
            Some((promotions, id))
                if builtin
                    .as_ref()
                    .is_none_or(|(_, fit)| promotions <= fit.promotions(arguments)) =>
            {
                let function = self.functions.get(id);
                let parameters = function
                    .parameters
                    .iter()
                    .map(|parameter| parameter.ty.clone())
                    .collect();
                Ok((
                    Callee::User(id),
                    Fit {
                        parameters,
                        returns: function.returns.clone(),
                    },
                ))
            }
            _ => builtin.ok_or_else(|| self.no_overload(name, arguments, span)),
        }
    }

    pub(super) fn tilde(
        &self,
        parsed: &ast::Call<'a>,
        truncation: Option<&[Option<ast::Expression<'a>>; 2]>,
        span: Span,
    ) -> Result<StatementKind> {
        self.permit(Effect::AddToTarget, "~", span)?;
        let stem = parsed.name;
        if parsed.conditioned {
            return Err(
                type_error(stem.span, "a distribution after `~` takes no `|`")
                    .help("separate the arguments with commas"),
            );
        }
        let arguments = self.expressions(&parsed.arguments)?;
        let suffixes = if arguments[0].ty.holds_reals() {
            ["_lpdf", "_lpmf"]
        } else {
            ["_lpmf", "_lpdf"]
        };
        let mut names = suffixes
            .into_iter()
            .map(|suffix| [stem.text, suffix].concat());
        let name = names
            .find(|name| self.has_function(name))
            .ok_or_else(|| self.unknown_distribution(stem))?;
        let (call, _) = self.bind(&name, arguments, span)?;
        let bound_type = if name.ends_with("_lpmf") {
            Type::INT
        } else {
            Type::REAL
        };
        let truncation = match truncation {
            None | Some([None, None]) => None,
            Some(bounds) => Some(Box::new(self.truncation(stem, &call, bounds, bound_type)?)),
        };
        Ok(StatementKind::Tilde { call, truncation })
    }

    fn truncation(
        &self,
        stem: Name,
        density: &Call,
        bounds: &[Option<ast::Expression<'a>>; 2],
        bound_type: Type,
    ) -> Result<Truncation> {
        let [lower, upper] = bounds.each_ref().map(|bound| {
            bound
                .as_ref()
                .map(|bound| self.expression_of(bound, &bound_type))
                .transpose()
        });
        let (lower, upper) = (lower?, upper?);
        let mut arguments = types(&density.arguments);
        arguments[0] = bound_type;
        let name = [stem.text, if upper.is_some() { "_lcdf" } else { "_lccdf" }].concat();
        let tail = match self.resolve(&name, &arguments, stem.span) {
            Ok((callee, fit)) if fit.parameters == arguments => Some(callee),
            _ => {
                return Err(type_error(
                    stem.span,
                    format!("`{}` cannot be truncated here", stem.text),
                )
                .help(format!(
                    "that needs a function `{name}({})`",
                    crate::syntax::types::list(&arguments)
                )));
            }
        };
        let (lcdf, lccdf) = if upper.is_some() {
            (tail, None)
        } else {
            (None, tail)
        };
        Ok(Truncation {
            lower,
            upper,
            lcdf,
            lccdf,
        })
    }
}

fn types(arguments: &[Expression]) -> Vec<Type> {
    arguments
        .iter()
        .map(|argument| argument.ty.clone())
        .collect()
}

/// The name under which a function is defined. Constants are always kept, so `_lupdf` is `_lpdf`.
pub fn normalised(name: &str) -> Cow<'_, str> {
    match name.rsplit_once('_') {
        Some((stem, "lupdf")) => Cow::Owned(format!("{stem}_lpdf")),
        Some((stem, "lupmf")) => Cow::Owned(format!("{stem}_lpmf")),
        _ => Cow::Borrowed(name),
    }
}

/// Probability functions, and no others, have a `|` after their outcome. Older programs give `_cdf` a comma.
fn check_bar(name: &str, call: &ast::Call) -> Result<()> {
    let suffix = name.rsplit_once('_').map_or("", |(_, suffix)| suffix);
    let written = call.name.text;
    match (
        matches!(suffix, "lpdf" | "lpmf" | "lcdf" | "lccdf"),
        call.conditioned,
    ) {
        (true, false) if call.arguments.len() > 1 => Err(type_error(
            call.arguments[0].span.after(),
            format!("`{written}` needs a `|` after its outcome"),
        )
        .help(format!("write `{written}(y | ...)`"))),
        (false, true) if suffix != "cdf" => Err(type_error(
            call.arguments[0].span.after(),
            format!("`{written}` takes no `|`"),
        )
        .help("separate the arguments with commas")),
        _ => Ok(()),
    }
}
