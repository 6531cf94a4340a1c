//! Distributions of one number. Each argument is a scalar or has an entry for each row.

#[macro_use]
mod family;

mod bounded;
mod counts;
mod formulas;
mod mixture;
mod positive;
mod real;
mod saddle_point;
mod trials;
mod truncated;
mod urns;

use drawmill_math::special::Tail;
use smallvec::SmallVec;

pub use bounded::*;
pub use counts::*;
pub use family::Family;
pub use mixture::Mixture;
pub use positive::*;
pub use real::*;
pub use trials::*;
pub use truncated::Truncated;
pub use urns::*;

use super::{Distribution, Generator, PlainUse};
use crate::{Constraint, Domain, Expr, ExprError};

/// The families that Stan programs can name.
pub static STAN_FAMILIES: &[&Family] = &[
    Bernoulli::FAMILY,
    BernoulliLogit::FAMILY,
    Beta::FAMILY,
    BetaBinomial::FAMILY,
    BetaNegBinomial::FAMILY,
    BetaProportion::FAMILY,
    Binomial::FAMILY,
    BinomialLogit::FAMILY,
    Cauchy::FAMILY,
    ChiSquare::FAMILY,
    DiscreteRange::FAMILY,
    DoubleExponential::FAMILY,
    ExpModNormal::FAMILY,
    Exponential::FAMILY,
    Frechet::FAMILY,
    Gamma::FAMILY,
    Gumbel::FAMILY,
    Hypergeometric::FAMILY,
    InvChiSquare::FAMILY,
    InvGamma::FAMILY,
    LogLogistic::FAMILY,
    LogNormal::FAMILY,
    Logistic::FAMILY,
    NegBinomial::FAMILY,
    NegBinomial2::FAMILY,
    NegBinomial2Log::FAMILY,
    Normal::FAMILY,
    Pareto::FAMILY,
    ParetoType2::FAMILY,
    Poisson::FAMILY,
    PoissonLog::FAMILY,
    Rayleigh::FAMILY,
    ScaledInvChiSquare::FAMILY,
    SkewDoubleExponential::FAMILY,
    SkewNormal::FAMILY,
    StdNormal::FAMILY,
    StudentT::FAMILY,
    Uniform::FAMILY,
    VonMises::FAMILY,
    Weibull::FAMILY,
    YuleSimon::FAMILY,
];

/// A [`Family`] with its arguments, as [`Normal::new`] and the like return it.
#[derive(Clone, Debug)]
pub struct Univariate {
    family: &'static Family,
    /// Checked against their domains.
    arguments: SmallVec<Expr, 3>,
}

impl Univariate {
    /// ln P(X ≤ x) for each row.
    pub fn log_cdf(&self, x: &Expr) -> Expr {
        self.log_tail(Tail::Lower, x)
    }

    /// ln P(X > x) for each row.
    pub fn log_ccdf(&self, x: &Expr) -> Expr {
        self.log_tail(Tail::Upper, x)
    }

    /// ln P(`lower` ≤ X ≤ `upper`) for each row. Either bound may be infinite.
    pub fn log_mass(&self, lower: impl Into<Expr>, upper: impl Into<Expr>) -> Expr {
        let (lower, upper) = (lower.into(), upper.into());
        let below = if self.family.is_discrete() {
            lower.ceil() - 1.0
        } else {
            lower
        };
        match (below.value(), upper.value()) {
            (Some(f64::NEG_INFINITY), _) => self.log_cdf(&upper),
            (_, Some(f64::INFINITY)) => self.log_ccdf(&below),
            _ => {
                // The smaller tail has the digits.
                let left = self.log_cdf(&below);
                let from_left = self.log_cdf(&upper).ln_sub_exp(&left);
                let from_right = self.log_ccdf(&below).ln_sub_exp(self.log_ccdf(&upper));
                left.lt(-std::f64::consts::LN_2)
                    .select(from_left, from_right)
            }
        }
    }

    /// This distribution restricted to `lower` ≤ X ≤ `upper`, and normalised again.
    pub fn truncate(self, lower: impl Into<Expr>, upper: impl Into<Expr>) -> Truncated {
        Truncated::new(self, lower.into(), upper.into())
    }

    /// The point about which the density is symmetric, whatever its other arguments are.
    fn centre(&self) -> Option<&Expr> {
        let [centre, _] = self.family.centre_and_scale(&self.arguments)?;
        Some(centre)
    }

    /// The least and the greatest possible value.
    fn limits(&self) -> [Expr; 2] {
        let Domain { lower, upper, .. } = self.family.variate;
        match self.family.limits {
            Some(limits) => limits(&self.arguments),
            None => [
                lower.into(),
                if upper == f64::MAX {
                    f64::INFINITY
                } else {
                    upper
                }
                .into(),
            ],
        }
    }

