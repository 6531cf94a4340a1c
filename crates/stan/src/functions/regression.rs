//! The `_glm` distributions. Each is its plain distribution on a linear predictor, so both spellings give one graph.

use drawmill_model::distributions::Family;
use drawmill_model::{Generator, Matrix, Statement};

use super::arguments::{check_fit, matrix, vectors};
use super::distribution::{Distribution, Multivariate, claim};
use super::operators::{binary, multiply};
use super::univariate::row_count;
use crate::error::Result;
use crate::syntax::ast::BinaryOperator;
use crate::value::Value;

const COUNTS: &[&str] = &["(ints, matrix|row_vector, reals, vector|row_vector) -> real"];

#[rustfmt::skip]
pub const DISTRIBUTIONS: &[Multivariate] = &[
    entry("normal_id_glm_lpdf", &["(reals, matrix|row_vector, reals, vector|row_vector, reals) -> real"],
        |x| plain("normal").statement(&[x[0].clone(), predictor(&x[1..])?, x[4].clone()])),
    Multivariate {
        rng_signatures: &["(matrix, reals, vector|row_vector) -> array[] int"],
        rng: Some(bernoulli_rng),
        ..entry("bernoulli_logit_glm_lpmf", COUNTS,
            |x| plain("bernoulli_logit").statement(&[x[0].clone(), predictor(&x[1..])?]))
    },
    entry("binomial_logit_glm_lpmf", &["(ints, ints, matrix|row_vector, reals, vector|row_vector) -> real"],
        |x| plain("binomial_logit").statement(&[x[0].clone(), x[1].clone(), predictor(&x[2..])?])),
    entry("poisson_log_glm_lpmf", COUNTS, |x| plain("poisson_log").statement(&[x[0].clone(), predictor(&x[1..])?])),
    entry("neg_binomial_2_log_glm_lpmf", &["(ints, matrix|row_vector, reals, vector|row_vector, reals) -> real"],
        |x| plain("neg_binomial_2_log").statement(&[x[0].clone(), predictor(&x[1..])?, x[4].clone()])),
];

const fn entry(
    density_name: &'static str,
    signatures: &'static [&'static str],
    statement: fn(&[Value]) -> Result<Statement>,
) -> Multivariate {
    Multivariate {
        density_name,
        signatures,
        statement,
        rng_signatures: &[],
        rng: None,
    }
}

fn plain(name: &str) -> Distribution {
    Distribution::Univariate(
        Family::named(name).expect("each regression names a family in the model's table"),
    )
}

/// `x * beta + alpha` from arguments that start `x, alpha, beta`: a vector, or a real if all observations share it.
fn predictor(arguments: &[Value]) -> Result<Value> {
    let slopes = multiply(&arguments[0], &Value::vector(arguments[2].column())?)?;
    binary(BinaryOperator::Add, &slopes, &arguments[1])
}

fn bernoulli_rng(arguments: &[Value], generator: &mut Generator) -> Result<Value> {
    plain("bernoulli_logit").draw(&[predictor(arguments)?], generator)
}
