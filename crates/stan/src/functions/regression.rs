//! The `_glm` distributions. Each is its plain distribution on a linear predictor, so both spellings give one graph.

use drawmill_model::distributions::{Categorical, Family, Ordinal};
use drawmill_model::{Matrix, Statement};

use super::arguments::{check_fit, matrix, vectors};
use super::distribution::{Distribution, Multivariate, claim};
use super::operators::{binary, multiply};
use super::stream::Stream;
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
    entry("ordered_logistic_glm_lpmf", &["(ints, matrix|row_vector, vector, vector) -> real"], ordinal),
    entry("categorical_logit_glm_lpmf", &["(ints, matrix|row_vector, vector, matrix) -> real"], categorical),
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

fn bernoulli_rng(arguments: &[Value], stream: &mut Stream) -> Result<Value> {
    plain("bernoulli_logit").draw(&[predictor(arguments)?], stream)
}

fn ordinal(arguments: &[Value]) -> Result<Statement> {
    let (outcome, predictor) = (&arguments[0], multiply(&arguments[1], &arguments[2])?);
    let rows = row_count([outcome, &predictor])?.unwrap_or(1);
    Ok(claim(
        outcome.column().broadcast(rows),
        Ordinal::logistic(predictor.column(), vectors(&arguments[3])),
    ))
}

fn categorical(arguments: &[Value]) -> Result<Statement> {
    let [outcome, design, intercepts, slopes] = [0, 1, 2, 3].map(|position| &arguments[position]);
    let products = matrix(&multiply(design, slopes)?).transpose();
    let (categories, rows) = (products.rows(), products.columns());
    check_fit(
        intercepts.len() == categories,
        intercepts,
        slopes,
        "each column of slopes needs one intercept",
    )?;
    let shared = design.shape().sizes.len() == 1;
    check_fit(
        shared || outcome.shape().is_scalar() || outcome.len() == rows,
        outcome,
        design,
        "each row needs one outcome",
    )?;
    let repeated: Vec<usize> = (0..categories * rows)
        .map(|place| place % categories)
        .collect();
    let logits = Matrix::new(
        categories,
        rows,
        products.entries() + intercepts.pick(&repeated),
    );
    Ok(claim(
        if shared {
            outcome.column()
        } else {
            outcome.column().broadcast(rows)
        },
        Categorical::logit(logits),
    ))
}
