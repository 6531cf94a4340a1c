//! The user's functions: their signatures, their overloads and their bodies.

use rustc_hash::FxHashMap;

use super::scope::{Checker, Context};
use super::tree::{
    Base, ExpressionKind, Function, FunctionId, Printable, Report, Role, Statement, StatementKind,
    Type,
};
use super::type_error;
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;
use crate::syntax::ast;
use crate::syntax::types::list;

/// Every call is compared with every overload. Stan's own `append_row` has 14.
const MAX_OVERLOADS: usize = 256;

/// All definitions. A function may call any other, whatever their order.
pub struct UserFunctions<'a> {
    definitions: Vec<&'a ast::Function<'a>>,
    by_name: FxHashMap<&'a str, Vec<FunctionId>>,
}

impl<'a> UserFunctions<'a> {
    pub fn collect(parsed: &'a [ast::Function<'a>]) -> Result<Self> {
        let mut functions = Self {
            definitions: Vec::new(),
            by_name: FxHashMap::default(),
        };
        for function in parsed.iter().filter(|function| function.body.is_some()) {
            functions.define(function)?;
        }
        for declared in parsed.iter().filter(|function| function.body.is_none()) {
            if functions
                .twin(declared)
                .is_none_or(|defined| defined.returns != declared.returns)
            {
                let message = format!("`{}` is declared but never defined", signature(declared));
                return Err(type_error(declared.name.span, message)
                    .help("give it a body in Stan; functions written in C++ are not supported"));
            }
        }
        Ok(functions)
    }

    fn define(&mut self, function: &'a ast::Function<'a>) -> Result<()> {
        let name = function.name;
        check_suffix(function)?;
        if let Some(earlier) = self.twin(function) {
            return Err(type_error(
                name.span,
                format!("`{}` is already defined for these arguments", name.text),
            )
            .context(earlier.name.span, "first defined here")
            .help("remove or rename one of the two"));
        }
        let overloads = self.by_name.entry(name.text).or_default();
        if overloads.len() == MAX_OVERLOADS {
            let message = format!("a function has at most {MAX_OVERLOADS} overloads");
            return Err(Error::new(ErrorKind::Limit, message)
                .at(name.span)
                .help("rename some of them"));
        }
        overloads.push(self.definitions.len());
        self.definitions.push(function);
        Ok(())
    }

    /// The definition with the same name and argument types.
    fn twin(&self, function: &ast::Function) -> Option<&'a ast::Function<'a>> {
        let types = || function.parameters.iter().map(|parameter| &parameter.ty);
        self.named(function.name.text)
            .map(|(_, other)| other)
            .find(|other| {
                other
                    .parameters
                    .iter()
                    .map(|parameter| &parameter.ty)
                    .eq(types())
            })
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = (FunctionId, &'a ast::Function<'a>)> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .map(|&id| (id, self.definitions[id]))
    }

    pub fn get(&self, id: FunctionId) -> &'a ast::Function<'a> {
        self.definitions[id]
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.definitions.iter().map(|function| function.name.text)
    }

    /// The overload that needs the fewest promotions, with their number.
    pub fn resolve(
        &self,
        name: &str,
        arguments: &[Type],
        span: Span,
    ) -> Result<Option<(usize, FunctionId)>> {
        let mut matches: Vec<(usize, FunctionId)> = (self.named(name))
            .filter(|(_, function)| function.parameters.len() == arguments.len())
            .filter_map(|(id, function)| {
                let pairs = arguments.iter().zip(&function.parameters);
                Some((
                    pairs
                        .map(|(given, taken)| given.promotions_to(&taken.ty))
                        .sum::<Option<usize>>()?,
                    id,
                ))
            })
            .collect();
        matches.sort_unstable();
        match matches[..] {
            [(fewest, first), (next, second), ..] if fewest == next => Err(type_error(
                span,
                format!("this call of `{name}` fits two definitions equally well"),
            )
            .note(format!(
                "{}\n{}",
                signature(self.get(first)),
                signature(self.get(second))
            ))
            .help("pass a real in place of an integer to choose one")),
            _ => Ok(matches.first().copied()),
        }
    }

    pub fn check_bodies(&'a self) -> Result<Vec<Function>> {
        let bodies = self
            .definitions
            .iter()
            .filter_map(|function| Some((function, function.body.as_ref()?)));
        bodies
            .map(|(function, body)| self.check_body(function, body))
            .collect()
    }

    fn check_body(
        &'a self,
        function: &'a ast::Function<'a>,
        body: &'a ast::Statement<'a>,
    ) -> Result<Function> {
        let mut checker = Checker::new(self, Context::Function(function));
        for parameter in &function.parameters {
            checker.declare(
                parameter.name,
                parameter.ty.clone(),
                Role::Argument,
                parameter.data_only,
            )?;
        }
        let mut body = *checker.body(body)?;
        if function.returns.is_some() {
            body = ensure_return(function.name, body)?;
        }
        Ok(Function {
            name: function.name.text.to_owned(),
            variables: checker.variables,
            body,
        })
    }
}

