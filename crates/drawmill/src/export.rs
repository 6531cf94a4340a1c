//! Draws for other tools. They pass through memory a few at a time, however many there are.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use drawmill_formats::{
    self as formats, BoundData, Chain, DrawTable, FileError, SavedRun, ZarrExport,
};
use drawmill_model::{Model, Pointwise};

use crate::columns::chain_of;
use crate::loo::{LOG_LIK, log_lik_outline};
use crate::outcomes::Outcomes;
use crate::prediction::{meanings, outcomes, replicate_variable};
use crate::provenance::Purpose;
use crate::stored::per_block;
use crate::{Error, Posterior, SavedFit};

impl Posterior {
    /// Writes all chains to one new CSV file, for R's posterior package.
    pub fn export_table(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, outline) = (path.as_ref(), self.outline());
        if path.parent().is_some_and(SavedFit::is_run) {
            let cause = "other tools take each CSV file in a run folder for a chain; write the table elsewhere";
            return Err(FileError::malformed(path, cause).into());
        }
        let (length, rows) = (per_block(outline.width()), |chain, draws| {
            self.rows(chain, draws)
        });
        Ok(formats::export_table(path, outline, length, rows)?)
    }

    /// Writes a new Zarr store for ArviZ: the draws, the data, and at each draw the log likelihood
    /// and a replicate of each observation. Returns a note on each of these that cannot be had, and on
    /// replicates that are no plain copy of the data.
    pub fn export_zarr(&self, path: impl AsRef<Path>) -> Result<Vec<String>, Error> {
        let (data, mut notes) = (self.saved_data()?, Vec::new());
        let model = or_note(self.model(), "log likelihoods or replicates", &mut notes)?;
        let mut store = self.begin_store(path.as_ref(), &data)?;
        if let Some(model) = model {
            let mut names = self.outline().variables.iter().map(|it| &it.name);
            if !names.any(|name| name.starts_with(LOG_LIK)) {
                let pointwise = model.pointwise().map_err(Error::from);
                if let Some(pointwise) = or_note(pointwise, "log likelihoods", &mut notes)? {
                    self.add_log_likelihoods(&mut store, model, &pointwise)?;
                }
            }
            if let Some(outcomes) = or_note(self.drawable(model), "replicates", &mut notes)? {
                notes.extend(meanings(&outcomes));
                notes.extend(self.add_replicates(&mut store, &outcomes, &data)?);
            }
            model.check_running()?;
        }
        store.finish()?;
        Ok(notes)
    }

    /// The same with the draws and the data alone, which is far smaller if the observations are many.
    pub fn export_zarr_draws(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(self
            .begin_store(path.as_ref(), &self.saved_data()?)?
            .finish()?)
    }

    fn saved_data(&self) -> Result<BoundData, Error> {
        Ok(match self.provenance.stan.get() {
            Some(stan) => stan.data().clone(),
            None => (self.provenance.folder.as_deref())
                .map_or_else(|| Ok(BoundData::default()), SavedRun::data)?,
        })
    }

    fn begin_store<'a>(&self, path: &Path, data: &'a BoundData) -> Result<ZarrExport<'a>, Error> {
        let outline = self.outline();
        let mut store = ZarrExport::create(path, outline, data)?;
        let rows = |chain, draws| self.rows(chain, draws);
        store.add(outline, per_block(outline.width()), rows)?;
        Ok(store)
    }

    fn add_log_likelihoods(
        &self,
        store: &mut ZarrExport,
        model: &Model,
        pointwise: &Pointwise,
    ) -> Result<(), Error> {
        let outline = log_lik_outline(pointwise.names().map(str::to_owned).collect());
        let mut executor = model.compile(std::slice::from_ref(&pointwise.log_likelihood))?;
        let (width, dimension) = (outline.width(), model.dimension());
        if width == 0 {
            return Ok(());
        }
        store.add(&outline, per_block(width + dimension), |chain, draws| {
            self.derive(chain, draws, width, |position, values| {
                values.copy_from_slice(executor.run(position));
            })
        })
    }

    /// Adds the draws that [`predict`](Self::predict) makes, but for any that the program names itself.
    /// An outcome that is not a variable of the `data` is named with `_rep`. Returns a note if some fail.
    fn add_replicates(
        &self,
        store: &mut ZarrExport,
        outcomes: &Outcomes,
        data: &BoundData,
    ) -> Result<Option<String>, Error> {
        let (mut outline, mut is_kept) = (DrawTable::default(), Vec::new());
        for outcome in &outcomes.variables {
            let mut variable = replicate_variable(&outcome.layout);
            if !data.contains(&variable.name) {
                variable.name += "_rep";
            }
            let is_new = (self.outline().variables.iter()).all(|it| it.name != variable.name);
            is_kept.extend(std::iter::repeat_n(is_new, variable.width()));
            outline.variables.extend(is_new.then_some(variable));
        }
        let (mut replicator, width) = (outcomes.replicator()?, outcomes.width());
        let mut start = self.generator(Purpose::Prediction);
        let (mut generator, mut failures) = (start.clone(), 0);
        let length = per_block(width + outcomes.model.dimension());
        store.add(&outline, length, |chain, draws| {
            if draws.start == 0 {
                start.jump();
                generator = start.clone();
            }
            let mut piece = self.derive(chain, draws, width, |position, values| {
                failures += usize::from(replicator.draw(position, &mut generator, values).is_err());
            })?;
            let mut is_kept = is_kept.iter();
            piece.columns.retain(|_| is_kept.next() == Some(&true));
            Ok::<_, Error>(piece)
        })?;
        let note =
            || format!("{failures} replicates failed, and hold NaN; `drawmill predict` says why");
        Ok((failures > 0).then(note))
    }

    /// The outcomes, if they can be drawn at the first draw.
    fn drawable(&self, model: &Model) -> Result<Outcomes, Error> {
        let outcomes = outcomes(model)?;
        if self.outline().draws() > 0 {
            outcomes.check_formulas(std::iter::once(&*self.positions_of(0, 0..1)?))?;
        }
        Ok(outcomes)
    }

    /// The `width` columns that `fill` makes from the positions of some draws of a chain.
    fn derive(
        &self,
        chain: usize,
        draws: Range<usize>,
        width: usize,
        mut fill: impl FnMut(&[f64], &mut [f64]),
    ) -> Result<Chain<'static>, Error> {
        let positions: Cow<[f64]> = self.positions_of(chain, draws.clone())?;
        let dimension = positions.len() / draws.len();
        Ok(chain_of(draws.len(), width, |index, values| {
            fill(&positions[index * dimension..][..dimension], values);
        }))
    }
}

/// What was asked for, or else a note that the store has no such `part`. A faulty folder is an error.
fn or_note<T>(
    result: Result<T, Error>,
    part: &str,
    notes: &mut Vec<String>,
) -> Result<Option<T>, Error> {
    match result {
        Err(error) if !error.is_of_folder() => {
            notes.push(format!("no {part} were added to the store: {error}"));
            Ok(None)
        }
        result => result.map(Some),
    }
}
