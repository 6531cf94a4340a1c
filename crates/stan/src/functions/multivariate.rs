//! Distributions of vectors, matrices and categories.

use drawmill_model::distributions::{
    Categorical, Dirichlet, DirichletMultinomial, Lkj, MultiNormal, MultiStudentT, Multinomial,
    Ordinal, Wishart,
};
use drawmill_model::{Distribution, Expr, Matrix, Statement};

use super::arguments::{check_fit, matrix, mismatch, size, square, vectors};
use super::distribution::{Multivariate, Rng, claim, draw_value};
use super::stream::Stream;
use super::univariate::row_count;
use crate::error::Result;
use crate::value::{Element, Shape, Value};

const NORMAL: &[&str] = &["(vectors, vectors, matrix) -> real"];
const NORMAL_RNG: &[&str] = &[
    "(V, matrix) -> vector",
    "(array[] V, matrix) -> array[] vector",
];
const STUDENT: &[&str] = &["(vectors, real, vectors, matrix) -> real"];
const STUDENT_RNG: &[&str] = &[
    "(real, V, matrix) -> vector",
    "(real, array[] V, matrix) -> array[] vector",
];
const CATEGORY: &[&str] = &["(ints, vector) -> real"];
const CATEGORY_RNG: &[&str] = &["(vector) -> int"];
const ORDINAL: &[&str] = &["(ints, reals, vector|array[] vector) -> real"];
const ORDINAL_RNG: &[&str] = &["(real, vector) -> int"];
const COUNTS: &[&str] = &["(array[] int, vector) -> real"];
const COUNTS_RNG: &[&str] = &["(vector, int) -> array[] int"];
const LKJ: &[&str] = &["(matrix, real) -> real"];
const LKJ_RNG: &[&str] = &["(int, real) -> matrix"];
const WISHART: &[&str] = &["(matrix, real, matrix) -> real"];
const WISHART_RNG: &[&str] = &["(real, matrix) -> matrix"];

