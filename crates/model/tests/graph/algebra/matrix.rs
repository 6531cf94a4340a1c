use drawmill_model::{Program, gradient};
use nalgebra::DMatrix;

use super::*;

/// Shapes that reach each way of multiplying or dividing.
const SIZES: [usize; 5] = [1, 2, 3, 9, 18];

fn plain(matrix: &Matrix) -> DMatrix<f64> {
    DMatrix::from_vec(matrix.rows(), matrix.columns(), numbers(matrix.entries()))
}

#[track_caller]
fn assert_matrix(got: &Matrix, want: &DMatrix<f64>) {
    assert_eq!((got.rows(), got.columns()), want.shape());
    assert_close(&numbers(got.entries()), want.as_slice(), 1e-11);
}

/// Checks a function of two matrices when both vary, and when either is data.
fn check_pair(first: [usize; 2], second: [usize; 2], function: impl Fn(Matrix, Matrix) -> Matrix) {
    let split = first[0] * first[1];
    let point = ragged(split + second[0] * second[1]);
    let data = Expr::from(&point);
    for varying in [[true, true], [true, false], [false, true]] {
        let with = |x: &Expr| {
            let [left, right] = varying.map(|varies| if varies { x } else { &data });
            let left = Matrix::new(first[0], first[1], left.slice(0..split));
            fingerprint(
                function(
                    left,
                    Matrix::new(second[0], second[1], right.slice(split..x.len())),
                )
                .entries(),
            )
        };
        check(&with, &point);
    }
}

#[test]
fn parts_of_a_matrix_are_where_they_were_put() {
    let matrix = Matrix::from_rows([[1, 2, 3], [4, 5, 6]]);
    let entries = |matrix: Matrix| numbers(matrix.entries());
    assert_eq!(
        entries(Matrix::from_fn(2, 3, |row, column| 1 + 3 * row + column)),
        entries(matrix.clone())
    );
    assert_eq!(
        [matrix.row(1), matrix.column_sums()].map(|part| numbers(&part)),
        [[4.0, 5.0, 6.0], [5.0, 7.0, 9.0]]
    );
    let pairs = [matrix.column(2), matrix.diagonal(), matrix.row_sums()];
    assert_eq!(
        pairs.map(|part| numbers(&part)),
        [[3.0, 6.0], [1.0, 5.0], [6.0, 15.0]]
    );
    assert_eq!(
        entries(matrix.block(0..2, 1..3).symmetric_from_lower()),
        [2.0, 5.0, 5.0, 6.0]
    );
    assert_eq!(
        entries(matrix.pick(&[1, 0], &[2, 2]).lower_triangle()),
        [6.0, 3.0, 0.0, 3.0]
    );
    assert_eq!(
        entries(matrix.scale_rows([1, 10]).scale_columns([1, 0, -1])),
        [1.0, 40.0, 0.0, 0.0, -3.0, -60.0]
    );
    assert_eq!(
        entries(Matrix::from_diagonal([7, 8]).above(Matrix::from_rows([[1, 2]]))),
        [7.0, 0.0, 1.0, 0.0, 8.0, 2.0]
    );
    assert_eq!(
        entries(Matrix::from_columns([Expr::from(1), [2, 3].into()]).beside([4, 5])),
        [1.0, 1.0, 2.0, 3.0, 4.0, 5.0]
    );
}

