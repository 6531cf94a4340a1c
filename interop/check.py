"""Opens drawmill's real output in cmdstanpy, ArviZ and R's posterior.

Usage: python interop/check.py PATH/TO/drawmill

Needs Python 3.12 with the packages in requirements.txt, and an Rscript with the
posterior package, beside that Python or on the PATH.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import arviz
import cmdstanpy
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from numpy.typing import ArrayLike

HERE = Path(__file__).parent
# No two of these and the model's sizes agree, so swapped axes change a shape.
CHAINS, DRAWS = 5, 600
MATRIX = np.add.outer([10, 20], [1, 2, 3])
CUBE = np.add.outer(10 * MATRIX, [1, 2, 3, 4])
CITIES = ["Lund", "Oslo", "Åre"]
Y = [2, 1, 3, 1]
# Ten of the model's standard deviations, and a tenth of the gap between elements.
NOISE = 0.1
STATISTICS = {
    "lp": "lp__",
    "acceptance_rate": "accept_stat__",
    "step_size": "stepsize__",
    "tree_depth": "treedepth__",
    "n_steps": "n_leapfrog__",
    "diverging": "divergent__",
    "energy": "energy__",
}


@dataclass(frozen=True)
class Run:
    """A saved run of shapes.stan, its exports, and the summary that drawmill printed."""

    folder: Path
    zarr: Path
    table: Path
    summary: dict[str, dict[str, Any]]
    draws: int


def output_of(*command: str | Path) -> str:
    """Runs a command that must succeed."""
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def sample(binary: Path, options: str, folder: Path) -> subprocess.Popen[str]:
    """Starts to sample shapes.stan."""
    inputs = [HERE / "shapes.stan", "--data", HERE / "shapes.csv", "--output", folder]
    settings = f"--chains {CHAINS} --seed 1 --json {options}"
    command = [str(binary), "sample", *map(str, inputs), *settings.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def answer_of(process: subprocess.Popen[str], *codes: int) -> Any:
    """The JSON of a command that must exit with one of the codes."""
    output, _ = process.communicate()
    if process.returncode not in codes:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return json.loads(output)


def hamiltonian(binary: Path, folder: Path) -> Any:
    """A run with the default sampler."""
    return answer_of(sample(binary, f"--draws {DRAWS}", folder), 0)


def metropolis(binary: Path, folder: Path) -> Any:
    """It needs more draws for a verdict, but its files must open all the same."""
    return answer_of(sample(binary, f"--draws {DRAWS} --sampler metropolis", folder), 0, 3)


def interrupted(binary: Path, folder: Path) -> Any:
    """A run that gets SIGTERM after some checkpoints."""
    process = sample(binary, "--draws 10000000 --checkpoint-every 0.001", folder)
    manifest = folder / "run.json"
    while process.poll() is None and not (
        manifest.exists() and json.loads(manifest.read_bytes())["draws"] >= DRAWS
    ):
        time.sleep(0.001)
    process.terminate()
    return answer_of(process, 130)


def extended(binary: Path, folder: Path) -> Any:
    """A short run that is made longer."""
    answer_of(sample(binary, "--draws 9", folder), 3)
    return json.loads(output_of(binary, "resume", folder, "--draws", str(DRAWS), "--json"))


def make_run(binary: Path, fill: Callable[[Path, Path], Any], scratch: Path) -> Run:
    """Fills a run folder and exports the draws."""
    folder, zarr, table = (scratch / name for name in ("run", "run.zarr", "run.csv"))
    answer = fill(binary, folder)
    output_of(binary, "export", folder, "--zarr", zarr)
    output_of(binary, "export", folder, "--table", table)
    rows = {row["name"]: row for row in answer["variables"]}
    return Run(folder, zarr, table, rows, answer["draws"])


def assert_near(run: Run, draws: ArrayLike, expected: ArrayLike) -> None:
    """Every draw has the expected shape, and each element its own value."""
    assert_equal(np.shape(draws), (CHAINS, run.draws, *np.shape(expected)))
    assert_allclose(np.asarray(draws), np.broadcast_to(expected, np.shape(draws)), atol=NOISE)


def check_variables(run: Run, variables: dict[str, Any]) -> None:
    """Checks arrays of shape (chain, draw, ...) against the model and the summary."""
    assert_near(run, variables["m"], MATRIX)
    assert_near(run, variables["cube"], CUBE)
    assert_near(run, variables["level"], [1, 2, 3])
    assert_near(run, variables["y_rep"], Y)
    assert_near(run, variables["extreme"], [np.inf, -np.inf, np.nan])
    for i, j in np.ndindex(MATRIX.shape):
        printed = run.summary[f"m[{i + 1},{j + 1}]"]["mean"]
        assert_allclose(np.mean(variables["m"][:, :, i, j]), printed, rtol=1e-13)


def open_in_cmdstanpy(run: Run) -> cmdstanpy.CmdStanMCMC:
    """Opens the run folder as if CmdStan had written it."""
    fit = cmdstanpy.from_output_files(run.folder)
    if not isinstance(fit, cmdstanpy.CmdStanMCMC):
        raise TypeError(f"cmdstanpy took the run for a {type(fit).__name__}")
    return fit


def by_chain(fit: cmdstanpy.CmdStanMCMC) -> dict[str, Any]:
    """cmdstanpy puts the chains end to end."""
    return {
        name: draws.reshape(CHAINS, -1, *draws.shape[1:])
        for name, draws in fit.stan_variables().items()
    }


def check_cmdstanpy(run: Run) -> None:
    """cmdstanpy finds the chains, the sampler's columns and every variable."""
    fit = open_in_cmdstanpy(run)
    assert_equal((fit.chains, fit.num_draws_sampling), (CHAINS, run.draws))
    assert_equal(list(fit.method_variables()), list(STATISTICS.values()))
    check_variables(run, by_chain(fit))


