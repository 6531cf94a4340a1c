//! Effects that are mapped together, with one target for each numerical form of the map.
//!
//! Each has standard normal innovations `w`, a scale, and observations `y ~ normal(X w, noise)` for
//! a matrix `X` that depends on the scale. So the innovations integrate out.

mod chain;

use drawmill::exact::{self, Law, Quadrature};
use drawmill::model::Builder;
use drawmill::prelude::*;
use drawmill::samplers::ChainRng;
use nalgebra::{Cholesky, Matrix4, U4, Vector4};

use super::Target;
use crate::Failure;
pub(crate) use chain::chain;

/// The effects of each target, which come after its scales.
pub(crate) const SIZE: usize = 4;

/// These leave the scale free to vanish, and pin the effects where it is large. So the centred and
/// the non-centred form both have a funnel.
const OBSERVED: [f64; SIZE] = [0.9, 1.3, -0.2, 0.6];

/// The noise, where it is known.
const NOISE: f64 = 0.7;

/// The prior standard deviation of the scale's logarithm, about zero.
const SPREAD: f64 = 1.5;

/// Less than 1e-12 of that logarithm's posterior is outside these.
const EDGES: [f64; 2] = [-8.0 * SPREAD, 6.0 * SPREAD];

/// The correlation of neighbours in the chain and in the process.
const MEMORY: f64 = 0.8;

/// Overlapping bumps: the one at `knot`, seen at `row`.
fn bump(row: usize, knot: usize) -> f64 {
    1.0 / (1.0 + (row as f64 - 0.8 * knot as f64).powi(2))
}

/// A Gaussian process: the Cholesky factor of its covariance times independent values. Each of the
/// two has the root of the scale, since a fit may leave a wholly non-centred process as written.
pub(crate) fn process() -> Result<Target, Failure> {
    let correlation = |row: usize, column: usize| MEMORY.powi(row.abs_diff(column).pow(2) as i32);
    let model = Model::build(|m| {
        let scale = log_scale(m).exp();
        let root = scale.sqrt();
        let values = m.vector("effects", SIZE, Normal::new(0, &root));
        let covariance = Matrix::from_fn(SIZE, SIZE, correlation).map(|all| all * scale);
        let factor = covariance.cholesky();
        let (means, reach) = (&factor * values.clone(), factor.column(0) * &root);
        observe(m, &means, NOISE.into(), values.at(0) / root, reach);
    })?;
    let factor = Matrix4::from_fn(correlation).cholesky();
    let factor = factor.ok_or("the correlations have no factor")?.unpack();
    let design = move |log_scale: f64| factor * log_scale.exp();
    target(model, design, |log_scale| widths([0.5; SIZE], log_scale))
}

/// Centred weights with one prior scale, which are mapped along eigenvectors.
pub(crate) fn ridge() -> Result<Target, Failure> {
    weights(1.0.into(), [1.0; SIZE])
}

/// Centred weights, each with its own power of the scale, which are mapped by a dense factor.
pub(crate) fn spectrum() -> Result<Target, Failure> {
    const POWERS: [f64; SIZE] = [1.0, 0.5, 1.25, 0.75];
    weights(POWERS.into(), POWERS)
}

/// Weights of bumps, whose widths are these `powers` of the scale. The model has them as `stated`,
/// where one may stand for all.
fn weights(stated: Expr, powers: [f64; SIZE]) -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let widths = (log_scale(m) * stated).exp();
        let weights = m.vector("effects", SIZE, Normal::new(0, &widths));
        let (basis, first) = (Matrix::from_fn(SIZE, SIZE, bump), widths.at(0));
        let (means, reach) = (&basis * weights.clone(), basis.column(0) * &first);
        observe(m, &means, NOISE.into(), weights.at(0) / first, reach);
    })?;
    let basis = Matrix4::from_fn(bump);
    let effects = move |log_scale| widths(powers, log_scale);
    target(model, move |log_scale| basis * effects(log_scale), effects)
}

/// A diagonal matrix of these `powers` of the scale.
fn widths(powers: [f64; SIZE], log_scale: f64) -> Matrix4<f64> {
    Matrix4::from_diagonal(&powers.map(|power| (power * log_scale).exp()).into())
}

fn log_scale(m: &mut Builder) -> Expr {
    m.param("log_scale", Normal::new(0, SPREAD))
}

/// Its density, without the constant.
fn log_prior(log_scale: f64) -> f64 {
    -0.5 * (log_scale / SPREAD).powi(2)
}

/// States the likelihood, and the `score`: the slope of the log posterior in the `first` innovation,
/// which moves the means by `reach`, over its standard deviation. Given any scales that is standard
/// normal, and it depends on every effect.
fn observe(m: &mut Builder, means: &Expr, noise: Expr, first: Expr, reach: Expr) {
    m.observe("y", Normal::new(means, &noise), OBSERVED);
    let (reach, residuals) = (reach / &noise, (Expr::from(OBSERVED) - means) / noise);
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
    let law = Quadrature::new(&EDGES, move |log_scale| {
        GivenScale::new(design(log_scale), NOISE).log_likelihood() + log_prior(log_scale)
    })?;
    let target = Target::new(model)
        .knowing("log_scale", law.clone())?
        .knowing("score", exact::Normal::STANDARD)?;
    let target = target.starting(move |rng| {
        let log_scale = law.draw(rng);
        let effects = effects(log_scale) * GivenScale::new(design(log_scale), NOISE).draw(rng);
        [&[log_scale], effects.as_slice()].concat()
    });
    target.mapped()
}

/// Given the scale and the noise, the innovations have a normal posterior.
struct GivenScale {
    precision: Cholesky<f64, U4>,
    /// The mean of that normal, times its precision.
    pull: Vector4<f64>,
}

impl GivenScale {
    fn new(design: Matrix4<f64>, noise: f64) -> Self {
        let design = design / noise;
        Self {
            precision: Cholesky::new_unchecked(Matrix4::identity() + design.tr_mul(&design)),
            pull: design.tr_mul(&Vector4::from(OBSERVED)) / noise,
        }
    }

    /// Without the terms that do not depend on the scale.
    fn log_likelihood(&self) -> f64 {
        0.5 * (self.pull.dot(&self.precision.solve(&self.pull)) - self.precision.determinant().ln())
    }

    fn draw(&self, rng: &mut ChainRng) -> Vector4<f64> {
        let standard = Vector4::from_fn(|_, _| exact::Normal::STANDARD.draw(rng));
        (self.precision).solve(&(self.pull + self.precision.l() * standard))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_has_a_joint_map_which_alone_can_make_its_effects_standard_normal() {
        for (index, build) in [chain, process, ridge, spectrum].into_iter().enumerate() {
            let mut density = build().unwrap().map.unwrap()();
            let scales = density.dimension() - SIZE;
            for scale in [-2.0, 0.0, 2.0] {
                let point = [vec![scale; scales], vec![0.3, -1.1, 0.7, 1.6]].concat();
                let mut gradient = point.clone();
                density.log_density_and_gradient(&point, &mut gradient);
                for (slope, effect) in gradient.iter().zip(point).skip(scales) {
                    assert!((slope + effect).abs() < 1e-6, "target {index}, at {scale}");
                }
            }
        }
    }
}
