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


def output_of(*command: str | Path) -> str:
    """Runs a command that must succeed."""
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def make_run(binary: Path, sampler: str, scratch: Path) -> Run:
    """Samples shapes.stan and exports the draws."""
    folder, zarr, table = (scratch / name for name in ("run", "run.zarr", "run.csv"))
    inputs = [HERE / "shapes.stan", "--data", HERE / "shapes.csv", "--output", folder]
    settings = f"--chains {CHAINS} --draws {DRAWS} --sampler {sampler} --seed 1 --json"
    command = [str(binary), "sample", *map(str, inputs), *settings.split()]
    sampled = subprocess.run(command, check=False, stdout=subprocess.PIPE, text=True)
    # Metropolis needs more draws for a verdict, but its files must open all the same.
    if sampled.returncode != 3 or sampler != "metropolis":
        sampled.check_returncode()
    output_of(binary, "export", folder, "--zarr", zarr)
    output_of(binary, "export", folder, "--table", table)
    rows = json.loads(sampled.stdout)["variables"]
    return Run(folder, zarr, table, {row["name"]: row for row in rows})


def assert_near(draws: ArrayLike, expected: ArrayLike) -> None:
    """Every draw has the expected shape, and each element its own value."""
    assert_equal(np.shape(draws), (CHAINS, DRAWS, *np.shape(expected)))
    assert_allclose(np.asarray(draws), np.broadcast_to(expected, np.shape(draws)), atol=NOISE)


def check_variables(run: Run, variables: dict[str, Any]) -> None:
    """Checks arrays of shape (chain, draw, ...) against the model and the summary."""
    assert_near(variables["m"], MATRIX)
    assert_near(variables["cube"], CUBE)
    assert_near(variables["level"], [1, 2, 3])
    assert_near(variables["y_rep"], Y)
    assert_near(variables["extreme"], [np.inf, -np.inf, np.nan])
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
        name: draws.reshape(CHAINS, DRAWS, *draws.shape[1:])
        for name, draws in fit.stan_variables().items()
    }


def check_cmdstanpy(run: Run) -> None:
    """cmdstanpy finds the chains, the sampler's columns and every variable."""
    fit = open_in_cmdstanpy(run)
    assert_equal((fit.chains, fit.num_draws_sampling), (CHAINS, DRAWS))
    assert_equal(list(fit.method_variables()), list(STATISTICS.values()))
    check_variables(run, by_chain(fit))


def check_arviz(run: Run) -> None:
    """ArviZ finds every group in the Zarr store, with the same bits as the CSV files."""
    tree, fit = arviz.from_zarr(run.zarr), open_in_cmdstanpy(run)
    groups = ("posterior", "posterior_predictive", "log_likelihood")
    variables = {name: array.values for g in groups for name, array in tree[g].data_vars.items()}
    check_variables(run, variables)
    assert_equal(variables, by_chain(fit))
    for name, column in STATISTICS.items():
        assert_array_equal(tree["sample_stats"][name], fit.method_variables()[column].T)

    posterior, data = tree["posterior"], tree["observed_data"]
    assert_equal(posterior["m"].dims, ("chain", "draw", "m_dim_0", "m_dim_1"))
    assert_equal(list(posterior["level_dim_0"].values), CITIES)
    assert_equal(posterior["cube"].dtype, np.int64)
    assert_equal(tree["sample_stats"]["diverging"].dtype, np.bool_)
    assert_equal(list(tree["log_likelihood"].data_vars), ["log_lik"])
    assert_equal(list(tree["posterior_predictive"].data_vars), ["y_rep"])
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
        assert_equal((int(row["chains"]), int(row["draws"])), (CHAINS, DRAWS))
        for statistic in ("mean", "sd", "ess_bulk", "ess_tail", "rhat"):
            printed = run.summary[row["variable"]][statistic]
            assert_allclose(float(row[statistic]), printed, rtol=1e-8, err_msg=statistic)


def main() -> None:
    """Runs every check on a Hamiltonian run and on a Metropolis run."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the drawmill command to check")
    binary = parser.parse_args().binary.resolve()
    for sampler in ("auto", "metropolis"):
        with tempfile.TemporaryDirectory() as scratch:
            run = make_run(binary, sampler, Path(scratch))
            for check in (check_cmdstanpy, check_arviz, check_r):
                check(run)
                print(f"ok  {check.__name__} ({sampler})")


if __name__ == "__main__":
    main()
