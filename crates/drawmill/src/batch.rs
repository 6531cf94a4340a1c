//! Many data sets through one model.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use drawmill_model::{Generator, Model, ModelDensity};
use drawmill_samplers::panic_message;
use rand::{RngExt, SeedableRng};

use crate::{Error, Fit, Sampling, sample};

/// Prepares to fit the `model` of each of `data_sets`. Chain any settings, then call
/// [`run`](Batch::run).
///
/// A data set is whatever `model` takes: numbers, a [`Data`](crate::Data), or the path of a file.
///
/// ```
/// use drawmill::prelude::*;
///
/// let girls = [437, 512, 2000];
/// let results = drawmill::sample_each(girls, |girls| {
///     Model::build(|m| {
///         let theta = m.param("theta", Beta::new(1, 1));
///         m.observe("girls", Binomial::new(980, theta), girls);
///     })
/// })
/// .seed(1)
/// .run(|fit| fit.probability(|draw| draw["theta"] < 0.5));
///
/// assert!(results[0].as_ref().is_ok_and(|below| below.estimate > 0.99));
/// assert!(results[2].is_err());
/// ```
pub fn sample_each<'a, D, E: Into<Error>>(
    data_sets: impl IntoIterator<Item = D, IntoIter: Send + 'a>,
    model: impl Fn(D) -> Result<Model, E> + Sync + 'a,
) -> Batch<'a, D> {
    Batch {
        data_sets: Box::new(data_sets.into_iter()),
        model: Box::new(move |data| model(data).map_err(Into::into)),
        settings: Box::new(|sampling| sampling),
        seed: None,
    }
}

type Adjust<'a> = dyn Fn(Sampling<'a, ModelDensity>) -> Sampling<'a, ModelDensity> + Sync + 'a;

/// Fits that have not begun.
#[must_use = "nothing is sampled until `run` is called"]
pub struct Batch<'a, D> {
    data_sets: Box<dyn Iterator<Item = D> + Send + 'a>,
    model: Box<dyn Fn(D) -> Result<Model, Error> + Sync + 'a>,
    settings: Box<Adjust<'a>>,
    seed: Option<u64>,
}

impl<'a, D> Batch<'a, D> {
    /// Makes all the fits repeatable, on any number of threads. By default a seed is drawn.
    ///
    /// Each fit's own seed is the next random number from this one, and repeats that fit alone.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Changes the settings of every fit, as in `|sampling| sampling.chains(2)`, but for its seed.
    pub fn settings(
        mut self,
        settings: impl Fn(Sampling<'a, ModelDensity>) -> Sampling<'a, ModelDensity> + Sync + 'a,
    ) -> Self {
        self.settings = Box::new(settings);
        self
    }

    /// Fits on the current rayon pool, and gives what `keep` makes of each fit, in the order of the
    /// data sets. `Ok` keeps the fits whole.
    ///
    /// A thread takes the next data set when it has finished the last, so nothing but the results
    /// accumulates. An error or a panic is the result of its data set, and the others go on. Draws
    /// that cannot be trusted are no error: see [`Fit::passed`].
    pub fn run<T: Send>(
        self,
        keep: impl Fn(Fit) -> Result<T, Error> + Sync,
    ) -> Vec<Result<T, Error>> {
        let (model, settings) = (&self.model, &self.settings);
        let generator = Generator::seed_from_u64(self.seed.unwrap_or_else(rand::random));
        each_with_seed(self.data_sets, generator, |data, seed| {
            let fit = || keep(settings(sample(&model(data)?)).seed(seed).run()?);
            catch_unwind(AssertUnwindSafe(fit))
                .unwrap_or_else(|panic| Err(Error::Panicked(panic_message(&*panic).into())))
        })
    }
}

/// The results of `work` on all `items`, in order, each with the next number from `generator`.
///
/// Each thread runs one loop. With a job for each item, a thread that waits for its chains would
/// start another fit meanwhile, and then another.
pub(crate) fn each_with_seed<D, T: Send>(
    items: impl Iterator<Item = D> + Send,
    generator: Generator,
    work: impl Fn(D, u64) -> T + Sync,
) -> Vec<T> {
    let queue = Mutex::new(items.zip(generator.random_iter()).enumerate().fuse());
    let by_thread = rayon::broadcast(|_| {
        let taken = std::iter::from_fn(|| queue.lock().ok()?.next());
        let results = taken.map(|(index, (item, seed))| (index, work(item, seed)));
        results.collect::<Vec<_>>()
    });
    let mut results: Vec<_> = by_thread.into_iter().flatten().collect();
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
