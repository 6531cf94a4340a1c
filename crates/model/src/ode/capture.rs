//! Cuts a right-hand side loose from the model that it stands in.

use std::sync::Arc;

use crate::expr::{Kind, Op};
use crate::graph::Listing;
use crate::{Expr, Operation, Scratch};

/// A function of its own variables, constants and stand-ins alone.
pub(super) struct Closure {
    pub body: Expr,
    /// A new variable for each of `captured`.
    pub stand_ins: Vec<Expr>,
    /// The largest parts of the function that depend on parameters but not on its own variables.
    pub captured: Vec<Expr>,
}

impl Closure {
    pub fn new(body: &Expr, variables: [&Expr; 2]) -> Self {
        let mut listing = Listing::default();
        let own = variables.map(|variable| listing.add(variable));
        let root = listing.add(body);
        let mut cut = Cut {
            listing: &listing,
            inside: vec![None; listing.lines.len()],
            closure: Self {
                body: Expr::empty(),
                stand_ins: Vec::new(),
                captured: Vec::new(),
            },
        };
        let mut varies = vec![false; listing.lines.len()];
        for (index, line) in listing.lines.iter().enumerate() {
            varies[index] =
                own.contains(&index) || line.argument_lines().any(|argument| varies[argument]);
            if varies[index] {
                cut.inside[index] = Some(cut.rebuild(index));
            }
        }
        Self {
            body: cut.resolve(root),
            ..cut.closure
        }
    }
}

struct Cut<'a> {
    listing: &'a Listing<'a>,
    /// What each line has become inside the closure.
    inside: Vec<Option<Expr>>,
    closure: Closure,
}

impl Cut<'_> {
    /// The line as the closure sees it. One that is not inside yet is captured.
    fn resolve(&mut self, index: usize) -> Expr {
        if let Some(known) = &self.inside[index] {
            return known.clone();
        }
        let expr = self.listing.lines[index].expr;
        let inside = match expr.kind() {
            _ if expr.is_constant() => expr.clone(),
            // These cost less to redo at each step than their own sensitivities would.
            Some(Kind::Broadcast | Kind::Map(Op::Neg)) => self.rebuild(index),
            _ => {
                let stand_in = Expr::variable(expr.len());
                self.closure.captured.push(expr.clone());
                self.closure.stand_ins.push(stand_in.clone());
                stand_in
            }
        };
        self.inside[index].insert(inside).clone()
    }

    /// The line's operation on its resolved arguments.
    fn rebuild(&mut self, index: usize) -> Expr {
        let line = &self.listing.lines[index];
        let arguments: Vec<Expr> = line
            .argument_lines()
            .map(|argument| self.resolve(argument))
            .collect();
        let len = line.expr.len();
        match (line.expr.kind(), &arguments[..]) {
            (Some(Kind::Map(op)), [a]) => Expr::map(*op, [a.clone()]),
            (Some(Kind::Map(op)), [a, b]) => Expr::map(*op, [a, b].map(Expr::clone)),
            (Some(Kind::Map(op)), [a, b, c]) => Expr::map(*op, [a, b, c].map(Expr::clone)),
            (Some(Kind::Require(_)), [a, b, c]) => {
                Expr::map(Op::Within, [a, b, c].map(Expr::clone))
            }
            (Some(Kind::Broadcast), [a]) => a.broadcast(len),
            (Some(Kind::Slice(start)), [a]) => a.slice(*start..start + len),
            (Some(Kind::Concat), _) => Expr::concat(arguments),
            (Some(Kind::Gather(indices)), [a]) => a.gather_checked(indices.clone()),
            (Some(Kind::Scatter(indices)), [a]) => a.scatter_checked(indices.clone(), len),
            (Some(Kind::Sum), [a]) => a.sum(),
            (Some(Kind::Product), [matrix, a]) => a.premultiply(matrix, len),
            (Some(Kind::TransposedProduct), [matrix, a]) => a.premultiply_transposed(matrix, len),
            (Some(Kind::Operation(operation)), _) => {
                Expr::apply(Shared(operation.clone()), &arguments, len)
            }
            // A variable, or a kind whose outside parameters the compiler will then report.
            _ => line.expr.clone(),
        }
    }
}

/// An operation that another node uses too.
struct Shared(Arc<dyn Operation>);

impl Operation for Shared {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        scratch: &mut Scratch,
    ) -> Result<(), &'static str> {
        self.0.evaluate(inputs, output, scratch)
    }

    fn pull_back(&self, inputs: &[Expr], output: &Expr, adjoint: &Expr) -> Vec<Expr> {
        self.0.pull_back(inputs, output, adjoint)
    }
}
