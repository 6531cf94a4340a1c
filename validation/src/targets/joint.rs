//! Effects that are mapped together, with one target for each numerical form of the map.
//!
//! Each has standard normal innovations `w`, a scale, and observations `y ~ normal(X w, NOISE)` for
//! a matrix `X` that depends on the scale. So the innovations integrate out.

use drawmill::exact::{self, Law, Quadrature};
use drawmill::model::Builder;
use drawmill::prelude::*;
use nalgebra::{Cholesky, Matrix4, U4, Vector4};

use super::Target;
use crate::Failure;

const SIZE: usize = 4;

/// These leave the scale free to vanish, and pin the effects where it is large. So the centred and
/// the non-centred form both have a funnel.
const OBSERVED: [f64; SIZE] = [0.9, 1.3, -0.2, 0.6];
const NOISE: f64 = 0.7;

/// The prior standard deviation of the scale's logarithm, about zero.
const SPREAD: f64 = 1.5;

/// The correlation of neighbours in the chain and in the process.
const MEMORY: f64 = 0.8;

/// Overlapping bumps: the one at `knot`, seen at `row`.
fn bump(row: usize, knot: usize) -> f64 {
    1.0 / (1.0 + (row as f64 - 0.8 * knot as f64).powi(2))
}

/// An autoregression, centred.
pub(crate) fn chain() -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let scale = log_scale(m).exp();
        let states = m.vector("effects", SIZE, Constraint::Real);
        let before = Expr::concat([0.0.into(), states.slice(0..SIZE - 1)]);
        m.observe("steps", Normal::new(MEMORY * before, &scale), &states);
        let decay: Expr = (0..SIZE).map(|row| MEMORY.powi(row as i32)).collect();
        observe(m, &states, states.at(0) / &scale, decay * scale);
    })?;
    let carried = Matrix4::from_fn(|row, step| MEMORY.powi(row as i32 - step as i32));
    let carried = carried.lower_triangle();
    let design = move |log_scale: f64| carried * log_scale.exp();
    target(model, design, design)
}

/// A Gaussian process, as the Cholesky factor of its covariance times the innovations.
pub(crate) fn process() -> Result<Target, Failure> {
    let correlation = |row: usize, column: usize| MEMORY.powi(row.abs_diff(column).pow(2) as i32);
    let model = Model::build(|m| {
        let variance = (2.0 * log_scale(m)).exp();
        let innovations = m.vector("effects", SIZE, StdNormal::new());
        let covariance = Matrix::from_fn(SIZE, SIZE, correlation).map(|all| all * variance);
        let factor = covariance.cholesky();
        let means = &factor * innovations.clone();
        observe(m, &means, innovations.at(0), factor.column(0));
    })?;
    let factor = Matrix4::from_fn(correlation).cholesky();
    let factor = factor.ok_or("the correlations have no factor")?.unpack();
    let design = move |log_scale: f64| factor * log_scale.exp();
    target(model, design, |_| Matrix4::identity())
}

/// Centred weights with one prior scale, which are mapped along eigenvectors.
pub(crate) fn ridge() -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let scale = log_scale(m).exp();
        let weights = m.vector("effects", SIZE, Normal::new(0, &scale));
        let basis = Matrix::from_fn(SIZE, SIZE, bump);
        let (means, reach) = (&basis * weights.clone(), basis.column(0) * &scale);
        observe(m, &means, weights.at(0) / scale, reach);
    })?;
    let basis = Matrix4::from_fn(bump);
    let design = move |log_scale: f64| basis * log_scale.exp();
    target(model, design, |log_scale| {
        Matrix4::identity() * log_scale.exp()
    })
}

