"""Writes reference.txt: textbook densities, and their slopes and tails, by mpmath.

Each line is: name | x and the arguments | log density, log cdf, log ccdf | the density's slopes.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import mpmath as mp
from mpmath import beta, binomial, exp, gamma, inf, log, ncdf, npdf, pi, sqrt

mp.mp.dps = 40
Real = Any
Density = Callable[..., Real]


def share(x: Real) -> Real:
    return 1 / (1 + exp(-x))


def gamma_pdf(x: Real, a: Real, b: Real) -> Real:
    return b**a / gamma(a) * x ** (a - 1) * exp(-b * x)


def inverse_pdf(x: Real, a: Real, b: Real) -> Real:
    return gamma_pdf(1 / x, a, b) / x**2


def beta_pdf(x: Real, a: Real, b: Real) -> Real:
    return x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b)


def student_pdf(x: Real, n: Real, m: Real, s: Real) -> Real:
    return (1 + ((x - m) / s) ** 2 / n) ** (-(n + 1) / 2) / (s * sqrt(n) * beta(n / 2, 0.5))


def delayed_pdf(x: Real, m: Real, s: Real, r: Real) -> Real:
    return r * exp(r * (m - x) + (r * s) ** 2 / 2) * ncdf((x - m) / s - r * s)


def skew_laplace_pdf(x: Real, m: Real, s: Real, t: Real) -> Real:
    return 2 * t * (1 - t) / s * exp(2 * (x - m) / s * (1 - t if x < m else -t))


def binomial_pmf(k: Real, n: Real, p: Real) -> Real:
    return binomial(n, k) * p**k * (1 - p) ** (n - k)


def poisson_pmf(k: Real, m: Real) -> Real:
    return m**k * exp(-m) / gamma(k + 1)


def negative_pmf(k: Real, m: Real, f: Real) -> Real:
    return binomial(k + f - 1, k) * (m / (m + f)) ** k * (f / (m + f)) ** f


# name: density, arguments, ends of the integral or the sum, points
Case = tuple[Density, list[float], tuple[Real, Real], list[float]]
LINE, HALF, UNIT = (-inf, inf), (0, inf), (0, 1)
REALS, POSITIVES, SHARES = [-9, -0.4, 1.15, 14], [0.05, 0.9, 2.6, 17], [0.001, 0.3, 0.8, 0.9995]
CONTINUOUS: dict[str, Case] = {
    "normal": (npdf, [0.3, 1.7], LINE, REALS),
    "std_normal": (npdf, [], LINE, REALS),
    "student_t": (student_pdf, [3.5, -0.4, 1.7], LINE, REALS),
    "cauchy": (lambda x, m, s: student_pdf(x, 1, m, s), [0.3, 1.7], LINE, REALS),
    "double_exponential": (lambda x, m, s: exp(-abs(x - m) / s) / 2 / s, [0.25, 1.7], LINE, REALS),
    "skew_double_exponential": (skew_laplace_pdf, [0.25, 1.7, 0.3], LINE, REALS),
    "logistic": (lambda x, m, s: share((x - m) / s) * share((m - x) / s) / s, [0.3, 0.7], LINE, REALS),
    "gumbel": (lambda x, m, s: exp((m - x) / s - exp((m - x) / s)) / s, [0.3, 2.7], (-30, inf), REALS),
    "skew_normal": (lambda x, m, s, a: 2 * npdf(x, m, s) * ncdf(a * (x - m) / s), [0.3, 2.7, -1.5], (-90, 90), REALS),
    "exp_mod_normal": (delayed_pdf, [0.3, 1.7, 0.8], (-90, 200), REALS),
    "exponential": (lambda x, r: r * exp(-r * x), [1.3], HALF, POSITIVES),
    "gamma": (gamma_pdf, [0.6, 1.3], HALF, POSITIVES),
    "inv_gamma": (inverse_pdf, [2.4, 1.3], HALF, POSITIVES),
    "chi_square": (lambda x, n: gamma_pdf(x, n / 2, 0.5), [5.2], HALF, POSITIVES),
    "inv_chi_square": (lambda x, n: inverse_pdf(x, n / 2, 0.5), [2.6], HALF, POSITIVES),
    "scaled_inv_chi_square": (lambda x, n, s: inverse_pdf(x, n / 2, n * s * s / 2), [2.6, 0.9], HALF, POSITIVES),
    "lognormal": (lambda x, m, s: npdf(log(x), m, s) / x, [0.3, 0.8], HALF, POSITIVES),
    "loglogistic": (lambda x, s, k: k / x * (x / s) ** k / (1 + (x / s) ** k) ** 2, [1.4, 2.2], HALF, POSITIVES),
    "weibull": (lambda x, k, s: k / x * (x / s) ** k * exp(-((x / s) ** k)), [1.4, 2.2], HALF, POSITIVES),
    "frechet": (lambda x, k, s: k / x * (s / x) ** k * exp(-((s / x) ** k)), [1.4, 0.7], (1e-3, inf), POSITIVES),
    "rayleigh": (lambda x, s: x / s**2 * exp(-((x / s) ** 2) / 2), [2.2], HALF, POSITIVES),
    "pareto": (lambda x, m, a: a * m**a / x ** (a + 1), [0.03125, 1.5], (0.03125, inf), POSITIVES),
    "pareto_type_2": (lambda x, m, s, a: a / s * (1 + (x - m) / s) ** (-a - 1), [-0.5, 1.3, 2.5], (-0.5, inf), POSITIVES),
    "uniform": (lambda x, a, b: 1 / (b - a), [-0.5, 1.5], (-0.5, 1.5), SHARES),
    "beta": (beta_pdf, [0.7, 2.4], UNIT, SHARES),
    "beta_proportion": (lambda x, m, k: beta_pdf(x, m * k, (1 - m) * k), [0.3, 7.5], UNIT, SHARES),
    "logit_normal": (lambda x, m, s: npdf(log(x / (1 - x)), m, s) / x / (1 - x), [0.3, 1.2], (1e-20, 1 - mp.mpf(1e-20)), SHARES),
    "von_mises": (lambda x, m, k: exp(k * mp.cos(x - m)) / 2 / pi / mp.besseli(0, k), [0.5, 2.3], (0.5 - pi, 0.5 + pi), [-2.4, 0.1, 1.3, 3.5]),
}  # fmt: skip
COUNTS: list[float] = [0, 3, 11, 39]
DISCRETE: dict[str, Case] = {
    "bernoulli": (lambda k, p: binomial_pmf(k, 1, p), [0.3], UNIT, [0, 1]),
    "bernoulli_logit": (lambda k, t: binomial_pmf(k, 1, share(t)), [-1.2], UNIT, [0, 1]),
    "binomial": (binomial_pmf, [60, 0.2], (0, 60), COUNTS),
    "binomial_logit": (lambda k, n, t: binomial_pmf(k, n, share(t)), [40, -0.7], (0, 40), COUNTS),
    "beta_binomial": (lambda k, n, a, b: binomial(n, k) * beta(a + k, b + n - k) / beta(a, b), [40, 1.3, 4.2], (0, 40), COUNTS),
    "hypergeometric": (lambda k, n, a, b: binomial(a, k) * binomial(b, n - k) / binomial(a + b, n), [41, 50, 130], (0, 41), COUNTS),
    "discrete_range": (lambda k, a, b: 1 / (b - a + 1), [-2, 44], (-2, 44), COUNTS),
    "poisson": (poisson_pmf, [31.5], (0, 400), COUNTS),
    "poisson_log": (lambda k, t: poisson_pmf(k, exp(t)), [1.4], (0, 400), COUNTS),
    "neg_binomial_2": (negative_pmf, [6.5, 2.2], (0, 900), COUNTS),
    "neg_binomial_2_log": (lambda k, t, f: negative_pmf(k, exp(t), f), [1.4, 0.7], (0, 900), COUNTS),
    "neg_binomial": (lambda k, a, b: negative_pmf(k, a / b, a), [3.5, 0.6], (0, 900), COUNTS),
    "beta_neg_binomial": (lambda k, r, a, b: binomial(k + r - 1, k) * beta(a + r, b + k) / beta(a, b), [6.5, 12.5, 9.2], (0, 900), [0, 3, 11]),
    "yule_simon": (lambda k, a: a * beta(k, a + 1), [9.5], (1, 900), [1, 3, 11]),
    "geometric": (lambda k, p: p * (1 - p) ** k, [0.2], (0, 900), COUNTS),
}  # fmt: skip


def integral(density: Density, lower: Real, upper: Real) -> Real:
    """Scaled to its larger end, because quad's tolerance is absolute."""
    steps = [
        end + sign * 2.0**power
        for end in (lower, upper)
        for sign in (1, -1)
        for power in (-4, 0, 3)
    ]
    points = sorted({lower, upper, *(x for x in [0.25, *steps] if lower < x < upper)})
    scale = max(density(x) for x in points[1:-1] or [(lower + upper) / 2])
    return scale * mp.quad(lambda x: density(x) / scale, points)


