//! The thresholds of the verdict, and the figures and names in its sentences.

use drawmill_diagnostics::{
    Bounds, Convergence, ProblemKind, Role, Transitions, Variable, Verdict, summarize,
};

use crate::simulate::{Chains, autoregressive, random};

fn verdict_on(chains: &Chains, role: Role) -> Verdict {
    let summary = summarize(&[Variable::new("x", role, chains)], &[], 0.95);
    summary.unwrap().verdict
}

/// Eight copies of one slow half chain, which agree perfectly and hold little.
fn slow() -> Chains {
    let half = autoregressive(&mut random(), 500, 0.95).remove(0);
    vec![half.repeat(2); 4]
}

#[test]
fn each_figure_must_meet_its_own_threshold() {
    for (rhat, ess_bulk, ess_tail, is_sufficient) in [
        (1.01, 400.0, 400.0, true),
        (1.011, 900.0, 900.0, false),
        (1.0, 399.0, 900.0, false),
        (1.0, 900.0, 399.0, false),
        (f64::NAN, 900.0, 900.0, false),
        (1.0, f64::NAN, 900.0, false),
        (1.0, 900.0, f64::NAN, false),
    ] {
        let figures = Convergence {
            rhat,
            ess_bulk,
            ess_tail,
        };
        assert_eq!(figures.is_sufficient(), is_sufficient, "{figures:?}");
    }
}

#[test]
fn a_low_ess_is_given_with_twice_the_length_that_would_pass() {
    let figures = Convergence::of(&slow());
    assert!(figures.ess_bulk < figures.ess_tail);
    let [problem] = &verdict_on(&slow(), Role::Parameter).problems[..] else {
        panic!("{figures:?} should have one problem");
    };
    let shown = format!("`x` (bulk {}).", figures.ess_bulk.floor());
    assert!(problem.finding.ends_with(&shown), "{problem}");
    let needed = ((800_000.0 / figures.ess_bulk).ceil() as usize).next_multiple_of(100);
    assert_eq!(problem.advice, format!("Try {needed} draws a chain."));

    let mut apart = slow();
    apart[0].iter_mut().for_each(|value| *value += 5.0);
    let verdict = verdict_on(&apart, Role::Parameter);
    assert_eq!(verdict.problems[1].advice, "Get the chains to agree first.");
}

#[test]
fn a_derived_quantity_is_noted_for_either_figure_alone() {
    // Squeezing the middle of one chain changes its spread, but not its centre or its tails.
    let mut unlike = autoregressive(&mut random(), 1000, 0.0);
    let middle = unlike[0].iter_mut().filter(|value| value.abs() < 1.0);
    middle.for_each(|value| *value *= 0.1);
    assert!(Convergence::of(&unlike).least_ess() > 400.0);
    for (chains, kind) in [
        (slow(), ProblemKind::LowEss),
        (unlike, ProblemKind::HighRhat),
    ] {
        assert_eq!(verdict_on(&chains, Role::Derived).notes[0].kind, kind);
    }
}

#[test]
fn a_sentence_names_four_variables_and_counts_the_rest() {
    let constant = vec![vec![0.1; 100]; 4];
    let finding = |count: usize| {
        let names = ["a", "b", "c", "d", "e", "f"].into_iter().take(count);
        let variables: Vec<_> = names
            .map(|name| Variable::parameter(name, &constant))
            .collect();
        let verdict = summarize(&variables, &[], 0.95).unwrap().verdict;
        verdict.problems[0].finding.replace(" (every chain)", "")
    };
    assert!(finding(4).ends_with(" of `a`, `b`, `c` and `d`."));
    assert!(finding(6).ends_with(" of `a`, `b`, `c`, `d` and 2 more."));
}

#[test]
fn divergences_gather_at_four_standard_errors_with_the_tails_counted_double() {
    // The median is 512, and the 75% interval is from 128 to 896.
    let chains = [Vec::from_iter((0..=1024).map(f64::from))];
    for (diverged, side) in [
        (513..529, Some("high")),
        (512..528, None),
        (897..901, Some("high")),
        (896..900, None),
        (496..512, Some("low")),
        (497..513, None),
        (124..128, Some("low")),
        (125..129, None),
    ] {
        let divergent: &Vec<bool> = &(0..=1024).map(|at| diverged.contains(&at)).collect();
        let records = [Transitions {
            divergent,
            energy: &[],
        }];
        let summary = summarize(&[Variable::parameter("x", &chains)], &records, 0.75).unwrap();
        let finding = &summary.verdict.problems[0].finding;
        let found = finding
            .split_once("`x` is ")
            .map(|(_, side)| side.trim_end_matches('.'));
        assert_eq!(found, side, "{diverged:?}");
    }
}

#[test]
fn a_level_of_none_or_all_is_refused() {
    assert!(summarize(&[], &[], 0.0).is_err() && summarize(&[], &[], 1.0).is_err());
}

#[test]
fn draws_that_only_fall_are_not_taken_for_a_constant() {
    // Their range is found apart from their order, and sets the unit of their deviations.
    let chains = [Vec::from_iter((0..=100).map(|at| -1e200 * f64::from(at)))];
    let summary = summarize(&[Variable::new("x", Role::Derived, &chains)], &[], 0.95).unwrap();
    assert_eq!(summary["x"].role, Role::Derived);
    assert!((summary["x"].sd / 1e200 - 858.5f64.sqrt()).abs() < 1e-12);
}

#[test]
fn a_summary_ends_a_set_on_the_declared_bound() {
    let chains = [Vec::from_iter(
        (1..=1000).map(|at| (f64::from(at) / 1000.0).powi(2)),
    )];
    let variable = Variable::parameter("x", &chains).within(Bounds::new(0.0, 1.0));
    assert_eq!(
        summarize(&[variable], &[], 0.95).unwrap()["x"].hdi,
        [[0.0, 0.9025]]
    );
}

#[test]
fn a_failed_verdict_prints_each_finding_with_its_advice() {
    let expected = "Verdict: FAIL. Do not rely on these draws.\n  \
                    - There are too few draws to judge: 0 a chain. Keep at least 1000.";
    assert_eq!(
        summarize(&[], &[], 0.95).unwrap().verdict.to_string(),
        expected
    );
}
