//! The Dirichlet distribution.

use super::{
    check_columns, count_in, fill, known, like, observations, sum_of_terms, valid, vectors_shape,
    widen,
};
use crate::distributions::random;
use crate::{Constraint, Distribution, Domain, Expr, ExprError, Generator, Matrix};

/// The Dirichlet distribution on simplexes.
#[derive(Clone, Debug)]
pub struct Dirichlet {
    concentrations: Matrix,
}

impl Dirichlet {
    /// With one vector of concentrations, or a column of them for each observation.
    pub fn new(concentrations: impl Into<Matrix>) -> Self {
        Self {
            concentrations: concentrations.into(),
        }
    }

    fn terms(&self, variate: &Expr) -> Result<Expr, ExprError> {
        let alpha = checked_concentrations(&self.concentrations, self.name())?;
        let shares = observations(variate, alpha.rows(), self.name());
        let verdict = valid(check_columns(
            Constraint::Simplex,
            &shares,
            "the value of dirichlet",
        ))?;
        let constant = alpha.column_sums().ln_gamma() - alpha.map(Expr::ln_gamma).column_sums();
        let powers = sum_of_terms(
            &alpha.map(|alpha| alpha - 1.0),
            &shares.map(Expr::ln),
            |power, ln| power.weight(ln),
        )?;
        Ok(powers + (constant + verdict))
    }
}

pub(super) fn checked_concentrations(
    concentrations: &Matrix,
    name: &str,
) -> Result<Matrix, ExprError> {
    let entries = valid(
        concentrations
            .entries()
            .require(Domain::POSITIVE, format!("a concentration of {name}")),
    )?;
    Ok(concentrations.map(|_| entries))
}

/// `count` simplexes as columns. Working in logarithms, it is right where gamma draws underflow.
pub(super) fn draw_shares(
    concentrations: &Matrix,
    count: usize,
    generator: &mut Generator,
) -> Result<Matrix, ExprError> {
    let shapes = widen(concentrations, count)?;
    let logarithms: Expr = known(shapes.entries())?
        .iter()
        .map(|&shape| random::ln_gamma(shape, generator))
        .collect();
    Ok(shapes
        .map(|_| logarithms)
        .column_log_softmax()
        .map(Expr::exp))
}

impl Distribution for Dirichlet {
    fn name(&self) -> &str {
        "dirichlet"
    }

    fn arguments(&self) -> Vec<Expr> {
        vec![self.concentrations.entries().clone()]
    }

    fn shape(&self) -> Vec<usize> {
        vectors_shape(self.concentrations.rows(), self.concentrations.columns())
    }

    fn support(&self) -> Option<Constraint> {
        Some(if self.concentrations.columns() == 1 {
            Constraint::Simplex
        } else {
            Constraint::ColumnStochastic
        })
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        self.terms(variate).unwrap_or_else(Expr::invalid)
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        let alpha = checked_concentrations(&like(&self.concentrations, arguments[0]), self.name())?;
        let shares = draw_shares(&alpha, count_in(variate, alpha.rows()), generator)?;
        fill(variate, shares.entries())
    }
}
