//! Effects that are mapped together, in their many spellings.

use drawmill::stan::Program;
use drawmill::{Data, Model};

/// A model, and what its map must do.
pub struct Case {
    pub name: &'static str,
    pub model: Model,
    /// The parameters whose entries must be mapped together.
    pub joint: &'static [&'static str],
}

/// A program of 18 observations `y` at the places `t`, with a `basis` of five bumps and the first
/// parameter `log_s`. The other `parameters` have flat priors unless the `body` gives them some.
pub fn program(parameters: &str, body: &str) -> Model {
    let source = format!(
        "transformed data {{
           int n = 18;
           array[n] real t = linspaced_array(n, 0, 4);
           array[n] int counts;
           vector[n] y;
           vector[n] noise;
           matrix[n, 5] basis;
           for (i in 1:n) {{
             y[i] = sin(1.5 * t[i]) + 0.4 * cos(i * i);
             noise[i] = 0.5 + 0.1 * (i % 3);
             counts[i] = i %/% 3 + i % 2;
             for (k in 1:5) basis[i, k] = exp(-square(t[i] - k + 1) / 2);
           }}
         }}
         parameters {{ real log_s; {parameters} }}
         model {{ real s = exp(log_s); log_s ~ normal(-1, 1); {body} }}"
    );
    let program = Program::from_text("joint.stan", &source).unwrap();
    program.model(&Data::new()).unwrap()
}

type Row = (&'static str, &'static str, &'static str);

fn cases(rows: &[Row], joint: &'static [&'static str]) -> impl Iterator<Item = Case> {
    rows.iter().map(move |&(name, parameters, body)| Case {
        name,
        model: program(parameters, body),
        joint,
    })
}

