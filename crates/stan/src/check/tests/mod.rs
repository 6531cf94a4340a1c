//! The parser and the checker, from text to tree.

mod faults;

use std::path::Path;

use super::check;
use super::tree::{Callee, Expression, ExpressionKind, Program, StatementKind};
use crate::error::{ErrorKind, Result};
use crate::syntax::{load_file, load_text};

fn checked(text: &str) -> Result<Program> {
    check(&load_text(Path::new("test.stan"), text, &[])?)
}

const VARIABLES: &str = "int i; real x; vector[2] v; row_vector[2] r; matrix[2, 2] m; array[2] int is; \
    array[2] real xs; array[2, 2] vector[2] vs; tuple(int, array[2] real) t;";

fn expression(text: &str) -> Expression {
    let program = checked(&format!(
        "data {{ {VARIABLES} }} generated quantities {{ print({text}); }}"
    ));
    let statement = program
        .unwrap_or_else(|error| panic!("{error}"))
        .generated_quantities
        .remove(0);
    match statement.kind {
        StatementKind::Report(_, mut pieces) => match pieces.remove(0) {
            super::tree::Printable::Value(value) => value,
            other => panic!("{other:?}"),
        },
        other => panic!("{other:?}"),
    }
}

/// The expression with every operation in brackets and every operand as `_`.
fn grouping(expression: &Expression) -> String {
    match &expression.kind {
        ExpressionKind::Promote(operand) => grouping(operand),
        ExpressionKind::Unary(operator, operand) => {
            format!("({}{})", operator.symbol(), grouping(operand))
        }
        ExpressionKind::Binary(operator, sides) => {
            format!(
                "({}{}{})",
                grouping(&sides[0]),
                operator.symbol(),
                grouping(&sides[1])
            )
        }
        ExpressionKind::Conditional(parts) => {
            format!(
                "({}?{}:{})",
                grouping(&parts[0]),
                grouping(&parts[1]),
                grouping(&parts[2])
            )
        }
        _ => "_".to_owned(),
    }
}

#[test]
fn operators_group_as_the_reference_manual_says() {
    for (text, expected) in [
        ("x - x - x", "((_-_)-_)"),
        ("x ^ x ^ x", "(_^(_^_))"),
        ("-x ^ x", "(-(_^_))"),
        ("x ^ -x * x", "((_^(-_))*_)"),
        ("-i %/% i", "((-_)%/%_)"),
        ("i * i %/% i", "(_*(_%/%_))"),
        ("m * m \\ v", "(_*(_\\_))"),
        ("m * v .* v", "((_*_).*_)"),
        ("r .^ v'", "(_.^('_))"),
        ("i || i && i == i < i + i", "(_||(_&&(_==(_<(_+_)))))"),
        ("!i == i", "((!_)==_)"),
        ("i ? x : i ? x : x + x", "(_?_:(_?_:(_+_)))"),
        ("x<-x", "(_<(-_))"),
    ] {
        assert_eq!(grouping(&expression(text)), expected, "{text}");
    }
}

#[test]
fn expressions_have_stans_types() {
    for (ty, texts) in [
        (
            "int",
            &[
                "i / i",
                "x < i",
                "1_000",
                "t.1",
                "abs(i)",
                "max(i, i)",
                "sum(is)",
                "poisson_rng(x)",
            ][..],
        ),
        (
            "real",
            &[
                "i ^ i",
                ".5",
                "1.",
                "1e3",
                "r * v",
                "vs[1, 2][1]",
                "t.2[1]",
                "i ? i : x",
                "max(i, x)",
                "log2()",
            ],
        ),
        (
            "vector",
            &[
                "m[:, 1]",
                "m[is, i]",
                "m * v",
                "v[2:]",
                "r'",
                "x ./ v",
                "pow(v, 2)",
                "head(v, 1)",
            ],
        ),
        (
            "row_vector",
            &[
                "m[1]",
                "m[1, ]",
                "[1, x]",
                "[]",
                "r / m",
                "append_col(1, r)",
                "softmax(r)",
            ],
        ),
        (
            "matrix",
            &[
                "m[is]",
                "v * r",
                "[r, r]",
                "m[:2, 1:]",
                "exp(m)",
                "to_matrix({is, is})",
            ],
        ),
        (
            "array[] real",
            &[
                "{1, x}",
                "sqrt(is)",
                "append_array(is, xs)",
                "normal_rng(v, 1)",
                "vs[:, 1, 2]",
            ],
        ),
        (
            "array[] int",
            &[
                "is[is]",
                "-is",
                "rep_array(1, 2)",
                "dims(m)",
                "to_array_1d({is, is})",
            ],
        ),
        ("array[,,] vector", &["rep_array(vs, 2)", "{vs}"]),
        ("tuple(int, vector)", &["(1, v)"]),
    ] {
        for text in texts {
            assert_eq!(expression(text).ty.to_string(), ty, "{text}");
        }
    }
}

