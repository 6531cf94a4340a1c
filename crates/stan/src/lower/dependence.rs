//! Proof that running a loop as lanes gave what running its iterations in turn would give.
//!
//! Lanes run each statement for all iterations before the next statement. That changes the result only if two uses
//! of one entry, at least one of them a write, swap their order: that is, if an earlier iteration comes to an entry
//! after a later one. All indices are known, so this is checked exactly.

use drawmill_model::Expr;
use rustc_hash::FxHashMap;

use super::effects::{LoopPlan, Usage};
use super::item::{Item, no_lane_form};
use super::scope::allow_area;
use super::selection::Selection;
use super::{Evaluator, Variable};
use crate::error::{Error, Result};

/// A variable with more than this many entries for each lane is followed entry by entry rather than as a whole,
/// so that a short loop over a long array costs no more than its own length.
const SPARSE_RATIO: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

/// What one loop that runs as lanes has done to the world outside it.
pub struct Watch {
    variables: Vec<Watched>,
    /// The latest lane that has drawn a random number.
    latest_draw: usize,
    /// Whether a loop inside this one had to run one iteration at a time.
    pub has_recurrence: bool,
}

struct Watched {
    address: usize,
    usage: Usage,
    marks: Marks,
    undo: Undo,
}

/// The latest lanes that have read and written an entry.
#[derive(Clone, Copy, Default)]
struct Mark {
    read: u32,
    written: u32,
}

enum Marks {
    Dense(Vec<Mark>),
    Sparse(FxHashMap<usize, Mark>),
}

enum Undo {
    Whole(Variable),
    /// Places and what they held, in the order in which they were written.
    Entries(Vec<(usize, Expr)>),
}

impl Marks {
    /// Records an access, and says whether it came in the order of the iterations.
    #[inline]
    fn record(&mut self, entry: usize, lane: u32, access: Access) -> bool {
        let mark = match self {
            Self::Dense(marks) => &mut marks[entry],
            Self::Sparse(marks) => marks.entry(entry).or_default(),
        };
        let in_order = mark.written <= lane && (access == Access::Read || mark.read <= lane);
        match access {
            Access::Read => mark.read = mark.read.max(lane),
            Access::Write => mark.written = lane,
        }
        in_order
    }
}

