//! Identities that make an elementwise operation cheaper or more accurate.
//!
//! Each rule looks a fixed distance up the graph, so building stays linear.

use super::{Expr, Kind, Op};

/// A better form of `op` on `arguments`, which are valid and of matching lengths. The result may
/// have length one where the operation has more.
pub(super) fn simplify(op: Op, arguments: &[Expr]) -> Option<Expr> {
    match (op, arguments) {
        (Op::Add, [a, b]) => add(a, b).or_else(|| add(b, a)),
        (Op::Sub, [a, b]) => subtract(a, b),
        (Op::Mul, [a, b]) => multiply(a, b).or_else(|| multiply(b, a)),
        (Op::Div, [a, b]) if b.value() == Some(1.0) => Some(a.clone()),
        (Op::Neg, [a]) => negated(a).cloned(),
        (Op::Weight, [a, b]) => weight(a, b),
        (Op::Decay | Op::Mills | Op::Bell | Op::Abs, [a]) => {
            negated(a).map(|a| Expr::map(op, [a.clone()]))
        }
        (Op::Ln, [a]) => through_view(a, logarithm),
        (Op::Ln1p, [a]) => match negated(a) {
            Some(a) => through_view(a, |a| logarithm(&complement(a)?)),
            None => argument_of(a, Op::Exp).map(Expr::ln_1p_exp),
        },
        (Op::Select, [condition, yes, no]) => match condition.value() {
            Some(0.0) => Some(no.clone()),
            Some(_) => Some(yes.clone()),
            None => yes.is_same(no).then(|| yes.clone()),
        },
        _ => None,
    }
}

fn argument_of(expr: &Expr, op: Op) -> Option<&Expr> {
    expr.as_map()
        .filter(|(found, _)| *found == op)
        .map(|(_, arguments)| &arguments[0])
}

fn negated(expr: &Expr) -> Option<&Expr> {
    argument_of(expr, Op::Neg)
}

fn add(a: &Expr, b: &Expr) -> Option<Expr> {
    if b.value() == Some(0.0) {
        return Some(a.clone());
    }
    if b.value() == Some(-1.0) {
        return through_view(a, complement).map(|complement| -complement);
    }
    negated(b).map(|b| a - b)
}

fn subtract(a: &Expr, b: &Expr) -> Option<Expr> {
    match (a.value(), b.value()) {
        (_, Some(0.0)) => Some(a.clone()),
        (Some(0.0), _) => Some(-b),
        (Some(1.0), _) if let Some(complement) = through_view(b, complement) => Some(complement),
        (_, Some(1.0)) if let Some(complement) = through_view(a, complement) => Some(-complement),
        _ => negated(b).map(|b| a + b),
    }
}

fn multiply(a: &Expr, b: &Expr) -> Option<Expr> {
    match b.value() {
        Some(1.0) => Some(a.clone()),
        Some(-1.0) => Some(-a),
        _ => negated(a).filter(|_| b.is_constant()).map(|a| a * -b),
    }
}

/// A plain product serves where no zero can meet an infinity.
fn weight(a: &Expr, b: &Expr) -> Option<Expr> {
    if a.value() == Some(0.0) {
        return Some(a.clone());
    }
    let all = |expr: &Expr, test: fn(&f64) -> bool| {
        expr.values().is_some_and(|values| values.iter().all(test))
    };
    if all(a, |&weight| weight != 0.0) || all(b, |value| value.is_finite()) {
        return Some(a * b);
    }
    // A sign that moves outwards ends in a subtraction, or outside a sum.
    negated(a).map(|a| -a.weight(b))
}

/// 1 - F(x) as F(-x), for the logistic and the normal distribution functions.
fn complement(expr: &Expr) -> Option<Expr> {
    match expr.as_map()? {
        (Op::Logistic, [x, decay]) => Some(Expr::map(Op::Logistic, [-x, decay.clone()])),
        (Op::NormalCdf, [x, ..]) => Some((-x).normal_cdf()),
        _ => None,
    }
}

/// The logarithm of a constrained parameter or of a link function, from its argument.
fn logarithm(expr: &Expr) -> Option<Expr> {
    match expr.as_map()? {
        (Op::Exp, [x]) => Some(x.clone()),
        (Op::Logistic, [x, decay]) => Some(-Expr::map(Op::Softplus, [-x, decay.clone()])),
        (Op::NormalCdf, [x, ..]) => Some(x.ln_normal_cdf()),
        _ => None,
    }
}

/// Applies an elementwise `rule` to `expr`, or to the column that it takes entries from.
fn through_view(expr: &Expr, rule: impl Fn(&Expr) -> Option<Expr>) -> Option<Expr> {
    match (expr.kind()?, expr.arguments()) {
        (Kind::Slice(start), [source]) => Some(rule(source)?.slice(*start..start + expr.len())),
        (Kind::Gather(indices), [source]) => Some(rule(source)?.gather_checked(indices.clone())),
        _ => rule(expr),
    }
}

/// A function of group effects and scalars alone, computed for each group and then gathered.
pub(super) fn by_group<const N: usize>(op: Op, arguments: &[Expr; N]) -> Option<Expr> {
    let mut columns = arguments.iter().filter(|argument| argument.len() > 1);
    let first = columns.next()?;
    let (kind @ Kind::Gather(indices), [source]) = (first.kind()?, first.arguments()) else {
        return None;
    };
    let alike =
        |other: &Expr| other.kind() == Some(kind) && other.arguments()[0].len() == source.len();
    if 2 * source.len() > first.len() || !columns.all(alike) {
        return None;
    }
    let per_group = |argument: &Expr| {
        if argument.len() > 1 {
            argument.arguments()[0].clone()
        } else {
            argument.clone()
        }
    };
    Some(Expr::map(op, arguments.each_ref().map(per_group)).gather_checked(indices.clone()))
}
