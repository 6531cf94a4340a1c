//! The order of the tasks.
//!
//! Time is counted in stages. A stage first runs its tasks that work whole, such as scalar
//! arithmetic, and then one block of tiled tasks for each length of column. What a block computes
//! can be read row by row within that block, and whole from the next stage on.

use super::task::{Action, Task};

/// Tasks with the same slot run as one block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    stage: u32,
    /// Zero for the tasks that work whole.
    rows: u32,
}

pub(super) struct Order {
    /// Each task's slot.
    pub slots: Vec<Slot>,
    /// The tasks in the order that they run.
    pub sequence: Vec<usize>,
}

pub(super) fn order(tasks: &[Task<'_>]) -> Order {
    let mut stages = earliest(tasks);
    postpone_rows(tasks, &mut stages);
    let slot = |(task, stage): (&Task<'_>, u32)| Slot {
        stage,
        rows: task.rows as u32,
    };
    let slots: Vec<Slot> = tasks.iter().zip(stages).map(slot).collect();
    let mut sequence: Vec<usize> = (0..tasks.len()).collect();
    sequence.retain(|&task| !matches!(tasks[task].action, Action::Absorbed));
    sequence.sort_by_key(|&task| slots[task]);
    Order { slots, sequence }
}

/// How many stages must pass between `argument`, which is number `index`, and `task`.
fn delay(task: &Task<'_>, index: usize, argument: &Task<'_>) -> u32 {
    u32::from(argument.rows > 0 && !(argument.yields_rows() && task.streams(index, argument)))
}

fn earliest(tasks: &[Task<'_>]) -> Vec<u32> {
    let mut stages: Vec<u32> = Vec::with_capacity(tasks.len());
    for task in tasks {
        let ready = |(index, argument): (usize, usize)| {
            stages[argument] + delay(task, index, &tasks[argument])
        };
        stages.push(task.arguments().enumerate().map(ready).max().unwrap_or(0));
    }
    stages
}

/// Moves each task that yields rows to the stage that first needs them, so that they need not be
/// stored in between.
fn postpone_rows(tasks: &[Task<'_>], stages: &mut [u32]) {
    let mut latest = vec![u32::MAX; tasks.len()];
    for (current, task) in tasks.iter().enumerate().rev() {
        if task.yields_rows() && latest[current] != u32::MAX {
            stages[current] = latest[current];
        }
        for (index, argument) in task.arguments().enumerate() {
            let needed = stages[current] - delay(task, index, &tasks[argument]);
            latest[argument] = latest[argument].min(needed);
        }
    }
}
