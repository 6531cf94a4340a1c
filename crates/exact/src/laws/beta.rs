//! The Beta distribution.

use rand::{Rng, RngExt};

use super::log_density_at_bound;
use crate::law::{densest_interval, slide};
use crate::special::{beta_tails, ln_beta_kernel};
use crate::{Error, Law, error};

/// The distribution on 0 to 1 with density proportional to x^(a - 1) (1 - x)^(b - 1).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beta {
    pub(crate) a: f64,
    pub(crate) b: f64,
}

impl Beta {
    /// Beta(a, b). Each shape must be positive and at most 1e12.
    pub fn new(a: f64, b: f64) -> Result<Self, Error> {
        Ok(Self {
            a: error::shape("the first shape of a Beta", a)?,
            b: error::shape("the second shape of a Beta", b)?,
        })
    }

    /// The shapes a and b.
    pub fn shapes(&self) -> [f64; 2] {
        [self.a, self.b]
    }
}

impl Law for Beta {
    fn support(&self) -> [f64; 2] {
        [0.0, 1.0]
    }

    fn mean(&self) -> f64 {
        self.a / (self.a + self.b)
    }

    fn variance(&self) -> f64 {
        let total = self.a + self.b;
        self.a / total * (self.b / total) / (total + 1.0)
    }

    fn mode(&self) -> Option<f64> {
        let Self { a, b } = *self;
        if a > 1.0 && b > 1.0 {
            Some((a - 1.0) / (a + b - 2.0))
        } else if a.max(b) < 1.0 || a == b {
            None
        } else {
            Some(if a < b { 0.0 } else { 1.0 })
        }
    }

    fn log_density(&self, x: f64) -> f64 {
        match x {
            0.0 => log_density_at_bound(self.a, self.b),
            1.0 => log_density_at_bound(self.b, self.a),
            _ if !(0.0..1.0).contains(&x) && !x.is_nan() => f64::NEG_INFINITY,
            _ => ln_beta_kernel(self.a, self.b, x, 1.0 - x) - x.ln() - (-x).ln_1p(),
        }
    }

    fn tails(&self, x: f64) -> [f64; 2] {
        beta_tails(self.a, self.b, x, 1.0 - x)
    }

    /// A U-shaped density gives a piece at each bound. Under the uniform density every set of the
    /// right length qualifies, and the central one is returned.
    fn hdi(&self, level: f64) -> Result<Vec<[f64; 2]>, Error> {
        let level = error::level(level)?;
        Ok(match self.mode() {
            Some(_) => vec![densest_interval(self, level)],
            None if self.a == 1.0 => vec![self.interval(level)?],
            None => {
                let [from, to] = slide(self, 1.0 - level, |lower, upper| lower <= upper);
                vec![[0.0, from], [to, 1.0]]
            }
        })
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        rand_distr::Beta::new(self.a, self.b).map_or(f64::NAN, |law| rng.sample(law))
    }
}
