//! Probability distributions, each written once with every normalising constant.

mod implicit;
mod multivariate;
pub mod random;
mod univariate;

pub use implicit::{Implicit, ImplicitRow};
pub use multivariate::*;
pub use univariate::*;

use crate::{Constraint, Expr, ExprError};

/// The generator that random draws come from.
pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// A use that a distribution can have in a generalised linear model, and leave it with one mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlainUse {
    /// As a likelihood: its log density is concave in a linear predictor, under the usual link.
    Outcome,
    /// As any prior: its tails are too light to keep a mode of their own against the data.
    Coefficient,
    /// As the prior of a scale or a correlation.
    Scale,
}

/// A distribution whose arguments are expressions.
pub trait Distribution: Send + Sync {
    /// Its name in Stan, such as `normal`.
    fn name(&self) -> &str;

    /// Its arguments, in the order that [`draw`](Self::draw) takes their values.
    fn arguments(&self) -> Vec<Expr>;

    /// The shape of a value that its arguments imply: empty for a scalar, or else the length of a
    /// vector or the rows and columns of a matrix.
    fn shape(&self) -> Vec<usize>;

    /// The set that its values lie in, or `None` if they are discrete.
    fn support(&self) -> Option<Constraint>;

    /// The log density of each independent observation in `variate`.
    fn log_density(&self, variate: &Expr) -> Expr;

    /// The log probability of each row's lying between the bounds, if the rows are independent and
    /// continuous and there is a formula. It need be right only where the arguments are valid.
    fn log_mass_between(&self, lower: &Expr, upper: &Expr) -> Option<Expr> {
        let _ = (lower, upper);
        None
    }

    /// The uses in which it adds no minor mode, so that the samplers need not search for one.
    fn plain_uses(&self) -> &'static [PlainUse] {
        &[]
    }

    /// Fills `variate` with random values, laid out as [`log_density`](Self::log_density) reads
    /// them, given the values of the [`arguments`](Self::arguments).
    ///
    /// # Errors
    ///
    /// An argument is outside its domain.
    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError>;
}
