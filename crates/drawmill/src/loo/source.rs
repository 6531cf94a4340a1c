//! Where the log likelihood of each observation at each draw comes from, a block of observations at a time.

use std::ops::Range;

use drawmill_formats::Block;
use drawmill_model::{Model, Pointwise};
use rayon::prelude::*;

use crate::{Error, Posterior};

/// The name under which a Stan program gives its own log likelihoods.
pub(crate) const LOG_LIK: &str = "log_lik";

/// The log likelihoods that are held at once: 32 MB, which repays compiling a program for them.
const BLOCK_VALUES: usize = 1 << 22;
/// The draws that one task evaluates. Their values for an observation fill some cache lines.
const TILE_DRAWS: usize = 64;
/// Two ways to one log likelihood differ by less than this share of it.
const ROUNDING: f64 = 1e-8;

/// The observations of a posterior.
pub(super) struct Source<'a> {
    pub names: Vec<String>,
    /// The observed values, if they are known.
    pub values: Option<Vec<f64>>,
    pub chains: usize,
    /// The draws in all chains together.
    pub draws: usize,
    origin: Origin<'a>,
}

enum Origin<'a> {
    /// The columns of `log_lik`, from the first.
    Columns(&'a Posterior, usize),
    /// The model, with each draw's free coordinates.
    Model(&'a Model, Pointwise, Vec<&'a [f64]>),
}

/// Gives the log likelihood of one observation at every draw, the chains end to end.
pub(super) type Column<'a> = dyn Fn(usize) -> Vec<f64> + Sync + 'a;

impl<'a> Source<'a> {
    /// The program's `log_lik` if it has an entry for each observation, and else the model's terms.
    pub fn new(posterior: &'a Posterior) -> Result<Self, Error> {
        let table = posterior.outline();
        let Some((first, variable)) = table.layout().find(|(_, variable)| {
            variable.name == LOG_LIK && variable.block != Block::Parameter && variable.width() > 1
        }) else {
            return Self::of_model(posterior);
        };
        let own = Self {
            names: table.labelled_names(variable).collect(),
            values: None,
            chains: table.chains.len(),
            draws: table.chains.len() * table.draws(),
            origin: Origin::Columns(posterior, first),
        };
        // Where the model says the same, it also knows what the observations are.
        Ok(match Self::of_model(posterior) {
            Ok(derived) if derived.starts_as(posterior, first, own.names.len()) => Self {
                origin: own.origin,
                ..derived
            },
            _ => own,
        })
    }

    pub fn of_model(posterior: &'a Posterior) -> Result<Self, Error> {
        let (model, chains) = (posterior.model()?, posterior.positions()?);
        let (pointwise, dimension) = (model.pointwise()?, model.dimension());
        let length = posterior.outline().draws();
        let positions: Vec<&[f64]> = (chains.iter())
            .flat_map(|chain| (0..length).map(|draw| &chain[draw * dimension..][..dimension]))
            .collect();
        let values = pointwise.variables.iter().map(|it| it.values.as_deref());
        Ok(Self {
            names: pointwise.names().map(str::to_owned).collect(),
            values: values.collect::<Option<Vec<_>>>().map(|all| all.concat()),
            chains: chains.len(),
            draws: positions.len(),
            origin: Origin::Model(model, pointwise, positions),
        })
    }

    pub fn is_log_lik(&self) -> bool {
        matches!(self.origin, Origin::Columns(..))
    }

    /// Whether the first draw's log likelihoods are the `count` columns from `first`.
    fn starts_as(&self, posterior: &Posterior, first: usize, count: usize) -> bool {
        let Origin::Model(model, pointwise, positions) = &self.origin else {
            return false;
        };
        let executor = model.compile(std::slice::from_ref(&pointwise.log_likelihood));
        let (Ok(mut executor), Some(position)) = (executor, positions.first()) else {
            return false;
        };
        let stated = (first..first + count).map(|column| {
            posterior
                .chains_at(column)
                .map_or(f64::NAN, |chains| chains[0][0])
        });
        let agrees =
            |(own, stated): (&f64, f64)| (own - stated).abs() <= ROUNDING * own.abs().max(1.0);
        self.names.len() == count && executor.run(position).iter().zip(stated).all(agrees)
    }

    /// Calls `visit` for each block of observations in turn, with the way to their log likelihoods.
    pub fn for_each_block(
        &self,
        mut visit: impl FnMut(Range<usize>, &Column) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (count, width) = (self.names.len(), (BLOCK_VALUES / self.draws.max(1)).max(1));
        let mut tiles = Vec::new();
        for start in (0..count).step_by(width) {
            let block = start..count.min(start + width);
            match &self.origin {
                Origin::Columns(posterior, first) => {
                    let columns = block
                        .clone()
                        .map(|index| posterior.chains_at(first + index));
                    let columns = columns.collect::<Result<Vec<_>, _>>()?;
                    visit(block, &|index| columns[index - start].concat())?;
                }
                Origin::Model(model, pointwise, positions) => {
                    evaluate(model, pointwise, positions, block.clone(), &mut tiles)?;
                    visit(block.clone(), &|index| {
                        let mut column =
                            Vec::with_capacity(self.draws.next_multiple_of(TILE_DRAWS));
                        for tile in tiles.chunks(block.len()) {
                            column.extend(&tile[index - start]);
                        }
                        column.truncate(self.draws);
                        column
                    })?;
                }
            }
        }
        Ok(())
    }
}

/// Fills `tiles` with, for each run of draws and then each observation of `block`, its log likelihoods.
fn evaluate(
    model: &Model,
    pointwise: &Pointwise,
    positions: &[&[f64]],
    block: Range<usize>,
    tiles: &mut Vec<[f64; TILE_DRAWS]>,
) -> Result<(), Error> {
    let executor = std::sync::Mutex::new(model.compile(&[pointwise.rows(block.clone())])?);
    let own_executor = || executor.lock().expect("a clone does not panic").clone();
    tiles.resize(
        block.len() * positions.len().div_ceil(TILE_DRAWS),
        [0.0; TILE_DRAWS],
    );
    let tasks = tiles
        .par_chunks_mut(block.len())
        .zip(positions.par_chunks(TILE_DRAWS));
    tasks.for_each_init(own_executor, |executor, (tile, positions)| {
        for (draw, position) in positions.iter().enumerate() {
            for (values, &value) in tile.iter_mut().zip(executor.run(position)) {
                values[draw] = value;
            }
        }
    });
    Ok(())
}
