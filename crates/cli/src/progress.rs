//! Progress bars, for a terminal only.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use drawmill::samplers::{Phase, Progress};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::interrupt;

/// The time between repaints, and so also before the first: a quick fit shows no bar at all.
const REPAINT: Duration = Duration::from_millis(125);

/// More bars than this would scroll, so the first chains stand for the rest.
const MAX_BARS: usize = 8;

const WITH_END: &str = "{prefix} {msg:8} [{bar:30}] {pos}/{len}  {elapsed}";
const OPEN_ENDED: &str = "{prefix} {msg:8} {spinner} {pos}  {elapsed}";

/// Where chains leave their progress, for another thread to paint.
pub struct Board {
    chains: Vec<Slot>,
    warmup: Option<usize>,
    draws: usize,
}

/// Aligned so that two chains never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    iteration: AtomicUsize,
    is_sampling: AtomicBool,
}

impl Board {
    /// `warmup` and `draws` are the planned lengths. A chain may go on past `draws`.
    pub fn new(chains: usize, warmup: Option<usize>, draws: usize) -> Self {
        Self {
            chains: (0..chains.min(MAX_BARS)).map(|_| Slot::default()).collect(),
            warmup,
            draws,
        }
    }

    /// Cheap enough to call after every transition.
    pub fn record(&self, progress: Progress) {
        if let Some(slot) = self.chains.get(progress.chain) {
            slot.iteration.store(progress.iteration, Relaxed);
            (slot.is_sampling).store(progress.phase == Phase::Sampling, Relaxed);
        }
    }

    /// Paints the bars while `work` runs, and clears them after it or at Ctrl-C.
    pub fn show_during<T>(&self, work: impl FnOnce() -> T) -> T {
        if !io::stderr().is_terminal() {
            return work();
        }
        thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                let mut bars = None;
                while ended.recv_timeout(REPAINT) == Err(RecvTimeoutError::Timeout)
                    && !interrupt::has_happened()
                {
                    self.paint(bars.get_or_insert_with(|| self.bars()));
                }
                (bars.iter().flatten()).for_each(ProgressBar::finish_and_clear);
            });
            work()
        })
    }

    /// A bar for each chain, and then a blank line for the cursor to rest on.
    fn bars(&self) -> Vec<ProgressBar> {
        let all = MultiProgress::new();
        let bar = |chain| all.add(ProgressBar::no_length().with_prefix(format!("chain {chain}")));
        let mut bars: Vec<ProgressBar> = (1..=self.chains.len()).map(bar).collect();
        let blank = all.add(ProgressBar::no_length().with_style(style(" ")));
        blank.tick();
        bars.push(blank);
        bars
    }

    fn paint(&self, bars: &[ProgressBar]) {
        for (slot, bar) in self.chains.iter().zip(bars) {
            let iteration = slot.iteration.load(Relaxed);
            let (phase, planned) = match slot.is_sampling.load(Relaxed) {
                true => ("sampling", Some(self.draws)),
                false => ("warm-up", self.warmup),
            };
            let planned = planned.filter(|&planned| iteration <= planned);
            bar.set_style(style(planned.map_or(OPEN_ENDED, |_| WITH_END)));
            bar.set_message(phase);
            bar.update(|state| {
                state.set_len(planned.unwrap_or(iteration) as u64);
                state.set_pos(iteration as u64);
            });
        }
        // Painting leaves the cursor at the right edge, where the echo of Ctrl-C would wrap to a new
        // line. The bars would then be cleared from one line too low.
        _ = write!(io::stderr(), "\r");
    }
}

/// A bar for a known number of jobs. It clears itself when it is dropped.
pub struct Counter(ProgressBar);

impl Counter {
    pub fn new(jobs: &'static str, count: usize) -> Self {
        let style = style("{prefix} [{bar:30}] {pos}/{len}  {elapsed}, {eta} left");
        Self(
            ProgressBar::new(count as u64)
                .with_style(style)
                .with_prefix(jobs),
        )
    }

    pub fn advance(&self) {
        self.0.inc(1);
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

fn style(template: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    style.progress_chars("=> ")
}
