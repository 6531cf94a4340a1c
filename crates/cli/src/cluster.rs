//! Under `mpirun`, rank 0 runs the command and the other ranks only sum rows for it.

use std::process::ExitCode;
use std::sync::OnceLock;

use drawmill::Cluster;

use crate::interrupt;
use crate::outcome::{self, note};

static THREADS: OnceLock<usize> = OnceLock::new();

/// Runs `command` in one of the processes that were launched together.
///
/// The others end with success, so that the launcher reports this one's exit code.
pub fn lead(command: impl FnOnce() -> ExitCode) -> ExitCode {
    if Cluster::will_serve() {
        interrupt::install();
        interrupt::defer();
    }
    let cluster = match Cluster::join() {
        Ok(Some(cluster)) if cluster.ranks() > 1 => cluster,
        Ok(Some(_)) => return command(),
        Ok(None) => return ExitCode::SUCCESS,
        Err(error) => return outcome::finish(Err(error.into()), outcome::is_json_wanted()),
    };
    THREADS.get_or_init(|| cluster.threads());
    let code = command();
    let has_result = code == ExitCode::SUCCESS || code == outcome::UNTRUSTWORTHY.into();
    if cluster.reductions() == 0 && has_result {
        note("rank 0 did all the work, because no sum over rows could be shared with the others");
    }
    code
}

/// The threads to use unless `--threads` is given, where 0 leaves the choice to rayon.
pub fn default_threads() -> usize {
    THREADS.get().copied().unwrap_or(0)
}
