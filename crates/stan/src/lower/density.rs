//! Distributions, and the terms that statements add to the log density.

use std::sync::Arc;

use drawmill_model::distributions::Family;
use drawmill_model::{Distribution as _, Expr, Statement, Term};
use smallvec::SmallVec;

use super::Evaluator;
use super::builtin::{Values, all_uniform, log_sum_exp};
use super::expression::Items;
use super::item::{Item, no_lane_form};
use super::selection::{Subscript, SubscriptKind};
use crate::check::tree::{Call, Callee, Expression, ExpressionKind, Truncation};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{Distribution, Form, univariate};
use crate::source::Span;
use crate::value::{Element, Value, valid};

/// A label quotes this many characters of its statement.
const QUOTED_CHARACTERS: usize = 60;
/// About how many operations one density records.
const DENSITY_OPERATIONS: usize = 8;

type Columns = SmallVec<[Expr; 4]>;

/// A log density, with the claim that it stands for if it has one row for each observation.
struct Density {
    /// In lanes, one row for each lane or one for all.
    rows: Expr,
    statement: Option<Statement>,
}

impl<'p> Evaluator<'p> {
    pub(super) fn add_to_target(&mut self, span: Span, value: &'p Expression) -> Result<()> {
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
        self.add_term(
            span,
            Density {
                rows,
                statement: None,
            },
        )
    }

