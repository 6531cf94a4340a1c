//! A centred autoregression under unknown noise. The scale of its steps may vanish, or the noise may.

use drawmill::exact::{self, Law, Quadrature};
use drawmill::prelude::*;
use drawmill::samplers::ChainRng;
use nalgebra::{Matrix4, Vector4};
use rand::RngExt;

use super::{EDGES, GivenScale, MEMORY, OBSERVED, SIZE, SPREAD, log_prior, log_scale, observe};
use crate::Failure;
use crate::targets::Target;

/// The noise is half normal, and less than 1e-12 of its posterior is above this.
const GREATEST_NOISE: f64 = 7.0;

/// The midpoints over which either scale is integrated out.
const NODES: usize = 140;

pub(crate) fn chain() -> Result<Target, Failure> {
    let model = Model::build(|m| {
        let scale = log_scale(m).exp();
        let noise = m.param("noise", (Normal::new(0, 1), Constraint::at_least(0)));
        let states = m.vector("effects", SIZE, Constraint::Real);
        let before = Expr::concat([0.0.into(), states.slice(0..SIZE - 1)]);
        m.observe("steps", Normal::new(MEMORY * before, &scale), &states);
        let decay: Expr = (0..SIZE).map(|row| MEMORY.powi(row as i32)).collect();
        observe(m, &states, noise, states.at(0) / &scale, decay * scale);
    })?;
    let scales = Scales::new();
    let [of_scale, of_noise] = scales.marginals()?;
    let target = Target::new(model)
        .knowing("log_scale", of_scale)?
        .knowing("noise", of_noise)?
        .knowing("score", exact::Normal::STANDARD)?;
    let target = target.starting(move |rng| {
        let [log_scale, noise] = scales.draw(rng);
        let design = carried() * log_scale.exp();
        let states = design * GivenScale::new(design, noise).draw(rng);
        [&[log_scale, noise.ln()], states.as_slice()].concat()
    });
    target.mapped()
}

/// How much of each step is left in each state.
fn carried() -> Matrix4<f64> {
    Matrix4::from_fn(|row, step| MEMORY.powi(row as i32 - step as i32)).lower_triangle()
}

/// The posterior of the two scales. Along the eigenvectors of the states' covariance, the
/// observations are independent.
#[derive(Clone, Copy)]
struct Scales {
    eigenvalues: Vector4<f64>,
    /// The square of the observations' length along each eigenvector.
    squares: Vector4<f64>,
}

impl Scales {
    fn new() -> Self {
        let eigen = (carried() * carried().transpose()).symmetric_eigen();
        let along = eigen.eigenvectors.tr_mul(&Vector4::from(OBSERVED));
        Self {
            eigenvalues: eigen.eigenvalues,
            squares: along.component_mul(&along),
        }
    }

    /// The likelihood, as a share of that with the best variance along each eigenvector.
    fn likelihood(&self, scale: f64, noise: f64) -> f64 {
        let variances = (self.eigenvalues * scale * scale).add_scalar(noise * noise);
        let ratios = self.squares.component_div(&variances);
        ratios.product().sqrt() * (0.5 * (SIZE as f64 - ratios.sum())).exp()
    }

    /// Those of the log scale and of the noise.
    fn marginals(self) -> Result<[Quadrature; 2], exact::Error> {
        let (of_noise, range) = (|noise: f64| -0.5 * noise * noise, [0.0, GREATEST_NOISE]);
        let noises = nodes(range, of_noise);
        let scales = nodes(EDGES, log_prior).map(|[node, weight]| [node.exp(), weight]);
        Ok([
            Quadrature::new(&EDGES, move |log_scale| {
                let scale = log_scale.exp();
                let terms = noises.map(|[noise, weight]| weight * self.likelihood(scale, noise));
                terms.iter().sum::<f64>().ln() + log_prior(log_scale)
            })?,
            Quadrature::new(&range, move |noise| {
                let terms = scales.map(|[scale, weight]| weight * self.likelihood(scale, noise));
                terms.iter().sum::<f64>().ln() + of_noise(noise)
            })?,
        ])
    }

    /// The log scale and the noise, by rejection from their prior.
    fn draw(&self, rng: &mut ChainRng) -> [f64; 2] {
        loop {
            let [first, second] = [(); 2].map(|()| exact::Normal::STANDARD.draw(rng));
            let (log_scale, noise) = (SPREAD * first, second.abs());
            if rng.random::<f64>() < self.likelihood(log_scale.exp(), noise) {
                return [log_scale, noise];
            }
        }
    }
}

/// The nodes of the midpoint rule, each with its weight under a prior. The rule has many digits for
/// a smooth function that dies away at each end, or is even about it.
fn nodes([least, greatest]: [f64; 2], log_prior: fn(f64) -> f64) -> [[f64; 2]; NODES] {
    let step = (greatest - least) / NODES as f64;
    std::array::from_fn(|index| {
        let node = least + step * (index as f64 + 0.5);
        [node, step * log_prior(node).exp()]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_orders_of_integration_agree_and_the_noise_reaches_zero() {
        let [of_scale, of_noise] = Scales::new().marginals().unwrap();
        let gap = of_scale.log_integral() - of_noise.log_integral();
        assert!(gap.abs() < 1e-9, "{gap}");
        assert!(of_noise.cdf(0.1) > 0.02, "{}", of_noise.cdf(0.1));
    }
}
