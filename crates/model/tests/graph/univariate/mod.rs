//! Every family against a table from mpmath, and against its own generator.

mod extremes;

use drawmill_model::distributions::{
    Family, Geometric, LogitNormal, Normal, Poisson, STAN_FAMILIES, Univariate,
};
use drawmill_model::{Distribution, Expr, Generator};
use rand::SeedableRng;

use crate::{check, compiled};

struct Row {
    family: &'static Family,
    /// The variate and then the arguments.
    point: Vec<f64>,
    /// The log density, the log cdf and the log ccdf.
    logs: Vec<f64>,
    slopes: Vec<f64>,
}

fn families() -> impl Iterator<Item = &'static Family> {
    STAN_FAMILIES
        .iter()
        .copied()
        .chain([LogitNormal::FAMILY, Geometric::FAMILY])
}

fn rows() -> impl Iterator<Item = Row> {
    include_str!("reference.txt").lines().map(|line| {
        let fields: Vec<&str> = line.split(" | ").collect();
        let [point, logs, slopes] = [1, 2, 3].map(|field| {
            fields[field]
                .split(' ')
                .map(|text| text.parse().unwrap())
                .collect()
        });
        Row {
            family: families()
                .find(|family| family.name() == fields[0])
                .unwrap(),
            point,
            logs,
            slopes,
        }
    })
}

impl Row {
    fn is_real(&self, index: usize) -> bool {
        match index {
            0 => !self.family.is_discrete(),
            _ => !self.family.parameters()[index - 1].1.whole,
        }
    }

    /// The variate and the distribution, with each real number taken from `unknown`.
    fn at(&self, unknown: &Expr) -> (Expr, Univariate) {
        let entry = |index: usize| {
            if self.is_real(index) {
                unknown.at(index)
            } else {
                self.point[index].into()
            }
        };
        (
            entry(0),
            self.family
                .with(&(1..self.point.len()).map(entry).collect::<Vec<_>>()),
        )
    }
}

const FORMULAS: [fn(&Univariate, &Expr) -> Expr; 3] = [
    Univariate::log_density,
    Univariate::log_cdf,
    Univariate::log_ccdf,
];

#[track_caller]
fn assert_relative(got: f64, want: f64, tolerance: f64) {
    assert!(
        got == want || (got - want).abs() <= tolerance * want.abs(),
        "{got:e}, not {want:e}"
    );
}

#[test]
fn a_column_of_unknowns_has_the_density_and_the_slopes_of_its_entries() {
    /// Enough for the vector forms of the special functions.
    const ROWS: usize = 9;
    for row in rows() {
        println!("{} {:?}", row.family.name(), row.point);
        let density = |unknown: &Expr, rows: usize| {
            let width = row.point.len();
            let column = |index: usize| match row.is_real(index) {
                true => unknown.gather(&Vec::from_iter((0..rows).map(|at| at * width + index))),
                false => row.point[index].into(),
            };
            let law = row.family.with(&Vec::from_iter((1..width).map(column)));
            law.log_density(&column(0)).broadcast(rows)
        };
        let one = compiled(&|unknown| density(unknown, 1), &row.point);
        let many = compiled(&|unknown| density(unknown, ROWS), &row.point.repeat(ROWS));
        assert_relative(many[0], ROWS as f64 * one[0], 1e-11);
        for (&got, &want) in many[1..].iter().zip(one[1..].iter().cycle()) {
            assert_relative(got, want, 1e-10);
        }
    }
}

#[test]
fn densities_tails_and_slopes_match_mpmath_in_relative_terms() {
    assert!(families().all(|family| rows().any(|row| row.family.name() == family.name())));
    for row in rows() {
        println!("{} {:?}", row.family.name(), row.point);
        let (x, law) = row.at(&row.point.clone().into());
        for (formula, &want) in FORMULAS.iter().zip(&row.logs) {
            assert_relative(formula(&law, &x).value().unwrap(), want, 1e-11);
        }
        let got = compiled(
            &|unknown| row.at(unknown).1.log_density(&row.at(unknown).0),
            &row.point,
        );
        assert_relative(got[0], row.logs[0], 1e-12);
        for index in (0..row.point.len()).filter(|&index| row.is_real(index)) {
            assert_relative(got[index + 1], row.slopes[index], 1e-11);
        }
    }
}

#[test]
fn the_slopes_of_the_tails_match_differences() {
    // Differences need room, which the outermost points of the unit interval do not leave.
    for row in rows()
        .filter(|row| row.logs[2].is_finite() && ![0.001, 0.9995, 0.05].contains(&row.point[0]))
    {
        println!("{} {:?}", row.family.name(), row.point);
        for formula in &FORMULAS[1..] {
            check(
                &|unknown| formula(&row.at(unknown).1, &row.at(unknown).0),
                &row.point,
            );
        }
    }
}

