"""Compares drawmill with stanli on one Stan program and its data."""

import csv
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import stanli
from numpy.typing import NDArray

Vector = NDArray[np.float64]

TOLERANCE = 1e-8
# Two solvers that each keep a local error differ by more over a whole path, and programs
# ask for local errors as loose as 1e-3.
ODE_TOLERANCE = 1e-2
# Balances the error of the differences against rounding, both near 1e-12.
STEP = 1e-3
POINTS = 3
ATTEMPTS = 40
# A quantity that has one value under so many seeds is taken not to be random.
SEEDS = 12


class Failure(Exception):
    """A program did not load or run."""


@dataclass(frozen=True)
class Case:
    """A program, its data, and the binary to try on them."""

    drawmill: Path
    program: Path
    data: Path

    def run(self, command: str, *arguments: str) -> Any:
        """The JSON that a drawmill command prints. A failed verdict still has some."""
        line = [str(self.drawmill), command, str(self.program), "--data", str(self.data), "--json"]
        done = subprocess.run([*line, *arguments], capture_output=True, text=True, check=False)
        if done.returncode not in (0, 3):
            raise Failure((done.stderr or done.stdout).strip())
        return json.loads(done.stdout)


@dataclass(frozen=True)
class Agreement:
    """The largest differences from stanli, each relative to its scale."""

    gradient: float
    log_density: float
    quantities: float
    tolerance: float
    prepare_seconds: float
    by_differences: bool

    @property
    def passed(self) -> bool:
        """Whether all are within the tolerance. NaN is not."""
        errors = (self.gradient, self.log_density, self.quantities)
        return all(error <= self.tolerance for error in errors)

    def __str__(self) -> str:
        return (
            f"gradient {self.gradient:7.1e}  density {self.log_density:7.1e}  "
            f"quantities {self.quantities:7.1e}  prepare {1e3 * self.prepare_seconds:7.2f} ms"
        )


def nested(columns: dict[str, float]) -> dict[str, Any]:
    """Columns named like `m[2,1]`, with the first index fastest, as Stan JSON."""
    entries: dict[str, list[float]] = {}
    shapes: dict[str, list[int]] = {}
    for column, value in columns.items():
        name, *indices = re.split(r"[\[,]", column.rstrip("]"))
        entries.setdefault(name, []).append(value)
        shapes[name] = [int(index) for index in indices]
    return {
        name: np.reshape(values, shapes[name], order="F").tolist()
        for name, values in entries.items()
    }


def draw_at(model: stanli.Model, position: Vector, seed: int = 1) -> dict[str, float]:
    """All of stanli's columns at a position, from one transition too short to leave it."""
    fit = model.sample(
        chains=1, seed=seed, warmup=0, samples=1, inits=position, max_depth=1,
        adapt_engaged=False, step_size=1e-300, refresh=0,
    )  # fmt: skip
    return dict(zip(fit.names, map(float, fit.draws().ravel()), strict=True))


def parameters(model: stanli.Model, columns: dict[str, float]) -> dict[str, Any]:
    """The parameters among the columns of a draw."""
    return nested({name: columns[name] for name in model.constrained_names})


def unconstrain(model: stanli.Model, values: dict[str, Any]) -> Vector:
    """stanli's coordinates of the values. It wants the empty parameters named too."""
    values = dict(values)
    while True:
        try:
            return np.asarray(model.unconstrain(values))
        except ValueError as error:
            missing = re.search(r"(?:missing|no) .*?['`]?(\w+)['`]?$", str(error))
            if not missing or missing[1] in values:
                raise
            values[missing[1]] = []


def random_points(model: stanli.Model, seed: int) -> list[dict[str, Any]]:
    """Points of finite density, from Stan's own range of starts and then nearer its middle."""
    generator = np.random.default_rng(seed)
    points = []
    for attempt in range(ATTEMPTS):
        position = generator.uniform(-2, 2, model.n_unconstrained) * 0.9**attempt
        try:
            log_density, gradient = model.log_prob_grad(position)
        except RuntimeError:
            continue
        if np.isfinite(log_density) and np.isfinite(gradient).all():
            points.append(parameters(model, draw_at(model, position)))
        if len(points) == POINTS:
            return points
    raise Failure("stanli found too few points of finite density")


def posterior_points(model: stanli.Model, seed: int) -> list[dict[str, Any]]:
    """Draws of a short run. Far out, a solver's error decides whether an ODE has a density."""
    fit = model.sample(chains=1, seed=seed, warmup=100, samples=10 * POINTS, thin=10, refresh=0)
    rows = np.reshape(fit.draws(), (POINTS, -1))
    return [parameters(model, dict(zip(fit.names, map(float, row), strict=True))) for row in rows]


