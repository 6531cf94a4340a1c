//! Every built-in function against known values, both on numbers and as part of a graph.

mod edges;

use std::path::Path;

use drawmill_model::{Expr, Generator, evaluate, gradient};
use rand::SeedableRng;

use super::{Distribution, Form, Stream, builtins, is_left_out, operators};
use crate::check::check;
use crate::check::tree::{
    BinaryOperator, Callee, Expression, ExpressionKind, Printable, StatementKind, Type,
};
use crate::error::{ErrorKind, Result};
use crate::syntax::load_text;
use crate::value::{Element, Shape, Value};

const VARIABLES: &str = include_str!("variables.stan");
const VALUES: &str = include_str!("values.txt");

/// Evaluates expressions of literals and calls. If `symbolic`, each real literal becomes an unknown.
struct Calculator {
    symbolic: bool,
    unknowns: Vec<(Expr, [f64; 1])>,
    variables: Vec<Value>,
    stream: Stream,
}

impl Calculator {
    fn new(symbolic: bool) -> Self {
        Self {
            symbolic,
            unknowns: Vec::new(),
            variables: Vec::new(),
            stream: Stream::Live(Generator::seed_from_u64(1)),
        }
    }

    fn parse(&mut self, text: &str) -> Expression {
        let text = format!("transformed data {{ {VARIABLES} print({text}); }}");
        let program = check(&load_text(Path::new("test.stan"), &text, &[]).unwrap());
        for statement in program
            .unwrap_or_else(|error| panic!("{error}"))
            .transformed_data
        {
            match statement.kind {
                StatementKind::Declare(declaration) => {
                    let value = self.value(&declaration.initial.unwrap()).unwrap();
                    self.variables.push(value);
                }
                StatementKind::Report(_, ref pieces)
                    if let Printable::Value(value) = &pieces[0] =>
                {
                    return value.clone();
                }
                other => panic!("{other:?}"),
            }
        }
        panic!("no expression")
    }

    fn run(&mut self, text: &str) -> Result<Value> {
        let expression = self.parse(text);
        self.value(&expression)
    }

    fn values(&mut self, expressions: &[Expression]) -> Result<Vec<Value>> {
        expressions
            .iter()
            .map(|expression| self.value(expression))
            .collect()
    }

    fn value(&mut self, expression: &Expression) -> Result<Value> {
        match &expression.kind {
            ExpressionKind::Int(number) => Ok(Value::Int(*number)),
            ExpressionKind::Real(number) if self.symbolic => {
                let unknown = Expr::variable(1);
                self.unknowns.push((unknown.clone(), [*number]));
                Value::real(unknown)
            }
            ExpressionKind::Real(number) => Value::real(*number),
            ExpressionKind::Variable(slot) => Ok(self.variables[*slot].clone()),
            ExpressionKind::Promote(operand) => self
                .value(operand)
                .and_then(|value| Value::new(value.shape().promoted(), value.column())),
            ExpressionKind::Unary(operator, operand) => {
                operators::unary(*operator, &self.value(operand)?)
            }
            ExpressionKind::Binary(operator, sides) => {
                operators::binary(*operator, &self.value(&sides[0])?, &self.value(&sides[1])?)
            }
            ExpressionKind::Field(tuple, field)
                if let Value::Tuple(fields) = self.value(tuple)? =>
            {
                Ok(fields[*field].clone())
            }
            ExpressionKind::Array(items) | ExpressionKind::Row(items) => {
                let items = self.values(items)?;
                let entries = Expr::concat(items.iter().map(Value::column));
                match &expression.ty {
                    ty if *ty == Type::ROW_VECTOR => Value::row_vector(entries),
                    ty if *ty == Type::MATRIX => {
                        operators::transpose(&Value::matrix(items[0].len(), items.len(), entries)?)
                    }
                    _ => Value::new(items[0].shape().array(items.len()), entries),
                }
            }
            ExpressionKind::Call(call) => {
                let arguments = self.values(&call.arguments)?;
                match call.callee {
                    Callee::Builtin(builtin) => builtin.call(&arguments),
                    Callee::Distribution(distribution, Form::Rng) => {
                        distribution.draw(&arguments, &mut self.stream)
                    }
                    Callee::Distribution(distribution, form) => distribution.call(form, &arguments),
                    Callee::User(_) => unreachable!(),
                }
            }
            other => panic!("{other:?}"),
        }
    }

