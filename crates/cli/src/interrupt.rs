//! Ctrl-C, SIGTERM and SIGHUP: they stop a run so that it can be resumed, and end anything else at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::{consts, flag};

/// What shells report for a command ended by SIGINT.
pub const EXIT_CODE: u8 = 130;

static IS_FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));
static HAS_HAPPENED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

// Without a handler a signal still ends the process, so a failure here is no reason to stop.
pub fn install() {
    // Only Ctrl-C is sent twice on purpose. Schedulers and shells often repeat the others.
    _ = flag::register_conditional_shutdown(consts::SIGINT, EXIT_CODE.into(), HAS_HAPPENED.clone());
    handle(consts::SIGINT);
    handle(consts::SIGTERM);
    #[cfg(unix)]
    {
        if !is_ignored(consts::SIGHUP) {
            handle(consts::SIGHUP);
        }
        // A limit on the size of files then gives an error, as a full disk does.
        _ = flag::register(consts::SIGXFSZ, Arc::default());
    }
}

/// From now on a signal is only recorded. A second Ctrl-C still ends the process.
pub fn defer() {
    IS_FATAL.store(false, Ordering::Relaxed);
}

pub fn has_happened() -> bool {
    HAS_HAPPENED.load(Ordering::Relaxed)
}

fn handle(signal: i32) {
    _ = flag::register_conditional_shutdown(signal, EXIT_CODE.into(), IS_FATAL.clone());
    _ = flag::register(signal, HAS_HAPPENED.clone());
}

/// `nohup` has a command ignore SIGHUP, and a handler would undo that.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
