use crate::{Expr, evaluate, gradient};

/// A name, the function, a point, and the value there from mpmath.
type Case = (&'static str, fn(&[Expr]) -> Expr, &'static [f64], f64);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("sin", |x| x[0].sin(), &[0.6], 0.5646424733950354),
    ("cos", |x| x[0].cos(), &[0.6], 0.8253356149096783),
    ("tan", |x| x[0].tan(), &[0.6], 0.6841368083416923),
    ("asin", |x| x[0].asin(), &[0.6], 0.6435011087932844),
    ("acos", |x| x[0].acos(), &[0.6], 0.9272952180016123),
    ("atan", |x| x[0].atan(), &[0.6], 0.5404195002705842),
    ("sinh", |x| x[0].sinh(), &[0.6], 0.6366535821482412),
    ("cosh", |x| x[0].cosh(), &[0.6], 1.1854652182422676),
    ("tanh", |x| x[0].tanh(), &[0.6], 0.5370495669980353),
    ("asinh", |x| x[0].asinh(), &[0.6], 0.5688248987322475),
    ("atanh", |x| x[0].atanh(), &[0.5], 0.5493061443340549),
    ("cbrt", |x| x[0].cbrt(), &[0.6], 0.8434326653017492),
    ("erf", |x| x[0].erf(), &[0.6], 0.6038560908479259),
    ("erfc", |x| x[0].erfc(), &[0.6], 0.3961439091520741),
    ("gamma", |x| x[0].gamma(), &[0.6], 1.489192248812817),
    ("digamma", |x| x[0].digamma(), &[0.6], -1.5406192138931905),
    ("tanh", |x| x[0].tanh(), &[-2.0], -0.9640275800758169),
    ("acosh", |x| x[0].acosh(), &[1.6], 1.0469679150031885),
    ("atan2", |x| x[0].atan2(&x[1]), &[0.6, -1.3], 2.7091848780192556),
    ("hypot", |x| x[0].hypot(&x[1]), &[0.6, -1.3], 1.4317821063276353),
    ("floor", |x| x[0].floor(), &[-1.6], -2.0),
    ("ceil", |x| x[0].ceil(), &[-1.6], -1.0),
    ("round", |x| x[0].round(), &[-1.6], -2.0),
    ("trunc", |x| x[0].trunc(), &[-1.6], -1.0),
    ("fmod", |x| x[0].fmod(&x[1]), &[-7.5, 2.0], -1.5),
    ("ln_1p_square", |x| x[0].ln_1p_square(), &[-1e+200], 921.0340371976183),
    ("lambert_w0", |x| x[0].lambert_w0(), &[0.6], 0.4015636367870726),
    ("lambert_wm1", |x| x[0].lambert_wm1(), &[-0.2], -2.5426413577735265),
    ("ln_gamma", |x| x[0].ln_gamma(), &[0.6], 0.39823385806923495),
    ("trigamma", |x| x[0].trigamma(), &[0.6], 3.6362096709023577),
    ("ln_beta", |x| x[0].ln_beta(&x[1]), &[0.6, 3.5], -0.3195697343486538),
    ("ln_choose", |x| x[0].ln_choose(&x[1]), &[7.5, 2.25], 3.393861339202043),
    ("ln_rising", |x| x[0].ln_rising(&x[1]), &[7.5, 2.25], 4.70784070329203),
    ("ln_rising_excess", |x| x[0].ln_rising_excess(&x[1]), &[7.5, 2.25], 0.1743089070719339),
    ("ln_poisson", |x| x[0].ln_poisson(&x[1]), &[17.5, 12.25], -3.346611879538938),
    ("inv_erfc", |x| x[0].inv_erfc(), &[0.6], 0.37080715859355795),
    ("normal_cdf", |x| x[0].normal_cdf(), &[0.6], 0.7257468822499265),
    ("ln_normal_cdf", |x| x[0].ln_normal_cdf(), &[-50.0], -1254.8313611394199),
    ("normal_quantile", |x| x[0].normal_quantile(), &[0.6], 0.2533471031357997),
    ("normal_quantile_from_ln", |x| x[0].normal_quantile_from_ln(), &[-3.0], -1.6469217205277147),
    ("owens_t", |x| x[0].owens_t(&x[1]), &[0.6, -1.3], -0.11314088927994702),
    ("gamma_p", |x| x[0].gamma_p(&x[1]), &[2.5, 1.3], 0.2386347321549861),
    ("gamma_q", |x| x[0].gamma_q(&x[1]), &[2.5, 1.3], 0.7613652678450139),
    ("inc_beta", |x| x[0].inc_beta(&x[1], &x[2]), &[2.5, 3.0, 0.6], 0.7529079625027219),
    ("inv_inc_beta", |x| x[0].inv_inc_beta(&x[1], &x[2]), &[2.5, 3.0, 0.6], 0.505129643639971),
    ("bessel_j", |x| x[0].bessel_j(-3), &[2.5], -0.21660039103911352),
    ("bessel_y", |x| x[0].bessel_y(0), &[2.5], 0.4980703596152319),
    ("bessel_i", |x| x[0].bessel_i(3), &[-2.5], -0.4743704087780356),
    ("bessel_i", |x| x[0].bessel_i(0), &[-2.5], 3.289839144050123),
    ("bessel_k", |x| x[0].bessel_k(2), &[2.5], 0.12146020627856384),
    ("ln_bessel_i", |x| x[0].ln_bessel_i(1.5), &[900.0], 895.6787523562805),
];