def check_arviz(run: Run) -> None:
    """ArviZ finds every group in the Zarr store, with the same bits as the CSV files."""
    tree, fit = arviz.from_zarr(run.zarr), open_in_cmdstanpy(run)
    groups = ("posterior", "posterior_predictive", "log_likelihood")
    variables = {name: array.values for g in groups for name, array in tree[g].data_vars.items()}
    check_variables(run, variables)
    # The export adds replicates of the outcome, which the CSV files do not hold.
    assert_near(run, variables.pop("y"), Y)
    assert_equal(variables, by_chain(fit))
    for name, column in STATISTICS.items():
        assert_array_equal(tree["sample_stats"][name], fit.method_variables()[column].T)

    posterior, data = tree["posterior"], tree["observed_data"]
    assert_equal(posterior["m"].dims, ("chain", "draw", "m_dim_0", "m_dim_1"))
    assert_equal(list(posterior["level_dim_0"].values), CITIES)
    assert_equal(posterior["cube"].dtype, np.int64)
    assert_equal(tree["sample_stats"]["diverging"].dtype, np.bool_)
    assert_equal(list(tree["log_likelihood"].data_vars), ["log_lik"])
    assert_equal(sorted(tree["posterior_predictive"].data_vars), ["y", "y_rep"])
    assert_array_equal(data["X"], np.add.outer([10, 20, 30, 40], [1, 2]))
    assert_equal((data["J"].item(), list(data["city"].values)), (3, Y))
    ess = arviz.ess(tree, var_names="m")["m"].sel(m_dim_0=2, m_dim_1=1)
    assert_allclose(ess.item(), run.summary["m[2,1]"]["ess_bulk"], rtol=0.02)


def check_r(run: Run) -> None:
    """R's posterior finds the chains in the table, and agrees with the summary."""
    places = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    rscript = shutil.which("Rscript", path=places)
    if rscript is None:
        sys.exit("Rscript is neither beside this Python nor on the PATH")
    rows = list(csv.DictReader(output_of(rscript, HERE / "posterior.R", run.table).splitlines()))
    assert_equal(len(rows), MATRIX.size)
    for row in rows:
        assert_equal((int(row["chains"]), int(row["draws"])), (CHAINS, run.draws))
        for statistic in ("mean", "sd", "ess_bulk", "ess_tail", "rhat"):
            printed = run.summary[row["variable"]][statistic]
            assert_allclose(float(row[statistic]), printed, rtol=1e-8, err_msg=statistic)


def main() -> None:
    """Runs every check on each kind of run."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the drawmill command to check")
    binary = parser.parse_args().binary.resolve()
    for fill in (hamiltonian, metropolis, interrupted, extended):
        with tempfile.TemporaryDirectory() as scratch:
            run = make_run(binary, fill, Path(scratch))
            for check in (check_cmdstanpy, check_arviz, check_r):
                check(run)
                print(f"ok  {check.__name__} ({fill.__name__})")


if __name__ == "__main__":
    main()
