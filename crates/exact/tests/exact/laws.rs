//! Densities, tails, quantiles, credible sets and draws.

use drawmill_exact::{Beta, Error, Gamma, InverseGamma, Law, Normal, Quadrature, StudentT};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{assert_close, assert_within};

fn law(name: &str, arguments: &[f64]) -> Box<dyn Law> {
    match (name, arguments) {
        ("beta", &[a, b]) => Box::new(Beta::new(a, b).unwrap()),
        ("gamma", &[shape, rate]) => Box::new(Gamma::new(shape, rate).unwrap()),
        ("inverse_gamma", &[shape, scale]) => Box::new(InverseGamma::new(shape, scale).unwrap()),
        ("student_t", &[degrees, at, scale]) => {
            Box::new(StudentT::new(degrees, at, scale).unwrap())
        }
        ("normal", &[mean, sd]) => Box::new(Normal::new(mean, sd).unwrap()),
        _ => panic!("there is no law {name}"),
    }
}

fn beta_by_quadrature() -> Quadrature {
    Quadrature::new(&[0.0, 1.0], |x| 3.0 * x.ln() + 8.0 * (1.0 - x).ln()).unwrap()
}

fn light_tailed_laws() -> Vec<Box<dyn Law>> {
    vec![
        law("beta", &[2.0, 7.0]),
        law("gamma", &[3.0, 0.25]),
        law("inverse_gamma", &[20.0, 3.0]),
        law("student_t", &[30.0, 1.0, 2.0]),
        law("normal", &[-3.0, 0.5]),
        Box::new(beta_by_quadrature()),
    ]
}

#[test]
fn densities_tails_and_quantiles_match_mpmath() {
    type Row = (String, Vec<f64>, f64, f64, f64, f64);
    let rows: Vec<Row> = serde_json::from_str(include_str!("../fixtures/tails.json")).unwrap();
    assert!(rows.len() > 100);
    for (name, arguments, x, log_density, below, above) in rows {
        println!("{name} {arguments:?} at {x}");
        let law = law(&name, &arguments);
        // Rounding x alone moves the result by about the root of the shape, in units of rounding.
        let share = 1e-12 + 1e-14 * arguments[0].sqrt();
        assert_within(law.density(x), log_density.exp(), share);
        assert_within(law.tails(x)[0], below, share);
        assert_within(law.tails(x)[1], above, share);
        if above > 1e-3 {
            assert_close(law.quantile(below), x);
        }
    }
}

#[test]
fn moments_and_modes_agree_with_the_density() {
    for law in light_tailed_laws() {
        let edges = [law.quantile(1e-15), law.median(), law.quantile(1.0 - 1e-15)];
        let (mean, variance, mode) = (law.mean(), law.variance(), law.mode().unwrap());
        let integrated = Quadrature::new(&edges, move |x| law.log_density(x)).unwrap();
        assert_close(integrated.log_integral().exp(), 1.0);
        assert_close(integrated.mean(), mean);
        assert_within(integrated.variance(), variance, 1e-10);
        assert_within(integrated.mode().unwrap(), mode, 1e-5);
    }
}

#[test]
fn draws_follow_the_cdf() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for law in light_tailed_laws() {
        let mut shares: Vec<f64> = (0..20_000).map(|_| law.cdf(law.draw(&mut rng))).collect();
        shares.sort_by(f64::total_cmp);
        for (rank, share) in shares.iter().enumerate() {
            // Dvoretzky, Kiefer and Wolfowitz's bound at one in a million.
            assert!((share - rank as f64 / 20_000.0).abs() < 0.0191);
        }
    }
}

#[test]
fn highest_density_sets_hold_their_mass_between_equal_densities() {
    for law in light_tailed_laws() {
        let [lower, upper] = law.hdi(0.8).unwrap()[0];
        assert_close(law.probability(lower, upper), 0.8);
        assert_close(law.density(lower), law.density(upper));
    }
}

#[test]
fn monotone_densities_end_on_their_bound() {
    let falling = Beta::new(1.0, 11.0).unwrap();
    assert_eq!(falling.hdi(0.95).unwrap(), [[0.0, falling.quantile(0.95)]]);
    assert_eq!(falling.mode(), Some(0.0));
    assert_close(falling.density(0.0), 11.0);
    let unbounded = Gamma::new(0.5, 2.0).unwrap();
    assert_eq!(unbounded.hdi(0.5).unwrap(), [[0.0, unbounded.median()]]);
    assert_eq!(unbounded.density(0.0), f64::INFINITY);
}

#[test]
fn a_u_shaped_beta_has_two_pieces_and_a_flat_one_has_no_mode() {
    let arcsine = Beta::new(0.5, 0.5).unwrap();
    let set = arcsine.hdi(0.5).unwrap();
    assert_eq!((set[0][0], set[1][1], arcsine.mode()), (0.0, 1.0, None));
    assert_close(set[0][1], 0.146446609406726);
    assert_close(set[1][0], 0.853553390593274);
    let flat = Beta::new(1.0, 1.0).unwrap();
    assert_eq!(flat.mode(), None);
    assert_close(flat.hdi(0.9).unwrap()[0][0], 0.05);
}

#[test]
fn quadrature_reproduces_a_beta() {
    let (numeric, exact) = (beta_by_quadrature(), Beta::new(4.0, 9.0).unwrap());
    for x in [1e-6, 0.1, 0.3, 0.9, 0.99] {
        assert_close(numeric.tails(x)[0], exact.tails(x)[0]);
        assert_close(numeric.tails(x)[1], exact.tails(x)[1]);
    }
}

#[test]
fn quadrature_refuses_what_it_would_get_wrong() {
    let refusal = |density: fn(f64) -> f64| Quadrature::new(&[0.0, 1.0], density).unwrap_err();
    assert!(
        refusal(|x| (20.0 * x).sin())
            .to_string()
            .contains("several modes")
    );
    assert!(
        refusal(|x| -1e9 * (x - 0.3).powi(2))
            .to_string()
            .contains("too fast")
    );
    assert!(refusal(|x| (x - 0.5).ln()).to_string().contains("NaN"));
    assert!(matches!(
        Quadrature::new(&[1.0, 0.0], |x| x),
        Err(Error::Argument { .. })
    ));
}

#[test]
fn values_outside_the_support_have_no_density() {
    for law in light_tailed_laws() {
        assert_eq!(law.tails(f64::NEG_INFINITY), [0.0, 1.0]);
        assert_eq!(law.tails(f64::INFINITY), [1.0, 0.0]);
        assert_eq!(law.density(law.support()[0] - 1.0), 0.0);
        assert!(law.cdf(f64::NAN).is_nan() && law.quantile(1.5).is_nan());
        assert!(law.interval(95.0).is_err() && law.hdi(f64::NAN).is_err());
    }
}
