//! Draws beside their exact posterior, as a picture in text.

use drawmill::exact::Law;

const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const BINS: usize = 44;

/// The exact mass and the share of the draws in each bin from `lower` to `upper`, on one scale.
pub fn histograms(law: &dyn Law, chains: &[&[f64]], [lower, upper]: [f64; 2]) -> String {
    let edge = |bin: usize| lower + (upper - lower) * bin as f64 / BINS as f64;
    let draws = chains.concat();
    let share = |bin: usize| {
        let inside = draws
            .iter()
            .filter(|draw| (edge(bin)..edge(bin + 1)).contains(draw));
        inside.count() as f64 / draws.len() as f64
    };
    let exact: Vec<f64> = (0..BINS)
        .map(|bin| law.probability(edge(bin), edge(bin + 1)))
        .collect();
    let sampled: Vec<f64> = (0..BINS).map(share).collect();
    let tallest = exact.iter().copied().fold(0.0, f64::max);
    let bars = |masses: &[f64]| -> String {
        let bar = |mass: &f64| BARS[((mass / tallest * 8.0).round() as usize).min(8)];
        masses.iter().map(bar).collect::<String>().trim_end().into()
    };
    let axis = format!(
        "{lower:<5.2}{:^width$.2}{upper:>5.2}",
        (lower + upper) / 2.0,
        width = BINS - 10
    );
    format!(
        "{:<22}{}\n{:<22}{}\n{:<22}{axis}",
        "exact posterior",
        bars(&exact),
        "draws",
        bars(&sampled),
        "theta"
    )
}
