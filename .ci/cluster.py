"""Runs a drawmill that was built with MPI on real ranks of this host, over shared memory.

Usage: cluster.py DRAWMILL
"""

import json
import math
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = 50_000
COLUMNS = 8
GROUPS = 12
# Far beyond what any step takes, so that a hang fails.
TIMEOUT = 120

# A matrix, groups and the hierarchical map. `atan` is a special function, which a rank is sent by its
# address.
LARGE = """
data { int N; int K; int J; matrix[N, K] x; array[N] int group; array[N] int y; }
parameters { vector[K] beta; real mu; real<lower=0> tau; vector[J] effect; }
model {
  beta ~ normal(0, 1);
  mu ~ normal(0, 1);
  tau ~ exponential(1);
  effect ~ normal(mu, tau);
  y ~ bernoulli(0.5 + atan(x * beta + effect[group]) / pi());
}
"""
SMALL = "parameters { real x; } model { x ~ normal(0, 1); }"
SAMPLE = "sample large.stan --data large.json --chains 2 --warmup 60 --max-depth 4 --json"

MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca pml ob1 "
    "--mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo "
    "--mca mpi_yield_when_idle 1"
)


def write_inputs() -> None:
    generator = random.Random(1)
    x = [[round(generator.gauss(0, 0.2), 3) for _ in range(COLUMNS)] for _ in range(ROWS)]
    group = [1 + row * GROUPS // ROWS for row in range(ROWS)]
    means = [row[0] + 0.02 * math.cos(index) for row, index in zip(x, group, strict=True)]
    y = [int(generator.gauss(mean, 1) > 0) for mean in means]
    data = {"N": ROWS, "K": COLUMNS, "J": GROUPS, "x": x, "group": group, "y": y}
    Path("large.json").write_text(json.dumps(data))
    Path("large.stan").write_text(LARGE)
    Path("small.stan").write_text(SMALL)


def start(ranks: int, line: str) -> subprocess.Popen[str]:
    """One rank stands for no launcher at all."""
    launcher = [*MPIRUN.split(), "-n", str(ranks)] if ranks > 1 else []
    command = [*launcher, DRAWMILL, *line.split()]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True)


def finish(job: subprocess.Popen[str]) -> tuple[int, str, str]:
    try:
        output, errors = job.communicate(timeout=TIMEOUT)
    finally:
        job.terminate()
    return job.returncode, output, errors


def run(ranks: int, line: str, codes: tuple[int, ...] = (0, 3)) -> tuple[int, str, str]:
    code, output, errors = finish(start(ranks, line))
    assert code in codes, f"`{line}` on {ranks} ranks ended with {code}:\n{output}{errors}"
    return code, output, errors


def draws(folder: str) -> list[bytes]:
    """The rows of each chain's file. Its comments hold times."""
    files = sorted(Path(folder).glob("*.csv"))
    assert files, f"{folder} holds no draws"
    lines = (line for file in files for line in file.read_bytes().splitlines())
    return [line for line in lines if not line.startswith(b"#")]


def check_same_draws() -> None:
    line = f"{SAMPLE} --draws 40"
    code, output, errors = run(2, f"{line} --output two")
    assert "rank 0 did all the work" not in errors
    answer = json.loads(output)
    for ranks, options in [(1, ""), (4, "--threads 2")]:
        folder = f"ranks-{ranks}"
        other = run(ranks, f"{line} --seed {answer['seed']} --output {folder} {options}", (code,))
        assert json.loads(other[1])["variables"] == answer["variables"]
        assert draws(folder) == draws("two"), f"{ranks} and 2 ranks differ"


def check_small_model() -> None:
    """The note comes whatever the verdict, so its absence from other runs shows shared work."""
    for code, length in [(0, 1000), (3, 10)]:
        line = f"sample small.stan --seed 1 --draws {length} --json"
        run(1, f"{line} --output alone", (code,))
        _, output, errors = run(4, line, (code,))
        assert errors.count("rank 0 did all the work") == 1
        # A second rank that sampled would have printed an answer and claimed a folder of its own.
        assert json.loads(output)["draws"] == length and os.listdir("runs") == ["small-1"]
        assert draws("runs/small-1") == draws("alone")
        shutil.rmtree("runs")
        shutil.rmtree("alone")


def check_bad_input() -> None:
    _, _, errors = run(4, "sample large.stan --data absent.json", (2,))
    assert errors.count("absent.json") == 1
    _, _, errors = run(2, f"sample small.stan : -n 1 {DRAWMILL} sample large.stan", (2,))
    assert errors.count("rank 2 has other arguments") == 1


def process_of_rank(job: subprocess.Popen[str], rank: int) -> int:
    listing = subprocess.check_output(["ps", "-o", "pid=", "--ppid", str(job.pid)], text=True)
    wanted = f"OMPI_COMM_WORLD_RANK={rank}".encode()
    for child in listing.split():
        if wanted in Path(f"/proc/{child}/environ").read_bytes().split(b"\0"):
            return int(child)
    raise AssertionError(f"rank {rank} is not running")


def start_until_saved(line: str, folder: str) -> subprocess.Popen[str]:
    job = start(4, f"{line} --output {folder} --checkpoint-every 0.05")
    deadline = time.monotonic() + TIMEOUT
    while not Path(folder, "checkpoint.bin").exists():
        assert job.poll() is None and time.monotonic() < deadline, finish(job)
        time.sleep(0.01)
    return job


def check_resumed(folder: str, length: int) -> None:
    run(1, f"{SAMPLE} --seed 1 --draws {length} --output {folder}-unbroken")
    _, _, errors = run(2, f"resume {folder} --draws {length}")
    assert "rank 0 did all the work" not in errors
    assert draws(folder) == draws(f"{folder}-unbroken"), f"the {folder} run went another way"


def check_resuming() -> None:
    # The launcher passes a signal on only after a second, so the runs must be long on any machine.
    line = f"{SAMPLE} --seed 1 --draws 1000000"

    job = start_until_saved(line, "lost")
    os.kill(process_of_rank(job, 2), signal.SIGKILL)
    assert finish(job)[0] == 128 + signal.SIGKILL
    check_resumed("lost", json.loads(run(1, "summary lost --json")[1])["draws"] + 150)

    job = start_until_saved(line, "interrupted")
    job.send_signal(signal.SIGINT)
    code, output, _ = finish(job)
    answer = json.loads(output)
    assert code != 0 and answer["complete"] is False
    check_resumed("interrupted", answer["draws"] + 150)


if __name__ == "__main__":
    DRAWMILL = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_inputs()
        for check in [check_same_draws, check_small_model, check_bad_input, check_resuming]:
            check()
            print(f"{check.__name__}: ok", flush=True)
