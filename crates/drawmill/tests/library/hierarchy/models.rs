//! Hierarchies in their many spellings.

use drawmill::model::Builder;
use drawmill::prelude::*;
use drawmill::{Estimate, Fit, sample};

/// The eight schools of Rubin (1981).
pub const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
pub const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

pub fn build(describe: impl FnOnce(&mut Builder)) -> Model {
    Model::build(describe).unwrap()
}

/// Whether an estimate is within 4.5 standard errors of the truth.
pub fn agrees(estimate: Estimate, truth: f64) -> bool {
    (estimate.estimate - truth).abs() < 4.5 * estimate.mcse
}

/// Of 20 seeds, 19 must pass the verdict, and none that does may be wrong.
pub fn assert_right_by_default(model: &Model, is_right: impl Fn(&Fit) -> bool) {
    let fits = (1..=20).map(|seed| sample(model).seed(seed).run().unwrap());
    let passed: Vec<Fit> = fits.filter(Fit::passed).collect();
    assert!(passed.len() >= 19, "{} passed", passed.len());
    for fit in passed {
        assert!(is_right(&fit), "seed {}", fit.seed());
    }
}

pub fn scale(m: &mut Builder, name: &str) -> Expr {
    m.param(name, (Cauchy::new(0, 5), Constraint::at_least(0)))
}

pub fn centred_schools() -> Model {
    build(|m| {
        let (mu, tau) = (m.param("mu", Normal::new(0, 5)), scale(m, "tau"));
        let theta = m.vector("theta", 8, Normal::new(mu, tau));
        m.observe("y", Normal::new(theta, ERRORS), EFFECTS);
    })
}

/// The same, with errors that are `sharpness` times smaller.
pub fn non_centred_schools(sharpness: f64) -> Model {
    build(|m| {
        let (mu, tau) = (m.param("mu", Normal::new(0, 5)), scale(m, "tau"));
        let theta = mu + tau * m.vector("z", 8, Normal::new(0, 1));
        let errors = ERRORS.map(|error| error / sharpness);
        m.observe("y", Normal::new(theta, errors), EFFECTS);
    })
}

/// Neal (2003).
pub fn funnel() -> Model {
    build(|m| {
        let v = m.param("v", Normal::new(0, 3));
        m.vector("x", 9, Normal::new(0, (v / 2.0).exp()));
    })
}

/// Large counts about a trend, each with noise of its own.
pub fn noisy_counts() -> Model {
    let year = [-1.5, -1.1, -0.7, -0.3, 0.0, 0.3, 0.7, 1.1, 1.5];
    let counts = [31, 62, 40, 105, 88, 190, 131, 402, 310];
    build(|m| {
        let level = m.param("level", Constraint::between(-20, 20));
        let trend = m.param("trend", Normal::new(0, 10));
        let sigma = scale(m, "sigma");
        let noise = m.vector("noise", 9, Normal::new(0, sigma));
        let rate = (level + trend * year + noise).exp();
        m.observe("counts", Poisson::new(rate), counts);
    })
}

/// Schools in regions, declared before the regions that they depend on.
pub fn nested() -> Model {
    build(|m| {
        let theta = m.vector("theta", 8, Constraint::Real);
        let (between, within) = (scale(m, "between"), scale(m, "within"));
        let region = m.vector("region", 3, Normal::new(0, between));
        let mean = region.gather(&[0, 0, 0, 1, 1, 2, 2, 2]);
        m.observe("theta", Normal::new(mean, within), &theta);
        m.observe("y", Normal::new(theta, ERRORS), EFFECTS);
    })
}

/// Two sets of effects that cross, and a slope that each of them can make up for.
pub fn crossed() -> Model {
    build(|m| {
        let (slope, spread) = (m.param("slope", Normal::new(0, 5)), scale(m, "spread"));
        let row = m.vector("row", 2, Normal::new(0, &spread));
        let column = m.vector("column", 4, Normal::new(0, 2.0 * spread));
        let mean = row.gather(&[0, 1, 0, 1, 0, 1, 0, 1]) + column.gather(&[0, 0, 1, 1, 2, 2, 3, 3]);
        m.observe("y", Normal::new(mean + slope * ERRORS, 3), EFFECTS);
    })
}

/// An intercept and a slope for each group, which the data confound.
pub fn varying_lines() -> Model {
    build(|m| {
        let spread = m.param("spread", LogNormal::new(2, 0.5));
        let intercept = m.vector("intercept", 4, Normal::new(0, &spread));
        let slope = spread * m.vector("slope", 4, Normal::new(0, 0.1));
        let group = [0, 0, 1, 1, 2, 2, 3, 3];
        let mean = intercept.gather(&group) + slope.gather(&group) * ERRORS;
        m.observe("y", Normal::new(mean, 8), EFFECTS);
    })
}

