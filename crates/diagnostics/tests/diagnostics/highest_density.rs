//! Highest-density sets of known laws.

use drawmill_diagnostics::{Bounds, Draws};
use rand::RngExt;
use rand_distr::{Beta, Cauchy, Exp1, LogNormal, Normal, Poisson, StandardNormal, Uniform};

use crate::simulate::{
    Chains, Random, assert_near, autoregressive, chains, independent, mapped, random,
};

const UNIT: Bounds = Bounds::new(0.0, 1.0);
const POSITIVE: Bounds = Bounds::new(0.0, f64::INFINITY);

fn hdi(chains: &Chains, level: f64, bounds: Bounds) -> Vec<[f64; 2]> {
    Draws::new(chains).unwrap().hdi(level, bounds).unwrap()
}

#[track_caller]
fn assert_set(actual: &[[f64; 2]], expected: &[[f64; 2]], tolerance: f64) {
    assert_eq!(actual.len(), expected.len(), "{actual:?}");
    for (actual, expected) in actual.as_flattened().iter().zip(expected.as_flattened()) {
        assert_near(*actual, *expected, tolerance);
    }
}

/// Unit normals, each centred on one of `centres` chosen at random.
fn mixture(random: &mut Random, length: usize, centres: &[f64]) -> Chains {
    chains(length, || {
        centres[random.random_range(0..centres.len())] + random.sample::<f64, _>(StandardNormal)
    })
}

fn metropolis(random: &mut Random, step: f64) -> Chains {
    let mut value = 0.0;
    chains(2000, || {
        let proposal = value + step * random.sample::<f64, _>(StandardNormal);
        if (proposal * proposal - value * value) / 2.0 < random.sample(Exp1) {
            value = proposal;
        }
        value
    })
}

#[test]
fn a_density_that_peaks_at_a_bound_ends_exactly_there() {
    let mut random = random();
    for _ in 0..50 {
        let draws = independent(&mut random, 1000, Beta::new(1.0, 11.0).unwrap());
        let set = hdi(&draws, 0.95, UNIT);
        assert_set(&set, &[[0.0, 0.238404]], 0.025);
        assert_eq!(set[0][0], 0.0);
        let mirrored = hdi(&mapped(&draws, |value| 1.0 - value), 0.95, UNIT);
        assert_eq!(mirrored, [[1.0 - set[0][1], 1.0]]);
    }
}

#[test]
fn a_density_that_vanishes_at_its_bounds_stays_clear_of_them() {
    let draws = independent(&mut random(), 1000, Beta::new(3.0, 3.0).unwrap());
    assert_eq!(hdi(&draws, 0.95, UNIT), hdi(&draws, 0.95, Bounds::NONE));
    assert_set(&hdi(&draws, 0.95, UNIT), &[[0.146633, 0.853367]], 0.04);
}

#[test]
fn a_u_shaped_density_has_a_piece_at_each_bound() {
    let draws = independent(&mut random(), 2500, Beta::new(0.5, 0.5).unwrap());
    let set = hdi(&draws, 0.5, UNIT);
    assert_set(&set, &[[0.0, 0.146447], [0.853553, 1.0]], 0.06);
    assert_eq!((set[0][0], set[1][1]), (0.0, 1.0));
}

#[test]
fn equal_modes_give_two_pieces() {
    let set = hdi(
        &mixture(&mut random(), 10_000, &[-10.0, 10.0]),
        0.9,
        Bounds::NONE,
    );
    assert_set(
        &set,
        &[[-11.644854, -8.355146], [8.355146, 11.644854]],
        0.12,
    );
}

#[test]
fn unequal_modes_end_at_one_density() {
    // With weights 1/4 and 3/4 the half-widths satisfy b² - a² = 2 ln 3.
    let draws = mixture(&mut random(), 10_000, &[-10.0, 10.0, 10.0, 10.0]);
    let set = hdi(&draws, 0.9, Bounds::NONE);
    assert_set(&set, &[[-11.1994, -8.8006], [8.0932, 11.9068]], 0.15);
    assert_eq!(hdi(&draws, 0.3, Bounds::NONE).len(), 1);
}

#[test]
fn three_modes_give_three_pieces_from_few_draws() {
    let set = hdi(
        &mixture(&mut random(), 250, &[-8.0, 0.0, 8.0]),
        0.9,
        Bounds::NONE,
    );
    assert_set(
        &set,
        &[[-9.645, -6.355], [-1.645, 1.645], [6.355, 9.645]],
        0.6,
    );
}

