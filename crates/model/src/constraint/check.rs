//! Whether a value satisfies a constraint, and if not then why.

use drawmill_math::dense::cholesky;

use super::{Batch, Constraint};
use crate::expr::{Kind, number};
use crate::matrix::{invalid, is_symmetric};
use crate::{Expr, ExprError, Layout, Operation, Scratch};

/// How far a sum may be from its target, as in Stan.
const TOLERANCE: f64 = 1e-8;

impl Constraint {
    /// The value and any bounds that `term` tests, if it came from [`check`](Self::check).
    pub fn checked_by(term: &Expr) -> Option<&[Expr]> {
        match term.kind()? {
            Kind::Operation(operation) if operation.is_check() => Some(term.arguments()),
            _ => None,
        }
    }

    /// A term for the log density that holds `value`, of `shape`, to this constraint. `what` names
    /// the value in messages.
    ///
    /// It is the constant zero where the constraint is known to hold, and holds an error where a
    /// constant breaks it. Otherwise it is zero or NaN, and so rejects the points that break it.
    ///
    /// ```
    /// use drawmill_model::Constraint;
    ///
    /// let verdict = Constraint::Simplex.check(&[0.5, 0.75].into(), &[2], "`p`");
    /// assert_eq!(
    ///     verdict.error().unwrap().to_string(),
    ///     "`p` must be a simplex, but a sum is not 1: it is 1.25",
    /// );
    /// ```
    pub fn check(&self, value: &Expr, shape: &[usize], what: &str) -> Expr {
        let batch = match self.batch(shape) {
            _ if value.error().is_some() => return value.clone(),
            Ok(batch) if batch.len() == value.len() => batch,
            Ok(batch) => {
                return Expr::invalid(ExprError::Lengths {
                    left: batch.len(),
                    right: value.len(),
                });
            }
            Err(error) => return error,
        };
        let (rule, inputs) = match self {
            Self::Real | Self::Affine { .. } => return 0.0.into(),
            Self::Bounded { lower, upper } => {
                let fit =
                    |bound: &Expr| bound.broadcast(if bound.len() == 1 { 1 } else { value.len() });
                // The rule need not keep the graphs of its bounds alive.
                (
                    Self::between(0.0, 0.0),
                    vec![value.clone(), fit(lower), fit(upper)],
                )
            }
            _ => (self.clone(), vec![value.clone()]),
        };
        let check = Check {
            rule,
            batch,
            demand: format!("{what} must be {}", self.noun()),
        };
        match inputs.iter().map(Expr::values).collect::<Option<Vec<_>>>() {
            Some(known) => match check.run(&known, &mut Vec::new()) {
                Ok(()) => 0.0.into(),
                Err(fault) => invalid(check.describe(&fault, &known, shape, what)),
            },
            None if is_within(&inputs) => 0.0.into(),
            None => Expr::apply(check, &inputs, 1),
        }
    }
}

/// Whether the graph alone shows that a value lies within its bounds.
fn is_within(inputs: &[Expr]) -> bool {
    let [value, lower, upper] = inputs else {
        return false;
    };
    let (least, greatest) = value.range();
    inputs.iter().all(|input| input.error().is_none())
        && lower.range().1 <= least
        && greatest <= upper.range().0
        && inputs.iter().all(Expr::is_never_nan)
}

struct Fault {
    cause: &'static str,
    /// The element of the array.
    element: usize,
    evidence: Evidence,
}

enum Evidence {
    None,
    /// The entry at this place in the element.
    Entry(usize),
    Total(f64),
}

/// What is wrong with one element.
type Flaw = (&'static str, Evidence);

/// One vector or matrix.
#[derive(Clone, Copy)]
struct Element<'a> {
    entries: &'a [f64],
    rows: usize,
}

