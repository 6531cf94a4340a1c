"""Plants 27 faults in the engine, one at a time, and shows which check catches each."""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The copy has a build folder of its own, so that no faulty code reaches the real one.
SCRATCH = ROOT / "target" / "planted-faults"
# Each round rebuilds one of these, which takes longer than its test runs.
OPT_LEVELS = {"drawmill-model": 0, "drawmill-diagnostics": 0, "drawmill-samplers": 1}


@dataclass(frozen=True)
class Wrapped:
    """A fault that a test in src/planted_faults plants, and that test passes if it is caught."""

    number: int
    name: str
    layer: int
    test: str


@dataclass(frozen=True)
class Test:
    """A test of one of the engine's crates, and words that it prints when it fails as it should."""

    crate: str
    target: str
    name: str
    symptom: str


@dataclass(frozen=True)
class Patched:
    """A fault that is one replacement in a source file of the crate whose test must then fail."""

    number: int
    name: str
    layer: int
    test: Test
    file: str
    right: str
    wrong: str

    @property
    def path(self) -> Path:
        """The file, from the root of the tree."""
        return Path("crates", self.test.crate, "src", self.file)


# fmt: off
WRAPPED = [
    Wrapped(1, "Log Jacobian omitted", 1, "a_jacobian_that_is_missing_or_half_there_is_caught"),
    Wrapped(2, "ln(1 - x) left out", 1, "a_jacobian_that_is_missing_or_half_there_is_caught"),
    Wrapped(3, "Rejected moves not recorded", 1, "unrecorded_rejections_are_caught"),
    Wrapped(4, "Hastings term omitted", 1, "an_omitted_hastings_term_is_caught"),
    Wrapped(5, "Stale density after a move", 1, "a_stale_density_is_caught"),
    Wrapped(6, "HMC always accepts", 1, "hamiltonian_steps_that_are_always_accepted_are_caught"),
    Wrapped(8, "Momentum factor transposed", 1, "momentum_from_the_transposed_factor_is_caught"),
    Wrapped(16, "Warm-up draws kept", 2, "kept_warm_up_draws_are_caught"),
    Wrapped(17, "Chains share a stream", 2, "chains_that_share_a_stream_are_caught"),
    Wrapped(18, "Last data row dropped", 1, "a_dropped_data_row_is_caught"),
    Wrapped(19, "Variance taken for sd", 2, "a_variance_reported_as_an_sd_is_caught"),
    Wrapped(21, "Constant dropped, in a model", 2, "a_dropped_constant_is_caught_by_the_evidence"),
    Wrapped(22, "Gradient wrong, density right", 2, "a_wrong_gradient_is_caught_by_its_cost"),
    Wrapped(23, "Kernel never moves", 1, "a_kernel_that_returns_its_input_is_caught_and_reported"),
    Wrapped(24, "MCSE from N, not ESS", 2, "an_error_that_ignores_autocorrelation_is_caught"),
    Wrapped(26, "Variance 4% too large", 1, "the_advertised_error_in_a_variance_is_caught"),
    Wrapped(27, "Joint map's Jacobian cut short", 1,
            "a_joint_map_with_a_part_of_its_jacobian_missing_is_caught"),
]

ENERGY_ORDER = Test(
    "samplers", "--lib", "kernel::exactness::halving_the_step_quarters_the_energy_error",
    "kernel/exactness.rs",
)
BALANCE = Test(
    "samplers", "--lib",
    "kernel::exactness::nuts_is_in_exact_balance_on_orbits_where_every_stop_rule_fires",
    "\norbit ",
)
NAN_ENERGY = Test(
    "samplers", "--test=samplers", "kernels::a_nan_gradient_where_there_is_mass_is_a_divergence",
    "assertion failed",
)
FROZEN_STEP = Test(
    "samplers", "--test=samplers", "warmup::every_kept_draw_is_made_with_the_tuned_step",
    "left == right",
)
FROZEN_METRIC = Test(
    "samplers", "--test=samplers",
    "warmup::kept_draws_are_those_of_a_frozen_chain_with_the_tuned_metric", "is not frozen",
)
DRIFT = Test(
    "diagnostics", "--test=diagnostics", "verdict::a_drift_that_all_chains_share_fails",
    "HighRhat",
)
EXTREMES = Test(
    "model", "--test=graph",
    "univariate::extremes::extreme_inputs_keep_their_digits_as_data_and_as_parameters",
    ", not ",
)
DENSITIES = Test(
    "model", "--test=graph",
    "univariate::densities_tails_and_slopes_match_mpmath_in_relative_terms",
    ", not ",
)

