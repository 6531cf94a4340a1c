//! Random numbers from the basic laws, with the same bits on every platform.
//!
//! Arguments must be finite and inside their domains.

use drawmill_math::special::{inv_logit, normal_quantile};
use rand::RngExt;
use rand::distr::Open01;

use super::Generator;

/// Larger counts are halved by a beta or a gamma draw, and smaller ones are counted out.
const COUNTED_OUT: f64 = 24.0;

/// A uniform draw strictly between 0 and 1.
pub fn uniform(generator: &mut Generator) -> f64 {
    generator.sample(Open01)
}

/// An exponential draw with rate 1.
pub fn exponential(generator: &mut Generator) -> f64 {
    -libm::log(uniform(generator))
}

/// A standard normal draw.
pub fn normal(generator: &mut Generator) -> f64 {
    normal_quantile(uniform(generator))
}

/// A standard logistic draw.
pub fn logistic(generator: &mut Generator) -> f64 {
    drawmill_math::special::logit(uniform(generator))
}

/// A gamma draw with rate 1 (Marsaglia and Tsang 2000).
pub fn gamma(shape: f64, generator: &mut Generator) -> f64 {
    if shape < 1.0 {
        return libm::exp(ln_gamma(shape, generator));
    }
    let centre = shape - 1.0 / 3.0;
    loop {
        let z = normal(generator);
        let step = z / (9.0 * centre).sqrt();
        let excess = step * (3.0 + step * (3.0 + step));
        let bound = 0.5 * z * z + centre * (3.0 * libm::log1p(step) - excess);
        if step > -1.0 && !(-exponential(generator) >= bound) || shape.is_nan() {
            return centre * (1.0 + excess);
        }
    }
}

/// The logarithm of a gamma draw with rate 1, also where the draw would underflow.
pub fn ln_gamma(shape: f64, generator: &mut Generator) -> f64 {
    if shape < 1.0 {
        libm::log(gamma(shape.max(0.0) + 1.0, generator)) - exponential(generator) / shape
    } else {
        libm::log(gamma(shape, generator))
    }
}

/// A beta draw.
pub fn beta(alpha: f64, beta: f64, generator: &mut Generator) -> f64 {
    inv_logit(ln_gamma(alpha, generator) - ln_gamma(beta, generator))
}

/// A binomial draw, by the median of the trials' uniforms (Devroye 1986, X.4).
pub fn binomial(mut trials: f64, mut probability: f64, generator: &mut Generator) -> f64 {
    let mut successes = 0.0;
    while trials > COUNTED_OUT && trials.is_finite() {
        let rank = (trials / 2.0).floor() + 1.0;
        let median = beta(rank, trials + 1.0 - rank, generator);
        if median <= probability {
            successes += rank;
            (trials, probability) = (trials - rank, (probability - median) / (1.0 - median));
        } else {
            (trials, probability) = (rank - 1.0, probability / median);
        }
    }
    let last = (0..trials.min(COUNTED_OUT) as u32).filter(|_| uniform(generator) < probability);
    successes + last.count() as f64
}

/// A Poisson draw, by the arrival times of its process (Ahrens and Dieter 1974).
pub fn poisson(mut mean: f64, generator: &mut Generator) -> f64 {
    if !mean.is_finite() {
        return mean;
    }
    let mut count = 0.0;
    while mean > COUNTED_OUT {
        let rank = (0.875 * mean).floor();
        let arrival = gamma(rank, generator);
        if arrival >= mean {
            return count + binomial(rank - 1.0, mean / arrival, generator);
        }
        (count, mean) = (count + rank, mean - arrival);
    }
    let (threshold, mut product) = (libm::exp(-mean), uniform(generator));
    while product > threshold {
        (count, product) = (count + 1.0, product * uniform(generator));
    }
    count
}
