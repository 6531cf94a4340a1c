//! Running a block part by part, on any number of threads.
//!
//! Threads share the workspace, and never meet in it. Parts end on tiles, so the rows that they
//! store there are apart. Whatever else they read there was written by an earlier step, and whatever
//! else they write is in their thread's own memory or in their own cells of the table of sums.

use std::cell::RefCell;
use std::slice;
use std::sync::Arc;

use drawmill_math::lanes::Instructions;

use super::cluster;
use super::crew::Crew;
use super::executor::run_steps;
use super::instruction::{Block, Step};
use super::memory::Line;
use super::parts::Part;
use crate::Scratch;

thread_local! {
    /// The registers and the sums of the part that this thread is running.
    static OWN: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) };
}

/// A block that runs in parts.
pub(super) struct Divided {
    /// The block as a step, so that one copy of the vector code runs parts and whole programs.
    step: Step,
    pub parts: Vec<Part>,
    /// The offset in the workspace and the length of each result that is a sum over the parts.
    results: Vec<(u32, usize)>,
    /// The size of a thread's own memory.
    pub own_lines: usize,
}

/// What one run of a program works with.
pub(super) struct Context<'a> {
    pub instructions: Instructions,
    pub workspace: *mut f64,
    pub pool: &'a [Line],
}

// SAFETY: only unsafe code follows the pointer, as the top of this file describes.
unsafe impl Sync for Context<'_> {}

/// The start of a table of sums, of which each part writes its own cells.
struct Cells(*mut f64);

// SAFETY: as for `Context`.
unsafe impl Sync for Cells {}

/// Runs all parts of `block`, and adds their sums into the workspace.
///
/// # Safety
///
/// As for [`run_steps`].
#[inline(never)]
pub(super) unsafe fn run(block: &Arc<Divided>, context: &Context, scratch: &mut Scratch) {
    let (crew, table) = scratch.get_or_insert_with(|| (Crew::default(), block.new_table()));
    let threads = rayon::current_num_threads();
    // SAFETY: passed on from the caller.
    unsafe {
        if !cluster::sum_parts(block, context, threads, table) {
            block.sum_parts(block.parts.len(), context, crew, threads, table);
        }
        block.add_up(table, context.workspace);
    }
}

impl Divided {
    pub fn new(
        block: Block,
        parts: Vec<Part>,
        results: Vec<(u32, usize)>,
        own_lines: usize,
    ) -> Self {
        Self {
            step: Step::Block(block),
            parts,
            results,
            own_lines,
        }
    }

    pub fn block(&self) -> &Block {
        match &self.step {
            Step::Block(block) => block,
            _ => unreachable!("`new` makes the step a block"),
        }
    }

    /// Room for the sums of all parts.
    pub fn new_table(&self) -> Vec<f64> {
        vec![0.0; self.parts.last().map_or(0, |part| part.cells.end)]
    }

    /// Runs the first `count` parts on up to `threads` threads, and leaves their sums in `table`.
    ///
    /// # Safety
    ///
    /// As for [`run_steps`], and `table` must come from [`new_table`](Self::new_table).
    pub unsafe fn sum_parts(
        &self,
        count: usize,
        context: &Context,
        crew: &Crew,
        threads: usize,
        table: &mut [f64],
    ) {
        let table = &Cells(table.as_mut_ptr());
        crew.run(count, threads, &|index| {
            let (part, table) = (&self.parts[index], table);
            // SAFETY: the crew gives each part to one thread, and no two parts have a cell in common.
            unsafe {
                let cells =
                    slice::from_raw_parts_mut(table.0.add(part.cells.start), part.cells.len());
                OWN.with_borrow_mut(|own| self.sum_part(part, context, own, cells));
            }
        });
    }

    unsafe fn sum_part(
        &self,
        part: &Part,
        context: &Context,
        own: &mut Vec<Line>,
        cells: &mut [f64],
    ) {
        own.resize(own.len().max(self.own_lines), Line::default());
        let own: &mut [f64] = bytemuck::cast_slice_mut(own);
        for span in &part.spans {
            own[span.own as usize..][..span.len].fill(0.0);
        }
        let steps = slice::from_ref(&self.step);
        // SAFETY: `own` is large enough, and the rest is passed on from the caller.
        unsafe { run_steps(steps, part.rows.clone(), context, own.as_mut_ptr(), &mut []) };
        let mut start = 0;
        for span in &part.spans {
            cells[start..][..span.len].copy_from_slice(&own[span.own as usize..][..span.len]);
            start += span.len;
        }
    }

    unsafe fn add_up(&self, table: &[f64], workspace: *mut f64) {
        // SAFETY: `emit` reserved each result in the workspace, and spans lie within results.
        let at =
            |to: u32, len| unsafe { slice::from_raw_parts_mut(workspace.add(to as usize), len) };
        for &(to, len) in &self.results {
            at(to, len).fill(0.0);
        }
        let mut start = 0;
        for span in self.parts.iter().flat_map(|part| &part.spans) {
            for (total, sum) in at(span.to, span.len).iter_mut().zip(&table[start..]) {
                *total += sum;
            }
            start += span.len;
        }
    }
}
