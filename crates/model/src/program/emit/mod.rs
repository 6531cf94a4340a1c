//! Scheduled tasks as instructions on addresses.

mod block;

use rustc_hash::FxHashMap;

use super::Program;
use super::instruction::{Address, Scalar, Space, Step};
use super::memory::Allocator;
use super::schedule::Order;
use super::task::{Action, Task};
use crate::expr::{Expr, ExprError, Op};

pub(super) fn program(
    tasks: &[Task<'_>],
    order: &Order,
    inputs: &[usize],
) -> Result<Program, ExprError> {
    let mut emitter = Emitter::new(tasks, order);
    let input_len = emitter.place_inputs(inputs);
    emitter.place_concatenations();
    for group in order
        .sequence
        .chunk_by(|&left, &right| order.slots[left] == order.slots[right])
    {
        match tasks[group[0]].rows {
            0 => group.iter().for_each(|&task| emitter.whole(task)),
            rows => block::emit(&mut emitter, group, rows)?,
        }
    }
    let last = tasks.len() - 1;
    let start = emitter.offset(last) as usize;
    Ok(Program {
        steps: emitter.steps,
        memory: emitter.allocator.finish()?,
        input_len,
        output: start..start + tasks[last].len,
        scratches: emitter.scratches,
        cost: tasks.iter().map(Task::cost).sum(),
    })
}

struct Emitter<'a> {
    tasks: &'a [Task<'a>],
    allocator: Allocator,
    addresses: Vec<Option<Address>>,
    /// For a column that is read only inside its own block, and so lives in a register, how many
    /// reads are still to come. `None` for all that is stored whole.
    reads_left: Vec<Option<u32>>,
    /// Where each scalar that a block has used stands repeated across a vector.
    splats: FxHashMap<usize, u32>,
    steps: Vec<Step>,
    scratches: usize,
}

fn in_workspace(offset: u32) -> Address {
    Address {
        space: Space::Workspace,
        offset,
    }
}

fn entries(constant: &Expr) -> &[f64] {
    constant.values().unwrap_or_default()
}

impl<'a> Emitter<'a> {
    fn new(tasks: &'a [Task<'a>], order: &Order) -> Self {
        let mut reads_left: Vec<Option<u32>> = tasks
            .iter()
            .map(|task| task.yields_rows().then_some(0))
            .collect();
        for (reader, task) in tasks.iter().enumerate() {
            for argument in task.arguments() {
                let same_block = order.slots[argument] == order.slots[reader];
                reads_left[argument] = reads_left[argument]
                    .filter(|_| same_block)
                    .map(|reads| reads + 1);
            }
        }
        Self {
            tasks,
            allocator: Allocator::default(),
            addresses: vec![None; tasks.len()],
            reads_left,
            splats: FxHashMap::default(),
            steps: Vec::new(),
            scratches: 0,
        }
    }

    /// Lays the inputs end to end from the start of the workspace.
    fn place_inputs(&mut self, inputs: &[usize]) -> usize {
        let mut len = 0;
        for &input in inputs {
            self.addresses[input] = Some(in_workspace(len as u32));
            len += self.tasks[input].len;
        }
        self.allocator.reserve(len);
        len
    }

    /// Has each scalar that goes into a concatenation computed there, which saves a copy.
    fn place_concatenations(&mut self) {
        for (index, task) in self.tasks.iter().enumerate().rev() {
            if !matches!(task.action, Action::Concat) {
                continue;
            }
            let mut offset = self.offset(index);
            for part in task.arguments() {
                let computed = matches!(
                    self.tasks[part].action,
                    Action::Map(_) | Action::Sum | Action::Dot(_)
                );
                if computed && self.tasks[part].len == 1 {
                    self.addresses[part].get_or_insert(in_workspace(offset));
                }
                offset = offset.wrapping_add(self.tasks[part].len as u32);
            }
        }
    }

    /// Where a task's value is. Its block decides that for a column that is computed in tiles. For
    /// any other it is decided the first time that anything asks.
    fn address(&mut self, index: usize) -> Address {
        if let Some(address) = self.addresses[index] {
            return address;
        }
        let task = &self.tasks[index];
        let address = match task.action {
            Action::Constant(constant) if task.len > 1 => Address {
                space: Space::Pool,
                offset: self.allocator.share(entries(constant)),
            },
            Action::Slice(start) => {
                let source = self.address(task.arguments[0] as usize);
                Address {
                    offset: source.offset.wrapping_add(start as u32),
                    ..source
                }
            }
            action => {
                let offset = self.allocator.reserve(task.len);
                if let Action::Constant(constant) = action {
                    self.allocator.preset(offset, entries(constant));
                }
                in_workspace(offset)
            }
        };
        *self.addresses[index].insert(address)
    }

    /// The address of a scalar or of a result, which are always in the workspace.
    fn offset(&mut self, index: usize) -> u32 {
        self.address(index).offset
    }

    fn whole(&mut self, index: usize) {
        let task = &self.tasks[index];
        let argument = |place: usize| task.arguments[place.min(task.arguments.len() - 1)] as usize;
        match task.action {
            Action::Map(op) => {
                let from = [0, 1, 2].map(|place| self.offset(argument(place)));
                let to = self.offset(index);
                self.scalar(op, from, to);
            }
            Action::Broadcast => {
                let (from, to) = (self.offset(argument(0)), self.offset(index));
                self.steps.push(Step::Fill {
                    from,
                    to,
                    len: task.len,
                });
            }
            Action::Concat => self.concatenate(index),
            Action::Operation(operation) => {
                let inputs = task
                    .arguments()
                    .map(|input| (self.address(input), self.tasks[input].len))
                    .collect();
                let (operation, to, scratch) =
                    (operation.clone(), self.offset(index), self.new_scratch());
                self.steps.push(Step::Operation {
                    operation,
                    inputs,
                    to,
                    len: task.len,
                    scratch,
                });
            }
            _ => {}
        }
    }

    fn new_scratch(&mut self) -> usize {
        self.scratches += 1;
        self.scratches - 1
    }

    fn scalar(&mut self, op: Op, from: [u32; 3], to: u32) {
        let mut scalar = Scalar {
            op,
            from,
            chained: 0,
            to,
        };
        let Some(Step::Scalars(scalars)) = self.steps.last_mut() else {
            return self.steps.push(Step::Scalars(vec![scalar]));
        };
        let previous = scalars.last().map(|previous| previous.to);
        for place in (0..3).filter(|&place| Some(from[place]) == previous) {
            scalar.chained |= 1 << place;
        }
        scalars.push(scalar);
    }

    fn concatenate(&mut self, index: usize) {
        let mut to = self.offset(index);
        for part in self.tasks[index].arguments() {
            let len = self.tasks[part].len;
            if let Action::Constant(constant) = self.tasks[part].action {
                self.allocator.preset(to, entries(constant));
            } else if len > 1 {
                let from = self.address(part);
                self.steps.push(Step::Copy { from, to, len });
            } else if self.offset(part) != to {
                // A choice between a value and itself is a copy.
                let from = [self.offset(part); 3];
                self.scalar(Op::Select, from, to);
            }
            to = to.wrapping_add(len as u32);
        }
    }
}
