//! The checks behind the verdict, each with its finding and its advice.

use crate::digits::{printable, show_ess, show_rhat};
use crate::text::{first_few, join};
use crate::{
    MAX_RHAT, MIN_EBFMI, MIN_ESS, Problem, ProblemKind, Role, Summary, Transitions, Undefined,
    Variable, VariableSummary, Verdict,
};

/// Above this R-hat, chains are in different places and more draws seldom help.
const SEPARATED_RHAT: f64 = 1.2;
/// Divergences gather at one side of a variable if their imbalance about its median is this many
/// standard errors, which chance seldom reaches among thousands of variables.
const GATHERING_SCORE: f64 = 4.0;

type Rows<'a> = [&'a VariableSummary];

/// `leanings` has each variable's [`leaning`], if any transition diverged.
pub(crate) fn judge(summary: &Summary, leanings: &[f64], chains: &[Transitions]) -> Verdict {
    let with_role = |role| -> Vec<_> {
        let rows = summary.variables.iter();
        rows.filter(|row| row.role == role).collect()
    };
    let (parameters, derived) = (with_role(Role::Parameter), with_role(Role::Derived));
    let problems = [
        too_few_draws(summary, &parameters),
        not_finite(&parameters),
        stuck(&parameters),
        divergences(summary, leanings, chains),
        high_rhat(&parameters),
        low_ess(&parameters, summary.draws),
        low_ebfmi(&summary.ebfmi),
    ];
    let mut verdict = Verdict {
        problems: problems.into_iter().flatten().collect(),
        notes: not_finite(&derived).into_iter().collect(),
        evidence: evidence(summary, &parameters),
    };
    if verdict.passed() {
        verdict.notes.extend(slow_derived(&derived));
    }
    verdict
}

fn evidence(summary: &Summary, parameters: &Rows) -> String {
    if parameters.is_empty() {
        return "There are no parameters to check.".to_owned();
    }
    let rhat = parameters.iter().map(|row| row.rhat).fold(0.0, f64::max);
    let ess = parameters.iter().map(|row| least_ess(row));
    let (rhat, ess) = (show_rhat(rhat), show_ess(ess.fold(f64::INFINITY, f64::min)));
    match summary.divergences {
        Some(_) => format!("R-hat is at most {rhat}, ESS at least {ess}, and nothing diverged."),
        None => format!("R-hat is at most {rhat} and ESS at least {ess}."),
    }
}

fn too_few_draws(summary: &Summary, parameters: &Rows) -> Option<Problem> {
    let rows = matching(parameters, |row| {
        row.undefined == Some(Undefined::TooFewDraws)
    });
    (summary.draws == 0 || !rows.is_empty()).then(|| Problem {
        kind: ProblemKind::TooFewDraws,
        variables: names(&rows),
        finding: format!(
            "There are too few draws to judge: {} a chain.",
            summary.draws
        ),
        advice: "Keep at least 1000.".to_owned(),
    })
}

fn not_finite(rows: &Rows) -> Option<Problem> {
    let place = |row: &VariableSummary| match row.undefined {
        Some(Undefined::NotFinite { chain, draw }) => {
            Some(format!("first at draw {} of chain {}", draw + 1, chain + 1))
        }
        _ => None,
    };
    let rows = matching(rows, |row| place(row).is_some());
    (!rows.is_empty()).then(|| Problem {
        kind: ProblemKind::NotFinite,
        variables: names(&rows),
        finding: format!("Some draws are NaN or infinite for {}.", list(&rows, place)),
        advice: "Look for an overflow, a division by zero or a value that is never assigned."
            .to_owned(),
    })
}

fn stuck(parameters: &Rows) -> Option<Problem> {
    let place = |row: &VariableSummary| match row.undefined {
        Some(Undefined::Constant | Undefined::Stuck) => Some("every chain".to_owned()),
        _ => (!row.stuck_chains.is_empty()).then(|| chain_numbers(&row.stuck_chains)),
    };
    let rows = matching(parameters, |row| place(row).is_some());
    (!rows.is_empty()).then(|| Problem {
        kind: ProblemKind::Stuck,
        variables: names(&rows),
        finding: format!(
            "The sampler is stuck at one value of {}.",
            list(&rows, place)
        ),
        advice: "Try other starting values or a longer warm-up, and look for a point where the \
                 density is infinite or jumps."
            .to_owned(),
    })
}

fn divergences(summary: &Summary, leanings: &[f64], chains: &[Transitions]) -> Option<Problem> {
    let count = summary.divergences.filter(|&count| count > 0)?;
    let total: usize = chains.iter().map(|chain| chain.divergent.len()).sum();
    let mut finding = format!(
        "{count} of {total} transitions diverged, so the draws may miss part of the posterior."
    );
    let mut culprits = Vec::new();
    if let Some((row, side)) = gathering_place(summary, leanings) {
        finding += &format!(" They gather where `{}` is {side}.", printable(&row.name));
        culprits.push(row.name.clone());
    }
    Some(Problem {
        kind: ProblemKind::Divergences,
        variables: culprits,
        finding,
        advice: "Write hierarchical effects in non-centred form, declare every bound that the \
                 model implies, or tighten vague priors. More draws will not help."
            .to_owned(),
    })
}

