//! Linear regression under the reference prior.

use nalgebra::{DMatrix, DVector};
use rand::Rng;

use crate::{Error, InverseGamma, Law, Normal, StudentT, error};

/// A column that keeps less than this share of its length beside the others is lost in rounding.
const LEAST_INDEPENDENCE: f64 = 1e-12;

/// A normal linear regression with a flat prior on the coefficients and on the log of the variance.
/// That prior is improper, so there is no evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearRegression {
    coefficients: Vec<StudentT>,
    variance: InverseGamma,
    /// The inverse of R in the design's QR factors. Times its transpose, it is the inverse of X'X.
    root: DMatrix<f64>,
}

impl LinearRegression {
    /// The regression of `response` on `columns`. Include a column of ones for an intercept.
    pub fn new(columns: &[&[f64]], response: &[f64]) -> Result<Self, Error> {
        check(columns, response)?;
        let (rows, width) = (response.len(), columns.len());
        let design = DMatrix::from_fn(rows, width, |row, column| columns[column][row]);
        let lengths: Vec<f64> = design.column_iter().map(|column| column.norm()).collect();
        let factors = design.qr();
        let triangle = factors.r();
        let is_independent =
            |at: usize| triangle[(at, at)].abs() > LEAST_INDEPENDENCE * lengths[at];
        let root = (triangle.solve_upper_triangular(&DMatrix::identity(width, width)))
            .filter(|_| (0..width).all(is_independent))
            .ok_or(Error::Improper("a column is a combination of the others"))?;

        let mut rotated = DVector::from_column_slice(response);
        factors.q_tr_mul(&mut rotated);
        let estimates = &root * rotated.rows(0, width);
        let residual = rotated.rows(width, rows - width).norm();
        if residual <= LEAST_INDEPENDENCE * rotated.norm() {
            return Err(Error::Improper("the columns fit the response exactly"));
        }
        let degrees = (rows - width) as f64;
        let marginal = |at: usize| {
            StudentT::new(
                degrees,
                estimates[at],
                residual / degrees.sqrt() * root.row(at).norm(),
            )
        };
        Ok(Self {
            coefficients: (0..width).map(marginal).collect::<Result<_, _>>()?,
            variance: InverseGamma::new(degrees / 2.0, residual * residual / 2.0)?,
            root,
        })
    }

    /// The marginal posterior of each coefficient.
    pub fn coefficients(&self) -> &[StudentT] {
        &self.coefficients
    }

    /// The marginal posterior of the residual variance.
    pub fn variance(&self) -> InverseGamma {
        self.variance
    }

    /// An exact draw from the joint posterior: the coefficients, and then the variance.
    pub fn draw(&self, rng: &mut dyn Rng) -> Vec<f64> {
        let variance = self.variance.draw(rng);
        let noise = DVector::from_fn(self.root.ncols(), |_, _| Normal::STANDARD.draw(rng));
        let offsets = &self.root * noise * variance.sqrt();
        let pairs = self.coefficients.iter().zip(offsets.iter());
        pairs
            .map(|(law, offset)| law.median() + offset)
            .chain([variance])
            .collect()
    }
}

fn check(columns: &[&[f64]], response: &[f64]) -> Result<(), Error> {
    error::require(
        !columns.is_empty(),
        "the number of columns",
        0.0,
        "at least 1",
    )?;
    for column in columns.iter().chain([&response]) {
        let (length, allowed) = (column.len(), "that of the response");
        error::require(
            length == response.len(),
            "a column's length",
            length as f64,
            allowed,
        )?;
        for &value in *column {
            error::finite("a value in the data", value)?;
        }
    }
    if response.len() <= columns.len() {
        return Err(Error::Improper("there are no more rows than columns"));
    }
    Ok(())
}
