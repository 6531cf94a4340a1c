"""Times drawmill beside CmdStan and NumPyro on three of the examples, each on its defaults."""

import argparse
import csv
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmdstanpy
import jax
import numpy as np
import numpyro
from numpyro import distributions as dist

EXAMPLES = Path(__file__).parent.parent / "examples"
CHAINS, THREADS = 4, 2

Data = dict[str, Any]


def proportion(data: Data) -> None:
    theta = numpyro.sample("theta", dist.Beta(data["a"], data["b"]))
    numpyro.sample("successes", dist.Binomial(data["trials"], theta), obs=data["successes"])


def wages(data: Data) -> None:
    flat = dist.ImproperUniform(dist.constraints.real, (), ())
    b0, b1, log_sigma = (numpyro.sample(name, flat) for name in ("b0", "b1", "log_sigma"))
    mean = b0 + b1 * np.array(data["educ"])
    numpyro.sample("wage", dist.Normal(mean, jax.numpy.exp(log_sigma)), obs=np.array(data["wage"]))


def eight_schools(data: Data) -> None:
    mu = numpyro.sample("mu", dist.Normal(0, 5))
    tau = numpyro.sample("tau", dist.HalfCauchy(5))
    offsets = numpyro.sample("_offsets", dist.Normal(0, 1).expand([data["J"]]))
    effect = numpyro.deterministic("effect", mu + tau * offsets)
    errors, estimates = np.array(data["standard_error"]), np.array(data["estimate"])
    numpyro.sample("estimate", dist.Normal(effect, errors), obs=estimates)


MODELS = [
    (proportion, "placenta_previa.json"),
    (wages, "wages.csv"),
    (eight_schools, "eight_schools.csv"),
]


@dataclass
class Run:
    """The files of one run's chains, and the seconds of its warm-up and sampling."""

    chains: list[Path]
    seconds: float


def ask(drawmill: Path, *arguments: object) -> Any:
    """The JSON answer of a command. A failed verdict still has one."""
    command = [str(part) for part in (drawmill, *arguments, "--json")]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def time_drawmill(drawmill: Path, program: Path, data: Path, output: Path, seed: int) -> Run:
    options = ["--data", data, "--output", output, "--seed", seed, "--threads", THREADS]
    seconds = ask(drawmill, "sample", program, *options)["seconds"]
    return Run(sorted(output.glob("*.csv")), seconds["warmup"] + seconds["sampling"])


def time_cmdstan(model: cmdstanpy.CmdStanModel, data: Data, output: Path, seed: int) -> Run:
    model.sample(
        data,
        chains=CHAINS,
        parallel_chains=THREADS,
        seed=seed,
        output_dir=output,
        show_progress=False,
    )
    chains = sorted(output.glob("*.csv"))
    totals = re.findall(r"(\S+) seconds \(Total\)", "".join(map(Path.read_text, chains)))
    return Run(chains, sum(map(float, totals)) / THREADS)


def time_numpyro(sampler: Callable[[Any], Data], output: Path, seed: int) -> Run:
    keys = jax.random.split(jax.random.PRNGKey(seed), CHAINS)
    began = time.perf_counter()
    draws = [jax.block_until_ready(sampler(key)) for key in keys]
    seconds = (time.perf_counter() - began) / THREADS
    output.mkdir()
    chains = [output / f"chain_{index}.csv" for index in range(CHAINS)]
    for path, chain in zip(chains, draws, strict=True):
        columns = {
            ".".join([name, *(str(at + 1) for at in place)]): values[(slice(None), *place)].tolist()
            for name, values in chain.items()
            if not name.startswith("_")
            for place in np.ndindex(values.shape[1:])
        }
        # This column marks a file as Stan's, and is not scored.
        rows = [(0, *row) for row in zip(*columns.values(), strict=True)]
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("lp__", *columns), *rows])
    return Run(chains, seconds)


def compile_numpyro(model: Callable[[Data], None], data: Data) -> Callable[[Any], Data]:
    """A whole chain as one compiled function, so that no later run pays for compiling."""

    def chain(key: Any) -> Data:
        kernel = numpyro.infer.NUTS(model)
        run = numpyro.infer.MCMC(kernel, num_warmup=1000, num_samples=1000, progress_bar=False)
        run.run(key, data)
        return run.get_samples()

    return jax.jit(chain).lower(jax.random.PRNGKey(0)).compile()


def speed(drawmill: Path, runs: list[Run]) -> str:
    """The median of the least bulk or tail ESS a second, by drawmill's estimator."""

    def score(run: Run) -> float:
        rows = ask(drawmill, "summary", *run.chains)["variables"]
        return min(min(row["ess_bulk"], row["ess_tail"]) for row in rows) / run.seconds

    return f"{float(f'{statistics.median(map(score, runs)):.3g}'):,.0f}"


def compare(drawmill: Path, model: Callable[[Data], None], table: str, folder: Path) -> list[str]:
    program, seeds = EXAMPLES / f"{model.__name__}.stan", range(1, 6)
    ours = [time_drawmill(drawmill, program, EXAMPLES / table, folder / f"d{s}", s) for s in seeds]
    data = json.loads((folder / "d1" / "data.json").read_text())
    began = time.perf_counter()
    compiled = cmdstanpy.CmdStanModel(stan_file=folder / "d1" / "model.stan")
    middle = time.perf_counter()
    sampler = compile_numpyro(model, data)
    ended = time.perf_counter()
    stan = [time_cmdstan(compiled, data, folder / f"c{seed}", seed) for seed in seeds]
    pyro = [time_numpyro(sampler, folder / f"n{seed}", seed) for seed in seeds]
    waits = [f"{middle - began:.1f} s", f"{ended - middle:.1f} s"]
    return [model.__name__, *(speed(drawmill, runs) for runs in (ours, stan, pyro)), *waits]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drawmill", type=Path, help="the drawmill binary")
    drawmill = parser.parse_args().drawmill.resolve()
    numpyro.enable_x64()
    cmdstanpy.utils.get_logger().disabled = True
    version = ".".join(map(str, cmdstanpy.cmdstan_version() or ()))
    print(f"CmdStan {version}, NumPyro {numpyro.__version__}\n")
    print("| Example | drawmill | CmdStan | NumPyro | CmdStan compiles in | NumPyro |")
    print("|---|--:|--:|--:|--:|--:|")
    for model, table in MODELS:
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {' | '.join(compare(drawmill, model, table, Path(folder)))} |")


if __name__ == "__main__":
    main()
