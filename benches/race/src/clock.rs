//! Processor time, time limits and peak memory.

use std::ptr::null_mut;

/// A batch of calls takes at least this many seconds, beside which reading the clock is free.
const BATCH_SECONDS: f64 = 0.002;

/// The seconds that this process has run for on all its threads. Waiting for a core adds none.
pub fn processor_seconds() -> f64 {
    let mut time = libc::timespec::default();
    // SAFETY: the pointer is to a live structure.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// The processor seconds of one call of each function: the median over `rounds` batches of calls,
/// which the functions take in turns.
pub fn seconds_per_call(functions: &mut [Box<dyn FnMut() + '_>], rounds: usize) -> Vec<f64> {
    let batch = |function: &mut dyn FnMut(), calls: u64| {
        let began = processor_seconds();
        (0..calls).for_each(|_| function());
        processor_seconds() - began
    };
    let mut timings: Vec<(u64, Vec<f64>)> = Vec::new();
    for function in functions.iter_mut() {
        let mut calls = 1;
        while batch(function, calls) < BATCH_SECONDS {
            calls *= 2;
        }
        timings.push((calls, Vec::new()));
    }
    for _ in 0..rounds {
        for (function, (calls, seconds)) in functions.iter_mut().zip(&mut timings) {
            seconds.push(batch(function, *calls) / *calls as f64);
        }
    }
    let median = |(_, seconds): (u64, Vec<f64>)| drawmill_benches::median(seconds);
    timings.into_iter().map(median).collect()
}

/// Has `SIGALRM` end this process after `seconds`, in place of any earlier alarm. Zero sets none.
pub fn set_alarm(seconds: f64) {
    let alarm = libc::itimerval {
        it_interval: libc::timeval::default(),
        it_value: libc::timeval {
            tv_sec: seconds as _,
            tv_usec: (seconds.fract() * 1e6) as _,
        },
    };
    // SAFETY: the first pointer is to a live structure, and the second may be null.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &alarm, null_mut()) };
}

/// The most bytes that this process has had resident, on Linux.
///
/// `getrusage` will not do, as its figure starts from that of the parent.
pub fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: f64 = line.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0)
}
