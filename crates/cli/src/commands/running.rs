//! What `sample` and `resume` share: the options that leave the draws as they are, and watching a run.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, value_parser};
use drawmill::model::ModelDensity;
use drawmill::{Fit, Sampling, SavedFit};

use crate::arguments::count;
use crate::interrupt;
use crate::outcome::{Failure, note};
use crate::progress::Board;

/// The length that the progress bars expect unless the run's is fixed.
const USUAL_DRAWS: usize = 1000;

/// More threads than this is surely a mistake, and each takes memory for its stack.
const MAX_THREADS: i64 = 1024;

#[derive(Debug, Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    /// Keep exactly N draws a chain [a new run's default: 1000, and more while R-hat or ESS falls short]
    #[arg(long, value_name = "N", value_parser = count)]
    draws: Option<NonZeroUsize>,
    /// Draw until every parameter has this effective sample size
    #[arg(long, value_name = "N", value_parser = count, conflicts_with = "draws")]
    target_ess: Option<NonZeroUsize>,
    /// The number of threads, which never changes the draws [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
    /// Write only these variables as CSV; the rest are still diagnosed, summarised and exported
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    variables: Option<Vec<String>>,
    /// The time between checkpoints, which never changes the draws [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    checkpoint_every: Option<Duration>,
}

impl Running {
    /// The threads start while the program is read, and serve the saving as well as the chains.
    pub fn start_threads(&self) -> Result<(), Failure> {
        let threads = self
            .threads
            .map_or_else(crate::cluster::default_threads, usize::from);
        Ok(rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .use_current_thread()
            .build_global()?)
    }

    /// Whether a run that has ended would be made longer, or written again.
    pub fn changes_a_run(&self) -> bool {
        self.draws.is_some() || self.target_ess.is_some() || self.variables.is_some()
    }

    /// Runs with progress bars until the end or a signal. `folder` is where `sampling` saves.
    pub fn run(&self, sampling: Sampling<ModelDensity>, folder: &Path) -> Result<Fit, Failure> {
        let sampling = self.apply(sampling);
        let (settings, draws) = (sampling.settings(), sampling.planned_draws());
        let board = Board::new(
            settings.chains,
            settings.warmup,
            draws.unwrap_or(USUAL_DRAWS),
        );
        let board = Arc::new(board);
        let shared = board.clone();
        let sampling = sampling.on_progress(move |progress| {
            shared.record(progress);
            match interrupt::has_happened() {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        let result = board.show_during(|| sampling.run());
        let is_unfinished = match &result {
            Ok(fit) => !fit.is_complete(),
            Err(error) => !error.is_bad_input() && SavedFit::is_run(folder),
        };
        if is_unfinished {
            note(format_args!(
                "to go on with this run: drawmill resume {}",
                quoted(folder)
            ));
        }
        Ok(result?)
    }

    fn apply<'a>(&self, mut sampling: Sampling<'a, ModelDensity>) -> Sampling<'a, ModelDensity> {
        if let Some(draws) = self.draws {
            sampling = sampling.draws(draws.get());
        }
        if let Some(ess) = self.target_ess {
            sampling = sampling.target_ess(ess.get() as f64);
        }
        if let Some(names) = &self.variables {
            sampling = sampling.csv_variables(names.iter().map(|name| name.trim()));
        }
        if let Some(interval) = self.checkpoint_every {
            sampling = sampling.checkpoint_every(interval);
        }
        sampling
    }
}

/// The path as one word of a shell's command.
fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    match text
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c))
    {
        true => text,
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok();
    (seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .ok_or("expected a number of seconds, such as 60 or 0.5")
}
