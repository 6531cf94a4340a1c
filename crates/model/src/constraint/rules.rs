//! What each constraint asks of the numbers in one vector or matrix.

use drawmill_math::dense::cholesky;

use super::Constraint;
use crate::matrix::is_symmetric;

/// The number that shows a flaw.
pub(super) enum Evidence {
    None,
    /// The entry at this place in the element.
    Entry(usize),
    Total(f64),
}

/// What is wrong with one element.
type Flaw = (&'static str, Evidence);

/// One vector or matrix.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub entries: &'a [f64],
    pub rows: usize,
}

/// Sees that `value` keeps `rule`, but for any bounds.
pub(super) fn test(rule: &Constraint, value: Element<'_>, work: &mut Vec<f64>) -> Result<(), Flaw> {
    match rule {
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
                row != column || (entry - 1.0).abs() <= Constraint::TOLERANCE
            })?;
            value.positive_definite(work)
        }
        Constraint::Covariance => value.positive_definite(work),
    }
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
        if !((total - target).abs() / f64::max(size, 1.0) <= Constraint::TOLERANCE) {
            return Err((cause, Evidence::Total(total)));
        }
    }
    Ok(())
}

fn squares(line: impl Iterator<Item = f64> + Clone) -> impl Iterator<Item = f64> + Clone {
    line.map(|entry| entry * entry)
}