    pub(super) fn tilde(
        &mut self,
        span: Span,
        call: &'p Call,
        truncation: Option<&'p Truncation>,
    ) -> Result<()> {
        let arguments = self.evaluate_all(&call.arguments)?;
        if let (Callee::Distribution(Distribution::Univariate(family), _), None) =
            (call.callee, truncation)
            && self.postpone(span, family, &arguments)
        {
            return Ok(());
        }
        let bounds = match truncation {
            Some(truncation) => Some([
                self.optional(&truncation.lower)?,
                self.optional(&truncation.upper)?,
            ]),
            None => None,
        };
        let density = match (call.callee, truncation.zip(bounds)) {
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
                let mut rows = self.apply(span, callee, arguments.clone())?.entry(0);
                if let Some((truncation, bounds)) = truncation {
                    rows = self.truncate(span, rows, arguments, truncation, bounds)?;
                }
                Density {
                    rows,
                    statement: None,
                }
            }
        };
        self.add_term(span, density)
    }

    fn add_term(
        &mut self,
        span: Span,
        Density {
            mut rows,
            mut statement,
        }: Density,
    ) -> Result<()> {
        if let Some(mask) = &self.scope().mask {
            (rows, statement) = (
                mask.select(if self.in_lanes() { rows } else { rows.sum() }, 0.0),
                None,
            );
        }
        if self.in_lanes() {
            statement.take_if(|_| rows.len() != self.scope().count);
            rows = rows.broadcast(self.scope().count);
        }
        self.spend(rows.len())?;
        self.record(DENSITY_OPERATIONS)?;
        let label = self.label(span);
        self.terms.push(Term {
            label,
            log_density: valid(rows)?,
            statement,
        });
        Ok(())
    }

    /// Makes the density zero wherever the mask holds.
    pub(super) fn reject_masked(&mut self, label: Arc<str>) {
        let mask = self.scope().mask.clone().unwrap_or(1.0.into());
        self.terms.push(Term {
            label,
            log_density: mask.select(f64::NEG_INFINITY, 0.0),
            statement: None,
        });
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
        self.add_postponed()?;
        let (counted, total) = &mut self.target;
        *total += self.terms[*counted..]
            .iter()
            .map(|term| term.log_density.sum())
            .sum::<Expr>();
        *counted = self.terms.len();
        Ok(total.clone())
    }

    fn density(&mut self, distribution: Distribution, arguments: &[Item]) -> Result<Density> {
        let values = match all_uniform(arguments) {
            Some(values) if !self.in_lanes() => Some(values),
            Some(_) => None,
            None => self.as_observations(distribution, arguments)?,
        };
        match values {
            Some(values) => Ok(stated(distribution.statement(&values)?)),
            None => Ok(Density {
                rows: self
                    .call_distribution(distribution, Form::LogDensity, arguments)?
                    .entry(0),
                statement: None,
            }),
        }
    }

    pub(super) fn call_distribution(
        &mut self,
        distribution: Distribution,
        form: Form,
        arguments: &[Item],
    ) -> Result<Item> {
        let result = match (all_uniform(arguments), distribution) {
            _ if form == Form::Rng => return self.draw(distribution, arguments),
            (Some(values), _) => distribution.call(form, &values).map(Item::Uniform),
            (None, Distribution::Univariate(family)) => {
                let rows = self.per_observation(arguments, |columns| {
                    univariate::on_columns(family, form, columns)
                })?;
                let combine = |all: Expr, row| {
                    if form == Form::Cdf {
                        all * row
                    } else {
                        all + row
                    }
                };
                Item::scalar(
                    Element::Real,
                    rows.into_iter()
                        .reduce(combine)
                        .unwrap_or((form == Form::Cdf).into()),
                )
            }
            (None, _) => match self.as_observations(distribution, arguments)? {
                Some(values) => Item::scalar(Element::Real, distribution.rows(form, &values)?),
                None if distribution.name() == "categorical_logit"
                    && arguments[0].shape().is_scalar() =>
                {
                    self.categorical_logit(&arguments[0], &arguments[1])
                }
                None => self.lane_by_lane(arguments, |_, values| distribution.call(form, values)),
            },
        };
        let result = result?;
        self.spend(arguments.iter().map(Item::len).sum())?;
        self.record(if result.entry(0).is_constant() {
            0
        } else {
            DENSITY_OPERATIONS
        })?;
        Ok(result)
    }

    /// A function of columns for each row of the arguments of a univariate distribution.
    fn per_observation(
        &self,
        arguments: &[Item],
        apply: impl Fn(&[Expr]) -> Expr,
    ) -> Result<Vec<Expr>> {
        let mut lengths = arguments
            .iter()
            .filter(|item| !item.shape().is_scalar())
            .map(Item::len);
        let rows = lengths.next().unwrap_or(1);
        if lengths.any(|length| length != rows) {
            return Err(no_lane_form());
        }
        self.allow_width(rows)?;
        Ok((0..rows)
            .map(|row| {
                apply(
                    &arguments
                        .iter()
                        .map(|item| item.entry(row))
                        .collect::<Columns>(),
                )
            })
            .collect())
    }

    /// The arguments of one vectorised call that has an observation for each lane, if there is such a call.
    fn as_observations(
        &self,
        distribution: Distribution,
        arguments: &[Item],
    ) -> Result<Option<Values>> {
        let stackable: &[usize] = match distribution.name() {
            _ if matches!(distribution, Distribution::Univariate(_)) => &[0, 1, 2, 3, 4, 5],
            "multi_normal"
            | "multi_normal_cholesky"
            | "multi_normal_prec"
            | "dirichlet"
            | "categorical" => &[0, 1],
            "multi_student_t" | "multi_student_t_cholesky" => &[0, 2],
            "ordered_logistic" | "ordered_probit" => &[0, 1, 2],
            "categorical_logit" => &[0],
            _ => return Ok(None),
        };
        let is_scalar = |position: usize| match distribution {
            Distribution::Univariate(_) => true,
            _ => distribution.name().starts_with("ordered") && position == 1,
        };
        let fits = |(position, item): (usize, &Item)| {
            let is_one = if is_scalar(position) {
                item.shape().is_scalar()
            } else {
                item.shape().array_rank() == 0
            };
            is_one && (item.as_uniform().is_some() || stackable.contains(&position))
        };
        if !arguments.iter().enumerate().all(fits) {
            return Ok(None);
        }
        let stack = |(position, item): (usize, &Item)| match item {
            Item::Uniform(value) if position > 0 => Ok(value.clone()),
            _ => self
                .allow_width(item.len())
                .and_then(|()| stacked(item, self.scope().count)),
        };
        arguments
            .iter()
            .enumerate()
            .map(stack)
            .collect::<Result<_>>()
            .map(Some)
    }

    fn categorical_logit(&self, outcome: &Item, logits: &Item) -> Result<Item> {
        let subscript = Subscript {
            kind: SubscriptKind::Single(outcome.entry(0)),
            span: Span::default(),
        };
        let chosen = self.subscript(logits, &[subscript])?.entry(0);
        Item::scalar(
            Element::Real,
            chosen - log_sum_exp(logits.entries().collect()),
        )
    }

    fn draw(&mut self, distribution: Distribution, arguments: &[Item]) -> Result<Item> {
        self.note_draw()?;
        let count = self.scope().count;
        match distribution {
            Distribution::Univariate(family)
                if arguments.iter().all(|item| item.shape().is_scalar()) =>
            {
                let parameters: Columns = arguments.iter().map(|item| item.entry(0)).collect();
                let draws = univariate::draw_rows(family, &parameters, count, self.generator()?)?;
                Item::scalar(
                    if family.is_discrete() {
                        Element::Int
                    } else {
                        Element::Real
                    },
                    draws,
                )
            }
            _ => match all_uniform(arguments) {
                Some(values) if count == 1 => Ok(Item::Uniform(
                    distribution.draw(&values, self.generator()?)?,
                )),
                _ => self.lane_by_lane(arguments, |this, values| {
                    distribution.draw(values, this.generator()?)
                }),
            },
        }
        .and_then(|item| self.account(item))
    }

    fn generator(&mut self) -> Result<&mut drawmill_model::Generator> {
        self.generator.as_mut().ok_or_else(|| {
            Error::new(
                ErrorKind::Unsupported,
                "random numbers cannot be drawn here",
            )
        })
    }

    fn truncated_density(
        &self,
        family: &'static Family,
        arguments: &[Item],
        [lower, upper]: [Expr; 2],
    ) -> Result<Density> {
        let claim = |variate: Expr, parameters: &[Expr]| Statement {
            variate,
            distribution: Arc::new(family.with(parameters).truncate(&lower, &upper)),
        };
        match all_uniform(arguments) {
            Some(values) if !self.in_lanes() => {
                let rows = univariate::row_count(&values)?.unwrap_or(1);
                let parameters: Columns = values[1..].iter().map(Value::column).collect();
                Ok(stated(claim(
                    values[0].column().broadcast(rows),
                    &parameters,
                )))
            }
            _ => {
                let row = |columns: &[Expr]| {
                    family
                        .with(&columns[1..])
                        .truncate(&lower, &upper)
                        .log_density(&columns[0])
                };
                Ok(Density {
                    rows: self.per_observation(arguments, row)?.into_iter().sum(),
                    statement: None,
                })
            }
        }
    }

    /// The `log_density` of a user's distribution, truncated with its `_lcdf` or `_lccdf`.
    fn truncate(
        &mut self,
        span: Span,
        log_density: Expr,
        arguments: Items,
        truncation: &Truncation,
        [lower, upper]: [Option<Expr>; 2],
    ) -> Result<Expr> {
        let outcome = &arguments[0];
        if !outcome.shape().is_scalar()
            && arguments[1..].iter().any(|item| !item.shape().is_scalar())
        {
            return Err(Error::new(
                ErrorKind::Unsupported,
                "a user's distribution cannot be truncated for many parameters at once",
            )
            .help("write a loop with one statement for each outcome"));
        }
        let is_discrete = truncation
            .lower
            .iter()
            .chain(&truncation.upper)
            .any(|bound| bound.ty.holds_ints());
        let mut tail = |bound: Expr| {
            let mut arguments = arguments.clone();
            arguments[0] = Item::scalar(
                if is_discrete {
                    Element::Int
                } else {
                    Element::Real
                },
                bound,
            )?;
            let callee = truncation
                .lcdf
                .or(truncation.lccdf)
                .ok_or_else(no_lane_form)?;
            Result::<Expr>::Ok(self.apply(span, callee, arguments)?.entry(0))
        };
        // The lower bound itself is included.
        let below = lower
            .as_ref()
            .map(|lower| tail(lower - is_discrete))
            .transpose()?;
        let log_mass = match (below, upper.clone().map(&mut tail).transpose()?) {
            (Some(below), Some(up_to)) => up_to.ln_sub_exp(below),
            (below, up_to) => below.or(up_to).unwrap_or_default(),
        };
        let outside = |entry: Expr| {
            lower
                .iter()
                .map(|lower| entry.lt(lower))
                .chain(upper.iter().map(|upper| entry.gt(upper)))
                .sum::<Expr>()
        };
        let outside = match outcome {
            Item::Uniform(value) if !self.in_lanes() => outside(value.column()).sum(),
            _ => outcome.entries().map(outside).sum(),
        };
        Ok(outside.select(
            f64::NEG_INFINITY,
            log_density - Expr::from(outcome.len()).weight(log_mass),
        ))
    }
}

fn stated(statement: Statement) -> Density {
    Density {
        rows: statement.distribution.log_density(&statement.variate),
        statement: Some(statement),
    }
}

/// An array with the value of `item` in each of `count` lanes.
fn stacked(item: &Item, count: usize) -> Result<Value> {
    let (width, by_entry) = (
        item.len(),
        Expr::concat(item.entries().map(|entry| entry.broadcast(count))),
    );
    let by_lane = match width {
        1 => by_entry,
        _ => by_entry.gather(
            &(0..width * count)
                .map(|place| place % width * count + place / width)
                .collect::<Vec<_>>(),
        ),
    };
    Value::new(item.shape().array(count), by_lane)
}
