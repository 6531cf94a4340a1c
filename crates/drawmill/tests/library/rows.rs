//! Fits whose rows are shared among threads.

use drawmill::prelude::*;

const ROWS: usize = 80_000;
const GROUPS: usize = 8;

#[test]
fn spare_threads_change_no_draw_of_a_hierarchy_with_many_rows() {
    let scatter = |row: usize, step: f64| (row as f64 * step).fract();
    let x: Expr = (0..ROWS).map(|row| scatter(row, 0.618_034) - 0.5).collect();
    let y: Expr = (0..ROWS).map(|row| scatter(row, 0.414_214) < 0.4).collect();
    let groups: Vec<usize> = (0..ROWS).map(|row| row * GROUPS / ROWS).collect();
    let model = Model::build(|m| {
        let slope = m.param("slope", Normal::new(0, 1));
        let tau = m.param("tau", Exponential::new(1));
        let mu = m.param("mu", Normal::new(0, 1));
        let effect = m.vector("effect", GROUPS, Normal::new(mu, tau));
        m.observe(
            "y",
            BernoulliLogit::new(slope * &x + effect.gather(&groups)),
            &y,
        );
    })
    .unwrap();
    assert!(
        model.gradient_cost() > 1 << 20,
        "too few rows to be divided"
    );
    let draws = |threads| {
        let sampling = drawmill::sample(&model)
            .seed(1)
            .warmup(10)
            .draws(10)
            .max_depth(3);
        let fit = sampling.threads(threads).run().unwrap();
        assert!(fit.hierarchy_map().is_some());
        fit.table().chains.clone()
    };
    let expected = draws(1);
    for threads in [6, 16] {
        assert!(draws(threads) == expected, "on {threads} threads");
    }
}
