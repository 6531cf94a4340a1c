//! Fitting the stand-in of a site whose effects are mapped together.
//!
//! The site's prior is left out while it is probed. A basis function's weight may have a width of
//! 1e-20, and its likelihood would be lost in the rounding of its prior.

use super::smoothed::Smoothed;
use super::trial::Trial;
use crate::hierarchy::chart::Conditional;
use crate::hierarchy::spread::Spread;
use crate::hierarchy::tie::Tie;
use crate::hierarchy::whitening::{Coupling, Quadratic, Whitening};
use crate::{Expr, Matrix};

/// The step of a difference, as a share of the furthest that the offset moves an effect.
const STEP: f64 = 1e-4;

/// An effect with a narrower prior than this is taken to have no likelihood.
const LEAST_WIDTH: f64 = 1e-100;

/// The share of its diagonal that is added to `H`, so that rounding leaves it positive.
const JITTER: f64 = 1e-10;

/// A site at a fixed position in the model's own coordinates, where its likelihood can be probed.
///
/// Like the function that is climbed, a probe takes the mean of two points. At the peak itself, the
/// likelihood of separated data is flat.
pub(super) struct Probe<'a> {
    trial: &'a mut Trial,
    site: usize,
    /// The position, whose entries for this site are standardised.
    position: Vec<f64>,
    standardized: Expr,
    /// How far the two points lie either side of those.
    offset: Expr,
    /// A sign for each entry.
    signs: Vec<f64>,
    prior: Conditional,
    /// One over each width.
    inverses: Expr,
}

/// A new stand-in, and the site's mapped coordinates under it.
pub(super) struct Refit {
    pub likelihood: Quadratic,
    pub mapped: Vec<f64>,
    /// For a tied site, the [`tangle`](super::separate::tangle) of its likelihood.
    pub tangle: f64,
    /// The root mean square of the change in the log spreads.
    pub change: f64,
}

impl<'a> Probe<'a> {
    /// The two points lie `reach` either side of `mapped` in each of the site's coordinates.
    pub fn new(density: &'a mut Smoothed, site: usize, mapped: &[f64], reach: f64) -> Self {
        let trial = &mut density.trial;
        let (mut moved, mut signs) = (mapped.to_vec(), Vec::new());
        for at in trial.sites[site].coordinates(trial.model.parts()) {
            moved[at] += reach * density.signs[at];
            signs.push(density.signs[at]);
        }
        let [standardized, side] = [mapped, &moved].map(|position| {
            let entries = trial.entries(site, position).into_iter();
            entries.map(|entry| entry.standardized).collect::<Expr>()
        });
        let prior = trial.prior(site, mapped);
        let width = prior.effects.width.broadcast(signs.len());
        Self {
            offset: side - &standardized,
            standardized,
            signs,
            inverses: width.abs().lt(LEAST_WIDTH).select(0.0, 1.0 / &width),
            position: mapped.to_vec(),
            prior,
            trial,
            site,
        }
    }

    /// The gradient of the log likelihood over its sharpness, after the effects are moved by `shift`.
    fn slope(&mut self, shift: Expr) -> Option<Expr> {
        let tie = self.prior.effects.tie.as_ref();
        let moved = &self.standardized + Tie::undo(tie, shift) * &self.inverses;
        let mut slope = Expr::default();
        for side in [&moved + &self.offset, &moved - &self.offset] {
            let one = (self.trial).likelihood_slope(self.site, &mut self.position, side.values()?);
            slope += 0.5 * Expr::from(one);
        }
        Some(Tie::undo_transposed(
            tie,
            slope * &self.inverses / &self.prior.sharpness,
        ))
    }

    fn slope_here(&mut self) -> Option<Expr> {
        self.slope(Expr::from(vec![0.0; self.standardized.len()]))
    }

    fn effects(&self) -> Expr {
        self.prior.effects.at(&self.standardized)
    }

