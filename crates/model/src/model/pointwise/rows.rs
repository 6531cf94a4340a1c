//! Some rows of a column, computed without the others.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::expr::{Expr, Kind, Node};

/// How many operations a choice of rows moves through. It bounds the recursion on a long chain.
const DEPTH: usize = 100;

type Rows = Rc<[usize]>;

/// `column.gather(rows)`, with the choice moved as far towards the parameters as it goes.
pub(super) fn select(column: &Expr, rows: Rows) -> Expr {
    let selected = Selector::default().select(column, &rows, DEPTH);
    selected.broadcast(rows.len())
}

#[derive(Default)]
struct Selector {
    known: FxHashMap<(*const Node, Rows), Expr>,
}

impl Selector {
    /// The result has one entry if that stands for all rows.
    fn select(&mut self, column: &Expr, rows: &Rows, depth: usize) -> Expr {
        let Some(node) = column.as_node().filter(|node| node.len > 1) else {
            return column.clone();
        };
        if depth == 0 || rows.len() >= column.len() {
            return column.gather(rows);
        }
        let key = (Arc::as_ptr(node), rows.clone());
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let selected = self.select_within(column, node, rows, depth - 1);
        self.known.insert(key, selected.clone());
        selected
    }

    fn select_within(&mut self, column: &Expr, node: &Node, rows: &Rows, depth: usize) -> Expr {
        let mapped = |map: &dyn Fn(usize) -> usize| rows.iter().map(|&row| map(row)).collect();
        match (&node.kind, &node.arguments[..]) {
            (Kind::Map(_) | Kind::Require(_), arguments) => {
                let arguments = arguments.iter().map(|it| self.select(it, rows, depth));
                column.with_arguments(&arguments.collect::<Vec<_>>())
            }
            (Kind::Slice(start), [source]) => {
                self.select(source, &mapped(&|row| start + row), depth)
            }
            (Kind::Gather(indices), [source]) => {
                self.select(source, &mapped(&|row| indices[row] as usize), depth)
            }
            (Kind::Concat, parts) => {
                let (mut columns, mut order, mut next) = (Vec::new(), vec![0; rows.len()], 0);
                for share in shares(parts, rows) {
                    for &place in &share.places {
                        (order[place], next) = (next, next + 1);
                    }
                    let selected = self.select(&parts[share.part], &share.rows.into(), depth);
                    columns.push(selected.broadcast(share.places.len()));
                }
                Expr::concat(columns).gather(&order)
            }
            (Kind::Scatter(indices), [source]) if rows.is_sorted_by(|a, b| a < b) => {
                let (sources, places) = summands(indices, rows);
                let selected = self.select(source, &sources.into(), depth);
                selected.broadcast(places.len()).sum_by(&places, rows.len())
            }
            (Kind::Product, [matrix, vector]) => {
                let starts = (0..matrix.len()).step_by(column.len());
                let places = starts.flat_map(|start| rows.iter().map(move |row| start + row));
                vector.premultiply(&matrix.gather(&places.collect::<Vec<_>>()), rows.len())
            }
            _ => column.gather(rows),
        }
    }
}

/// Those of some rows of a concatenation that lie in one of its parts.
pub(super) struct Share {
    pub part: usize,
    /// Their places among the rows that were asked for.
    pub places: Vec<usize>,
    /// Their rows in the part.
    pub rows: Vec<usize>,
}

pub(super) fn shares(parts: &[Expr], rows: &[usize]) -> Vec<Share> {
    let mut places: Vec<usize> = (0..rows.len()).collect();
    places.sort_by_key(|&place| rows[place]);
    let (mut shares, mut rest, mut start) = (Vec::new(), &places[..], 0);
    for (part, column) in parts.iter().enumerate() {
        let end = start + column.len();
        let (own, later) = rest.split_at(rest.partition_point(|&place| rows[place] < end));
        if !own.is_empty() {
            shares.push(Share {
                part,
                places: own.to_vec(),
                rows: own.iter().map(|&place| rows[place] - start).collect(),
            });
        }
        (rest, start) = (later, end);
    }
    shares
}

/// The rows of a scatter's argument that add to its distinct `rows`, and the place among them of the
/// row that each adds to.
pub(super) fn summands(indices: &[u32], rows: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let places: FxHashMap<usize, usize> = rows.iter().copied().zip(0..).collect();
    let place = |(source, &row): (usize, &u32)| Some((source, *places.get(&(row as usize))?));
    indices.iter().enumerate().filter_map(place).unzip()
}
