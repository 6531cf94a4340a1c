//! Taking a sum apart.

use super::Listing;
use crate::expr::{Expr, Kind, Op};

/// Columns whose entries all add up to those of `total`, parted as finely as its additions allow.
///
/// ```
/// use drawmill_model::{Expr, summands};
///
/// let (x, y) = (Expr::variable(3), Expr::variable(1));
/// let parts = summands(&(x.exp().sum() - 2.0 * (y.exp() + y.abs())));
/// assert_eq!(parts.iter().map(Expr::len).collect::<Vec<_>>(), [1, 1, 3]);
/// ```
pub fn summands(total: &Expr) -> Vec<Expr> {
    let mut listing = Listing::default();
    let root = listing.add(total);
    // How many times the sum of each line's entries enters the total.
    let mut weights: Vec<Option<f64>> = vec![None; listing.lines.len()];
    weights[root] = Some(1.0);
    let mut parts = Vec::new();
    for (index, line) in listing.lines.iter().enumerate().rev() {
        let Some(weight) = weights[index] else {
            continue;
        };
        let Some(factors) = factors(line.expr) else {
            parts.push(line.expr * weight);
            continue;
        };
        for (argument, factor) in line.argument_lines().zip(factors) {
            if let Some(factor) = factor {
                *weights[argument].get_or_insert(0.0) += weight * factor;
            }
        }
    }
    parts
}

/// How many times the sum of each argument enters that of `expr`, if that is linear in them.
fn factors(expr: &Expr) -> Option<Vec<Option<f64>>> {
    let times = |argument: &Expr, by: f64| Some(by * (expr.len() / argument.len()) as f64);
    let number = |argument: &Expr| argument.value().filter(|it| it.is_normal());
    Some(match (expr.kind()?, expr.arguments()) {
        (Kind::Sum | Kind::Concat, parts) => vec![Some(1.0); parts.len()],
        (Kind::Broadcast, [a]) => vec![times(a, 1.0)],
        (Kind::Map(Op::Neg), [a]) => vec![times(a, -1.0)],
        (Kind::Map(Op::Add), [a, b]) => vec![times(a, 1.0), times(b, 1.0)],
        (Kind::Map(Op::Sub), [a, b]) => vec![times(a, 1.0), times(b, -1.0)],
        (Kind::Map(Op::Mul), [a, b]) if a.is_constant() => vec![None, times(b, number(a)?)],
        (Kind::Map(Op::Mul), [a, b]) => vec![times(a, number(b)?), None],
        (Kind::Map(Op::Div), [a, b]) => vec![times(a, 1.0 / number(b)?), None],
        _ => return None,
    })
}
