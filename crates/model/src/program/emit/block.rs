//! The tasks of one block as instructions on tiles.

use std::sync::Arc;

use drawmill_math::lanes::WIDTH;

use super::{Emitter, entries, in_workspace};
use crate::expr::{ExprError, Indices, Op};
use crate::program::divided::Divided;
use crate::program::instruction::{
    Address, Block, Groups, Operand, Space, Step, TILE, Tiled, Totals,
};
use crate::program::memory::Allocator;
use crate::program::parts::{self, Sum};
use crate::program::task::Action;

pub(super) fn emit(emitter: &mut Emitter, group: &[usize], rows: usize) -> Result<(), ExprError> {
    let tasks = emitter.tasks;
    let bounds = parts::bounds(group.iter().map(|&index| &tasks[index]), rows);
    let mut builder = Builder {
        block: Block {
            rows,
            splats: Vec::new(),
            instructions: Vec::with_capacity(group.len()),
        },
        own: (!bounds.is_empty()).then(Allocator::default),
        sums: Vec::new(),
        emitter,
    };
    group.iter().for_each(|&index| builder.add(index));
    let Builder {
        mut block,
        own,
        sums,
        ..
    } = builder;
    let Some(own) = own else {
        emitter.steps.push(Step::Block(block));
        return Ok(());
    };
    // The scalars are repeated once for all parts, by a block of no rows.
    emitter.steps.push(Step::Block(Block {
        rows: 0,
        splats: std::mem::take(&mut block.splats),
        instructions: Vec::new(),
    }));
    let (parts, own_lines) = (parts::new(&bounds, &sums), own.finish()?.workspace_lines());
    let results = sums.iter().map(|sum| (sum.to, sum.len)).collect();
    let step = Step::Divided {
        block: Arc::new(Divided::new(block, parts, results, own_lines)),
        scratch: emitter.new_scratch(),
    };
    emitter.steps.push(step);
    Ok(())
}

struct Builder<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    block: Block,
    /// The layout of each thread's own memory, if the block is divided.
    own: Option<Allocator>,
    /// What each part of a divided block adds up.
    sums: Vec<Sum<'a>>,
}

