//! Half chains with their variances within and between: the core of both R-hat and ESS.

use drawmill_math::vector::dot;

use crate::Undefined;

/// Sequences of one length, laid end to end, each centred on its own mean.
#[derive(Clone, Debug)]
pub(crate) struct Halves {
    centred: Vec<f64>,
    length: usize,
    /// The mean of the halves' sample variances, W.
    pub within: f64,
    /// The sample variance of the halves' means, B / n.
    pub between: f64,
}

impl Halves {
    /// Takes at least two half chains of `length` values each.
    pub fn new(mut values: Vec<f64>, length: usize) -> Result<Self, Undefined> {
        if length < 2 {
            return Err(Undefined::TooFewDraws);
        }
        if is_constant(&values) {
            return Err(Undefined::Constant);
        }
        let mut means: Vec<f64> = values.chunks_exact_mut(length).map(centre).collect();
        centre(&mut means);
        Ok(Self {
            within: dot(&values, &values) / (values.len() - means.len()) as f64,
            between: dot(&means, &means) / (means.len() - 1) as f64,
            centred: values,
            length,
        })
    }

    /// The number of values in each half.
    pub fn length(&self) -> usize {
        self.length
    }

    /// The number of values in all halves together.
    pub fn count(&self) -> usize {
        self.centred.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f64]> {
        self.centred.chunks_exact(self.length)
    }

    /// The estimate of the target's variance that is too large until the chains have mixed.
    pub fn pooled_variance(&self) -> f64 {
        let length = self.length as f64;
        self.within * (length - 1.0) / length + self.between
    }

    /// The potential scale reduction, which is infinite if no half moves.
    pub fn rhat(&self) -> f64 {
        (self.pooled_variance() / self.within).sqrt()
    }
}

/// Subtracts the mean and returns it. Constant values become exactly zero.
pub(crate) fn centre(values: &mut [f64]) -> f64 {
    let mean = if is_constant(values) {
        values[0]
    } else {
        sum(values) / values.len() as f64
    };
    values.iter_mut().for_each(|value| *value -= mean);
    mean
}

pub(crate) fn is_constant(values: &[f64]) -> bool {
    values.iter().all(|&value| value == values[0])
}

/// Adds in eight interleaved sums, which any vector width does with the same bits.
pub(crate) fn sum(values: &[f64]) -> f64 {
    let (blocks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for block in blocks {
        sums = std::array::from_fn(|lane| sums[lane] + block[lane]);
    }
    sums.iter().chain(rest).sum()
}
