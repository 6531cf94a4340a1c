//! Sharing chains among threads. Nothing here affects a draw.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::{Chain, Worker};
use crate::{Error, Observer, Outcome, Phase, Progress};

/// Operations that repay waking another thread, which takes tens of microseconds.
const WORTH_SHARING: f64 = 400_000.0;

/// Operations in a chain's turn: enough to hide the move of its buffers to another core.
const TURN_COST: f64 = 200_000.0;

/// Transitions in a turn: the fewest, the number when their cost is unknown, and the most.
const TURN_LENGTHS: [usize; 3] = [4, 32, 256];

/// After a turn this long, a chain reads the clock at every transition, which then costs nothing.
const SLOW_TURN: Duration = Duration::from_millis(1);

/// When the chains are to pause, and what happened the last time that they were handed out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Alarm {
    pub deadline: Option<Instant>,
    pub has_rung: bool,
    /// The chain that was next in line, which goes first so that pauses starve none.
    next: usize,
}

/// How some work on all chains is handed out.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub parallel: bool,
    turn_length: usize,
}

impl Plan {
    /// For `transitions` in all. Work of unknown cost is shared, which at worst wastes little.
    pub fn new(chains: usize, transitions: usize, cost_of_each: Option<f64>) -> Self {
        let [fewest, usual, most] = TURN_LENGTHS;
        Self {
            parallel: chains > 1
                && cost_of_each.is_none_or(|cost| cost * transitions as f64 >= WORTH_SHARING),
            turn_length: cost_of_each.map_or(usual, |cost| {
                ((TURN_COST / cost) as usize).clamp(fewest, most)
            }),
        }
    }
}

/// One chain's spell on a thread.
pub(crate) struct Turn<'a> {
    pub chain: usize,
    /// The most transitions to make before giving way.
    pub length: usize,
    observer: &'a dyn Observer,
    stopped: &'a AtomicBool,
    /// When to end the turn early.
    deadline: Option<Instant>,
}

impl Turn<'_> {
    /// Tells the observer how far the chain is, and returns whether it may go on.
    #[inline]
    pub fn report(&self, phase: Phase, iteration: usize) -> bool {
        let progress = Progress {
            chain: self.chain,
            phase,
            iteration,
        };
        if self.observer.observe(progress).is_break() {
            self.stopped.store(true, Ordering::Relaxed);
        }
        // A start that is left is begun again, so only a cancellation may break into one.
        let is_late = iteration > 0 && self.deadline.is_some_and(|end| Instant::now() >= end);
        !is_late && !self.stopped.load(Ordering::Relaxed)
    }
}

/// Takes one turn of a chain, and returns whether the chain is finished.
pub(super) type Task<'t> =
    dyn Fn(&mut Chain, &mut Worker, &Turn) -> Result<bool, Error> + Sync + 't;

/// Gives the chains turns in rotation until all are finished, or the `alarm` rings.
///
/// Short turns keep the chains level, so that threads finish together and a cancelled run has
/// draws from every chain. Of several errors, that of the first chain is returned.
pub(super) fn rotate(
    chains: &mut [Chain],
    workers: &mut [Worker],
    (plan, alarm): (Plan, &mut Alarm),
    observer: &dyn Observer,
    task: &Task,
) -> Result<Outcome, Error> {
    let threads = match plan.parallel {
        true => rayon::current_num_threads().min(chains.len()),
        false => 1,
    };
    let mut errors = vec![None; chains.len()];
    let lanes = chains.iter_mut().zip(workers).zip(&mut errors).enumerate();
    let mut lanes: VecDeque<_> = lanes.collect();
    lanes.rotate_left(alarm.next);
    let queue = Mutex::new(lanes);
    let (stopped, paused) = (AtomicBool::new(false), AtomicBool::new(false));
    let deadline = alarm.deadline;
    let serve = || {
        let mut unfinished = None;
        while !stopped.load(Ordering::Relaxed) && !paused.load(Ordering::Relaxed) {
            let mut waiting = queue.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.extend(unfinished.take());
            let Some((index, ((chain, worker), error))) = waiting.pop_front() else {
                return;
            };
            drop(waiting);
            let turn = Turn {
                chain: index,
                length: plan.turn_length,
                observer,
                stopped: &stopped,
                deadline: deadline.filter(|_| worker.is_slow),
            };
            let began = deadline.map(|_| Instant::now());
            let result = worker.guard(index, |worker| task(chain, worker, &turn));
            // A turn in which nothing was done pauses nothing, so that every call gets further.
            if worker.report_to(chain, result.is_err())
                && let Some((began, deadline)) = began.zip(deadline)
            {
                let now = Instant::now();
                worker.is_slow = now - began >= SLOW_TURN;
                if now >= deadline {
                    paused.store(true, Ordering::Relaxed);
                }
            }
            match result {
                Ok(true) => {}
                Ok(false) => unfinished = Some((index, ((chain, worker), error))),
                Err(failure) => {
                    // Other errors wait for the rest, so that the same one is reported every time.
                    let urgent = matches!(failure, Error::Panicked { .. });
                    stopped.fetch_or(urgent, Ordering::Relaxed);
                    *error = Some(failure);
                }
            }
        }
    };
    if threads == 1 {
        serve();
    } else {
        // The calling thread takes turns too, since waking another costs as much as many draws.
        rayon::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| serve()));
            serve();
        });
    }
    let waiting = queue.into_inner().unwrap_or_else(PoisonError::into_inner);
    alarm.next = waiting.front().map_or(0, |(index, _)| *index);
    drop(waiting);
    let (stopped, paused) = (stopped.into_inner(), paused.into_inner());
    alarm.has_rung = paused && !stopped;
    match errors.into_iter().flatten().next() {
        Some(error) => Err(error),
        None if stopped || paused => Ok(Outcome::Cancelled),
        None => Ok(Outcome::Complete),
    }
}
