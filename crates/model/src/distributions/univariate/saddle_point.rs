//! Formulas that keep their digits at huge counts and shapes (Loader 2000), and when to use them.

use crate::Expr;

/// Beyond this a count or a shape makes the plain formulas lose more than about 1e-9.
const LARGE: f64 = 1e6;

/// The `careful` formula where `size`, a count or a shape, is large, and the `plain` one elsewhere.
///
/// If any of `columns` has several rows, a size that depends on parameters always takes the plain
/// formula, which runs on vector instructions.
pub(super) fn by_size(
    size: &Expr,
    columns: &[&Expr],
    plain: impl FnOnce() -> Expr,
    careful: impl FnOnce() -> Expr,
) -> Expr {
    let has_rows = columns.iter().any(|column| column.len() > 1);
    if size.range().1 <= LARGE || (has_rows && !size.is_constant()) {
        return plain();
    }
    size.gt(LARGE).select(careful(), plain())
}

/// The binomial log probability of real numbers of `successes` and `failures`, as a ratio of
/// Poisson terms. `chances` are those of the two outcomes.
pub(super) fn careful_binomial(successes: &Expr, failures: &Expr, chances: [Expr; 2]) -> Expr {
    let trials = successes + failures;
    let [success, failure] = chances.map(|chance| trials.weight(chance));
    successes.ln_poisson(success) + failures.ln_poisson(failure) - trials.ln_poisson(&trials)
}