#[rustfmt::skip]
pub const DISTRIBUTIONS: &[Multivariate] = &[
    entry("multi_normal_lpdf", NORMAL, |x| normal(x, MultiNormal::new),
        NORMAL_RNG, |x, s| normal_rng(x, s, MultiNormal::new)),
    entry("multi_normal_cholesky_lpdf", NORMAL, |x| normal(x, MultiNormal::cholesky),
        NORMAL_RNG, |x, s| normal_rng(x, s, MultiNormal::cholesky)),
    entry("multi_normal_prec_lpdf", NORMAL, |x| normal(x, MultiNormal::precision),
        NORMAL_RNG, |x, s| normal_rng(x, s, MultiNormal::precision)),
    entry("multi_student_t_lpdf", STUDENT, |x| student(x, MultiStudentT::new),
        STUDENT_RNG, |x, s| student_rng(x, s, MultiStudentT::new)),
    entry("multi_student_t_cholesky_lpdf", STUDENT, |x| student(x, MultiStudentT::cholesky),
        STUDENT_RNG, |x, s| student_rng(x, s, MultiStudentT::cholesky)),
    entry("dirichlet_lpdf", &["(vectors, vectors) -> real"],
        |x| Ok(claim(vector_outcomes(&x[0], &x[1])?, Dirichlet::new(vectors(&x[1])))),
        &["(vector) -> vector"], |x, s| draw_value(Dirichlet::new(vectors(&x[0])), x[0].shape().clone(), s)),

    entry("categorical_lpmf", CATEGORY, |x| Ok(claim(x[0].column(), Categorical::new(vectors(&x[1])))),
        CATEGORY_RNG, |x, s| draw_int(Categorical::new(vectors(&x[0])), s)),
    entry("categorical_logit_lpmf", CATEGORY, |x| Ok(claim(x[0].column(), Categorical::logit(vectors(&x[1])))),
        CATEGORY_RNG, |x, s| draw_int(Categorical::logit(vectors(&x[0])), s)),
    entry("ordered_logistic_lpmf", ORDINAL, |x| ordinal(x, Ordinal::logistic),
        ORDINAL_RNG, |x, s| draw_int(Ordinal::logistic(x[0].column(), vectors(&x[1])), s)),
    entry("ordered_probit_lpmf", ORDINAL, |x| ordinal(x, Ordinal::probit),
        ORDINAL_RNG, |x, s| draw_int(Ordinal::probit(x[0].column(), vectors(&x[1])), s)),

    entry("multinomial_lpmf", COUNTS, |x| counts(x, Multinomial::new),
        COUNTS_RNG, |x, s| counts_rng(x, s, Multinomial::new)),
    entry("multinomial_logit_lpmf", COUNTS, |x| counts(x, Multinomial::logit),
        COUNTS_RNG, |x, s| counts_rng(x, s, Multinomial::logit)),
    entry("dirichlet_multinomial_lpmf", COUNTS, |x| counts(x, DirichletMultinomial::new),
        COUNTS_RNG, |x, s| counts_rng(x, s, DirichletMultinomial::new)),

    entry("lkj_corr_lpdf", LKJ, |x| lkj(x, Lkj::new), LKJ_RNG, |x, s| lkj_rng(x, s, Lkj::new)),
    entry("lkj_corr_cholesky_lpdf", LKJ, |x| lkj(x, Lkj::cholesky), LKJ_RNG, |x, s| lkj_rng(x, s, Lkj::cholesky)),
    entry("wishart_lpdf", WISHART, |x| wishart(x, Wishart::new),
        WISHART_RNG, |x, s| wishart_rng(x, s, Wishart::new)),
    entry("wishart_cholesky_lpdf", WISHART, |x| wishart(x, Wishart::cholesky),
        WISHART_RNG, |x, s| wishart_rng(x, s, Wishart::cholesky)),
    entry("inv_wishart_lpdf", WISHART, |x| wishart(x, Wishart::inverse),
        WISHART_RNG, |x, s| wishart_rng(x, s, Wishart::inverse)),
    entry("inv_wishart_cholesky_lpdf", WISHART, |x| wishart(x, Wishart::inverse_cholesky),
        WISHART_RNG, |x, s| wishart_rng(x, s, Wishart::inverse_cholesky)),
];

const fn entry(
    density_name: &'static str,
    signatures: &'static [&'static str],
    statement: fn(&[Value]) -> Result<Statement>,
    rng_signatures: &'static [&'static str],
    rng: Rng,
) -> Multivariate {
    Multivariate {
        density_name,
        signatures,
        statement,
        rng_signatures,
        rng: Some(rng),
    }
}

/// The entries of all outcomes, where the outcome and `parameter` are each a vector or an array of them.
fn vector_outcomes(outcome: &Value, parameter: &Value) -> Result<Expr> {
    let (own, other) = (outcome.shape(), parameter.shape());
    check_fit(
        own.element_sizes() == other.element_sizes(),
        outcome,
        parameter,
        "the vectors need the same length",
    )?;
    match (own.array_sizes(), other.array_sizes()) {
        ([], &[count]) => Ok(Expr::concat(std::iter::repeat_n(outcome.column(), count))),
        ([count], [other]) if count != other => Err(mismatch(
            outcome,
            parameter,
            "the arrays need the same size",
        )),
        _ => Ok(outcome.column()),
    }
}

/// A covariance matrix or its like, for vectors such as `location`.
fn spread(location: &Value, value: &Value) -> Result<Matrix> {
    let fits = location.shape().element_sizes()[0] == value.shape().sizes[0];
    check_fit(
        fits,
        location,
        value,
        "the matrix needs one row for each entry of the vector",
    )?;
    square(value)
}

/// A vector for each vector or row vector in `location`.
fn draw_vectors(
    distribution: impl Distribution + 'static,
    location: &Value,
    stream: &mut Stream,
) -> Result<Value> {
    draw_value(
        distribution,
        Shape::new(Element::Vector, &location.shape().sizes),
        stream,
    )
}

