//! Finding the densities that a prior adds up, however its sums are written.

use std::sync::Arc;

use super::{Role, Term, TermKind};
use crate::{Expr, reads, substitute, summands};

/// What a front end keeps while it states a model whose prior is wanted density by density.
///
/// Wherever a density of parameters is computed, the front end [marks](Self::mark) it and carries on with
/// the marked rows. At the [close](Self::close), each sum is taken apart as far as its marks.
#[derive(Default)]
pub struct PriorMarks {
    /// The marked rows of each of the `densities`.
    marked: Vec<Expr>,
    densities: Vec<Term>,
}

impl PriorMarks {
    /// How many densities have been marked.
    pub fn count(&self) -> usize {
        self.marked.len()
    }

    /// The rows of `density`, which depend on parameters, in a form that can be found again.
    pub fn mark(&mut self, density: Term) -> Expr {
        let marked = density.log_density.opaque(&Expr::default());
        self.marked.push(marked.clone());
        self.densities.push(density);
        marked
    }

    /// The prior among `terms`, but for its guards. A function of densities, such as a mixture, takes
    /// the label of one of them, and one that `is_preferred` if it can.
    pub fn close(&self, terms: &[Term], is_preferred: impl Fn(&Arc<str>) -> bool) -> Vec<Term> {
        let is_wanted = |term: &&Term| term.role == Role::Prior && term.kind != TermKind::Guard;
        let (stated, sums): (Vec<&Term>, Vec<&Term>) =
            (terms.iter().filter(is_wanted)).partition(|term| term.statement.is_some());
        let parts: Vec<Vec<Expr>> = sums.iter().map(|it| summands(&it.log_density)).collect();
        let all = parts.concat();
        let rows = self.densities.iter().map(|it| it.log_density.clone());
        let unmarking: Vec<(Expr, Expr)> = self.marked.iter().cloned().zip(rows).collect();
        let mut found = (reads(&all, &self.marked).into_iter()).zip(substitute(&all, &unmarking));

        let mut closed: Vec<Term> = stated.into_iter().cloned().collect();
        for (sum, parts) in sums.into_iter().zip(parts) {
            let (first, mut rest) = (closed.len(), Vec::new());
            for (part, (marks, log_density)) in parts.iter().zip(&mut found) {
                let densities = marks.iter().map(|&at| &self.densities[at]);
                let rank = |it: &&Term| (it.kind == TermKind::Density, is_preferred(&it.label));
                match marks.iter().find(|&&at| self.marked[at].is_same(part)) {
                    Some(&at) => closed.push(self.densities[at].clone()),
                    None if let Some(density) = densities.max_by_key(rank) => closed.push(Term {
                        log_density,
                        statement: None,
                        ..density.clone()
                    }),
                    None => rest.push(log_density),
                }
            }
            closed[first..].reverse();
            match closed.len() == first {
                true => closed.push(sum.clone()),
                false => closed.extend((!rest.is_empty()).then(|| Term {
                    log_density: Expr::concat(rest),
                    ..sum.clone()
                })),
            }
        }
        closed
    }
}
