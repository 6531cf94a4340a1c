//! Matrices in compressed sparse row form: the non-zero values `w` row by row, their columns `v`, and the place `u`
//! in `w` at which each row starts.

use super::arguments::{check_fit, check_room, known, places, size};
use super::{Builtin, general};
use crate::error::{Error, ErrorKind, Result};
use crate::value::Value;

const INDICES: &[&str] = &["(matrix) -> array[] int"];

#[rustfmt::skip]
pub const FUNCTIONS: &[Builtin] = &[
    general("csr_extract_w", &["(matrix) -> vector"], |x| extract(&x[0]).map(|[w, _, _]| w)),
    general("csr_extract_v", INDICES, |x| extract(&x[0]).map(|[_, v, _]| v)),
    general("csr_extract_u", INDICES, |x| extract(&x[0]).map(|[_, _, u]| u)),
    general("csr_extract", &["(matrix) -> tuple(vector, array[] int, array[] int)"],
        |x| Ok(Value::Tuple(extract(&x[0])?.into()))),
    general("csr_to_dense_matrix", &["(int, int, vector, array[] int, array[] int) -> matrix"], to_dense),
    general("csr_matrix_times_vector", &["(int, int, vector, array[] int, array[] int, vector) -> vector"],
        times_vector),
];

fn extract(matrix: &Value) -> Result<[Value; 3]> {
    let (rows, columns) = matrix.shape().rows_and_columns();
    let entries = known(matrix.column())?;
    let (mut values, mut value_columns, mut row_starts) = (Vec::new(), Vec::new(), vec![1]);
    for row in 0..rows {
        for column in (0..columns).filter(|column| entries[row + column * rows] != 0.0) {
            values.push(entries[row + column * rows]);
            value_columns.push(column + 1);
        }
        row_starts.push(values.len() + 1);
    }
    Ok([
        Value::vector(values.into())?,
        Value::int_array(value_columns.into())?,
        Value::int_array(row_starts.into())?,
    ])
}

/// A sparse matrix's size, and the row and column of each value, counted from 0.
struct Pattern {
    rows: usize,
    columns: usize,
    row_of: Vec<usize>,
    column_of: Vec<usize>,
}

impl Pattern {
    /// From the arguments `m, n, w, v, u`.
    fn read(arguments: &[Value]) -> Result<Self> {
        let (rows, columns, values) = (size(&arguments[0])?, size(&arguments[1])?, &arguments[2]);
        check_fit(
            values.len() == arguments[3].len(),
            values,
            &arguments[3],
            "each value needs one column index",
        )?;
        let starts = arguments[4].ints()?;
        if starts.len() != rows + 1
            || starts[0] != 1
            || starts[rows] != values.len() as i32 + 1
            || !starts.is_sorted()
        {
            return Err(Error::new(
                ErrorKind::Size,
                "the row starts of this sparse matrix do not fit it",
            )
            .help(format!(
                "they must be {} integers that rise from 1 to {}",
                rows + 1,
                values.len() + 1
            )));
        }
        let row_of = (0..rows)
            .flat_map(|row| (starts[row]..starts[row + 1]).map(move |_| row))
            .collect();
        let column = |&index: &i32| Ok(places(index.into(), 1, columns)?.start);
        let column_of = arguments[3]
            .ints()?
            .iter()
            .map(column)
            .collect::<Result<_>>()?;
        Ok(Self {
            rows,
            columns,
            row_of,
            column_of,
        })
    }
}

fn to_dense(arguments: &[Value]) -> Result<Value> {
    let Pattern {
        rows,
        columns,
        row_of,
        column_of,
    } = Pattern::read(arguments)?;
    check_room(rows, columns)?;
    let places: Vec<usize> = row_of
        .iter()
        .zip(column_of)
        .map(|(row, column)| row + column * rows)
        .collect();
    Value::matrix(
        rows,
        columns,
        arguments[2].column().sum_by(&places, rows * columns),
    )
}

fn times_vector(arguments: &[Value]) -> Result<Value> {
    let (pattern, vector) = (Pattern::read(arguments)?, &arguments[5]);
    if vector.len() != pattern.columns {
        let message = format!(
            "a matrix of {} columns cannot multiply `{}`",
            pattern.columns,
            vector.shape()
        );
        return Err(
            Error::new(ErrorKind::Size, message).help("the vector needs one entry for each column")
        );
    }
    Value::vector(
        (arguments[2].column() * vector.pick(&pattern.column_of))
            .sum_by(&pattern.row_of, pattern.rows),
    )
}
