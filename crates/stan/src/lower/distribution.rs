//! Built-in distributions, on values that may vary by lane.

use drawmill_model::{Constraint, Domain, Expr};
use smallvec::SmallVec;

use super::Evaluator;
use super::builtin::{Values, all_uniform, log_sum_exp};
use super::item::{Item, no_lane_form};
use super::limits::{CALL_COST, product_cost};
use super::term::{DENSITY_OPERATIONS, Density, stated};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{Distribution, Form, Stream, univariate};
use crate::value::{Element, Shape, Value, valid};

pub type Columns = SmallVec<Expr, 4>;

impl Evaluator<'_> {
    pub(super) fn density(
        &mut self,
        distribution: Distribution,
        arguments: &[Item],
    ) -> Result<Density> {
        let values = match all_uniform(arguments) {
            Some(values) if !self.in_lanes() => Some(values),
            Some(_) => None,
            None => match self.as_observations(distribution, arguments)? {
                None => self.as_one_prior(distribution, arguments)?,
                values => values,
            },
        };
        match values {
            Some(values) => {
                self.spend(algebra_cost(distribution, arguments))?;
                Ok(stated(distribution.statement(&values)?))
            }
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
        self.spend(DENSITY_OPERATIONS * (CALL_COST + self.entries_in(arguments)))?;
        self.spend(algebra_cost(distribution, arguments))?;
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
                None if distribution.name().starts_with("categorical")
                    && arguments[0].shape().is_scalar() =>
                {
                    self.categorical(
                        &arguments[0].entry(0),
                        &arguments[1],
                        distribution.name().ends_with("logit"),
                    )
                }
                None => self.lane_by_lane(arguments, |_, values| distribution.call(form, values)),
            },
        };
        let result = result?;
        self.record(if result.entry(0).is_constant() {
            0
        } else {
            DENSITY_OPERATIONS
        })?;
        Ok(result)
    }

    /// A function of columns for each row of the arguments of a univariate distribution.
    pub(super) fn per_observation(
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
            "multi_normal" | "multi_normal_cholesky" | "multi_normal_prec" | "dirichlet" => &[0, 1],
            "multi_student_t" | "multi_student_t_cholesky" => &[0, 2],
            "ordered_logistic" | "ordered_probit" => &[0, 1, 2],
            "categorical" | "categorical_logit" => &[0],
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

    /// The arguments of one vectorised call on all entries of all lanes, if it is of unknown vectors.
    /// As one statement, such a prior can be given [better coordinates](drawmill_model::Hierarchy).
    fn as_one_prior(
        &self,
        distribution: Distribution,
        arguments: &[Item],
    ) -> Result<Option<Values>> {
        let (variate, count) = (&arguments[0], self.scope().count);
        let (width, is_plain) = (
            variate.len(),
            self.observer.is_none() && self.scope().mask.is_none(),
        );
        let fits = |item: &Item| item.shape().is_scalar() || item.len() == width;
        let is_prior = matches!(distribution, Distribution::Univariate(_))
            && variate.as_uniform().is_none()
            && width > 1
            && !variate.entry(0).is_constant();
        if !(is_plain && is_prior && arguments.iter().all(fits)) {
            return Ok(None);
        }
        self.allow_width(width)?;
        let join = |item: &Item| match item.as_uniform() {
            Some(value) if item.shape().is_scalar() => Ok(value.clone()),
            _ => Value::new(
                Shape::new(Element::Real, &[width * count]),
                Expr::concat((0..width).map(|row| item.entry(row).broadcast(count))),
            ),
        };
        arguments.iter().map(join).collect::<Result<_>>().map(Some)
    }

    /// The log probability of `outcome`, where the probabilities or the logits vary by lane.
    fn categorical(&self, outcome: &Expr, parameters: &Item, are_logits: bool) -> Result<Item> {
        self.allow_width(parameters.len())?;
        let outcome = valid(outcome.require(
            Domain::between(1.0, parameters.len() as f64),
            "the outcome of categorical",
        ))?;
        let domain = if are_logits {
            Domain::FINITE
        } else {
            Domain::NON_NEGATIVE
        };
        let entries: Vec<Expr> = parameters
            .entries()
            .map(|entry| entry.require(domain, "a parameter of categorical"))
            .collect();
        let chosen: Expr = entries
            .iter()
            .zip(1..)
            .map(|(entry, category): (_, u32)| outcome.eq(category).weight(entry))
            .sum();
        if are_logits {
            return Item::scalar(Element::Real, chosen - log_sum_exp(entries));
        }
        let near_one = Domain::between(1.0 - Constraint::TOLERANCE, 1.0 + Constraint::TOLERANCE);
        let total = entries
            .into_iter()
            .sum::<Expr>()
            .require(near_one, "the sum of the probabilities of categorical");
        Item::scalar(Element::Real, total.gt(0.0).select(chosen.ln(), f64::NAN))
    }

    fn draw(&mut self, distribution: Distribution, arguments: &[Item]) -> Result<Item> {
        self.note_draw()?;
        let count = self.scope().count;
        let mask = self.scope().mask.clone().unwrap_or(1.0.into());
        let drawn = match distribution {
            Distribution::Univariate(family)
                if arguments.iter().all(|item| item.shape().is_scalar()) =>
            {
                let parameters: Columns = arguments.iter().map(|item| item.entry(0)).collect();
                let draws = self.stream(mask)?.draw(family.with(&parameters), count)?;
                match family.is_discrete() {
                    true => Item::scalar(Element::Int, draws),
                    false => Item::scalar(Element::Real, draws),
                }
            }
            _ => match all_uniform(arguments) {
                Some(values) if count == 1 => {
                    (distribution.draw(&values, self.stream(mask)?)).map(Item::Uniform)
                }
                _ => {
                    let mut masks = (0..count).map(|lane| mask.at(lane.min(mask.len() - 1)));
                    self.lane_by_lane(arguments, |this, values| {
                        distribution.draw(values, this.stream(masks.next().unwrap_or_default())?)
                    })
                }
            },
        };
        self.account(drawn?)
    }

    /// The stream, ready to draw where `wanted` is not zero.
    fn stream(&mut self, wanted: Expr) -> Result<&mut Stream> {
        if let Some(Stream::Traced { mask, .. }) = &mut self.stream {
            *mask = wanted;
        }
        self.stream.as_mut().ok_or_else(|| {
            Error::new(
                ErrorKind::Unsupported,
                "random numbers cannot be drawn here",
            )
        })
    }
}

/// The work of the factorisations and products inside a distribution of matrices, in entries of arithmetic.
fn algebra_cost(distribution: Distribution, arguments: &[Item]) -> usize {
    let Distribution::Multivariate(_) = distribution else {
        return 0;
    };
    let (name, rows) = (distribution.name(), |item: &Item| {
        item.shape().rows_and_columns().0
    });
    let (size, products) = match arguments {
        [Item::Uniform(Value::Int(size)), _] if name.starts_with("lkj") => {
            ((*size).max(0) as usize, 1)
        }
        [first, _] if name == "lkj_corr" => (rows(first), 1),
        [.., last] if name.contains("wishart") => (rows(last), 3),
        [.., last] if name.starts_with("multi_") && !name.ends_with("cholesky") => (rows(last), 1),
        _ => return 0,
    };
    product_cost(size, size, size) * products
}

/// An array with the value of `item` in each of `count` lanes.
pub fn stacked(item: &Item, count: usize) -> Result<Value> {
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