/// Non-centred weights, each with its own power of the scale, which are mapped by a dense factor.
pub(crate) fn spectrum() -> Result<Target, Failure> {
    const POWERS: [f64; SIZE] = [1.0, 0.5, 1.25, 0.75];
    let model = Model::build(|m| {
        let widths = (log_scale(m) * POWERS).exp();
        let innovations = m.vector("effects", SIZE, StdNormal::new());
        let basis = Matrix::from_fn(SIZE, SIZE, bump);
        let (means, reach) = (&basis * (&widths * &innovations), basis.column(0));
        observe(m, &means, innovations.at(0), reach * widths.at(0));
    })?;
    let basis = Matrix4::from_fn(bump);
    let design = move |log_scale: f64| {
        basis * Matrix4::from_diagonal(&POWERS.map(|power| (power * log_scale).exp()).into())
    };
    target(model, design, |_| Matrix4::identity())
}

fn log_scale(m: &mut Builder) -> Expr {
    m.param("log_scale", Normal::new(0, SPREAD))
}

/// States the likelihood, and the `score`: the slope of the log posterior in the `first` innovation,
/// which moves the means by `reach`, over its standard deviation. Given any scale that is standard
/// normal, and it depends on every effect.
fn observe(m: &mut Builder, means: &Expr, first: Expr, reach: Expr) {
    m.observe("y", Normal::new(means, NOISE), OBSERVED);
    let (reach, residuals) = (reach / NOISE, (Expr::from(OBSERVED) - means) / NOISE);
    let precision = 1.0 + reach.square().sum();
    m.derived("score", (reach.dot(&residuals) - first) / precision.sqrt());
}

/// From the log scale, `design` gives `X`, and `effects` the matrix that turns the innovations into
/// the model's coordinates.
fn target(
    model: Model,
    design: impl Fn(f64) -> Matrix4<f64> + Copy + Send + Sync + 'static,
    effects: impl Fn(f64) -> Matrix4<f64> + Sync + 'static,
) -> Result<Target, Failure> {
    // Less than 1e-14 of the posterior is outside these edges.
    let law = Quadrature::new(&[-8.0 * SPREAD, 6.0 * SPREAD], move |log_scale| {
        GivenScale::new(design(log_scale)).log_likelihood() - 0.5 * (log_scale / SPREAD).powi(2)
    })?;
    let target = Target::new(model)
        .knowing("log_scale", law.clone())?
        .knowing("score", exact::Normal::STANDARD)?;
    let target = target.starting(move |rng| {
        let log_scale = law.draw(rng);
        let noise = Vector4::from_fn(|_, _| exact::Normal::STANDARD.draw(rng));
        let effects = effects(log_scale) * GivenScale::new(design(log_scale)).innovations(noise);
        [&[log_scale], effects.as_slice()].concat()
    });
    target.mapped()
}

/// Given the scale, the innovations have a normal posterior.
struct GivenScale {
    precision: Cholesky<f64, U4>,
    /// The mean of that normal, times its precision.
    pull: Vector4<f64>,
}

impl GivenScale {
    fn new(design: Matrix4<f64>) -> Self {
        let design = design / NOISE;
        Self {
            precision: Cholesky::new_unchecked(Matrix4::identity() + design.tr_mul(&design)),
            pull: design.tr_mul(&Vector4::from(OBSERVED)) / NOISE,
        }
    }

    /// Without the terms that are the same at every scale.
    fn log_likelihood(&self) -> f64 {
        0.5 * (self.pull.dot(&self.precision.solve(&self.pull)) - self.precision.determinant().ln())
    }

    /// A draw, from standard normal `noise`.
    fn innovations(&self, noise: Vector4<f64>) -> Vector4<f64> {
        (self.precision).solve(&(self.pull + self.precision.l() * noise))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_has_a_joint_map_which_alone_can_make_its_effects_standard_normal() {
        for (index, build) in [chain, process, ridge, spectrum].into_iter().enumerate() {
            let mut density = build().unwrap().map.unwrap()();
            for scale in [-2.0, 0.0, 2.0] {
                let (point, mut gradient) = ([scale, 0.3, -1.1, 0.7, 1.6], [0.0; 1 + SIZE]);
                density.log_density_and_gradient(&point, &mut gradient);
                for (slope, effect) in gradient.iter().zip(point).skip(1) {
                    assert!((slope + effect).abs() < 1e-6, "target {index}, at {scale}");
                }
            }
        }
    }
}
