//! Input past a limit is refused by name, within 2 GB of address space.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::process::Command;

use crate::support::{Desk, Outcome};

const DEEP: usize = 100_000;
const PRIOR: &str = "parameters { real a; } model { a ~ normal(0, 1); }";

/// Runs the command with at most so many kilobytes of address space.
fn run_within(kilobytes: usize, desk: &Desk, line: &str) -> Outcome {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -v \"$0\" && exec \"$@\""]);
    command.args([&kilobytes.to_string(), env!("CARGO_BIN_EXE_drawmill")]);
    command.args(line.split_whitespace());
    command.current_dir(desk.path("")).output().unwrap().into()
}

fn sample_in(desk: &Desk, options: &str) -> Outcome {
    let line = format!("sample m.stan --seed 1 --threads 2 {options}");
    run_within(2_000_000, desk, &line)
}

fn sample(program: &str) -> Outcome {
    sample_in(Desk::new().write("m.stan", program), "")
}

#[test]
fn an_endless_loop_is_refused_in_each_block() {
    let wide = "vector[10000000] v; while (1) { vector[10000000] w; }";
    for program in [
        format!("transformed data {{ while (1) {{}} }} {PRIOR}"),
        format!("parameters {{ real a; }} model {{ {wide} }}"),
        format!("parameters {{ real a; }} model {{ while (a < a + 1) {{ {wide} }} }}"),
        format!("{PRIOR} generated quantities {{ while (a < 100) {{ {wide} }} }}"),
    ] {
        sample(&program).refuses(&["past its limit of", "m.stan:1"]);
    }
}

#[test]
fn endless_recursion_is_refused_in_each_block() {
    let function = "functions { real f(real v) { return 1 + f(v); } }";
    for blocks in [
        format!("transformed data {{ real r = f(1); }} {PRIOR}"),
        "parameters { real a; } model { target += f(a); }".into(),
        format!("{PRIOR} generated quantities {{ real r = f(a); }}"),
    ] {
        sample(&format!("{function} {blocks}")).refuses(&["nested too deeply"]);
    }
}

#[test]
fn fatal_error_ends_the_run_with_its_message() {
    let stop = "if (a > 2.5) fatal_error(\"too far\");";
    for program in [
        format!("parameters {{ real a; }} model {{ a ~ normal(0, 1); {stop} }}"),
        format!("{PRIOR} generated quantities {{ {stop} }}"),
    ] {
        sample(&program).refuses(&["the program stops: too far", "m.stan:1"]);
    }
}

#[test]
fn huge_sizes_are_refused_before_they_take_memory() {
    let huge = "matrix[100000, 100000] m;";
    for program in [
        format!("parameters {{ {huge} }}"),
        format!("parameters {{ real a; }} model {{ {huge} }}"),
        format!("{PRIOR} generated quantities {{ {huge} }}"),
        format!("{PRIOR} generated quantities {{ {{ {huge} }} }}"),
        "parameters { real a; } model { target += rep_vector(a, 2000000000); }".into(),
        format!("transformed data {{ array[2000000000, 0] real v; print(v); }} {PRIOR}"),
    ] {
        sample(&program).refuses(&["past the limit of 268435456 entries in one value"]);
    }
}

#[test]
fn many_variables_count_together() {
    let many = |each: &str| -> String {
        let declare = |number| format!("vector[5000000] v{number}{each};\n");
        (1..=100).map(declare).collect()
    };
    let filled = many(" = linspaced_vector(5000000, 0, 1)");
    sample(&format!("transformed data {{ {filled} }} {PRIOR}"))
        .refuses(&["past the limit of 134217728", "v27"]);
    for program in [
        format!("parameters {{ {} }}", many("")),
        format!("{PRIOR} generated quantities {{ {} }}", many("")),
    ] {
        sample(&program).refuses(&["a draw has 2000000", "v4"]);
    }
}

#[test]
fn matrix_algebra_that_would_take_minutes_is_refused_at_once() {
    for value in ["determinant(m)", "sum(m * m)", "sum(crossprod(m))"] {
        let block = format!("transformed data {{ matrix[9000, 9000] m; real r = {value}; }}");
        sample(&format!("{block} {PRIOR}")).refuses(&["limit of 250000000 steps"]);
    }
}

#[test]
fn algebra_inside_distributions_and_constraints_counts_too() {
    for blocks in [
        format!("transformed data {{ real r = sum(lkj_corr_rng(10000, 1)); }} {PRIOR}"),
        format!("{PRIOR} generated quantities {{ real r = sum(lkj_corr_rng(10000, 1)); }}"),
        "parameters { real a; } model { vector[9000] v; matrix[9000, 9000] m; v ~ multi_normal(v, m); }".into(),
    ] {
        sample(&blocks).refuses(&["limit of 250000000 steps"]);
    }
    for ty in ["cov_matrix", "corr_matrix", "cholesky_factor_corr"] {
        sample(&format!("parameters {{ {ty}[4000] s; }}"))
            .refuses(&["4000 columns", "limit of 1000"]);
    }
}

#[test]
fn a_for_loop_is_refused_by_its_pace_unless_it_may_end_early() {
    let program = |rest: &str| {
        let turn = "vector[10000000] v; x = cos(x);";
        format!(
            "transformed data {{ real x = 0; for (i in 1:100000) {{ {turn} {rest} }} }} {PRIOR}"
        )
    };
    sample(&program("")).refuses(&["the 100000 turns of this loop", "limit of 250000000 steps"]);
    sample(&program("if (i == 100) break;")).exits(0);
}