/// How far a variable's divergent draws lie above its median, by a sign test that counts draws
/// outside the equal-tailed interval double.
pub(crate) fn leaning(row: &VariableSummary, variable: &Variable, chains: &[Transitions]) -> f64 {
    let (mut imbalance, mut count) = (0, 0);
    for (values, chain) in variable.chains.iter().zip(chains) {
        for (&value, _) in values.iter().zip(chain.divergent).filter(|(_, bad)| **bad) {
            imbalance += i64::from(value > row.median) + i64::from(value > row.interval[1]);
            imbalance -= i64::from(value < row.median) + i64::from(value < row.interval[0]);
            count += 1;
        }
    }
    imbalance as f64 / f64::from(count).sqrt()
}

/// The parameter whose divergent draws lie most to one side.
fn gathering_place<'a>(
    summary: &'a Summary,
    leanings: &[f64],
) -> Option<(&'a VariableSummary, &'static str)> {
    let rows = summary.variables.iter().zip(leanings.iter().copied());
    let (row, score) = rows
        .filter(|(row, _)| row.role == Role::Parameter)
        .filter(|(_, score)| score.abs() >= GATHERING_SCORE)
        .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
    Some((row, if score < 0.0 { "low" } else { "high" }))
}

fn high_rhat(parameters: &Rows) -> Option<Problem> {
    let mut rows = matching(parameters, |row| row.rhat > MAX_RHAT);
    rows.sort_by(|a, b| b.rhat.total_cmp(&a.rhat));
    let advice = if rows.first()?.rhat > SEPARATED_RHAT {
        "The posterior may have several modes, or be improper or unidentified: compare the chains, \
         and add a proper prior or an ordering where the data cannot decide."
    } else {
        "Run longer, with a longer warm-up. If that does not help, reparameterise."
    };
    let list = list(&rows, |row| Some(show_rhat(row.rhat)));
    Some(Problem {
        kind: ProblemKind::HighRhat,
        variables: names(&rows),
        finding: format!("The chains disagree: R-hat is above {MAX_RHAT} for {list}."),
        advice: advice.to_owned(),
    })
}

fn low_ess(parameters: &Rows, draws: usize) -> Option<Problem> {
    let mut rows = matching(parameters, |row| least_ess(row) < MIN_ESS);
    rows.sort_by(|a, b| least_ess(a).total_cmp(&least_ess(b)));
    let worst = rows.first()?;
    let advice = if worst.rhat > SEPARATED_RHAT {
        "Get the chains to agree first.".to_owned()
    } else {
        // Twice what the estimate asks for, since an ESS this low is itself rough.
        let needed = (2.0 * draws as f64 * MIN_ESS / least_ess(worst) / 100.0).ceil() * 100.0;
        format!("Try {needed} draws a chain.")
    };
    let list = list(&rows, |row| {
        let part = if row.ess_bulk <= row.ess_tail {
            "bulk"
        } else {
            "tail"
        };
        Some(format!("{part} {}", show_ess(least_ess(row))))
    });
    Some(Problem {
        kind: ProblemKind::LowEss,
        variables: names(&rows),
        finding: format!("The effective sample size is below {MIN_ESS} for {list}."),
        advice,
    })
}

fn low_ebfmi(ebfmi: &[f64]) -> Option<Problem> {
    let low: Vec<usize> = (0..ebfmi.len())
        .filter(|&at| ebfmi[at] < MIN_EBFMI)
        .collect();
    let least = low.iter().map(|&at| ebfmi[at]).reduce(f64::min)?;
    Some(Problem {
        kind: ProblemKind::LowEbfmi,
        variables: Vec::new(),
        finding: format!(
            "E-BFMI is below {MIN_EBFMI} in {} (as low as {:.2}), so the tails may be unexplored.",
            chain_numbers(&low),
            (least * 100.0).floor() / 100.0
        ),
        advice: "Write hierarchical effects in non-centred form, or give their scales priors with \
                 lighter tails."
            .to_owned(),
    })
}

fn slow_derived(derived: &Rows) -> Option<Problem> {
    let mut rows = matching(derived, |row| {
        row.rhat > MAX_RHAT || least_ess(row) < MIN_ESS
    });
    rows.sort_by(|a, b| b.rhat.total_cmp(&a.rhat));
    let figures = |row: &VariableSummary| {
        let (rhat, ess) = (show_rhat(row.rhat), show_ess(least_ess(row)));
        Some(format!("R-hat {rhat}, ESS {ess}"))
    };
    let kind = if rows.first()?.rhat > MAX_RHAT {
        ProblemKind::HighRhat
    } else {
        ProblemKind::LowEss
    };
    Some(Problem {
        kind,
        variables: names(&rows),
        finding: format!(
            "The parameters have mixed better than {}.",
            list(&rows, figures)
        ),
        advice: "Run longer if these quantities matter.".to_owned(),
    })
}

fn least_ess(row: &VariableSummary) -> f64 {
    row.convergence().least_ess()
}

fn matching<'a>(
    rows: &Rows<'a>,
    test: impl Fn(&VariableSummary) -> bool,
) -> Vec<&'a VariableSummary> {
    rows.iter().copied().filter(|row| test(row)).collect()
}

fn names(rows: &Rows) -> Vec<String> {
    rows.iter().map(|row| row.name.clone()).collect()
}

/// Such as "`a` (1.3), `b` (1.2) and 7 more".
fn list(rows: &Rows, detail: impl Fn(&VariableSummary) -> Option<String>) -> String {
    first_few(rows, |row| {
        let detail = detail(row).unwrap_or_default();
        format!("`{}` ({detail})", printable(&row.name))
    })
}

fn chain_numbers(chains: &[usize]) -> String {
    let numbers: Vec<String> = chains.iter().map(|chain| (chain + 1).to_string()).collect();
    let noun = if chains.len() == 1 { "chain" } else { "chains" };
    format!("{noun} {}", join(&numbers))
}
