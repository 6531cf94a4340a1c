//! The choice of steps, for any method (Hairer, Nørsett and Wanner 1993, section II.4).

use super::dormand_prince::DormandPrince;
use super::radau::Radau;
use super::system::System;

/// A step aims at this share of the length that would just pass, since a rejection wastes a step.
const SAFETY: f64 = 0.9;
/// An error estimate says little about steps of a very different length.
const MAX_SHRINK: f64 = 0.2;
const MAX_GROWTH: f64 = 8.0;
/// The first step changes the state by about this share.
const FIRST_CHANGE: f64 = 0.01;
/// The first step is at least this share of the time to the first output.
const FIRST_SHARE: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Control {
    pub stiff: bool,
    pub tolerances: Tolerances,
    pub max_steps: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Tolerances {
    pub relative: f64,
    pub absolute: f64,
}

impl Tolerances {
    /// The largest of `errors`, each as a share of what is allowed in a step from `before` to `after`.
    /// It is NaN if anything is not finite.
    pub fn measure(self, errors: &[f64], before: &[f64], after: &[f64]) -> f64 {
        let (mut worst, mut finite) = (0.0, true);
        for ((error, before), after) in errors.iter().zip(before).zip(after) {
            let (before, after) = (before.abs(), after.abs());
            let size = if before > after { before } else { after };
            let share = error.abs() / (self.absolute + self.relative * size);
            finite &= share + size < f64::INFINITY;
            worst = if share > worst { share } else { worst };
        }
        if finite { worst } else { f64::NAN }
    }
}

/// A step from `time` to `time + len`.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub time: f64,
    pub len: f64,
}

pub(super) trait Method: Send {
    /// About how many times as long a step with this `error` should have been, to have an error of one.
    fn fitting_ratio(&self, error: f64) -> f64;

    /// Whether it can give the state inside a step to full accuracy. If not, steps end at each time.
    fn interpolates(&self) -> bool;

    /// Forgets earlier steps, and returns the slope at the start.
    fn start(&mut self, system: &mut System, time: f64, state: &[f64]) -> &[f64];

    /// Tries a step. If the error that it returns is at most one, it has moved `state` to the end.
    fn attempt(&mut self, system: &mut System, step: Step, state: &mut [f64]) -> f64;

    /// Changes the state at the end of the last step into that after a `share` of it. Only a method
    /// that interpolates is asked to.
    fn rewind(&self, _share: f64, _state: &mut [f64]) {}
}

/// A solver and all its memory.
pub(super) struct Integrator {
    pub system: System,
    /// The extended state, which the caller sets before each run.
    pub state: Vec<f64>,
    /// The steps that the last run tried.
    pub steps: usize,
    method: Box<dyn Method>,
    control: Control,
    reported: Vec<f64>,
}

impl Integrator {
    pub fn new(system: System, extended_len: usize, control: Control) -> Self {
        let method: Box<dyn Method> = match control.stiff {
            true => Box::new(Radau::new(system.size(), extended_len, control.tolerances)),
            false => Box::new(DormandPrince::new(extended_len, control.tolerances)),
        };
        Self {
            system,
            state: vec![0.0; extended_len],
            steps: 0,
            method,
            control,
            reported: vec![0.0; extended_len],
        }
    }

    /// Integrates from `start`, and calls `report` with each time's index and extended state. It takes
    /// no more steps than its `allowance`.
    pub fn run(
        &mut self,
        start: f64,
        times: &[f64],
        allowance: usize,
        mut report: impl FnMut(usize, &[f64]),
    ) -> Result<(), &'static str> {
        self.steps = 0;
        if !(start <= times[0] && times.is_sorted()) {
            return Err("the times must not decrease or come before the initial time");
        }
        let end = times[times.len() - 1];
        let first_output = times.iter().find(|&&time| time > start).unwrap_or(&end);
        let mut progress = Progress {
            time: start,
            last: 0.0,
            next: self.first_step(start, first_output - start)?,
            growth: MAX_GROWTH,
        };
        for (index, &target) in times.iter().enumerate() {
            let mut attempts = 0;
            while progress.time < target {
                attempts += 1;
                if attempts > self.control.max_steps {
                    return Err(match self.control.stiff {
                        true => {
                            "it reached its limit of steps; raise that or loosen the tolerances"
                        }
                        false => {
                            "it reached its limit of steps; raise that, or use the stiff solver"
                        }
                    });
                }
                if self.steps == allowance {
                    return Err(
                        "it reached the limit on all steps of one solution; check the times",
                    );
                }
                self.steps += 1;
                self.advance(
                    &mut progress,
                    if self.method.interpolates() {
                        end
                    } else {
                        target
                    },
                )?;
            }
            self.reported.copy_from_slice(&self.state);
            if target < progress.time {
                self.method.rewind(
                    1.0 - (progress.time - target) / progress.last,
                    &mut self.reported,
                );
            }
            report(index, &self.reported);
        }
        Ok(())
    }

    fn first_step(&mut self, time: f64, span: f64) -> Result<f64, &'static str> {
        let (tolerances, size) = (self.control.tolerances, self.system.size());
        let slope = self.method.start(&mut self.system, time, &self.state);
        if !slope
            .iter()
            .chain(&self.state)
            .all(|entry| entry.is_finite())
        {
            return Err(
                "the state, the right-hand side or its derivative is not finite at the start",
            );
        }
        let state = &self.state[..size];
        let natural =
            tolerances.measure(state, state, state) / tolerances.measure(slope, state, state);
        let resolution = 16.0 * f64::EPSILON * time.abs();
        Ok((FIRST_CHANGE * natural)
            .max(FIRST_SHARE * span)
            .min(span)
            .max(resolution))
    }

    /// Tries one step that does not pass `stop`, and chooses the next.
    fn advance(&mut self, progress: &mut Progress, stop: f64) -> Result<(), &'static str> {
        let arrival = stop.min(progress.time + progress.next);
        let step = Step {
            time: progress.time,
            len: arrival - progress.time,
        };
        if !(step.len > 0.0) {
            return Err(
                "its steps shrank to nothing, so the solution may be infinite or undefined",
            );
        }
        let error = self.method.attempt(&mut self.system, step, &mut self.state);
        // `max` takes a NaN error to the hardest shrinking.
        let factor = (SAFETY * self.method.fitting_ratio(error)).max(MAX_SHRINK);
        if error <= 1.0 {
            // A step that was cut short to meet a time is no reason for short steps afterwards.
            let floor = if arrival == stop && factor >= 1.0 {
                progress.next
            } else {
                0.0
            };
            let next = (step.len * factor.min(progress.growth)).max(floor);
            *progress = Progress {
                time: arrival,
                last: step.len,
                next,
                growth: MAX_GROWTH,
            };
        } else {
            (progress.next, progress.growth) = (step.len.min(progress.next) * factor, 1.0);
        }
        Ok(())
    }
}

struct Progress {
    time: f64,
    /// The lengths of the last step taken and of the next to try.
    last: f64,
    next: f64,
    /// The most that the step after the next may grow by.
    growth: f64,
}
