//! Whole programs at the edges of their functions' domains.

use drawmill_model::LogDensity;

use crate::{Data, Program};

/// The log density and its slope at `a`.
fn at(statements: &str, a: f64) -> (f64, f64) {
    let text = format!("parameters {{ real a; }} model {{ {statements} }}");
    let program = Program::from_text("test.stan", &text).unwrap();
    let mut density = program.model(&Data::new()).unwrap().density();
    let mut slope = [0.0];
    let value = density.log_density_and_gradient(&[a], &mut slope);
    (value.unwrap(), slope[0])
}

#[test]
fn a_root_that_stays_at_zero_adds_no_slope() {
    for (statements, a, value, slope) in [
        ("target += sqrt([0, 4] * a);", 1.0, 2.0, 1.0),
        ("target += pow([0, 16] / a, 0.25);", 1.0, 2.0, -0.5),
        ("target += pow([0, 1] * a, a / 4);", 1.0, 1.0, 0.25),
        ("target += a + distance([a, 1], [a, 1]);", 1.0, 1.0, 1.0),
        ("target += pow(a, [1, 1.5]);", 0.0, 0.0, 1.0),
    ] {
        let (found, found_slope) = at(statements, a);
        assert!((found - value).abs() < 1e-14, "{statements}");
        assert!((found_slope - slope).abs() < 1e-14, "{statements}");
    }
}

#[test]
fn the_flat_beta_ends_at_zero_and_one() {
    for statements in [
        "a ~ beta(1, 1);",
        "a ~ beta_proportion(0.5, 2);",
        "for (n in 1:20) a ~ beta(1, 1);",
        "target += beta_lpdf([a, 0.5] | 1, [1, 1]);",
    ] {
        let (value, slope) = at(statements, 0.3);
        assert!(value.abs() < 1e-13 && slope == 0.0, "{statements}");
        for outside in [-0.1, 1.1] {
            assert!(!at(statements, outside).0.is_finite(), "{statements}");
        }
    }
}
