//! Declared constraints: as the model states them, and as checks.

use drawmill_model::{Constraint, Expr, number};

use super::Evaluator;
use crate::check::tree::{
    Constraint as Declared, Declaration, Element, Expression, SizedType, Structure,
};
use crate::error::{Error, ErrorKind, Result};
use crate::value::{Shape, Value, valid};

/// A variable, or one field of a tuple, with its declared type.
pub struct Leaf<'p> {
    /// For a field, the tuple's name with the field's number, as in Stan's files: `pair:2`.
    pub name: String,
    pub ty: &'p SizedType,
}

/// A known entry outside its bounds.
pub struct Violation {
    /// Its place in storage.
    pub place: usize,
    /// Such as "is -1, but must be at least 0".
    pub cause: String,
    /// The likely mistake, if the value suggests one.
    pub hint: Option<&'static str>,
}

impl<'p> Evaluator<'p> {
    /// The declared variable, or its fields.
    pub(super) fn leaves(&self, declaration: &'p Declaration) -> Vec<Leaf<'p>> {
        leaves(self.name(declaration.slot).into(), &declaration.ty)
    }

    /// The constraint on a value of `shape`.
    pub(super) fn constraint(&mut self, ty: &'p SizedType, shape: &Shape) -> Result<Constraint> {
        Ok(match &ty.constraint {
            Declared::None => Constraint::Real,
            Declared::Bounds { lower, upper } => Constraint::Bounded {
                lower: self.bound(lower, shape, f64::NEG_INFINITY)?,
                upper: self.bound(upper, shape, f64::INFINITY)?,
            },
            Declared::Affine { offset, multiplier } => Constraint::Affine {
                offset: self.bound(offset, shape, 0.0)?,
                multiplier: self.bound(multiplier, shape, 1.0)?,
            },
            Declared::Structure(structure) => structured(*structure),
        })
    }

    /// A bound, offset or multiplier for all entries of `shape`, or for each.
    fn bound(
        &mut self,
        bound: &'p Option<Expression>,
        shape: &Shape,
        default: f64,
    ) -> Result<Expr> {
        let Some(bound) = bound else {
            return Ok(default.into());
        };
        let value = self.evaluate(bound)?.into_uniform()?;
        if !shape.sizes.ends_with(&value.shape().sizes) {
            let message = format!("`{}` does not fit a variable of `{shape}`", value.shape());
            return Err(Error::new(ErrorKind::Size, message)
                .at(bound.span)
                .help("give one number, or one for each entry"));
        }
        Ok(match value.len() {
            len if len <= 1 || len == shape.len() => value.column(),
            len => value.pick(
                &(0..shape.len())
                    .map(|place| place % len)
                    .collect::<Vec<_>>(),
            ),
        })
    }

    /// Checks a variable against its declaration, now as far as it is known and else at each evaluation.
    pub(super) fn check_variable(&mut self, declaration: &'p Declaration) -> Result<()> {
        if matches!(declaration.ty.constraint, Declared::None)
            && !matches!(declaration.ty.element, Element::Tuple(_))
        {
            return Ok(());
        }
        let (variable, span) = (
            self.global(declaration.slot).clone(),
            self.unit.tree.variables[declaration.slot].span,
        );
        for (leaf, value) in self.leaves(declaration).iter().zip(variable.leaves()) {
            let constraint = self.constraint(leaf.ty, value.shape())?;
            if let Some(Violation { place, cause, hint }) = violation(&constraint, value) {
                let help = match value.at(place).value() {
                    Some(entry) if entry.is_nan() || entry == f64::from(i32::MIN) => {
                        "check that it is assigned"
                    }
                    _ => hint.unwrap_or("correct the value or the bound"),
                };
                let message = format!(
                    "`{}` {cause}",
                    value.shape().layout(&leaf.name).stored_name(place)
                );
                return Err(Error::new(ErrorKind::Domain, message).at(span).help(help));
            }
            let check =
                remaining_check(&constraint, value, &leaf.name).map_err(|error| error.at(span))?;
            if !check.is_constant() {
                let label = format!("the constraint on {}", self.label(span)).into();
                self.terms.push(drawmill_model::Term {
                    label,
                    log_density: check,
                    statement: None,
                    role: drawmill_model::Role::Prior,
                    kind: drawmill_model::TermKind::Guard,
                });
            }
        }
        Ok(())
    }
}

fn leaves(name: String, ty: &SizedType) -> Vec<Leaf<'_>> {
    match &ty.element {
        Element::Tuple(fields) => fields
            .iter()
            .zip(1..)
            .flat_map(|(field, number)| leaves(format!("{name}:{number}"), field))
            .collect(),
        _ => vec![Leaf { name, ty }],
    }
}

/// The first entry that breaks its bounds, if the value and the bounds are known.
pub fn violation(constraint: &Constraint, value: &Value) -> Option<Violation> {
    let Constraint::Bounded { lower, upper } = constraint else {
        return None;
    };
    let (column, lower, upper) = (value.column(), lower.values()?, upper.values()?);
    // A lone integer is more often a size than an index.
    let holds_indices =
        value.shape().element == crate::value::Element::Int && !value.shape().sizes.is_empty();
    column
        .values()?
        .iter()
        .enumerate()
        .find_map(|(place, &entry)| {
            let (lower, upper) = (
                lower[place.min(lower.len() - 1)],
                upper[place.min(upper.len() - 1)],
            );
            let cause = || match (lower == f64::NEG_INFINITY, upper == f64::INFINITY) {
                (_, true) => format!(
                    "is {}, but must be at least {}",
                    number(entry),
                    number(lower)
                ),
                (true, _) => format!(
                    "is {}, but must be at most {}",
                    number(entry),
                    number(upper)
                ),
                _ => format!(
                    "is {}, but must be from {} to {}",
                    number(entry),
                    number(lower),
                    number(upper)
                ),
            };
            (!(lower <= entry && entry <= upper)).then(|| Violation {
                place,
                cause: cause(),
                hint: (holds_indices && entry == 0.0 && lower == 1.0)
                    .then_some("Stan counts from 1; if these count from 0, add 1 to each"),
            })
        })
}

/// What [`violation`] does not check: zero while the constraint holds, and else NaN or an error.
pub fn remaining_check(constraint: &Constraint, value: &Value, name: &str) -> Result<Expr> {
    match constraint {
        Constraint::Real | Constraint::Affine { .. } => Ok(Expr::default()),
        Constraint::Bounded { lower, upper }
            if [lower, upper, &value.column()]
                .iter()
                .all(|part| part.is_constant()) =>
        {
            Ok(Expr::default())
        }
        _ => valid(constraint.check(&value.column(), &value.shape().sizes, &format!("`{name}`"))),
    }
}

fn structured(structure: Structure) -> Constraint {
    match structure {
        Structure::Ordered => Constraint::Ordered,
        Structure::PositiveOrdered => Constraint::PositiveOrdered,
        Structure::Simplex => Constraint::Simplex,
        Structure::UnitVector => Constraint::UnitVector,
        Structure::SumToZeroVector => Constraint::SumToZeroVector,
        Structure::SumToZeroMatrix => Constraint::SumToZeroMatrix,
        Structure::CholeskyFactorCorr => Constraint::CholeskyCorrelation,
        Structure::CholeskyFactorCov => Constraint::CholeskyCovariance,
        Structure::CorrMatrix => Constraint::Correlation,
        Structure::CovMatrix => Constraint::Covariance,
        Structure::ColumnStochasticMatrix => Constraint::ColumnStochastic,
        Structure::RowStochasticMatrix => Constraint::RowStochastic,
    }
}
