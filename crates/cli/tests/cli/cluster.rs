//! A binary without MPI, in the environment that a launcher would give it. `.ci/cluster.py` tests
//! one with MPI, on real ranks.
#![cfg(not(feature = "mpi"))]

use crate::support::{Desk, Outcome};

const LAUNCHERS: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["PMIX_RANK", "SLURM_STEP_NUM_TASKS"],
];

fn launched(desk: &Desk, names: [&str; 2], values: [&str; 2]) -> Outcome {
    desk.write(
        "one.stan",
        "parameters { real x; } model { x ~ normal(0, 1); }",
    );
    let mut command = desk.command("sample one.stan --seed 1 --output run");
    command
        .envs(names.into_iter().zip(values))
        .output()
        .unwrap()
        .into()
}

#[test]
fn one_rank_says_that_mpi_is_missing_and_none_samples() {
    let desk = Desk::new();
    for names in LAUNCHERS {
        launched(&desk, names, ["0", "8"]).refuses(&["one of 8 MPI processes", "--features mpi"]);
        let other = launched(&desk, names, ["5", "8"]).exits(0);
        assert_eq!(other.stdout + &other.stderr, "");
    }
    assert!(!desk.path("run").exists());
}

#[test]
fn a_launch_of_one_process_needs_no_mpi() {
    let desk = Desk::new();
    launched(&desk, LAUNCHERS[0], ["0", "1"]).exits(0);
    assert!(desk.path("run/run.json").exists());
}