#[test]
fn valid_programs_check() {
    for text in [
        "",
        "model { real a; {a, 1} ~ normal(0, 1); {{a}}[1] ~ normal(0, 1); { { } } [a] ~ normal(0, 1); }",
        "\u{feff}// é\r\n/* #include nothing.stan **/ model { ; }",
        "data { int N; real y[N]; vector<lower=0>[N] v[2, 3]; } transformed data { int k[2] = {1, 2}; }",
        "functions { real[] f(real[,] x, data int[] k) { return x[k[1]]; } }",
        "functions { int odd(int n); int even(int n) { return n ? odd(n - 1) : 1; } int odd(int n) { return !even(n); } }",
        "functions { real f(real x) { while (1) { if (x > 0) return x; } } }",
        "functions { real exp(int a, int b) { return a; } } model { target += exp(1, 2) + exp(1); }",
        "functions { real d_lpdf(real y) { return normal_lupdf(y | 0, 1); } real d_lccdf(real y) { return -y; } }
         parameters { real y; } model { y ~ d() T[0, ]; target += d_lupdf(y) + d_lpdf(y |); }",
        "functions { void f_lp(real x) { target += x + target(); } real g_jacobian(real x) { jacobian += x; return x; } }
         transformed parameters { real y = g_jacobian(1); f_lp(y); jacobian += [1, 2]; }",
        "data { vector[2] a; } parameters { real<upper=1, lower=-1> T; vector<multiplier=T, offset=a>[2] b;
         array[3] vector<lower=a>[2] c; cholesky_factor_cov[3, 2] L; sum_to_zero_matrix[2, 3] z; }",
        "transformed data { real a, b = 1; tuple(real, int) t = (1, 2); int k; (a, k) = t; t.1 += 1; }",
        "model { matrix[2, 2] m; m[1][2] = 1; m[1, :] .*= [1, 2]; for (x in m) profile(\"p\") { if (x) break; } }",
        "functions { real part_lpmf(array[] int y, int a, int b, real mu) { return poisson_lupmf(y | mu); } }
         model { target += reduce_sum(part_lupmf, {1, 2}, 1, 3); }",
        "functions { vector f(real t, vector y, data real k) { return -k * y; } }
         model { array[1] vector[1] y = ode_bdf_tol(f, [1]', 0, {1}, 1e-6, 1e-6, 100, 2); }",
        "parameters { real p; } generated quantities { real q = normal_rng(p, 1) + normal_cdf(p, 0, 1); }",
    ] {
        if let Err(error) = checked(text) {
            panic!("{error}");
        }
    }
}

#[test]
fn the_overload_with_the_fewest_promotions_is_called() {
    let functions =
        "functions { real f(real a, real b) { return a; } real f(int a, real b) { return a; } }";
    for (arguments, expected) in [("1.0, 1", 0), ("1, 1", 1)] {
        let program = checked(&format!(
            "{functions} model {{ target += f({arguments}); }}"
        ))
        .unwrap();
        let StatementKind::Target(Expression {
            kind: ExpressionKind::Call(call),
            ..
        }) = &program.model[0].kind
        else {
            panic!("not a call");
        };
        assert!(matches!(call.callee, Callee::User(id) if id == expected));
        assert!(matches!(call.arguments[1].kind, ExpressionKind::Real(1.0)));
    }
}

#[test]
fn an_error_looks_like_rustcs() {
    let error =
        checked("parameters {\n  real sigma;\n}\nmodel {\n  target += -sigm;\n}\n").unwrap_err();
    let expected = [
        "error: `sigm` is not declared",
        " --> test.stan:5:14",
        "  |",
        "5 |   target += -sigm;",
        "  |              ^^^^",
        "  |",
        "  = help: did you mean `sigma`?",
    ];
    assert_eq!(error.to_string(), expected.join("\n"));
}

#[test]
fn every_prefix_of_a_program_checks_or_renders_an_error() {
    let text = "functions { real f(array[,] real x) { return x[1, 2]; } } // é\r\ndata { tuple(int, real<lower=-1.5e3>) t; }
        model { /* é */ if (t.1) print(\"é\", {1}[:], [1]'); else 1 ~ normal(0, 1) T[, 2]; }\n#include é";
    let failures = text
        .char_indices()
        .filter_map(|(end, _)| checked(&text[..end]).err());
    assert!(
        failures
            .inspect(|error| assert!(error.to_string().contains("test.stan:"), "{error}"))
            .count()
            > 150
    );
}

#[test]
fn deep_programs_check_up_to_the_limits_and_are_refused_past_them() {
    type Nest = fn(usize) -> String;
    let shapes: [(usize, Nest); 9] = [
        (190, |n| {
            format!("target += {}1{};", "(".repeat(n), ")".repeat(n))
        }),
        (190, |n| {
            format!("target += {}1{};", "exp(".repeat(n), ")".repeat(n))
        }),
        (190, |n| format!("target += {}1;", "-".repeat(n))),
        (190, |n| format!("target += {}1;", "1^".repeat(n))),
        (190, |n| format!("target += {}1;", "1?1:".repeat(n))),
        (490, |n| format!("target += {}1;", "1+".repeat(n))),
        (490, |n| format!("target += [1]{};", "'".repeat(n))),
        (190, |n| format!("{};{}", "{".repeat(n), "}".repeat(n))),
        (190, |n| format!("{};", "if (0); else ".repeat(n))),
    ];
    for (allowed, shape) in shapes {
        assert!(
            checked(&format!("model {{ {} }}", shape(allowed))).is_ok(),
            "{}",
            shape(2)
        );
        let error = checked(&format!("model {{ {} }}", shape(50_000))).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit, "{}", shape(2));
    }
    assert_eq!(
        checked(&" ".repeat(5 << 20)).unwrap_err().kind(),
        ErrorKind::Limit
    );
}

fn check_files(files: &[(String, String)]) -> Result<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let source = load_file(&folder.path().join(&files[0].0), &[])?;
    check(&source).map(|_| source.text().to_owned())
}

#[test]
fn includes_are_spliced_and_faults_keep_their_own_file_and_line() {
    let files = |inner: &str, last: &str| {
        let main = format!("model {{\n  #include \"lib/a.stan\" // why\n{last} }}");
        [
            ("main.stan", main.as_str()),
            ("lib/a.stan", "#include b.stan"),
            ("lib/b.stan", inner),
        ]
        .map(|(name, text)| (name.to_owned(), text.to_owned()))
    };
    let standalone = check_files(&files("real x;", "x = 1;")).unwrap();
    assert_eq!(checked(&standalone).unwrap().model.len(), 2);
    for (inner, last, file, line) in [
        ("\nreal x = y;", "", "b.stan", 2),
        ("real x;\n\n", "x = y;", "main.stan", 3),
        ("\n\n#include <a.stan>", "", "b.stan", 3),
    ] {
        let error = check_files(&files(inner, last)).unwrap_err();
        let location = error.location().unwrap();
        assert!(
            location.path.ends_with(file) && location.line == line,
            "{error}"
        );
    }
}

#[test]
fn includes_that_multiply_are_refused() {
    let file = |n: usize| {
        (
            format!("{n}.stan"),
            format!("#include {0}.stan\n#include {0}.stan", n + 1),
        )
    };
    let files: Vec<_> = (0..25)
        .map(file)
        .chain([("25.stan".to_owned(), String::new())])
        .collect();
    assert_eq!(check_files(&files).unwrap_err().kind(), ErrorKind::Limit);
}
