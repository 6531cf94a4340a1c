//! The data block.

use drawmill_formats::{BoundData, Data, DataError, Declaration as Wanted, Extent, Kind};
use drawmill_model::Expr;

use super::Evaluator;
use super::constraint::{Violation, remaining_check, violation};
use super::declare::sizes_of;
use super::item::Item;
use super::prepare::declarations;
use crate::check::tree::{Constraint, Declaration, Element, Expression, ExpressionKind};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{self, Shape, Value};

impl From<DataError> for Error {
    fn from(error: DataError) -> Self {
        Self::new(ErrorKind::Data, error.to_string())
    }
}

impl<'p> Evaluator<'p> {
    /// Gives each variable of the data block its value.
    pub(super) fn read_data(&mut self, data: &Data) -> Result<BoundData> {
        let tree = &self.unit.tree;
        let bound = data.bind(&self.all_wanted()?)?;
        for declaration in declarations(&tree.data) {
            let value = self.read_variable(declaration, &bound);
            let value = value.map_err(|error| error.at(tree.variables[declaration.slot].span))?;
            self.define(declaration.slot, Item::Uniform(value));
        }
        Ok(bound)
    }

    /// What the data block asks for.
    pub(super) fn all_wanted(&self) -> Result<Vec<Wanted>> {
        let declarations = declarations(&self.unit.tree.data);
        declarations.map(|it| self.wanted(it)).collect()
    }

    fn wanted(&self, Declaration { slot, ty, .. }: &Declaration) -> Result<Wanted> {
        let kind = match ty.element {
            Element::Tuple(_) => {
                return Err(Error::new(ErrorKind::Unsupported, "a tuple cannot be read as data")
                    .at(self.unit.tree.variables[*slot].span)
                    .help("declare each field on its own, and make the tuple in `transformed data`"));
            }
            Element::Int => Kind::Int,
            _ => Kind::Real,
        };
        let mut wanted = Wanted::new(
            self.name(*slot),
            kind,
            sizes_of(ty)
                .map(|size| self.extent(size))
                .collect::<Vec<_>>(),
        );
        if let Constraint::Bounds { lower, upper } = &ty.constraint {
            [wanted.lower, wanted.upper] =
                [lower, upper].map(|bound| bound.as_ref().map(|bound| self.extent(bound)));
        }
        Ok(wanted)
    }

    pub(super) fn extent(&self, expression: &Expression) -> Extent {
        match expression.kind {
            ExpressionKind::Int(number) => Extent::Literal(number.into()),
            ExpressionKind::Variable(slot) => Extent::variable(self.name(slot)),
            _ => Extent::Other,
        }
    }

    fn read_variable(&mut self, declaration: &'p Declaration, bound: &BoundData) -> Result<Value> {
        let (name, shape) = (
            self.name(declaration.slot),
            self.unassigned(&declaration.ty, &[])?.shape().clone(),
        );
        let value = Value::new(
            shape.clone(),
            stored(&bound.get(name, &shape.sizes)?, &shape),
        )?;
        // A least number of rows is what a fit needs, and does not bind a prediction.
        if self
            .summaries
            .as_ref()
            .is_some_and(|it| it.counts_rows(name))
        {
            return Ok(value);
        }
        let constraint = self.constraint(&declaration.ty, &shape)?;
        if let Some(Violation { place, cause, hint }) = violation(&constraint, &value) {
            let layout = shape.layout(name);
            let position = layout.place_in_file(layout.entry_at(place));
            let message = format!("{}: the value {cause}", bound.place(name, position));
            let help = hint.unwrap_or("correct the data or the bound");
            return Err(Error::new(ErrorKind::Data, message).help(help));
        }
        remaining_check(&constraint, &value, name).map_err(|error| {
            Error::new(ErrorKind::Data, error.message()).help("correct the data or the type")
        })?;
        Ok(value)
    }
}

/// Entries with the last index fastest, in storage order.
fn stored(entries: &[f64], shape: &Shape) -> Expr {
    if shape.element != value::Element::Matrix || entries.is_empty() {
        return entries.into();
    }
    let (rows, columns) = shape.rows_and_columns();
    let mut stored = vec![0.0; entries.len()];
    for (from, to) in entries
        .chunks_exact(rows * columns)
        .zip(stored.chunks_exact_mut(rows * columns))
    {
        for (row, entries) in from.chunks_exact(columns).enumerate() {
            to[row..]
                .iter_mut()
                .step_by(rows)
                .zip(entries)
                .for_each(|(to, entry)| *to = *entry);
        }
    }
    stored.into()
}