# The model crate comes last, since the samplers are built on it.
PATCHED = [
    Patched(
        7, "Last half kick missing", 0, ENERGY_ORDER, "kernel/integrator.rs",
        "momentum[i] += half * (gradient[i] + spring * position[i]);",
        "",
    ),
    Patched(
        9, "Wrong subtree end in a U-turn check", 0, BALANCE, "kernel/span.rs",
        "turns(&self.sum, &self.first, &newer.first)",
        "turns(&self.sum, &self.first, &newer.last)",
    ),
    Patched(
        10, "Subtree U-turn checks skipped", 0, BALANCE, "kernel/nuts.rs",
        "return Err(Stop::SubtreeTurned(turn));",
        "let _ = turn;",
    ),
    Patched(
        11, "Draw from a rejected subtree", 0, BALANCE, "kernel/nuts.rs",
        "Err(stop) => break stop,",
        """Err(stop) => {
            if matches!(stop, Stop::SubtreeTurned(_)) && choices.coin(0.5) {
                swap(point, &mut self.candidate);
            }
            break stop;
        }""",
    ),
    Patched(
        12, "Biased selection inside subtrees", 0, BALANCE, "kernel/nuts.rs",
        "choices.coin(weight / total)",
        "choices.coin(weight / (total - weight))",
    ),
    Patched(
        13, "Only one of the two join checks", 0, BALANCE, "kernel/span.rs",
        "turns(&newer.sum, &newer.last, &self.last)",
        "false",
    ),
    Patched(
        14, "NaN energy accepted", 4, NAN_ENERGY, "kernel/integrator.rs",
        "if !to.energy.is_finite() {",
        "if to.energy.is_infinite() {",
    ),
    Patched(
        15, "Step adapts during kept draws", 0, FROZEN_STEP, "run/mod.rs",
        "keep(chain, &tuning.metric, transition);",
        """keep(chain, &tuning.metric, transition);
        let step_size = transition.step_size * libm::exp(0.01 * (transition.accept_stat - 0.8));
        *kernel = Tuning { step_size, ..tuning.clone() }.kernel(max_depth)?;""",
    ),
    Patched(
        15, "Metric adapts during kept draws", 0, FROZEN_METRIC, "run/mod.rs",
        "let transition = kernel.step(&mut density, &mut chain.point, &mut chain.rng);",
        """let kept = &chain.pending.positions;
        let spread = kept.iter().map(|x| x * x).sum::<f64>() / (kept.len() + 1) as f64;
        let size = tuning.metric.dimension();
        let metric = &Metric::diagonal(&vec![1.0 + 0.01 * spread; size])?;
        let workspace = &mut crate::whitened::Workspace::new(size);
        let mut scaled = crate::whitened::Whitened { density: &mut density, metric, workspace };
        metric.whiten(&mut chain.point.position);
        let mut point = Point::new(&mut scaled, &chain.point.position, true)?;
        let transition = kernel.step(&mut scaled, &mut point, &mut chain.rng);
        metric.restore(&point.position, &mut chain.point.position);
        chain.point.evaluate(&mut density, true)?;""",
    ),
    Patched(
        25, "R-hat not split", 4, DRIFT, "draws.rs",
        "Halves::new(series, self.half_length)",
        "Halves::new(series, 2 * self.half_length)",
    ),
    Patched(
        20, "Truncation normaliser dropped", 0, EXTREMES, "distributions/univariate/truncated.rs",
        "self.whole.log_density(&x) - mass,",
        "self.whole.log_density(&x),",
    ),
    Patched(
        21, "Constant dropped, in a density", 0, DENSITIES, "distributions/univariate/real.rs",
        "standardized(x, location, scale).square() - (scale.ln() + LN_SQRT_2PI)",
        "standardized(x, location, scale).square() - scale.ln()",
    ),
]
# fmt: on


def cargo_test(tree: Path, options: list[str], selection: list[str]) -> str:
    """Builds tests and returns what the selected ones print. Stops if they do not compile."""
    command = ["cargo", "test", "--locked", *options]
    build = subprocess.run([*command, "--no-run"], cwd=tree, capture_output=True, text=True)
    if build.returncode != 0:
        sys.exit(f"{build.stderr}\nerror: the tests in {tree} do not compile")
    command += ["--", "--color=never", *selection]
    return subprocess.run(command, cwd=tree, capture_output=True, text=True).stdout


