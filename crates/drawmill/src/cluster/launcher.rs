//! Whether an MPI launcher started this process. Asking MPI itself would take longer than most fits.

use std::env;

/// The variables that hold a process's rank and the number of ranks.
const LAUNCHERS: [[&str; 2]; 3] = [
    // Open MPI's `mpirun`.
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    // MPICH's and Intel's `mpiexec`, and `srun --mpi=pmi2`.
    ["PMI_RANK", "PMI_SIZE"],
    // `srun --mpi=pmix`.
    ["PMIX_RANK", "SLURM_STEP_NUM_TASKS"],
];

/// This process's place among several.
pub(super) struct Launch {
    pub rank: usize,
    pub ranks: usize,
}

impl Launch {
    pub fn detect() -> Option<Self> {
        let number = |name: &str| env::var(name).ok()?.parse().ok();
        let launch = |[rank, ranks]: [&str; 2]| {
            Some(Self {
                rank: number(rank)?,
                ranks: number(ranks)?,
            })
        };
        LAUNCHERS
            .into_iter()
            .find_map(launch)
            .filter(|launch| launch.ranks > 1)
    }
}
