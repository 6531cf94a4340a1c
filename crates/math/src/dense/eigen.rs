//! Eigenvalues and eigenvectors of a symmetric matrix (Golub and Van Loan 2013, section 8.3).

use super::qr::{make_reflection, reflect};
use super::triangular::divide;
use super::{largest_magnitude, set_identity};
use crate::vector::{axpy, dot};

/// Two or three sweeps find an eigenvalue, so this many mean that something is wrong.
const SWEEPS_PER_VALUE: usize = 30;

/// Writes the eigenvalues of the symmetric `matrix` in ascending order, and eigenvectors of unit
/// length whose entry of largest magnitude is positive. It destroys `matrix`, and `work` has room
/// for two columns. Returns false if the matrix is not finite or the iteration does not converge.
#[must_use]
pub fn symmetric_eigen(
    matrix: &mut [f64],
    values: &mut [f64],
    vectors: &mut [f64],
    work: &mut [f64],
) -> bool {
    let size = values.len();
    let scale = largest_magnitude(matrix).max(f64::MIN_POSITIVE);
    divide(matrix, scale);
    if !largest_magnitude(matrix).is_finite() {
        return false;
    }
    let (strengths, beside) = work.split_at_mut(size);
    tridiagonalize(matrix, strengths, values, beside);
    set_identity(vectors, size);
    for index in (1..size).rev() {
        let column = &matrix[(index - 1) * size..][index..size];
        beside[index - 1] = column[0];
        for target in vectors[index * size..].chunks_exact_mut(size) {
            reflect(column, strengths[index - 1], &mut target[index..]);
        }
    }
    for (index, value) in values.iter_mut().enumerate() {
        *value = matrix[index * (size + 1)];
    }
    let converged = diagonalize(values, beside, vectors);
    values.iter_mut().for_each(|value| *value *= scale);
    put_in_order(values, vectors);
    converged
}

/// Leaves a tridiagonal matrix in the lower triangle, with the reflections that gave it below.
fn tridiagonalize(
    matrix: &mut [f64],
    strengths: &mut [f64],
    normal: &mut [f64],
    image: &mut [f64],
) {
    let size = strengths.len();
    for index in 1..size {
        let (column, later) = matrix[(index - 1) * size..].split_at_mut(size);
        let strength = make_reflection(&mut column[index..]);
        strengths[index - 1] = strength;
        let (normal, image) = (&mut normal[index..], &mut image[index..size]);
        normal.copy_from_slice(&column[index..]);
        normal[0] = 1.0;
        for (entry, source) in image.iter_mut().zip(later.chunks_exact(size)) {
            *entry = strength * dot(&source[index..], normal);
        }
        axpy(-0.5 * strength * dot(image, normal), normal, image);
        for (offset, target) in later.chunks_exact_mut(size).enumerate() {
            let (along, across) = (normal[offset], image[offset]);
            for ((entry, normal), image) in target[index..].iter_mut().zip(&*normal).zip(&*image) {
                *entry -= normal * across + image * along;
            }
        }
    }
}

/// Rotates the entries `beside` the `diagonal` away, from the last to the first.
fn diagonalize(diagonal: &mut [f64], beside: &mut [f64], vectors: &mut [f64]) -> bool {
    let size = diagonal.len();
    let mut last = size - 1;
    for _ in 0..SWEEPS_PER_VALUE * size {
        // The matrix was scaled to entries of about one, so the floor is far below its rounding.
        let negligible = |index: usize| {
            let neighbours = diagonal[index].abs() + diagonal[index + 1].abs();
            beside[index].abs() <= f64::EPSILON * (neighbours + f64::EPSILON)
        };
        while last > 0 && negligible(last - 1) {
            last -= 1;
        }
        if last == 0 {
            return true;
        }
        let first = (0..last)
            .rfind(|&index| negligible(index))
            .map_or(0, |index| index + 1);
        sweep(
            &mut diagonal[first..=last],
            &mut beside[first..last],
            &mut vectors[first * size..],
            size,
        );
    }
    false
}

/// One implicit QR step with Wilkinson's shift.
fn sweep(diagonal: &mut [f64], beside: &mut [f64], vectors: &mut [f64], size: usize) {
    let last = beside.len();
    let (half_gap, corner) = (
        0.5 * (diagonal[last - 1] - diagonal[last]),
        beside[last - 1],
    );
    let root = libm::hypot(half_gap, corner).copysign(half_gap);
    let shift = diagonal[last] - corner * corner / (half_gap + root);
    let (mut kept, mut bulge) = (diagonal[0] - shift, beside[0]);
    for index in 0..last {
        let radius = libm::hypot(kept, bulge);
        let (cos, sin) = if radius > 0.0 {
            (kept / radius, bulge / radius)
        } else {
            (1.0, 0.0)
        };
        if index > 0 {
            beside[index - 1] = radius;
        }
        let mixed = sin * (diagonal[index + 1] - diagonal[index]) + 2.0 * cos * beside[index];
        diagonal[index] += sin * mixed;
        diagonal[index + 1] -= sin * mixed;
        beside[index] = cos * mixed - beside[index];
        if index + 1 < last {
            (kept, bulge) = (beside[index], sin * beside[index + 1]);
            beside[index + 1] *= cos;
        }
        let (left, right) = vectors[index * size..].split_at_mut(size);
        for (left, right) in left.iter_mut().zip(right) {
            (*left, *right) = (cos * *left + sin * *right, cos * *right - sin * *left);
        }
    }
}

fn put_in_order(values: &mut [f64], vectors: &mut [f64]) {
    let size = values.len();
    for index in 0..size {
        let least = (index..size)
            .min_by(|&a, &b| values[a].total_cmp(&values[b]))
            .unwrap_or(index);
        values.swap(index, least);
        for row in 0..size {
            vectors.swap(row + index * size, row + least * size);
        }
        let vector = &mut vectors[index * size..][..size];
        if !vector.contains(&largest_magnitude(vector)) {
            vector.iter_mut().for_each(|entry| *entry = -*entry);
        }
    }
}
