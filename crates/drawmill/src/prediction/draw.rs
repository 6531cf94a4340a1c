//! One predictive draw for each draw of the parameters.

use drawmill_diagnostics::{Problem, ProblemKind, Verdict};
use drawmill_formats::{Block, Chain, DrawTable, Kind, Variable};
use drawmill_model::{Generator, Layout, Model};
use rayon::prelude::*;

use super::Prediction;
use super::generated::{generate, generated_layouts};
use super::points::Points;
use crate::columns::chain_of;
use crate::outcomes::Outcomes;
use crate::{Error, Posterior};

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
            advice: "A missing bound, a vague prior or an extreme predictor can put an argument out of range.".into(),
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