#[test]
fn a_column_of_rows_has_the_sum_of_their_densities() {
    let rows: Vec<Row> = rows().collect();
    for family in rows.chunk_by(|left, right| left.family.name() == right.family.name()) {
        let x: Expr = family.iter().map(|row| row.point[0]).collect();
        let got = compiled(
            &|unknown| family[0].at(unknown).1.log_density(&x),
            &family[0].point,
        );
        assert_relative(got[0], family.iter().map(|row| row.logs[0]).sum(), 1e-12);
    }
}

const DRAWS: usize = 20_000;

/// By the Dvoretzky-Kiefer-Wolfowitz bound, which a right generator breaks once in a billion.
fn assert_draws_follow(law: &dyn Distribution, cdf: impl Fn(f64) -> f64) {
    let arguments = law.arguments();
    let arguments: Vec<&[f64]> = arguments
        .iter()
        .map(|argument| argument.values().unwrap())
        .collect();
    let mut draws = vec![0.0; DRAWS];
    law.draw(&arguments, &mut Generator::seed_from_u64(1), &mut draws)
        .unwrap();
    draws.sort_by(f64::total_cmp);
    let bound = (2e9f64.ln() / (2.0 * DRAWS as f64)).sqrt();
    for &draw in draws.iter().step_by(DRAWS / 50) {
        let share = draws.partition_point(|&other| other <= draw) as f64 / DRAWS as f64;
        assert!(
            (share - cdf(draw)).abs() < bound,
            "{}: {share} of the draws are at most {draw}",
            law.name()
        );
    }
}

#[test]
fn each_generator_follows_its_cdf() {
    let rows: Vec<Row> = rows().collect();
    for family in rows.chunk_by(|left, right| left.family.name() == right.family.name()) {
        let (_, law) = family[0].at(&family[0].point.clone().into());
        assert_draws_follow(&law, |x| law.log_cdf(&x.into()).exp().value().unwrap());
    }
}

#[test]
fn truncated_draws_follow_their_cdf_in_the_body_and_in_either_far_tail() {
    let (normal, poisson) = (Normal::new(0, 1), Poisson::new(3));
    for (law, lower, upper) in [
        (&normal, -0.5, 2.0),
        (&normal, 12.0, 13.0),
        (&normal, f64::NEG_INFINITY, -40.0),
        (&poisson, 1.0, 5.0),
        (&poisson, 25.0, f64::INFINITY),
    ] {
        let cdf = |x: f64| {
            (law.log_mass(lower, x) - law.log_mass(lower, upper))
                .exp()
                .value()
                .unwrap()
        };
        assert_draws_follow(&law.clone().truncate(lower, upper), cdf);
    }
}

#[test]
fn the_tails_at_either_infinity_are_zero_and_one() {
    let ends = Expr::from([f64::NEG_INFINITY, f64::INFINITY]);
    for row in rows() {
        let (_, law) = row.at(&row.point.clone().into());
        let tails = Expr::concat([law.log_cdf(&ends), law.log_ccdf(&ends)]).exp();
        assert_eq!(
            tails.values().unwrap(),
            [0.0, 1.0, 1.0, 0.0],
            "{}",
            law.name()
        );
    }
}

#[test]
fn a_nan_argument_is_refused_by_name() {
    for row in rows() {
        for (index, (parameter, _)) in row.family.parameters().iter().enumerate() {
            let mut arguments: Vec<Expr> =
                row.point[1..].iter().map(|&value| value.into()).collect();
            arguments[index] = f64::NAN.into();
            for formula in FORMULAS {
                let result = formula(&row.family.with(&arguments), &row.point[0].into());
                let start = format!("the {parameter} of {} is NaN", row.family.name());
                assert!(
                    result.error().unwrap().to_string().starts_with(&start),
                    "{start}"
                );
            }
        }
    }
}

#[test]
fn arguments_with_a_value_for_each_row_give_what_shared_ones_give() {
    for row in rows() {
        println!("{} {:?}", row.family.name(), row.point);
        let two_rows = |unknown: &Expr| {
            // Gathering from a doubled column hides that the two rows are the same.
            let doubled = Expr::concat([unknown.clone(), 2.0 * unknown * 0.5]);
            let column = |index: usize| match row.is_real(index) {
                true => doubled.gather(&[index, index + unknown.len()]),
                false => [row.point[index]; 2].into(),
            };
            let arguments: Vec<Expr> = (1..row.point.len()).map(column).collect();
            row.family.with(&arguments).log_density(&column(0)).mean()
        };
        let got = compiled(&two_rows, &row.point);
        assert_relative(got[0], row.logs[0], 1e-12);
        for index in (0..row.point.len()).filter(|&index| row.is_real(index)) {
            assert_relative(got[index + 1], row.slopes[index], 1e-11);
        }
    }
}