impl<'a> Element<'a> {
    /// Checks each entry, given its row and its column.
    fn each(
        self,
        cause: &'static str,
        holds: impl Fn(f64, usize, usize) -> bool,
    ) -> Result<(), Flaw> {
        for (column, entries) in self.columns().enumerate() {
            if let Some(row) = entries
                .enumerate()
                .position(|(row, entry)| !holds(entry, row, column))
            {
                return Err((cause, Evidence::Entry(row + column * self.rows)));
            }
        }
        Ok(())
    }

    fn columns(self) -> impl Iterator<Item = impl Iterator<Item = f64> + Clone + 'a> {
        self.entries
            .chunks_exact(self.rows)
            .map(|column| column.iter().copied())
    }

    fn rows(self) -> impl Iterator<Item = impl Iterator<Item = f64> + Clone + 'a> {
        (0..self.rows).map(move |row| self.entries[row..].iter().step_by(self.rows).copied())
    }

    fn not_negative(self) -> Result<(), Flaw> {
        self.each("an entry is not 0 or more", |entry, _, _| entry >= 0.0)
    }

    fn increasing(self) -> Result<(), Flaw> {
        self.each(
            "an entry is not above the one before it",
            |entry, row, _| row == 0 || entry > self.entries[row - 1],
        )
    }

    fn factor(self) -> Result<(), Flaw> {
        self.each(
            "an entry above the diagonal is not 0",
            |entry, row, column| row >= column || entry == 0.0,
        )?;
        self.each(
            "an entry on the diagonal is not positive",
            |entry, row, column| row != column || entry > 0.0,
        )
    }

    fn positive_definite(self, work: &mut Vec<f64>) -> Result<(), Flaw> {
        self.each("an entry is not finite", |entry, _, _| entry.is_finite())?;
        if !is_symmetric(self.entries, self.rows) {
            return Err(("it is not symmetric", Evidence::None));
        }
        self.entries.clone_into(work);
        match cholesky(work, self.rows) {
            true => Ok(()),
            false => Err(("it is not positive definite", Evidence::None)),
        }
    }
}

/// Checks that each of `lines` sums to `target`. Rounding grows with the terms, so the tolerance does.
fn sums(
    lines: impl Iterator<Item = impl Iterator<Item = f64> + Clone>,
    target: f64,
    cause: &'static str,
) -> Result<(), Flaw> {
    for line in lines {
        let (total, size) = line.fold((0.0, 0.0), |(total, size), term| {
            (total + term, size + term.abs())
        });
        if !((total - target).abs() / f64::max(size, 1.0) <= TOLERANCE) {
            return Err((cause, Evidence::Total(total)));
        }
    }
    Ok(())
}

fn squares(line: impl Iterator<Item = f64> + Clone) -> impl Iterator<Item = f64> + Clone {
    line.map(|entry| entry * entry)
}

/// Zero if its first input satisfies the rule. Bounds are its other inputs.
struct Check {
    rule: Constraint,
    batch: Batch,
    /// Such as "`p` must be a simplex".
    demand: String,
}

impl Check {
    fn run(&self, inputs: &[&[f64]], work: &mut Vec<f64>) -> Result<(), Fault> {
        if let [values, lower, upper] = inputs {
            for (element, &value) in values.iter().enumerate() {
                let cause = match (
                    bound_at(lower, element) <= value,
                    value <= bound_at(upper, element),
                ) {
                    (true, true) => continue,
                    _ if value.is_nan() => "an entry is not a number",
                    (false, _) => "an entry is below its lower bound",
                    (true, false) => "an entry is above its upper bound",
                };
                return Err(Fault {
                    cause,
                    element,
                    evidence: Evidence::Entry(0),
                });
            }
            return Ok(());
        }
        for (element, entries) in inputs[0]
            .chunks(self.batch.element_len().max(1))
            .enumerate()
        {
            let outcome = self.element(
                Element {
                    entries,
                    rows: self.batch.rows,
                },
                work,
            );
            outcome.map_err(|(cause, evidence)| Fault {
                cause,
                element,
                evidence,
            })?;
        }
        Ok(())
    }

