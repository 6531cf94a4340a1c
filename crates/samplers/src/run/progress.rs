//! Watching and cancelling a run.

use std::ops::ControlFlow;

/// The part of a run that a chain is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Finding a start and tuning.
    Warmup,
    /// Making draws to keep.
    Sampling,
}

/// How far one chain has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The chain, from 0.
    pub chain: usize,
    /// Its phase.
    pub phase: Phase,
    /// The transitions that it has made in that phase, over all calls; 0 while it finds its start.
    pub iteration: usize,
}

/// Hears from each chain after each transition, on the chain's thread, so it should be quick.
///
/// `()` is an observer that does nothing, and a closure is one too.
pub trait Observer: Sync {
    /// Returns `Break` to cancel the call that is under way.
    fn observe(&self, progress: Progress) -> ControlFlow<()>;
}

impl Observer for () {
    fn observe(&self, _: Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl<F: Fn(Progress) -> ControlFlow<()> + Sync> Observer for F {
    fn observe(&self, progress: Progress) -> ControlFlow<()> {
        self(progress)
    }
}

/// How a call ended. A cancelled run can be continued, with the bits of an unbroken one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// All that was asked for is done.
    Complete,
    /// The observer asked to stop.
    Cancelled,
}
