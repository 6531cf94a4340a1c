//! The draws of one variable, and the work that its statistics share.

use std::sync::OnceLock;

use crate::Undefined;
use crate::order::Order;
use crate::split::{Halves, centre};

/// The finite draws of one scalar variable, in chains of one length.
///
/// The draws are sorted at most once, so ask one `Draws` for all the statistics of a variable. For a
/// function of parameters, apply the function to each draw and pass the results.
#[derive(Clone, Debug)]
pub struct Draws {
    /// All half chains end to end, then the middle draws of chains of odd length.
    values: Vec<f64>,
    half_length: usize,
    half_count: usize,
    least: f64,
    greatest: f64,
    order: OnceLock<Order>,
    deviations: OnceLock<Deviations>,
}

/// The declared range of a variable. An end that is not declared is infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// No draw is below this.
    pub lower: f64,
    /// No draw is above this.
    pub upper: f64,
}

impl Bounds {
    /// The whole real line.
    pub const NONE: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);

    /// The range from `lower` to `upper`.
    pub const fn new(lower: f64, upper: f64) -> Self {
        Self { lower, upper }
    }
}

/// Draws less their mean, in a unit that keeps their fourth powers in range.
#[derive(Clone, Debug)]
pub(crate) struct Deviations {
    pub values: Vec<f64>,
    pub mean: f64,
    /// A power of two, so that rescaling loses nothing.
    pub unit: f64,
}

impl Draws {
    /// Copies the draws of each chain, in the order in which they were drawn.
    ///
    /// # Errors
    /// If there are no draws, the chains differ in length, or a draw is NaN or infinite.
    ///
    /// # Panics
    /// If there are 2³² draws or more.
    pub fn new(chains: &[impl AsRef<[f64]>]) -> Result<Self, Undefined> {
        let chains = chains.iter().map(AsRef::as_ref);
        let length = chains.clone().next().map_or(0, <[f64]>::len);
        if chains.clone().any(|chain| chain.len() != length) {
            return Err(Undefined::UnequalChains);
        }
        if length == 0 {
            return Err(Undefined::TooFewDraws);
        }
        let count = chains.len() * length;
        assert!(u32::try_from(count).is_ok(), "thin these {count} draws");
        let half_length = length / 2;
        let mut values = Vec::with_capacity(count);
        for (index, chain) in chains.clone().enumerate() {
            check_finite(chain, index)?;
            values.extend_from_slice(&chain[..half_length]);
            values.extend_from_slice(&chain[length - half_length..]);
        }
        let half_count = values.len();
        if length % 2 == 1 {
            values.extend(chains.map(|chain| chain[half_length]));
        }
        let (least, greatest) = range(&values);
        Ok(Self {
            values,
            half_length,
            half_count,
            least,
            greatest,
            order: OnceLock::new(),
            deviations: OnceLock::new(),
        })
    }

    pub(crate) fn values(&self) -> &[f64] {
        &self.values
    }

    /// The least and the greatest draw.
    pub(crate) fn range(&self) -> (f64, f64) {
        (self.least, self.greatest)
    }

    /// The number of draws in half chains, which leaves out the middle of a chain of odd length.
    pub(crate) fn half_count(&self) -> usize {
        self.half_count
    }

    pub(crate) fn order(&self) -> &Order {
        let sort = || Order::new(&self.values, self.least, self.greatest);
        self.order.get_or_init(sort)
    }

    pub(crate) fn deviations(&self) -> &Deviations {
        self.deviations.get_or_init(|| {
            let magnitude = self.greatest.max(-self.least).max(f64::MIN_POSITIVE);
            let unit = libm::scalbn(1.0, libm::ilogb(magnitude));
            let per_unit = 1.0 / unit;
            let mut values: Vec<f64> = self.values.iter().map(|x| x * per_unit).collect();
            // The second pass recovers what rounding lost of a mean that is far from zero.
            let mean = (centre(&mut values) + centre(&mut values)) * unit;
            Deviations { values, mean, unit }
        })
    }

    /// Splits a series that is laid out like the draws.
    pub(crate) fn halves(&self, mut series: Vec<f64>) -> Result<Halves, Undefined> {
        series.truncate(self.half_count);
        Halves::new(series, self.half_length)
    }

    /// Whether every draw is a whole number, small enough for that to mean something.
    pub(crate) fn is_integer(&self) -> bool {
        let is_whole = |&value: &f64| value.abs() < 1e15 && value as i64 as f64 == value;
        self.values.iter().all(is_whole)
    }
}

pub(crate) fn check_finite(values: &[f64], chain: usize) -> Result<(), Undefined> {
    // A scan with no early exit runs on vector instructions.
    if values.iter().fold(true, |all, x| all & x.is_finite()) {
        return Ok(());
    }
    let draw = values.iter().take_while(|x| x.is_finite()).count();
    Err(Undefined::NotFinite { chain, draw })
}

pub(crate) fn range(values: &[f64]) -> (f64, f64) {
    const LANES: usize = 8;
    let (mut least, mut greatest) = ([values[0]; LANES], [values[0]; LANES]);
    let mut include = |block: &[f64]| {
        for ((least, greatest), &value) in least.iter_mut().zip(&mut greatest).zip(block) {
            *least = if value < *least { value } else { *least };
            *greatest = if value > *greatest { value } else { *greatest };
        }
    };
    let (blocks, rest) = values.as_chunks::<LANES>();
    blocks.iter().for_each(|block| include(block));
    include(rest);
    let least = least.into_iter().fold(values[0], f64::min);
    (least, greatest.into_iter().fold(values[0], f64::max))
}
