//! A model's terms, parted into the prior and the likelihood.

use super::{Model, ModelError, Role, Term, TermKind, total};
use crate::Expr;

/// The terms of a model by their roles, each list in the model's order.
#[derive(Clone, Default)]
pub struct Split<'a> {
    /// The densities of parameters, with Jacobian adjustments and checks of constraints.
    pub prior: Vec<&'a Term>,
    /// The densities of data.
    pub likelihood: Vec<&'a Term>,
}

impl<'a> Split<'a> {
    /// Parts `terms` by their roles.
    ///
    /// # Errors
    ///
    /// A role is unclear.
    pub fn new(terms: &'a [Term]) -> Result<Self, ModelError> {
        let mut split = Self::default();
        for term in terms {
            match &term.role {
                Role::Prior => split.prior.push(term),
                Role::Likelihood => split.likelihood.push(term),
                Role::Unclear(cause) => {
                    return Err(ModelError::Unclear {
                        place: term.label.to_string(),
                        cause: cause.to_string(),
                    });
                }
            }
        }
        Ok(split)
    }

    /// The sum of the prior's terms, without the Jacobians of the declared constraints.
    pub fn log_prior(&self) -> Expr {
        sum(&self.prior)
    }

    /// The sum of the likelihood's terms.
    pub fn log_likelihood(&self) -> Expr {
        sum(&self.likelihood)
    }
}

fn sum(terms: &[&Term]) -> Expr {
    total(terms.iter().map(|term| term.log_density.sum()).collect())
}

impl Model {
    /// The terms of the prior, and those of the likelihood.
    ///
    /// # Errors
    ///
    /// The first term whose role is unclear.
    pub fn split(&self) -> Result<Split<'_>, ModelError> {
        Split::new(&self.parts().terms)
    }

    /// The terms of the prior, with a sum of densities, such as brms's `lprior`, as a term for each.
    ///
    /// # Errors
    ///
    /// As for [`split`](Self::split).
    pub fn prior_terms(&self) -> Result<Vec<&Term>, ModelError> {
        let mut terms = self.split()?.prior;
        let is_guard = |term: &&Term| term.kind == TermKind::Guard;
        let is_plain = |term: &&Term| is_guard(term) || term.statement.is_some();
        if let Some(find) = &self.parts().prior_densities
            && !terms.iter().all(is_plain)
        {
            let densities = self.0.prior_terms.get_or_init(find);
            terms.retain(is_guard);
            terms.extend(densities.as_ref().map_err(Clone::clone)?);
        }
        Ok(terms)
    }

    /// The model without its likelihood. Its density need not be normalised, or even proper.
    ///
    /// # Errors
    ///
    /// As for [`split`](Self::split).
    pub fn prior(&self) -> Result<Self, ModelError> {
        self.with_terms(self.prior_terms()?.into_iter().cloned().collect())
    }
}
