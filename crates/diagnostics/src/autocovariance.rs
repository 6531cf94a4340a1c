//! Autocovariances averaged over half chains, computed only as far as they are asked for.

use std::f64::consts::TAU;

use drawmill_math::vector::dot;

use crate::split::Halves;

/// This many lags by direct sums cost about as much as all lags by Fourier transform.
const DIRECT_LAGS: usize = 160;

/// The mean over the halves of their autocovariances, each with the length as its divisor.
pub(crate) struct Autocovariance<'a> {
    halves: &'a Halves,
    all_lags: Option<Vec<f64>>,
}

impl<'a> Autocovariance<'a> {
    pub fn new(halves: &'a Halves) -> Self {
        let all_lags = None;
        Self { halves, all_lags }
    }

    pub fn at(&mut self, lag: usize) -> f64 {
        let products = if lag < DIRECT_LAGS {
            lagged_products(self.halves, lag)
        } else {
            let compute = || all_lagged_products(self.halves);
            self.all_lags.get_or_insert_with(compute)[lag]
        };
        products / self.halves.count() as f64
    }
}

fn lagged_products(halves: &Halves, lag: usize) -> f64 {
    let products = |half: &[f64]| dot(&half[..half.len() - lag], &half[lag..]);
    halves.iter().map(products).sum()
}

/// The inverse transform of the summed power spectra (Wiener and Khinchin).
///
/// Two halves share a transform as its real and imaginary parts: the real part of that sequence's
/// autocorrelation is the sum of theirs.
fn all_lagged_products(halves: &Halves) -> Vec<f64> {
    let length = halves.length();
    let size = (2 * length).next_power_of_two();
    let fourier = Fourier::new(size);
    let mut power = vec![0.0; size];
    let (mut real, mut imaginary) = (vec![0.0; size], vec![0.0; size]);
    let mut halves = halves.iter();
    while let (Some(first), Some(second)) = (halves.next(), halves.next()) {
        for (part, half) in [(&mut real, first), (&mut imaginary, second)] {
            part[..length].copy_from_slice(half);
            part[length..].fill(0.0);
        }
        fourier.forward(&mut real, &mut imaginary);
        for ((power, real), imaginary) in power.iter_mut().zip(&real).zip(&imaginary) {
            *power += real * real + imaginary * imaginary;
        }
    }
    // The power is real, so the forward transform has the same real part as the inverse.
    let reversed = |index: usize| index.reverse_bits() >> (usize::BITS - size.ilog2());
    let mut real: Vec<f64> = (0..size).map(|at| power[reversed(at)]).collect();
    imaginary.fill(0.0);
    fourier.forward(&mut real, &mut imaginary);
    let at_lag = |lag| real[reversed(lag)] / size as f64;
    (0..length).map(at_lag).collect()
}

/// A radix-2 transform. Libraries choose their kernels by processor, which changes the last bits.
struct Fourier {
    /// The cosines and sines of the stage whose butterflies span `n` start at index `n`.
    cosines: Vec<f64>,
    sines: Vec<f64>,
}

impl Fourier {
    fn new(size: usize) -> Self {
        let (mut cosines, mut sines) = (vec![0.0; size], vec![0.0; size]);
        for step in 0..size / 2 {
            let at = size / 2 + step;
            (sines[at], cosines[at]) = libm::sincos(-TAU * step as f64 / size as f64);
        }
        for at in (1..size / 2).rev() {
            (sines[at], cosines[at]) = (sines[2 * at], cosines[2 * at]);
        }
        Self { cosines, sines }
    }

    /// Transforms in place by decimation in frequency, which leaves the indices bit-reversed.
    fn forward(&self, real: &mut [f64], imaginary: &mut [f64]) {
        for stage in (0..real.len().ilog2()).rev() {
            let span = 1 << stage;
            let (cosines, sines) = (&self.cosines[span..][..span], &self.sines[span..][..span]);
            let blocks = real.chunks_exact_mut(2 * span);
            for (real, imaginary) in blocks.zip(imaginary.chunks_exact_mut(2 * span)) {
                let (real_low, real_high) = real.split_at_mut(span);
                let (imaginary_low, imaginary_high) = imaginary.split_at_mut(span);
                for at in 0..span {
                    let real_gap = real_low[at] - real_high[at];
                    let imaginary_gap = imaginary_low[at] - imaginary_high[at];
                    real_low[at] += real_high[at];
                    imaginary_low[at] += imaginary_high[at];
                    real_high[at] = real_gap * cosines[at] - imaginary_gap * sines[at];
                    imaginary_high[at] = real_gap * sines[at] + imaginary_gap * cosines[at];
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_transform_agrees_with_direct_sums_at_every_lag() {
        for length in [2, 3, 64, 257] {
            let values = (0..4 * length).map(|i| (i * i % 17) as f64).collect();
            let halves = Halves::new(values, length).unwrap();
            for (lag, products) in all_lagged_products(&halves).into_iter().enumerate() {
                let error = products - lagged_products(&halves, lag);
                assert!(
                    error.abs() < 1e-9,
                    "lag {lag} of {length} is off by {error}"
                );
            }
        }
    }
}
