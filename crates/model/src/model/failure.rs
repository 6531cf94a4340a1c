//! Why a model has no density, or no gradient, at a point.

use super::Model;
use crate::{Expr, evaluate, explain, gradient};

type Bindings<'a> = [(&'a Expr, &'a [f64])];

impl Model {
    /// The front end's account if it has one, and else the graph's.
    pub(super) fn explain_failure(&self, position: &[f64]) -> Option<String> {
        let (parts, bindings) = (self.parts(), self.parts().bindings(position)?);
        if let Some(explain) = &parts.explain {
            let values: Vec<Expr> = parts.parameters.iter().map(|it| it.value.clone()).collect();
            if let Some(cause) = explain(&evaluate(&values, &bindings).ok()?) {
                return Some(cause);
            }
        }
        let jacobians = (parts.parameters.iter()).map(|it| {
            (
                format!("the bounds of `{}`", it.layout.name),
                it.log_jacobian.clone(),
            )
        });
        let terms = (parts.terms.iter()).map(|it| (it.label.to_string(), it.log_density.clone()));
        let (labels, terms): (Vec<String>, Vec<Expr>) = jacobians.chain(terms).unzip();

        let values = evaluate(&terms, &bindings).ok()?;
        let is_faulty = |values: &Vec<f64>| values.iter().any(|value| !value.is_finite());
        let (index, cause) = match values.iter().position(is_faulty) {
            Some(index) => (index, explain(&terms[index], &bindings)?),
            None => (
                self.first_steep(&terms, &bindings),
                "the gradient is not finite".into(),
            ),
        };
        Some(format!("in {}: {cause}", labels.get(index)?))
    }

    /// How many of the `terms` come before the one that spoils the gradient, found by bisection.
    fn first_steep(&self, terms: &[Expr], bindings: &Bindings) -> usize {
        let is_sound = |count: &usize| {
            let slopes = gradient(&terms[..*count].iter().map(Expr::sum).sum(), &self.0.inputs);
            explain(&Expr::concat(slopes), bindings).is_none()
        };
        let counts: Vec<usize> = (1..=terms.len()).collect();
        counts.partition_point(is_sound)
    }
}
