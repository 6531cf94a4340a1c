use drawmill_model::GpKernel;

use super::*;

fn kernels(magnitude: &Expr, length: &Expr) -> [GpKernel; 5] {
    [
        GpKernel::exp_quad(magnitude, length),
        GpKernel::exponential(magnitude, length),
        GpKernel::matern32(magnitude, length),
        GpKernel::matern52(magnitude, length),
        GpKernel::periodic(magnitude, length.at(0), 15.0 * magnitude),
    ]
}

#[test]
fn each_kernel_has_its_formula() {
    // The points are 5 apart, which is two length scales and a sixth of the period.
    let points = Matrix::from_rows([[1, 1], [4, 5]]);
    let (root_3, root_5) = (3f64.sqrt(), 5f64.sqrt());
    let expected = [
        (-2f64).exp(),
        (-2f64).exp(),
        (1.0 + 2.0 * root_3) * (-2.0 * root_3).exp(),
        (1.0 + 2.0 * root_5 + 20.0 / 3.0) * (-2.0 * root_5).exp(),
        (-0.08f64).exp(),
    ];
    for length in [Expr::from(2.5), [2.5, 2.5].into()] {
        for (kernel, correlation) in kernels(&2.0.into(), &length).iter().zip(expected) {
            let between = 4.0 * correlation;
            assert_close(
                &numbers(kernel.covariance(&points).entries()),
                &[4.0, between, between, 4.0],
                1e-15,
            );
        }
    }
}

#[test]
fn covariances_agree_with_cross_covariances_and_have_gradients_at_repeated_points() {
    for (index, scales) in (0..5).flat_map(|index| [(index, 1), (index, 2)]) {
        let points = |x: &Expr| Matrix::new(4, 2, x.slice(3..11)).pick(&[0, 1, 2, 3, 1], &[0, 1]);
        let kernel = |x: &Expr| kernels(&x.at(0), &x.slice(1..1 + scales))[index].clone();
        check(
            &|x| fingerprint(kernel(x).covariance(points(x)).entries()),
            &spread(11),
        );
        let x = spread(11).into();
        let cross = kernel(&x).cross_covariance(points(&x).block(0..2, 0..2), points(&x));
        assert_eq!(
            numbers(cross.entries()),
            numbers(
                kernel(&x)
                    .covariance(points(&x))
                    .block(0..2, 0..5)
                    .entries()
            )
        );
    }
}

#[test]
fn bad_length_scales_are_named() {
    let with = |length: Expr| message(GpKernel::exp_quad(1, length).covariance([1, 2]).entries());
    assert_eq!(
        with(0.into()),
        "the length scale of a covariance is 0, but must be positive and finite"
    );
    assert_eq!(
        with([1, 2].into()),
        "a covariance has 2 length scales for points with 1 coordinates"
    );
}
