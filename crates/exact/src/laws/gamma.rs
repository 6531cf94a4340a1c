//! The gamma distribution and that of its reciprocal.

use rand::{Rng, RngExt};

use super::log_density_at_bound;
use crate::special::{gamma_tails, ln_gamma_kernel};
use crate::{Error, Law, error};

/// The distribution with density proportional to x^(shape - 1) exp(-rate x).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gamma {
    pub(crate) shape: f64,
    pub(crate) rate: f64,
}

impl Gamma {
    /// The gamma with a positive shape of at most 1e12 and a positive rate.
    pub fn new(shape: f64, rate: f64) -> Result<Self, Error> {
        Ok(Self {
            shape: error::shape("the shape of a gamma", shape)?,
            rate: error::positive("the rate of a gamma", rate)?,
        })
    }
}

impl Law for Gamma {
    fn support(&self) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        self.shape / self.rate
    }

    fn variance(&self) -> f64 {
        self.mean() / self.rate
    }

    fn mode(&self) -> Option<f64> {
        Some((self.shape - 1.0).max(0.0) / self.rate)
    }

    fn log_density(&self, x: f64) -> f64 {
        match self.rate * x {
            0.0 => log_density_at_bound(self.shape, self.rate),
            ..0.0 | f64::INFINITY => f64::NEG_INFINITY,
            scaled => ln_gamma_kernel(self.shape, scaled) - x.ln(),
        }
    }

    fn tails(&self, x: f64) -> [f64; 2] {
        gamma_tails(self.shape, self.rate * x)
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        rand_distr::Gamma::new(self.shape, 1.0).map_or(f64::NAN, |law| rng.sample(law)) / self.rate
    }
}

/// The distribution with density proportional to x^(-shape - 1) exp(-scale / x).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InverseGamma {
    pub(crate) shape: f64,
    pub(crate) scale: f64,
}

impl InverseGamma {
    /// The inverse gamma with a positive shape of at most 1e12 and a positive scale.
    pub fn new(shape: f64, scale: f64) -> Result<Self, Error> {
        Ok(Self {
            shape: error::shape("the shape of an inverse gamma", shape)?,
            scale: error::positive("the scale of an inverse gamma", scale)?,
        })
    }
}

impl Law for InverseGamma {
    fn support(&self) -> [f64; 2] {
        [0.0, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        self.scale / (self.shape - 1.0).max(0.0)
    }

    fn variance(&self) -> f64 {
        self.mean() * self.mean() / (self.shape - 2.0).max(0.0)
    }

    fn mode(&self) -> Option<f64> {
        Some(self.scale / (self.shape + 1.0))
    }

    fn log_density(&self, x: f64) -> f64 {
        match self.scale / x {
            ..=0.0 | f64::INFINITY => f64::NEG_INFINITY,
            reciprocal => ln_gamma_kernel(self.shape, reciprocal) - x.ln(),
        }
    }

    fn tails(&self, x: f64) -> [f64; 2] {
        if x <= 0.0 {
            return [0.0, 1.0];
        }
        let [above, below] = gamma_tails(self.shape, self.scale / x);
        [below, above]
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let (shape, rate) = (self.shape, self.scale);
        1.0 / Gamma { shape, rate }.draw(rng)
    }
}
