//! A distribution restricted to an interval.

use std::f64::consts::LN_2;

use drawmill_math::special::{Tail, ln_add_exp};

use super::formulas::{at_least, only_where};
use super::{Univariate, cuts, row_of, shape_of};
use crate::distributions::{PlainUse, random};
use crate::{Constraint, Distribution, Domain, Expr, ExprError, Generator};

/// After this many draws outside the interval, inverting the cdf is cheaper than going on.
const REJECTIONS: usize = 100;

/// What [`Univariate::truncate`] returns.
#[derive(Clone, Debug)]
pub struct Truncated {
    whole: Univariate,
    lower: Expr,
    upper: Expr,
}

impl Truncated {
    pub(super) fn new(whole: Univariate, lower: Expr, upper: Expr) -> Self {
        Self {
            whole,
            lower,
            upper,
        }
    }

    /// One draw, from the family's arguments and then the two bounds.
    fn draw_row(&self, row: &[f64], generator: &mut Generator) -> Result<f64, ExprError> {
        let (family, (arguments, bounds)) = (self.whole.family, row.split_at(row.len() - 2));
        for _ in 0..REJECTIONS {
            let value = family.draw(arguments, generator)?;
            if (bounds[0]..=bounds[1]).contains(&value) {
                return Ok(value);
            }
        }
        let law = family.with(
            &arguments
                .iter()
                .map(|&argument| argument.into())
                .collect::<Vec<_>>(),
        );
        invert(&law, bounds[0], bounds[1], random::uniform(generator)).ok_or_else(|| {
            ExprError::Other(format!(
                "{} has no mass from {} to {}",
                family.name, bounds[0], bounds[1]
            ))
        })
    }
}

/// The quantile at `share` of the part of `law` between the bounds, by bisection in the smaller tail.
fn invert(law: &Univariate, lower: f64, upper: f64, share: f64) -> Option<f64> {
    let log_tail = |tail, x: f64| law.log_tail(tail, &x.into()).value().unwrap_or(f64::NAN);
    let discrete = law.family.is_discrete();
    let below = if discrete { lower.ceil() - 1.0 } else { lower };
    let mass = law
        .log_mass(lower, upper)
        .value()
        .filter(|mass| mass.is_finite())?;
    let (tail, start) = if log_tail(Tail::Lower, below) < -LN_2 {
        (Tail::Lower, below)
    } else {
        (Tail::Upper, upper)
    };
    let target = ln_add_exp(log_tail(tail, start), mass + libm::log(share));

    // Numbers in order are bit patterns in order, once the negative ones are turned round.
    let key = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    let number = |place: i64| f64::from_bits(key(place) as u64);
    let (mut low, mut high) = (key(below.to_bits() as i64), key(upper.to_bits() as i64));
    while low + 1 < high {
        let middle = low.midpoint(high);
        if (log_tail(tail, number(middle)) >= target) == (tail == Tail::Lower) {
            high = middle;
        } else {
            low = middle;
        }
    }
    Some(if discrete {
        // Adding zero turns -0 into 0.
        number(high).floor() + 0.0
    } else {
        number(high)
    })
}

impl Distribution for Truncated {
    fn name(&self) -> &str {
        self.whole.name()
    }

    fn arguments(&self) -> Vec<Expr> {
        [
            &self.whole.arguments[..],
            &[self.lower.clone(), self.upper.clone()],
        ]
        .concat()
    }

    fn shape(&self) -> Vec<usize> {
        shape_of(&self.arguments())
    }

    fn support(&self) -> Option<Constraint> {
        let [least, greatest] = self.whole.limits();
        let tighter =
            |limit: Expr, bound: &Expr, choose: fn(&Expr, &Expr) -> Expr| match limit.value() {
                Some(limit) if limit.is_infinite() => bound.clone(),
                _ if bound.value().is_some_and(f64::is_infinite) => limit,
                _ => choose(&limit, bound),
            };
        let lower = tighter(least, &self.lower, |limit, bound| limit.max(bound));
        let upper = tighter(greatest, &self.upper, |limit, bound| limit.min(bound));
        self.whole
            .support()
            .map(|_| Constraint::Bounded { lower, upper })
    }

    fn log_mass_between(&self, lower: &Expr, upper: &Expr) -> Option<Expr> {
        (cuts(self, lower, upper)? == (false, false)).then(Expr::default)
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        let x = match (self.lower.value(), self.upper.value()) {
            (Some(lower), Some(upper)) if variate.is_constant() => {
                variate.require(Domain::between(lower, upper), "the truncated outcome")
            }
            _ => variate.clone(),
        };
        let mass = self.whole.log_mass(&self.lower, &self.upper);
        let mass = mass.require(
            Domain::FINITE,
            "the log of the mass between the truncation's bounds",
        );
        only_where(
            at_least(&x, &self.lower) * at_least(&self.upper, &x),
            self.whole.log_density(&x) - mass,
        )
    }

    fn plain_uses(&self) -> &'static [PlainUse] {
        self.whole.plain_uses()
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        self.whole.family.check(arguments, variate.len())?;
        for (row, value) in variate.iter_mut().enumerate() {
            *value = self.draw_row(&row_of(arguments, row), generator)?;
        }
        Ok(())
    }
}
