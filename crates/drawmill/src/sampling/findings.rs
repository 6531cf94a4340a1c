//! What a run knows that its draws do not show, added to the verdict.

use drawmill_diagnostics::{Problem, Role, Summary};
use drawmill_samplers::NanReport;

use super::books::Books;
use super::launch::Launch;

/// Beyond this magnitude, or below its inverse, a low power of a parameter overflows.
const EXTREME: f64 = 1e70;

pub(super) fn add(summary: &mut Summary, launch: &Launch, books: &Books, complete: bool) {
    launch.place_divergences(&mut summary.verdict);
    let problems = [
        held_by_overflow(summary).filter(|_| books.recorder.rejections() > 0),
        (!complete).then(|| cancelled(books.keeper.is_some())),
        books.stopping.shortfall(summary).filter(|_| complete),
        books.recorder.failure(),
    ];
    let verdict = &mut summary.verdict;
    verdict.problems.extend(problems.into_iter().flatten());
    verdict.notes.extend(launch.run.nans().map(met_nan));
}

fn cancelled(has_folder: bool) -> Problem {
    let advice = match has_folder {
        true => "Go on with `drawmill resume`.",
        false => "Let it finish.",
    };
    Problem::other("The run was stopped before its end.", advice)
}

fn met_nan(
    NanReport {
        count,
        chain,
        place,
        ..
    }: NanReport,
) -> Problem {
    Problem::other(
        format!(
            "The log density or its gradient was NaN in {count} evaluations, such as in chain {} at {place}.",
            chain + 1
        ),
        "No chain moved to such a point, which is right only if the density is zero there.",
    )
}

/// Overflow looks like an edge of the support, and chains that run into it mix well against it.
fn held_by_overflow(summary: &Summary) -> Option<Problem> {
    let is_extreme = |value: f64| value != 0.0 && value.abs().max(1.0 / value.abs()) > EXTREME;
    let mut rows = summary.variables.iter();
    let row = rows.find(|row| row.role == Role::Parameter && is_extreme(row.median))?;
    let finding = format!(
        "`{}` has run away to {:.0e}, where overflow holds it, so the posterior is probably improper.",
        row.name, row.median
    );
    let advice = "Look for data that the model fits exactly, or give it a prior that keeps it from \
                  zero and infinity.";
    Some(Problem {
        variables: vec![row.name.clone()],
        ..Problem::other(finding, advice)
    })
}
