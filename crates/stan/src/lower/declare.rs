//! Declarations.

use super::Evaluator;
use super::item::Item;
use crate::check::tree::{Declaration, Element as Declared, Expression, SizedType};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Element, Shape, Sizes, Value};

impl<'p> Evaluator<'p> {
    pub(super) fn declare(&mut self, declaration: &'p Declaration) -> Result<()> {
        let address = self.base + declaration.slot;
        if let (Some(initial), [], Declared::Int | Declared::Real) = (
            &declaration.initial,
            &declaration.ty.array_sizes[..],
            &declaration.ty.element,
        ) {
            let item = self.evaluate(initial)?;
            self.define(address, item);
            return Ok(());
        }
        let unassigned = self.unassigned(&declaration.ty, &[])?;
        let entries = unassigned.total_len();
        self.define(address, Item::Uniform(unassigned));
        self.hold(entries)?;
        if let Some(initial) = &declaration.initial {
            let item = self.evaluate(initial)?;
            self.write_whole(address, item)
                .map_err(|error| error.at(initial.span))?;
        }
        Ok(())
    }

    /// What a variable of type `ty`, inside arrays of sizes `outer`, holds before it is assigned.
    pub(super) fn unassigned(&mut self, ty: &'p SizedType, outer: &[usize]) -> Result<Value> {
        let mut sizes = Sizes::from(outer);
        for size in sizes_of(ty) {
            sizes.push(self.size(size)?);
        }
        let element = match &ty.element {
            Declared::Int => {
                return Value::new(
                    Shape {
                        element: Element::Int,
                        sizes,
                    },
                    i32::MIN.into(),
                );
            }
            Declared::Real => Element::Real,
            Declared::Vector(_) => Element::Vector,
            Declared::RowVector(_) => Element::RowVector,
            Declared::Matrix(..) => Element::Matrix,
            Declared::Tuple(fields) => {
                return fields
                    .iter()
                    .map(|field| self.unassigned(field, &sizes))
                    .collect::<Result<_>>()
                    .map(Value::Tuple);
            }
        };
        let value = Value::new(Shape { element, sizes }, f64::NAN.into())?;
        self.spend(value.len()).map(|()| value)
    }

    fn size(&mut self, expression: &'p Expression) -> Result<usize> {
        let size = self.evaluate(expression)?;
        self.require_common(&size.entry(0))?;
        let size = size.int().map_err(|error| error.at(expression.span))?;
        usize::try_from(size).map_err(|_| {
            let help = if size == i32::MIN {
                "this integer was never assigned"
            } else {
                "sizes are 0 or more"
            };
            Error::new(ErrorKind::Size, format!("a size cannot be {size}"))
                .at(expression.span)
                .help(help)
        })
    }
}

/// The sizes of the array, and then of the vector or the matrix.
pub fn sizes_of(ty: &SizedType) -> impl Iterator<Item = &Expression> {
    let own = match &ty.element {
        Declared::Vector(size) | Declared::RowVector(size) => [Some(size), None],
        Declared::Matrix(rows, columns) => [Some(rows), Some(columns)],
        Declared::Int | Declared::Real | Declared::Tuple(_) => [None, None],
    };
    ty.array_sizes.iter().chain(own.into_iter().flatten())
}