impl<'a> Builder<'_, 'a> {
    fn add(&mut self, index: usize) {
        if let Some(instruction) = self.instruction(index) {
            self.block.instructions.push(instruction);
        }
        for argument in self.emitter.tasks[index].arguments() {
            let reads_left = &mut self.emitter.reads_left[argument];
            *reads_left = reads_left.map(|reads| reads - 1);
            if *reads_left == Some(0) {
                let (register, rows) = (self.emitter.offset(argument), self.block.rows);
                self.own().release(register, rows);
            }
        }
    }

    fn instruction(&mut self, index: usize) -> Option<Tiled> {
        let task = &self.emitter.tasks[index];
        let argument = |place: usize| task.arguments[place.min(task.arguments.len() - 1)] as usize;
        Some(match task.action {
            Action::Map(op) => Tiled::Map {
                op,
                from: [0, 1, 2].map(|place| self.operand(argument(place))),
                to: self.result(index, 0),
            },
            Action::Gather(indices) => {
                let from = self.emitter.address(argument(0));
                // Runs write whole vectors from any row, so a gather has a spare one at its end.
                let to = self.result(index, WIDTH);
                let groups = self.groups(indices, to);
                Tiled::Gather { from, groups, to }
            }
            Action::Product(matrix) => Tiled::Product {
                matrix: self.emitter.allocator.share_matrix(matrix, task.rows),
                vector: self.emitter.address(argument(0)),
                addend: match task.arguments.len() {
                    1 => repeated(self.emitter.allocator.reserve(WIDTH)),
                    _ => self.operand(argument(1)),
                },
                to: self.result(index, 0),
            },
            Action::Sum => Tiled::Sum {
                from: self.column(argument(0)),
                totals: self.totals(index),
            },
            Action::Dot(op) => Tiled::Dot {
                weighted: op == Op::Weight,
                from: [0, 1].map(|place| self.column(argument(place))),
                totals: self.totals(index),
            },
            Action::Scatter(indices) => {
                let from = self.column(argument(0));
                Tiled::Scatter {
                    from,
                    groups: self.groups(indices, from),
                    to: self.sum(index, Some(indices)),
                    clear: if self.own.is_some() { 0 } else { task.len },
                }
            }
            Action::TransposedProduct(matrix) => Tiled::TransposedProduct {
                matrix: self.emitter.allocator.share_matrix(matrix, task.rows),
                from: self.column(argument(0)),
                totals: self.totals(index),
            },
            _ => return None,
        })
    }

    /// What hands out offsets in [`Space::Own`].
    fn own(&mut self) -> &mut Allocator {
        self.own.as_mut().unwrap_or(&mut self.emitter.allocator)
    }

    /// Places the column that a task yields, with room for `spare` more entries.
    fn result(&mut self, index: usize, spare: usize) -> Operand {
        let rows = self.block.rows;
        let address = match (self.emitter.reads_left[index], spare) {
            (Some(_), 0) => in_own(self.own().register(rows)),
            (Some(_), _) => in_own(self.own().reserve(rows.min(TILE) + spare)),
            (None, _) => {
                if self.own.is_some() {
                    // Another thread's read from the end of the column before must not reach it.
                    self.emitter.allocator.reserve(WIDTH);
                }
                in_workspace(self.emitter.allocator.reserve(rows + spare))
            }
        };
        self.emitter.addresses[index] = Some(address);
        self.column(index)
    }

    fn column(&mut self, index: usize) -> Operand {
        let address = self.emitter.address(index);
        Operand {
            address,
            moves: address.space != Space::Own,
            stride: WIDTH as u8,
        }
    }

    /// A column, or a scalar that stands for one.
    fn operand(&mut self, index: usize) -> Operand {
        let emitter = &mut *self.emitter;
        if emitter.tasks[index].len > 1 {
            return self.column(index);
        }
        if let Some(&offset) = emitter.splats.get(&index) {
            return repeated(offset);
        }
        let offset = emitter.allocator.reserve(WIDTH);
        match emitter.tasks[index].action {
            Action::Constant(constant) => {
                (emitter.allocator).preset(offset, &[entries(constant)[0]; WIDTH])
            }
            _ => self.block.splats.push((emitter.offset(index), offset)),
        }
        emitter.splats.insert(index, offset);
        repeated(offset)
    }

    /// The groups of the rows of `column`. A run reaches past its tile, and so possibly into rows of
    /// the workspace that another thread is writing.
    fn groups(&self, indices: &Indices, column: Operand) -> Groups {
        match self.own.is_some() && column.address.space == Space::Workspace {
            true => Groups::Rows(indices.clone()),
            false => Groups::new(indices),
        }
    }

    fn totals(&mut self, index: usize) -> Totals {
        let len = self.emitter.tasks[index].len;
        Totals {
            partial: self.own().reserve(len * WIDTH),
            to: self.sum(index, None),
        }
    }

    /// Where the tiles leave a task's sums: in its result, unless they are only a part's.
    fn sum(&mut self, index: usize, groups: Option<&'a [u32]>) -> u32 {
        let (to, len) = (self.emitter.offset(index), self.emitter.tasks[index].len);
        let Some(own) = self.own.as_mut().map(|own| own.reserve(len)) else {
            return to;
        };
        self.sums.push(Sum {
            own,
            to,
            len,
            groups,
        });
        own
    }
}

fn in_own(offset: u32) -> Address {
    Address {
        space: Space::Own,
        offset,
    }
}

fn repeated(offset: u32) -> Operand {
    Operand {
        address: in_workspace(offset),
        moves: false,
        stride: 0,
    }
}
