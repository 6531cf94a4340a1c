//! One predictive draw for each draw of the parameters.

use drawmill_diagnostics::text::sentence;
use drawmill_diagnostics::{Problem, ProblemKind, Verdict};
use drawmill_formats::{Block, Chain, DrawTable, Kind, Variable};
use drawmill_model::{Generator, Layout, Model};
use rayon::prelude::*;

use super::Prediction;
use crate::columns::chain_of;
use crate::outcomes::Outcomes;
use crate::{Error, Posterior};

/// Draws of the parameters: for each chain, its positions.
pub(super) struct Points(Vec<Vec<Vec<f64>>>);

impl Points {
    /// `draws` evenly spaced positions from each of the `chains`, which hold `all` end to end.
    pub fn thinned(chains: &[Vec<f64>], all: usize, draws: usize) -> Self {
        let thin = |chain: &Vec<f64>| {
            let dimension = chain.len() / all;
            let position = |index| chain[index * all / draws * dimension..][..dimension].to_vec();
            (0..draws).map(position).collect()
        };
        Self(chains.iter().map(thin).collect())
    }

    /// The same from a posterior, whose other positions may stay on disk.
    pub fn of(posterior: &Posterior, draws: usize) -> Result<Self, Error> {
        let outline = posterior.outline();
        let thin = |chain| {
            let places = (0..draws).map(|index| index * outline.draws() / draws);
            (places.map(|at| Ok(posterior.positions_of(chain, at..at + 1)?.into_owned()))).collect()
        };
        (0..outline.chains.len())
            .map(thin)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// Up to `count` of them, from all chains.
    pub fn some(&self, count: usize) -> impl Iterator<Item = &[f64]> {
        let step = (self.0.len() * self.0[0].len()).div_ceil(count);
        self.0.iter().flatten().step_by(step).map(Vec::as_slice)
    }
}

/// What is drawn.
pub(super) enum Target {
    Outcomes(Outcomes),
    /// Some of a model's generated quantities, by their places among those.
    Generated(Model, Vec<usize>),
}

/// The chains, how many draws failed, and why the first did.
type Drawn = (Vec<Chain<'static>>, usize, Option<String>);

impl Target {
    pub fn generated(model: &Model) -> Self {
        Self::Generated(model.clone(), (0..generated_layouts(model).len()).collect())
    }

    fn layouts(&self) -> Vec<&Layout> {
        match self {
            Self::Outcomes(outcomes) => outcomes.variables.iter().map(|it| &it.layout).collect(),
            Self::Generated(model, kept) => kept
                .iter()
                .map(|&it| &generated_layouts(model)[it])
                .collect(),
        }
    }

    pub fn width(&self) -> usize {
        self.layouts().iter().map(|layout| layout.len()).sum()
    }

    pub fn draw(
        &self,
        points: &Points,
        mut verdict: Verdict,
        generator: &Generator,
    ) -> Result<Prediction, Error> {
        let (width, is_generated) = (self.width(), matches!(self, Self::Generated(..)));
        let ((chains, failures, first_failure), observed) = match self {
            Self::Outcomes(outcomes) => {
                let mut replicator = outcomes.replicator()?;
                let draw = move |position: &[f64], generator: &mut Generator, draw: &mut [f64]| {
                    replicator
                        .draw(position, generator, draw)
                        .map_err(|(index, error)| {
                            format!("in {}: {error}", outcomes.observations[index].label)
                        })
                };
                (
                    chains(points, width, generator, draw),
                    outcomes.observed.clone(),
                )
            }
            Self::Generated(model, kept) => {
                let drawn = chains(points, width, generator, generate(model, kept));
                (drawn, vec![f64::NAN; width])
            }
        };
        verdict.problems.extend(first_failure.map(|cause| Problem {
            kind: ProblemKind::NotFinite,
            variables: Vec::new(),
            finding: format!(
                "{failures} predictive draws failed, and hold NaN. The first: {cause}."
            ),
            advice: "Vague priors or extreme predictors can put an argument out of range.".into(),
        }));
        let table = DrawTable {
            variables: self.layouts().into_iter().map(variable).collect(),
            chains,
            ..DrawTable::default()
        };
        let mut draws = Posterior::new(table, Vec::new());
        draws.provenance.verdict = verdict.into();
        Ok(Prediction {
            draws,
            is_drawn: observed
                .iter()
                .map(|it| is_generated || !it.is_nan())
                .collect(),
            observed,
            is_prior: false,
            is_generated,
            notes: Vec::new(),
        })
    }
}

/// The note that generated quantities stand in for outcomes that met this `refusal`. They cannot if
/// they draw no random number, as when they only turn parameters to another scale.
pub(super) fn stand_in(
    model: &Model,
    refusal: Error,
    points: &Points,
    generator: &Generator,
) -> Result<String, Error> {
    /// A draw may be under a condition, or fail before it is made.
    const TRIES: usize = 10;
    let (mut draw, mut advanced) = (generate(model, &[]), generator.clone());
    points
        .some(TRIES)
        .for_each(|it| _ = draw(it, &mut advanced, &mut []));
    match refusal {
        _ if advanced != *generator => Ok(format!(
            "These are the generated quantities. {}",
            sentence(refusal)
        )),
        Error::CannotSimulate { place, cause } => {
            let way_out = "draw what is to be predicted in the generated quantities";
            Err(Error::cannot_simulate(
                place,
                format!("{cause}, or {way_out}"),
            ))
        }
        refusal => Err(refusal),
    }
}

pub(super) fn generated_layouts(model: &Model) -> &[Layout] {
    let generated = model.parts().generated.as_ref();
    generated.map_or(&[], |generated| generated.layouts())
}

/// A function that writes the `kept` generated quantities at a position, end to end.
pub(super) fn generate(
    model: &Model,
    kept: &[usize],
) -> impl FnMut(&[f64], &mut Generator, &mut [f64]) -> Result<(), String> + Clone + Send + use<> {
    let lens: Vec<usize> = generated_layouts(model).iter().map(Layout::len).collect();
    let mut all = vec![0.0; model.layouts().map(Layout::len).sum()];
    let start = |index: usize| all.len() - lens[index..].iter().sum::<usize>();
    let places: Vec<usize> =
        (kept.iter().flat_map(|&it| start(it)..start(it) + lens[it])).collect();
    let mut constrainer = model.constrainer();
    move |position, generator, draw| {
        let outcome = constrainer.draw(position, generator, &mut all);
        (draw.iter_mut().zip(&places)).for_each(|(value, &place)| *value = all[place]);
        outcome
    }
}

/// Each chain has a stream of its own, so the threads do not matter.
fn chains(
    points: &Points,
    width: usize,
    generator: &Generator,
    draw: impl FnMut(&[f64], &mut Generator, &mut [f64]) -> Result<(), String> + Clone + Send,
) -> Drawn {
    let mut generator = generator.clone();
    let jobs = points.0.iter().map(|positions| {
        generator.jump();
        (positions, generator.clone(), draw.clone())
    });
    let drawn: Vec<_> = (jobs.collect::<Vec<_>>().into_par_iter())
        .map(|(positions, mut generator, mut draw)| {
            let (mut failures, mut first) = (0, None);
            let chain = chain_of(positions.len(), width, |index, values| {
                if let Err(cause) = draw(&positions[index], &mut generator, values) {
                    failures += 1;
                    first.get_or_insert(cause);
                }
            });
            (chain, failures, first)
        })
        .collect();
    let failures = drawn.iter().map(|it| it.1).sum();
    let first = drawn.iter().find_map(|it| it.2.clone());
    (drawn.into_iter().map(|it| it.0).collect(), failures, first)
}

pub(crate) fn variable(layout: &Layout) -> Variable {
    Variable {
        kind: if layout.integer {
            Kind::Int
        } else {
            Kind::Real
        },
        ..Variable::new(&layout.name, &*layout.shape, Block::Generated)
    }
}
