//! Telling a generalised linear model, whose posterior has no minor modes to be lost in.

use super::{Model, Parts, Role, Term, TermKind};
use crate::Expr;
use crate::distributions::PlainUse;
use crate::expr::{Kind, Op};
use crate::graph::Listing;
use crate::matrix::product_sizes;

/// How a value depends on the parameters, from the most special way to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// Through sums, products and roots of scales and correlations, if at all. Multiplying effects by such
    /// a factor only gives their non-centred form.
    Factor,
    Linear,
    Other,
}

impl Model {
    /// Whether each likelihood term is a [plain use](PlainUse) of a distribution on linear predictors, and each
    /// prior term one on linear values. Any other prior could have several modes.
    pub(crate) fn is_generalised_linear(&self) -> bool {
        *(self.0.is_linear).get_or_init(|| has_linear_predictors(self.parts()))
    }
}

fn has_linear_predictors(parts: &Parts) -> bool {
    let matters = |term: &&Term| {
        let is_check = term.role == Role::Prior && term.kind == TermKind::Guard;
        !is_check && !term.log_density.is_constant()
    };
    // Each value, and the widest form that it may have.
    let mut limits = Vec::new();
    for term in parts.terms.iter().filter(matters) {
        let Some(statement) = &term.statement else {
            return false;
        };
        let suits = |plain_use| statement.distribution.plain_uses().contains(&plain_use);
        let widest = match term.role {
            Role::Prior if suits(PlainUse::Coefficient) => Form::Linear,
            Role::Prior if suits(PlainUse::Scale) => Form::Factor,
            Role::Likelihood | Role::Unclear(_) if suits(PlainUse::Outcome) => Form::Linear,
            _ => return false,
        };
        limits.push((statement.variate.clone(), widest));
        let arguments = statement.distribution.arguments();
        limits.extend(arguments.iter().map(|one| (unlinked(one), Form::Linear)));
    }
    let mut listing = Listing::default();
    let values: Vec<usize> = (parts.parameters.iter())
        .map(|parameter| listing.add(&parameter.value))
        .collect();
    let roots: Vec<usize> = limits.iter().map(|(one, _)| listing.add(one)).collect();
    let mut forms: Vec<Option<Form>> = vec![None; listing.lines.len()];
    for (line, parameter) in values.into_iter().zip(&parts.parameters) {
        let is_factor = parameter.layout.lower >= Some(0.0) || parameter.constraint.rank() == 2;
        forms[line] = Some(if is_factor {
            Form::Factor
        } else {
            Form::Linear
        });
    }
    for (index, line) in listing.lines.iter().enumerate() {
        let arguments = line.argument_lines().filter_map(|at| forms[at]);
        forms[index] = forms[index].or(Some(form(line.expr, arguments)));
    }
    (roots.into_iter().zip(&limits)).all(|(root, (_, widest))| forms[root] <= Some(*widest))
}

/// What an argument is a link function of, or else itself.
fn unlinked(argument: &Expr) -> Expr {
    match argument.as_map() {
        Some((Op::Exp | Op::Logistic | Op::NormalCdf, [predictor, ..])) => predictor.clone(),
        _ => argument.clone(),
    }
}

fn form(expr: &Expr, arguments: impl Iterator<Item = Form> + Clone) -> Form {
    let widest = arguments.clone().max().unwrap_or(Form::Factor);
    let product = match arguments.min() {
        Some(Form::Factor) => widest,
        _ => Form::Other,
    };
    match expr.kind() {
        Some(Kind::Map(Op::Add | Op::Sub | Op::Neg)) => widest,
        Some(Kind::Map(Op::Div)) if expr.arguments()[1].is_constant() => widest,
        Some(Kind::Map(Op::Sqrt)) if widest == Form::Factor => widest,
        Some(Kind::Map(Op::Mul)) => product,
        Some(Kind::Operation(_)) if product_sizes(expr).is_some() => product,
        Some(Kind::Map(_) | Kind::Operation(_)) => Form::Other,
        _ => widest,
    }
}
