//! Checking statements.

use super::expression::promote;
use super::scope::{Checker, Context, Effect};
use super::tree::{Base, Block, Expression, Printable, Role, Slot, Statement, StatementKind, Type};
use super::type_error;
use crate::error::Result;
use crate::source::Span;
use crate::syntax::ast::{self, Name, StatementKind as Parsed};

impl<'a> Checker<'a> {
    pub(super) fn program_block(
        &mut self,
        block: Block,
        parsed: &[ast::Statement<'a>],
    ) -> Result<Vec<Statement>> {
        self.context = Context::Block(block);
        if block == Block::Model {
            return self.scoped(|checker| checker.statements(parsed));
        }
        let is_declaration = |statement: &&ast::Statement| match &statement.kind {
            Parsed::Block(inner) => inner.is_empty(),
            kind => matches!(kind, Parsed::Declare(..)),
        };
        match (
            block,
            parsed.iter().find(|statement| !is_declaration(statement)),
        ) {
            (Block::Data | Block::Parameters, Some(statement)) => {
                let block = block.name();
                Err(type_error(
                    statement.span,
                    format!("the `{block}` block holds only declarations"),
                )
                .help(format!("move this to `transformed {block}` or `model`")))
            }
            _ => self.statements(parsed),
        }
    }

    fn statements(&mut self, parsed: &[ast::Statement<'a>]) -> Result<Vec<Statement>> {
        let mut checked = Vec::with_capacity(parsed.len());
        for statement in parsed {
            self.statement(statement, &mut checked)?;
        }
        Ok(checked)
    }

    /// The body of a loop, a branch or a function, in a scope of its own.
    pub(super) fn body(&mut self, parsed: &ast::Statement<'a>) -> Result<Box<Statement>> {
        let statements = self.scoped(|checker| checker.statements(std::slice::from_ref(parsed)))?;
        Ok(Box::new(match <[Statement; 1]>::try_from(statements) {
            Ok([only]) => only,
            Err(statements) => Statement {
                kind: StatementKind::Block(statements),
                span: parsed.span,
            },
        }))
    }

    /// Appends one statement to `checked`, or one for each name in a declaration, or none for an empty one.
    fn statement(
        &mut self,
        parsed: &ast::Statement<'a>,
        checked: &mut Vec<Statement>,
    ) -> Result<()> {
        let span = parsed.span;
        let kind = match &parsed.kind {
            Parsed::Declare(ty, variables) => {
                for (name, initial) in variables {
                    let declaration = self.declaration(ty, *name, initial.as_ref())?;
                    checked.push(Statement {
                        kind: StatementKind::Declare(Box::new(declaration)),
                        span,
                    });
                }
                return Ok(());
            }
            Parsed::Block(inner) if inner.is_empty() => return Ok(()),
            Parsed::Block(inner) => self
                .scoped(|checker| checker.statements(inner))
                .map(StatementKind::Block),
            Parsed::Assign {
                target,
                operator,
                value,
            } => self.assignment(target, *operator, value),
            Parsed::Tilde { call, truncation } => self.tilde(call, truncation.as_deref(), span),
            Parsed::Target(term) => self
                .term(term, Effect::AddToTarget, "target +=", span)
                .map(StatementKind::Target),
            Parsed::Jacobian(term) => self
                .term(term, Effect::AddToJacobian, "jacobian +=", span)
                .map(StatementKind::Jacobian),
            Parsed::Call(call) => self.call_statement(call, span).map(StatementKind::Call),
            Parsed::If {
                condition,
                then,
                otherwise,
            } => self.branch(condition, then, otherwise.as_deref()),
            Parsed::While { condition, body } => self.while_loop(condition, body),
            Parsed::For {
                variable,
                over,
                upper: Some(upper),
                body,
            } => self.for_loop(*variable, over, upper, body),
            Parsed::For {
                variable,
                over,
                upper: None,
                body,
            } => self.for_each(*variable, over, body),
            Parsed::Break => self.jump(StatementKind::Break, "break", span),
            Parsed::Continue => self.jump(StatementKind::Continue, "continue", span),
            Parsed::Return(value) => self
                .returned(value.as_ref(), span)
                .map(StatementKind::Return),
            Parsed::Report(report, pieces) => self
                .message(pieces)
                .map(|pieces| StatementKind::Report(*report, pieces)),
        }?;
        checked.push(Statement { kind, span });
        Ok(())
    }

    fn term(
        &self,
        parsed: &ast::Expression<'a>,
        effect: Effect,
        what: &str,
        span: Span,
    ) -> Result<Expression> {
        self.permit(effect, what, span)?;
        let term = self.expression(parsed)?;
        if matches!(term.ty.base, Base::Tuple(_)) {
            return Err(
                type_error(term.span, format!("`{what}` cannot add a tuple"))
                    .help("add each field by itself"),
            );
        }
        let ty = term.ty.promoted();
        Ok(promote(term, &ty))
    }

    fn branch(
        &mut self,
        condition: &ast::Expression<'a>,
        then: &ast::Statement<'a>,
        otherwise: Option<&ast::Statement<'a>>,
    ) -> Result<StatementKind> {
        Ok(StatementKind::If {
            condition: self.condition(condition)?,
            then: self.body(then)?,
            otherwise: otherwise
                .map(|otherwise| self.body(otherwise))
                .transpose()?,
        })
    }

    fn while_loop(
        &mut self,
        condition: &ast::Expression<'a>,
        body: &ast::Statement<'a>,
    ) -> Result<StatementKind> {
        Ok(StatementKind::While {
            condition: self.condition(condition)?,
            body: self.loop_body(body)?,
        })
    }

    fn for_loop(
        &mut self,
        name: Name<'a>,
        lower: &ast::Expression<'a>,
        upper: &ast::Expression<'a>,
        body: &ast::Statement<'a>,
    ) -> Result<StatementKind> {
        let (lower, upper) = (
            self.expression_of(lower, &Type::INT)?,
            self.expression_of(upper, &Type::INT)?,
        );
        let (variable, body) = self.loop_over(name, Type::INT, true, body)?;
        Ok(StatementKind::For {
            variable,
            lower,
            upper,
            body,
        })
    }

    fn for_each(
        &mut self,
        name: Name<'a>,
        over: &ast::Expression<'a>,
        body: &ast::Statement<'a>,
    ) -> Result<StatementKind> {
        let container = self.expression(over)?;
        let element = match (&container.ty.base, container.ty.dimensions) {
            (Base::Vector | Base::RowVector | Base::Matrix, 0) => Type::REAL,
            (base, dimensions @ 1..) => Type::of(base.clone()).array(dimensions - 1),
            _ => {
                return Err(type_error(
                    container.span,
                    format!("cannot loop over type `{}`", container.ty),
                )
                .help("loop over a range such as `1:N`, an array, a vector or a matrix"));
            }
        };
        let (variable, body) = self.loop_over(name, element, container.data_only, body)?;
        Ok(StatementKind::ForEach {
            variable,
            container,
            body,
        })
    }

    fn loop_over(
        &mut self,
        name: Name<'a>,
        ty: Type,
        data_only: bool,
        body: &ast::Statement<'a>,
    ) -> Result<(Slot, Box<Statement>)> {
        self.scoped(|checker| {
            Ok((
                checker.declare(name, ty, Role::Loop, data_only)?,
                checker.loop_body(body)?,
            ))
        })
    }

    fn loop_body(&mut self, parsed: &ast::Statement<'a>) -> Result<Box<Statement>> {
        self.loops += 1;
        let body = self.body(parsed);
        self.loops -= 1;
        body
    }

    fn jump(&self, kind: StatementKind, word: &str, span: Span) -> Result<StatementKind> {
        match self.loops {
            0 => Err(type_error(span, format!("`{word}` is outside any loop"))
                .help("use `if` to skip statements")),
            _ => Ok(kind),
        }
    }

    fn returned(
        &self,
        value: Option<&ast::Expression<'a>>,
        span: Span,
    ) -> Result<Option<Expression>> {
        let Context::Function(function) = self.context else {
            return Err(type_error(span, "`return` is outside any function")
                .help("use `if` to skip statements"));
        };
        let name = function.name.text;
        match (value, &function.returns) {
            (None, None) => Ok(None),
            (Some(value), Some(ty)) => self.expression_of(value, ty).map(Some),
            (None, Some(ty)) => Err(type_error(span, format!("`{name}` must return a value"))
                .help(format!("give `return` an expression of type `{ty}`"))),
            (Some(value), None) => Err(type_error(
                value.span,
                format!("`{name}` is `void` and returns no value"),
            )
            .help("remove the value, or give the function a return type")),
        }
    }

    fn message(&self, pieces: &[ast::Printable<ast::Expression<'a>>]) -> Result<Vec<Printable>> {
        let piece = |piece: &ast::Printable<_>| match piece {
            ast::Printable::Text(text) => Ok(Printable::Text(text.clone())),
            ast::Printable::Value(value) => self.expression(value).map(Printable::Value),
        };
        pieces.iter().map(piece).collect()
    }
}
