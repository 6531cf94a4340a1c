use super::*;

/// On both sides of each tile, panel and band edge.
const SIZES: [usize; 8] = [1, 2, 3, 8, 11, 17, 35, 70];

fn ragged(len: usize) -> Vec<f64> {
    (0..len)
        .map(|index| libm::sin((1 + index * index + len) as f64))
        .collect()
}

fn transpose(matrix: &[f64], rows: usize) -> Vec<f64> {
    (0..rows)
        .flat_map(|row| matrix[row..].iter().step_by(rows).copied())
        .collect()
}

fn plain_product(left: &[f64], right: &[f64], rows: usize) -> Vec<f64> {
    let depth = left.len() / rows;
    let entry = |row: usize, column: &[f64]| -> f64 {
        (0..depth)
            .map(|inner| left[row + inner * rows] * column[inner])
            .sum()
    };
    right
        .chunks(depth)
        .flat_map(|column| (0..rows).map(move |row| entry(row, column)))
        .collect()
}

fn identity(size: usize) -> Vec<f64> {
    (0..size * size)
        .map(|index| f64::from(index % size == index / size))
        .collect()
}

fn positive_definite(size: usize) -> Vec<f64> {
    let root = ragged(size * size);
    let mut matrix = plain_product(&root, &transpose(&root, size), size);
    matrix
        .iter_mut()
        .step_by(size + 1)
        .for_each(|entry| *entry += 1.0);
    matrix
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    assert_eq!(actual.len(), expected.len());
    let tolerance = 1e-12 * largest_magnitude(expected);
    for (actual, expected) in actual.iter().zip(expected) {
        assert!(
            (actual - expected).abs() <= tolerance,
            "{actual} is not {expected}"
        );
    }
}

#[test]
fn products_agree_with_the_definition_at_every_shape_and_transposition() {
    for (rows, depth) in SIZES
        .into_iter()
        .flat_map(|rows| SIZES.map(|depth| (rows, depth)))
    {
        for columns in SIZES {
            let (left, right) = (ragged(rows * depth), ragged(depth * columns));
            let expected = plain_product(&left, &right, rows);
            let flipped = (transpose(&left, rows), transpose(&right, depth));
            for left in [
                View::new(&left, rows),
                View::new(&flipped.0, depth).transposed(),
            ] {
                for right in [
                    View::new(&right, depth),
                    View::new(&flipped.1, columns).transposed(),
                ] {
                    let mut result = vec![f64::NAN; rows * columns];
                    multiply(
                        Sizes {
                            rows,
                            depth,
                            columns,
                        },
                        left,
                        right,
                        &mut result,
                    );
                    assert_close(&result, &expected);
                }
            }
        }
    }
}

#[test]
fn the_cholesky_factor_multiplies_back_and_division_by_it_is_undone_by_multiplication() {
    for size in SIZES {
        let mut lower = positive_definite(size);
        assert!(cholesky(&mut lower, size));
        let upper = transpose(&lower, size);
        assert_close(
            &plain_product(&lower, &upper, size),
            &positive_definite(size),
        );
        for rows in [1, 2, 19] {
            let dividend = ragged(rows * size);
            let (mut plain, mut flipped) = (dividend.clone(), dividend.clone());
            divide_by_lower(&mut plain, &lower, size);
            divide_by_lower_transposed(&mut flipped, &lower, size);
            assert_close(&plain_product(&plain, &lower, rows), &dividend);
            assert_close(&plain_product(&flipped, &upper, rows), &dividend);
        }
    }
}

#[test]
fn cholesky_refuses_what_is_not_positive_definite() {
    for corner in [1.0, 0.5, f64::NAN, f64::INFINITY] {
        assert!(!cholesky(&mut [1.0, 1.0, 1.0, corner], 2));
        assert!(!inverse_factor(&mut [1.0, 1.0, 1.0, corner], &mut [0.0; 2]));
    }
}

