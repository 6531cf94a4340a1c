//! Programs that must fail with a given message, place and suggestion.

use super::checked;

/// Each program has `@` where the caret belongs, then come parts of the message and of the suggestion.
const FAULTS: &[(&str, &str, &str)] = &[
    (
        "data { int N@\n real y; }",
        "expected `;`, found `real`",
        "add `;`",
    ),
    (
        "data { int N;\n@parameters { }",
        "expected `}`",
        "missing `}`",
    ),
    ("@paramters { }", "is not a block", "`parameters`"),
    ("model { } @data { }", "cannot follow", "in that order"),
    ("data { @vectr x; }", "expected a type", "`vector`"),
    ("data { vector @x; }", "expected a size", "vector[N]"),
    ("data { real@[3] x; }", "expected a name", "array[N] real"),
    ("data { matrix@[3] x; }", "number of sizes", "matrix[M, N]"),
    ("data { real @for; }", "reserved", "another name"),
    (
        "data { real@<lower=0, offset=1> x; }",
        "cannot be combined",
        "bounds",
    ),
    ("data { @complex z; }", "complex numbers", "separate"),
    ("model { target += @2i; }", "complex numbers", "separate"),
    ("model { int k = @2147483648; }", "too large", ".0"),
    ("model { @/* open", "never closed", "*/"),
    ("model { print(@\"open); }", "never closed", "same line"),
    ("model { real @σ; }", "unexpected character `σ`", "ASCII"),
    ("@# it's old\nmodel { }", "no longer", "`//`"),
    ("model { real x; x @<- 1; }", "no longer", "`=`"),
    ("model { @increment_log_prob(1); }", "removed", "target +="),
    (
        "model { target += @normal_log(1, 0, 1); }",
        "removed",
        "normal_lpdf",
    ),
    (
        "model { target += @poisson_ccdf_log(1, 1); }",
        "removed",
        "poisson_lccdf",
    ),
    (
        "model { target += @poisson_log(1, 1); }",
        "no function",
        "poisson_log_lpmf",
    ),
    (
        "model { target += @poisson_lpdf(1 | 1); }",
        "no function",
        "poisson_lpmf",
    ),
    (
        "model { target += normal_lpdf(1@, 0, 1); }",
        "needs a `|`",
        "y | ...",
    ),
    (
        "model { 1 ~ @normal_lpdf(0, 1); }",
        "no distribution",
        "`normal`",
    ),
    (
        "model { 1 ~ @dnorm(0, 0.01); }",
        "no distribution",
        "`normal(mean, sd)`",
    ),
    (
        "model { 1 ~ @nromal(0, 1); }",
        "no distribution",
        "`normal`",
    ),
    (
        "model { @1 ~ normal(0); }",
        "does not take `(int, int)`",
        "normal_lpdf(reals, reals, reals)",
    ),
    (
        "model { @1.5 ~ poisson(1); }",
        "does not take",
        "poisson_lpmf(ints, reals)",
    ),
    (
        "model { 1 ~ @wiener(1, 1, 1, 1); }",
        "`wiener` is not supported",
        "your own",
    ),
    (
        "model { target += @algebra_solver(f); }",
        "`algebra_solver` is not supported",
        "your own",
    ),
    (
        "model { [1]' ~ @dirichlet([1]') T[0, 1]; }",
        "cannot be truncated",
        "dirichlet_lcdf",
    ),
    (
        "model { 1 ~ poisson(1) T[@0.5, ]; }",
        "expected `int`",
        "never",
    ),
    (
        "model { target += @inv_logti(1); }",
        "no function",
        "`inv_logit`",
    ),
    (
        "model { real sigma; target += @sigam; }",
        "not declared",
        "`sigma`",
    ),
    (
        "model { real m; } generated quantities { real k = @m; }",
        "not declared",
        "transformed parameters",
    ),
    (
        "data { int N; } model { for (@N in 1:2) { } }",
        "already declared",
        "another name",
    ),
    (
        "data { int N; } model { @N = 1; }",
        "belongs to the `data` block",
        "copy",
    ),
    ("model { for (n in 1:2) @n = 1; }", "loop variable", "copy"),
    (
        "model { vector[2] v; @v[1:2][1] = 1; }",
        "slice",
        "one pair",
    ),
    (
        "data { int N = @1; }",
        "cannot be assigned",
        "transformed data",
    ),
    (
        "parameters { int @k; }",
        "cannot be an integer",
        "log_sum_exp",
    ),
    (
        "parameters { real p; @p ~ normal(0, 1); }",
        "only declarations",
        "model",
    ),
    (
        "model { real<lower=0> @s; }",
        "local variable",
        "plain `real`",
    ),
    (
        "generated quantities { int n = 1; vector[@n] v; }",
        "not data",
        "transformed data",
    ),
    (
        "generated quantities { vector[@poisson_rng(1)] v; }",
        "random",
        "transformed data",
    ),
    (
        "model { int k; @k += 0.5; }",
        "expected `int`, found `real`",
        "never",
    ),
    (
        "model { vector[2] v = @[1, 2]; }",
        "found `row_vector`",
        "transpose",
    ),
    (
        "model { vector[2] v; v = @v * v; }",
        "does not apply",
        "`.*`",
    ),
    (
        "model { vector[2] v; v = @v ^ 2; }",
        "does not apply",
        "`.^`",
    ),
    (
        "model { array[2] real a; target += @a + 1; }",
        "does not apply",
        "to_vector",
    ),
    (
        "model { vector[2] v; target += @v[1, 1]; }",
        "too many indices",
        "remove",
    ),
    (
        "model { vector[2] v; target += v[@1.0]; }",
        "index",
        "`int`",
    ),
    ("model { target += @(1, 2).3; }", "no such field", "1 to 2"),
    (
        "model { target += @normal_rng(0, 1); }",
        "in the `model` block",
        "generated quantities",
    ),
    (
        "generated quantities { @1 ~ normal(0, 1); }",
        "`~` cannot be used",
        "`model`",
    ),
    (
        "generated quantities { real l = @normal_lupdf(1 | 0, 1); }",
        "cannot be used",
        "`model`",
    ),
    (
        "model { @jacobian += 1; }",
        "cannot be used",
        "transformed parameters",
    ),
    ("model { @break; }", "outside any loop", "if"),
    ("model { @exp(1); }", "not used", "target +="),
    (
        "functions { real f(real x) { @target += x; return x; } }",
        "the function `f`",
        "`_lp`",
    ),
    (
        "functions { real f(real x) { if (x > 0) return x; @} }",
        "without returning",
        "every branch",
    ),
    ("functions { real @f(real x); }", "never defined", "body"),
    (
        "functions { void f() { } void @f() { } }",
        "already defined",
        "rename",
    ),
    (
        "functions { real @f_lpdf(int k) { return 0; } }",
        "integer outcome",
        "f_lpmf",
    ),
    (
        "functions { void f(vector[@2] v) { } }",
        "expected `]`",
        "no sizes",
    ),
    (
        "functions { void f(data real x) { } } parameters { real p; } model { f(@2 * p); }",
        "only data",
        "pass data",
    ),
    (
        "functions { void f(int a, real b) { } void f(real a, int b) { } } model { @f(1, 1); }",
        "equally",
        "real",
    ),
    (
        "functions { real f(real t, vector y) { return t; } } model { print(ode_rk45(@f, [1]', 0, {1})); }",
        "`vector`",
        "type",
    ),
    ("model { @#include absent.stan\n}", "cannot find", "beside"),
];

#[test]
fn faults_are_named_at_their_place_with_a_way_out() {
    for (marked, message, suggestion) in FAULTS {
        let error = checked(&marked.replace('@', "")).expect_err(marked);
        assert!(error.message().contains(message), "{error}");
        assert!(
            error
                .suggestion()
                .is_some_and(|help| help.contains(suggestion)),
            "{error}"
        );
        let before: Vec<&str> = marked.split('@').next().unwrap().split('\n').collect();
        let location = error.location().unwrap();
        let expected = (before.len(), before[before.len() - 1].chars().count() + 1);
        assert_eq!((location.line, location.column), expected, "{error}");
        assert!(error.to_string().contains('^'), "{error}");
    }
}
