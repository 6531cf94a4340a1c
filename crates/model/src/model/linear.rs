//! Telling a generalised linear model, whose posterior has no minor modes to be lost in.

use super::{Model, Parts, Role, Term};
use crate::Expr;
use crate::expr::{Kind, Op};
use crate::graph::Listing;
use crate::matrix::product_sizes;

/// The families whose log density is concave in a linear predictor, under their usual links.
const FAMILIES: [&str; 16] = [
    "bernoulli",
    "bernoulli_logit",
    "beta",
    "binomial",
    "binomial_logit",
    "categorical_logit",
    "exponential",
    "gamma",
    "lognormal",
    "neg_binomial_2",
    "neg_binomial_2_log",
    "normal",
    "ordered_logistic",
    "ordered_probit",
    "poisson",
    "poisson_log",
];

/// How a value depends on the parameters, from the most special way to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    /// Through sums and products of scales and correlations, if at all. Multiplying effects by such
    /// a factor only gives their non-centred form.
    Factor,
    Linear,
    Other,
}

impl Model {
    /// Whether each likelihood term states one of the [`FAMILIES`], of linear predictors.
    pub(crate) fn is_generalised_linear(&self) -> bool {
        *(self.0.is_linear).get_or_init(|| has_linear_predictors(self.parts()))
    }
}

fn has_linear_predictors(parts: &Parts) -> bool {
    let is_likelihood = |term: &&Term| term.role != Role::Prior && !term.log_density.is_constant();
    let mut arguments = Vec::new();
    for term in parts.terms.iter().filter(is_likelihood) {
        match term.statement.as_ref().map(|one| &one.distribution) {
            Some(family) if FAMILIES.contains(&family.name()) => {
                arguments.extend(family.arguments().iter().map(unlinked));
            }
            _ => return false,
        }
    }
    let mut listing = Listing::default();
    let values: Vec<usize> = (parts.parameters.iter())
        .map(|parameter| listing.add(&parameter.value))
        .collect();
    let roots: Vec<usize> = arguments.iter().map(|one| listing.add(one)).collect();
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
    (roots.into_iter()).all(|root| forms[root] != Some(Form::Other))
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
        Some(Kind::Map(Op::Mul)) => product,
        Some(Kind::Operation(_)) if product_sizes(expr).is_some() => product,
        Some(Kind::Map(_) | Kind::Operation(_)) => Form::Other,
        _ => widest,
    }
}
