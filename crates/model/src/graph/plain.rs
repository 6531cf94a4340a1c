//! Evaluation node by node, for values that are needed once and to explain a failure.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::Listing;
use crate::expr::{Expr, ExprError, Kind, Op, in_row, number};

/// The entries of each of `outputs`, with each variable bound to the values beside it.
///
/// This needs no compiling. For many evaluations use a [`Program`](crate::Program).
///
/// # Errors
///
/// An output holds an error, or depends on a variable that is not bound to values of its length.
pub fn evaluate(
    outputs: &[Expr],
    bindings: &[(&Expr, &[f64])],
) -> Result<Vec<Vec<f64>>, ExprError> {
    let (trace, roots) = Trace::new(outputs, bindings)?;
    Ok(roots
        .into_iter()
        .map(|line| trace.values[line].to_vec())
        .collect())
}

/// Why an entry of `output` is not finite: the operation where that began, and its arguments.
/// `None` if every entry is finite.
pub fn explain(output: &Expr, bindings: &[(&Expr, &[f64])]) -> Option<String> {
    let (trace, roots) = match Trace::new(std::slice::from_ref(output), bindings) {
        Ok(evaluated) => evaluated,
        Err(error) => return Some(error.to_string()),
    };
    let mut fault = (roots[0], trace.first_fault(roots[0])?);
    while let Some(cause) = trace.cause(fault) {
        fault = cause;
    }
    Some(trace.describe(fault))
}

/// A line of the listing, and a row in it.
type Entry = (usize, usize);

struct Trace<'a> {
    listing: Listing<'a>,
    values: Vec<Cow<'a, [f64]>>,
}

impl<'a> Trace<'a> {
    fn new(
        outputs: &'a [Expr],
        bindings: &[(&'a Expr, &'a [f64])],
    ) -> Result<(Self, Vec<usize>), ExprError> {
        let mut trace = Self {
            listing: Listing::default(),
            values: Vec::new(),
        };
        for &(variable, values) in bindings {
            if variable.len() != values.len() {
                return Err(ExprError::Lengths {
                    left: variable.len(),
                    right: values.len(),
                });
            }
            if trace.listing.add(variable) == trace.values.len() {
                trace.values.push(values.into());
            }
        }
        let roots = outputs
            .iter()
            .map(|output| trace.listing.add(output))
            .collect();
        for line in trace.values.len()..trace.listing.lines.len() {
            let expr = trace.listing.lines[line].expr;
            let values = match expr.values() {
                Some(values) => values.into(),
                None => match trace.compute(line) {
                    Err(_) if !expr.arguments().is_empty() => vec![f64::NAN; expr.len()].into(),
                    computed => computed?.into(),
                },
            };
            trace.values.push(values);
        }
        Ok((trace, roots))
    }

    fn compute(&self, line: usize) -> Result<Vec<f64>, ExprError> {
        let line = &self.listing.lines[line];
        let arguments: SmallVec<&[f64], 4> = line
            .argument_lines()
            .map(|argument| &*self.values[argument])
            .collect();
        line.expr.kind().map_or(Ok(Vec::new()), |kind| {
            kind.compute(&arguments, line.expr.len())
        })
    }

    fn first_fault(&self, line: usize) -> Option<usize> {
        self.values[line]
            .iter()
            .position(|value| !value.is_finite())
    }

    fn value(&self, (line, row): Entry) -> f64 {
        self.values[line][row]
    }

    /// The entries that an elementwise line reads for one of its rows.
    fn operands(&self, (line, row): Entry) -> impl Iterator<Item = Entry> {
        let line = &self.listing.lines[line];
        let shown = match line.expr.kind() {
            Some(Kind::Require(_) | Kind::Map(Op::Softplus | Op::Logistic)) => 1,
            Some(Kind::Map(Op::LnAddExp)) => 2,
            _ => 3,
        };
        let entry = move |argument: usize| (argument, row.min(self.values[argument].len() - 1));
        line.argument_lines().take(shown).map(entry)
    }

    /// An entry that is not finite and that `fault` was computed from.
    fn cause(&self, fault: Entry) -> Option<Entry> {
        let (line, row) = (&self.listing.lines[fault.0], fault.1);
        let faulty = |entry: &Entry| !self.value(*entry).is_finite();
        match line.expr.kind()? {
            Kind::Map(Op::Select) => {
                let condition = self.value(self.operands(fault).next()?);
                self.operands(fault)
                    .nth(if condition == 0.0 { 2 } else { 1 })
            }
            Kind::Map(_) | Kind::Require(_) | Kind::Broadcast => self.operands(fault).find(faulty),
            Kind::Slice(start) => Some((line.argument(0), start + row)),
            Kind::Gather(indices) => Some((line.argument(0), indices[row] as usize)),
            _ => line
                .argument_lines()
                .find_map(|argument| Some((argument, self.first_fault(argument)?))),
        }
        // A constant is where the fault is written down, but its use says more.
        .filter(|&(argument, _)| !self.listing.lines[argument].expr.is_constant())
    }

    fn describe(&self, fault: Entry) -> String {
        let line = &self.listing.lines[fault.0];
        let value = number(self.value(fault));
        let row = in_row((line.expr.len() > 1).then_some(fault.1));
        match line.expr.kind() {
            Some(Kind::Require(requirement)) => requirement
                .violation(&self.values[line.argument(0)], fault.1)
                .to_string(),
            Some(Kind::Map(op)) if *op != Op::Select => {
                let operands: Vec<String> = self
                    .operands(fault)
                    .map(|entry| number(self.value(entry)))
                    .collect();
                format!("{}({}) is {value}{row}", op.name(), operands.join(", "))
            }
            Some(Kind::Operation(_)) if let Err(error) = self.compute(fault.0) => error.to_string(),
            _ => format!("its value is {value}{row}"),
        }
    }
}
