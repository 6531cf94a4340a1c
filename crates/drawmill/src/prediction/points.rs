//! The draws of the parameters that a prediction rests on.

use crate::{Error, Posterior};

/// For each chain, its positions.
pub(super) struct Points(pub Vec<Vec<Vec<f64>>>);

impl Points {
    /// All positions of the `chains`, each of which holds `draws` end to end.
    pub fn new(chains: &[Vec<f64>], draws: usize) -> Self {
        let part = |chain: &Vec<f64>| {
            let dimension = chain.len() / draws;
            let position = |index| chain[index * dimension..][..dimension].to_vec();
            (0..draws).map(position).collect()
        };
        Self(chains.iter().map(part).collect())
    }

    /// `draws` evenly spaced positions from each chain of a posterior, whose others may stay on disk.
    pub fn of(posterior: &Posterior, draws: usize) -> Result<Self, Error> {
        let outline = posterior.outline();
        let thin = |chain| {
            let places = (0..draws).map(|index| index * outline.draws() / draws);
            (places.map(|at| Ok(posterior.positions_of(chain, at..at + 1)?.into_owned()))).collect()
        };
        (0..outline.chains.len())
            .map(thin)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// Up to `count` of them, from all chains.
    pub fn some(&self, count: usize) -> impl Iterator<Item = &[f64]> {
        let step = (self.0.len() * self.0[0].len()).div_ceil(count);
        self.0.iter().flatten().step_by(step).map(Vec::as_slice)
    }
}
