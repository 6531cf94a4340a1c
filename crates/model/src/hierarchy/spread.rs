//! The prior of a site's coordinates or effects, as a function of standard ones.

use super::tie::Tie;
use crate::Expr;

/// `mean + T (drift + width w)` for standard `w`, where `T` is the tie.
#[derive(Clone)]
pub(super) struct Spread {
    pub mean: Expr,
    /// It is zero unless the tie is a chain.
    pub drift: Expr,
    /// It may be negative.
    pub width: Expr,
    pub tie: Option<Tie>,
}

impl Spread {
    pub fn new(mean: Expr, drift: Expr, width: Expr, tie: Option<Tie>) -> Self {
        let (mean, drift) = match tie {
            Some(Tie::Chain(_)) => (mean, drift),
            _ => (mean + Tie::apply(tie.as_ref(), drift), 0.0.into()),
        };
        Self {
            mean,
            drift,
            width,
            tie,
        }
    }

    /// That of the values before they pass through the tie.
    pub fn innovations(self) -> Self {
        Self::new(
            Tie::undo(self.tie.as_ref(), self.mean),
            self.drift,
            self.width,
            None,
        )
    }

    /// The values for this `w`.
    pub fn at(&self, standardized: &Expr) -> Expr {
        &self.mean + Tie::apply(self.tie.as_ref(), &self.drift + &self.width * standardized)
    }

    /// The `w` of these values.
    pub fn standardize(&self, values: &Expr) -> Expr {
        (Tie::undo(self.tie.as_ref(), values - &self.mean) - &self.drift) / &self.width
    }
}
