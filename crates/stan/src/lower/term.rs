//! The terms that statements add to the log density.

use std::sync::Arc;

use drawmill_model::{Expr, Role, Statement, Term, TermKind};

use super::Evaluator;
use super::item::{Item, no_lane_form};
use super::roles::{Path, Site, addends};
use crate::check::tree::{Call, Callee, Expression, ExpressionKind, Truncation};
use crate::error::Result;
use crate::functions::{Distribution, Form};
use crate::source::Span;
use crate::value::valid;

/// A label quotes this many characters of its statement.
const QUOTED_CHARACTERS: usize = 60;
/// About how many operations one density records.
pub const DENSITY_OPERATIONS: usize = 8;

/// A log density, with the claim that it stands for if it has one row for each observation.
pub struct Density {
    /// In lanes, one row for each lane or one for all.
    pub rows: Expr,
    pub statement: Option<Statement>,
}

impl<'p> Evaluator<'p> {
    /// `target += value`. A sum of priors and likelihoods gives a term for each.
    pub(super) fn add_to_target(&mut self, span: Span, value: &'p Expression) -> Result<()> {
        let roles = match self.site(span) {
            Site::Parted(roles) => roles,
            Site::Whole(role) => {
                let density = self.summand(span, value)?;
                return self.add_term(span, density, role);
            }
        };
        // Every addend is evaluated before any is added, for the sake of `target()`.
        let mut densities = Vec::new();
        for (is_subtracted, addend) in addends(value) {
            let mut density = self.summand(span, addend)?;
            if is_subtracted {
                (density.rows, density.statement) = (-density.rows, None);
            }
            densities.push(density);
        }
        let mut terms = densities.into_iter().zip(roles);
        terms.try_for_each(|(density, role)| self.add_term(span, density, role))
    }

    /// `jacobian += value`.
    pub(super) fn add_jacobian(&mut self, span: Span, value: &'p Expression) -> Result<()> {
        self.add_to_target(span, value)?;
        if let Some(term) = self.terms.last_mut() {
            term.kind = TermKind::Jacobian;
        }
        Ok(())
    }

    /// `variate ~ distribution`.
    pub(super) fn add_statement(
        &mut self,
        span: Span,
        call: &'p Call,
        truncation: Option<&'p Truncation>,
    ) -> Result<()> {
        let density = self.tilde(span, call, truncation)?;
        self.add_term(span, density, &self.site(span).roles()[0])
    }

