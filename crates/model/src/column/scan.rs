//! Cumulative sums over consecutive segments of a column.

use std::sync::Arc;

use crate::{Expr, Operation, Scratch};

/// Cumulative sums that start again in each segment, from its end if `backwards`. The `lengths` of
/// the segments repeat until they cover the column.
pub(crate) fn running_sums(values: &Expr, lengths: &[usize], backwards: bool) -> Expr {
    if lengths.iter().all(|&len| len <= 1) {
        return values.clone();
    }
    Scan {
        lengths: lengths.into(),
        backwards,
    }
    .of(values)
}

pub(super) struct Scan {
    lengths: Arc<[usize]>,
    backwards: bool,
}

impl Scan {
    fn of(self, values: &Expr) -> Expr {
        Expr::apply(self, std::slice::from_ref(values), values.len())
    }

    /// Its slopes as a forward recurrence over `len` entries, if it is one.
    pub fn slopes(&self, len: usize) -> Option<Expr> {
        let segment = |&len: &usize| (0..len).map(|row| f64::from(row > 0));
        (!self.backwards).then(|| match *self.lengths {
            [whole] if whole == len => 1.0.into(),
            _ => (self.lengths.iter().cycle().flat_map(segment).take(len)).collect(),
        })
    }
}

impl Operation for Scan {
    fn keeps_nan(&self) -> bool {
        true
    }

    fn name(&self) -> &str {
        "cumulative sum"
    }

    fn key(&self) -> Option<[usize; 4]> {
        (self.lengths.len() == 1).then(|| [self.lengths[0], self.backwards.into(), 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        mut output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        output.copy_from_slice(inputs[0]);
        for &len in self.lengths.iter().cycle() {
            let Some(segment) = output.split_off_mut(..len) else {
                break;
            };
            let mut total = 0.0;
            let add = |entry: &mut f64| {
                total += *entry;
                *entry = total;
            };
            match self.backwards {
                true => segment.iter_mut().rev().for_each(add),
                false => segment.iter_mut().for_each(add),
            }
        }
        Ok(())
    }

    fn pull_back(&self, _: &[Expr], _: &Expr, adjoint: &Expr) -> Vec<Expr> {
        vec![
            Self {
                lengths: self.lengths.clone(),
                backwards: !self.backwards,
            }
            .of(adjoint),
        ]
    }
}