#[test]
fn mistakes_are_errors_that_name_the_shapes() {
    let wide = Matrix::from_rows([[1, 2, 3], [4, 5, 6]]);
    let cases = [
        (&wide * &wide, "a 2 x 3 matrix cannot multiply a 2 x 3 one"),
        (
            &wide + wide.transpose(),
            "a 2 x 3 matrix cannot be combined entry by entry with a 3 x 2 one",
        ),
        (
            wide.cholesky().transpose().inverse(),
            "a Cholesky factor needs a square matrix, not a 2 x 3 one",
        ),
        (
            Matrix::identity(3).solve(&wide),
            "a 3 x 3 matrix cannot divide a 2 x 3 one",
        ),
        (
            wide.at(2, 0).into(),
            "index 2 is out of range for 2 values, which are counted from 0",
        ),
        (
            Matrix::from_rows([vec![1, 2], vec![3]]),
            "row 2 of a matrix has 1 entries, but the first has 2",
        ),
        (
            Matrix::new(2, 2, [1, 2, 2, 1]).cholesky(),
            "Cholesky factor: the matrix is not positive definite",
        ),
        (
            Matrix::new(2, 2, [2, 0, 1, 2]).solve_spd([1, 1]),
            "Cholesky factor: the matrix is not symmetric",
        ),
        (
            Matrix::new(2, 2, [1, 2, 2, 4]).inverse(),
            "linear solve: the matrix is singular",
        ),
        (
            Matrix::identity(1 << 20),
            "a column of 1099511627776 values is past the limit of 1073741824",
        ),
    ];
    for (matrix, expected) in cases {
        assert_eq!(message(matrix.entries()), expected);
    }
}

#[test]
fn matrices_with_no_entries_are_no_mistake() {
    let (none, flat) = (Matrix::identity(0), Matrix::new(3, 0, 0.0));
    assert_eq!(numbers(flat.tcrossprod().entries()), [0.0; 9]);
    assert_eq!(
        numbers(&(&flat * Expr::empty() + flat.row_sums())),
        [0.0; 3]
    );
    let scalars = [
        none.determinant(),
        none.log_determinant(),
        none.log_determinant_spd(),
        none.trace(),
    ];
    assert_eq!(numbers(&Expr::concat(scalars)), [1.0, 0.0, 0.0, 0.0]);
    let results = [
        none.inverse(),
        none.inverse_spd(),
        none.exponential(),
        none.symmetric_eigen().vectors,
        flat.thin_qr().orthogonal,
        flat.divide_by_lower(&none),
        flat.crossprod(),
    ];
    assert!(
        results
            .iter()
            .all(|result| numbers(result.entries()).is_empty())
    );
}

#[test]
fn linear_algebra_agrees_with_nalgebra() {
    for size in SIZES {
        let general = Matrix::new(size, size, ragged(size * size));
        let (definite, sides) = (
            covariance(general.entries(), size),
            Matrix::new(size, 2, spread(2 * size)),
        );
        let (a, s, b) = (plain(&general), plain(&definite), plain(&sides));
        let (inverse, lower) = (
            s.clone().try_inverse().unwrap(),
            s.clone().cholesky().unwrap().l(),
        );
        assert_matrix(&definite.cholesky(), &lower);
        assert_matrix(&definite.inverse_spd(), &inverse);
        assert_matrix(&definite.solve_spd(&sides), &(&inverse * &b));
        assert_matrix(
            &definite.solve_lower(&sides),
            &s.solve_lower_triangular(&b).unwrap(),
        );
        assert_matrix(&general.solve(&sides), &a.clone().lu().solve(&b).unwrap());
        assert_matrix(&general.quadratic_form(&sides), &(b.transpose() * &a * &b));
        assert_matrix(&general.power(5), &a.pow(5));
        assert_matrix(&general.exponential(), &a.exp());
        assert_close(&numbers(&general.determinant()), &[a.determinant()], 1e-11);
        let logarithms = Expr::concat([general.log_determinant(), definite.log_determinant_spd()]);
        assert_close(
            &numbers(&logarithms),
            &[a.determinant().abs().ln(), s.determinant().ln()],
            1e-11,
        );
        let values = Expr::from(s.symmetric_eigenvalues().as_slice()).sort();
        assert_close(
            &numbers(&definite.symmetric_eigen().values),
            &numbers(&values),
            1e-11,
        );
    }
}

