//! What passes, what fails, and what the verdict says about it.

use drawmill_diagnostics::{ProblemKind, Role, Summary, Transitions, Variable, summarize};
use rand::RngExt;

use crate::simulate::{Chains, autoregressive, chains, mapped, random};

fn healthy() -> Chains {
    autoregressive(&mut random(), 1000, 0.2)
}

/// The summary of a healthy parameter and `other`.
fn beside_healthy(other: &Chains, role: Role) -> Summary {
    let healthy = healthy();
    let variables = [
        Variable::parameter("good", &healthy),
        Variable::new("other", role, other),
    ];
    summarize(&variables, &[], 0.95).unwrap()
}

fn kinds(summary: &Summary) -> Vec<ProblemKind> {
    summary
        .verdict
        .problems
        .iter()
        .map(|problem| problem.kind)
        .collect()
}

#[test]
fn healthy_runs_pass_99_times_in_100() {
    let mut random = random();
    let fails = |_: &usize| {
        let draws = [0.5, 0.3, 0.0, -0.3].map(|memory| autoregressive(&mut random, 1000, memory));
        let variables = draws
            .each_ref()
            .map(|chains| Variable::parameter("x", chains));
        !summarize(&variables, &[], 0.95).unwrap().verdict.passed()
    };
    assert!((0..300).filter(fails).count() <= 3);
}

#[test]
fn a_shifted_chain_is_named_with_its_rhat() {
    let mut shifted = healthy();
    shifted[0].iter_mut().for_each(|value| *value += 5.0);
    let summary = beside_healthy(&shifted, Role::Parameter);
    assert_eq!(
        kinds(&summary),
        [ProblemKind::HighRhat, ProblemKind::LowEss]
    );
    let problem = &summary.verdict.problems[0];
    assert_eq!(problem.variables, ["other"]);
    assert!(
        problem.finding.contains("above 1.01 for `other` (1.5"),
        "{problem}"
    );
    assert!(problem.advice.contains("several modes"));
}

#[test]
fn a_drift_that_all_chains_share_fails() {
    let mut drifting = healthy();
    drifting
        .iter_mut()
        .for_each(|chain| chain[500..].iter_mut().for_each(|value| *value += 0.5));
    assert!(kinds(&beside_healthy(&drifting, Role::Parameter)).contains(&ProblemKind::HighRhat));
}

#[test]
fn a_slow_derived_quantity_is_only_noted() {
    let slow = autoregressive(&mut random(), 1000, 0.99);
    let summary = beside_healthy(&slow, Role::Derived);
    assert!(summary.verdict.passed());
    assert_eq!(summary.verdict.notes[0].variables, ["other"]);
    assert!(!beside_healthy(&slow, Role::Unknown).verdict.passed());
}

#[test]
fn discrete_draws_raise_no_alarm() {
    let mut random = random();
    for chance in [0.3, 0.5, 0.97, 0.002] {
        let coins = chains(1000, || f64::from(random.random_bool(chance)));
        let verdict = beside_healthy(&coins, Role::Parameter).verdict;
        assert!(verdict.passed(), "{chance}: {verdict}");
    }
}

#[test]
fn a_constant_fails_only_as_a_parameter() {
    let constant = vec![vec![0.1; 1000]; 4];
    let rounding = mapped(
        &healthy(),
        |value| if value > 3.0 { 1f64.next_down() } else { 1.0 },
    );
    for role in [Role::Derived, Role::Constant, Role::Unknown] {
        for draws in [&constant, &rounding] {
            let summary = beside_healthy(draws, role);
            assert!(summary.verdict.passed() && summary.verdict.notes.is_empty());
            assert_eq!(summary["other"].role, Role::Constant);
        }
    }
    assert_eq!(
        kinds(&beside_healthy(&constant, Role::Parameter)),
        [ProblemKind::Stuck]
    );
}

#[test]
fn a_run_in_which_nothing_moves_never_passes() {
    let constant = vec![vec![0.1; 1000]; 4];
    let apart = [1.0, 2.0, 3.0, 4.0].map(|value| vec![value; 1000]).to_vec();
    for draws in [constant, apart] {
        let summary = summarize(&[Variable::new("x", Role::Unknown, &draws)], &[], 0.95).unwrap();
        let finding = &summary.verdict.problems[0].finding;
        assert_eq!(
            finding,
            "The sampler is stuck at one value of `x` (every chain)."
        );
    }
}

