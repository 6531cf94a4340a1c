//! Which variables a page of bounded size shows, and in what order.

use std::ops::Range;

use drawmill_diagnostics::{MAX_RHAT, MIN_ESS, ProblemKind, Role, Summary, VariableSummary};

/// The columns of the draws, which are also the rows of `summary`, the most worth seeing first.
///
/// First come the places where transitions diverged and the parameters that fall short, the worst
/// first. The rest take turns by variable, so that no long vector crowds out a scalar.
pub(super) fn ranked(summary: &Summary, variables: &[Range<usize>]) -> Vec<usize> {
    /// At most this many of one variable's entries come before the other variables.
    const MAX_URGENT: usize = 3;
    let rows = &summary.variables;
    let problems = summary.verdict.problems.iter();
    let divergences = problems.filter(|problem| problem.kind == ProblemKind::Divergences);
    let suspects: Vec<&String> = divergences.flat_map(|problem| &problem.variables).collect();
    let badness = |column: usize| match suspects.iter().any(|name| *name == title(&rows[column])) {
        true => f64::INFINITY,
        false => badness(&rows[column]),
    };
    let mut keyed = Vec::new();
    for columns in variables {
        let mut varying: Vec<usize> = (columns
            .clone()
            .filter(|&at| rows[at].role != Role::Constant))
        .collect();
        varying.sort_by(|&a, &b| badness(b).total_cmp(&badness(a)));
        for (turn, column) in varying.into_iter().enumerate() {
            let (is_parameter, badness) = (rows[column].role == Role::Parameter, badness(column));
            let key = match is_parameter && badness > 1.0 {
                true if turn < MAX_URGENT => (0, 0, -badness),
                _ if !is_parameter && columns.len() > 1 => (2, turn, 0.0),
                true => (1, 1, -badness),
                false => (1, turn, f64::from(!is_parameter)),
            };
            keyed.push((key, column));
        }
    }
    keyed.sort_by(|(a, _), (b, _)| (a.0, a.1).cmp(&(b.0, b.1)).then(a.2.total_cmp(&b.2)));
    keyed.into_iter().map(|(_, column)| column).collect()
}

/// How far R-hat or an effective sample size is towards its threshold, which is at 1.
pub(super) fn badness(row: &VariableSummary) -> f64 {
    let measures = [
        (row.rhat - 1.0) / (MAX_RHAT - 1.0),
        MIN_ESS / row.convergence().least_ess(),
    ];
    match measures.iter().any(|measure| measure.is_nan()) {
        true => f64::MAX,
        false => measures[0].max(measures[1]),
    }
}

pub(super) fn title(row: &VariableSummary) -> &str {
    row.label.as_ref().unwrap_or(&row.name)
}
