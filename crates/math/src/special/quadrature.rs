//! A fixed Gauss-Legendre rule, for tail areas that series reach slowly or with cancellation.

use libm::{hypot, sqrt};

/// The positive nodes of the 20-point rule on [−1, 1], with their weights.
const RULE: [(f64, f64); 10] = [
    (0.07652652113349734, 0.15275338713072584),
    (0.22778585114164507, 0.14917298647260374),
    (0.37370608871541955, 0.14209610931838204),
    (0.5108670019508271, 0.13168863844917664),
    (0.636053680726515, 0.11819453196151841),
    (0.7463319064601508, 0.10193011981724044),
    (0.8391169718222188, 0.08327674157670475),
    (0.912234428251326, 0.06267204833410907),
    (0.9639719272779138, 0.04060142980038694),
    (0.9931285991850949, 0.017614007139152118),
];

/// Two panels resolve an exponential or a half normal that falls by [`NEGLIGIBLE_DROP`].
const PANELS: u32 = 2;

/// A fall in a log integrand beyond which nothing shows in an `f64`, with a margin for
/// integrands that flatten.
pub(super) const NEGLIGIBLE_DROP: f64 = 48.0;

/// The integrals of `N` smooth functions from 0 to `length`.
pub(super) fn integrate<const N: usize>(length: f64, f: impl Fn(f64) -> [f64; N]) -> [f64; N] {
    let half_width = 0.5 * length / f64::from(PANELS);
    let mut sums = [0.0; N];
    for panel in 0..PANELS {
        let centre = f64::from(2 * panel + 1);
        for (node, weight) in RULE {
            let (left, right) = (
                f(half_width * (centre - node)),
                f(half_width * (centre + node)),
            );
            for i in 0..N {
                sums[i] += weight * (left[i] + right[i]);
            }
        }
    }
    sums.map(|sum| sum * half_width)
}

/// How far a log integrand that starts down at `slope` with this `curvature` has to be followed.
pub(super) fn reach(slope: f64, curvature: f64) -> f64 {
    let bend = sqrt(2.0 * NEGLIGIBLE_DROP) * sqrt(curvature);
    NEGLIGIBLE_DROP / (0.5 * slope + 0.5 * hypot(slope, bend))
}

/// From this shape up, tails of the gamma and beta laws are integrated: their series need about
/// √shape terms near the mean, while their log densities are by now nearly quadratic.
pub(super) const LARGE_SHAPE: f64 = 500.0;