    fn numbers(&self, column: Expr) -> Vec<f64> {
        let bindings: Vec<(&Expr, &[f64])> = self
            .unknowns
            .iter()
            .map(|(unknown, at)| (unknown, &at[..]))
            .collect();
        evaluate(&[column], &bindings).unwrap().remove(0)
    }
}

/// Each line of the table: the expression, its type with sizes, and its entries.
fn cases() -> impl Iterator<Item = (&'static str, &'static str, Vec<f64>)> {
    VALUES
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| {
            let (text, expected) = line.split_once(" => ").unwrap();
            let (shape, entries) = expected.split_once(':').unwrap();
            (
                text,
                shape,
                entries
                    .split_whitespace()
                    .map(|entry| entry.parse().unwrap())
                    .collect(),
            )
        })
}

/// The table holds 13 digits.
fn agree(found: &[f64], expected: &[f64]) -> bool {
    let scale = expected
        .iter()
        .fold(0.0, |largest: f64, entry| largest.max(entry.abs()));
    let close = |(a, b): (&f64, &f64)| {
        a == b || (a.is_nan() && b.is_nan()) || (b.is_finite() && (a - b).abs() <= 1e-11 * scale)
    };
    found.len() == expected.len() && found.iter().zip(expected).all(close)
}

#[test]
fn functions_of_numbers_have_the_known_types_sizes_and_values() {
    let without_sizes = |ty: &str| ty.replace(|c: char| !c.is_alphabetic(), "");
    let mut wrong = Vec::new();
    for (text, shape, expected) in cases() {
        let mut calculator = Calculator::new(false);
        let expression = calculator.parse(text);
        assert_eq!(
            without_sizes(&expression.ty.to_string()),
            without_sizes(shape),
            "{text}"
        );
        match calculator.value(&expression) {
            Ok(value)
                if value.shape().to_string() == shape
                    && agree(value.column().values().unwrap(), &expected) => {}
            other => wrong.push(format!(
                "{text}: {:?}",
                other.map(|value| (value.shape().to_string(), value.column()))
            )),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn functions_of_parameters_have_the_same_values() {
    const NEED_NUMBERS: [&str; 4] = ["linspaced", "sort_indices", "quantile", "csr_extract"];
    let mut wrong = Vec::new();
    for (text, _, expected) in cases() {
        let mut calculator = Calculator::new(true);
        match calculator
            .run(text)
            .map(|value| calculator.numbers(value.column()))
        {
            Ok(found) if agree(&found, &expected) => {}
            Err(error)
                if error.is_not_known()
                    && NEED_NUMBERS.iter().any(|name| text.starts_with(name)) => {}
            Err(error)
                if error.message().contains("must not depend") && text.contains("bessel") => {}
            other => wrong.push(format!("{text}: {other:?}")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_table_covers_every_function_and_none_is_listed_as_left_out() {
    let multivariate = Distribution::all()
        .filter(|distribution| matches!(distribution, Distribution::Multivariate(_)));
    let densities = multivariate.filter_map(|distribution| distribution.function_names().next());
    for name in builtins()
        .map(|builtin| builtin.name.to_owned())
        .chain(densities)
    {
        let calls = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == name)
        };
        assert!(cases().any(|(text, ..)| calls(text)), "{name} has no case");
        assert!(!is_left_out(&name), "{name}");
    }
    assert!(
        Distribution::all()
            .flat_map(Distribution::function_names)
            .all(|name| !is_left_out(&name))
    );
}

#[test]
fn gradients_agree_with_finite_differences() {
    const STEP: f64 = 1e-6;
    // Equal numbers move equally and zeros stay, so symmetric and triangular matrices remain so.
    let direction = |x: f64| x / (1.0 + 0.1 * x * x) * libm::cos(x);
    let (mut compared, mut wrong) = (0, Vec::new());
    for (text, ..) in cases() {
        let mut calculator = Calculator::new(true);
        let Ok(value) = calculator.run(text) else {
            continue;
        };
        let total = value.column().dot((1..=value.len()).collect::<Expr>());
        let (unknowns, start): (Vec<Expr>, Vec<[f64; 1]>) =
            calculator.unknowns.iter().cloned().unzip();
        let slopes = Expr::concat(gradient(&total, &unknowns));
        let slope = slopes.dot(start.iter().map(|[x]| direction(*x)).collect::<Expr>());
        let mut at = |step: f64, expr: &Expr| {
            for ((_, moved), [x]) in calculator.unknowns.iter_mut().zip(&start) {
                *moved = [x + step * direction(*x)];
            }
            calculator.numbers(expr.clone())[0]
        };
        let [below, middle, above] = [-STEP, 0.0, STEP].map(|step| at(step, &total));
        let expected = (above - below) / (2.0 * STEP);
        // A jump, or a step out of the domain, leaves nothing to compare with.
        let is_smooth = (above - 2.0 * middle + below).abs() <= 1e-9 * (1.0 + middle.abs());
        if is_smooth && expected != 0.0 && slope.error().is_none() {
            compared += 1;
            let found = at(0.0, &slope);
            if !((found - expected).abs() <= 1e-6 * expected.abs() + 1e-8 * (1.0 + middle.abs())) {
                wrong.push(format!("{text}: {found}, not {expected}"));
            }
        }
    }
    assert!(
        wrong.is_empty() && compared > 250,
        "{compared} compared\n{}",
        wrong.join("\n")
    );
}

#[test]
fn wrong_sizes_and_domains_are_errors() {
    let sizes = "v + u; v + [1]'; v .* none; m * u; r * u; m + m'; a \\ v; m \\ u; r / a; pow(v, {1, 2}); mean(none); \
        min(rep_array(1, 0)); dot_product(v, [1]); distance(v, u); log_mix(p, u); rep_vector(1, -1); \
        one_hot_vector(2, 3); to_matrix(v, 2, 2); head(v, 4); tail(v, 4); tail(v, -1); segment(v, 0, 1); col(m, 4); \
        row(m, 0); block(m, 2, 2, 2, 1); sub_col(m, 2147483647, 1, 2); append_row(m, u'); append_col(m, v); \
        append_array(us, {v}); rank(v, 4); quad_form(m, v); quad_form_diag(m, u); diag_pre_multiply([1], m); \
        add_diag(a, [1]); trace_dot(m, m); rows_dot_product(m, a); cholesky_decompose(m); matrix_power(a, -1); \
        gp_exp_quad_cov(us, 1, {1}); gp_exp_quad_cov(us, {v}, 1, 1); hmm_marginal(m', a, u); \
        csr_to_dense_matrix(2, 2, u, {1, 3}, {1, 2, 3}); csr_matrix_times_vector(2, 2, u, {1, 2}, {1, 4, 3}, u); \
        normal_lpdf(v | [1], 1); normal_lpdf(none | v, 1); normal_rng(v, {1}); multi_normal_lpdf(v | v, s); \
        multi_normal_lpdf(us | {u}, s); dirichlet_lpdf(p | u); ordered_logistic_lpmf(k | v, {u}); \
        multinomial_lpmf({1} | p); wishart_lpdf(s | 4, [[1]]); poisson_log_glm_lpmf(k | m, 0, v); \
        normal_id_glm_lpdf(u | m, [1]', v, 1); categorical_logit_glm_lpmf(k | a, v, m)";
    let domains = "1 / 0; 1 % 0; 2147483647 + 1; 65536 * 65536; sum({2147483647, 1}); to_int(3e9); choose(40, 20); \
        to_int(not_a_number()); log1p(-2); log1m(2); acosh(0); inv_Phi(2); log_mix(2, 0, 0); uniform_simplex(0); \
        bessel_first_kind(0.5, 1); linspaced_vector(2, 1, 0); sort_asc({not_a_number()}); quantile(v, 2); \
        quad_form_sym(a, u); cholesky_decompose(-s); cholesky_decompose(a); gp_exp_quad_cov(t, 1, -1); \
        hmm_marginal(m, a, [0.5, 0.5]'); normal_lpdf(1 | 0, -1); normal_rng(0, -1); poisson_lpmf(-1 | 1); \
        poisson_rng(1e12); categorical_lpmf(4 | p); categorical_rng(w); multi_normal_rng(u, -s)";
    let limits = "rep_matrix(0, 100000, 100000); rep_array(v, 100000, 100000); identity_matrix(100000); \
        rep_vector(1, 100000) * rep_row_vector(1, 100000); tcrossprod(rep_matrix(1, 100000, 1)); \
        gp_exp_quad_cov(rep_array(0.5, 100000), 1, 1); linspaced_vector(2000000000, 0, 1)";
    let mut wrong = Vec::new();
    for (texts, kind) in [
        (sizes, ErrorKind::Size),
        (domains, ErrorKind::Domain),
        (limits, ErrorKind::Limit),
    ] {
        for text in texts.split("; ") {
            match Calculator::new(false).run(text) {
                Err(error) if error.kind() == kind => {}
                other => wrong.push(format!("{text}: {other:?}")),
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn integer_operators_agree_on_numbers_and_on_columns() {
    use BinaryOperator::*;
    let numbers = [i32::MIN + 1, -7, -2, 0, 1, 3, 46_341, i32::MAX];
    for operator in [
        Add,
        Subtract,
        Multiply,
        Divide,
        IntegerDivide,
        Modulo,
        Equal,
        Less,
        GreaterOrEqual,
        And,
        Or,
    ] {
        for (left, right) in numbers
            .iter()
            .flat_map(|&left| numbers.map(|right| (left, right)))
        {
            let on_columns =
                operators::on_int_columns(operator, &left.into(), &right.into()).value();
            assert_eq!(
                on_columns,
                operators::on_ints(operator, left, right)
                    .ok()
                    .map(f64::from),
                "{left} {operator:?} {right}"
            );
        }
    }
}

#[test]
fn draws_have_the_right_shapes_and_means() {
    const DRAWS: usize = 2000;
    let logistic = |x: f64| 1.0 / (1.0 + libm::exp(-x));
    let ints = |sizes: &[usize]| Shape::new(Element::Int, sizes);
    let vectors = |sizes: &[usize]| Shape::new(Element::Vector, sizes);
    let square = || Shape::new(Element::Matrix, &[2, 2]);
    let each_of_us = [0.3, -0.7, 1.0, 2.0, -1.0, 0.5];
    let table: [(&str, Shape, &[f64]); 13] = [
        (
            "normal_rng(v, 2)",
            Shape::new(Element::Real, &[3]),
            &[1.5, -2.0, 0.25],
        ),
        ("binomial_rng(k, 0.5)", ints(&[3]), &[1.5, 0.5, 1.0]),
        ("poisson_rng(3)", ints(&[]), &[3.0]),
        ("categorical_rng(p)", ints(&[]), &[2.1]),
        (
            "ordered_logistic_rng(1, [0]')",
            ints(&[]),
            &[1.0 + logistic(1.0)],
        ),
        ("multinomial_rng(p, 10)", ints(&[3]), &[2.0, 5.0, 3.0]),
        (
            "bernoulli_logit_glm_rng(a, 0, u)",
            ints(&[2]),
            &[logistic(-1.1), logistic(-2.25)],
        ),
        ("multi_normal_rng(us, s)", vectors(&[3, 2]), &each_of_us),
        (
            "multi_normal_cholesky_rng(u', l)",
            vectors(&[2]),
            &[0.3, -0.7],
        ),
        (
            "multi_student_t_rng(9, us, s)",
            vectors(&[3, 2]),
            &each_of_us,
        ),
        ("dirichlet_rng(10 * p)", vectors(&[3]), &[0.2, 0.5, 0.3]),
        ("lkj_corr_rng(2, 3)", square(), &[1.0, 0.0, 0.0, 1.0]),
        ("wishart_rng(5, s)", square(), &[10.0, 3.0, 3.0, 5.0]),
    ];
    for (text, shape, means) in table {
        let mut calculator = Calculator::new(false);
        let expression = calculator.parse(text);
        let draws: Vec<Value> = (0..DRAWS)
            .map(|_| calculator.value(&expression).unwrap())
            .collect();
        assert_eq!(*draws[0].shape(), shape, "{text}");
        for (place, mean) in means.iter().enumerate() {
            let entries = Expr::concat(draws.iter().map(|draw| draw.at(place)));
            let error = entries.sd().value().unwrap() / (DRAWS as f64).sqrt();
            assert!(
                (entries.mean().value().unwrap() - mean).abs() <= 5.5 * error + 1e-12,
                "{text}"
            );
        }
    }
}
