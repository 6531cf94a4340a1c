//! The process that runs the programs, and hands out their parts.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, TryLockError, Weak};

use bytemuck::{cast_slice, cast_slice_mut};

use super::Link;
use super::share::Share;
use super::wire::Order;
use crate::program::crew::Crew;
use crate::program::divided::{Context, Divided};

/// The servers belong to the process, so every program finds them, whatever compiled it. They all
/// work on one sum at a time.
static SERVERS: Mutex<Option<Servers>> = Mutex::new(None);

/// Whether there are any, so that threads need not take turns at the lock to learn that.
static IS_LEADING: AtomicBool = AtomicBool::new(false);

/// The threads at work on the leader's own share.
static CREW: LazyLock<Crew> = LazyLock::new(Crew::default);

/// While this lives, all programs in this process share their long sums with the servers.
#[derive(Debug)]
pub struct Leader(());

impl Leader {
    /// Leads `processes` in all, of which all but this one [`serve`](super::serve). `None` if this
    /// process leads already.
    pub fn new(link: impl Link + 'static, processes: usize) -> Option<Self> {
        let mut servers = lock();
        if servers.is_some() {
            return None;
        }
        *servers = Some(Servers {
            link: Box::new(link),
            processes: processes.max(1),
            blocks: Vec::new(),
            inputs: Vec::new(),
            reductions: 0,
        });
        IS_LEADING.store(true, Ordering::Relaxed);
        Some(Self(()))
    }

    /// How many sums the servers have taken part in.
    pub fn reductions(&self) -> u64 {
        lock().as_ref().map_or(0, |servers| servers.reductions)
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        let mut servers = lock();
        IS_LEADING.store(false, Ordering::Relaxed);
        if let Some(mut servers) = servers.take() {
            (1..servers.processes).for_each(|to| Order::Leave.send(&mut *servers.link, to));
        }
    }
}

fn lock() -> MutexGuard<'static, Option<Servers>> {
    SERVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Fills `table` with the servers' help and returns true, or else does nothing.
///
/// # Safety
///
/// As for [`Divided::sum_parts`].
pub(in crate::program) unsafe fn sum_parts(
    block: &Arc<Divided>,
    context: &Context,
    threads: usize,
    table: &mut [f64],
) -> bool {
    if !IS_LEADING.load(Ordering::Relaxed) {
        return false;
    }
    let mut servers = loop {
        match SERVERS.try_lock() {
            Ok(servers) => break servers,
            Err(TryLockError::Poisoned(servers)) => break servers.into_inner(),
            // Another chain has the servers, and they are waiting for its share of the work.
            Err(TryLockError::WouldBlock) => CREW.help(),
        }
        std::thread::yield_now();
    };
    // SAFETY: passed on from the caller.
    (servers.as_mut())
        .is_some_and(|servers| unsafe { servers.sum_parts(block, context, threads, table) })
}

struct Servers {
    link: Box<dyn Link>,
    processes: usize,
    /// The blocks met so far, by the number of their shares.
    blocks: Vec<Handed>,
    /// The message under construction.
    inputs: Vec<f64>,
    reductions: u64,
}

/// How a block's parts were handed out.
#[derive(Default)]
struct Handed {
    block: Weak<Divided>,
    /// None if the block stays with the leader.
    shares: Vec<Sent>,
}

/// What the leader keeps of a share.
struct Sent {
    server: usize,
    inputs: Vec<Range<usize>>,
    cells: Range<usize>,
}

impl Servers {
    unsafe fn sum_parts(
        &mut self,
        block: &Arc<Divided>,
        context: &Context,
        threads: usize,
        table: &mut [f64],
    ) -> bool {
        let is_it = |handed: &Handed| handed.block.as_ptr() == Arc::as_ptr(block);
        let known = self.blocks.iter().position(is_it);
        let share = known.unwrap_or_else(|| self.hand_out(block, context));
        let shares = &self.blocks[share].shares;
        if shares.is_empty() {
            return false;
        }
        for sent in shares {
            self.inputs.clear();
            for piece in &sent.inputs {
                // SAFETY: these are entries of the workspace that the block reads.
                self.inputs.extend_from_slice(unsafe {
                    slice::from_raw_parts(context.workspace.add(piece.start), piece.len())
                });
            }
            Order::Sum { share, threads }.send(&mut *self.link, sent.server);
            self.link.send(sent.server, cast_slice(&self.inputs));
        }
        let count = self.parts_of(0, block).len();
        // The answers are taken even after a panic, or the servers would wait to send them.
        // SAFETY: passed on from the caller.
        let own = || unsafe { block.sum_parts(count, context, &CREW, threads, table) };
        let outcome = catch_unwind(AssertUnwindSafe(own));
        for sent in shares {
            self.link
                .receive(sent.server, cast_slice_mut(&mut table[sent.cells.clone()]));
        }
        self.reductions += 1;
        outcome.map_or_else(|panic| resume_unwind(panic), |()| true)
    }

    /// Consecutive parts, as evenly as they go round. The leader has at least one.
    fn parts_of(&self, process: usize, block: &Divided) -> Range<usize> {
        let edge = |process: usize| (process * block.parts.len()).div_ceil(self.processes);
        edge(process)..edge(process + 1)
    }

    /// Sends each server its share of a block, and returns their number.
    fn hand_out(&mut self, block: &Arc<Divided>, context: &Context) -> usize {
        let number = self.vacancy();
        let mut shares = Vec::new();
        for server in 1..self.processes {
            let parts = &block.parts[self.parts_of(server, block)];
            // Whether a block can be cut is the same for all its parts.
            if let Some(share) = Share::cut(block, parts, context.pool) {
                share.send(&mut *self.link, server, number);
                shares.push(Sent {
                    server,
                    inputs: share.inputs,
                    cells: parts[0].cells.start..parts[parts.len() - 1].cells.end,
                });
            }
        }
        let block = Arc::downgrade(block);
        self.blocks[number] = Handed { block, shares };
        number
    }

    /// A free number. The servers forget the shares of programs that have been dropped.
    fn vacancy(&mut self) -> usize {
        let is_free = |handed: &Handed| handed.block.strong_count() == 0;
        for (share, handed) in self
            .blocks
            .iter_mut()
            .enumerate()
            .filter(|(_, handed)| is_free(handed))
        {
            for sent in handed.shares.drain(..) {
                Order::Forget { share }.send(&mut *self.link, sent.server);
            }
        }
        self.blocks.iter().position(is_free).unwrap_or_else(|| {
            self.blocks.push(Handed::default());
            self.blocks.len() - 1
        })
    }
}
