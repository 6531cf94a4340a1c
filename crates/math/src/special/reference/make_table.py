"""Writes table.txt: values of the special functions from mpmath, for the tests beside it.

Each line is a function's name, its arguments and its value. The points sit on both sides of every
branch of the Rust code and far into the tails. Run with no arguments; needs mpmath.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from math import sqrt
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

Real = Any
Function = Callable[..., Real]
Case = tuple[str, Function, Iterable[tuple[float, ...]]]

mp.mp.dps = 70
HALF = mp.mpf(0.5)


def slope(function: Function, index: int) -> Function:
    """The derivative in one argument, by a central difference far below f64 precision."""

    def derivative(*arguments: Real) -> Real:
        step = (abs(arguments[index]) or 1) * mp.mpf(10) ** -24
        moved = [
            [a + sign * step * (i == index) for i, a in enumerate(arguments)] for sign in (1, -1)
        ]
        return (function(*moved[0]) - function(*moved[1])) / (2 * step)

    return derivative


def exact(function: Function) -> Function:
    """Runs with enough digits to survive any cancellation between f64 arguments."""
    return lambda *arguments: mp.workdps(700)(function)(*arguments)


def ln_area(ln_height: Function, start: Real, scale: Real) -> Real:
    """The log of a log-concave integral, from `start` onwards in the direction of `scale`."""
    top = ln_height(start)
    knots = [0, 3, 12, 40, 140]
    area = mp.quad(
        lambda s: mp.exp(ln_height(start + s * scale) - top),
        knots,
        method="gauss-legendre",
        maxdegree=4,
    )
    return top + mp.log(area * abs(scale))


def ln_complement(ln_p: Real) -> Real:
    return mp.log1p(-mp.exp(ln_p)) if ln_p < -1 else mp.log(-mp.expm1(ln_p))


def ln_gamma_tails(a: Real, x: Real) -> tuple[Real, Real]:
    if a > 1000:
        scale = (1 if x >= a else -1) / (abs(x - a) + mp.sqrt(x))
        small = ln_area(lambda u: a * u - mp.exp(u), mp.log(x), scale) - mp.loggamma(a)
    else:
        limits = (x, mp.inf) if x >= a else (0, x)
        small = mp.log(mp.gammainc(a, *limits, regularized=True))
    return (ln_complement(small), small) if x >= a else (small, ln_complement(small))


def ln_beta_cdf(a: Real, b: Real, log_odds: Real) -> Real:
    x, y = 1 / (1 + mp.exp(-log_odds)), 1 / (1 + mp.exp(log_odds))
    if x * (b + 1) > y * (a + 1) * (1 + mp.mpf(10) ** -60):
        return ln_complement(ln_beta_cdf(b, a, -log_odds))

    def ln_density(u: Real) -> Real:
        return -a * mp.log1p(mp.exp(-u)) - b * mp.log1p(mp.exp(u))

    if a > 1000:
        scale = -1 / (abs(a * y - b * x) + mp.sqrt((a + b) * x * y))
        return ln_area(ln_density, log_odds, scale) - mp.log(mp.beta(a, b))
    term, total, n = mp.mpf(1), mp.mpf(0), 0
    while term > total * mp.eps:
        term, total, n = term * (a + b + n) * x / (a + 1 + n), total + term, n + 1
    return ln_density(log_odds) + mp.log(total / a / mp.beta(a, b))


def ln_normal_cdf(x: Real) -> Real:
    return mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x))


def mills_ratio(x: Real) -> Real:
    return mp.ncdf(-x) / mp.npdf(x)


def normal_quantile_from_ln(ln_p: Real) -> Real:
    if ln_p > -mp.log(2):
        return -normal_quantile_from_ln(ln_complement(ln_p))
    x = -mp.sqrt(-2 * ln_p)
    for _ in range(12):
        x -= (ln_normal_cdf(x) - ln_p) * mills_ratio(-x)
    return x


def owens_t(h: Real, a: Real) -> Real:
    knots = [0, *(k for k in (0.1, 0.3, 1, 3, 10, 100) if k < a), a]
    area = mp.quad(lambda x: mp.exp(-((h * x) ** 2) / 2) / (1 + x * x), knots)
    return mp.exp(-h * h / 2) * area / (2 * mp.pi)


def ln_skew_normal_cdf(z: Real, slant: Real) -> Real:
    """From Owen's integral over the angles beyond the slant, whose terms are all positive."""
    if z > 0:
        return ln_complement(ln_skew_normal_cdf(-z, -slant))
    if slant < 0:
        return mp.log(mp.ncdf(z) + 2 * owens_t(z, -slant))
    width = 1 / (z * z * slant + abs(z) + 1)
    knots = [slant + width * k for k in (0, 1, 10, 100, 1e3, 1e4, mp.inf)]
    area = mp.quad(lambda x: mp.exp(z * z * (slant**2 - x * x) / 2) / (1 + x * x), knots)
    return mp.log(area / mp.pi) - z * z * (1 + slant**2) / 2