#[test]
fn a_chain_that_stops_is_named() {
    let mut draws = healthy();
    draws[2][400..].fill(0.01);
    let summary = beside_healthy(&draws, Role::Parameter);
    let finding = &summary.verdict.problems[0].finding;
    assert_eq!(
        finding,
        "The sampler is stuck at one value of `other` (chain 3)."
    );
}

#[test]
fn nan_fails_a_parameter_and_is_noted_for_a_derived_quantity() {
    let mut draws = healthy();
    draws[1][6] = f64::NAN;
    assert_eq!(
        kinds(&beside_healthy(&draws, Role::Unknown)),
        [ProblemKind::NotFinite]
    );
    let verdict = beside_healthy(&draws, Role::Derived).verdict;
    assert!(verdict.passed());
    assert!(
        verdict.notes[0]
            .finding
            .contains("`other` (first at draw 7 of chain 2)")
    );
}

#[test]
fn short_runs_never_pass() {
    for length in 0..6 {
        let draws = autoregressive(&mut random(), length, 0.0);
        let summary = summarize(&[Variable::parameter("x", &draws)], &[], 0.95).unwrap();
        assert_eq!(kinds(&summary)[0], ProblemKind::TooFewDraws);
    }
    assert!(!summarize(&[], &[], 0.95).unwrap().verdict.passed());
}

#[test]
fn divergences_fail_and_are_located() {
    let mut random = random();
    let [mu, tau] = [0.0, 0.0].map(|memory| autoregressive(&mut random, 1000, memory));
    let variables = [
        Variable::parameter("mu", &mu),
        Variable::parameter("tau", &tau),
    ];
    let judge = |flags: Vec<Vec<bool>>| {
        let records = flags.iter().map(|divergent| Transitions {
            divergent,
            energy: &[],
        });
        summarize(&variables, &records.collect::<Vec<_>>(), 0.95).unwrap()
    };
    let in_the_neck = |chain: &Vec<f64>| chain.iter().map(|&value| value < -2.5).collect();
    let located = judge(tau.iter().map(in_the_neck).collect());
    assert!(
        located.verdict.problems[0]
            .finding
            .ends_with("They gather where `tau` is low.")
    );

    let mut one = vec![vec![false; 1000]; 4];
    assert!(judge(one.clone()).verdict.passed());
    one[3][9] = true;
    let lone = judge(one);
    assert_eq!(
        (lone.divergences, kinds(&lone)),
        (Some(1), vec![ProblemKind::Divergences])
    );
    assert!(lone.verdict.problems[0].variables.is_empty());
}

#[test]
fn slowly_changing_energy_fails() {
    let draws = healthy();
    let mut energies = healthy();
    energies[1] = autoregressive(&mut random(), 1000, 0.95).remove(0);
    let records = energies.iter().map(|energy| Transitions {
        divergent: &[],
        energy,
    });
    let records: Vec<_> = records.collect();
    let summary = summarize(&[Variable::parameter("x", &draws)], &records, 0.95).unwrap();
    assert_eq!(kinds(&summary), [ProblemKind::LowEbfmi]);
    assert!(summary.verdict.problems[0].finding.contains("in chain 2 "));
}

#[test]
fn mismatched_input_is_refused_by_name() {
    let (full, mut ragged) = (healthy(), healthy());
    ragged[3].pop();
    let refusal = |other: &[Vec<f64>], level| {
        let variables = [
            Variable::parameter("a", &full),
            Variable::parameter("b", other),
        ];
        summarize(&variables, &[], level).unwrap_err().to_string()
    };
    assert!(refusal(&ragged, 0.95).starts_with("chain 4 of `b` has 999 draws"));
    assert!(refusal(&full[1..], 0.95).starts_with("`b` has 3 chains"));
    assert!(refusal(&full, 95.0).starts_with("the level 95 is not between 0 and 1"));
}