pub fn lognormal() -> Model {
    build(|m| {
        let (mu, tau) = (m.param("mu", Normal::new(0, 1)), scale(m, "tau"));
        let rate = m.vector("rate", 4, LogNormal::new(mu, tau));
        m.observe("counts", Poisson::new(rate), [0, 3, 11, 4]);
    })
}

pub fn heavy_tailed() -> Model {
    build(|m| {
        let tau = scale(m, "tau");
        let theta = m.vector("theta", 8, StudentT::new(4, 0, tau));
        m.observe("y", Normal::new(theta, ERRORS), EFFECTS);
    })
}

/// One entry at a time and out of order, with one entry that has a prior of another kind.
pub fn in_pieces() -> Model {
    build(|m| {
        let tau = scale(m, "tau");
        let theta = m.vector("theta", 8, Constraint::Real);
        for school in [7, 0, 2, 1, 5, 4, 6] {
            m.observe("theta", Normal::new(school, &tau), theta.at(school));
        }
        m.log_prior("fourth", -theta.at(3).square());
        m.observe("y", Normal::new(theta, ERRORS), EFFECTS);
    })
}

/// Overlapping bumps, whose weights the data pin down only in combination.
pub fn spline() -> Model {
    build(|m| {
        let weights = scale(m, "tau") * m.vector("z", 6, Normal::new(0, 1));
        let bump = |knot: usize| {
            let gaps: Expr = (0..8).map(|row| (row as f64 - knot as f64) / 3.0).collect();
            weights.at(knot) * (-gaps.square()).exp()
        };
        let curve: Expr = (0..6).map(bump).sum();
        m.observe("y", Normal::new(curve, 3), EFFECTS);
    })
}

/// How the correlated effects of each group are stated.
#[derive(Clone, Copy, Debug)]
pub enum Spelling {
    Centred,
    CentredInTurn,
    FactorOnTheLeft,
    FactorOnTheRight,
}

/// An intercept and a slope for each group, correlated across groups. They are the last coordinates.
pub fn correlated_lines(groups: usize, spelling: Spelling) -> Model {
    build(|m| {
        let spreads = m.vector("spreads", 2, LogNormal::new(0, 0.5));
        let correlation = m.matrix("correlation", 2, 2, Lkj::cholesky(2, 2));
        let factor = correlation.scale_rows(spreads);
        let prior = || MultiNormal::cholesky([0, 0], &factor);
        let effects = match spelling {
            Spelling::Centred => m.matrix("effects", 2, groups, prior()),
            Spelling::CentredInTurn => {
                let effects = m.matrix("effects", 2, groups, Constraint::Real);
                (0..groups).for_each(|at| m.observe("effects", prior(), effects.column(at)));
                effects
            }
            Spelling::FactorOnTheLeft => &factor * m.matrix("z", 2, groups, StdNormal::new()),
            Spelling::FactorOnTheRight => {
                (m.matrix("z", groups, 2, StdNormal::new()) * factor.transpose()).transpose()
            }
        };
        let group: Vec<usize> = (0..3 * groups).map(|row| row / 3).collect();
        let x: Expr = (0..3 * groups).map(|row| (row % 3) as f64).collect();
        let y: Expr = (0..3 * groups).map(|row| EFFECTS[row % 8] / 9.0).collect();
        let mean = effects.row(0).gather(&group) + effects.row(1).gather(&group) * x;
        m.observe("y", Normal::new(mean, 0.7), y);
    })
}

/// Non-centred by declaration, under data that call for the centred form.
pub fn offset_schools() -> Model {
    build(|m| {
        let (mu, tau) = (m.param("mu", Normal::new(0, 5)), scale(m, "tau"));
        let declared = Constraint::Affine {
            offset: mu.clone(),
            multiplier: tau.clone(),
        };
        let theta = m.vector("theta", 8, (Normal::new(mu, tau), declared));
        m.observe("y", Normal::new(theta, 0.5), EFFECTS);
    })
}

pub fn mappable() -> [(&'static str, Model); 17] {
    [
        ("offset and multiplier", offset_schools()),
        ("vectors", correlated_lines(4, Spelling::Centred)),
        (
            "vectors in turn",
            correlated_lines(4, Spelling::CentredInTurn),
        ),
        (
            "few columns",
            correlated_lines(4, Spelling::FactorOnTheLeft),
        ),
        (
            "many columns",
            correlated_lines(17, Spelling::FactorOnTheLeft),
        ),
        ("few rows", correlated_lines(4, Spelling::FactorOnTheRight)),
        (
            "many rows",
            correlated_lines(17, Spelling::FactorOnTheRight),
        ),
        ("centred schools", centred_schools()),
        ("strong data, non-centred", non_centred_schools(30.0)),
        ("funnel", funnel()),
        ("noisy counts", noisy_counts()),
        ("nested", nested()),
        ("crossed", crossed()),
        ("varying lines", varying_lines()),
        ("lognormal", lognormal()),
        ("heavy-tailed", heavy_tailed()),
        ("in pieces", in_pieces()),
    ]
}