fn derivative_by_differences(
    function: impl Fn(&[Expr]) -> Expr,
    point: &[f64],
    index: usize,
) -> f64 {
    let step = 1e-5 * point[index].abs();
    let at = |shift: f64| {
        let mut moved: Vec<Expr> = point.iter().map(|&x| x.into()).collect();
        moved[index] += shift;
        function(&moved).value().unwrap()
    };
    (at(step) - at(-step)) / (2.0 * step)
}

#[test]
fn every_function_has_its_value_and_a_gradient_that_matches_finite_differences() {
    for &(name, function, point, expected) in CASES {
        let variables: Vec<Expr> = point.iter().map(|_| Expr::variable(1)).collect();
        let bindings: Vec<_> = variables.iter().zip(point.chunks(1)).collect();
        let output = function(&variables);
        let slopes = evaluate(&gradient(&output, &variables), &bindings).unwrap();
        let value = evaluate(&[output], &bindings).unwrap()[0][0];
        assert!(
            (value - expected).abs() <= 1e-13 * expected.abs(),
            "{name} is {value}"
        );
        for (index, slope) in slopes.concat().into_iter().enumerate() {
            let expected = derivative_by_differences(function, point, index);
            assert!(
                (slope - expected).abs() <= 1e-7 * expected.abs(),
                "{name}: {slope}, not {expected}"
            );
        }
    }
}

#[test]
fn the_functions_in_densities_have_second_derivatives() {
    let functions: [fn(&Expr) -> Expr; 7] = [
        |x| x.ln_gamma(),
        |x| x.ln_beta(x.square()),
        |x| x.ln_rising_excess(4.0),
        |x| x.ln_poisson(x.square()),
        |x| x.ln_normal_cdf(),
        |x| x.ln_mills_ratio(),
        |x| x.ln_bessel_i(1.5),
    ];
    for (case, function) in functions.into_iter().enumerate() {
        let x = [Expr::variable(1)];
        let first = gradient(&function(&x[0]), &x).remove(0);
        let second = gradient(&first, &x).remove(0);
        let at = |expr: &Expr, point: f64| {
            evaluate(std::slice::from_ref(expr), &[(&x[0], &[point])]).unwrap()[0][0]
        };
        let expected = (at(&first, 1.700_01) - at(&first, 1.699_99)) / 2e-5;
        assert!((at(&second, 1.7) - expected).abs() < 1e-8, "case {case}");
    }
}

#[test]
fn the_order_of_a_bessel_function_is_checked() {
    let message = |expr: Expr| expr.error().unwrap().to_string();
    assert_eq!(
        message(Expr::from(1.0).ln_bessel_i(Expr::variable(1))),
        "the order of log_modified_bessel_first_kind must not depend on a parameter"
    );
    assert_eq!(
        message(Expr::from(1.0).bessel_j(2e9)),
        "the order of bessel_first_kind is 2000000000, but must be a whole number from -100000 to 100000"
    );
}