#[test]
fn a_for_loop_whose_turns_get_shorter_is_not_judged_by_its_first() {
    let inner = "for (j in 1:(45 %/% i)) { vector[10000000] v; x = cos(x); }";
    let data = format!("real x = 0; for (i in 1:100000) {{ x = cos(x); {inner} }}");
    sample(&format!("transformed data {{ {data} }} {PRIOR}")).exits(0);
}

#[test]
fn recursion_that_multiplies_is_refused() {
    let function = "functions { int f(int n) { return n < 2 ? 0 : f(n - 1) + f(n - 2); } }";
    sample(&format!(
        "{function} transformed data {{ int r = f(60); }} {PRIOR}"
    ))
    .refuses(&["limit of 250000000 steps"]);
}

#[test]
fn an_ode_that_would_never_be_solved_is_refused_whatever_steps_it_is_allowed() {
    let function =
        "functions { vector f(real t, vector y, real k) { return [y[2], -k * y[1]]'; } }";
    let solve =
        |k| format!("ode_rk45_tol(f, [1, 0]', 0, {{1e12}}, 1e-8, 1e-8, 2000000000, {k})[1, 1]");
    for blocks in [
        format!("transformed data {{ real r = {}; }} {PRIOR}", solve("1")),
        format!(
            "parameters {{ real a; }} model {{ target += {}; }}",
            solve("1 + a * a")
        ),
    ] {
        sample(&format!("{function} {blocks}")).refuses(&["limit of 5000000 steps"]);
    }
}

#[test]
fn too_many_interpreted_statements_are_refused() {
    let loops = "while (v > 1) v /= 2;\n".repeat(501);
    let program = format!("parameters {{ real a; }} model {{ real v = a; {loops} }}");
    sample(&program).refuses(&["past the limit of 500"]);
}

#[test]
fn deep_nesting_and_long_programs_are_refused() {
    let nested = |open: &str, inner: &str, close: &str| {
        [&open.repeat(DEEP), inner, &close.repeat(DEEP)].concat()
    };
    for statement in [
        format!("target += {};", nested("(", "a", ")")),
        format!("target += {};", nested("exp(", "a", ")")),
        format!("target += {};", nested("-", "a", "")),
        format!("target += {};", nested("", "a", " + a")),
        format!("target += {};", nested("", "a", " ^ a")),
        format!("target += {};", nested("", "[a]", "'")),
        format!("target += {};", nested("a > 0 ? a : ", "a", "")),
        nested("if (a > 0) target += a; else ", ";", ""),
        nested("{", "", "}"),
        nested("tuple(real, ", "real", ")") + " t;",
        nested("", "", &" ".repeat(50)),
    ] {
        let outcome = sample(&format!("parameters {{ real a; }} model {{ {statement} }}"));
        assert!(outcome.stderr.len() < 2000, "{}", &statement[..40]);
        outcome.refuses(&["limit"]);
    }
}

#[test]
fn an_include_cycle_or_bomb_is_refused() {
    let desk = Desk::new();
    desk.write("m.stan", "#include 0.stan\n");
    desk.write("0.stan", "#include m.stan\n");
    sample_in(&desk, "").refuses(&["includes itself"]);
    for level in 0..30 {
        let include = format!("#include {}.stan\n", level + 1);
        desk.write(&format!("{level}.stan"), &include.repeat(2));
    }
    desk.write("30.stan", "");
    sample_in(&desk, "").refuses(&["includes are limited to 1000"]);
}

#[test]
fn data_that_are_too_deep_or_too_large_are_refused() {
    let desk = Desk::new();
    desk.write("m.stan", &format!("data {{ real y; }} {PRIOR}"));
    for (open, close) in [("[", "]"), ("{\"y\":", "}")] {
        let [open, close] = [open, close].map(|part| part.repeat(1_000_000));
        desk.write("d.json", &format!("{{\"y\": {open}1{close}}}"));
        sample_in(&desk, "--data d.json").refuses(&["nested more than 64 deep"]);
    }
    let sparse = File::create(desk.path("d.csv")).unwrap();
    sparse.set_len(32 << 30).unwrap();
    sample_in(&desk, "--data d.csv").refuses(&["a file must hold less than 32 GB"]);
    sample_in(&desk, "--data /dev/zero").refuses(&["a pipe must hold less than 1 GB"]);
}

#[test]
fn running_out_of_memory_below_the_limits_is_an_error_and_no_abort() {
    let program = "transformed data { real s = sum(rep_vector(1, 268000000)); }";
    sample(&format!("{program} {PRIOR}")).refuses(&["more memory than the system allows"]);
}

#[test]
fn a_million_rows_and_a_hundred_thousand_parameters_are_within_the_limits() {
    let desk = Desk::new();
    desk.write(
        "m.stan",
        "transformed data { int N = 1000000; vector[N] y = linspaced_vector(N, 0, 0); }
         parameters { vector[100000] u; }
         model { for (n in 1:N) y[n] ~ double_exponential(u[1 + n % 100000], 0.5); }",
    );
    desk.write("at.json", &format!("{{\"u\": {:?}}}", vec![0.25; 100_000]));
    let answer = run_within(2_000_000, &desk, "log-density m.stan --at at.json").exits(0);
    let log_density = answer.json()["log_density"].as_f64().unwrap();
    assert!((log_density + 500_000.0).abs() < 1e-6, "{log_density}");
}