/// Given the other parameters, the posterior of `x` is normal, with a curvature that they leave alone.
const NORMAL: &[Row] = &[
    (
        "centred walk, in slices",
        "vector[n] x;",
        "x[1] ~ normal(0, s); x[2:n] ~ normal(x[1:n - 1], s); y ~ normal(x, noise);",
    ),
    (
        "centred autoregression, in a loop",
        "real a; real<lower=-1, upper=1> rho; vector[n] x;",
        "a ~ normal(0, 1); x[1] ~ normal(a, s / sqrt(1 - square(rho)));
         for (i in 2:n) x[i] ~ normal(a + rho * x[i - 1], s);
         y ~ normal(x, noise);",
    ),
    (
        "centred walk, backwards",
        "vector[n] x;",
        "x[n] ~ normal(0, s); x[1:n - 1] ~ normal(-0.9 * x[2:n], s); y ~ normal(x, noise);",
    ),
    (
        "centred panel, interleaved",
        "vector[n] x;",
        "x[1:3] ~ normal(0, 2 * s); x[4:n] ~ normal(0.8 * x[1:n - 3], s); y ~ normal(x, noise);",
    ),
    (
        "centred walk, seen now and then",
        "vector[n] x;",
        "x[1] ~ normal(0, s); x[2:n] ~ normal(x[1:n - 1], s * noise[2:n]);
         y[1:4] ~ normal(x[{2, 7, 7, 15}], 0.5);",
    ),
    (
        "centred walk that nothing observes",
        "vector[n] x;",
        "x[1] ~ normal(0, s); x[2:n] ~ normal(x[1:n - 1], s);",
    ),
    (
        "cumulative sum",
        "vector[n] x;",
        "x ~ std_normal(); y ~ normal(cumulative_sum(s * x), noise);",
    ),
    (
        "cumulative sum, then a negative factor",
        "vector[n] x;",
        "x ~ normal(0.3, 2); y ~ normal(0.5 - s * cumulative_sum(x), noise);",
    ),
    (
        "cumulative sum of centred steps",
        "vector[n] x;",
        "x ~ normal(0, s); y ~ normal(cumulative_sum(x), noise);",
    ),
    (
        "non-centred autoregression, in a loop",
        "real<lower=-1, upper=1> rho; vector[n] x;",
        "vector[n] h = s * x; h[1] /= sqrt(1 - square(rho));
         for (i in 2:n) h[i] += rho * h[i - 1];
         x ~ std_normal(); y ~ normal(h, noise);",
    ),
    (
        "chain with widths far apart",
        "vector[n] x;",
        "vector[n] width = exp(log_s - 100 * sin(to_vector(t)) .^ 20);
         x ~ std_normal(); y ~ normal(cumulative_sum(width .* x), noise);",
    ),
    (
        "process, non-centred",
        "real<lower=0.2, upper=2> reach; vector[n] x;",
        "x ~ std_normal();
         y ~ normal(cholesky_decompose(gp_exponential_cov(t, s, reach)) * x, noise);",
    ),
    (
        "process, with a negative factor and a mean",
        "real<lower=0.2, upper=2> reach; vector[n] x;",
        "x ~ std_normal();
         y ~ normal(0.5 - s * (cholesky_decompose(gp_matern32_cov(t, 1, reach)) * x), noise);",
    ),
    (
        "process, centred",
        "real<lower=0.2, upper=2> reach; vector[n] x;",
        "x ~ multi_normal(rep_vector(0.2, n), gp_exponential_cov(t, s, reach));
         y ~ normal(x, noise);",
    ),
    (
        "process, centred with its factor",
        "vector[n] x;",
        "x ~ multi_normal_cholesky(noise, cholesky_decompose(gp_exponential_cov(t, s, 1)));
         y ~ normal(x, noise);",
    ),
    (
        "ridge, centred",
        "real mu; vector[5] x;",
        "mu ~ normal(0, 1); x ~ normal(mu, s); y ~ normal(basis * x, noise);",
    ),
    (
        "spline, with a negative factor",
        "vector[5] x;",
        "x ~ std_normal(); y ~ normal(basis * (-s * x), noise);",
    ),
    (
        "more weights than observations",
        "vector[n] x;",
        "x ~ normal(0, s); y[1:5] ~ normal(basis' * x, 0.5);",
    ),
    (
        "a width each, centred",
        "vector[5] x;",
        "x ~ normal(0.2, s * noise[1:5]); y ~ normal(basis * x, noise);",
    ),
    (
        "a width each, of either sign",
        "vector[5] x;",
        "x ~ std_normal(); y ~ normal(basis * (s * [1, -2, 0.5, -1, 3]' .* x), noise);",
    ),
    (
        "spectral widths that reach zero",
        "real<lower=0.5, upper=2> reach; vector[5] x;",
        "vector[5] width = s * exp(-reach * [0, 0.3, 1, 100, 2000]');
         x ~ std_normal(); y ~ normal(basis * (width .* x), noise);",
    ),
    (
        "walk written as differences",
        "vector[n] x;",
        "x[1] ~ normal(0, 1); x[2:n] - x[1:n - 1] ~ normal(0, s); y ~ normal(x, noise);",
    ),
    (
        "second-order walk",
        "vector[n] x;",
        "x[1:2] ~ normal(0, 1); x[3:n] ~ normal(2 * x[2:n - 1] - x[1:n - 2], s);
         y ~ normal(x, noise);",
    ),
    (
        "second-order walk, as differences in a loop",
        "vector[n] x;",
        "x[1] ~ normal(0, s); x[2] ~ normal(0, s);
         for (i in 3:n) x[i] - 2 * x[i - 1] + x[i - 2] ~ normal(0, s);
         y ~ normal(x, noise);",
    ),
    (
        "seasons",
        "vector[n] x;",
        "x[1:3] ~ normal(0, 1); for (i in 4:n) x[i] ~ normal(0.1 - sum(x[i - 3:i - 1]), s);
         y ~ normal(x, noise);",
    ),
    (
        "walk under a matrix",
        "vector[5] x;",
        "x[1] ~ normal(0, 1); x[2:5] ~ normal(x[1:4], s); y ~ normal(basis * x, noise);",
    ),
    (
        "cumulative sum under a matrix",
        "vector[5] x;",
        "x ~ std_normal(); y ~ normal(basis * cumulative_sum(s * x), noise);",
    ),
    (
        "walk that nearly sums to zero",
        "vector[n] x;",
        "x[1] ~ normal(0, s); x[2:n] ~ normal(x[1:n - 1], s); sum(x) ~ normal(0, 0.1);
         y ~ normal(x, noise);",
    ),
    (
        "cumulative sum of a cumulative sum",
        "vector[n] x;",
        "x ~ std_normal(); y ~ normal(cumulative_sum(cumulative_sum(0.1 * s * x)), noise);",
    ),
];

/// The same, but that the curvature follows the noise `exp(log_sigma)`, which is the second parameter.
const UNKNOWN_NOISE: &[Row] = &[
    (
        "centred walk, unknown noise",
        "real log_sigma; vector[n] x;",
        "x[1] ~ normal(0, 1); x[2:n] ~ normal(x[1:n - 1], s);
         log_sigma ~ normal(-1, 1); y ~ normal(x, exp(log_sigma));",
    ),
    (
        "cumulative sum, unknown noise",
        "real log_sigma; vector[n] x;",
        "x ~ std_normal();
         log_sigma ~ normal(-1, 1); y ~ normal(cumulative_sum(s * x), exp(log_sigma));",
    ),
    (
        "process, unknown noise",
        "real log_sigma; vector[n] x;",
        "x ~ multi_normal(rep_vector(0.2, n), gp_exponential_cov(t, s, 2));
         log_sigma ~ normal(-1, 1); y ~ normal(x, exp(log_sigma));",
    ),
    (
        "ridge, unknown noise",
        "real log_sigma; vector[5] x;",
        "x ~ normal(0.2, s);
         log_sigma ~ normal(-1, 1); y ~ normal(basis * x, exp(log_sigma));",
    ),
    (
        "a width each, unknown noise",
        "real log_sigma; vector[5] x;",
        "x ~ normal(0.2, s * noise[1:5]);
         log_sigma ~ normal(-1, 1); y ~ normal(basis * x, exp(log_sigma));",
    ),
];

