//! What a listing shows of the loops that were unrolled into it.

use rustc_hash::FxHashMap;

use super::classes::{Component, classify, components, is_scalar_operation};
use crate::expr::{Kind, Op};
use crate::graph::{Line, Listing};

/// A shorter chain of additions is left as it is.
const MIN_SUMMANDS: usize = 24;

pub(super) struct Loops {
    /// How often each line is an argument or an output.
    pub uses: Vec<u32>,
    /// The long chains of additions, by their last lines.
    pub sums: FxHashMap<usize, Summands>,
    /// Whether each line is an addition in one of those.
    pub in_sum: Vec<bool>,
    pub class: Vec<u32>,
    pub components: Vec<Component>,
}

impl Loops {
    /// `None` if there are fewer than `least` scalar operations.
    pub fn of(listing: &Listing<'_>, outputs: &[usize], least: usize) -> Option<Self> {
        let lines = &listing.lines[..];
        if !has_scalar_operations(lines, least) {
            return None;
        }
        let mut uses = vec![0; lines.len()];
        let arguments = lines.iter().flat_map(Line::argument_lines);
        (arguments.chain(outputs.iter().copied())).for_each(|line| uses[line] += 1);
        let (sums, in_sum) = long_sums(lines, &uses);
        let class = classify(lines, &uses, &in_sum);
        let components = components(lines, &class);
        Some(Self {
            uses,
            sums,
            in_sum,
            class,
            components,
        })
    }
}

pub(super) fn has_scalar_operations(lines: &[Line<'_>], least: usize) -> bool {
    lines
        .iter()
        .filter(|line| is_scalar_operation(line))
        .count()
        >= least
}

/// The lines that are added and those that are subtracted.
pub(super) type Summands = [Vec<usize>; 2];

/// The long chains of additions by their last lines, and whether each line is an addition in one.
fn long_sums(lines: &[Line<'_>], uses: &[u32]) -> (FxHashMap<usize, Summands>, Vec<bool>) {
    let addition = |line: usize| match lines[line].expr.kind() {
        Some(Kind::Map(op @ (Op::Add | Op::Sub))) if lines[line].expr.len() == 1 => Some(*op),
        _ => None,
    };
    let (mut sums, mut in_sum, mut seen) = (
        FxHashMap::default(),
        vec![false; lines.len()],
        vec![false; lines.len()],
    );
    let (mut pending, mut additions, mut summands) = (Vec::new(), Vec::new(), Summands::default());
    for last in (0..lines.len()).rev() {
        pending.extend((!seen[last] && addition(last).is_some()).then_some((last, false)));
        while let Some((line, negative)) = pending.pop() {
            if let Some(op) = addition(line).filter(|_| line == last || uses[line] == 1) {
                let [left, right] = [0, 1].map(|index| lines[line].argument(index));
                pending.extend([(right, negative != (op == Op::Sub)), (left, negative)]);
                additions.push(line);
                seen[line] = true;
            } else {
                summands[usize::from(negative)].push(line);
            }
        }
        if additions.len() >= MIN_SUMMANDS {
            additions.iter().for_each(|&line| in_sum[line] = true);
            sums.insert(last, summands.clone());
        }
        additions.clear();
        summands.iter_mut().for_each(Vec::clear);
    }
    (sums, in_sum)
}
