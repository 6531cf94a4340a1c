//! Hidden Markov models, with the states summed out by the forward and backward recursions.

use drawmill_model::{Constraint, Expr, Matrix};

use super::arguments::{check_fit, matrix, matrix_value, non_empty, square};
use super::{Builtin, general};
use crate::error::Result;
use crate::value::{Value, valid};

pub const FUNCTIONS: &[Builtin] = &[
    general("hmm_marginal", &["(matrix, matrix, vector) -> real"], |x| {
        Value::real(Chain::read(x)?.forward().1)
    })
    .checked(),
    general(
        "hmm_hidden_state_prob",
        &["(matrix, matrix, vector) -> matrix"],
        |x| matrix_value(Chain::read(x)?.smooth()),
    )
    .checked(),
];

struct Chain {
    /// The density of each observation (a column) in each state, scaled so that its largest is 1.
    densities: Vec<Expr>,
    /// The logarithm of all that the scaling took out.
    log_scale: Expr,
    transition: Matrix,
    initial: Expr,
}

impl Chain {
    /// From the log densities, the transition matrix and the initial probabilities.
    fn read(arguments: &[Value]) -> Result<Self> {
        let [log_densities, transition, initial] = [0, 1, 2].map(|position| &arguments[position]);
        let states = initial.len();
        non_empty(log_densities)?;
        for value in [log_densities, transition] {
            check_fit(
                value.shape().sizes[0] == states,
                value,
                initial,
                "each state needs one row",
            )?;
        }
        let transition = square(transition)?;
        // Each check is 0 where it holds.
        let checks =
            Constraint::RowStochastic.check(
                transition.entries(),
                &[states, states],
                "the transition matrix",
            ) + Constraint::Simplex.check(&initial.column(), &[states], "the initial distribution");
        let (lowered, peaks) = matrix(log_densities).without_peaks();
        let densities = lowered.map(Expr::exp);
        Ok(Self {
            densities: (0..densities.columns())
                .map(|time| densities.column(time))
                .collect(),
            log_scale: peaks.sum(),
            transition,
            initial: initial.column() + valid(checks)?,
        })
    }

    /// The probabilities of the states given the observations so far, and the log density of all observations.
    fn forward(&self) -> (Vec<Expr>, Expr) {
        let step = self.transition.transpose();
        let (mut filtered, mut totals) = (Vec::new(), Vec::new());
        for density in &self.densities {
            let joint = density
                * filtered
                    .last()
                    .map_or_else(|| self.initial.clone(), |before| &step * before);
            let total = joint.sum();
            filtered.push(joint / &total);
            totals.push(total);
        }
        (filtered, Expr::concat(totals).ln().sum() + &self.log_scale)
    }

    /// The probabilities of the states given all observations, with a column for each time.
    fn smooth(&self) -> Matrix {
        let normalised = |weights: Expr| &weights / weights.sum();
        let mut columns = self.forward().0;
        let mut later = Expr::from(1.0);
        for (column, density) in columns.iter_mut().zip(&self.densities).rev() {
            *column = normalised(&*column * &later);
            later = normalised(&self.transition * &(density * later));
        }
        Matrix::from_columns(columns)
    }
}
