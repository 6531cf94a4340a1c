//! Marginal likelihoods, and the comparisons that rest on them.

mod bridging;
mod caveats;
mod comparing;
mod nulls;
mod priors;
mod worked;

use drawmill::prelude::*;
use drawmill::stan::Program;
use drawmill::{Data, Evidence};

const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
const SCHOOLS: &str =
    r#"{"y": [28, 8, -3, 7, -1, 1, 18, 12], "s": [15, 10, 16, 11, 9, 11, 10, 18]}"#;

/// The log evidences of 437 girls in 980 births, under a uniform prior and at a share of 0.485.
const UNIFORM: f64 = -6.88857245957;
const USUAL: f64 = -6.66807038532;

#[track_caller]
fn stan(program: &str, json: &str) -> Model {
    let mut data = Data::new();
    data.read_bytes("data.json", json).unwrap();
    let model = Program::from_text("model.stan", program).and_then(|it| it.model(&data));
    model.unwrap_or_else(|error| panic!("{program}\n{error}"))
}

fn binomial(a: f64, b: f64, successes: u32, trials: u32) -> Model {
    let model = Model::build(|m| {
        let theta = m.param("theta", Beta::new(a, b));
        m.observe("y", Binomial::new(trials, theta), successes);
    });
    model.unwrap()
}

fn centred_schools() -> Model {
    let model = Model::build(|m| {
        let mu = m.param("mu", Normal::new(0, 5));
        let tau = m.param("tau", (Cauchy::new(0, 5), Constraint::at_least(0)));
        let effects = m.vector("effects", 8, Normal::new(mu, tau));
        m.observe("y", Normal::new(effects, ERRORS), EFFECTS);
    });
    model.unwrap()
}

fn evidence(model: &Model) -> Evidence {
    drawmill::evidence(model, 1).unwrap()
}

/// The evidence is trusted, has an error under 0.01, and is within that error of the truth.
#[track_caller]
fn assert_right(evidence: &Evidence, exact: f64) {
    let found = evidence.log_evidence;
    assert!(evidence.is_trustworthy() && found.mcse < 0.01, "{evidence}");
    let allowed = crate::ALARM * found.mcse + 1e-10;
    assert!(
        (found.estimate - exact).abs() < allowed,
        "{found}, not {exact}"
    );
}

/// The log density of `y` under independent noise of these sds, about one shared normal mean.
fn pooled(y: &[f64], sds: &[f64], prior_sd: f64) -> f64 {
    let (mut mean, mut variance, mut total) = (0.0, prior_sd * prior_sd, 0.0);
    for (y, sd) in y.iter().zip(sds) {
        let spread = variance + sd * sd;
        total -= 0.5 * ((y - mean).powi(2) / spread + (std::f64::consts::TAU * spread).ln());
        mean += variance / spread * (y - mean);
        variance *= sd * sd / spread;
    }
    total
}
