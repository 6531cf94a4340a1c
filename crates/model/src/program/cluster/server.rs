//! The processes that only sum.

use bytemuck::{cast_slice, cast_slice_mut};
use drawmill_math::lanes::Instructions;
use rustc_hash::FxHashMap;

use super::Link;
use super::share::Share;
use super::wire::Order;
use crate::program::crew::Crew;
use crate::program::divided::{Context, Divided};
use crate::program::memory::Line;

/// Sums parts for process 0 until its [`Leader`](super::Leader) is dropped. It takes as many threads
/// of the current rayon pool as the leader has in its own.
pub fn serve(link: &mut dyn Link) {
    let mut shares: FxHashMap<usize, Kept> = FxHashMap::default();
    let crew = Crew::default();
    loop {
        match Order::receive(link) {
            Order::Keep { share, bytes } => {
                shares.insert(share, Kept::new(Share::receive(link, bytes)));
            }
            Order::Sum { share, threads } => {
                let kept = shares.get_mut(&share).expect("the leader sent it first");
                kept.answer(link, &crew, threads.min(rayon::current_num_threads()));
            }
            Order::Forget { share } => drop(shares.remove(&share)),
            Order::Leave => return,
        }
    }
}

/// A share, with the memory to run it.
struct Kept {
    block: Divided,
    pool: Vec<Line>,
    workspace: Vec<f64>,
    table: Vec<f64>,
}

impl Kept {
    fn new(share: Share) -> Self {
        let block = Divided::new(share.block, share.parts, Vec::new(), share.own_lines);
        Self {
            pool: share.pool,
            workspace: vec![0.0; share.inputs.iter().map(|piece| piece.len()).sum()],
            table: block.new_table(),
            block,
        }
    }

    fn answer(&mut self, link: &mut dyn Link, crew: &Crew, threads: usize) {
        link.receive(0, cast_slice_mut(&mut self.workspace));
        let context = Context {
            instructions: Instructions::best(),
            workspace: self.workspace.as_mut_ptr(),
            pool: &self.pool,
        };
        let count = self.block.parts.len();
        // SAFETY: the link vouches that `Share::cut` laid out the block for this memory.
        unsafe {
            self.block
                .sum_parts(count, &context, crew, threads, &mut self.table)
        };
        link.send(0, cast_slice(&self.table));
    }
}