def ln_von_mises_cdf(angle: Real, kappa: Real) -> Real:
    if angle > 0:
        return ln_complement(ln_von_mises_cdf(-angle, kappa))
    knots = [angle - (mp.pi + angle) * k for k in (1, 0.3, 0.1, 0.01, 0.001, 0)]
    area = mp.quad(
        lambda t: mp.exp(kappa * (mp.cos(t) - mp.cos(angle))),
        knots,
        method="gauss-legendre",
        maxdegree=4,
    )
    return kappa * mp.cos(angle) + mp.log(area / (2 * mp.pi * mp.besseli(0, kappa)))


def stirling_remainder(x: Real) -> Real:
    return mp.loggamma(x) - (x - HALF) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def ln_rising(x: Real, n: Real) -> Real:
    return mp.loggamma(x + n) - mp.loggamma(x)


def singles(*values: float) -> list[tuple[float, ...]]:
    return [(value,) for value in values]


def elementary_cases() -> Iterator[Case]:
    near_zero = singles(-0.99, -0.27, -0.25, -1e-9, 1e-100, 0.01, 0.35, 0.36, 0.99, 30)
    yield "ln_1p_minus_x", exact(lambda x: mp.log1p(x) - x), near_zero
    yield "exp_m1_minus_x", exact(lambda x: mp.expm1(x) - x), near_zero + singles(-9)
    yield "ln_1m_exp", ln_complement, singles(-1e-300, -0.69, -0.7, -40, -700)
    yield "ln_1p_exp", lambda x: mp.log1p(mp.exp(x)), singles(-700, -1, 0, 2, 800)
    odds = singles(1e-300, 0.24, 0.26, 0.500000001, 1 - 1e-15)
    yield "logit", lambda p: mp.log(p / (1 - p)), odds
    ratios = (1e-200, 0.4, 0.73, 0.75, 1 + 1e-9, 1.35, 1.36, 2.1, 1e200)
    pairs = [(k, k * r) for k in (1e-9, 3.0, 1e15) for r in ratios]
    yield "deviance", lambda k, m: k * mp.log(k / m) + m - k, pairs
    lower = (-0.36787944117144, -0.3678, -0.31, -0.29, -0.1, -1e-9, -1e-300)
    yield "lambert_w0", mp.lambertw, singles(*lower, 1e-20, 1, 2.7, 2.8, 50, 1e300)
    yield "lambert_wm1", lambda x: mp.lambertw(x, -1).real, singles(*lower)


def gamma_cases() -> Iterator[Case]:
    zero = 1.4616321449683622
    positive = singles(1e-90, 1e-5, 0.5, 0.99, 1.01, zero, 1.99, 2.01, 9.9, 10, 77, 1e15)
    both = positive + singles(-1e-9, -0.3, -2.9999, -40.25)
    yield "ln_gamma", lambda x: mp.loggamma(x).real, both
    yield "ln_gamma_1p", exact(lambda x: mp.loggamma(1 + x)), positive + singles(-1e-9)
    yield "digamma", mp.digamma, both
    yield "trigamma", lambda x: mp.psi(1, x), both
    yield "tetragamma", lambda x: mp.psi(2, x), both
    yield "stirling_remainder", stirling_remainder, positive
    yield "stirling_remainder_slope", slope(stirling_remainder, 0), positive
    starts = (1e-7, 0.3, 2.5, 9.9, 10.1, 300, 1e16)
    sizes = (1e-12, 0.1, 0.5, 2, 7, 200, 1e17)
    steps = [*product(starts, sizes), (12, -1.5), (12, -11.9), (1e9, -3), (1e3, -999.5)]
    yield "ln_rising", ln_rising, steps
    yield "ln_rising_excess", lambda x, n: ln_rising(x, n) - n * mp.log(x), steps
    yield "digamma_difference", lambda x, n: mp.digamma(x + n) - mp.digamma(x), steps
    yield "ln_beta", lambda a, b: mp.log(mp.beta(a, b)), product(starts, sizes)
    choices = [(n, k) for n in (2.5, 21, 1e3, 1e15) for k in (1e-9, 1, 3, 10, n / 2)]
    choices = [(n, k) for n, k in choices if k < n + 1]
    yield "ln_choose", lambda n, k: mp.log(mp.binomial(n, k)), choices
    counts = product((0, 0.5, 9, 10, 1e15), (1e-9, 9.5, 1e15))
    yield "ln_poisson", lambda k, m: k * mp.log(m) - m - mp.loggamma(k + 1), counts


