//! Functions of a whole column.

mod order;
mod recurrence;
mod scan;

pub(crate) use order::Peaks;
pub(crate) use recurrence::{as_recurrence, recurrence, recurrences};
pub(crate) use scan::running_sums;

use crate::{Expr, Matrix};

impl Expr {
    /// For each entry, the sum of the entries up to and including it.
    pub fn cumulative_sum(&self) -> Self {
        running_sums(self, &[self.len()], false)
    }

    /// The product of the entries. Its gradient is right where some are zero.
    pub fn prod(&self) -> Self {
        let (mut factors, mut leftover) = (self.clone(), Self::from(1.0));
        while !factors.is_empty() {
            let half = factors.len() / 2;
            if factors.len() % 2 == 1 {
                leftover *= factors.at(2 * half);
            }
            if half == 0 {
                break;
            }
            factors = factors.slice(0..half) * factors.slice(half..2 * half);
        }
        leftover
    }

    /// ln Σ eˣ, without overflow. It is negative infinity for no entries.
    pub fn log_sum_exp(&self) -> Self {
        Matrix::from(self).column_log_sum_exp()
    }

    /// eˣ / Σ eˣ. Its [`ln`](Self::ln) is right even where it rounds to zero.
    pub fn softmax(&self) -> Self {
        self.log_softmax().exp()
    }

    /// x - ln Σ eˣ.
    pub fn log_softmax(&self) -> Self {
        Matrix::from(self).column_log_softmax().into_entries()
    }

    /// The sample variance, which divides by one less than the length. It is zero for one entry.
    pub fn variance(&self) -> Self {
        match self.len() {
            0 => f64::NAN.into(),
            1 => Self::from(0.0).weight(self),
            len => (self - self.mean()).square().sum() / (len - 1),
        }
    }

    /// The square root of the [`variance`](Self::variance).
    pub fn sd(&self) -> Self {
        self.variance().sqrt()
    }

    /// The entries from the last to the first.
    pub fn reverse(&self) -> Self {
        self.gather_all((0..self.len()).rev())
    }

    /// [`gather`](Self::gather), from an iterator.
    pub(crate) fn gather_all(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        self.gather(&indices.into_iter().collect::<Vec<_>>())
    }
}