#[test]
fn chains_in_separate_modes_give_two_pieces() {
    let mut draws = autoregressive(&mut random(), 1000, 0.0);
    draws[..2]
        .iter_mut()
        .flatten()
        .for_each(|value| *value += 20.0);
    let set = hdi(&draws, 0.9, Bounds::NONE);
    assert_set(&set, &[[-1.645, 1.645], [18.355, 21.645]], 0.3);
}

#[test]
fn a_valley_above_the_cut_leaves_one_piece() {
    let mut random = random();
    for _ in 0..200 {
        let set = hdi(
            &mixture(&mut random, 1000, &[-1.6, 1.6]),
            0.95,
            Bounds::NONE,
        );
        assert_set(&set, &[[-3.245, 3.245]], 0.35);
    }
}

#[test]
fn counts_give_whole_numbers() {
    let draws = independent(&mut random(), 25_000, Poisson::new(3.5).unwrap());
    assert_eq!(hdi(&draws, 0.9, POSITIVE), [[1.0, 6.0]]);
}

#[test]
fn a_rare_middle_category_is_left_out() {
    let draws = [(1.0, 450), (2.0, 20), (3.0, 530)].map(|(value, count)| vec![value; count]);
    let set = hdi(&vec![draws.concat(); 4], 0.95, Bounds::NONE);
    assert_eq!(set, [[1.0, 1.0], [3.0, 3.0]]);
}

#[test]
fn of_equally_short_sets_the_likeliest_is_chosen() {
    let draws = [(0.0, 30), (1.0, 36), (2.0, 34)].map(|(value, count)| vec![value; count]);
    assert_eq!(hdi(&vec![draws.concat()], 0.6, Bounds::NONE), [[1.0, 2.0]]);
}

#[test]
fn laws_with_one_mode_do_not_split() {
    let laws: [fn(&mut Random) -> Chains; 10] = [
        |random| independent(random, 1000, StandardNormal),
        |random| independent(random, 25, StandardNormal),
        |random| independent(random, 1000, Cauchy::new(0.0, 1.0).unwrap()),
        |random| independent(random, 1000, LogNormal::new(0.0, 3.0).unwrap()),
        |random| independent(random, 1000, Uniform::new(0.0, 1.0).unwrap()),
        |random| independent(random, 1000, Poisson::new(1000.0).unwrap()),
        |random| autoregressive(random, 1000, 0.95),
        |random| metropolis(random, 2.4),
        |random| metropolis(random, 8.0),
        |random| {
            let draws = independent(random, 1000, Normal::new(0.0, 3.0).unwrap());
            mapped(&draws, |value| value.round() / 10.0)
        },
    ];
    let mut random = random();
    for (index, law) in laws.iter().enumerate() {
        for level in [0.5, 0.95].repeat(50) {
            let set = hdi(&law(&mut random), level, Bounds::NONE);
            assert_eq!(set.len(), 1, "law {index} gave {set:?}");
        }
    }
}

/// An even grid of 1000 draws from 0 to 1, whose shortest 950 begin at the draw `start`.
fn flat(start: usize) -> Chains {
    let nudge = |at: usize| if at == start { 0.51 } else { 0.5 };
    vec![
        (0..1000)
            .map(|at| (at as f64 + nudge(at)) / 1000.0)
            .collect(),
    ]
}

#[test]
fn under_a_flat_density_a_set_takes_the_nearer_bound() {
    assert_eq!(hdi(&flat(10), 0.95, UNIT), [[0.0, 0.9495]]);
    assert_eq!(hdi(&flat(25), 0.95, UNIT), [[0.0, 0.9495]]);
    assert_eq!(hdi(&flat(26), 0.95, UNIT), [[0.0505, 1.0]]);
    assert_eq!(hdi(&flat(40), 0.95, POSITIVE), [[0.0, 0.9495]]);
}

#[test]
fn a_set_moves_to_a_bound_within_two_standard_errors() {
    // Draws are 0.001 apart and count as 400, so eleven of them have the error 0.001 sqrt(27.5).
    // Twice that is 0.01049, and the move lengthens the set by 0.00051 less the bound.
    let start = |lower| hdi(&flat(10), 0.95, Bounds::new(lower, f64::INFINITY))[0][0];
    assert_eq!(start(-0.0099), -0.0099);
    assert_near(start(-0.0100), 0.01051, 1e-15);
}
