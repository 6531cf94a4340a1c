//! Scalar operations that play one part in different turns of an unrolled loop.

use std::hash::BuildHasher;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::expr::Kind;
use crate::graph::Line;

/// Operations are alike if they agree this far up the graph. Too near confuses parts, and too far
/// leaves a loop's first turns out. Either costs speed only.
const SIGNATURE_DEPTH: usize = 4;
/// A value with this many uses is taken to be the same in every turn.
const MIN_SHARED_USES: u32 = 8;

pub(super) fn is_scalar_operation(line: &Line<'_>) -> bool {
    line.expr.len() == 1 && matches!(line.expr.kind(), Some(Kind::Map(_) | Kind::Require(_)))
}

/// Classes that depend on one another in a cycle, or a single class that is in none.
pub(super) struct Component {
    /// Its lines, in order.
    pub lines: Vec<usize>,
    /// Whether some of them depend on others.
    pub cyclic: bool,
}

/// Each line's class. The lines of a class are the same scalar operation, or there is only one.
pub(super) fn classify(lines: &[Line<'_>], uses: &[u32], apart: &[bool]) -> Vec<u32> {
    let leaf = |index: usize| match (lines[index].expr.kind(), &*lines[index].arguments) {
        (None, _) => Some(0),
        _ if uses[index] >= MIN_SHARED_USES => Some(FxBuildHasher.hash_one((1, index))),
        (Some(Kind::Slice(_)), &[source]) => Some(FxBuildHasher.hash_one((2, source))),
        _ if is_scalar_operation(&lines[index]) => None,
        _ => Some(3),
    };
    let leaves: Vec<Option<u64>> = (0..lines.len()).map(leaf).collect();
    let mut signatures = vec![0; lines.len()];
    for _ in 0..SIGNATURE_DEPTH {
        // Backwards, so that each line sees its arguments' signatures of the round before.
        for (index, line) in lines
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, line)| is_scalar_operation(line))
        {
            let mix = |hash: u64, argument: usize| {
                FxBuildHasher.hash_one((hash, leaves[argument].unwrap_or(signatures[argument])))
            };
            signatures[index] = line
                .argument_lines()
                .fold(FxBuildHasher.hash_one(line.expr.kind()), mix);
        }
    }
    let mut known = FxHashMap::default();
    let class = |(index, line): (usize, &Line<'_>)| {
        if apart[index] || !is_scalar_operation(line) {
            return index as u32;
        }
        // Checks are the same operation only if their bounds are the same.
        let bounds = matches!(line.expr.kind(), Some(Kind::Require(_)))
            .then(|| (line.arguments[1], line.arguments[2]));
        *known
            .entry((signatures[index], line.expr.kind().map(op_of), bounds))
            .or_insert(index as u32)
    };
    lines.iter().enumerate().map(class).collect()
}

fn op_of(kind: &Kind) -> Option<crate::expr::Op> {
    match kind {
        Kind::Map(op) => Some(*op),
        _ => None,
    }
}

/// The components, each after those that it depends on. A class is numbered by its first line.
pub(super) fn components(lines: &[Line<'_>], class: &[u32]) -> Vec<Component> {
    let mut graph: DiGraph<Vec<usize>, ()> = DiGraph::default();
    let mut nodes = Vec::with_capacity(lines.len());
    let mut edges = FxHashSet::default();
    for (index, line) in lines.iter().enumerate() {
        let first = class[index] as usize;
        let node = if first == index {
            graph.add_node(Vec::new())
        } else {
            nodes[first]
        };
        nodes.push(node);
        graph[node].push(index);
        for argument in line
            .argument_lines()
            .filter(|&argument| !lines[argument].expr.is_constant())
        {
            if edges.insert((node, nodes[argument])) {
                graph.add_edge(node, nodes[argument], ());
            }
        }
    }
    let component = |classes: Vec<_>| {
        let cyclic = classes.len() > 1 || edges.contains(&(classes[0], classes[0]));
        let mut lines: Vec<usize> = classes
            .iter()
            .flat_map(|&node| &graph[node])
            .copied()
            .collect();
        lines.sort_unstable();
        Component { lines, cyclic }
    };
    kosaraju_scc(&graph).into_iter().map(component).collect()
}