fn draw_int(distribution: impl Distribution + 'static, stream: &mut Stream) -> Result<Value> {
    draw_value(distribution, Shape::new(Element::Int, &[]), stream)
}

fn normal(x: &[Value], make: fn(Matrix, Matrix) -> MultiNormal) -> Result<Statement> {
    Ok(claim(
        vector_outcomes(&x[0], &x[1])?,
        make(vectors(&x[1]), spread(&x[1], &x[2])?),
    ))
}

fn normal_rng(
    x: &[Value],
    stream: &mut Stream,
    make: fn(Matrix, Matrix) -> MultiNormal,
) -> Result<Value> {
    draw_vectors(make(vectors(&x[0]), spread(&x[0], &x[1])?), &x[0], stream)
}

fn student(x: &[Value], make: fn(Expr, Matrix, Matrix) -> MultiStudentT) -> Result<Statement> {
    Ok(claim(
        vector_outcomes(&x[0], &x[2])?,
        make(x[1].column(), vectors(&x[2]), spread(&x[2], &x[3])?),
    ))
}

fn student_rng(
    x: &[Value],
    stream: &mut Stream,
    make: fn(Expr, Matrix, Matrix) -> MultiStudentT,
) -> Result<Value> {
    draw_vectors(
        make(x[0].column(), vectors(&x[1]), spread(&x[1], &x[2])?),
        &x[1],
        stream,
    )
}

fn ordinal(x: &[Value], make: fn(Expr, Matrix) -> Ordinal) -> Result<Statement> {
    let rows = match (row_count(&x[..2])?, x[2].shape().array_sizes()) {
        (Some(rows), &[sets]) if rows != sets => {
            let longer = if x[0].shape().is_scalar() {
                &x[1]
            } else {
                &x[0]
            };
            return Err(mismatch(
                longer,
                &x[2],
                "give one vector of cutpoints, or one for each observation",
            ));
        }
        (rows, sets) => rows.or(sets.first().copied()).unwrap_or(1),
    };
    Ok(claim(
        x[0].column().broadcast(rows),
        make(x[1].column(), vectors(&x[2])),
    ))
}

fn counts<D: Distribution + 'static>(
    x: &[Value],
    make: fn(Matrix, Expr) -> D,
) -> Result<Statement> {
    check_fit(
        x[0].len() == x[1].len(),
        &x[0],
        &x[1],
        "each category needs one count",
    )?;
    Ok(claim(
        x[0].column(),
        make(vectors(&x[1]), x[0].column().sum()),
    ))
}

fn counts_rng<D: Distribution + 'static>(
    x: &[Value],
    stream: &mut Stream,
    make: fn(Matrix, Expr) -> D,
) -> Result<Value> {
    draw_value(
        make(vectors(&x[0]), x[1].column()),
        Shape::new(Element::Int, &[x[0].len()]),
        stream,
    )
}

fn lkj(x: &[Value], make: fn(usize, Expr) -> Lkj) -> Result<Statement> {
    Ok(claim(
        x[0].column(),
        make(square(&x[0])?.rows(), x[1].column()),
    ))
}

fn lkj_rng(x: &[Value], stream: &mut Stream, make: fn(usize, Expr) -> Lkj) -> Result<Value> {
    let size = size(&x[0])?;
    draw_value(
        make(size, x[1].column()),
        Shape::new(Element::Matrix, &[size, size]),
        stream,
    )
}

fn wishart(x: &[Value], make: fn(Expr, Matrix) -> Wishart) -> Result<Statement> {
    check_fit(
        x[0].shape() == x[2].shape(),
        &x[0],
        &x[2],
        "both matrices need the same size",
    )?;
    Ok(claim(
        matrix(&x[0]).into_entries(),
        make(x[1].column(), square(&x[2])?),
    ))
}

fn wishart_rng(
    x: &[Value],
    stream: &mut Stream,
    make: fn(Expr, Matrix) -> Wishart,
) -> Result<Value> {
    draw_value(
        make(x[0].column(), square(&x[1])?),
        x[1].shape().clone(),
        stream,
    )
}
