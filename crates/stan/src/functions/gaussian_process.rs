//! Covariance matrices of Gaussian processes.
//!
//! Each function takes one array of points or two, and then the kernel's parameters.

use drawmill_model::{Domain, Expr, GpKernel, Matrix};

use super::arguments::{check_fit, check_room, matrix_value, vectors};
use super::{Builtin, general};
use crate::error::Result;
use crate::value::{Element, Value};

const STATIONARY: &[&str] = &[
    "(array[] real, real, real) -> matrix",
    "(array[] real, array[] real, real, real) -> matrix",
    "(array[] V, real, real|array[] real) -> matrix",
    "(array[] V, array[] V, real, real|array[] real) -> matrix",
];
const PERIODIC: &[&str] = &[
    "(array[] real|array[] vector, real, real, real) -> matrix",
    "(array[] real, array[] real, real, real, real) -> matrix",
    "(array[] vector, array[] vector, real, real, real) -> matrix",
];
const DOT_PRODUCT: &[&str] = &[
    "(array[] real|array[] vector, real) -> matrix",
    "(array[] real, array[] real, real) -> matrix",
    "(array[] vector, array[] vector, real) -> matrix",
];

pub const FUNCTIONS: &[Builtin] = &[
    general("gp_exp_quad_cov", STATIONARY, |x| {
        stationary(x, GpKernel::exp_quad)
    })
    .checked(),
    general("gp_exponential_cov", STATIONARY, |x| {
        stationary(x, GpKernel::exponential)
    })
    .checked(),
    general("gp_matern32_cov", STATIONARY, |x| {
        stationary(x, GpKernel::matern32)
    })
    .checked(),
    general("gp_matern52_cov", STATIONARY, |x| {
        stationary(x, GpKernel::matern52)
    })
    .checked(),
    general("gp_periodic_cov", PERIODIC, periodic).checked(),
    general("gp_dot_prod_cov", DOT_PRODUCT, dot_product).checked(),
];

/// An array of points with a row for each.
fn points(array: &Value) -> Matrix {
    match array.shape().element {
        Element::Real => Matrix::new(array.len(), 1, array.column()),
        _ => vectors(array).transpose(),
    }
}

/// The first and the last of one or two arrays of points.
fn both_points(arrays: &[Value]) -> Result<(Matrix, Matrix)> {
    let (first, last) = (&arrays[0], &arrays[arrays.len() - 1]);
    let same_space = first.shape().element_sizes() == last.shape().element_sizes();
    check_fit(
        same_space,
        first,
        last,
        "all points need the same number of coordinates",
    )?;
    check_room(first.shape().sizes[0], last.shape().sizes[0])?;
    Ok((points(first), points(last)))
}

fn covariance(kernel: GpKernel, arrays: &[Value]) -> Result<Value> {
    let (first, last) = both_points(arrays)?;
    matrix_value(if arrays.len() == 1 {
        kernel.covariance(first)
    } else {
        kernel.cross_covariance(first, last)
    })
}

fn stationary(arguments: &[Value], kernel: fn(Expr, Expr) -> GpKernel) -> Result<Value> {
    let (arrays, parameters) = arguments.split_at(arguments.len() - 2);
    let scales = &parameters[1];
    let fits = scales.shape().is_scalar() || arrays[0].shape().element_sizes() == [scales.len()];
    check_fit(
        fits,
        &arrays[0],
        scales,
        "give one length scale, or one for each coordinate",
    )?;
    covariance(kernel(parameters[0].column(), scales.column()), arrays)
}

fn periodic(arguments: &[Value]) -> Result<Value> {
    let (arrays, parameters) = arguments.split_at(arguments.len() - 3);
    covariance(
        GpKernel::periodic(
            parameters[0].column(),
            parameters[1].column(),
            parameters[2].column(),
        ),
        arrays,
    )
}

fn dot_product(arguments: &[Value]) -> Result<Value> {
    let (arrays, parameters) = arguments.split_at(arguments.len() - 1);
    let (first, last) = both_points(arrays)?;
    let offset = parameters[0]
        .column()
        .require(Domain::between(0.0, f64::MAX), "sigma of gp_dot_prod_cov")
        .square();
    matrix_value((&first * &last.transpose()).map(|products| products + offset))
}