def passed(name: str, output: str) -> bool:
    """Whether a test passed. Stops if it did not run, as when it has been renamed."""
    result = re.search(rf"^test {name} \.\.\. (ok|FAILED)$", output, re.MULTILINE)
    if not result:
        sys.exit(f"{output}\nerror: the test {name} did not run to its end")
    return result[1] == "ok"


def run_in_scratch(test: Test) -> str:
    """What one test prints in the copy of the tree."""
    options = [f"--package=drawmill-{test.crate}", test.target, "--target-dir=target"]
    for package, level in OPT_LEVELS.items():
        options += ["--config", f"profile.dev.package.{package}.opt-level={level}"]
    return cargo_test(SCRATCH, options, ["--exact", test.name])


def copy_tree() -> None:
    """Brings the copy up to date. Files that are the same keep their dates, and their builds."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    copies = {SCRATCH / name: ROOT / name for name in names if (ROOT / name).is_file()}
    for stale in set(SCRATCH.glob("crates/**/*.rs")) - copies.keys():
        stale.unlink()
    for copy, source in copies.items():
        content = source.read_bytes()
        if not copy.exists() or copy.read_bytes() != content:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)


def require_applicable(fault: Patched) -> None:
    """Stops unless the code that the patch replaces is there exactly once."""
    path = ROOT / fault.path
    count = path.read_text("utf-8").count(fault.right) if path.exists() else 0
    if count != 1:
        sys.exit(
            f"error: the patch of fault {fault.number} no longer applies: {fault.path} holds\n"
            f"    {fault.right}\n{count} times, not once. Update it in {Path(__file__).name}."
        )


def is_caught(fault: Patched) -> bool:
    """Whether the patch makes the fault's test fail. Stops if it fails in some other way."""
    path = SCRATCH / fault.path
    source = path.read_text("utf-8")
    try:
        path.write_text(source.replace(fault.right, fault.wrong), "utf-8")
        output = run_in_scratch(fault.test)
    finally:
        path.write_text(source, "utf-8")
    if passed(fault.test.name, output):
        return False
    if fault.test.symptom not in output:
        sys.exit(f"{output}\nerror: fault {fault.number} broke its test before the comparison")
    return True


def report(fault: Wrapped | Patched, test: str, caught: bool) -> bool:
    """Prints one line of the table, and hands `caught` back."""
    outcome = "caught" if caught else "MISSED"
    print(f"{fault.number:2}  {fault.name:36}{outcome}  layer {fault.layer}  {test}", flush=True)
    return caught


def plant_wrapped(faults: list[Wrapped]) -> set[int]:
    """The faults that are missed. This shares its build with a plain `cargo test`."""
    listing = cargo_test(ROOT, ["--lib"], ["--list"]) if faults else ""
    tests = re.findall(r"^(planted_faults::\w+::(\w+)): test$", listing, re.MULTILINE)
    paths = {name: path for path, name in tests}
    names = [paths.get(fault.test, fault.test) for fault in faults]
    output = cargo_test(ROOT, ["--lib"], ["--exact", *names]) if faults else ""
    return {
        fault.number
        for fault, name in zip(faults, names, strict=True)
        if not report(fault, fault.test, passed(name, output))
    }


def plant_patched(faults: list[Patched]) -> set[int]:
    """The faults that are missed, by tests that pass without them."""
    if faults:
        copy_tree()
    for test in dict.fromkeys(fault.test for fault in faults):
        output = run_in_scratch(test)
        if not passed(test.name, output):
            sys.exit(f"{output}\nerror: {test.name} fails with no fault planted")
    return {
        fault.number
        for fault in faults
        if not report(fault, fault.test.name.split("::")[-1], is_caught(fault))
    }


def main() -> int:
    """Plants the faults that were asked for, and fails unless all are caught in all their forms."""
    known = {fault.number for fault in WRAPPED} | {fault.number for fault in PATCHED}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, help="the faults to plant (default: all)")
    numbers = set(parser.parse_args().numbers) or known
    if not numbers <= known:
        parser.error(f"the faults are numbered from 1 to {max(known)}")
    patched = [fault for fault in PATCHED if fault.number in numbers]
    for fault in patched:
        require_applicable(fault)
    missed = plant_wrapped([fault for fault in WRAPPED if fault.number in numbers])
    missed |= plant_patched(patched)
    print(f"{len(numbers - missed)} of {len(numbers)} faults caught")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
