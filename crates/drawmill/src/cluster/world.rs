//! Starting MPI, and carrying the executor's messages over it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use drawmill_model::cluster::{self, Leader, Link};
use mpi::Threading;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

use super::{Cluster, INDEPENDENT, cores};
use crate::Error;

/// MPI counts in 32 bits, so a longer message goes in pieces.
const PIECE_BYTES: usize = 1 << 30;

/// A wait longer than this is not for a sum, but for data to be read or draws to be written. It goes
/// on in naps, which leave the core to others.
const PATIENCE: Duration = Duration::from_millis(20);
const NAP: Duration = Duration::from_micros(500);

/// MPI, until this is dropped.
pub(super) struct Session(Universe);

/// The rank that a panic ends must take the others with it, or they would wait for ever.
struct Serving<'a>(&'a Session);

impl Drop for Serving<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.0.world().abort(1);
        }
    }
}

pub(super) fn join() -> Result<Option<Cluster>, Error> {
    let Some((universe, threading)) = mpi::initialize_with_threading(Threading::Serialized) else {
        return Err(Error::Cluster(
            "MPI has been started already; join the cluster once, and leave MPI to it".into(),
        ));
    };
    let (world, session) = (universe.world(), Session(universe));
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let mut greetings = vec![0; size_of::<Greeting>() / size_of::<u64>() * ranks];
    world.all_gather_into(&greeting(threading)[..], &mut greetings[..]);
    let greetings: &[Greeting] = greetings.as_chunks().0;
    match (objection(greetings), rank) {
        (Some(cause), 0) => Err(Error::Cluster(cause)),
        (Some(_), _) => Ok(None),
        (None, 0) => {
            let neighbours = greetings
                .iter()
                .filter(|[.., seat]| *seat == greetings[0][3]);
            Ok(Some(Cluster {
                leader: Leader::new(World, ranks),
                _session: Some(session),
                ranks,
                threads: Some((cores() / neighbours.count()).max(1)),
                ..Cluster::alone()
            }))
        }
        (None, _) => {
            let _serving = Serving(&session);
            cluster::serve(&mut World);
            Ok(None)
        }
    }
}

/// Whether any thread may call MPI, and then digests of a rank's executable (zero if it cannot be
/// read), of its arguments, and of its machine with the cores that it may use there.
type Greeting = [u64; 4];

fn greeting(threading: Threading) -> Greeting {
    let executable = env::current_exe().and_then(fs::read);
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let allowed = status
        .lines()
        .find(|line| line.starts_with("Cpus_allowed:"));
    [
        (threading >= Threading::Serialized).into(),
        executable.map_or(0, digest),
        digest(env::args_os().skip(1).collect::<Vec<_>>()),
        digest((mpi::environment::processor_name().ok(), allowed)),
    ]
}

fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Why the ranks cannot work together. Each comes to the same conclusion.
fn objection(greetings: &[Greeting]) -> Option<String> {
    let [_, first_executable, first_arguments, _] = greetings[0];
    let mut ranks = greetings.iter().enumerate();
    ranks.find_map(|(rank, &[threaded, executable, arguments, _])| {
        Some(if threaded == 0 {
            "this MPI library lacks MPI_THREAD_SERIALIZED; use one built with thread support".into()
        } else if executable == 0 {
            format!("rank {rank} cannot read its own executable; make that file readable")
        } else if executable != first_executable {
            format!("rank {rank} runs another executable than rank 0; start the same file on all")
        } else if arguments != first_arguments {
            format!(
                "rank {rank} has other arguments than rank 0, but all ranks make one run; give them \
                 the same, or {INDEPENDENT}"
            )
        } else {
            return None;
        })
    })
}

/// All ranks. One thread uses it at a time, since a [`Link`] is borrowed mutably.
struct World;

// SAFETY: MPI delivers the messages of one sender whole and in order, only `join` can have started
// it, and that has seen that all ranks run one executable.
unsafe impl Link for World {
    fn send(&mut self, to: usize, message: &[u8]) {
        let world = SimpleCommunicator::world();
        for piece in message.chunks(PIECE_BYTES) {
            world.process_at_rank(to as i32).send(piece);
        }
    }

    fn receive(&mut self, from: usize, message: &mut [u8]) {
        let (world, began) = (SimpleCommunicator::world(), Instant::now());
        let sender = world.process_at_rank(from as i32);
        for piece in message.chunks_mut(PIECE_BYTES) {
            while sender.immediate_probe().is_none() {
                match began.elapsed() < PATIENCE {
                    true => thread::yield_now(),
                    false => thread::sleep(NAP),
                }
            }
            sender.receive_into(piece);
        }
    }
}
