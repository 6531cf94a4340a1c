//! Which lanes are running, and under which condition on the parameters.

use std::sync::Arc;

use drawmill_model::Expr;

use super::Evaluator;
use super::dependence::Watch;
use super::item::{narrowed, no_lane_form};
use crate::error::Result;

/// A value that varies by lane may always have this many entries. With more entries than lanes it is cheaper to
/// take the lanes one at a time, each as a column.
const NARROW_WIDTH: usize = 16;
/// The most entries that a variable may have in each lane.
const MAX_WIDTH: usize = 1 << 14;
/// The most entries that a value may have over all lanes: 1 GiB of them.
const MAX_AREA: usize = 1 << 27;

/// For each lane, the number of a lane in an enclosing scope. They never decrease.
pub type Lanes = Arc<Vec<usize>>;

/// A loop that runs as lanes, or one side of a condition. Its depth is its place in the stack.
#[derive(Default)]
pub struct Scope {
    /// The number of lanes, at least one.
    pub count: usize,
    /// Not zero in the lanes in which all enclosing conditions on parameters hold.
    pub mask: Option<Expr>,
    /// The depth of the nearest scope, this one included, that changed the mask. Zero if none did.
    pub masked_at: usize,
    /// The same for a scope that changed the lanes.
    pub laned_at: usize,
    /// The same for a loop.
    pub looped_at: usize,
    pub watch: Option<Box<Watch>>,
    /// The lanes in the scope before this one, if they differ.
    parents: Option<Lanes>,
    /// The lanes in scopes further out, by depth, as far as they have been needed.
    ancestors: Vec<(usize, Lanes)>,
}

impl Scope {
    pub fn root() -> Self {
        Self {
            count: 1,
            ..Self::default()
        }
    }

    fn child(&self) -> Self {
        let Self {
            count,
            masked_at,
            laned_at,
            looped_at,
            ..
        } = *self;
        Self {
            count,
            mask: self.mask.clone(),
            masked_at,
            laned_at,
            looped_at,
            ..Self::default()
        }
    }
}

impl Evaluator<'_> {
    #[inline]
    pub(super) fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    #[inline]
    pub(super) fn scope(&self) -> &Scope {
        &self.scopes[self.depth()]
    }

    #[inline]
    pub(super) fn in_lanes(&self) -> bool {
        self.scope().looped_at > 0
    }

    /// The scope of the lanes that come from `parents`.
    pub(super) fn subset(&self, parents: Lanes) -> Scope {
        let mask = self
            .scope()
            .mask
            .as_ref()
            .map(|mask| narrowed(mask, Some(&parents)));
        Scope {
            count: parents.len(),
            mask,
            laned_at: self.depth() + 1,
            parents: Some(parents),
            ..self.scope().child()
        }
    }

    /// The scope of a loop with one lane for each of `parents`.
    pub(super) fn expansion(&self, parents: Lanes, watch: Watch) -> Scope {
        Scope {
            looped_at: self.depth() + 1,
            watch: Some(Box::new(watch)),
            ..self.subset(parents)
        }
    }

    /// The scope in which `condition`, which depends on parameters, has the truth value `side`.
    pub(super) fn masked(&self, condition: &Expr, side: bool) -> Scope {
        let mask = match (&self.scope().mask, side) {
            (None, true) => condition.clone(),
            (None, false) => condition.eq(0.0),
            (Some(outer), true) => condition.select(outer, 0.0),
            (Some(outer), false) => condition.select(0.0, outer),
        };
        Scope {
            mask: Some(mask),
            masked_at: self.depth() + 1,
            ..self.scope().child()
        }
    }

    pub(super) fn within<T>(&mut self, scope: Scope, run: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(scope);
        let result = run(self);
        self.scopes.pop();
        result
    }

    /// For each running lane, its lane in the scope at `depth`. `None` if the lanes are the same.
    pub(super) fn lanes_in(&mut self, depth: usize) -> Option<Lanes> {
        let latest = self.scope().laned_at;
        if latest <= depth {
            return None;
        }
        if let Some((_, lanes)) = self.scopes[latest]
            .ancestors
            .iter()
            .find(|(at, _)| *at == depth)
        {
            return Some(lanes.clone());
        }
        let mut lanes = self.scopes[latest].parents.clone()?;
        for parents in self.scopes[depth + 1..latest]
            .iter()
            .rev()
            .filter_map(|scope| scope.parents.as_ref())
        {
            lanes = Arc::new(lanes.iter().map(|&lane| parents[lane]).collect());
        }
        self.scopes[latest].ancestors.push((depth, lanes.clone()));
        Some(lanes)
    }

    /// A column over the lanes of the scope at `depth`, as the running lanes see it.
    pub(super) fn inherit(&mut self, column: &Expr, depth: usize) -> Expr {
        match column.len() {
            1 => column.clone(),
            _ => narrowed(column, self.lanes_in(depth).as_deref().map(Vec::as_slice)),
        }
    }

    /// Gives up on lanes unless an expression with `width` entries in each is the cheaper way.
    pub(super) fn allow_width(&self, width: usize) -> Result<()> {
        let looped = &self.scopes[self.scope().looped_at];
        // Without lanes a recurrence would be all scalars, which is worse than any width.
        let has_recurrence = looped
            .watch
            .as_ref()
            .is_some_and(|watch| watch.has_recurrence);
        match width <= looped.count.max(NARROW_WIDTH) || has_recurrence {
            true => allow_area(width, self.scope().count),
            false => Err(no_lane_form()),
        }
    }
}

/// Gives up on lanes unless `width` entries in each of `lanes` can be held.
pub fn allow_area(width: usize, lanes: usize) -> Result<()> {
    match width <= MAX_WIDTH && width * lanes <= MAX_AREA {
        true => Ok(()),
        false => Err(no_lane_form()),
    }
}