def differences(model: stanli.Model, position: Vector) -> Vector:
    """The gradient of stanli's log density by central differences of sixth order.

    It settles a disagreement, since a few of stanli's derivatives are approximations.
    """

    def rise(step: Vector) -> float:
        return float(
            model.log_prob_grad(position + step)[0] - model.log_prob_grad(position - step)[0]
        )

    steps = STEP * np.eye(position.size)
    return np.array([45 * rise(h) - 9 * rise(2 * h) + rise(3 * h) for h in steps]) / (60 * STEP)


def relative_error(found: Any, expected: Any, scale: Any) -> float:
    """The largest difference, relative to the largest of 1 and the finite entries of `scale`."""
    found, expected = np.asarray(found, dtype=float), np.asarray(expected, dtype=float)
    if found.shape != expected.shape:
        raise Failure(f"{found.size} values where stanli has {expected.size}")
    differ = (found != expected) & ~(np.isnan(found) & np.isnan(expected))
    size = np.max(np.abs(scale), initial=1.0, where=np.isfinite(scale))
    return float(np.max(np.abs(found[differ] - expected[differ]), initial=0.0) / size)


def first_draw(case: Case, start: Path, output: Path) -> tuple[dict[str, float], float]:
    """drawmill's first draw from a start, and the seconds that it took to prepare."""
    report = case.run(
        "sample", "--init", str(start), "--output", str(output), "--seed", "1", "--chains", "1",
        "--warmup", "0", "--draws", "1", "--sampler", "metropolis",
    )  # fmt: skip
    with next(output.glob("*.csv")).open() as file:
        names, values = csv.reader(line for line in file if not line.startswith("#"))
    columns = {
        re.sub(r"\.(.*)", lambda match: f"[{match[1].replace('.', ',')}]", name): float(value)
        for name, value in zip(names, values, strict=True)
        if not name.endswith("__")
    }
    return columns, report["seconds"]["prepare"]


def quantity_error(model: stanli.Model, ours: dict[str, float]) -> float:
    """The largest error in the transformed parameters and the generated quantities of a draw."""
    position = unconstrain(model, parameters(model, ours))
    draws = [draw_at(model, position, seed) for seed in range(1, SEEDS + 1)]
    if list(ours) != list(draws[0]):
        raise Failure("the columns of a draw are not stanli's")
    found, theirs = nested(ours), [nested(draw) for draw in draws]
    fixed = [
        name
        for name in found
        if all(np.array_equal(draw[name], theirs[0][name], equal_nan=True) for draw in theirs)
    ]
    errors = [relative_error(found[name], theirs[0][name], theirs[0][name]) for name in fixed]
    return float(np.max(errors, initial=0.0))


def compare(case: Case, seed: int) -> Agreement:
    """Compares gradients, differences of the log density, and the columns of one draw."""
    model = stanli.Model(stan_file=str(case.program), data=str(case.data))
    has_ode = re.search(r"\b(integrate_ode|ode_)\w*\s*\(", case.program.read_text())
    gradient_errors, ours, theirs, by_differences = [], [], [], False
    with tempfile.TemporaryDirectory() as folder:
        point = Path(folder, "point.json")
        for values in (posterior_points if has_ode else random_points)(model, seed):
            point.write_text(json.dumps(values))
            found = case.run("log-density", "--at", str(point))
            position = unconstrain(model, values)
            log_density, gradient = model.log_prob_grad(position)
            error = relative_error(found["gradient"], gradient, gradient)
            if error > TOLERANCE and not has_ode:
                by_differences = True
                error = relative_error(found["gradient"], differences(model, position), gradient)
            gradient_errors.append(error)
            ours.append(found["log_density"])
            theirs.append(log_density)
        draw, seconds = first_draw(case, point, Path(folder, "run"))
    return Agreement(
        gradient=float(np.max(gradient_errors)),
        log_density=relative_error(np.diff(np.array(ours, dtype=float)), np.diff(theirs), theirs),
        quantities=quantity_error(model, draw),
        tolerance=ODE_TOLERANCE if has_ode else TOLERANCE,
        prepare_seconds=seconds,
        by_differences=by_differences,
    )


def report(name: str, case: Case, seed: int) -> Agreement | None:
    """Compares a case and prints one line on it. None if it could not be compared."""
    try:
        agreement = compare(case, seed)
    except (Failure, RuntimeError, ValueError) as error:
        print(f"FAIL  {name}: {error}", flush=True)
        return None
    note = " (gradient by differences)" if agreement.by_differences else ""
    print(f"{'ok  ' if agreement.passed else 'FAIL'}  {agreement}  {name}{note}", flush=True)
    return agreement
