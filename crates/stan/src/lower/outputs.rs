//! How the variables of a program appear in its draws.

use drawmill_formats::{BoundData, Extent};
use drawmill_model::Layout;

use super::Evaluator;
use super::constraint::Leaf;
use super::declare::sizes_of;
use super::walk::{Node, walk};
use crate::check::tree::{
    self, Constraint, Declaration, Element, Expression, ExpressionKind, Role, SizedType,
};
use crate::error::{Error, ErrorKind, Result};
use crate::value::Value;

impl<'p> Evaluator<'p> {
    /// The layout of a variable whose value is shaped like `value`, or that of each of its fields.
    pub(super) fn layouts(
        &mut self,
        declaration: &'p Declaration,
        value: &Value,
        data: &BoundData,
    ) -> Result<Vec<Layout>> {
        if has_array_of_tuples(&declaration.ty) {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "an array of tuples cannot be part of a draw",
            )
            .at(self.unit.tree.variables[declaration.slot].span)
            .help("declare an array for each field"));
        }
        self.report_entries(value.total_len())
            .map_err(|error| error.at(self.unit.tree.variables[declaration.slot].span))?;
        let mut layouts = Vec::new();
        for (Leaf { name, ty }, value) in self.leaves(declaration).into_iter().zip(value.leaves()) {
            let levels = |size: &Expression| match self.extent(size) {
                Extent::Variable(name) => data.labels(&name).map(Into::into),
                _ => None,
            };
            let labels = sizes_of(ty).map(levels).collect();
            let [lower, upper] = self.fixed_bounds(ty);
            let integer = matches!(ty.element, Element::Int);
            layouts.push(Layout {
                labels,
                lower,
                upper,
                integer,
                ..value.shape().layout(&name)
            });
        }
        Ok(layouts)
    }

    /// The bounds that are one number, known from the data.
    fn fixed_bounds(&mut self, ty: &'p SizedType) -> [Option<f64>; 2] {
        let Constraint::Bounds { lower, upper } = &ty.constraint else {
            return [None; 2];
        };
        [lower, upper].map(|bound| {
            let bound = bound
                .as_ref()
                .filter(|bound| bound.ty.is_scalar() && self.needs_only_data(bound))?;
            self.column(bound)
                .ok()?
                .value()
                .filter(|bound| bound.is_finite())
        })
    }

    pub(super) fn needs_only_data(&self, expression: &Expression) -> bool {
        let mut only_data = true;
        walk(Node::Expression(expression), &mut |node| {
            if let Node::Expression(Expression {
                kind: ExpressionKind::Variable(slot),
                ..
            }) = node
            {
                let role = self.unit.tree.variables[*slot].role;
                only_data &= matches!(
                    role,
                    Role::Global(tree::Block::Data | tree::Block::TransformedData)
                );
            }
        });
        only_data
    }
}

fn has_array_of_tuples(ty: &SizedType) -> bool {
    matches!(&ty.element, Element::Tuple(fields) if !ty.array_sizes.is_empty() || fields.iter().any(has_array_of_tuples))
}
