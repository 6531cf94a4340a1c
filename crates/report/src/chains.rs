//! Plots that show whether chains agree.

use crate::Html;
use crate::frame::{label, path};
use crate::panel::{HEIGHT, Panel, TITLE_WIDTH, span};
use crate::scatter::CROSS;

/// The style sheet has a colour for each of this many chains, and further ones are not drawn.
pub const MAX_CHAINS: usize = 7;
/// A trace has about a point for each pixel.
const MAX_POINTS: usize = 250;
/// More crosses than this would hide the traces.
const MAX_CROSSES: usize = 100;
/// A row of the rank plot has room for at least this multiple of the even share.
const MIN_ROOM: f64 = 1.6;

/// Each chain's draws in order, thinned evenly.
#[derive(Clone, Copy, Debug)]
pub struct Trace<'a> {
    /// The variable, which labels the vertical axis.
    pub variable: &'a str,
    /// The draws of each chain.
    pub chains: &'a [&'a [f64]],
    /// The zero-based chain and draw of each divergent transition.
    pub divergences: &'a [(usize, usize)],
}

impl Trace<'_> {
    /// The plot, as inline SVG.
    pub fn draw(&self) -> Html {
        let length = self.chains.first().map_or(0, |chain| chain.len());
        let thinned = |chain: &&[f64]| -> Vec<[f64; 2]> {
            let draws = chain
                .iter()
                .zip(1..)
                .step_by(length.div_ceil(MAX_POINTS).max(1));
            draws
                .map(|(&value, number)| [f64::from(number), value])
                .collect()
        };
        let traces: Vec<_> = self.chains.iter().take(MAX_CHAINS).map(thinned).collect();
        let every = self.divergences.len().div_ceil(MAX_CROSSES).max(1);
        let cross = |&(chain, draw): &(usize, usize)| {
            Some([(draw + 1) as f64, *self.chains.get(chain)?.get(draw)?])
        };
        let crosses: Vec<_> = self
            .divergences
            .iter()
            .step_by(every)
            .filter_map(cross)
            .collect();
        let range = span(
            traces
                .iter()
                .flatten()
                .chain(&crosses)
                .map(|[_, value]| *value),
        );
        let mut panel = Panel::ruled([0.0, length as f64], range, HEIGHT);
        for (chain, trace) in traces.into_iter().enumerate() {
            panel.line(&format!("trace chain{chain}"), trace);
        }
        panel.marks("divergent", CROSS, crosses);
        let description = format!("The draws of {} in each chain", self.variable);
        panel.finish(&description, ["Draw", self.variable])
    }
}

/// A histogram for each chain of its draws' ranks among all draws. Chains that agree are level.
#[derive(Clone, Copy, Debug)]
pub struct Ranks<'a> {
    /// The variable, which the description names.
    pub variable: &'a str,
    /// For each chain, its draws in each of some equal ranges of ranks.
    pub counts: &'a [Vec<f64>],
}

impl Ranks<'_> {
    /// The plot, as inline SVG.
    pub fn draw(&self) -> Html {
        let chains = &self.counts[..self.counts.len().min(MAX_CHAINS)];
        let even = |counts: &[f64]| counts.iter().sum::<f64>() / counts.len() as f64;
        let heights = (chains.iter()).flat_map(|own| own.iter().map(|count| count / even(own)));
        let room = 1.1 * heights.fold(MIN_ROOM, f64::max);
        let left = TITLE_WIDTH + 12.0;
        let mut panel = Panel::bare([0.0, 100.0], [0.0, chains.len() as f64], [left, HEIGHT]);
        for (chain, counts) in chains.iter().enumerate() {
            let floor = (chains.len() - 1 - chain) as f64;
            let bar = |(bin, count): (usize, &f64)| {
                let edge = |bin: usize| panel.x.place(100.0 * bin as f64 / counts.len() as f64);
                let [floor, roof] =
                    [0.0, count / even(counts) / room].map(|y| panel.y.place(floor + y));
                format!("M{} {floor}V{roof}H{}V{floor}z", edge(bin), edge(bin + 1))
            };
            let bars: String = counts.iter().enumerate().map(bar).collect();
            panel.add(path(&format!("chain{chain} bars"), &bars));
            panel.line("level", [0.0, 100.0].map(|x| [x, floor + 1.0 / room]));
            let middle = panel.y.place(floor + 0.3) + 4.0;
            panel.add(label("end", [left - 5.0, middle], &(chain + 1).to_string()));
        }
        let description = format!("The ranks of {} in each chain", self.variable);
        panel.finish(&description, ["Rank among all draws (%)", "Chain"])
    }
}