    fn site(&self, span: Span) -> &'p Site {
        let path: Path = self.calls.iter().map(|it| it.span).chain([span]).collect();
        self.unit.roles.site(&path)
    }

    fn summand(&mut self, span: Span, value: &'p Expression) -> Result<Density> {
        if let ExpressionKind::Call(
            call @ Call {
                callee: Callee::Distribution(_, Form::LogDensity),
                ..
            },
        ) = &value.kind
        {
            return self.tilde(span, call, None);
        }
        let rows = match self.evaluate(value)? {
            Item::Uniform(value) if self.in_lanes() => value.column().sum(),
            Item::Uniform(value) => value.column(),
            item => item.entries().sum(),
        };
        Ok(Density {
            rows,
            statement: None,
        })
    }

    fn tilde(
        &mut self,
        span: Span,
        call: &'p Call,
        truncation: Option<&'p Truncation>,
    ) -> Result<Density> {
        let arguments = self.evaluate_all(&call.arguments)?;
        if let Callee::Distribution(distribution, form) = call.callee
            && arguments.iter().any(|argument| argument.len() == 0)
        {
            self.check_distribution(span, (distribution, form), &arguments, None);
        }
        let bounds = match truncation {
            Some(truncation) => Some([
                self.optional(&truncation.lower)?,
                self.optional(&truncation.upper)?,
            ]),
            None => None,
        };
        let mut density = match (call.callee, truncation.zip(bounds)) {
            (Callee::Distribution(distribution, _), None) => {
                self.density(distribution, &arguments)?
            }
            (
                Callee::Distribution(Distribution::Univariate(family), _),
                Some((truncation, [lower, upper])),
            ) if !matches!(truncation.lcdf.or(truncation.lccdf), Some(Callee::User(_))) => {
                let bounds = [
                    lower.unwrap_or(f64::NEG_INFINITY.into()),
                    upper.unwrap_or(f64::INFINITY.into()),
                ];
                self.truncated_density(family, &arguments, bounds)?
            }
            (callee, truncation) => {
                let apply = |this: &mut Self| this.apply(span, callee, arguments.clone());
                let mut rows = self
                    .passing(call.arguments.iter().map(Some), apply)?
                    .entry(0);
                if let Some((truncation, bounds)) = truncation {
                    rows = self.truncate(span, rows, arguments.clone(), truncation, bounds)?;
                }
                Density {
                    rows,
                    statement: None,
                }
            }
        };
        density.rows =
            self.mark_density(call, &arguments, density.rows, density.statement.as_ref())?;
        Ok(density)
    }

    fn add_term(
        &mut self,
        span: Span,
        Density {
            mut rows,
            mut statement,
        }: Density,
        role: &Role,
    ) -> Result<()> {
        if let Some(mask) = &self.scope().mask {
            (rows, statement) = (
                mask.select(if self.in_lanes() { rows } else { rows.sum() }, 0.0),
                None,
            );
        }
        if self.in_lanes() && rows.len() == 1 {
            statement.take_if(|_| self.scope().count != 1);
            rows = rows.broadcast(self.scope().count);
        }
        self.spend(rows.len())?;
        self.record(DENSITY_OPERATIONS)?;
        let (label, log_density) = (self.label(span), self.mark_term(valid(rows)?, role)?);
        self.terms.push(Term {
            label,
            log_density,
            statement,
            role: role.clone(),
            kind: TermKind::Density,
        });
        Ok(())
    }

    /// Makes the density zero wherever the mask holds.
    pub(super) fn reject_masked(&mut self, label: Arc<str>) {
        let mask = self.scope().mask.clone().unwrap_or(1.0.into());
        let rejection = self.rejection.take();
        let mut role = rejection.map_or(Role::Prior, |span| self.role_of_failure(span));
        let mut log_density = mask.select(f64::NEG_INFINITY, 0.0);
        if self.rejects_supposition()
            && let Ok(marked) = self.mark_term(log_density.clone(), &Role::Likelihood)
        {
            (log_density, role) = (marked, Role::Likelihood);
        }
        self.terms.push(Term {
            label,
            log_density,
            statement: None,
            role,
            kind: TermKind::Guard,
        });
    }

    /// The role of the zero density that the `reject` or the call at `span` gives where it fails.
    pub(super) fn role_of_failure(&self, span: Span) -> Role {
        match self.observer {
            // No draw was rejected, so a failure adds nothing to the log likelihood of any observation.
            Some(_) => Role::Prior,
            None => self.unit.roles.of_failure(span),
        }
    }

    /// Gives the failures under the `if` at `span`, among the terms from `first` on, to the likelihood if an outcome
    /// decides that condition.
    pub(super) fn assign_failures(&mut self, span: Span, first: usize) {
        if self.role_of_failure(span) == Role::Likelihood {
            let guards = self
                .terms
                .iter_mut()
                .skip(first)
                .filter(|it| it.kind == TermKind::Guard);
            guards.for_each(|guard| guard.role = Role::Likelihood);
        }
    }

    /// What messages call the statement at `span`.
    pub(super) fn label(&mut self, span: Span) -> Arc<str> {
        let source = &self.unit.source;
        let describe = || {
            let (location, text) = (
                source.location(span),
                source.snippet(span).trim_end_matches(';'),
            );
            let line = text
                .lines()
                .next()
                .unwrap_or_default()
                .chars()
                .filter(|c| !c.is_control());
            let quoted: String = line.take(QUOTED_CHARACTERS).collect();
            let rest = if quoted.len() < text.len() { "..." } else { "" };
            format!(
                "`{quoted}{rest}` ({}, line {})",
                location.path.display(),
                location.line
            )
            .into()
        };
        self.labels.entry(span).or_insert_with(describe).clone()
    }

    /// The log density so far.
    pub(super) fn target(&mut self) -> Result<Expr> {
        if self.in_lanes() {
            return Err(no_lane_form());
        }

        let (counted, total) = &mut self.target;
        *total += self.terms[*counted..]
            .iter()
            .map(|term| term.log_density.sum())
            .sum::<Expr>();
        *counted = self.terms.len();
        Ok(total.clone())
    }
}

pub fn stated(statement: Statement) -> Density {
    Density {
        rows: statement.distribution.log_density(&statement.variate),
        statement: Some(statement),
    }
}
