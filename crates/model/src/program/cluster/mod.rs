//! The parts of long sums, shared among processes.
//!
//! One process, the [`Leader`], runs programs as usual. The first time that it meets a divided
//! block, it sends each of the others a share of the parts, with the instructions and those rows of
//! the data. From then on a run sends them the few numbers that the block reads, and gets their
//! parts' sums back. So the others [`serve`] any model without knowing it, and no bit changes.
//!
//! `drawmill::Cluster` runs this over MPI.

mod leader;
mod server;
mod share;
pub(crate) mod wire;

pub use leader::Leader;
pub(super) use leader::sum_parts;
pub use server::serve;

/// Carries messages between processes, which are numbered from the leader's 0.
///
/// A process that is lost should end them all: neither method can fail.
///
/// # Safety
///
/// What arrives is run unchecked. So each message must arrive whole and in order, from a [`Leader`]
/// or a call of [`serve`] in the same executable file, and every [`Special`](crate::Special) function
/// must be linked into that file.
pub unsafe trait Link: Send {
    /// Sends a message. It may wait until that is being received.
    fn send(&mut self, to: usize, message: &[u8]);

    /// Waits for the next message, which is exactly as long as `message`.
    fn receive(&mut self, from: usize, message: &mut [u8]);
}
