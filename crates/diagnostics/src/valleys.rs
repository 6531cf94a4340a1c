//! Finds the dips in the density of sorted draws that chance does not explain.
//!
//! The draws start in cells of equal count. Neighbours merge, most alike first, until every step in
//! density is significant by a likelihood ratio test. A cell that is then below both its neighbours is
//! a valley. Cells follow the draws, so heavy tails and bounds need no bandwidth.

/// The deviance at which a step in density is believed: about 4.5 standard errors, since the step
/// is the best of many and a valley needs one on each side.
const SIGNIFICANT_DEVIANCE: f64 = 20.0;
/// Cells per square root of the number of draws: 4000 draws resolve a mode with 2% of the mass.
const CELLS_PER_ROOT: f64 = 1.5;
/// Merging takes time quadratic in the cells.
const MAX_CELLS: usize = 256;

/// The draws from `start` up to `end`, which are spread over `width`.
#[derive(Clone, Copy)]
struct Cell {
    start: usize,
    end: usize,
    width: f64,
    log_likelihood: f64,
}

impl Cell {
    fn new(start: usize, end: usize, width: f64) -> Self {
        let count = (end - start) as f64;
        Self {
            start,
            end,
            width,
            log_likelihood: -count * libm::log(width / count),
        }
    }

    fn spacing(&self) -> f64 {
        self.width / (self.end - self.start) as f64
    }

    fn joined(&self, next: &Self) -> Self {
        Self::new(self.start, next.end, self.width + next.width)
    }

    fn deviance_from(&self, next: &Self) -> f64 {
        2.0 * (self.log_likelihood + next.log_likelihood - self.joined(next).log_likelihood)
    }
}

/// The indices at which to cut `sorted` so that each part holds one mode, in ascending order.
///
/// `redundancy` is the number of draws that are worth one independent draw.
pub(crate) fn cuts(sorted: &[f64], is_integer: bool, redundancy: f64) -> Vec<usize> {
    let mut cells = equal_cells(sorted, is_integer);
    merge_alike(&mut cells, SIGNIFICANT_DEVIANCE * redundancy);
    let is_valley =
        |three: &&[Cell]| three[1].spacing() > three[0].spacing().max(three[2].spacing());
    let valleys = cells.windows(3).filter(is_valley);
    let mut cuts: Vec<usize> = valleys
        .filter_map(|three| floor(sorted, three[1]))
        .collect();
    cuts.dedup();
    cuts
}

fn equal_cells(sorted: &[f64], is_integer: bool) -> Vec<Cell> {
    let last = sorted.len() - 1;
    let count = ((CELLS_PER_ROOT * (last as f64).sqrt()) as usize).min(MAX_CELLS);
    let mut cells = Vec::with_capacity(count);
    let (mut start, mut from) = (0, spread(sorted, 0, is_integer));
    for edge in 1..=count {
        let end = edge * last / count;
        let to = spread(sorted, end, is_integer);
        if to > from {
            cells.push(Cell::new(start, end, to - from));
            (start, from) = (end, to);
        }
    }
    cells
}

/// Where a draw would be, measured from the median, if ties were spread evenly over the values
/// that round to them. Whole numbers and rejected moves both tie, and neither is a spike in density.
fn spread(sorted: &[f64], index: usize, is_integer: bool) -> f64 {
    let value = sorted[index];
    let position = value - sorted[sorted.len() / 2];
    let is_tied = sorted.get(index + 1) == Some(&value) || sorted[..index].last() == Some(&value);
    if !is_tied {
        return position;
    }
    let first = sorted.partition_point(|&other| other < value);
    let end = sorted.partition_point(|&other| other <= value);
    let reach = |neighbour: Option<&f64>| match neighbour {
        _ if is_integer => 0.5,
        Some(neighbour) => (neighbour - value).abs() / 2.0,
        None => 0.0,
    };
    let (below, above) = (reach(sorted[..first].last()), reach(sorted.get(end)));
    let share = ((index - first) as f64 + 0.5) / (end - first) as f64;
    position - below + share * (below + above)
}

fn merge_alike(cells: &mut Vec<Cell>, threshold: f64) {
    let step = |pair: &[Cell]| pair[0].deviance_from(&pair[1]);
    let mut steps: Vec<f64> = cells.windows(2).map(step).collect();
    loop {
        let (mut at, mut least) = (0, threshold);
        for (index, &deviance) in steps.iter().enumerate() {
            if deviance < least {
                (at, least) = (index, deviance);
            }
        }
        if least == threshold {
            return;
        }
        cells[at] = cells[at].joined(&cells[at + 1]);
        cells.remove(at + 1);
        steps.remove(at);
        for index in at.saturating_sub(1)..(at + 1).min(steps.len()) {
            steps[index] = step(&cells[index..]);
        }
    }
}

/// The index just past the sparsest point of a valley, found by keeping its widest half again and
/// again. A valley within one tied value has none.
fn floor(sorted: &[f64], valley: Cell) -> Option<usize> {
    let (mut start, mut steps) = (valley.start, valley.end - valley.start);
    while steps > 1 {
        let half = steps.div_ceil(2);
        let width = |from: &usize| sorted[from + half] - sorted[*from];
        start = (start..=start + steps - half).max_by(|a, b| width(a).total_cmp(&width(b)))?;
        steps = half;
    }
    (sorted[start] < sorted[start + 1]).then_some(start + 1)
}
