//! `print`, `reject` and `fatal_error`.

use std::fmt::Write as _;
use std::io::Write as _;

use drawmill_model::number;

use super::Evaluator;
use super::item::no_lane_form;
use super::walk::{Node, walk};
use crate::check::tree::{Base, Printable, Report, Statement, StatementKind, Type};
use crate::error::{Error, ErrorKind, Result};
use crate::source::{Location, Source, Span};
use crate::value::Value;

impl<'p> Evaluator<'p> {
    pub(super) fn report(
        &mut self,
        span: Span,
        report: Report,
        pieces: &'p [Printable],
    ) -> Result<()> {
        self.rejection = (report != Report::Print).then_some(span);
        if let (Report::FatalError, Some(mask)) = (report, &self.scope().mask) {
            self.alarms.push(mask.clone());
        }
        if self.in_lanes() {
            if report == Report::Print || self.scope().mask.is_none() {
                return Err(no_lane_form());
            }
            let label = self.label(span);
            self.reject_masked(label);
            return Ok(());
        }
        let text = self.compose(pieces)?;
        match report {
            Report::Reject => Err(Error::new(
                ErrorKind::Domain,
                format!("the program rejects: {text}"),
            )),
            Report::FatalError => Err(Error::new(
                ErrorKind::Fatal,
                format!("the program stops: {text}"),
            )),
            // Whether this line is reached is not known yet.
            Report::Print if self.scope().mask.is_some() => Ok(()),
            Report::Print => {
                match &mut self.printed {
                    Some(printed) => printed.extend([text.as_str(), "\n"]),
                    None => send(&(text + "\n")),
                }
                Ok(())
            }
        }
    }

    fn compose(&mut self, pieces: &'p [Printable]) -> Result<String> {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Printable::Text(piece) => text += piece,
                Printable::Value(expression) => {
                    let value = self.evaluate(expression)?.into_uniform()?;
                    // Writing is slow beside arithmetic, and an endless loop should not fill the disk.
                    self.spend(value.shape().extent() * COST_PER_NUMBER)?;
                    show(
                        &value,
                        &expression.ty,
                        &mut Vec::new(),
                        expression.ty.dimensions,
                        &mut text,
                    );
                }
            }
        }
        self.spend(PRINT_COST + text.len() * COST_PER_BYTE)?;
        Ok(text)
    }
}

/// The work of writing a line, a number and a byte, in entries of arithmetic.
const PRINT_COST: usize = 4000;
const COST_PER_NUMBER: usize = 400;
const COST_PER_BYTE: usize = 100;

/// Whether `statements` hold a report of this kind.
pub fn holds<'p>(statements: impl Iterator<Item = &'p Statement>, kind: Report) -> bool {
    let mut found = false;
    for statement in statements {
        walk(Node::Statement(statement), &mut |node| {
            if let Node::Statement(statement) = node {
                found |= matches!(statement.kind, StatementKind::Report(own, _) if own == kind);
            }
        });
    }
    found
}

/// Writes to standard error. A closed stream is no reason to stop a run.
pub fn send(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Writes the part of `value` at `indices`. A tuple's fields begin after `tuple_rank` of them.
fn show(value: &Value, ty: &Type, indices: &mut Vec<usize>, tuple_rank: usize, text: &mut String) {
    let shape = value.shape();
    match (value, &ty.base) {
        (Value::Tuple(fields), Base::Tuple(types)) if indices.len() == tuple_rank => {
            list(['(', ')'], fields.len(), text, |field, text| {
                show(
                    &fields[field],
                    &types[field],
                    indices,
                    tuple_rank + types[field].dimensions,
                    text,
                );
            });
        }
        _ if indices.len() < shape.sizes.len() => list(
            ['[', ']'],
            shape.sizes[indices.len()],
            text,
            |index, text| {
                indices.push(index);
                show(value, ty, indices, tuple_rank, text);
                indices.pop();
            },
        ),
        _ => {
            let place = indices
                .iter()
                .zip(shape.strides())
                .map(|(index, stride)| index * stride)
                .sum();
            *text += &value.at(place).value().map_or("?".into(), number);
        }
    }
}

fn list(
    [open, close]: [char; 2],
    len: usize,
    text: &mut String,
    mut part: impl FnMut(usize, &mut String),
) {
    text.push(open);
    for index in 0..len {
        let _ = write!(text, "{}", if index > 0 { "," } else { "" });
        part(index, text);
    }
    text.push(close);
}

impl Error {
    /// The cause and its place, to stand in a sentence.
    pub(super) fn in_one_line(self, source: &Source) -> String {
        let error = self.with_source(source);
        let place = |at: &Location| format!(" ({}:{}:{})", at.path.display(), at.line, at.column);
        error.message().to_owned() + &error.location().map(place).unwrap_or_default()
    }

    /// The full report, to follow the words of someone else's error.
    pub(super) fn into_cause(self, source: &Source) -> String {
        self.with_source(source)
            .render(false)
            .trim_start_matches("error: ")
            .into()
    }
}
