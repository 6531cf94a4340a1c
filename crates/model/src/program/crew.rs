//! Short pieces of work, offered to whichever threads of the rayon pool are idle.
//!
//! A thread that waits in rayon's `join` or `scope` takes other jobs meanwhile, and one of those may
//! be a whole chain, or a whole fit. So here the caller never waits for a job to start. It calls for
//! helpers, works through the pieces itself, and waits only for pieces that a helper has begun.
//! While all threads are busy the calls stay in the queue, and cost nothing more.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

/// Times to give way before sleeping until a helper is done. A piece is over sooner than a sleeper
/// wakes, unless the system has suspended its thread.
const YIELDS: usize = 500;

#[derive(Default)]
pub(super) struct Crew(Arc<Board>);

#[derive(Default)]
struct Board {
    /// The work on offer. Helpers hold the lock for as long as they use it.
    offer: RwLock<Option<&'static Work<'static>>>,
    /// Calls for a helper that no thread has answered yet.
    calls: AtomicUsize,
}

struct Work<'a> {
    next: AtomicUsize,
    count: usize,
    piece: &'a (dyn Fn(usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// Work that stays on a board until this is dropped.
struct Offer<'a>(&'a Board);

impl Crew {
    /// Calls `piece` once with each index below `count`, on at most `threads` threads at a time.
    pub fn run(&self, count: usize, threads: usize, piece: &(dyn Fn(usize) + Sync)) {
        let work = Work {
            next: AtomicUsize::new(0),
            count,
            piece,
            panic: Mutex::new(None),
        };
        {
            // SAFETY: the offer is dropped before `work` is, also in a panic. That takes the
            // reference off the board, under the lock that all its users hold.
            let lasting =
                unsafe { std::mem::transmute::<&Work<'_>, &'static Work<'static>>(&work) };
            let _offer = Offer(&self.0);
            self.0.post(Some(lasting));
            self.call_helpers(threads.min(count).saturating_sub(1));
            work.take_pieces();
        }
        if let Some(panic) = work
            .panic
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
        {
            resume_unwind(panic);
        }
    }

    /// Joins in any work that is on offer.
    pub fn help(&self) {
        self.0.help();
    }

    fn call_helpers(&self, wanted: usize) {
        for _ in self.0.calls.fetch_max(wanted, Ordering::SeqCst)..wanted {
            let board = self.0.clone();
            rayon::spawn(move || {
                board.calls.fetch_sub(1, Ordering::SeqCst);
                board.help();
            });
        }
    }
}

impl Board {
    fn post(&self, work: Option<&'static Work<'static>>) {
        let attempt = |_| {
            self.offer
                .try_write()
                .map_err(|_| std::thread::yield_now())
                .ok()
        };
        let wait = || self.offer.write().unwrap_or_else(PoisonError::into_inner);
        *(0..YIELDS).find_map(attempt).unwrap_or_else(wait) = work;
    }

    fn help(&self) {
        let offer = self.offer.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(work) = *offer {
            work.take_pieces();
        }
    }
}

impl Drop for Offer<'_> {
    fn drop(&mut self) {
        self.0.post(None);
    }
}

impl Work<'_> {
    /// A panic is kept for the caller, since one in a spawned job would abort the process.
    fn take_pieces(&self) {
        let claims = std::iter::repeat_with(|| self.next.fetch_add(1, Ordering::Relaxed));
        let take = || {
            claims
                .take_while(|&index| index < self.count)
                .for_each(self.piece)
        };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(take)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
        }
    }
}
