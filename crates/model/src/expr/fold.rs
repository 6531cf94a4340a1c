//! What each kind of node computes from known arguments, in the plainest way.
//!
//! Constants fold through here, and the compiled executor is tested against it.

use drawmill_math::lanes::{Instructions, Kernel, Vector};
use smallvec::SmallVec;

use super::{Expr, ExprError, Kind, MAX_LEN, Op, Scratch};

impl Expr {
    /// A node, or its value if all its arguments are constant, or the error that one holds.
    pub(crate) fn folded(kind: Kind, arguments: &[Self], len: usize) -> Self {
        if let Some(invalid) = first_invalid(arguments) {
            return invalid;
        }
        let known: Option<SmallVec<[&[f64]; 4]>> = arguments.iter().map(Self::values).collect();
        match known {
            Some(known) if len <= MAX_LEN => match kind.compute(&known, len) {
                Ok(values) => Self::constant(values),
                Err(error) => Self::invalid(error),
            },
            _ => Self::node(kind, arguments.iter().cloned(), len),
        }
    }
}

pub(super) fn first_invalid(arguments: &[Expr]) -> Option<Expr> {
    arguments
        .iter()
        .find(|argument| argument.error().is_some())
        .cloned()
}

impl Kind {
    /// The node's `len` entries.
    pub fn compute(&self, arguments: &[&[f64]], len: usize) -> Result<Vec<f64>, ExprError> {
        let first = arguments.first().copied().unwrap_or_default();
        Ok(match self {
            Self::Constant(values) => values.to_vec(),
            Self::Map(op) => map(*op, arguments, len),
            Self::Require(_) => map(Op::Within, arguments, len),
            Self::Broadcast => vec![first[0]; len],
            Self::Slice(start) => first[*start..start + len].to_vec(),
            Self::Concat => arguments.concat(),
            Self::Gather(indices) => indices.iter().map(|&index| first[index as usize]).collect(),
            Self::Scatter(indices) => {
                let mut totals = vec![0.0; len];
                for (&index, value) in indices.iter().zip(first) {
                    totals[index as usize] += value;
                }
                totals
            }
            Self::Sum => vec![sum(first)],
            Self::Product => product(first, arguments[1], len),
            Self::TransposedProduct => {
                let dot =
                    |column: &[f64]| column.iter().zip(arguments[1]).map(|(a, b)| a * b).sum();
                first.chunks_exact(arguments[1].len()).map(dot).collect()
            }
            Self::Operation(operation) => {
                let mut output = vec![0.0; len];
                let outcome = operation.evaluate(arguments, &mut output, &mut Scratch::default());
                outcome.map_err(|why| ExprError::Other(format!("{}: {why}", operation.name())))?;
                output
            }
            Self::Variable(_) => return Err(ExprError::Unbound),
            Self::Invalid(error) => return Err((**error).clone()),
        })
    }
}

/// Sums by halves, so that rounding grows with the logarithm of the length.
fn sum(values: &[f64]) -> f64 {
    if values.len() <= 64 {
        return values.iter().fold(0.0, |total, value| total + value);
    }
    let (left, right) = values.split_at(values.len() / 2);
    sum(left) + sum(right)
}

fn product(matrix: &[f64], vector: &[f64], rows: usize) -> Vec<f64> {
    let mut totals = vec![0.0; rows];
    for (column, weight) in matrix.chunks_exact(rows).zip(vector) {
        for (total, entry) in totals.iter_mut().zip(column) {
            *total += entry * weight;
        }
    }
    totals
}

fn map(op: Op, arguments: &[&[f64]], len: usize) -> Vec<f64> {
    let mut output = vec![0.0; len];
    map_into(op, arguments, &mut output);
    output
}

pub(super) fn map_into(op: Op, arguments: &[&[f64]], output: &mut [f64]) {
    let arguments = [0, 1, 2].map(|index| *arguments.get(index).unwrap_or(&arguments[0]));
    Instructions::best().run(Map {
        op,
        arguments,
        output,
    });
}

/// Scalar code, dispatched so that a fused multiply-add is an instruction and not a call.
struct Map<'a> {
    op: Op,
    arguments: [&'a [f64]; 3],
    output: &'a mut [f64],
}

impl Kernel for Map<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, _: V) {
        let [a, b, c] = self.arguments;
        for (row, entry) in self.output.iter_mut().enumerate() {
            let at = |column: &[f64]| column[row.min(column.len() - 1)];
            *entry = self.op.apply(at(a), at(b), at(c));
        }
    }
}
