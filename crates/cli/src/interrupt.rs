//! Ctrl-C: stops a run so that its draws can be saved, and ends anything else at once.

use std::process;
use std::sync::atomic::{AtomicBool, Ordering};

/// What shells report for a command ended by SIGINT.
pub const EXIT_CODE: u8 = 130;

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);

pub fn install() {
    // Without a handler Ctrl-C still ends the process, so a failure here is no reason to stop.
    _ = ctrlc::set_handler(|| {
        let is_second = HAS_HAPPENED.swap(true, Ordering::Relaxed);
        if is_second || !IS_DEFERRED.load(Ordering::Relaxed) {
            process::exit(EXIT_CODE.into());
        }
    });
}

/// From now on the first Ctrl-C is only recorded. A second one still ends the process.
pub fn defer() {
    IS_DEFERRED.store(true, Ordering::Relaxed);
}

pub fn has_happened() -> bool {
    HAS_HAPPENED.load(Ordering::Relaxed)
}
