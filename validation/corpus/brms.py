"""Checks drawmill against stanli on programs that the installed brms generates."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from comparison import Case, report


def main() -> int:
    """Generates the programs, and compares each."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drawmill", type=Path, help="the drawmill binary")
    parser.add_argument("--rscript", default="Rscript", help="an Rscript with brms and jsonlite")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_suffix(".R")
        subprocess.run([arguments.rscript, script, folder, str(arguments.seed)], check=True)
        cases = [
            Case(arguments.drawmill.resolve(), program, program.with_suffix(".json"))
            for program in sorted(Path(folder).glob("*.stan"))
        ]
        results = [report(case.program.stem, case, arguments.seed) for case in cases]
    passed = sum(result.passed for result in results if result)
    print(f"{passed} of {len(results)} programs agree with stanli")
    return 0 if 0 < passed == len(results) else 1


if __name__ == "__main__":
    sys.exit(main())
