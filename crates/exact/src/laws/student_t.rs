//! Student's t distribution.

use rand::{Rng, RngExt};

use crate::special::{beta_tails, ln_beta_kernel};
use crate::{Error, Law, error};

/// Student's t distribution, shifted and scaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StudentT {
    degrees: f64,
    location: f64,
    scale: f64,
}

impl StudentT {
    /// The t with positive degrees of freedom of at most 1e12, a finite location and a positive scale.
    pub fn new(degrees: f64, location: f64, scale: f64) -> Result<Self, Error> {
        Ok(Self {
            degrees: error::shape("the degrees of freedom of a t", degrees)?,
            location: error::finite("the location of a t", location)?,
            scale: error::positive("the scale of a t", scale)?,
        })
    }

    /// The squared score over the degrees of freedom.
    fn odds(&self, x: f64) -> f64 {
        ((x - self.location) / self.scale).powi(2) / self.degrees
    }
}

impl Law for StudentT {
    fn support(&self) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        if self.degrees > 1.0 {
            self.location
        } else {
            f64::NAN
        }
    }

    fn variance(&self) -> f64 {
        self.scale * self.scale * self.degrees / (self.degrees - 2.0).max(0.0)
    }

    fn mode(&self) -> Option<f64> {
        Some(self.location)
    }

    fn median(&self) -> f64 {
        self.location
    }

    fn log_density(&self, x: f64) -> f64 {
        // The kernel at a score of 1 gives the constant with no cancellation.
        let degrees = self.degrees;
        let total = degrees + 1.0;
        let at_one = ln_beta_kernel(degrees / 2.0, 0.5, degrees / total, 1.0 / total);
        at_one - total / 2.0 * (self.odds(x).ln_1p() - degrees.recip().ln_1p()) - self.scale.ln()
    }

    fn tails(&self, x: f64) -> [f64; 2] {
        let odds = self.odds(x);
        let (near, far) = (1.0 / (1.0 + odds), 1.0 / (1.0 + odds.recip()));
        let beyond = beta_tails(self.degrees / 2.0, 0.5, near, far)[0] / 2.0;
        if x < self.location {
            [beyond, 1.0 - beyond]
        } else {
            [1.0 - beyond, beyond]
        }
    }

    fn hdi(&self, level: f64) -> Result<Vec<[f64; 2]>, Error> {
        Ok(vec![self.interval(level)?])
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let score = rand_distr::StudentT::new(self.degrees).map_or(f64::NAN, |law| rng.sample(law));
        self.location + self.scale * score
    }
}
