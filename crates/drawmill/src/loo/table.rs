//! The log likelihoods as draws, for other tools.

use std::borrow::Cow;

use drawmill_formats::{Block, Chain, DrawTable, Variable};

use super::source::{LOG_LIK, Source};
use crate::{Error, Posterior};

/// The most log likelihoods that an export adds unasked: 1 GiB of them.
const MAX_EXPORTED: usize = 1 << 27;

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
        let mut table = DrawTable {
            chains: vec![Chain::default(); source.chains],
            ..DrawTable::default()
        };
        append(&mut table, source)?;
        Ok(table)
    }

    /// The draws, with a `log_lik` if they have none and the model gives one of a bearable size.
    pub(crate) fn table_with_log_lik(&self) -> Result<DrawTable<'_>, Error> {
        let mut table = borrowed(self.load()?);
        let is_stated = (table.variables.iter()).any(|it| it.name.starts_with(LOG_LIK));
        if !is_stated
            && let Ok(source) = Source::of_model(self)
            && (1..=MAX_EXPORTED).contains(&(source.names.len() * source.draws))
        {
            append(&mut table, source)?;
        }
        Ok(table)
    }
}

fn append(table: &mut DrawTable, source: Source) -> Result<(), Error> {
    let length = source.draws / source.chains.max(1);
    source.for_each_block(|block, column| {
        for values in block.map(column) {
            for (index, chain) in table.chains.iter_mut().enumerate() {
                let own = &values[index * length..][..length];
                chain.columns.push(Cow::Owned(own.to_vec()));
            }
        }
        Ok(())
    })?;
    table.variables.push(Variable {
        labelled_by: vec![Some(LOG_LIK.into())],
        ..Variable::new(LOG_LIK, [source.names.len()], Block::Generated)
    });
    table.labels.insert(LOG_LIK.into(), source.names);
    Ok(())
}

/// A table that can grow without copying any column.
fn borrowed<'a>(table: &'a DrawTable) -> DrawTable<'a> {
    let chain = |chain: &'a Chain| Chain {
        statistics: (chain.statistics.each_ref()).map(|it| it.as_deref().map(Cow::Borrowed)),
        columns: (chain.columns.iter().map(|it| Cow::Borrowed(&**it))).collect(),
    };
    DrawTable {
        variables: table.variables.clone(),
        labels: table.labels.clone(),
        chains: table.chains.iter().map(chain).collect(),
    }
}
