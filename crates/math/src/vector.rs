//! Kernels on slices that add in a fixed order.
//!
//! Sums run over a fixed number of interleaved partial sums and no product is fused with an
//! addition, so the compiler may use any vector width without changing a bit.

use fearless_simd::{Level, dispatch};

/// The number of partial sums: one AVX-512 register, and enough to hide latency on narrower ones.
const LANES: usize = 8;

/// Below this many entries, choosing an instruction set costs more than it saves.
const DISPATCH_ENTRIES: usize = 64;

/// The inner product of two slices of one length.
#[inline(always)]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    #[inline(never)]
    fn long(left: &[f64], right: &[f64]) -> f64 {
        dispatch!(Level::new(), _simd => interleaved_dot(left, right))
    }
    if left.len() < DISPATCH_ENTRIES {
        interleaved_dot(left, right)
    } else {
        long(left, right)
    }
}

#[inline(always)]
fn interleaved_dot(left: &[f64], right: &[f64]) -> f64 {
    debug_assert_eq!(left.len(), right.len());
    let (left_blocks, left_rest) = left.as_chunks::<LANES>();
    let (right_blocks, right_rest) = right.as_chunks::<LANES>();
    let mut total = 0.0;
    if !left_blocks.is_empty() {
        let mut sums = [0.0; LANES];
        for (left, right) in left_blocks.iter().zip(right_blocks) {
            for lane in 0..LANES {
                sums[lane] += left[lane] * right[lane];
            }
        }
        let halves: [f64; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
        total = (halves[0] + halves[2]) + (halves[1] + halves[3]);
    }
    for (left, right) in left_rest.iter().zip(right_rest) {
        total += left * right;
    }
    total
}

/// Adds `factor * source` to `target`.
#[inline(always)]
pub fn axpy(factor: f64, source: &[f64], target: &mut [f64]) {
    debug_assert_eq!(source.len(), target.len());
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

/// Writes the inner product of `vector` with each of the consecutive `rows` to `products`.
#[inline]
pub fn dot_rows(rows: &[f64], vector: &[f64], products: &mut [f64]) {
    #[inline(always)]
    fn run(rows: &[f64], vector: &[f64], products: &mut [f64]) {
        for (index, product) in products.iter_mut().enumerate() {
            *product = interleaved_dot(&rows[index * vector.len()..][..vector.len()], vector);
        }
    }
    debug_assert_eq!(rows.len(), vector.len() * products.len());
    if rows.len() < DISPATCH_ENTRIES {
        run(rows, vector, products);
    } else {
        dispatch!(Level::new(), _simd => run(rows, vector, products));
    }
}

/// Adds each of the consecutive `rows`, times its entry in `factors`, to `target`, in order.
#[inline]
pub fn add_rows(rows: &[f64], factors: &[f64], target: &mut [f64]) {
    debug_assert_eq!(rows.len(), target.len() * factors.len());
    if rows.len() < DISPATCH_ENTRIES {
        add_row_blocks::<1>(0, rows, factors, target);
    } else {
        dispatch!(Level::new(), _simd => {
            let done = add_row_blocks::<{ 4 * LANES }>(0, rows, factors, target);
            let done = add_row_blocks::<LANES>(done, rows, factors, target);
            let done = add_row_blocks::<2>(done, rows, factors, target);
            add_row_blocks::<1>(done, rows, factors, target);
        });
    }
}

/// [`add_rows`] on whole blocks of columns from `start`, each held in registers across the rows.
/// Returns the first column left over.
#[inline(always)]
fn add_row_blocks<const WIDTH: usize>(
    mut start: usize,
    rows: &[f64],
    factors: &[f64],
    target: &mut [f64],
) -> usize {
    let length = target.len();
    for block in target[start..].as_chunks_mut::<WIDTH>().0 {
        let mut sums = *block;
        for (index, &factor) in factors.iter().enumerate() {
            axpy(factor, &rows[index * length + start..][..WIDTH], &mut sums);
        }
        *block = sums;
        start += WIDTH;
    }
    start
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ragged(count: usize) -> Vec<f64> {
        (0..count).map(|i| libm::sin(1.0 + i as f64)).collect()
    }

    #[test]
    fn dot_sums_squares_exactly_at_every_length() {
        for length in 0..140_usize {
            let values: Vec<f64> = (1..=length).map(|i| i as f64).collect();
            let expected = length * (length + 1) * (2 * length + 1) / 6;
            assert_eq!(dot(&values, &values), expected as f64);
        }
    }

    #[test]
    fn row_kernels_give_the_bits_of_one_row_at_a_time() {
        for (count, length) in [(0, 3), (3, 0), (2, 3), (9, 9), (5, 43), (40, 77)] {
            let (rows, vector, factors) = (ragged(count * length), ragged(length), ragged(count));
            let (mut products, mut sum) = (vec![0.0; count], vector.clone());
            dot_rows(&rows, &vector, &mut products);
            add_rows(&rows, &factors, &mut sum);
            let mut expected = vector.clone();
            for index in 0..count {
                let row = &rows[index * length..][..length];
                assert_eq!(products[index], interleaved_dot(row, &vector));
                assert_eq!(products[index], dot(row, &vector));
                axpy(factors[index], row, &mut expected);
            }
            assert_eq!(sum, expected);
        }
    }
}
