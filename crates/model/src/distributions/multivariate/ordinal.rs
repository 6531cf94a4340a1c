//! Ordered logistic and probit regression.

use super::{categories, check_columns, common_count, known, like, numbers_shape, valid};
use crate::distributions::{PlainUse, random};
use crate::{Constraint, Distribution, Domain, Expr, ExprError, Generator, Matrix};

/// The distribution on the outcomes 1 to K in which the outcome is k when the location plus noise
/// falls between the cutpoints k - 1 and k.
///
/// There is one location or one for each observation, and one increasing vector of K - 1 cutpoints
/// or a column of them for each observation.
#[derive(Clone, Debug)]
pub struct Ordinal {
    location: Expr,
    cutpoints: Matrix,
    probit: bool,
}

impl Ordinal {
    /// With standard logistic noise.
    pub fn logistic(location: impl Into<Expr>, cutpoints: impl Into<Matrix>) -> Self {
        Self {
            location: location.into(),
            cutpoints: cutpoints.into(),
            probit: false,
        }
    }

    /// With standard normal noise.
    pub fn probit(location: impl Into<Expr>, cutpoints: impl Into<Matrix>) -> Self {
        Self {
            probit: true,
            ..Self::logistic(location, cutpoints)
        }
    }

    /// A term that rejects the point where the cutpoints are out of order.
    fn verdict(&self) -> Result<Expr, ExprError> {
        let name = self.name();
        valid(
            self.location
                .require(Domain::FINITE, format!("the location of {name}")),
        )?;
        valid(
            self.cutpoints
                .entries()
                .require(Domain::FINITE, format!("a cutpoint of {name}")),
        )?;
        valid(check_columns(
            Constraint::Ordered,
            &self.cutpoints,
            &format!("the cutpoints of {name}"),
        ))
    }

    fn terms(&self, variate: &Expr) -> Result<Expr, ExprError> {
        let verdict = self.verdict()?;
        let (size, sets) = (self.cutpoints.rows() + 1, self.cutpoints.columns());
        let count = common_count(&[variate.len(), self.location.len(), sets])?;
        let chosen = categories(&variate.broadcast(count), size, self.name())?;
        let places: Vec<usize> = chosen
            .iter()
            .enumerate()
            .map(|(at, choice)| at % sets * size + choice)
            .collect();

        let lower = Matrix::new(1, sets, f64::NEG_INFINITY)
            .above(&self.cutpoints)
            .into_entries();
        let upper = self
            .cutpoints
            .above(Matrix::new(1, sets, f64::INFINITY))
            .into_entries();
        let (from, to) = (
            lower.gather(&places) - &self.location,
            upper.gather(&places) - &self.location,
        );
        if self.probit {
            // The lower tail has the digits, so an interval that lies mostly above zero is mirrored.
            let mirrored = (&from + &to).gt(0.0);
            let (from, to) = (mirrored.select(-&to, &from), mirrored.select(-&from, &to));
            return Ok(to.ln_normal_cdf().ln_sub_exp(from.ln_normal_cdf()) + verdict);
        }
        // F(b) - F(a) = F(b) F(-a) (1 - exp(a - b)), and the last factor depends on the category alone.
        let gaps = (lower - upper).ln_1m_exp().gather(&places);
        Ok(gaps - ((-to).ln_1p_exp() + from.ln_1p_exp()) + verdict)
    }
}

impl Distribution for Ordinal {
    fn name(&self) -> &str {
        if self.probit {
            "ordered_probit"
        } else {
            "ordered_logistic"
        }
    }

    fn arguments(&self) -> Vec<Expr> {
        vec![self.location.clone(), self.cutpoints.entries().clone()]
    }

    fn shape(&self) -> Vec<usize> {
        numbers_shape(if self.location.len() == 1 {
            self.cutpoints.columns()
        } else {
            self.location.len()
        })
    }

    fn support(&self) -> Option<Constraint> {
        None
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        self.terms(variate).unwrap_or_else(Expr::invalid)
    }

    fn plain_uses(&self) -> &'static [PlainUse] {
        &[PlainUse::Outcome]
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        let given = Self {
            location: arguments[0].into(),
            cutpoints: like(&self.cutpoints, arguments[1]),
            ..*self
        };
        given.verdict()?;
        let (size, sets) = (self.cutpoints.rows(), self.cutpoints.columns());
        common_count(&[variate.len(), arguments[0].len(), sets])?;
        let all_cutpoints = known(given.cutpoints.entries())?;
        for ((outcome, location), set) in variate
            .iter_mut()
            .zip(arguments[0].iter().cycle())
            .zip((0..sets).cycle())
        {
            let noise = if self.probit {
                random::normal(generator)
            } else {
                random::logistic(generator)
            };
            let passed = all_cutpoints[set * size..][..size]
                .partition_point(|cutpoint| cutpoint - location < noise);
            *outcome = (1 + passed) as f64;
        }
        Ok(())
    }
}
