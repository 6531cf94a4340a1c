//! Leave-one-out cross-validation, against the loo package.

use drawmill::Posterior;

use crate::{Question, write_numbers};

pub const QUESTION: Question = Question {
    name: "loo",
    script: include_str!("loo.R"),
    // It has one observation.
    skipped: &["placenta previa"],
    export: |fit, folder| {
        let table = Posterior::log_likelihood(fit)?;
        let of_observation = |at: usize| table.chains.iter().flat_map(move |it| &*it.columns[at]);
        let values = (0..table.variables[0].width()).flat_map(of_observation);
        let sizes = [table.draws(), table.chains.len()].map(|size| size as f64);
        write_numbers(&folder.join("log_lik.bin"), sizes.iter().chain(values))
    },
    answer: |fit| Ok(fit.loo()?.elpd),
    // The two are the same function of the draws, but for rounding.
    tolerance: |_, _| 1e-8,
};
