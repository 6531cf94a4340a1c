//! Replicates beside the draws of an export.

use drawmill_formats::{BoundData, DrawTable};

use super::{USUAL_VALUES, outcomes};
use crate::Posterior;

impl Posterior {
    /// Adds a replicate of the outcomes to each draw of `table`, if they can be drawn and are of a
    /// bearable size. One that is not a variable of the `data` is named with `_rep`.
    pub(crate) fn add_replicates(&self, table: &mut DrawTable, data: &BoundData) {
        let draws = table.chains.len() * table.draws();
        let outcomes = self.model().and_then(outcomes);
        if !outcomes.is_ok_and(|it| it.width() * draws <= USUAL_VALUES) {
            return;
        }
        let Ok(prediction) = self.predict() else {
            return;
        };
        for (first, variable) in prediction.table().layout() {
            let mut variable = variable.clone();
            if !data.contains(&variable.name) {
                variable.name += "_rep";
            }
            if table.variables.iter().all(|it| it.name != variable.name) {
                for (chain, own) in table.chains.iter_mut().zip(&prediction.table().chains) {
                    (chain.columns).extend_from_slice(&own.columns[first..][..variable.width()]);
                }
                table.variables.push(variable);
            }
        }
    }
}
