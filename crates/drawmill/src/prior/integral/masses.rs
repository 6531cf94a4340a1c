//! Closed forms: the log mass of a statement on a declared set, and the log volume of such a set.

use std::f64::consts::{LN_2, PI};

use drawmill_math::special::ln_gamma;
use drawmill_model::distributions::Lkj;
use drawmill_model::{Constraint, Distribution, Expr, Matrix, Parameter, Statement};

use crate::prior::plan::{element_len, is_density_on};
use crate::restriction::rows_of;

/// The bounds of a parameter whose entries are constrained one by one.
pub(crate) fn bounds(parameter: &Parameter) -> [Expr; 2] {
    match &parameter.constraint {
        Constraint::Bounded { lower, upper } => [lower.clone(), upper.clone()],
        _ => [f64::NEG_INFINITY.into(), f64::INFINITY.into()],
    }
}

/// For the lower bound and then the upper, whether the entry at `place` has none.
pub(super) fn open_ends(parameter: &Parameter, place: usize) -> [bool; 2] {
    let is_infinite = |values: &[f64]| values[place % values.len()].is_infinite();
    bounds(parameter).map(|bound| bound.values().is_some_and(is_infinite))
}

/// Whether the free coordinate at `place` is no more than a shift and a scaling of the value.
pub(super) fn is_linear(parameter: &Parameter, place: usize) -> bool {
    match parameter.constraint {
        Constraint::SumToZeroVector | Constraint::SumToZeroMatrix => true,
        _ => parameter.constraint.rank() == 0 && open_ends(parameter, place) == [true; 2],
    }
}

/// The mass in each row of a statement about the `places` of a parameter with bounds or none.
pub(crate) fn of_rows(
    statement: &Statement,
    parameter: &Parameter,
    places: &[usize],
) -> Option<Expr> {
    let [lower, upper] = bounds(parameter).map(|bound| rows_of(&bound, places));
    let mass = statement.distribution.log_mass_between(&lower, &upper)?;
    mass.error().is_none().then_some(mass)
}

/// Whether a joint distribution of the `places` has all of its mass where they may lie.
pub(super) fn fills(statement: &Statement, parameter: &Parameter, places: &[usize]) -> bool {
    matches!(statement.distribution.support(), Some(Constraint::Real))
        && places.iter().all(|&place| is_linear(parameter, place))
}

/// The whole mass of a statement about the `places` of a parameter whose entries are tied together.
pub(super) fn of_elements(
    statement: &Statement,
    parameter: &Parameter,
    places: &[usize],
) -> Option<Expr> {
    let (distribution, len) = (&statement.distribution, element_len(parameter));
    let is_element =
        |run: &[usize]| run.len() == len && run.iter().all(|at| at / len == run[0] / len);
    let is_exchangeable = distribution.shape().is_empty() && places.chunks(len).all(is_element);
    let each = match &parameter.constraint {
        // Each of the orders is as likely as any other.
        ordered @ (Constraint::Ordered | Constraint::PositiveOrdered) if is_exchangeable => {
            let (lower, upper) = ordered.limits();
            distribution.log_mass_between(&lower.into(), &upper.into())? * len
                - ln_gamma(len as f64 + 1.0)
        }
        // What is left of a spherical normal is its density across the surface.
        Constraint::SumToZeroVector if is_exchangeable && is_centred_normal(statement) => {
            distribution.log_density(&0.0.into())
        }
        Constraint::Ordered | Constraint::PositiveOrdered => return None,
        _ => is_density_on(statement, parameter).then(Expr::default)?,
    };
    Some(each * (places.len() / len))
}

fn is_centred_normal(statement: &Statement) -> bool {
    let distribution = &statement.distribution;
    match (distribution.name(), &distribution.arguments()[..]) {
        ("normal", [location, _]) => location.value() == Some(0.0),
        (name, arguments) => name == "std_normal" && arguments.is_empty(),
    }
}

/// The volume of the set of a parameter whose entries are tied together, unless that is infinite.
pub(super) fn volume(parameter: &Parameter) -> Option<f64> {
    let (shape, len) = (parameter.layout.element_shape(), parameter.layout.len());
    let size = match parameter.constraint {
        Constraint::RowStochastic => shape[1],
        _ => shape[0],
    };
    let (half, vectors) = (0.5 * size as f64, (len / size) as f64);
    let matrices = vectors / size as f64;
    let ball = |dimension: usize| {
        0.5 * dimension as f64 * libm::log(PI) - ln_gamma(0.5 * dimension as f64 + 1.0)
    };
    Some(match parameter.constraint {
        Constraint::Simplex | Constraint::RowStochastic | Constraint::ColumnStochastic => {
            -vectors * ln_gamma(size as f64)
        }
        Constraint::UnitVector => vectors * (LN_2 + half * libm::log(PI) - ln_gamma(half)),
        // The entries before the diagonal in each row fill a ball.
        Constraint::CholeskyCorrelation => matrices * (1..size).map(ball).sum::<f64>(),
        Constraint::Correlation => {
            let identity = Matrix::identity(size).into_entries();
            -matrices * Lkj::new(size, 1).log_density(&identity).value()?
        }
        _ => return None,
    })
}