#[test]
fn the_inverse_factor_undoes_the_transposed_cholesky_factor_and_reads_only_the_lower_triangle() {
    for size in SIZES {
        let (mut lower, mut upper) = (positive_definite(size), positive_definite(size));
        for (index, column) in upper.chunks_mut(size).enumerate() {
            column[..index].fill(f64::NAN);
        }
        assert!(cholesky(&mut lower, size));
        assert!(inverse_factor(&mut upper, &mut vec![f64::NAN; size]));
        assert_close(
            &plain_product(&transpose(&lower, size), &upper, size),
            &identity(size),
        );
        for (index, column) in upper.chunks(size).enumerate() {
            assert!(column[index + 1..].iter().all(|&entry| entry == 0.0));
        }
    }
}

#[test]
fn elimination_solves_and_gives_signed_determinants() {
    for size in SIZES {
        let (matrix, mut solution) = (ragged(size * size), ragged(2 * size));
        let mut factors = Lu::new(size);
        assert!(factors.factor(|room| room.copy_from_slice(&matrix)));
        factors.solve(&mut solution);
        assert_close(&plain_product(&matrix, &solution, size), &ragged(2 * size));
    }
    let mut factors = Lu::new(2);
    assert!(factors.factor(|room| room.copy_from_slice(&[0.0, 2.0, 3.0, 1.0])));
    assert_eq!(factors.determinant_factors().product::<f64>(), -6.0);
    assert!(!factors.factor(|room| room.copy_from_slice(&[1.0, 2.0, 2.0, 4.0])));
}

#[test]
fn qr_is_orthogonal_times_triangular_with_a_positive_diagonal_at_any_scale() {
    for (rows, columns, scale) in [(1, 1, 1.0), (5, 3, 1e200), (3, 5, 1e-200), (17, 17, 1.0)] {
        let matrix: Vec<f64> = ragged(rows * columns)
            .iter()
            .map(|entry| entry * scale)
            .collect();
        let (mut r, mut q) = (matrix.clone(), vec![0.0; rows * rows]);
        qr(&mut r, rows, &mut q, &mut vec![0.0; rows]);
        assert_close(&plain_product(&q, &r, rows), &matrix);
        assert_close(
            &plain_product(&q, &transpose(&q, rows), rows),
            &identity(rows),
        );
        for (index, column) in r.chunks(rows).take(rows).enumerate() {
            assert!(column[index] > 0.0 && column[index + 1..].iter().all(|&entry| entry == 0.0));
        }
    }
}

#[test]
fn eigenvectors_are_orthonormal_and_in_order_even_for_repeated_eigenvalues() {
    for size in SIZES {
        for matrix in [
            positive_definite(size),
            vec![1e-180; size * size],
            vec![0.0; size * size],
        ] {
            let (mut values, mut vectors) = (vec![0.0; size], matrix.clone());
            let mut work = vec![0.0; 2 * size];
            assert!(symmetric_eigen(
                &mut matrix.clone(),
                &mut values,
                &mut vectors,
                &mut work
            ));
            assert!(values.is_sorted());
            let scaled: Vec<f64> = (0..size * size)
                .map(|at| vectors[at] * values[at / size])
                .collect();
            assert_close(&plain_product(&matrix, &vectors, size), &scaled);
            assert_close(
                &plain_product(&vectors, &transpose(&vectors, size), size),
                &identity(size),
            );
        }
    }
}

#[test]
fn the_exponential_of_a_generator_of_rotations_is_a_rotation_at_every_degree() {
    for angle in [0.0, 0.01, 0.2, 0.9, 2.0, 5.0, 300.0] {
        let (mut result, generator) = ([0.0; 4], [0.0, angle, -angle, 0.0]);
        assert!(exponential(
            &generator,
            2,
            &mut result,
            &mut [0.0; 20],
            &mut Lu::new(2)
        ));
        let (sin, cos) = libm::sincos(angle);
        assert_close(&result, &[cos, sin, -sin, cos]);
    }
}
