//! Faults are refused by name, and endless programs end.

use super::*;
use crate::ErrorKind;

#[test]
fn a_fault_in_the_program_names_its_cause_and_column() {
    for (statements, kind, message, column) in [
        (
            "vector[2] v; v[3] = 1;",
            ErrorKind::Size,
            "index 3 is out of range for a size of 2",
            16,
        ),
        (
            "vector[2] v; v[0:1] = v;",
            ErrorKind::Size,
            "index 0 is out of range for a size of 2",
            16,
        ),
        (
            "vector[2] v = [1]';",
            ErrorKind::Size,
            "`vector[1]` cannot be assigned to `vector[2]`",
            15,
        ),
        ("vector[-1] v;", ErrorKind::Size, "a size cannot be -1", 8),
        (
            "matrix[2, 2] m = [[1, 2], [3]];",
            ErrorKind::Size,
            "`row_vector[2]` and `row_vector[1]` cannot be in one container",
            18,
        ),
        (
            "int<upper=3> k = 4;",
            ErrorKind::Domain,
            "`k` is 4, but must be at most 3",
            14,
        ),
        (
            "reject(\"k=\", {1, 2});",
            ErrorKind::Domain,
            "the program rejects: k=[1,2]",
            1,
        ),
        (
            "fatal_error(\"no\");",
            ErrorKind::Fatal,
            "the program stops: no",
            1,
        ),
        (
            "int s = 0; for (n in 1:9) s += 1000000000;",
            ErrorKind::Domain,
            "2000000000 + 1000000000 does not fit an `int`",
            27,
        ),
    ] {
        let error = failure(&format!("transformed data {{\n{statements}\n}}"));
        let location = error.location().unwrap();
        assert_eq!(
            (
                error.kind(),
                error.message(),
                location.line,
                location.column
            ),
            (kind, message, 2, column)
        );
    }
}

#[test]
fn a_failed_start_names_the_statement_and_the_value() {
    for (blocks, cause) in [
        (
            "model {\n1 ~ normal(0, a); }",
            "is -2, but must be positive",
        ),
        (
            "model { for (n in 1:20)\nif (a < -n / 10.0) reject(\"a is \", a); }",
            "the program rejects: a is -2",
        ),
        (
            "transformed parameters {\nreal<lower=0> b = a; }",
            "`b` is -2, but must be at least 0",
        ),
        ("model {\ntarget += log(a); }", "log(-2)"),
        (
            "model { real b = a; while (b < 1)\nb += exp(normal_lpdf(0 | 0, a)); }",
            "is -2, but must be positive",
        ),
    ] {
        let model = model(&format!("parameters {{ real a; }} {blocks}"));
        assert!(density(&model, &[2.0]).0.is_finite() && !density(&model, &[-2.0]).0.is_finite());
        let message = model.density().explain_failure(&[-2.0]).unwrap();
        assert!(
            message.contains(cause)
                && (message.contains("test.stan:2") || message.contains("test.stan, line 2")),
            "{message}"
        );
    }
}

#[test]
fn an_endless_loop_is_stopped() {
    for statements in [
        "while (1) {}",
        "for (n in 1:100) while (n > 0) {}",
        "vector[9999] v; while (1) v = v + 1;",
    ] {
        let mut program = program(&format!("transformed data {{ {statements} }}"));
        program.settings.max_steps = 100_000;
        assert_eq!(
            program.model(&Data::new()).unwrap_err().kind(),
            ErrorKind::Limit
        );
    }
}

#[test]
fn endless_recursion_and_huge_sizes_are_refused() {
    let error = failure(
        "functions { real f(real v) { return 1 + f(v); } } transformed data { real r = f(1); }",
    );
    assert_eq!(
        (error.kind(), error.message()),
        (ErrorKind::Limit, "function calls are nested too deeply")
    );
    for text in [
        "transformed data { matrix[2000000000, 2000000000] m; }",
        "parameters { array[100000] vector[100000] v; }",
    ] {
        assert_eq!(failure(text).kind(), ErrorKind::Limit);
    }
}

#[test]
fn what_cannot_be_run_is_refused_before_sampling() {
    for text in [
        "data { tuple(real, real) t; }",
        "parameters { array[2] tuple(real, real) t; }",
        "parameters { real a; } transformed parameters { real<lower={0.0, 1}[1 + (a > 0)]> t = 5; }",
        "functions { vector f(real t, vector y) { vector[1] z = y; while (z[1] > 1) z /= 2; return z; } }
         parameters { real a; } model { target += ode_rk45(f, [a]', 0, {1})[1]; }",
    ] {
        let error = failure(text);
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
        assert!(error.location().is_some() && error.suggestion().is_some(), "{error}");
    }
}
