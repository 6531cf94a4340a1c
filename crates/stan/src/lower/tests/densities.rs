//! Log densities of whole programs, against closed forms.

use super::*;

const LN_ROOT_TAU: f64 = 0.918_938_533_204_672_7;

#[track_caller]
fn assert_density(text: &str, position: &[f64], value: f64, gradient: &[f64], tolerance: f64) {
    let (found, slopes) = density(&model(text), position);
    assert_close(found, value, tolerance, text);
    assert_eq!(slopes.len(), gradient.len());
    slopes
        .iter()
        .zip(gradient)
        .for_each(|(&found, &slope)| assert_close(found, slope, tolerance, text));
}

#[test]
fn every_constant_is_kept_however_the_density_is_written() {
    for statement in [
        "a ~ normal(1, 1);",
        "target += normal_lpdf(a | 1, 1);",
        "target += normal_lupdf(a | 1, 1);",
    ] {
        assert_density(
            &format!("parameters {{ real a; }} model {{ {statement} }}"),
            &[3.0],
            -2.0 - LN_ROOT_TAU,
            &[-2.0],
            1e-15,
        );
    }
}

#[test]
fn the_jacobian_is_included_and_bounds_may_depend_on_parameters() {
    // a = 2 and b = 1, so the Jacobian is a * a / 4.
    let text =
        "parameters { real<lower=0> a; real<lower=0, upper=a> b; } model { target += target(); }";
    assert_density(
        text,
        &[std::f64::consts::LN_2, 0.0],
        0.0,
        &[4.0, 0.0],
        1e-15,
    );
    let text =
        "parameters { real<offset=3, multiplier=2> a; } transformed parameters { jacobian += a; }";
    assert_density(text, &[1.0], 5.0 + std::f64::consts::LN_2, &[2.0], 1e-15);
}

#[test]
fn free_coordinates_go_by_array_element_and_then_by_column() {
    let text =
        "parameters { array[2] matrix[2, 2] m; } model { target += m[1, 2, 1] + 2 * m[2, 1, 2]; }";
    assert_density(
        text,
        &[0.0; 8],
        0.0,
        &[0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 2.0, 0.0],
        0.0,
    );
}

#[test]
fn truncation_divides_by_the_mass_between_the_bounds() {
    let functions = "functions {
        real own_lpdf(real y, real rate) { return log(rate) - rate * y; }
        real own_lcdf(real y, real rate) { return log1m_exp(-rate * y); } }";
    for name in ["exponential", "own"] {
        let text = format!(
            "{functions} parameters {{ real rate; }} model {{ 1.5 ~ {name}(rate) T[1, 3]; }}"
        );
        assert_density(
            &text,
            &[1.0],
            -0.354_586_542_131_140_9,
            &[0.186_964_714_500_668_8],
            1e-14,
        );
    }
    let text = "parameters { real a; } model { [a, a] ~ normal(0, 1) T[12, 13]; }";
    assert_density(text, &[12.5], 2.0 * -3.633_262_088_215_372, &[-25.0], 1e-13);
    assert!(!density(&model(text), &[11.9]).0.is_finite());
}

#[test]
fn a_discrete_truncation_includes_its_lower_bound() {
    let functions = "functions {
        real own_lpmf(int y, real rate) { return poisson_lpmf(y | rate); }
        real own_lccdf(int y, real rate) { return poisson_lccdf(y | rate); } }";
    for name in ["poisson", "own"] {
        // ln(1 / (e - 1))
        assert_density(
            &format!("{functions} model {{ 1 ~ {name}(1) T[1, ]; }}"),
            &[],
            -0.541_324_854_612_918_1,
            &[],
            1e-14,
        );
    }
}

#[test]
fn reduce_sum_is_the_sum_over_all_of_its_array() {
    let text = "functions { real part(array[] real v, int from, int to, real a) { return a * sum(v) + from + 10 * to; } }
        parameters { real a; } model { target += reduce_sum(part, {1.0, 2, 4}, 1, a); }";
    assert_density(text, &[2.0], 45.0, &[7.0], 0.0);
}

#[test]
fn an_ode_has_its_closed_form_solution_and_derivatives() {
    let functions = "functions {
        vector decay(real t, vector y, real rate) { if (rate < 0) reject(\"growth\"); return t < 10 ? -rate * y : y; }
        array[] real old(real t, array[] real y, array[] real theta, array[] real r, array[] int i) { return {-theta[1] * y[1]}; } }";
    // 3 exp(-1), and its derivatives in the start and the rate.
    let (value, gradient) = (
        1.103_638_323_514_327,
        [0.367_879_441_171_442_3, -2.207_276_647_028_654],
    );
    for (call, tolerance) in [
        ("ode_rk45(decay, [start]', 0, {1, 2}, rate)", 1e-5),
        ("ode_bdf(decay, [start]', 0, {1, 2}, rate)", 1e-8),
        (
            "ode_ckrk_tol(decay, [start]', 0, {1, 2}, 1e-11, 1e-11, 1000, rate)",
            1e-9,
        ),
        (
            "integrate_ode_rk45(old, {start}, 0, {1.0, 2}, {rate}, {0.0}, {0})",
            1e-5,
        ),
    ] {
        let text = format!(
            "{functions} parameters {{ real start; real rate; }} model {{ target += {call}[2, 1]; }}"
        );
        assert_density(&text, &[3.0, 0.5], value, &gradient, tolerance);
        assert_eq!(
            density(&model(&text), &[3.0, -0.5]).0.is_finite(),
            call.contains("old")
        );
    }
}

#[test]
fn one_program_makes_models_on_many_threads() {
    let program = program("data { real y; } parameters { real a; } model { target += a * y; }");
    std::thread::scope(|scope| {
        for y in [1.0, 2.0, 3.0] {
            let program = &program;
            scope.spawn(move || {
                let model = program.model(Data::new().insert("y", y)).unwrap();
                assert_eq!(density(&model, &[2.0]), (2.0 * y, vec![y]));
            });
        }
    });
}
