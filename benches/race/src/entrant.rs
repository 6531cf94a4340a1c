//! One run of one sampler on one Stan program, in new processes.

use std::fs;
use std::hint::black_box;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use drawmill::formats::Block;
use drawmill::stan::{Posterior, Program};
use drawmill::{Data, Fit, RunFolder, Source};
use serde::{Deserialize, Serialize};

use crate::clock::{peak_memory, set_alarm};
use crate::database::Files;
use crate::nuts::{self, Form};
use crate::process::{self, Channel, Worker};
use crate::score::{Answer, Column, Mixing};
use crate::stanli::{Metric, Stanli};
use crate::{CHAINS, THREADS};

/// A rival that takes longer than this to prepare is stuck. It is not held to the run's limit.
const PREPARATION_SECONDS: f64 = 60.0;

/// A sampler in one of its forms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entrant {
    Drawmill,
    NutsDiagonal,
    NutsLowRank,
    StanliDiagonal,
    StanliDense,
}

impl Entrant {
    pub fn name(self) -> &'static str {
        match self {
            Self::Drawmill => "drawmill",
            Self::NutsDiagonal => "nuts-rs diagonal",
            Self::NutsLowRank => "nuts-rs low-rank",
            Self::StanliDiagonal => "stanli diagonal",
            Self::StanliDense => "stanli dense",
        }
    }

    pub fn is_nuts_rs(self) -> bool {
        matches!(self, Self::NutsDiagonal | Self::NutsLowRank)
    }
}

/// What a run cost.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Work {
    pub dimension: usize,
    /// Warm-up and sampling, on the wall clock.
    pub seconds: f64,
    /// For drawmill, all from starting the process to the saved run. For a rival, only preparation,
    /// warm-up and sampling.
    pub whole_seconds: f64,
    pub gradients: u64,
    pub divergences: usize,
    /// In bytes, of the largest process.
    pub peak_memory: Option<f64>,
}

/// A run that reached its end.
pub struct Finished {
    pub work: Work,
    pub mixing: Mixing,
    pub answer: Answer,
    /// The first problem in drawmill's verdict.
    pub problem: Option<String>,
}

/// What a worker sends before its columns.
#[derive(Serialize, Deserialize)]
struct Report {
    work: Work,
    problem: Option<String>,
    /// The parameters, and then any other columns.
    names: Vec<String>,
    parameters: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub entrant: Entrant,
    pub files: Files,
    /// stanli's library.
    pub stanli: PathBuf,
    /// Where drawmill saves its run.
    pub output: PathBuf,
    pub seed: u32,
    /// The time allowed, in seconds.
    pub limit: f64,
    /// Names that the reference has, for drawmill to report even if they are not parameters.
    pub compared: Vec<String>,
    pub chains: Range<usize>,
}

impl Job {
    /// Runs the job and scores its draws.
    pub fn run(&self) -> Result<Finished> {
        let began = Instant::now();
        let mut workers = self.start()?;
        let mut reports = Vec::new();
        for worker in &mut workers {
            reports.push(worker.talk(Channel::receive::<Report>)?);
        }
        let elapsed = began.elapsed().as_secs_f64();

        let mut report = reports.remove(0);
        reports
            .iter()
            .for_each(|other| report.work.join(&other.work));
        if self.entrant == Entrant::Drawmill {
            report.work.whole_seconds = elapsed;
        }
        let mut columns = Vec::new();
        for name in report.names {
            let mut chains = Vec::new();
            for index in 0..CHAINS {
                let worker = index * workers.len() / CHAINS;
                chains.push(workers[worker].talk(Channel::receive_numbers)?);
            }
            columns.push(Column { name, chains });
        }
        Ok(Finished {
            work: report.work,
            mixing: Mixing::of(&columns[..report.parameters]),
            answer: Answer::of(&columns),
            problem: report.problem,
        })
    }

    /// stanli's gradient is only safe on the main thread, so nuts-rs gets a process for each core.
    fn start(&self) -> Result<Vec<Worker>> {
        let processes = if self.entrant.is_nuts_rs() {
            THREADS
        } else {
            1
        };
        let start = |index| {
            let job = Self {
                chains: index * CHAINS / processes..(index + 1) * CHAINS / processes,
                ..self.clone()
            };
            Worker::start(&process::Job::Run(job), THREADS / processes)
        };
        let mut workers = (0..processes).map(start).collect::<Result<Vec<_>>>()?;
        if self.entrant != Entrant::Drawmill {
            // None samples until all are prepared.
            for worker in &mut workers {
                worker.talk(Channel::receive::<()>)?;
            }
            for worker in &mut workers {
                worker.talk(|channel| channel.send(&()))?;
            }
        }
        Ok(workers)
    }

    /// The worker's side of [`Self::run`].
    pub fn work(self, channel: &mut Channel) -> Result<()> {
        match self.entrant {
            Entrant::Drawmill => self.work_as_drawmill(channel),
            _ => self.work_as_rival(channel),
        }
    }

