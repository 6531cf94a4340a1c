//! Random graphs, which meet the scheduler and the register allocator in many arrangements.

use drawmill_model::{Expr, optimize};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{check, spread};

/// A column of `len` entries made from `source`.
fn resized(source: &Expr, len: usize, rng: &mut impl RngExt) -> Expr {
    let mut indices = |count, bound| {
        (0..count)
            .map(|_| rng.random_range(0..bound))
            .collect::<Vec<usize>>()
    };
    match (source.len(), indices(1, 3)[0]) {
        (own, _) if own == len || own == 1 => source.clone(),
        (own, 0) if own > len => {
            let start = indices(1, own - len + 1)[0];
            source.slice(start..start + len)
        }
        (own, 1) => source.sum_by(&indices(own, len), len) / own,
        (own, _) => source.gather(&indices(len, own)),
    }
}

/// Smooth and bounded steps, so that differences can check the gradient.
fn random_graph(x: &Expr, seed: u64) -> Expr {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut values = vec![x.clone(), x.at(0), x.slice(1..4)];
    for _ in 0..30 {
        let [a, b] = [(); 2].map(|()| values[rng.random_range(0..values.len())].clone());
        let other = resized(&b, a.len(), rng);
        values.push(match rng.random_range(0..13) {
            0 => &a + other,
            1 => &a - other,
            2 => (&a * other).inv_logit(),
            3 => &a * other.inv_logit() + spread(a.len()),
            4 => &a / (1.0 + other.square()),
            5 => a.ln_add_exp(other),
            6 => -a.mean(),
            7 => a.dot(other).inv_logit(),
            8 => Expr::concat([a.slice(0..a.len().min(150)), b.at(0), 0.5.into()]),
            9 => a.at(rng.random_range(0..a.len())),
            10 => a.square().mean().inv_logit(),
            11 => {
                &a * (0..a.len())
                    .map(|_| rng.random_range(1..3))
                    .collect::<Expr>()
                    / 2.0
            }
            _ => resized(&a, [2, 9, 140, 270][rng.random_range(0..4)], rng),
        });
    }
    values.iter().rev().step_by(2).map(Expr::mean).sum()
}

#[test]
fn random_graphs_have_the_right_value_and_gradient() {
    for seed in 0..400 {
        println!("seed {seed}");
        let point = spread([4, 9, 140][seed as usize % 3]);
        check(&|x| random_graph(x, seed), &point);
        check(&|x| optimize(&random_graph(x, seed)), &point);
    }
}
