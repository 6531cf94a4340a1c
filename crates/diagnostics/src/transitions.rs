//! What a Hamiltonian sampler records about its own transitions.

use crate::{Draws, Undefined};

/// The least E-BFMI that passes, as Betancourt (2016) suggests.
pub const MIN_EBFMI: f64 = 0.3;

/// One chain's records, one entry for each kept draw. Leave empty what the sampler does not record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Transitions<'a> {
    /// Whether the transition to each draw diverged.
    pub divergent: &'a [bool],
    /// The Hamiltonian at each draw.
    pub energy: &'a [f64],
}

impl Transitions<'_> {
    pub(crate) fn divergences(&self) -> usize {
        self.divergent.iter().filter(|&&diverged| diverged).count()
    }
}

/// The energy Bayesian fraction of missing information of one chain: the squared changes in energy
/// over its squared deviations. A low value means that fresh momenta cannot carry the chain far
/// across energy levels, so that it may miss the tails.
pub fn ebfmi(energy: &[f64]) -> Result<f64, Undefined> {
    if energy.len() < 2 {
        return Err(Undefined::TooFewDraws);
    }
    let draws = Draws::new(&[energy])?;
    let deviations = draws.deviations();
    let change = |pair: &[f64]| (pair[1] - pair[0]) / deviations.unit;
    let changes: f64 = energy.windows(2).map(change).map(|x| x * x).sum();
    let spread: f64 = deviations.values.iter().map(|x| x * x).sum();
    if spread == 0.0 {
        return Err(Undefined::Constant);
    }
    Ok(changes / spread)
}