/// The map of `x` only comes near its posterior.
const INEXACT: &[Row] = &[
    (
        "walk with heavy tails, under counts",
        "vector[n] x;",
        "x[1] ~ normal(0, 1); x[2:n] ~ student_t(5, x[1:n - 1], s); counts ~ poisson_log(x);",
    ),
    (
        "walk in part of a parameter",
        "vector[n + 2] x;",
        "x[1] ~ normal(0, 1); x[2:n + 1] ~ normal(x[1:n], s); target += -square(x[n + 2] - 1);
         y ~ normal(x[2:n + 1] + 0.1 * x[n + 2], noise);",
    ),
    (
        "walk on top of a site",
        "real<lower=0> tau; vector[n] x; vector[n] own;",
        "tau ~ lognormal(-1, 0.5); x[1] ~ normal(0, s); x[2:n] ~ normal(x[1:n - 1], s);
         own ~ normal(x, tau); y ~ normal(own, noise);",
    ),
    (
        "panel beneath a site",
        "real<lower=0> tau; vector[n] x; vector[3] level;",
        "tau ~ lognormal(-1, 0.5); level ~ normal(0, tau); x[1:3] ~ normal(level, s);
         for (i in 4:n) x[i] ~ normal(level[1 + (i - 1) % 3] + 0.5 * x[i - 3], s);
         y ~ normal(x, noise);",
    ),
    (
        "autoregression from a start of its own",
        "real start; vector[n] x;",
        "vector[n] h; h[1] = 0.9 * start + s * x[1];
         for (i in 2:n) h[i] = 0.9 * h[i - 1] + s * x[i];
         start ~ normal(0, 1); x ~ std_normal(); y ~ normal(h, noise);",
    ),
    (
        "process under counts",
        "vector[n] x;",
        "x ~ std_normal();
         counts ~ poisson_log(1 + cholesky_decompose(gp_matern32_cov(t, s, 2)) * x);",
    ),
    (
        "local scales, and unknown noise",
        "real<lower=0> sigma; vector<lower=0>[5] local; vector[5] x;",
        "sigma ~ lognormal(-1, 0.5); local ~ student_t(4, 0, 1); x ~ std_normal();
         y ~ normal(basis * (s * local .* x), sigma);",
    ),
];

/// Both `x` and `w` are mapped jointly.
const TWOFOLD: &[Row] = &[
    (
        "two chains",
        "real<lower=0> tau; vector[n] x; vector[n] w;",
        "tau ~ lognormal(-1, 0.5); x[1] ~ normal(0, s); x[2:n] ~ normal(x[1:n - 1], s);
         w ~ std_normal(); y ~ normal(x, noise); counts ~ poisson_log(cumulative_sum(tau * w));",
    ),
    (
        "a chain whose widths follow a chain",
        "vector[n] x; vector[n] w;",
        "w[1] ~ normal(0, 0.3); w[2:n] ~ normal(0.8 * w[1:n - 1], 0.3); counts ~ poisson_log(1 + w);
         x[1] ~ normal(0, s); x[2:n] ~ normal(x[1:n - 1], s * exp(w[2:n] / 4));
         y ~ normal(x, noise);",
    ),
    (
        "a chain about a spline",
        "real<lower=0> tau; vector[n] x; vector[5] w;",
        "vector[n] trend = basis * w; tau ~ lognormal(-1, 0.5); w ~ normal(0, tau);
         x[1] ~ normal(trend[1], s); x[2:n] ~ normal(trend[2:n] + 0.5 * x[1:n - 1], s);
         y ~ normal(x, noise); counts ~ poisson_log(1 + trend);",
    ),
];

/// Priors that refer to their own parameter, and are no chain that has a map.
pub const NOT_CHAINS: &[(&str, &str)] = &[
    ("nonlinear", "x[2:n] ~ normal(sin(x[1:n - 1]), s);"),
    (
        "second order, with unknown weights",
        "x[3:n] ~ normal(s * x[2:n - 1] - 0.2 * x[1:n - 2], 1);",
    ),
    (
        "neighbours on both sides",
        "x[2:n - 1] ~ normal(0.4 * (x[1:n - 2] + x[3:n]), s);",
    ),
    (
        "a width that follows the state",
        "x[2:n] ~ normal(x[1:n - 1], s * sqrt(1 + square(x[1:n - 1])));",
    ),
    (
        "a ring",
        "x ~ normal(0.5 * append_row(x[n], x[1:n - 1]), s);",
    ),
    ("about its own mean", "x ~ normal(mean(x), s);"),
];

/// The cases whose mapped effects are exactly standard normal.
pub fn normal() -> impl Iterator<Item = Case> {
    cases(NORMAL, &["x"]).chain(with_unknown_noise())
}

pub fn with_unknown_noise() -> impl Iterator<Item = Case> {
    cases(UNKNOWN_NOISE, &["x"])
}

pub fn all() -> impl Iterator<Item = Case> {
    normal()
        .chain(cases(INEXACT, &["x"]))
        .chain(cases(TWOFOLD, &["x", "w"]))
}