/// A function's name and types as messages show them.
pub fn signature(function: &ast::Function) -> String {
    let parameters = function
        .parameters
        .iter()
        .map(|parameter| match parameter.data_only {
            true => format!("data {}", parameter.ty),
            false => parameter.ty.to_string(),
        });
    let returns = function
        .returns
        .as_ref()
        .map_or("void".to_owned(), Type::to_string);
    format!("{}({}) -> {returns}", function.name.text, list(parameters))
}

/// A name that announces a probability function must have the types of one.
fn check_suffix(function: &ast::Function) -> Result<()> {
    let name = function.name;
    let Some((stem, suffix)) = name.text.rsplit_once('_') else {
        return Ok(());
    };
    let outcome = function
        .parameters
        .first()
        .map(|parameter| &parameter.ty.base);
    let (problem, help) = match (suffix, outcome) {
        ("lupdf" | "lupmf", _) => (
            "cannot be defined directly",
            format!(
                "define `{stem}_{}`, which gives both",
                suffix.replace('u', "")
            ),
        ),
        ("lpdf" | "lpmf" | "lcdf" | "lccdf", _) if function.returns != Some(Type::REAL) => (
            "must return a `real`",
            "return the log of the density or probability".to_owned(),
        ),
        ("lpdf" | "lpmf", None) => (
            "has no outcome",
            "make the outcome its first argument".to_owned(),
        ),
        ("lpdf", Some(Base::Int)) => (
            "is a density with an integer outcome",
            format!("name it `{stem}_lpmf`"),
        ),
        ("lpmf", Some(Base::Real | Base::Vector | Base::RowVector | Base::Matrix)) => (
            "is a mass function with a real outcome",
            format!("name it `{stem}_lpdf`"),
        ),
        _ => return Ok(()),
    };
    Err(type_error(name.span, format!("`{}` {problem}", name.text)).help(help))
}

/// How sure it is that a statement leaves its function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Leaves {
    NotAlways,
    /// Stan accepts a loop whose body returns, though the loop may run no times.
    IfLoopRuns,
    Always,
}

fn leaves(statement: &Statement) -> Leaves {
    match &statement.kind {
        StatementKind::Return(_)
        | StatementKind::Report(Report::Reject | Report::FatalError, _) => Leaves::Always,
        StatementKind::Block(statements) => statements
            .iter()
            .map(leaves)
            .max()
            .unwrap_or(Leaves::NotAlways),
        StatementKind::If {
            then,
            otherwise: Some(otherwise),
            ..
        } => leaves(then).min(leaves(otherwise)),
        StatementKind::While { condition, .. }
            if matches!(condition.kind, ExpressionKind::Int(1..)) =>
        {
            Leaves::IfLoopRuns
        }
        StatementKind::While { body, .. }
        | StatementKind::For { body, .. }
        | StatementKind::ForEach { body, .. } => leaves(body).min(Leaves::IfLoopRuns),
        _ => Leaves::NotAlways,
    }
}

fn ensure_return(name: ast::Name, body: Statement) -> Result<Statement> {
    let end = Span {
        start: body.span.end - 1,
        end: body.span.end,
    };
    match leaves(&body) {
        Leaves::Always => Ok(body),
        Leaves::IfLoopRuns => {
            let message =
                Printable::Text(format!("`{}` ended without returning a value", name.text));
            let guard = Statement {
                kind: StatementKind::Report(Report::FatalError, vec![message]),
                span: end,
            };
            Ok(Statement {
                span: body.span,
                kind: StatementKind::Block(vec![body, guard]),
            })
        }
        Leaves::NotAlways => Err(type_error(
            end,
            format!("`{}` can end without returning a value", name.text),
        )
        .help("end every branch with `return` or `reject`")),
    }
}
