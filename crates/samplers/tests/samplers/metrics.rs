//! Metrics that a caller gives, or that a saved state holds.

use drawmill_samplers::{Metric, Run, Sampler};
use serde_json::json;

use crate::sample::using;
use crate::targets::unit_normal;

#[test]
fn a_dense_metric_keeps_its_digits_at_scales_far_apart() {
    let covariance = [1e300, 0.5, 0.5, 1e-300];
    let metric = Metric::dense(2, &covariance).unwrap();
    for (actual, expected) in metric.covariance().into_iter().zip(covariance) {
        assert!((actual / expected - 1.0).abs() < 1e-14, "{actual}");
    }
}

#[test]
fn each_direction_of_a_low_rank_metric_has_its_own_stretch() {
    // The second and the third axis, stretched by 2 and by 3.
    let directions = [0.0, 1.0, 0.0, 0.0, 0.0, 1.0];
    let metric = Metric::low_rank(&[1.0; 3], &directions, &[2.0, 3.0]).unwrap();
    let metric = metric.centered_at(&[4.0, 5.0, 6.0]).unwrap();
    assert_eq!(metric.variances(), [1.0, 4.0, 9.0]);
    assert_eq!(metric.center(), [4.0, 5.0, 6.0]);
}

#[test]
fn a_saved_metric_with_a_part_of_the_wrong_size_is_refused() {
    let target = unit_normal(2);
    let mut run = Run::new(&target, using(Sampler::Nuts)).unwrap();
    run.warm_up(&()).unwrap();
    let resumes = |part: &str, value| {
        let mut state = serde_json::to_value(run.state()).unwrap();
        state["stage"]["Sampling"]["metric"][part] = value;
        Run::resume(&target, serde_json::from_value(state).unwrap()).is_ok()
    };
    let low_rank = |directions: &[f64]| json!({ "LowRank": { "directions": directions, "stretches": [2.0, 3.0] } });
    assert!(resumes("mixing", low_rank(&[1.0, 0.0, 0.0, 1.0])));
    assert!(!resumes("mixing", low_rank(&[1.0])));
    assert!(!resumes("mixing", json!({ "Dense": { "factor": [1.0] } })));
    assert!(!resumes("center", json!([0.0])) && !resumes("scales", json!([1.0])));
}
