//! The normal distribution.

use std::f64::consts::{SQRT_2, TAU};

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use statrs::function::erf::erfc_inv;

use crate::{Error, Law, error};

/// The normal distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normal {
    mean: f64,
    sd: f64,
}

impl Normal {
    /// The normal with mean 0 and standard deviation 1.
    pub const STANDARD: Self = Self { mean: 0.0, sd: 1.0 };

    /// The normal with a finite mean and a positive standard deviation.
    pub fn new(mean: f64, sd: f64) -> Result<Self, Error> {
        Ok(Self {
            mean: error::finite("the mean of a normal", mean)?,
            sd: error::positive("the standard deviation of a normal", sd)?,
        })
    }
}

impl Law for Normal {
    fn support(&self) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY]
    }

    fn mean(&self) -> f64 {
        self.mean
    }

    fn variance(&self) -> f64 {
        self.sd * self.sd
    }

    fn sd(&self) -> f64 {
        self.sd
    }

    fn mode(&self) -> Option<f64> {
        Some(self.mean)
    }

    fn log_density(&self, x: f64) -> f64 {
        let score = (x - self.mean) / self.sd;
        -0.5 * (score * score + TAU.ln()) - self.sd.ln()
    }

    fn tails(&self, x: f64) -> [f64; 2] {
        // The `erfc` of statrs has only ten digits.
        let beyond = 0.5 * libm::erfc(((x - self.mean) / self.sd).abs() / SQRT_2);
        if x < self.mean {
            [beyond, 1.0 - beyond]
        } else {
            [1.0 - beyond, beyond]
        }
    }

    fn quantile(&self, probability: f64) -> f64 {
        if !(0.0..=1.0).contains(&probability) {
            return f64::NAN;
        }
        self.mean - self.sd * SQRT_2 * erfc_inv(2.0 * probability)
    }

    fn hdi(&self, level: f64) -> Result<Vec<[f64; 2]>, Error> {
        Ok(vec![self.interval(level)?])
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        self.mean + self.sd * rng.sample::<f64, _>(StandardNormal)
    }
}
