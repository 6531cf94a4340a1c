//! Agreement with R's posterior package, on the fixture that `fixtures/posterior.R` writes.

use std::collections::BTreeMap;

use drawmill_diagnostics::{Convergence, Draws, Variable, summarize};
use serde::Deserialize;

#[derive(Deserialize)]
struct Fixture {
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    chains: Vec<Vec<f64>>,
    statistics: BTreeMap<String, f64>,
    probabilities: Vec<f64>,
    quantiles: Vec<f64>,
    ess_quantiles: Vec<f64>,
    mcse_quantiles: Vec<f64>,
}

impl Case {
    fn all() -> Vec<Self> {
        let text = include_str!("../fixtures/posterior.json");
        let cases = serde_json::from_str::<Fixture>(text).unwrap().cases;
        assert_eq!(cases.len(), 16);
        cases
    }

    fn check(&self, what: &str, ours: f64, theirs: f64) {
        let agrees = (ours - theirs).abs() <= 1e-10 * theirs.abs();
        assert!(agrees, "{what} of {}: {ours}, not {theirs}", self.name);
    }

    fn check_statistics(&self, statistics: &[(&str, f64)]) {
        for &(what, ours) in statistics {
            self.check(what, ours, self.statistics[what]);
        }
    }
}

#[test]
fn single_statistics_agree() {
    for case in Case::all() {
        let draws = Draws::new(&case.chains).unwrap();
        case.check_statistics(&[
            ("rhat", draws.rhat().unwrap()),
            ("rhat_basic", draws.rhat_basic().unwrap()),
            ("ess_bulk", draws.ess_bulk().unwrap()),
            ("ess_tail", draws.ess_tail().unwrap()),
            ("ess_mean", draws.ess_mean().unwrap()),
            ("sd", draws.variance().estimate.sqrt()),
        ]);
    }
}

#[test]
fn quantiles_and_their_errors_agree() {
    for case in Case::all() {
        let draws = Draws::new(&case.chains).unwrap();
        for (at, &probability) in case.probabilities.iter().enumerate() {
            let quantile = draws.quantile(probability).unwrap();
            let ess = draws.ess_quantile(probability).unwrap();
            case.check("a quantile", quantile.estimate, case.quantiles[at]);
            case.check("a quantile's ESS", ess, case.ess_quantiles[at]);
            case.check("a quantile's MCSE", quantile.mcse, case.mcse_quantiles[at]);
        }
        assert_eq!(Ok(draws.median()), draws.quantile(0.5));
    }
}

#[test]
fn the_summary_and_the_stopping_rule_agree() {
    for case in Case::all() {
        let summary = summarize(&[Variable::parameter("x", &case.chains)], &[], 0.95).unwrap();
        let row = &summary["x"];
        case.check_statistics(&[
            ("mean", row.mean),
            ("sd", row.sd),
            ("mcse_mean", row.mcse_mean),
            ("mcse_sd", row.mcse_sd),
            ("rhat", row.rhat),
            ("ess_bulk", row.ess_bulk),
            ("ess_tail", row.ess_tail),
        ]);
        case.check("the lower end", row.interval[0], case.quantiles[0]);
        case.check("the median", row.median, case.quantiles[2]);
        assert_eq!(Convergence::of(&case.chains), row.convergence());
    }
}
