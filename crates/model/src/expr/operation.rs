//! Functions of whole columns, such as a Cholesky factor or the solution of an ODE.

use std::any::Any;
use std::sync::Arc;

use super::{Expr, Kind};

/// A function from columns to one column, with its derivative.
pub trait Operation: Any + Send + Sync {
    /// What messages call it.
    fn name(&self) -> &str;

    /// Whether it is a check, whose one entry is zero unless it rejects the point.
    fn is_check(&self) -> bool {
        false
    }

    /// Whether a NaN in any input surely shows in the output, and an input that is all NaN fills it.
    fn keeps_nan(&self) -> bool {
        false
    }

    /// All that sets this apart from other operations of its name, such as sizes. Uses with one
    /// name, key and inputs are computed once. With no key, each use is computed.
    fn key(&self) -> Option<[usize; 4]> {
        None
    }

    /// Roughly how many scalar operations an entry of the output takes, if that is known.
    fn cost_of_entry(&self) -> Option<usize> {
        None
    }

    /// The output in scalar arithmetic, if that is faster than a call when the inputs are short.
    /// Where [`evaluate`](Self::evaluate) fails, every entry must be NaN.
    fn unrolled(&self, _inputs: &[Expr]) -> Option<Expr> {
        None
    }

    /// Overwrites all of `output`. Working memory goes in `scratch`, so that only the first call
    /// allocates.
    ///
    /// # Errors
    ///
    /// Why there is no result, such as "the matrix is not positive definite". The result is then
    /// NaN, which rejects the point.
    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        scratch: &mut Scratch,
    ) -> Result<(), &'static str>;

    /// For each input, the gradient in it of `adjoint · output`, where `adjoint` has the output's
    /// length. A result of length one stands for that value in every entry. Results for constant
    /// inputs are ignored. Give [`Expr::invalid`] where there is no derivative.
    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr>;
}

/// Memory that one use of an [`Operation`] keeps between evaluations, on one thread.
#[derive(Default)]
pub struct Scratch(Option<Box<dyn Any + Send>>);

impl Scratch {
    /// The stored value, which `make` supplies the first time.
    pub fn get_or_insert_with<T: Any + Send>(&mut self, make: impl FnOnce() -> T) -> &mut T {
        self.0.take_if(|stored| !stored.is::<T>());
        let stored = self.0.get_or_insert_with(|| Box::new(make()));
        stored
            .downcast_mut()
            .expect("a value of another type was removed above")
    }
}

impl Expr {
    /// The `len` entries that `operation` gives for `inputs`.
    pub fn apply(operation: impl Operation + 'static, inputs: &[Self], len: usize) -> Self {
        match super::fold::first_invalid(inputs) {
            None if len == 0 => Self::empty(),
            _ => Self::folded(Kind::Operation(Arc::new(operation)), inputs, len),
        }
    }

    /// The same entries, which no simplification looks through. If `anchor` is an unknown, it keeps a
    /// constant from folding away.
    pub(crate) fn opaque(&self, anchor: &Self) -> Self {
        Self::apply(Identity, &[self.clone(), anchor.clone()], self.len())
    }
}

/// Gives its first input.
struct Identity;

impl Operation for Identity {
    fn name(&self) -> &str {
        "an observation"
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        output.copy_from_slice(inputs[0]);
        Ok(())
    }

    fn pull_back(&self, _: &[Expr], _: &Expr, adjoint: &Expr) -> Vec<Expr> {
        vec![adjoint.clone(), Expr::default()]
    }
}
