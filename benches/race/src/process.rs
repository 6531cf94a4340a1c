//! Jobs in processes of their own, so that each has its own peak memory, time limit and crash.
//!
//! The two ends talk over a socket pair, because Stan programs may print to the standard streams.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{costs, entrant};

/// What a worker is to do.
#[derive(Serialize, Deserialize)]
pub enum Job {
    Cost(costs::Job),
    Run(entrant::Job),
}

/// The worker's alarm went off.
#[derive(Debug, thiserror::Error)]
#[error("out of time")]
pub struct OutOfTime;

/// One end of a socket pair. A message is a line of JSON, and may be an error.
pub struct Channel(BufReader<UnixStream>);

impl Channel {
    pub fn send(&mut self, message: &impl Serialize) -> Result<()> {
        self.write(&Ok::<_, ()>(message))
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        if self.0.read_line(&mut line)? == 0 {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        serde_json::from_str::<Result<T, String>>(&line)?.map_err(|message| anyhow!(message))
    }

    /// Sends numbers as they are in memory, which unlike JSON keeps those that are not finite.
    pub fn send_numbers(&mut self, numbers: &[f64]) -> Result<()> {
        self.send(&numbers.len())?;
        let bytes: Vec<u8> = numbers.iter().flat_map(|x| x.to_ne_bytes()).collect();
        Ok(self.0.get_mut().write_all(&bytes)?)
    }

    pub fn receive_numbers(&mut self) -> Result<Vec<f64>> {
        let mut numbers = vec![[0; size_of::<f64>()]; self.receive()?];
        self.0.read_exact(numbers.as_flattened_mut())?;
        Ok(numbers.into_iter().map(f64::from_ne_bytes).collect())
    }

    fn write(&mut self, message: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(message)? + "\n";
        Ok(self.0.get_mut().write_all(line.as_bytes())?)
    }
}

/// A process at work on a job. Dropping this ends it.
pub struct Worker {
    child: Child,
    channel: Channel,
}

impl Worker {
    /// Starts a job, with this many threads in rayon's global pool.
    pub fn start(job: &Job, threads: usize) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut channel = Channel(BufReader::new(ours));
        let child = Command::new(std::env::current_exe()?)
            .arg("worker")
            .env("RAYON_NUM_THREADS", threads.to_string())
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .spawn()?;
        channel.send(job)?;
        Ok(Self { child, channel })
    }

    /// Holds an exchange with the worker, and explains its death if it dies meanwhile.
    pub fn talk<T>(&mut self, exchange: impl FnOnce(&mut Channel) -> Result<T>) -> Result<T> {
        exchange(&mut self.channel).or_else(|error| {
            if !error.is::<io::Error>() {
                return Err(error);
            }
            match self.child.wait()? {
                status if status.signal() == Some(libc::SIGALRM) => Err(OutOfTime.into()),
                status => Err(anyhow!("crashed with {status}")),
            }
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only if the process has already been reaped.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// The worker's side: does the one job that arrives on standard input.
pub fn serve() -> Result<()> {
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    let mut channel = Channel(BufReader::new(socket.into()));
    let outcome = match channel.receive()? {
        Job::Cost(job) => job.work(&mut channel),
        Job::Run(job) => job.work(&mut channel),
    };
    outcome.or_else(|error| channel.write(&Err::<(), _>(format!("{error:#}"))))
}

/// The first line of an error, which is what fits in a table.
pub fn headline(error: &anyhow::Error) -> String {
    let message = format!("{error:#}");
    message.lines().next().unwrap_or_default().into()
}
