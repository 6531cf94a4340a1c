//! Which values depend on which variables, column by column or entry by entry.

use super::Listing;
use crate::expr::{Expr, Kind};

/// For each of `outputs`, the places among `variables` of those that it depends on, in order.
pub fn reads(outputs: &[Expr], variables: &[Expr]) -> Vec<Vec<usize>> {
    let mut listing = Listing::default();
    let inputs: Vec<usize> = variables.iter().map(|it| listing.add(it)).collect();
    let roots: Vec<usize> = outputs.iter().map(|output| listing.add(output)).collect();
    let mut read: Vec<Vec<usize>> = vec![Vec::new(); listing.lines.len()];
    for (place, (variable, line)) in variables.iter().zip(inputs).enumerate() {
        read[line].extend((!variable.is_empty()).then_some(place));
    }
    for (index, line) in listing.lines.iter().enumerate() {
        let (earlier, own) = read.split_at_mut(index);
        own[0].extend(
            line.argument_lines()
                .flat_map(|argument| &earlier[argument]),
        );
        own[0].sort_unstable();
        own[0].dedup();
    }
    roots.into_iter().map(|root| read[root].clone()).collect()
}

/// The dependence of single entries on single entries of variables, as a graph of numbered nodes.
///
/// The variables' entries, end to end, are the first nodes, and every other node follows its inputs.
/// An operation on whole columns counts as depending on all of their entries.
///
/// ```
/// use drawmill_model::{Expr, Wiring};
///
/// let x = Expr::variable(3);
/// let column = Expr::concat([x.at(2).exp(), 1.0.into(), x.at(0) * x.at(1)]);
/// let wiring = Wiring::new(&[x], &[column]);
/// assert_eq!([0, 1, 2].map(|row| wiring.node(0, row)), [Some(2), None, Some(3)]);
/// assert_eq!(wiring.inputs(3), [0, 1]);
/// ```
pub struct Wiring {
    inputs: Vec<usize>,
    /// Where each node's inputs start, and then where the last one's end.
    starts: Vec<usize>,
    columns: Vec<Vec<Option<usize>>>,
}

impl Wiring {
    /// Traces each entry of each of `columns` back to the `variables`.
    pub fn new(variables: &[Expr], columns: &[Expr]) -> Self {
        let mut listing = Listing::default();
        let mut nodes: Vec<Vec<Option<usize>>> = Vec::new();
        let mut count = 0;
        for variable in variables.iter().filter(|variable| !variable.is_empty()) {
            listing.add(variable);
            nodes.push((count..count + variable.len()).map(Some).collect());
            count += variable.len();
        }
        let roots: Vec<usize> = columns.iter().map(|column| listing.add(column)).collect();
        let mut wiring = Self {
            inputs: Vec::new(),
            starts: vec![0; count + 1],
            columns: Vec::new(),
        };
        for line in &listing.lines[nodes.len()..] {
            let arguments: Vec<&[Option<usize>]> =
                line.argument_lines().map(|at| &nodes[at][..]).collect();
            nodes.push(wiring.connect(line.expr, &arguments));
        }
        wiring.columns = roots.into_iter().map(|root| nodes[root].clone()).collect();
        wiring
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    /// The node of one entry, or `None` if it is constant. A single entry stands for every row.
    pub fn node(&self, column: usize, row: usize) -> Option<usize> {
        entry(&self.columns[column], row)
    }

    /// The nodes that `node` is computed from.
    pub fn inputs(&self, node: usize) -> &[usize] {
        &self.inputs[self.starts[node]..self.starts[node + 1]]
    }

    /// The nodes of the entries of `expr`. One stands for all if they are the same.
    fn connect(&mut self, expr: &Expr, arguments: &[&[Option<usize>]]) -> Vec<Option<usize>> {
        let rows = 0..expr.len();
        match expr.kind() {
            Some(Kind::Slice(start)) => rows.map(|row| entry(arguments[0], start + row)).collect(),
            Some(Kind::Gather(from)) => (from.iter())
                .map(|&row| entry(arguments[0], row as usize))
                .collect(),
            Some(Kind::Concat) => (expr.arguments().iter().zip(arguments))
                .flat_map(|(part, nodes)| (0..part.len()).map(|row| entry(nodes, row)))
                .collect(),
            Some(Kind::Scatter(to)) => {
                let mut summands = vec![Vec::new(); expr.len()];
                for (source, &row) in to.iter().enumerate() {
                    summands[row as usize].extend(entry(arguments[0], source));
                }
                let sums = summands.into_iter();
                sums.map(|own| self.join(own.into_iter())).collect()
            }
            Some(Kind::Map(_) | Kind::Require(_)) => rows
                .map(|row| self.join(arguments.iter().filter_map(|nodes| entry(nodes, row))))
                .collect(),
            _ => vec![self.join(arguments.iter().copied().flatten().flatten().copied())],
        }
    }

    /// A node that depends on all of `inputs`, which is no new one if they are all the same.
    fn join(&mut self, inputs: impl Iterator<Item = usize>) -> Option<usize> {
        let start = self.inputs.len();
        self.inputs.extend(inputs);
        let first = *self.inputs.get(start)?;
        if self.inputs[start..].iter().all(|&input| input == first) {
            self.inputs.truncate(start);
            return Some(first);
        }
        self.starts.push(self.inputs.len());
        Some(self.nodes() - 1)
    }
}

fn entry(nodes: &[Option<usize>], row: usize) -> Option<usize> {
    *nodes.get(row).or(nodes.last())?
}
