//! One run on several processes or machines, through MPI.

mod launcher;
#[cfg(feature = "mpi")]
mod world;

use std::fmt;
use std::marker::PhantomData;

use drawmill_model::cluster::Leader;

use crate::Error;
use launcher::Launch;

/// The processes that `mpirun` or `srun` started. While it lives, they share the rows of every large
/// model that this process evaluates, and the draws are those of one process alone.
///
/// Only the first process, rank 0, goes past [`join`](Self::join). It alone reads, decides and writes.
///
/// ```
/// use drawmill::prelude::*;
///
/// let Some(cluster) = drawmill::Cluster::join()? else {
///     return Ok(());
/// };
/// let model = Model::build(|m| {
///     let theta = m.param("theta", Beta::new(1, 1));
///     m.observe("girls", Binomial::new(980, theta), 437);
/// })?;
/// let fit = drawmill::sample(&model).threads(cluster.threads()).run()?;
/// println!("{}", fit.summary());
/// # Ok::<(), drawmill::Error>(())
/// ```
#[must_use = "the other processes leave when this is dropped"]
pub struct Cluster {
    /// Dropped first, to dismiss the servers before MPI ends.
    leader: Option<Leader>,
    #[cfg(feature = "mpi")]
    _session: Option<world::Session>,
    ranks: usize,
    threads: Option<usize>,
    /// MPI must end on the thread that began it.
    _pinned: PhantomData<*const ()>,
}

impl Cluster {
    /// Joins the processes that were launched with this one. Call it once, at the start of `main`.
    ///
    /// Rank 0 gets the cluster. Every other rank computes sums for it until that is dropped, then
    /// gets `None`, and should exit with success. A process that no launcher started is a cluster of
    /// one, at no cost.
    ///
    /// # Errors
    ///
    /// On rank 0 alone: there are several processes but the `mpi` feature is off, they differ in
    /// their executable or their arguments, or MPI cannot be used.
    pub fn join() -> Result<Option<Self>, Error> {
        match Launch::detect() {
            None => Ok(Some(Self::alone())),
            #[cfg(feature = "mpi")]
            Some(_) => world::join(),
            #[cfg(not(feature = "mpi"))]
            Some(Launch { rank: 0, ranks }) => Err(Error::Cluster(format!(
                "this is one of {ranks} MPI processes, but it was built without MPI, and each would \
                 do the same work; build it with `--features mpi`, or {INDEPENDENT}"
            ))),
            #[cfg(not(feature = "mpi"))]
            Some(_) => Ok(None),
        }
    }

    /// Whether this process is a rank other than 0. Such a rank should outlast a signal to stop, so
    /// that rank 0 can finish its step and save.
    pub fn will_serve() -> bool {
        Launch::detect().is_some_and(|launch| launch.rank > 0)
    }

    /// The number of processes.
    pub fn ranks(&self) -> usize {
        self.ranks
    }

    /// The cores that this process may use, over the number of ranks that may use the same ones.
    /// Every rank works with as many threads as rank 0 does.
    pub fn threads(&self) -> usize {
        self.threads.unwrap_or_else(cores)
    }

    /// How many sums the other ranks have taken part in: none if the models had too few rows.
    pub fn reductions(&self) -> u64 {
        self.leader.as_ref().map_or(0, Leader::reductions)
    }

    fn alone() -> Self {
        Self {
            leader: None,
            #[cfg(feature = "mpi")]
            _session: None,
            ranks: 1,
            threads: None,
            _pinned: PhantomData,
        }
    }
}

/// The way out for processes that were meant to have nothing to do with each other.
const INDEPENDENT: &str = "start independent runs as a job array or with `srun --mpi=none`";

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl fmt::Debug for Cluster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Cluster of {} ranks", self.ranks)
    }
}
