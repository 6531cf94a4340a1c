//! Checks on arguments that depend on parameters.
//!
//! Stan rejects a point as soon as a function gets a bad argument. In a graph the result is NaN, which rejects the
//! point only if it reaches the log density. So each such call is noted, and those whose NaN may get lost, as in a
//! comparison, become terms of their own. In most models none is left.

use drawmill_model::distributions::Family;
use drawmill_model::{Constraint, Domain, Expr, Term, TermKind, shows_in};

use super::Evaluator;
use super::distribution::Columns;
use super::item::Item;
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{Builtin, Distribution, Form, Rejects};
use crate::source::Span;

/// A value that must not be NaN.
pub struct Check {
    span: Span,
    value: Expr,
    /// A result that is NaN if the value is.
    symptom: Option<Expr>,
    /// Not zero in the rows that count.
    mask: Option<Expr>,
}

/// An item's numbers: all entries of one that the lanes share, or else each entry over the lanes.
fn columns(item: &Item) -> Columns {
    match item {
        Item::Uniform(value) => Columns::from_iter([value.column()]),
        Item::Varying(_) => item.entries().collect(),
    }
}

impl Evaluator<'_> {
    /// Notes that the call at `span` fails where an entry of `item` is NaN.
    pub(super) fn check(&mut self, span: Span, item: &Item) {
        if !self.is_numeric() {
            for value in columns(item) {
                self.note_check(span, value, item, None, None);
            }
        }
    }

    /// `value` is one of the [`columns`] of an item that is shaped `like` this one.
    fn note_check(
        &mut self,
        span: Span,
        value: Expr,
        like: &Item,
        symptom: Option<Expr>,
        counts: Option<Expr>,
    ) {
        if value.is_constant() {
            return;
        }
        let mask = self.scope().mask.as_ref().map(|mask| match like {
            Item::Uniform(_) => in_any_lane(mask),
            Item::Varying(_) => mask.clone(),
        });
        let mask = match (mask, counts) {
            (Some(mask), Some(counts)) => Some(mask.select(counts, 0.0)),
            (mask, counts) => mask.or(counts),
        };
        self.checks.push(Check {
            span,
            value,
            symptom,
            mask,
        });
    }

    /// Checks the `result` of a built-in function.
    pub(super) fn check_builtin(
        &mut self,
        span: Span,
        builtin: &Builtin,
        arguments: &[Item],
        result: &Item,
    ) -> Result<()> {
        for (place, value) in columns(result).into_iter().enumerate() {
            if (value.values()).is_some_and(|values| !values.iter().any(|value| value.is_nan())) {
                continue;
            }
            let is_number = |argument: &Item| {
                let column = match (result, argument) {
                    (Item::Uniform(_), Item::Uniform(value)) => value.column(),
                    _ => argument.entry(place),
                };
                column.eq(&column)
            };
            let counts = (builtin.rejects == Rejects::NewNan)
                .then(|| arguments.iter().map(is_number).reduce(|all, one| all * one))
                .flatten();
            let fails = || {
                counts
                    .as_ref()
                    .unwrap_or(&1.0.into())
                    .weight(value.ne(&value))
            };
            if value.is_constant() && fails().sum().value().is_some_and(|count| count > 0.0) {
                let message = format!("an argument of `{}` is outside its domain", builtin.name);
                return Err(Error::new(ErrorKind::Domain, message));
            }
            self.note_check(span, value, result, None, counts);
        }
        Ok(())
    }

    /// Checks the arguments of a distribution's function, whose value is `result` unless it has no rows.
    pub(super) fn check_distribution(
        &mut self,
        span: Span,
        (distribution, form): (Distribution, Form),
        arguments: &[Item],
        result: Option<&Item>,
    ) {
        match distribution {
            _ if form == Form::Rng || self.is_numeric() => {}
            Distribution::Univariate(family) if !family.has_limits() || result.is_none() => {
                let symptom = result.map(|result| result.entry(0));
                self.check_arguments(span, (family, form), arguments, symptom);
            }
            _ => result.into_iter().for_each(|item| self.check(span, item)),
        }
    }

    /// The arguments cost less to check than the result, and are more often proved to be valid.
    fn check_arguments(
        &mut self,
        span: Span,
        (family, form): (&Family, Form),
        arguments: &[Item],
        symptom: Option<Expr>,
    ) {
        let domains = family.parameters().iter().map(|(_, domain)| Some(*domain));
        let outcome = (form != Form::LogDensity).then_some(Domain::NUMBER);
        for (argument, domain) in arguments.iter().zip([outcome].into_iter().chain(domains)) {
            for column in columns(argument) {
                let value = match domain {
                    _ if column.is_constant() => continue,
                    Some(domain) => column.require(domain, "an argument"),
                    None => family.check_variate(&column),
                };
                self.note_check(span, value, argument, symptom.clone(), None);
            }
        }
    }

    /// Turns the checks from number `first` on into terms, but for those whose failure shows in `outputs` anyway.
    pub(super) fn settle_checks(&mut self, first: usize, outputs: &[Expr]) {
        let mut checks = self.checks.split_off(first);
        if checks.is_empty() {
            return;
        }
        let pair = |check: &Check| {
            let symptom = check.symptom.as_ref().filter(|it| !it.is_constant());
            [check.value.clone(), symptom.unwrap_or(&check.value).clone()]
        };
        let shows = shows_in(outputs, &checks.iter().flat_map(pair).collect::<Vec<_>>());
        let mut shows = shows.as_chunks().0.iter();
        checks.retain(|_| shows.next() == Some(&[false, false]));
        checks.sort_by_key(|check| (check.span.start, check.span.end));
        for alike in checks.chunk_by(|left, right| left.span == right.span) {
            let values = Expr::concat(alike.iter().map(|check| match &check.mask {
                Some(mask) => mask.select(&check.value, 0.0),
                None => check.value.clone(),
            }));
            let any_number = Constraint::between(f64::NEG_INFINITY, f64::INFINITY);
            let log_density = any_number.check(&values, &[values.len()], "each argument");
            if !log_density.is_constant() {
                let label = format!(
                    "the check on the arguments of {}",
                    self.label(alike[0].span)
                );
                self.terms.push(Term {
                    label: label.into(),
                    log_density,
                    statement: None,
                    role: self.role_of_failure(alike[0].span),
                    kind: TermKind::Guard,
                });
            }
        }
    }

    /// Settles all checks against all terms.
    pub(super) fn settle_all_checks(&mut self) {
        let terms = self.terms.iter().map(|term| term.log_density.clone());
        self.settle_checks(0, &terms.collect::<Vec<_>>());
    }
}

/// Not zero if `mask` holds in some lane.
fn in_any_lane(mask: &Expr) -> Expr {
    match mask.len() {
        1 => mask.clone(),
        _ => mask.abs().sum(),
    }
}