    /// The pull with which the curvature of `likelihood` gives the true gradient here.
    pub fn pull(&mut self, likelihood: &Quadratic) -> Option<Expr> {
        Some(self.slope_here()? + likelihood.curving(&self.effects()))
    }

    /// Measures a stand-in of the same form as `old`, unless something is not finite.
    pub fn refit(&mut self, old: &Quadratic) -> Option<Refit> {
        let (signs, here) = (&self.signs.clone(), self.slope_here()?);
        let len = signs.len();
        let Spread { width, tie, .. } = &self.prior.effects;
        let widths = match tie {
            Some(Tie::Lower(lower)) => width * lower.diagonal(),
            _ => width.clone(),
        };
        let moves = Tie::apply(tie.as_ref(), width * &self.offset);
        let step = STEP * (moves.abs().values()?.iter().copied()).fold(0.0, f64::max);
        let mut curving = |direction: Expr| Some((&here - self.slope(direction * step)?) / step);
        let mut tangle = 0.0;
        let mut likelihood = match &old.coupling {
            None => {
                let turned = |row: usize| [signs[row], -signs[row]][row % 2];
                let [first, second] = [Expr::from(signs), (0..len).map(turned).collect()]
                    .map(|signs| Some(curving(signs.clone())? * signs));
                let (first, second) = (first?, second?);
                let [left, right] =
                    [first.values()?, second.values()?].map(|it| it.iter().copied());
                tangle = super::separate::tangle(left.zip(right));
                Quadratic {
                    curvature: (0.5 * (first + second)).max(0.0),
                    ..Quadratic::default()
                }
            }
            Some(form) => {
                let unit = |column| (0..len).map(|row| f64::from(row == column)).collect();
                let columns = (0..len).map(|column| curving(unit(column)));
                positive_part(
                    &Matrix::from_columns(columns.collect::<Option<Vec<_>>>()?),
                    form,
                )
            }
        };
        likelihood.pull = here + likelihood.curving(&self.effects());
        let precision =
            |of: &Quadratic| 1.0 + &of.curvature * widths.square() * &self.prior.sharpness;
        let changes = 0.5 * (precision(&likelihood) / precision(old)).ln();
        let change = changes.square().mean().sqrt().value()?;
        let mapped = Whitening::new(&self.prior, &likelihood);
        let mapped = mapped.backward(&self.standardized).values()?.to_vec();
        mapped
            .iter()
            .all(|value| value.is_finite())
            .then_some(Refit {
                likelihood,
                mapped,
                tangle,
                change,
            })
    }
}

/// The nearest symmetric matrix with no negative eigenvalue, in the given `form`.
fn positive_part(matrix: &Matrix, form: &Coupling) -> Quadratic {
    let symmetric = matrix.zip_with(&matrix.transpose(), |own, mirror| 0.5 * (own + mirror));
    let (curvature, coupling) = match form {
        Coupling::Axes(_) => {
            let eigen = symmetric.symmetric_eigen();
            (eigen.values.max(0.0), Coupling::Axes(eigen.vectors))
        }
        Coupling::Entries(_) => {
            // Effects may have very different units, which would swamp the small eigenvalues.
            let roots = symmetric.diagonal().abs().sqrt();
            let inverses = roots.gt(0.0).select(1.0 / &roots, 0.0);
            let scaled = symmetric.scale_rows(&inverses).scale_columns(&inverses);
            let eigen = scaled.symmetric_from_lower().symmetric_eigen();
            let half = eigen.vectors.scale_columns(eigen.values.max(0.0).sqrt());
            let whole = half.scale_rows(roots).tcrossprod();
            let entries = whole.add_diagonal(-whole.diagonal());
            (
                whole.diagonal() * (1.0 + JITTER),
                Coupling::Entries(entries),
            )
        }
    };
    Quadratic {
        curvature,
        pull: Expr::default(),
        coupling: Some(coupling),
    }
}
