//! Running a program.
//!
//! The executor works through raw pointers, because the operands of one instruction lie in one
//! workspace in no fixed order. Every access is sound by how `emit` hands out addresses: each
//! value has room for its length rounded up to whole vectors, results never go to the pool and
//! never overlap a value that is still to be read, and expressions check their indices when they
//! are made.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use drawmill_math::lanes::{Instructions, Kernel, Vector};

use super::Program;
use super::divided::{self, Context};
use super::instruction::{Address, Block, Scalar, Step, TILE};
use super::memory::Line;
use super::tile::Tile;
use crate::expr::formula::{Formula, specialise};
use crate::expr::{Operation, Scratch};

/// The memory that one thread needs to run a [`Program`].
pub struct Executor {
    program: Arc<Program>,
    instructions: Instructions,
    workspace: Vec<Line>,
    scratch: Vec<Scratch>,
}

impl Executor {
    /// An executor on the processor's widest vector instructions.
    pub fn new(program: Arc<Program>) -> Self {
        Self::on(program, Instructions::best())
    }

    /// An executor on the given instructions. All of them give the same bits.
    pub fn on(program: Arc<Program>, instructions: Instructions) -> Self {
        let workspace = program.memory.new_workspace();
        let scratch = (0..program.scratches).map(|_| Scratch::default()).collect();
        Self {
            program,
            instructions,
            workspace,
            scratch,
        }
    }

    /// The vector instructions that it runs on.
    pub fn instructions(&self) -> Instructions {
        self.instructions
    }

    /// The outputs end to end, from the inputs end to end.
    ///
    /// Idle threads of the current rayon pool help with long columns, and change no bit.
    ///
    /// # Panics
    ///
    /// If `input` is not as long as the program's inputs together.
    pub fn run(&mut self, input: &[f64]) -> &[f64] {
        let input_len = self.program.input_len;
        self.numbers()[..input_len].copy_from_slice(input);
        let workspace = self.workspace.as_mut_ptr().cast();
        let context = Context {
            instructions: self.instructions,
            workspace,
            pool: &self.program.memory.pool,
        };
        let (steps, scratch) = (&self.program.steps, &mut self.scratch);
        // SAFETY: the workspace was made for this program, and is borrowed mutably.
        unsafe { run_steps(steps, 0..usize::MAX, &context, workspace, scratch) };
        let output = self.program.output.clone();
        &self.numbers()[output]
    }

    fn numbers(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.workspace)
    }
}

impl Clone for Executor {
    fn clone(&self) -> Self {
        Self::on(self.program.clone(), self.instructions)
    }
}

/// Runs `steps`, with each block confined to the rows in `window`, which starts on a tile.
///
/// # Safety
///
/// `context` and `own` must be the memory that the steps were emitted for, and nothing else may
/// use meanwhile what they write.
#[inline]
pub(super) unsafe fn run_steps(
    steps: &[Step],
    window: Range<usize>,
    context: &Context,
    own: *mut f64,
    scratch: &mut [Scratch],
) {
    let pool = context.pool.as_ptr().cast_mut().cast();
    let starts = &[context.workspace, pool, own];
    context.instructions.run(Run {
        steps,
        window,
        context,
        spaces: Spaces { starts, own },
        scratch,
    });
}

#[derive(Clone, Copy)]
pub(super) struct Spaces<'a> {
    /// Where each [`Space`](super::instruction::Space) starts.
    starts: &'a [*mut f64; 3],
    own: *mut f64,
}

impl Spaces<'_> {
    #[inline(always)]
    pub fn at(self, address: Address) -> *mut f64 {
        self.starts[address.space as usize].wrapping_add(address.offset as usize)
    }

    #[inline(always)]
    pub fn own(self, offset: u32) -> *mut f64 {
        self.own.wrapping_add(offset as usize)
    }
}

struct Run<'a> {
    steps: &'a [Step],
    window: Range<usize>,
    context: &'a Context<'a>,
    spaces: Spaces<'a>,
    scratch: &'a mut [Scratch],
}

impl Kernel for Run<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self, zero: V) {
        let spaces = self.spaces;
        for step in self.steps {
            // SAFETY: the steps and the spaces belong to one program; see the top of this file.
            unsafe {
                match *step {
                    Step::Scalars(ref scalars) => run_scalars(scalars, spaces),
                    Step::Block(ref block) => run_block(block, &self.window, spaces, zero),
                    Step::Divided { ref block, scratch } => {
                        divided::run(block, self.context, &mut self.scratch[scratch])
                    }
                    Step::Copy { from, to, len } => spaces
                        .own(to)
                        .copy_from_nonoverlapping(spaces.at(from), len),
                    Step::Fill { from, to, len } => {
                        slice::from_raw_parts_mut(spaces.own(to), len).fill(*spaces.own(from))
                    }
                    Step::Operation {
                        ref operation,
                        ref inputs,
                        to,
                        len,
                        scratch,
                    } => {
                        let output = slice::from_raw_parts_mut(spaces.own(to), len);
                        run_operation(
                            &**operation,
                            inputs,
                            output,
                            &mut self.scratch[scratch],
                            spaces,
                        );
                    }
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn run_scalars(scalars: &[Scalar], spaces: Spaces) {
    let mut last = 0.0;
    for scalar in scalars {
        // SAFETY: each offset is of one number in the workspace.
        unsafe {
            let read = |place: usize| match scalar.chained & (1 << place) {
                0 => *spaces.own(scalar.from[place]),
                _ => last,
            };
            last = specialise!(
                scalar.op,
                function => (function.evaluate)(read(0), read(1), read(2)),
                Fixed => Fixed::apply(read(0), read(1), read(2))
            );
            *spaces.own(scalar.to) = last;
        }
    }
}

#[inline(always)]
unsafe fn run_block<V: Vector>(block: &Block, window: &Range<usize>, spaces: Spaces, zero: V) {
    for &(from, to) in &block.splats {
        // SAFETY: `from` is one number and `to` is one vector.
        unsafe { *spaces.own(to).cast() = zero.splat(*spaces.own(from)).to_array() };
    }
    let rows = window.start..window.end.min(block.rows);
    let mut start = rows.start;
    while start < rows.end {
        let tile = Tile::new(spaces, zero, start, &rows);
        for instruction in &block.instructions {
            // SAFETY: the tile's rows are among those of the instruction's block.
            unsafe { tile.run(instruction) };
        }
        start += TILE;
    }
}

#[inline(never)]
unsafe fn run_operation(
    operation: &dyn Operation,
    inputs: &[(Address, usize)],
    output: &mut [f64],
    scratch: &mut Scratch,
    spaces: Spaces,
) {
    // SAFETY: each input has its stated length, and is apart from the output.
    let column = |&(address, len): &(Address, usize)| unsafe {
        slice::from_raw_parts(spaces.at(address), len)
    };
    let inputs: smallvec::SmallVec<&[f64], 8> = inputs.iter().map(column).collect();
    if operation.evaluate(&inputs, output, scratch).is_err() {
        output.fill(f64::NAN);
    }
}
