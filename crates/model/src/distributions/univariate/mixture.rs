//! A weighted choice among distributions of one number.

use super::{Univariate, row_of, shape_of};
use crate::distributions::random;
use crate::expr::number;
use crate::{Constraint, Distribution, Domain, Expr, ExprError, Generator};

/// A finite mixture: each row comes from one of the components, chosen with their weights.
///
/// ```
/// use drawmill_model::Distribution;
/// use drawmill_model::distributions::{Mixture, Poisson};
///
/// let inflated = Mixture::new([(0.25, Poisson::new(0)), (0.75, Poisson::new(2))]);
/// let at_zero = inflated.log_density(&0.0.into()).exp().value().unwrap();
/// assert!((at_zero - (0.25 + 0.75 * f64::exp(-2.0))).abs() < 1e-12);
/// ```
#[derive(Clone, Debug)]
pub struct Mixture {
    /// Each with the logarithm of its weight.
    components: Vec<(Expr, Univariate)>,
}

impl Mixture {
    /// The components with their weights, which are scalars or have an entry for each row, and must
    /// sum to one.
    pub fn new<W: Into<Expr>>(components: impl IntoIterator<Item = (W, Univariate)>) -> Self {
        let component = |(weight, component): (W, Univariate)| {
            let weight = weight
                .into()
                .require(Domain::NON_NEGATIVE, "a weight of a mixture");
            (weight.ln(), component)
        };
        Self::with_log_weights(components.into_iter().map(component).collect())
    }

    pub(crate) fn with_log_weights(components: Vec<(Expr, Univariate)>) -> Self {
        Self { components }
    }

    fn is_discrete(&self) -> bool {
        (self.components.iter()).all(|(_, it)| it.family.is_discrete())
    }

    /// The component whose stretch of the weights holds `level`, with its arguments.
    fn choose<'a>(
        &self,
        mut row: &'a [f64],
        level: f64,
    ) -> Result<(&Univariate, &'a [f64]), ExprError> {
        let (mut total, mut chosen) = (0.0, None);
        for (_, component) in &self.components {
            let (own, rest) = row.split_at(1 + component.arguments.len());
            let weight = libm::exp(own[0]);
            if total <= level && weight > 0.0 {
                chosen = Some((component, &own[1..]));
            }
            (total, row) = (total + weight, rest);
        }
        let unbalanced = || format!("the weights of a mixture sum to {}, not 1", number(total));
        (chosen.filter(|_| (total - 1.0).abs() <= Constraint::TOLERANCE))
            .ok_or_else(|| ExprError::Other(unbalanced()))
    }
}

impl Distribution for Mixture {
    fn name(&self) -> &str {
        "mixture"
    }

    fn arguments(&self) -> Vec<Expr> {
        let own =
            |(weight, it): &(Expr, Univariate)| [vec![weight.clone()], it.arguments()].concat();
        self.components.iter().flat_map(own).collect()
    }

    fn shape(&self) -> Vec<usize> {
        shape_of(&self.arguments())
    }

    fn support(&self) -> Option<Constraint> {
        let limits = self.components.iter().map(|(_, it)| it.limits());
        let [lower, upper] = limits.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)])?;
        (!self.is_discrete()).then_some(Constraint::Bounded { lower, upper })
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        let components = self.components.iter();
        let is_alike = |(_, it): &(Expr, Univariate)| it.family.is_discrete() == self.is_discrete();
        let total: Expr = components.clone().map(|(weight, _)| weight.exp()).sum();
        let near_one = Domain::between(1.0 - Constraint::TOLERANCE, 1.0 + Constraint::TOLERANCE);
        let total = total.require(near_one, "the sum of the weights of a mixture");
        if !components.clone().all(is_alike) {
            let cause = "the components of a mixture must be all discrete or all continuous";
            return Expr::invalid(ExprError::Other(cause.into()));
        }
        let summands = components.map(|(weight, it)| weight + it.log_density(variate));
        let sum = summands.reduce(|sum, summand| sum.ln_add_exp(summand));
        sum.unwrap_or_default() - total.ln()
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        let mut rest = arguments;
        for (_, component) in &self.components {
            let own = rest
                .split_off(..=component.arguments.len())
                .unwrap_or_default();
            component.family.check(&own[1..], variate.len())?;
        }
        for (row, value) in variate.iter_mut().enumerate() {
            let row = row_of(arguments, row);
            let (component, own) = self.choose(&row, random::uniform(generator))?;
            *value = component.family.draw(own, generator)?;
        }
        Ok(())
    }
}
