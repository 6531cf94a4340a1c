//! A graph in order of dependence, with equal nodes merged.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::expr::{Expr, Kind, Node};

/// One distinct value. Its arguments stand earlier in the listing.
pub(crate) struct Line<'a> {
    pub expr: &'a Expr,
    pub arguments: SmallVec<[u32; 4]>,
}

impl Line<'_> {
    pub fn argument(&self, index: usize) -> usize {
        self.arguments[index] as usize
    }

    pub fn argument_lines(&self) -> impl Iterator<Item = usize> + Clone {
        self.arguments.iter().map(|&line| line as usize)
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    Number(u64),
    Node(&'a Kind, usize, SmallVec<[u32; 4]>),
}

#[derive(Default)]
pub(crate) struct Listing<'a> {
    pub lines: Vec<Line<'a>>,
    visited: FxHashMap<*const Node, u32>,
    distinct: FxHashMap<Identity<'a>, u32>,
}

impl<'a> Listing<'a> {
    /// Lists `root` and all that it depends on, and returns its line.
    pub fn add(&mut self, root: &'a Expr) -> usize {
        // Each frame is an expression and how many of its arguments are on `finished`.
        let mut frames = vec![(root, 0)];
        let mut finished: Vec<u32> = Vec::new();
        while let Some((expr, done)) = frames.pop() {
            // A node with one owner is met once, and need not be remembered.
            let shared = expr
                .as_node()
                .filter(|node| Arc::strong_count(node) > 1)
                .map(Arc::as_ptr);
            if done == 0
                && let Some(&line) = shared.and_then(|node| self.visited.get(&node))
            {
                finished.push(line);
            } else if let Some(argument) = expr.arguments().get(done) {
                frames.extend([(expr, done + 1), (argument, 0)]);
            } else {
                let arguments = finished.drain(finished.len() - done..).collect();
                let line = self.intern(expr, arguments);
                self.visited.extend(shared.map(|node| (node, line)));
                finished.push(line);
            }
        }
        finished[0] as usize
    }

    fn intern(&mut self, expr: &'a Expr, arguments: SmallVec<[u32; 4]>) -> u32 {
        let identity = match expr.kind() {
            Some(kind) => Identity::Node(kind, expr.len(), arguments.clone()),
            // The rotation brings a whole number's varying bits to where the hash keeps them.
            None => Identity::Number(expr.value().unwrap_or_default().to_bits().rotate_left(24)),
        };
        match self.distinct.entry(identity) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                self.lines.push(Line { expr, arguments });
                *entry.insert(self.lines.len() as u32 - 1)
            }
        }
    }
}
