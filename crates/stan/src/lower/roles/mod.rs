//! Which statements belong to the prior and which to the likelihood, found from the program's text alone.
//!
//! The program is run once on [`marks`] in place of values: both sides of each condition, each loop until its
//! marks stop growing, and each function in place. That finds the outcomes, and a second run uses them.

mod caveats;
mod expression;
mod marks;
mod statement;

use drawmill_model::{Caveat, Role, TermKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::check::tree::{BinaryOperator, Expression, ExpressionKind, Program, Slot};
use crate::source::{Source, Span};
pub use expression::distribution_of;
use marks::{LIKELIHOOD, PRIOR, Sources, Summands, role};
use statement::Analysis;

/// The calls that lead to a statement, outermost first, and then the statement.
pub type Path = SmallVec<Span, 2>;

/// What the text says of each statement that adds to the log density.
#[derive(Default)]
pub struct Roles {
    sites: FxHashMap<Path, Site>,
    /// The `reject` and `if` statements and the calls whose failure an outcome may decide.
    observing_failures: FxHashSet<Span>,
    /// The data and transformed data that come from outcomes, each with those outcomes.
    pub observed: Vec<(Slot, Sources)>,
    /// The statements and declarations that may not be the prior that they seem, in the program's order.
    pub caveats: Vec<(Caveat, Span)>,
    /// The role of a statement that the analysis did not reach.
    unreached: Site,
}

/// The role of a statement.
#[derive(Clone)]
pub enum Site {
    Whole(Role),
    /// One for each of its [`addends`].
    Parted(Vec<Role>),
}

impl Default for Site {
    fn default() -> Self {
        let cause = "it is reached through recursion, or the program's calls are too many to \
            follow; add to the target in the model block itself";
        Self::Whole(Role::Unclear(cause.into()))
    }
}

impl Site {
    /// From the summands of the whole statement, and then of each addend.
    fn new(summands: &[Summands]) -> Self {
        let (whole, addends) = (summands[0], summands[1..].iter());
        let is_clear = |&addend: &Summands| matches!(addend, 0 | PRIOR | LIKELIHOOD);
        match whole == PRIOR | LIKELIHOOD && addends.len() > 1 && addends.clone().all(is_clear) {
            true => Self::Parted(addends.map(|&addend| role(addend)).collect()),
            false => Self::Whole(role(whole)),
        }
    }

    pub fn roles(&self) -> &[Role] {
        match self {
            Self::Whole(role) => std::slice::from_ref(role),
            Self::Parted(roles) => roles,
        }
    }
}

impl Roles {
    pub fn new(source: &Source, program: &Program) -> Self {
        let Some(analysis) = Analysis::run(source, program) else {
            return Self::default();
        };
        let sharpened = |&(caveat, span): &(Caveat, Span)| match caveat {
            Caveat::Constant if analysis.transforms_outcome => (Caveat::PossibleJacobian, span),
            _ => (caveat, span),
        };
        let mut caveats: Vec<(Caveat, Span)> = analysis.caveats.iter().map(sharpened).collect();
        caveats.sort_by_key(|&(caveat, span)| (span.start, caveat));
        let sites = analysis.sites.iter();
        Self {
            caveats,
            sites: (sites.map(|(path, summands)| (path.clone(), Site::new(summands)))).collect(),
            observed: analysis.observed(),
            observing_failures: analysis.observing_failures,
            unreached: Site::default(),
        }
    }

    pub fn site(&self, path: &[Span]) -> &Site {
        self.sites.get(path).unwrap_or(&self.unreached)
    }

    /// The role of the zero density that the `reject` or the call at `span` gives where it fails.
    pub fn of_failure(&self, span: Span) -> Role {
        match self.observing_failures.contains(&span) {
            true => Role::Likelihood,
            false => Role::Prior,
        }
    }

    /// The role of all that the statement at `span` adds to the log density, as one term, and its kind.
    pub fn of_all_in(&self, span: Span) -> (Role, TermKind) {
        let is_inside = |(path, _): &(&Path, _)| span.range().contains(&path[0].range().start);
        let mut sites: Vec<(&Path, &Site)> = self.sites.iter().filter(is_inside).collect();
        sites.sort_by_key(|(path, _)| (path[0].start, path[path.len() - 1].start));
        let mut roles = sites.into_iter().flat_map(|(_, site)| site.roles());
        let first = match roles.next() {
            Some(first) => first,
            None if self.sites.is_empty() => &self.unreached.roles()[0],
            None => return (Role::Prior, TermKind::Guard),
        };
        let cause = "it holds terms of more than one kind, and runs as one because its course \
            depends on parameters; move the priors out of it";
        let role = match roles.all(|role| role == first) {
            true => first.clone(),
            false => Role::Unclear(cause.into()),
        };
        (role, TermKind::Density)
    }
}

/// The summands of `a + b - c`, each with whether it is subtracted. Any other expression is its only one.
pub fn addends(sum: &Expression) -> SmallVec<(bool, &Expression), 2> {
    let (mut addends, mut waiting) = (SmallVec::new(), vec![(false, sum)]);
    while let Some((is_subtracted, part)) = waiting.pop() {
        match &part.kind {
            ExpressionKind::Binary(
                operator @ (BinaryOperator::Add | BinaryOperator::Subtract),
                operands,
            ) if part.ty.is_scalar() => {
                let is_difference = *operator == BinaryOperator::Subtract;
                waiting.push((is_subtracted != is_difference, &operands[1]));
                waiting.push((is_subtracted, &operands[0]));
            }
            _ => addends.push((is_subtracted, part)),
        }
    }
    addends
}