    fn element(&self, value: Element<'_>, work: &mut Vec<f64>) -> Result<(), Flaw> {
        match self.rule {
            Constraint::Real | Constraint::Bounded { .. } | Constraint::Affine { .. } => Ok(()),
            Constraint::Ordered => value.increasing(),
            Constraint::PositiveOrdered => value.not_negative().and(value.increasing()),
            Constraint::Simplex | Constraint::ColumnStochastic => {
                value
                    .not_negative()
                    .and(sums(value.columns(), 1.0, "a sum is not 1"))
            }
            Constraint::RowStochastic => {
                value
                    .not_negative()
                    .and(sums(value.rows(), 1.0, "a sum is not 1"))
            }
            Constraint::UnitVector => sums(
                value.columns().map(squares),
                1.0,
                "a sum of squares is not 1",
            ),
            Constraint::SumToZeroVector => sums(value.columns(), 0.0, "a sum is not 0"),
            Constraint::SumToZeroMatrix => sums(value.columns(), 0.0, "a column's sum is not 0")
                .and(sums(value.rows(), 0.0, "a row's sum is not 0")),
            Constraint::CholeskyCorrelation => value.factor().and(sums(
                value.rows().map(squares),
                1.0,
                "a row's sum of squares is not 1",
            )),
            Constraint::CholeskyCovariance => value.factor(),
            Constraint::Correlation => {
                value.each("an entry on the diagonal is not 1", |entry, row, column| {
                    row != column || (entry - 1.0).abs() <= TOLERANCE
                })?;
                value.positive_definite(work)
            }
            Constraint::Covariance => value.positive_definite(work),
        }
    }

    fn describe(&self, fault: &Fault, inputs: &[&[f64]], shape: &[usize], what: &str) -> String {
        let rows = self.batch.rows;
        let array = &shape[..shape.len() - self.rule.rank()];
        // Elements are stored with the last index fastest, which is a draw's order with sizes reversed.
        let reversed = Layout::new("", &array.iter().rev().copied().collect::<Vec<_>>(), &[]);
        let mut indices: Vec<usize> = reversed.indices(fault.element).collect();
        indices.reverse();
        let entry = |place| number(inputs[0][fault.element * self.batch.element_len() + place]);

        if let [_, lower, upper] = inputs {
            let bounds = crate::Domain::between(
                bound_at(lower, fault.element),
                bound_at(upper, fault.element),
            );
            let place = if shape.is_empty() {
                String::new()
            } else {
                format!(" in entry {}", fault.element + 1)
            };
            return format!("{what} is {}{place}, but must be {bounds}", entry(0));
        }
        let within = if indices.is_empty() {
            String::new()
        } else {
            format!("in element {} ", listed(&indices))
        };
        let evidence = match fault.evidence {
            Evidence::None => String::new(),
            Evidence::Total(total) => format!(": it is {}", number(total)),
            Evidence::Entry(place) => {
                format!(
                    ": entry {} is {}",
                    listed(&[place % rows, place / rows][..self.rule.rank()]),
                    entry(place)
                )
            }
        };
        format!("{}, but {within}{}{evidence}", self.demand, fault.cause)
    }
}

fn bound_at(bound: &[f64], place: usize) -> f64 {
    bound[place.min(bound.len() - 1)]
}

/// Indices as a user counts them, such as `[2,1]`.
fn listed(indices: &[usize]) -> String {
    let indices: Vec<String> = indices
        .iter()
        .map(|index| (index + 1).to_string())
        .collect();
    format!("[{}]", indices.join(","))
}

impl Operation for Check {
    fn keeps_nan(&self) -> bool {
        true
    }

    fn is_check(&self) -> bool {
        true
    }

    fn name(&self) -> &str {
        &self.demand
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.batch.rows, self.batch.columns, 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        scratch: &mut Scratch,
    ) -> Result<(), &'static str> {
        output[0] = 0.0;
        self.run(inputs, scratch.get_or_insert_with(Vec::new))
            .map_err(|fault| fault.cause)
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, _: &Expr) -> Vec<Expr> {
        vec![0.0.into(); inputs.len()]
    }
}
