//! Where random numbers come from: a generator, or a graph that will be given one.

use drawmill_model::{Distribution, Expr, Generator, Operation, Scratch};
use rand::SeedableRng;
use smallvec::SmallVec;

use super::arguments::INT_RANGE;
use crate::error::{Error, Result};
use crate::value::valid;

/// A generator's state as numbers, each of which holds 32 of its bits exactly.
pub const STATE_LEN: usize = 8;

const FAILURE: &str = "an argument is outside its domain";

/// A source of random numbers.
#[derive(Clone)]
pub enum Stream {
    Live(Generator),
    /// Each draw is an operation from one state of a generator to the next, which keeps them in order.
    Traced {
        state: Expr,
        /// Not zero where the next draw is made: for all of its entries, or for each.
        mask: Expr,
    },
}

impl Stream {
    /// `len` random entries.
    pub fn draw(&mut self, distribution: impl Distribution + 'static, len: usize) -> Result<Expr> {
        let arguments = distribution.arguments();
        match self {
            Self::Live(generator) => draw_now(&distribution, &arguments, generator, len),
            Self::Traced { state, mask } => {
                let inputs = [&[state.clone(), mask.clone()], &arguments[..]].concat();
                let draw = Draw {
                    is_discrete: distribution.support().is_none(),
                    distribution: Box::new(distribution),
                };
                let output = valid(Expr::apply(draw, &inputs, STATE_LEN + len))?;
                *state = output.slice(0..STATE_LEN);
                Ok(output.slice(STATE_LEN..STATE_LEN + len))
            }
        }
    }
}

fn draw_now(
    distribution: &dyn Distribution,
    arguments: &[Expr],
    generator: &mut Generator,
    len: usize,
) -> Result<Expr> {
    let mut numbers = SmallVec::<&[f64], 4>::new();
    for argument in arguments {
        valid(argument.clone())?;
        numbers.push(argument.values().ok_or_else(Error::not_known)?);
    }
    let mut entries: SmallVec<f64, 4> = std::iter::repeat_n(0.0, len).collect();
    distribution.draw(&numbers, generator, &mut entries)?;
    let entries = match entries[..] {
        [only] => Expr::from(only),
        _ => Expr::from(&entries[..]),
    };
    match distribution.support() {
        None => valid(entries.require(INT_RANGE, "the integer that was drawn")),
        Some(_) => Ok(entries),
    }
}

/// The state of `generator`.
pub fn state_of(generator: &Generator) -> [f64; STATE_LEN] {
    let bytes = generator.state();
    std::array::from_fn(|word| u32::from_le_bytes(bytes.as_chunks().0[word]).into())
}

/// The generator in `state`, unless an earlier failure has left that NaN.
pub fn generator_in(state: &[f64]) -> Option<Generator> {
    let mut bytes = [0; 4 * STATE_LEN];
    for (bytes, &word) in bytes.as_chunks_mut().0.iter_mut().zip(state) {
        *bytes = (word as u32).to_le_bytes();
    }
    (!state[0].is_nan()).then(|| Generator::from_seed(bytes))
}

/// From a state, a mask and the distribution's arguments to the next state and the entries.
struct Draw {
    distribution: Box<dyn Distribution>,
    is_discrete: bool,
}

impl Operation for Draw {
    fn name(&self) -> &str {
        self.distribution.name()
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        _: &mut Scratch,
    ) -> Result<(), &'static str> {
        let (mask, arguments) = (inputs[1], &inputs[2..]);
        let mut generator = generator_in(inputs[0]).ok_or(FAILURE)?;
        let (state, mut entries) = output.split_at_mut(STATE_LEN);
        let (rows_in_each, mut start) = (entries.len() / mask.len(), 0);
        for run in mask.chunk_by(|left, right| (*left == 0.0) == (*right == 0.0)) {
            let rows = start..start + run.len();
            let own = (entries.split_off_mut(..run.len() * rows_in_each)).ok_or(FAILURE)?;
            start = rows.end;
            if run[0] == 0.0 {
                own.fill(0.0);
                continue;
            }
            let arguments: SmallVec<&[f64], 4> = (arguments.iter())
                .map(|&column| match mask.len().min(column.len()) {
                    0 | 1 => column,
                    _ => &column[rows.clone()],
                })
                .collect();
            let drawn = self.distribution.draw(&arguments, &mut generator, own);
            let fits = |&entry: &f64| INT_RANGE.contains(entry);
            if drawn.is_err() || (self.is_discrete && !own.iter().all(fits)) {
                return Err(FAILURE);
            }
        }
        state.copy_from_slice(&state_of(&generator));
        Ok(())
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, _: &Expr) -> Vec<Expr> {
        vec![Expr::default(); inputs.len()]
    }
}
