//! Checking declarations: sizes, constraints and what each block may hold.

use super::expression::coerce;
use super::scope::Checker;
use super::tree::{Block, Declaration, Expression, Role, SizedType, Type};
use super::type_error;
use crate::error::Result;
use crate::source::Span;
use crate::syntax::ast::{self, Name};
use crate::syntax::types::{self, Constraint, Element};

type ParsedType<'a> = types::SizedType<ast::Expression<'a>>;

impl<'a> Checker<'a> {
    pub(super) fn declaration(
        &mut self,
        parsed: &ParsedType<'a>,
        name: Name<'a>,
        initial: Option<&ast::Expression<'a>>,
    ) -> Result<Declaration> {
        let role = self.declaration_role();
        let unsized_type = parsed.unsized_type();
        match (role, initial) {
            (Role::Global(block @ (Block::Data | Block::Parameters)), Some(initial)) => {
                let block = block.name();
                return Err(type_error(
                    initial.span,
                    format!("a variable in the `{block}` block cannot be assigned"),
                )
                .help(format!("move it to the `transformed {block}` block")));
            }
            (Role::Global(Block::Parameters | Block::TransformedParameters), _)
                if unsized_type.holds_ints() =>
            {
                return Err(type_error(name.span, format!("the parameter `{}` cannot be an integer", name.text))
                    .help("sum a discrete unknown out of the model with `log_sum_exp`; a known one is data"));
            }
            _ => {}
        }
        let ty = self.sized_type(parsed, role, name.span)?;
        let initial = initial
            .map(|initial| coerce(self.expression(initial)?, &unsized_type))
            .transpose()?;
        Ok(Declaration {
            slot: self.declare(name, unsized_type, role, false)?,
            ty,
            initial,
        })
    }

    fn sized_type(&mut self, parsed: &ParsedType<'a>, role: Role, name: Span) -> Result<SizedType> {
        if role == Role::Local && !matches!(parsed.constraint, Constraint::None) {
            return Err(
                type_error(name, "a local variable cannot have a constraint").help(format!(
                    "declare it as a plain `{}`",
                    Type::of(parsed.unsized_type().base)
                )),
            );
        }
        let mut size = |parsed: &ast::Expression<'a>| {
            self.in_global_size = role != Role::Local;
            let size = self.expression_of(parsed, &Type::INT);
            self.in_global_size = false;
            size
        };
        let array_sizes = parsed
            .array_sizes
            .iter()
            .map(&mut size)
            .collect::<Result<_>>()?;
        let element = match &parsed.element {
            Element::Int => Element::Int,
            Element::Real => Element::Real,
            Element::Vector(length) => Element::Vector(size(length)?),
            Element::RowVector(length) => Element::RowVector(size(length)?),
            Element::Matrix(rows, columns) => Element::Matrix(size(rows)?, size(columns)?),
            Element::Tuple(fields) => Element::Tuple(
                fields
                    .iter()
                    .map(|field| self.sized_type(field, role, name))
                    .collect::<Result<_>>()?,
            ),
        };
        Ok(SizedType {
            array_sizes,
            element,
            constraint: self.constraint(parsed, name)?,
        })
    }

    fn constraint(&self, parsed: &ParsedType<'a>, name: Span) -> Result<Constraint<Expression>> {
        let bound = |bound: &Option<ast::Expression<'a>>| {
            bound
                .as_ref()
                .map(|bound| self.bound(bound, parsed.unsized_type()))
                .transpose()
        };
        Ok(match &parsed.constraint {
            Constraint::None => Constraint::None,
            Constraint::Structure(structure) => Constraint::Structure(*structure),
            Constraint::Bounds { lower, upper } => Constraint::Bounds {
                lower: bound(lower)?,
                upper: bound(upper)?,
            },
            Constraint::Affine { .. } if matches!(parsed.element, Element::Int) => {
                return Err(
                    type_error(name, "an integer has no `offset` or `multiplier`")
                        .help("remove them"),
                );
            }
            Constraint::Affine { offset, multiplier } => Constraint::Affine {
                offset: bound(offset)?,
                multiplier: bound(multiplier)?,
            },
        })
    }

    /// A bound, offset or multiplier: one for all entries, for each element of the array, or for the whole.
    fn bound(&self, parsed: &ast::Expression<'a>, variable: Type) -> Result<Expression> {
        let bound = self.expression(parsed)?;
        let scalar = if variable.holds_ints() {
            Type::INT
        } else {
            Type::REAL
        };
        let expected = match bound.ty.dimensions {
            _ if bound.ty.is_scalar() => scalar,
            0 => Type::of(variable.base),
            _ => variable,
        };
        coerce(bound, &expected)
    }
}