    /// Does all that `drawmill sample` does.
    fn work_as_drawmill(&self, channel: &mut Channel) -> Result<()> {
        set_alarm(self.limit);
        rayon::ThreadPoolBuilder::new()
            .use_current_thread()
            .build_global()?;
        let (program, stan) = load_model(&self.files)?;
        let folder = RunFolder::numbered(&self.output, "run")?;
        let source = Source {
            name: "model",
            program: Some(program.text()),
            data: Some(stan.data()),
            seconds: 0.0,
        };
        let sampling = drawmill::sample_stan(&stan).seed(self.seed.into());
        let fit = sampling.chains(CHAINS).save_in(folder, source).run()?;
        black_box(fit.overview().to_string());
        set_alarm(0.0);

        let (mut names, others) = self.reported_names(&fit);
        let parameters = names.len();
        names.extend(others);
        let report = Report {
            work: Work::of_fit(&fit, stan.model().dimension()),
            problem: first_problem(&fit),
            names,
            parameters,
        };
        channel.send(&report)?;
        for name in &report.names {
            let chains = fit.chains(name)?;
            chains
                .iter()
                .try_for_each(|chain| channel.send_numbers(chain))?;
        }
        Ok(())
    }

    /// The parameters' entries, and the others that are to be compared.
    fn reported_names(&self, fit: &Fit) -> (Vec<String>, Vec<String>) {
        let variables = fit.table().variables.iter();
        let parameters = variables.filter(|variable| variable.block == Block::Parameter);
        let parameters: Vec<_> = parameters.flat_map(|v| v.element_names()).collect();
        let mut others = self.compared.clone();
        others.retain(|name| !parameters.contains(name) && fit.chains(name).is_ok());
        (parameters, others)
    }

    fn work_as_rival(&self, channel: &mut Channel) -> Result<()> {
        set_alarm(PREPARATION_SECONDS);
        let stanli = Stanli::load(&self.stanli)?;
        let began = Instant::now();
        let program = fs::read_to_string(&self.files.program)?;
        let mut model = stanli.model(&program, &fs::read_to_string(&self.files.data)?)?;
        let (preparation, dimension) = (began.elapsed().as_secs_f64(), model.dimension());
        channel.send(&())?;
        channel.receive::<()>()?;

        set_alarm(self.limit);
        let began = Instant::now();
        let mut nuts_rs = |form| {
            let gradient = |position: &[f64], slopes: &mut [f64]| model.gradient(position, slopes);
            nuts::sample(form, dimension, gradient, self.seed, self.chains.clone())
        };
        let chains = match self.entrant {
            Entrant::NutsDiagonal => nuts_rs(Form::Diagonal),
            Entrant::NutsLowRank => nuts_rs(Form::LowRank),
            Entrant::StanliDense => model.sample(Metric::Dense, self.seed, CHAINS, THREADS),
            _ => model.sample(Metric::Diagonal, self.seed, CHAINS, THREADS),
        }?;
        let seconds = began.elapsed().as_secs_f64();
        set_alarm(0.0);

        let names = model.names();
        channel.send(&Report {
            work: Work {
                dimension,
                seconds,
                whole_seconds: preparation + seconds,
                gradients: chains.gradients,
                divergences: chains.divergences,
                peak_memory: peak_memory(),
            },
            problem: None,
            parameters: names.len(),
            names: names.clone(),
        })?;
        let mut constrained = Vec::new();
        for positions in &chains.positions {
            let rows = positions.chunks(dimension).map(|x| model.constrain(x));
            constrained.push(rows.collect::<Result<Vec<_>>>()?.concat());
        }
        let columns = Column::from_rows(names, &constrained);
        let mut chains = columns.iter().flat_map(|column| &column.chains);
        chains.try_for_each(|chain| channel.send_numbers(chain))
    }
}

impl Work {
    pub fn of_fit(fit: &Fit, dimension: usize) -> Self {
        let phases = fit.seconds();
        let seconds = phases.warmup + phases.sampling;
        Self {
            dimension,
            seconds,
            whole_seconds: phases.prepare + seconds + phases.finish,
            gradients: fit.gradients(),
            divergences: fit.summary().divergences.unwrap_or(0),
            peak_memory: peak_memory(),
        }
    }

    /// Adds the work of a process that ran at the same time.
    fn join(&mut self, other: &Self) {
        self.seconds = self.seconds.max(other.seconds);
        self.whole_seconds = self.whole_seconds.max(other.whole_seconds);
        self.gradients += other.gradients;
        self.divergences += other.divergences;
        self.peak_memory = self
            .peak_memory
            .zip(other.peak_memory)
            .map(|(a, b)| a.max(b));
    }
}

pub fn first_problem(fit: &Fit) -> Option<String> {
    let problem = fit.summary().verdict.problems.first();
    problem.map(|problem| problem.finding.clone())
}

pub fn load_model(files: &Files) -> Result<(Program, Posterior)> {
    let program = Program::from_file(&files.program)?;
    let posterior = program.posterior(&Data::from_file(&files.data)?, 1)?;
    Ok((program, posterior))
}
