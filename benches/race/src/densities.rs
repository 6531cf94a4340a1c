//! The samplers alone: drawmill and nuts-rs on the same hand-written densities.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use drawmill::LogDensity;
use drawmill_benches::{Family, Regression, SCHOOL_EFFECTS, SCHOOL_ERRORS};
use rayon::prelude::*;

use crate::entrant::{Entrant, Finished, Work, first_problem};
use crate::nuts::{self, Form};
use crate::report::Results;
use crate::score::{Answer, Column, Mixing};
use crate::standing::{Rules, Standing};
use crate::{CHAINS, THREADS};

const NORMAL_DIMENSION: usize = 100;
/// The correlation of neighbouring coordinates, which gives a condition number of about 340.
const CORRELATION: f64 = 0.9;
const LOGISTIC_ROWS: usize = 1000;

/// Writes the gradient and returns the log density.
type Gradient = dyn Fn(&[f64], &mut [f64]) -> f64 + Send + Sync;

#[derive(Clone)]
struct Density {
    dimension: usize,
    gradient: Arc<Gradient>,
}

impl LogDensity for Density {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        (self.gradient)(position, &mut vec![0.0; self.dimension])
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        Some((self.gradient)(position, gradient))
    }
}

fn densities() -> [(&'static str, Density); 3] {
    let regression = Regression::simulate(Family::Logistic, LOGISTIC_ROWS);
    let logistic = move |x: &[f64], gradient: &mut [f64]| logistic(&regression, x, gradient);
    let density = |dimension, gradient| Density {
        dimension,
        gradient,
    };
    [
        (
            "correlated normal",
            density(NORMAL_DIMENSION, Arc::new(correlated_normal)),
        ),
        (
            "logistic regression",
            density(1 + Regression::PREDICTORS, Arc::new(logistic)),
        ),
        (
            "eight schools, non-centred",
            density(2 + SCHOOL_EFFECTS.len(), Arc::new(eight_schools)),
        ),
    ]
}

/// A stationary first-order autoregression with unit variances.
fn correlated_normal(x: &[f64], gradient: &mut [f64]) -> f64 {
    let precision = 1.0 / (1.0 - CORRELATION * CORRELATION);
    let mut value = -0.5 * x[0] * x[0];
    gradient[0] = -x[0];
    for index in 1..x.len() {
        let innovation = x[index] - CORRELATION * x[index - 1];
        value -= 0.5 * precision * innovation * innovation;
        gradient[index] = -precision * innovation;
        gradient[index - 1] += CORRELATION * precision * innovation;
    }
    value
}

/// The intercept and then the slopes, with normal(0, 2.5) priors.
fn logistic(data: &Regression, x: &[f64], gradient: &mut [f64]) -> f64 {
    let mut value = 0.0;
    for (coefficient, slope) in x.iter().zip(&mut *gradient) {
        *slope = -coefficient / 6.25;
        value += 0.5 * *slope * coefficient;
    }
    for (row, outcome) in data.predictors.iter().zip(&data.outcomes) {
        let log_odds = x[0] + row.iter().zip(&x[1..]).map(|(a, b)| a * b).sum::<f64>();
        let odds = (-log_odds.abs()).exp();
        let probability = if log_odds > 0.0 { 1.0 } else { odds } / (1.0 + odds);
        value += outcome * log_odds - log_odds.max(0.0) - odds.ln_1p();
        gradient[0] += outcome - probability;
        for (slope, predictor) in gradient[1..].iter_mut().zip(row) {
            *slope += (outcome - probability) * predictor;
        }
    }
    value
}

/// The mean (normal(0, 5)), the log of the scale (half-Cauchy(0, 5)), and the standardised effects.
fn eight_schools(x: &[f64], gradient: &mut [f64]) -> f64 {
    let (mean, scale) = (x[0], x[1].exp());
    let ratio = scale * scale / 25.0;
    let mut value = -mean * mean / 50.0 + x[1] - ratio.ln_1p();
    gradient[0] = -mean / 25.0;
    gradient[1] = 1.0 - 2.0 * ratio / (1.0 + ratio);
    for (school, (effect, error)) in SCHOOL_EFFECTS.iter().zip(SCHOOL_ERRORS).enumerate() {
        let offset = x[2 + school];
        let residual = (effect - mean - scale * offset) / error;
        value -= 0.5 * (residual * residual + offset * offset);
        gradient[0] += residual / error;
        gradient[1] += residual / error * scale * offset;
        gradient[2 + school] = residual / error * scale - offset;
    }
    value
}

pub fn run(seeds: u32) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(THREADS)
        .build_global()?;
    // These runs share this process, and none is stopped.
    let rules = Rules {
        seeds,
        limit: u32::MAX,
    };
    let mut results = Results::new(rules, false);
    for (name, density) in densities() {
        let mut standing =
            Standing::new(name, &[Entrant::NutsDiagonal, Entrant::NutsLowRank], None);
        standing.race(rules, false, |entrant, seed, _| match entrant {
            Entrant::Drawmill => run_drawmill(&density, seed),
            Entrant::NutsLowRank => run_nuts_rs(&density, Form::LowRank, seed),
            _ => run_nuts_rs(&density, Form::Diagonal, seed),
        });
        results.standings.push(standing);
    }
    print!("{}", results.brief_markdown());
    Ok(())
}

fn run_drawmill(density: &Density, seed: u32) -> Result<Finished> {
    let sampling = drawmill::sample_density(density.clone()).seed(seed.into());
    let fit = sampling.chains(CHAINS).run()?;
    let work = Work::of_fit(&fit, density.dimension);
    Ok(score(density, work, fit.positions()?, first_problem(&fit)))
}

fn run_nuts_rs(density: &Density, form: Form, seed: u32) -> Result<Finished> {
    let began = Instant::now();
    let chain = |number| {
        nuts::sample(
            form,
            density.dimension,
            &*density.gradient,
            seed,
            number..number + 1,
        )
    };
    let chains = (0..CHAINS)
        .into_par_iter()
        .map(chain)
        .collect::<Result<Vec<_>>>()?;
    let work = Work {
        seconds: began.elapsed().as_secs_f64(),
        dimension: density.dimension,
        gradients: chains.iter().map(|chain| chain.gradients).sum(),
        divergences: chains.iter().map(|chain| chain.divergences).sum(),
        ..Work::default()
    };
    let positions: Vec<_> = chains
        .into_iter()
        .flat_map(|chain| chain.positions)
        .collect();
    Ok(score(density, work, &positions, None))
}

fn score(
    density: &Density,
    work: Work,
    positions: &[Vec<f64>],
    problem: Option<String>,
) -> Finished {
    let names = (0..density.dimension).map(|index| density.coordinate_name(index));
    let columns = Column::from_rows(names.collect(), positions);
    Finished {
        work,
        mixing: Mixing::of(&columns),
        answer: Answer::of(&columns),
        problem,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_gradient_agrees_with_finite_differences() {
        for (name, mut density) in super::densities() {
            let position = crate::costs::point(density.dimension, 1);
            let outcome = drawmill::check_gradient(&mut density, &position);
            assert!(outcome.is_ok(), "{name}: {outcome:?}");
        }
    }
}