def incomplete_cases() -> Iterator[Case]:
    shapes = (1e-10, 0.3, 1, 3, 10.5, 499, 501, 1e6, 1e15)
    points = [(a, x) for a in shapes for x in (1e-30, 1.4, 1.6, 1e18)]
    points += [(a, a + z * sqrt(a)) for a in shapes for z in (-20, -0.9, 0.01, 1.1, 25)]
    points = [(a, x) for a, x in points if x > 0]
    tails: dict[str, Function] = {
        "ln_gamma_lower": lambda a, x: ln_gamma_tails(a, x)[0],
        "ln_gamma_upper": lambda a, x: ln_gamma_tails(a, x)[1],
    }
    for name, tail in tails.items():
        yield name, tail, points
        yield f"{name}_shape_slope", slope(tail, 0), points
        yield f"{name}_slope", slope(tail, 1), points
    pairs = [(1e-9, 2), (0.01, 0.01), (0.5, 0.5), (1, 1), (2, 3), (7.5, 0.9), (11, 40)]
    pairs += [(499, 800), (501, 800), (5e7, 0.5), (3, 1e15), (1e6, 600), (1e7, 1e7)]
    triples = [
        (a, b, round(float(mp.log((a + 1) / (b + 1))) + z / sqrt(min(a, b) + 1), 6))
        for a, b in pairs
        for z in (-900, -6, -0.05, 0.05, 2, 12)
    ]
    yield "ln_beta_cdf", ln_beta_cdf, triples
    for index, name in enumerate(("a_slope", "b_slope", "slope")):
        yield f"ln_beta_cdf_{name}", slope(ln_beta_cdf, index), triples


def normal_cases() -> Iterator[Case]:
    line = singles(-30, -8, -1, -1e-9, 0, 0.7, 3, 5.99, 6.01, 10, 37)
    far = singles(45, 1e4, 1e10)
    yield "normal_cdf", mp.ncdf, line
    yield "ln_normal_cdf", ln_normal_cdf, line + singles(-36.9, -37.1, -45, -1e10)
    yield "mills_ratio", mills_ratio, line + far
    yield "ln_mills_ratio", lambda x: mp.log(mills_ratio(x)), line + far + singles(-50)
    yield "normal_hazard_excess", lambda x: 1 / mills_ratio(x) - x, line + far
    chances = singles(5e-324, 1e-100, 1e-11, 2e-11, 0.074, 0.076, 0.4999999, 0.9, 1 - 1e-15)
    yield "normal_quantile", lambda p: normal_quantile_from_ln(mp.log(p)), chances
    logs = singles(-1e20, -1e4, -730, -728, -26, -3, -0.6931471, -0.1, -0.01, -1e-300)
    yield "normal_quantile_from_ln", normal_quantile_from_ln, logs
    yield "owens_t", owens_t, product((0, 0.3, 2, 9, 25), (1e-9, 0.5, 1, 1.01, 40))
    skews = product((-12, -1.5, -0.01, 0.002, 0.8, 9), (-30, -0.4, 0, 1.5, 200))
    yield "ln_skew_normal_cdf", ln_skew_normal_cdf, skews


def bessel_cases() -> Iterator[Case]:
    orders = (0, 1, 2.5, 20, 149, 151)
    points = list(product(orders, (1e-9, 0.8, 9, 24.9, 25.1, 230, 9000, 1e9)))
    yield "ln_bessel_i", lambda v, x: mp.log(mp.besseli(v, x)), points
    yield "ln_bessel_i_scaled", lambda v, x: mp.log(mp.besseli(v, x)) - x, points
    yield "bessel_i_ratio", lambda v, x: mp.besseli(v + 1, x) / mp.besseli(v, x), points
    yield "ln_bessel_k", lambda v, x: mp.log(mp.besselk(v, x)), points
    angles = list(product((-3.1, -1, -0.01, 0.3, 3), (1e-3, 2, 23, 26, 900)))
    yield "ln_von_mises_cdf", ln_von_mises_cdf, angles
    yield "ln_von_mises_cdf_concentration_slope", slope(ln_von_mises_cdf, 1), angles


def main() -> None:
    groups = (
        elementary_cases,
        gamma_cases,
        incomplete_cases,
        normal_cases,
        bessel_cases,
    )
    with Path(__file__).with_name("table.txt").open("w") as table:
        for name, function, points in (case for group in groups for case in group()):
            for point in points:
                value = float(function(*map(mp.mpf, point)))
                print(name, *(repr(float(x)) for x in point), repr(value), file=table)


if __name__ == "__main__":
    main()