#[test]
fn products_of_every_shape_have_right_values_and_gradients() {
    for rows in [1, 3, 18] {
        for (depth, columns) in [1, 2, 17]
            .into_iter()
            .flat_map(|depth| [1, 3, 16].map(|columns| (depth, columns)))
        {
            check_pair([rows, depth], [depth, columns], |left, right| left * right);
        }
        check_pair([rows, 3], [2, rows], |left, right| {
            left.crossprod()
                .beside(left.transpose() * right.transpose() * right.tcrossprod())
        });
    }
}

#[test]
fn solves_have_right_values_and_gradients() {
    for size in [1, 2, 3, 7] {
        for count in [1, 2, 17] {
            let solves = |matrix: Matrix, sides: Matrix| {
                let (general, definite) =
                    (matrix.add_diagonal(3.0), covariance(matrix.entries(), size));
                let from_right = sides.transpose().divide_by_lower(&general).transpose();
                general
                    .solve(&sides)
                    .beside(general.solve_lower(&sides))
                    .beside(from_right)
                    .beside(definite.solve_spd(&sides))
            };
            check_pair([size, size], [size, count], solves);
        }
    }
}

#[test]
fn functions_of_a_square_matrix_have_right_gradients() {
    let functions: [fn(Matrix, Matrix) -> Expr; 9] = [
        |_, definite| definite.cholesky().into_entries(),
        |_, definite| definite.inverse_spd().into_entries(),
        |_, definite| definite.log_determinant_spd(),
        |_, definite| definite.symmetric_eigen().values,
        |_, definite| definite.symmetric_eigen().vectors.into_entries(),
        |general, _| general.inverse().into_entries(),
        |general, _| general.determinant() + general.log_determinant(),
        |general, _| 1e6 * general.exponential().into_entries(),
        |general, _| {
            general.column_log_sum_exp() * general.row_sums()
                + general.column_log_softmax().column_sums()
        },
    ];
    for (function, size) in functions
        .into_iter()
        .flat_map(|function| [1, 2, 6].map(|size| (function, size)))
    {
        let with =
            |x: &Expr| fingerprint(&function(Matrix::new(size, size, x), covariance(x, size)));
        check(&with, &ragged(size * size));
    }
}

#[test]
fn qr_multiplies_back_and_has_right_gradients_or_says_that_it_has_none() {
    for (rows, columns) in [(5, 3), (3, 3), (3, 5), (4, 1)] {
        let matrix = Matrix::new(rows, columns, ragged(rows * columns));
        for factors in [matrix.qr(), matrix.thin_qr()] {
            assert_matrix(&(factors.orthogonal * factors.triangular), &plain(&matrix));
        }
        let with = |x: &Expr| {
            let factors = Matrix::new(rows, columns, x).thin_qr();
            fingerprint(factors.orthogonal.entries()) + fingerprint(factors.triangular.entries())
        };
        check(&with, &ragged(rows * columns));
    }
    let x = [Expr::variable(6)];
    let slope = gradient(Matrix::new(3, 2, &x[0]).qr().orthogonal.entries(), &x);
    assert!(message(&slope[0]).ends_with("use the thin one"));
}

#[test]
fn repeated_eigenvalues_leave_the_gradient_of_their_sum_finite() {
    let trace = |x: &Expr| Matrix::from_diagonal(x).symmetric_eigen().values;
    assert_eq!(compiled(&trace, &[2.0; 3]), [6.0, 1.0, 1.0, 1.0]);
}

#[test]
fn a_matrix_that_is_factored_in_a_loop_is_factored_once() {
    let x = [Expr::variable(400)];
    let cost = |repeats: usize| {
        let total: Expr = (0..repeats)
            .map(|_| covariance(&x[0], 20).cholesky().at(5, 5))
            .sum();
        Program::compile(&x, &[total]).unwrap().cost()
    };
    assert!(cost(30) < 2 * cost(1));
}