impl Evaluator<'_> {
    /// Prepares to watch a loop of `count` lanes.
    pub(super) fn watch(&self, plan: &LoopPlan, count: usize) -> Result<Watch> {
        let watched = |&(slot, usage): &(usize, Usage)| {
            let (address, variable) = (self.base + slot, &self.variables[self.base + slot]);
            let owner_count = self.scopes[variable.owner].count;
            let entries = variable.item.len() * owner_count;
            if variable.item.is_tuple() {
                return Err(no_lane_form());
            }
            if usage == Usage::Private {
                allow_area(variable.item.len(), count)?;
            }
            let is_sparse = entries > SPARSE_RATIO * count;
            let marks = match usage {
                Usage::Shared if !is_sparse => Marks::Dense(vec![Mark::default(); entries]),
                _ => Marks::Sparse(FxHashMap::default()),
            };
            let undo = match is_sparse
                && owner_count == 1
                && usage != Usage::Private
                && variable.privacy.is_none()
            {
                true => Undo::Entries(Vec::new()),
                false => Undo::Whole(variable.clone()),
            };
            Ok(Watched {
                address,
                usage,
                marks,
                undo,
            })
        };
        let variables = plan.written.iter().map(watched).collect::<Result<_>>()?;
        Ok(Watch {
            variables,
            latest_draw: 0,
            has_recurrence: false,
        })
    }

    /// Whether a running loop needs to know of accesses to the variable at `address`.
    #[inline]
    pub(super) fn is_watched(&self, address: usize) -> bool {
        let watches = || self.scopes.iter().filter_map(|scope| scope.watch.as_ref());
        self.in_lanes()
            && watches().any(|watch| {
                watch
                    .variables
                    .iter()
                    .any(|watched| watched.address == address)
            })
    }

    /// Tells the running loops of an access by all running lanes. A write is noted before it is made.
    pub(super) fn note(
        &mut self,
        address: usize,
        selection: &Selection,
        access: Access,
    ) -> Result<()> {
        if !self.is_watched(address) {
            return Ok(());
        }
        self.note_private(address, selection, access)?;
        for depth in self.variables[address].owner + 1..=self.scope().looped_at {
            let variables = self.scopes[depth]
                .watch
                .iter()
                .flat_map(|watch| &watch.variables);
            if let Some(index) = variables
                .into_iter()
                .position(|watched| watched.address == address)
            {
                self.note_shared(depth, index, address, selection, access)?;
            }
        }
        Ok(())
    }

    fn note_shared(
        &mut self,
        depth: usize,
        index: usize,
        address: usize,
        selection: &Selection,
        access: Access,
    ) -> Result<()> {
        let owner = self.variables[address].owner;
        let (running, owner_count) = (self.scope().count, self.scopes[owner].count);
        let order = self.lanes_in(depth);
        let owners = if owner_count > 1 {
            self.lanes_in(owner)
        } else {
            None
        };
        // Where all lanes use the same entries, the first and the last speak for the rest.
        let step = if selection.shifts.is_none() && owners.is_none() {
            (running - 1).max(1)
        } else {
            1
        };
        let Some(watch) = &mut self.scopes[depth].watch else {
            return Ok(());
        };
        let (watched, item) = (&mut watch.variables[index], &self.variables[address].item);
        let in_order = selection.places.iter().all(|place| {
            (0..running).step_by(step).all(|lane| {
                let place = place + selection.shifts.as_ref().map_or(0, |shifts| shifts[lane]);
                if let (Undo::Entries(log), Access::Write) = (&mut watched.undo, access) {
                    log.push((place, item.entry(place)));
                }
                let entry = place * owner_count + owners.as_ref().map_or(0, |owners| owners[lane]);
                let iteration = order.as_ref().map_or(lane, |order| order[lane]);
                watched.usage != Usage::Shared
                    || watched.marks.record(entry, iteration as u32, access)
            })
        });
        if in_order {
            Ok(())
        } else {
            Err(self.blame(depth))
        }
    }

    /// Notes that each running lane draws random numbers, which must happen in the order of the iterations.
    pub(super) fn note_draw(&mut self) -> Result<()> {
        let last = self.scope().count - 1;
        for depth in 1..=self.scope().looped_at {
            if self.scopes[depth].watch.is_none() {
                continue;
            }
            let (first, last) = self
                .lanes_in(depth)
                .map_or((0, last), |order| (order[0], order[last]));
            let latest = self.scopes[depth]
                .watch
                .as_mut()
                .map(|watch| std::mem::replace(&mut watch.latest_draw, last));
            if latest > Some(first) {
                return Err(self.blame(depth));
            }
        }
        Ok(())
    }

    /// The failure of the loop at `depth`, which the loops inside it pass on.
    pub(super) fn blame(&mut self, depth: usize) -> Error {
        self.blamed = Some(depth);
        no_lane_form()
    }

    /// Undoes a loop's writes.
    pub(super) fn roll_back(&mut self, watch: Watch) {
        for Watched { address, undo, .. } in watch.variables {
            match (undo, &mut self.variables[address]) {
                (Undo::Whole(original), variable) => *variable = original,
                (
                    Undo::Entries(log),
                    Variable {
                        item: Item::Uniform(value),
                        ..
                    },
                ) => {
                    if let Some(storage) = value.storage_mut() {
                        log.iter()
                            .rev()
                            .for_each(|(place, old)| storage.set(*place, old));
                    }
                }
                (Undo::Entries(_), _) => unreachable!("a variable with one lane is uniform"),
            }
        }
    }
}
