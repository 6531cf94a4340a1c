//! What each kind of node computes from known arguments, in the plainest way.
//!
//! Constants fold through here, and the compiled executor is tested against it.

use drawmill_math::lanes::{Instructions, Kernel, Vector, WIDTH};
use smallvec::SmallVec;

use super::formula::{Formula, specialise};
use super::{Expr, ExprError, Kind, MAX_LEN, Op, Scratch, Special};

impl Expr {
    /// A node, or its value if all its arguments are constant, or the error that one holds.
    pub(crate) fn folded(kind: Kind, arguments: &[Self], len: usize) -> Self {
        if let Some(invalid) = first_invalid(arguments) {
            return invalid;
        }
        let known: Option<SmallVec<&[f64], 4>> = arguments.iter().map(Self::values).collect();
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

/// An elementwise operation. Each argument has the output's length or length one.
struct Map<'a> {
    op: Op,
    arguments: [&'a [f64]; 3],
    output: &'a mut [f64],
}

impl Kernel for Map<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        if let ([entry], [&[a], &[b], &[c]]) = (&mut *self.output, self.arguments) {
            *entry = self.op.apply(a, b, c);
            return;
        }
        specialise!(
            self.op,
            function => self.by_entry(function),
            Fixed => zero.apart(#[inline(always)] || self.by_vector::<Fixed, V>(zero))
        );
    }
}

impl Map<'_> {
    fn by_entry(self, function: &Special) {
        for (row, entry) in self.output.iter_mut().enumerate() {
            let [a, b, c] = self.arguments.map(|column| entry_at(column, row));
            *entry = (function.evaluate)(a, b, c);
        }
    }

    #[inline(always)]
    fn by_vector<F: Formula, V: Vector>(self, zero: V) {
        let [a, b, c] = self.arguments;
        let (a, b, c) = (Vectors::new(a), Vectors::new(b), Vectors::new(c));
        let (whole, rest) = self.output.as_chunks_mut::<WIDTH>();
        let (start, mut last) = (whole.len() * WIDTH, [0.0; WIDTH]);
        let last_if_any = (!rest.is_empty()).then_some(&mut last);
        for (index, results) in whole.iter_mut().chain(last_if_any).enumerate() {
            let (a, b, c) = (a.at(index), b.at(index), c.at(index));
            *results = F::apply(zero.load(a), zero.load(b), zero.load(c)).to_array();
        }
        let rest = &mut self.output[start..];
        rest.copy_from_slice(&last[..rest.len()]);
    }
}

/// A column as whole vectors, of which the last stands for all later ones.
struct Vectors<'a> {
    whole: &'a [[f64; WIDTH]],
    last: [f64; WIDTH],
}

impl<'a> Vectors<'a> {
    fn new(column: &'a [f64]) -> Self {
        let whole = column.as_chunks().0;
        let last = std::array::from_fn(|lane| entry_at(column, whole.len() * WIDTH + lane));
        Self { whole, last }
    }

    #[inline(always)]
    fn at(&self, index: usize) -> &[f64; WIDTH] {
        self.whole.get(index).unwrap_or(&self.last)
    }
}

fn entry_at(column: &[f64], row: usize) -> f64 {
    column[row.min(column.len() - 1)]
}
