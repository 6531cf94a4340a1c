//! A program on new rows, with the parameters and the summaries of the original ones.

use std::cell::LazyCell;

use drawmill_formats::{Arrangement, Data, Extent, NewRows};
use drawmill_model::Model;

use super::Evaluator;
use super::declare::sizes_of;
use super::prepare::{declarations, prepare};
use super::summaries::{Summaries, Tape};
use super::usage::{Usage, usages};
use crate::Posterior;
use crate::error::{Error, ErrorKind, Result};

/// What stands in for outcomes that are not known, until the program accepts it: the original
/// values, and then numbers that counts and categories always allow.
const FILLERS: [Option<f64>; 3] = [None, Some(0.0), Some(1.0)];

/// A program with new data in place of some of the original.
///
/// Summaries such as `mean(x)` keep their original values. That does not make every program treat
/// each row by itself, so compare its models of several [`Arrangement`]s before trusting one.
pub struct NewData {
    original: Posterior,
    rows: NewRows,
    /// The variables that the new data do not give.
    absent: Vec<(String, Usage)>,
    /// For the original rows and for the new.
    fillers: [Option<f64>; 2],
    tape: Option<Tape>,
    /// Of the original rows and of the new.
    models: Vec<Model>,
}

impl Posterior {
    /// The program with the rows and the scalars of `new`, which need not hold the outcomes.
    ///
    /// # Errors
    ///
    /// The new data lack a predictor, do not fit their declarations, or need other parameters.
    pub fn with_new_data(&self, new: &Data) -> Result<NewData, Error> {
        let unit = self.program().unit();
        let rows = new_rows(self, new).map_err(|error| error.with_source(&unit.source))?;
        let absent: Vec<_> = (usages(unit).filter(|(name, _)| !rows.is_given(name))).collect();
        // A likelihood with no sampler is not drawn from, so it matters not how it reads its outcomes.
        let drawn = LazyCell::new(|| self.model().observations().unwrap_or_default());
        let is_needed = |name: &String, it: &Usage| match it.is_stated {
            _ if !(it.is_predictor || it.gives_trials) => false,
            true => {
                (drawn.first()).is_some_and(|first| it.gives_trials || first.given.contains(name))
            }
            false => true,
        };
        match (absent.iter()).find(|(name, it)| rows.has_rows(name) && is_needed(name, it)) {
            Some((name, usage)) if usage.is_stated => return Err(needed_outcome(name, usage)),
            Some((name, _)) => return Err(rows.absent(name).into()),
            None => {}
        }
        let mut new = NewData {
            original: self.clone(),
            rows,
            absent,
            fillers: [None; 2],
            tape: None,
            models: Vec::new(),
        };
        new.add_model(Arrangement::Original)?;
        if new.has_rows() {
            new.add_model(Arrangement::New)?;
        }
        Ok(new)
    }
}

impl NewData {
    /// Whether the new data have rows, and not only other scalars.
    pub fn has_rows(&self) -> bool {
        self.rows.counts(Arrangement::New).next().is_some()
    }

    /// Whether the new data give all outcomes. If not, those in the models are placeholders.
    pub fn has_outcomes(&self) -> bool {
        !self.absent.iter().any(|(_, usage)| usage.is_stated)
    }

    /// Whether a generated quantity reads rows that the new data do not give.
    pub fn rests_on_placeholders(&self, generated: &str) -> bool {
        let is_placeholder =
            |name: &str, usage: &Usage| usage.is_stated || self.rows.has_rows(name);
        let mut placeholders = (self.absent.iter()).filter(|(name, it)| is_placeholder(name, it));
        placeholders.any(|(_, usage)| usage.generated.iter().any(|it| it == generated))
    }

    /// What the user should be told about the reading of the new data.
    pub fn notes(&self) -> &[String] {
        self.rows.notes()
    }

    /// The program's model of these rows.
    ///
    /// # Errors
    ///
    /// The program does not run on them.
    pub fn model(&self, arrangement: Arrangement) -> Result<Model, Error> {
        match arrangement {
            Arrangement::Original => Ok(self.models[0].clone()),
            Arrangement::New => Ok(self.models[self.models.len() - 1].clone()),
            _ => Ok(self.run(arrangement)?.0),
        }
    }

    /// Finds a filler that the program accepts for these rows. An error is the first filler's.
    fn add_model(&mut self, arrangement: Arrangement) -> Result<()> {
        let mut attempt = |filler| {
            self.fillers[usize::from(arrangement == Arrangement::New)] = filler;
            self.run(arrangement)
        };
        let first = attempt(FILLERS[0]);
        let others = |error| (FILLERS[1..].iter().find_map(|&it| attempt(it).ok())).ok_or(error);
        let (model, summaries) = first.or_else(others).map_err(|error: Error| {
            error.note("this is with the new data; outcomes that they lack have placeholders")
        })?;
        self.tape.get_or_insert_with(|| summaries.tape());
        self.models.push(model);
        Ok(())
    }

    fn run(&self, arrangement: Arrangement) -> Result<(Model, Summaries)> {
        let filler = |name: &str, is_new: bool| {
            let (_, usage) = self.absent.iter().find(|(absent, _)| absent == name)?;
            let is_read = usage.is_predictor || usage.is_summarised || usage.gives_trials;
            self.fillers[usize::from(is_new)].filter(|_| usage.is_stated && (is_new || !is_read))
        };
        let data = self.rows.arrange(arrangement, filler);
        let counts = self
            .rows
            .counts(arrangement)
            .map(|(size, count)| (size.into(), count));
        let summaries = Summaries::new(self.tape.as_ref(), counts.collect());
        let (program, seed) = (self.original.program(), self.original.seed());
        let prepared = prepare(
            program.unit(),
            &data,
            seed,
            program.settings,
            Some(&summaries),
        )
        .map_err(|error| error.with_source(&program.unit().source))?;
        Ok((prepared.model, summaries))
    }
}

fn new_rows(original: &Posterior, new: &Data) -> Result<NewRows> {
    let program = original.program();
    let evaluator = Evaluator::new(program.unit(), program.settings);
    let parameter_of = |size: &str| {
        let is_it = |it| evaluator.extent(it) == Extent::variable(size);
        let mut parameters = declarations(&program.unit().tree.parameters);
        let parameter = parameters.find(|it| sizes_of(&it.ty).any(is_it))?;
        Some(evaluator.name(parameter.slot).to_owned())
    };
    Ok(NewRows::new(
        new,
        original.data(),
        &evaluator.all_wanted()?,
        parameter_of,
    )?)
}

fn needed_outcome(name: &str, usage: &Usage) -> Error {
    let (cause, help) = match usage.is_predictor {
        true => (
            "it is a predictor as well as an outcome",
            "give its column too, or simulate it in the generated quantities",
        ),
        false => (
            "its sums are the numbers of trials",
            "give it with any counts that have the right sums",
        ),
    };
    Error::new(
        ErrorKind::Data,
        format!("the new data lack `{name}`, and {cause}"),
    )
    .help(help)
}