def line(name: str, case: Case, x: float) -> str:
    function, arguments, (lower, upper), _ = case
    point = [mp.mpf(value) for value in [x, *arguments]]

    def density(value: Real) -> Real:
        return function(mp.mpf(value), *point[1:])

    if name in DISCRETE:
        tails = [
            mp.fsum(map(density, part))
            for part in (range(lower, int(x) + 1), range(int(x) + 1, upper + 1))
        ]
    else:
        tails = [integral(density, lower, point[0]), integral(density, point[0], upper)]
    assert abs(sum(tails) - 1) < 1e-18, name
    logs = [
        log(tail) if tail < 0.5 else mp.log1p(-rest)
        for tail, rest in zip(tails, tails[::-1], strict=True)
    ]
    orders = [[int(row == column) for column in range(len(point))] for row in range(len(point))]
    slopes = [
        mp.re(mp.diff(lambda *values: log(function(*values)), point, order)) for order in orders
    ]
    groups = [point, [log(density(x)), *logs], slopes]
    return " | ".join(
        [name, *(" ".join(repr(float(value)) for value in group) for group in groups)]
    )


if __name__ == "__main__":
    lines = [line(name, case, x) for name, case in (CONTINUOUS | DISCRETE).items() for x in case[3]]
    Path(__file__).with_name("reference.txt").write_text("\n".join(lines) + "\n")
