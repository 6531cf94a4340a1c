//! A check of a hand-written gradient against differences of the log density.

use crate::LogDensity;

/// A gradient may differ from the differences by this share, beyond their own uncertainty.
const TOLERANCE: f64 = 1e-6;
/// Steps start at this share of a coordinate's size and halve this often, to suit any scale.
const FIRST_STEP: f64 = 0.125;
const HALVINGS: usize = 60;

/// Why [`check_gradient`] failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GradientError {
    /// The density does not implement [`LogDensity::log_density_and_gradient`].
    #[error("the density has no gradient")]
    Missing,
    /// The position has the wrong length.
    #[error("the position has {given} coordinates, but the density has {dimension}")]
    Length {
        /// The position's length.
        given: usize,
        /// The density's dimension.
        dimension: usize,
    },
    /// Differences cannot be taken here.
    #[error("the log density is not finite at or beside this position; check at another")]
    NotFinite,
    /// The two methods return different log densities.
    #[error("the log density is {alone} alone, but {with_gradient} with its gradient")]
    Value {
        /// From [`LogDensity::log_density`].
        alone: f64,
        /// From [`LogDensity::log_density_and_gradient`].
        with_gradient: f64,
    },
    /// An entry of the gradient is wrong.
    #[error("the gradient in `{coordinate}` is {given}, but differences give {expected}")]
    Slope {
        /// The coordinate's name.
        coordinate: String,
        /// What the density wrote.
        given: f64,
        /// What differences give.
        expected: f64,
    },
}

/// Checks the gradient at `position` against central differences, to about six digits.
///
/// A wrong gradient leaves the samplers exact but slow, so it is easily missed. Check at a few
/// positions where the density is smooth and no term vanishes.
///
/// # Errors
///
/// The first coordinate whose slope is wrong, or why the check could not be made.
pub fn check_gradient(
    density: &mut impl LogDensity,
    position: &[f64],
) -> Result<(), GradientError> {
    let dimension = density.dimension();
    if position.len() != dimension {
        return Err(GradientError::Length {
            given: position.len(),
            dimension,
        });
    }
    let mut gradient = vec![f64::NAN; dimension];
    let with_gradient = density
        .log_density_and_gradient(position, &mut gradient)
        .ok_or(GradientError::Missing)?;
    let alone = density.log_density(position);
    if !alone.is_finite() {
        return Err(GradientError::NotFinite);
    }
    if !((alone - with_gradient).abs() <= 1e-10 * (1.0 + alone.abs())) {
        return Err(GradientError::Value {
            alone,
            with_gradient,
        });
    }
    let mut moved = position.to_vec();
    for (index, &given) in gradient.iter().enumerate() {
        let at = |coordinate: f64| {
            moved[index] = coordinate;
            density.log_density(&moved)
        };
        let (expected, uncertainty) = slope(at, position[index]).ok_or(GradientError::NotFinite)?;
        moved[index] = position[index];
        if !((given - expected).abs() <= TOLERANCE * expected.abs() + 10.0 * uncertainty) {
            return Err(GradientError::Slope {
                coordinate: density.coordinate_name(index),
                given,
                expected,
            });
        }
    }
    Ok(())
}

/// The derivative of `function` at `x` and its uncertainty, from the step that gives the least.
fn slope(mut function: impl FnMut(f64) -> f64, x: f64) -> Option<(f64, f64)> {
    let (mut coarse, mut previous) = (f64::NAN, f64::NAN);
    let mut best: Option<(f64, f64)> = None;
    let mut step = FIRST_STEP * x.abs().max(1.0);
    for _ in 0..HALVINGS {
        let (above, below) = (function(x + step), function(x - step));
        let width = (x + step) - (x - step);
        let fine = (above - below) / width;
        // Richardson's extrapolation removes the error in the square of the step.
        let estimate = fine + (fine - coarse) / 3.0;
        let rounding = f64::EPSILON * (above.abs() + below.abs()) / width;
        let uncertainty = (estimate - previous).abs() + rounding;
        if uncertainty.is_finite()
            && best.is_none_or(|best| doubt((estimate, uncertainty)) < doubt(best))
        {
            best = Some((estimate, uncertainty));
        }
        if best.is_some_and(|best| doubt(best).0 <= 0.01 * TOLERANCE) {
            break;
        }
        (coarse, previous, step) = (fine, estimate, step / 2.0);
    }
    best
}

/// Orders estimates by relative uncertainty, because a step far too wide gives a slope near zero
/// that seems certain. Among those with under three digits, as at a true zero, the absolute one decides.
fn doubt((slope, uncertainty): (f64, f64)) -> (f64, f64) {
    ((uncertainty / slope.abs()).min(1e-3), uncertainty)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Student t of the given scale, whose second slope is multiplied by `error`.
    struct Student {
        scale: f64,
        error: f64,
    }

    impl LogDensity for Student {
        fn dimension(&self) -> usize {
            2
        }

        fn log_density(&mut self, position: &[f64]) -> f64 {
            position
                .iter()
                .map(|x| -2.0 * (x / self.scale).powi(2).ln_1p())
                .sum()
        }

        fn log_density_and_gradient(
            &mut self,
            position: &[f64],
            gradient: &mut [f64],
        ) -> Option<f64> {
            for (slope, x) in gradient.iter_mut().zip(position) {
                *slope = -4.0 * x / (self.scale * self.scale + x * x);
            }
            gradient[1] *= self.error;
            Some(self.log_density(position))
        }
    }

    #[test]
    fn an_error_of_one_in_ten_thousand_is_found_at_any_scale_and_none_is_invented() {
        for scale in [1e-8, 1e-3, 1.0, 1e8] {
            let position = [0.3 * scale, -1.7 * scale];
            assert_eq!(
                check_gradient(&mut Student { scale, error: 1.0 }, &position),
                Ok(())
            );
            assert_eq!(
                check_gradient(&mut Student { scale, error: 1.0 }, &[0.0; 2]),
                Ok(())
            );
            let error = check_gradient(
                &mut Student {
                    scale,
                    error: 1.0001,
                },
                &position,
            )
            .unwrap_err();
            assert!(
                error.to_string().starts_with("the gradient in `x[2]` is"),
                "{error}"
            );
        }
    }

    #[test]
    fn a_position_that_cannot_be_checked_is_refused() {
        let density = &mut Student {
            scale: 1.0,
            error: 1.0,
        };
        assert_eq!(
            check_gradient(density, &[1.0]),
            Err(GradientError::Length {
                given: 1,
                dimension: 2
            })
        );
        assert_eq!(
            check_gradient(density, &[1.0, f64::NAN]),
            Err(GradientError::NotFinite)
        );
    }
}
