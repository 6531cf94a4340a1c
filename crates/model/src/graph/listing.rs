//! A graph in order of dependence, with equal nodes merged.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::expr::{Expr, Node};

/// One distinct value. Its arguments stand earlier in the listing.
pub(crate) struct Line<'a> {
    pub expr: &'a Expr,
    pub arguments: SmallVec<u32, 4>,
}

impl Line<'_> {
    pub fn argument(&self, index: usize) -> usize {
        self.arguments[index] as usize
    }

    pub fn argument_lines(&self) -> impl Iterator<Item = usize> + Clone {
        self.arguments.iter().map(|&line| line as usize)
    }

    fn equals(&self, other: &Self) -> bool {
        let (own, expr) = (self.expr, other.expr);
        self.arguments == other.arguments
            && (own.is_same(expr)
                || (own.kind().is_some() && own.len() == expr.len() && own.kind() == expr.kind()))
    }

    fn hash(&self) -> u64 {
        match self.expr.value() {
            // The rotation brings a whole number's varying bits to where the hash keeps them.
            Some(number) => number.to_bits().rotate_left(24),
            None => FxBuildHasher.hash_one((self.expr.kind(), self.expr.len(), &self.arguments)),
        }
    }
}

/// Equal nodes have the same latest argument, so so many of them are kept in a chain from it. That is still in
/// cache, where a table of millions is not. Only the rest are found by their hash.
const MAX_USERS: usize = 4;
const END: u32 = u32::MAX;

/// A line's part in the chains.
#[derive(Clone, Copy)]
struct Links {
    /// The start of the chain of lines whose latest argument it is.
    users: u32,
    /// The next line in the chain that it is in.
    next: u32,
}

#[derive(Default)]
pub(crate) struct Listing<'a> {
    pub lines: Vec<Line<'a>>,
    links: Vec<Links>,
    visited: FxHashMap<*const Node, u32>,
    /// The start of the chain of lines with each hash.
    hashed: FxHashMap<u64, u32>,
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

    fn intern(&mut self, expr: &'a Expr, arguments: SmallVec<u32, 4>) -> u32 {
        let line = Line { expr, arguments };
        let latest = line.argument_lines().max();
        let mut has_room = false;
        if let Some(latest) = latest {
            match self.search(self.links[latest].users, &line) {
                Ok(equal) => return equal,
                Err(users) => has_room = users < MAX_USERS,
            }
        }
        let number = self.lines.len() as u32;
        let next = match latest.filter(|_| has_room) {
            Some(latest) => std::mem::replace(&mut self.links[latest].users, number),
            None => {
                let hash = line.hash();
                let first = self.hashed.get(&hash).copied().unwrap_or(END);
                if let Ok(equal) = self.search(first, &line) {
                    return equal;
                }
                self.hashed.insert(hash, number);
                first
            }
        };
        self.lines.push(line);
        self.links.push(Links { users: END, next });
        number
    }

    /// The line that equals `wanted` in the chain from `next`, or else the length of that chain.
    fn search(&self, mut next: u32, wanted: &Line<'_>) -> Result<u32, usize> {
        let mut length = 0;
        while next != END {
            if self.lines[next as usize].equals(wanted) {
                return Ok(next);
            }
            (next, length) = (self.links[next as usize].next, length + 1);
        }
        Err(length)
    }
}