    fn log_tail(&self, tail: Tail, x: &Expr) -> Expr {
        let x = x.require(Domain::NUMBER, self.family.variate_name);
        let x = if self.family.is_discrete() {
            x.floor()
        } else {
            x
        };
        let [least, greatest] = self.limits();
        let below = if self.family.is_discrete() {
            x.lt(&least)
        } else {
            x.le(&least)
        };
        let (none, all) = match tail {
            Tail::Lower => (f64::NEG_INFINITY, 0.0),
            Tail::Upper => (0.0, f64::NEG_INFINITY),
        };
        let inside = self.over_rows(&x, |x, arguments| {
            (self.family.log_tail)(tail, x, arguments)
        });
        let log_tail = match x.is_constant() || least.value() != Some(f64::NEG_INFINITY) {
            true => below
                .select(none, x.ge(greatest).select(all, &inside))
                .broadcast(inside.len()),
            false => inside,
        };
        self.arguments.iter().fold(log_tail, Expr::upholding)
    }

    /// A formula's value in each row, even if it ignores some arguments or their errors.
    fn over_rows(&self, x: &Expr, formula: impl Fn(&Expr, &[Expr]) -> Expr) -> Expr {
        let columns: SmallVec<Expr, 4> = self.arguments.iter().chain([x]).cloned().collect();
        match (
            columns.iter().find(|column| column.error().is_some()),
            Expr::common_len(&columns),
        ) {
            (Some(invalid), _) => invalid.clone(),
            (None, Ok(0)) => Expr::empty(),
            (None, Ok(rows)) => formula(x, &self.arguments).broadcast(rows),
            (None, Err(error)) => Expr::invalid(error),
        }
    }
}

impl Distribution for Univariate {
    fn name(&self) -> &str {
        self.family.name()
    }

    fn arguments(&self) -> Vec<Expr> {
        self.arguments.to_vec()
    }

    fn shape(&self) -> Vec<usize> {
        shape_of(&self.arguments)
    }

    fn support(&self) -> Option<Constraint> {
        let [lower, upper] = self.limits();
        (!self.family.is_discrete()).then_some(Constraint::Bounded { lower, upper })
    }

    fn log_mass_between(&self, lower: &Expr, upper: &Expr) -> Option<Expr> {
        let is_centre = |bound: &Expr| self.centre().is_some_and(|centre| centre.is_same(bound));
        Some(match cuts(self, lower, upper)? {
            (false, false) => 0.0.into(),
            (true, false) if is_centre(lower) => (-std::f64::consts::LN_2).into(),
            (false, true) if is_centre(upper) => (-std::f64::consts::LN_2).into(),
            (true, false) => self.log_ccdf(lower),
            (false, true) => self.log_cdf(upper),
            (true, true) => self.log_mass(lower, upper),
        })
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        let x = self.family.check_variate(variate);
        let log_density = self.over_rows(&x, self.family.log_density);
        let checked = self.arguments.iter().chain([&x]);
        checked.fold(log_density, Expr::upholding)
    }

    fn plain_uses(&self) -> &'static [PlainUse] {
        self.family.plain_uses
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        self.family.check(arguments, variate.len())?;
        let mut numbers = arguments.iter().map(|_| 0.0).collect::<SmallVec<f64, 5>>();
        let numbers = &mut numbers[..];
        for (row, value) in variate.iter_mut().enumerate() {
            for (number, column) in numbers.iter_mut().zip(arguments) {
                // An argument that all rows share stays as the first row set it.
                *number = column.get(row).copied().unwrap_or(*number);
            }
            *value = self.family.draw(numbers, generator)?;
        }
        Ok(())
    }
}

/// Whether each bound may cut into the support. `None` if the distribution is discrete, or its
/// density goes on beyond its support as an angle's does.
fn cuts(distribution: &dyn Distribution, lower: &Expr, upper: &Expr) -> Option<(bool, bool)> {
    let passes =
        |left: &Expr, right: &Expr| !left.is_same(right) && left.range().1 > right.range().0;
    match distribution.support()? {
        Constraint::Bounded {
            lower: least,
            upper: greatest,
        } if distribution.name() != VonMises::FAMILY.name => {
            Some((passes(lower, &least), passes(&greatest, upper)))
        }
        _ => None,
    }
}

fn shape_of(arguments: &[Expr]) -> Vec<usize> {
    Expr::common_len(arguments)
        .ok()
        .filter(|&rows| rows != 1)
        .into_iter()
        .collect()
}

fn row_of(arguments: &[&[f64]], row: usize) -> SmallVec<f64, 5> {
    arguments
        .iter()
        .map(|column| column[row.min(column.len() - 1)])
        .collect()
}
