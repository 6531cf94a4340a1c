//! Extremes and sorting.

use crate::{Expr, Operation, Scratch};

impl Expr {
    /// The greatest entry, or NaN if there is one. It is negative infinity for no entries.
    pub fn maximum(&self) -> Self {
        match self.len() {
            1 => self.clone(),
            _ => Self::apply(Maximum, std::slice::from_ref(self), 1),
        }
    }

    /// The least entry, or NaN if there is one. It is infinity for no entries.
    pub fn minimum(&self) -> Self {
        -(-self).maximum()
    }

    /// The entries in ascending order. A NaN among them is an error.
    pub fn sort(&self) -> Self {
        Self::apply(
            Reorder { undo: false },
            &[self.clone(), self.clone()],
            self.len(),
        )
    }
}

fn greatest(values: &[f64]) -> f64 {
    let greater = |best: f64, &value: &f64| {
        if value > best || value.is_nan() {
            value
        } else {
            best
        }
    };
    values.iter().fold(f64::NEG_INFINITY, greater)
}

struct Maximum;

impl Operation for Maximum {
    fn keeps_nan(&self) -> bool {
        true
    }

    fn name(&self) -> &str {
        "maximum"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([0; 4])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        output[0] = greatest(inputs[0]);
        Ok(())
    }

    /// Entries that tie share the derivative.
    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let winners = inputs[0].eq(output);
        vec![winners.weight(adjoint / winners.sum())]
    }
}

/// For each of some equal segments, a finite number to subtract before taking exponentials. Results
/// do not depend on which it is, so it has no derivative.
pub(crate) struct Peaks;

impl Operation for Peaks {
    fn name(&self) -> &str {
        "log_sum_exp"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([0; 4])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        for (segment, peak) in inputs[0].chunks(inputs[0].len() / output.len()).zip(output) {
            *peak = Some(greatest(segment))
                .filter(|peak| peak.is_finite())
                .unwrap_or(0.0);
        }
        Ok(())
    }

    fn pull_back(&self, _: &[Expr], _: &Expr, _: &Expr) -> Vec<Expr> {
        vec![0.0.into()]
    }
}

/// Moves the second input's entries as sorting moves the first's, or moves them back.
struct Reorder {
    undo: bool,
}

impl Operation for Reorder {
    fn name(&self) -> &str {
        "sort"
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.undo.into(), 0, 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        scratch: &mut Scratch,
    ) -> Result<(), &'static str> {
        let (keys, values) = (inputs[0], inputs[1]);
        if keys.iter().any(|key| key.is_nan()) {
            return Err("an entry is NaN");
        }
        let order = scratch.get_or_insert_with(|| (0..keys.len()).collect::<Vec<_>>());
        order.sort_unstable_by(|&a, &b| keys[a].total_cmp(&keys[b]).then(a.cmp(&b)));
        for (rank, &index) in order.iter().enumerate() {
            match self.undo {
                true => output[index] = values[rank],
                false => output[rank] = values[index],
            }
        }
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, adjoint: &Expr) -> Vec<Expr> {
        let moved = [inputs[0].clone(), adjoint.clone()];
        vec![
            0.0.into(),
            Expr::apply(Self { undo: !self.undo }, &moved, adjoint.len()),
        ]
    }
}
