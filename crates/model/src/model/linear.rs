//! Telling a generalised linear model, whose posterior has no minor modes to be lost in.

use super::{Model, Parts, Role, Term, TermKind};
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

/// The priors whose tails are too light to keep a mode of their own against the data.
const LIGHT_PRIORS: [&str; 7] = [
    "double_exponential",
    "logistic",
    "multi_normal",
    "multi_normal_cholesky",
    "normal",
    "std_normal",
    "uniform",
];

/// The further priors that a scale or a correlation may have.
const FACTOR_PRIORS: [&str; 11] = [
    "beta",
    "cauchy",
    "exponential",
    "gamma",
    "inv_gamma",
    "inv_wishart",
    "lkj_corr",
    "lkj_corr_cholesky",
    "lognormal",
    "student_t",
    "wishart",
];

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
    /// Whether each likelihood term states one of the [`FAMILIES`], of linear predictors, and each
    /// prior term a plain distribution of linear values. Any other prior could have several modes.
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
        let name = statement.distribution.name();
        let widest = match term.role {
            Role::Prior if LIGHT_PRIORS.contains(&name) => Form::Linear,
            Role::Prior if FACTOR_PRIORS.contains(&name) => Form::Factor,
            Role::Likelihood | Role::Unclear(_) if FAMILIES.contains(&name) => Form::Linear,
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
