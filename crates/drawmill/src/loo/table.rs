//! The log likelihoods as draws, for other tools.

use std::borrow::Cow;

use drawmill_formats::{Block, Chain, DrawTable, Variable};

use super::source::{LOG_LIK, Source};
use crate::{Error, Posterior};

impl Posterior {
    /// The model's [pointwise](crate::Model::pointwise) log likelihoods at every draw, as one
    /// vector `log_lik`. They take 8 bytes for each draw and observation, which
    /// [`loo`](Self::loo) does not.
    ///
    /// # Errors
    ///
    /// There is no log likelihood for each observation.
    pub fn log_likelihood(&self) -> Result<DrawTable<'static>, Error> {
        let source = Source::of_model(self)?;
        let length = source.draws / source.chains.max(1);
        let mut chains = vec![Chain::default(); source.chains];
        source.for_each_block(|block, column| {
            for values in block.map(column) {
                for (index, chain) in chains.iter_mut().enumerate() {
                    let own = &values[index * length..][..length];
                    chain.columns.push(Cow::Owned(own.to_vec()));
                }
            }
            Ok(())
        })?;
        Ok(DrawTable {
            chains,
            ..log_lik_outline(source.names)
        })
    }
}

/// The vector `log_lik` with the `names` of the observations as its labels, and no chains.
pub(crate) fn log_lik_outline(names: Vec<String>) -> DrawTable<'static> {
    DrawTable {
        variables: vec![Variable {
            labelled_by: vec![Some(LOG_LIK.into())],
            ..Variable::new(LOG_LIK, [names.len()], Block::Generated)
        }],
        labels: [(LOG_LIK.into(), names)].into(),
        chains: Vec::new(),
    }
}
