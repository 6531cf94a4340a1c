"""Checks drawmill on the posteriors of a checkout of stan-dev/posteriordb."""

import argparse
import json
import re
import statistics
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from comparison import Case, Failure, report

# In some 600 comparisons, chance alone passes this many standard errors once in 250 runs.
MAX_STANDARD_ERRORS = 4.5


def unzipped(path: Path) -> bytes:
    """The one file in an archive."""
    with zipfile.ZipFile(path) as archive:
        return archive.read(path.stem)


def cases(database: Path, drawmill: Path, only: str) -> Iterator[tuple[str, Case, Any]]:
    """Each posterior that has data and a Stan program: its name, its case and its entry in the database."""
    for path in sorted(database.glob("posteriors/*.json")):
        if not re.search(only, path.stem):
            continue
        entry = json.loads(path.read_text())
        archive = database / "data/data" / f"{entry['data_name']}.json.zip"
        program = database / "models/stan" / f"{entry['model_name']}.stan"
        if not (archive.exists() and program.exists()):
            print(f"skip  {path.stem}: the checkout lacks its data or its Stan program")
            continue
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data.json")
            data.write_bytes(unzipped(archive))
            yield path.stem, Case(drawmill, program, data), entry


def check_densities(database: Path, drawmill: Path, only: str, seed: int) -> bool:
    """Compares every posterior with stanli."""
    results = [report(name, case, seed) for name, case, _ in cases(database, drawmill, only)]
    compared = [result for result in results if result]
    passed = sum(result.passed for result in compared)
    print(f"{passed} of {len(results)} posteriors agree with stanli")
    if compared:
        times = [1e3 * result.prepare_seconds for result in compared]
        print(f"preparing: median {statistics.median(times):.2f} ms, longest {max(times):.0f} ms")
    return 0 < passed == len(results)


def standard_errors(summary: Any, chains: list[dict[str, list[float]]]) -> dict[str, float]:
    """How far each mean and sd lies from the reference's, whose draws are thinned to independence."""
    ours = {variable["name"]: variable for variable in summary["variables"]}
    distances = {}
    for name in chains[0]:
        draws = np.concatenate([chain[name] for chain in chains])
        squares, root = (draws - draws.mean()) ** 2, np.sqrt(draws.size)
        reference = {
            "mean": (draws.mean(), draws.std() / root),
            "sd": (draws.std(ddof=1), squares.std() / root / (2 * draws.std())),
        }
        for moment, (value, error) in reference.items():
            found, own_error = np.array([ours[name][moment], ours[name][f"mcse_{moment}"]], float)
            distances[f"{moment} of {name}"] = abs(found - value) / np.hypot(error, own_error)
    return distances


def check_draws(database: Path, drawmill: Path, only: str, seed: int) -> bool:
    """Samples every posterior that has reference draws, with default settings."""
    outcomes, comparisons = [], 0
    for name, case, entry in cases(database, drawmill, only):
        reference = f"{entry['reference_posterior_name']}.json.zip"
        archive = database / "reference_posteriors/draws/draws" / reference
        if not archive.exists():
            continue
        try:
            output = str(case.data.with_name("run"))
            summary = case.run("sample", "--seed", str(seed), "--output", output)
        except Failure as error:
            print(f"FAIL  {name}: {error}", flush=True)
            outcomes.append(False)
            continue
        distances = standard_errors(summary, json.loads(unzipped(archive)))
        worst = max(distances, key=lambda key: np.nan_to_num(distances[key], nan=np.inf))
        outcomes.append(bool(distances[worst] <= MAX_STANDARD_ERRORS))
        comparisons += len(distances)
        print(
            f"{'ok  ' if outcomes[-1] else 'FAIL'}  {distances[worst]:4.1f} standard errors  "
            f"verdict {summary['verdict']}  {name} ({worst})",
            flush=True,
        )
    print(f"{sum(outcomes)} of {len(outcomes)} posteriors agree, in {comparisons} comparisons")
    return all(outcomes)


def main() -> int:
    """Runs the checks that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drawmill", type=Path, help="the drawmill binary")
    parser.add_argument("checkout", type=Path, help="a checkout of posteriordb")
    parser.add_argument("--check", choices=["densities", "draws"], help="default: both")
    parser.add_argument("--only", default="", help="a pattern for the posteriors' names")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    database = arguments.checkout / "posterior_database"
    if not database.is_dir():
        parser.error(f"{arguments.checkout} has no folder posterior_database")
    outcomes = [
        check(database, arguments.drawmill.resolve(), arguments.only, arguments.seed)
        for name, check in [("densities", check_densities), ("draws", check_draws)]
        if arguments.check in (None, name)
    ]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
