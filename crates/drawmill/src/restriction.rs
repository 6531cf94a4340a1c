//! A model's parameters and terms once some entries of the parameters are held at given values.

use std::sync::Arc;

use drawmill_model::distributions::PlainUse;
use drawmill_model::{
    Constraint, Distribution, Expr, ExprError, Generator, Layout, Parameter, Statement, Term,
    substitute,
};

/// The free coordinate of an entry whose value does not matter. Unlike 0, it is valid as a scale.
pub(crate) const ANYWHERE: f64 = 0.5;

/// What is held of one parameter. Entries that a constraint ties together are held together.
#[derive(Clone, Default)]
pub(crate) struct Hold {
    /// Distinct places in storage.
    pub places: Vec<usize>,
    /// One value for each place, or `None` if any will do.
    pub values: Option<Expr>,
}

/// A term, and the rows of it that are kept if not all are.
pub(crate) type Excerpt = (Term, Option<Vec<usize>>);

/// The parameters that are left, and how to write expressions in them.
#[derive(Default)]
pub(crate) struct Restriction {
    /// What is left of a parameter `x` that is held in part is a vector `x_free`.
    pub parameters: Vec<Parameter>,
    /// For each parameter with given values, its name and a term that holds them to its constraint.
    pub checks: Vec<(String, Expr)>,
    replacements: Arc<Vec<(Expr, Expr)>>,
}

impl Restriction {
    /// `holds` has one entry for each parameter.
    pub fn new(parameters: &[Parameter], holds: &[Hold]) -> Self {
        let mut restriction = Self::default();
        for (parameter, hold) in parameters.iter().zip(holds) {
            restriction.add(parameter, hold);
        }
        restriction
    }

    /// `columns` as functions of the parameters that are left.
    pub fn apply(&self, columns: &[Expr]) -> Vec<Expr> {
        substitute(columns, &self.replacements)
    }

    /// The terms in the parameters that are left, with their statements where those still hold.
    pub fn terms(&self, excerpts: Vec<Excerpt>) -> Vec<Term> {
        // One pass serves all, since terms may share a long recurrence.
        let mut columns = Vec::new();
        for (term, _) in &excerpts {
            columns.push(term.log_density.clone());
            if let Some(statement) = &term.statement {
                columns.push(statement.variate.clone());
                columns.extend(statement.distribution.arguments());
            }
        }
        let mut columns = self.apply(&columns).into_iter();
        let rewrite = |(term, rows): Excerpt| {
            let len = term.log_density.len();
            let log_density = columns.next().unwrap_or_default();
            let statement = term.statement.and_then(|statement| {
                let variate = columns.next()?;
                let arguments = (columns.by_ref()).take(statement.distribution.arguments().len());
                let distribution = Restated {
                    arguments: arguments.collect(),
                    whole: statement.distribution,
                    replacements: self.replacements.clone(),
                    rows: rows.clone().map(|rows| (rows, len)),
                };
                (rows.is_none() || variate.len() == len).then(|| Statement {
                    variate: distribution.narrow(variate),
                    distribution: Arc::new(distribution),
                })
            });
            Term {
                log_density: rows.map_or(log_density.clone(), |rows| log_density.gather(&rows)),
                statement,
                ..term
            }
        };
        excerpts.into_iter().map(rewrite).collect()
    }

    fn add(&mut self, old: &Parameter, hold: &Hold) {
        let mut is_changed = !hold.places.is_empty();
        let constraint = map_bounds(&old.constraint, |bound| {
            if bound.is_constant() {
                return bound.clone();
            }
            let new = self.apply(std::slice::from_ref(bound)).remove(0);
            is_changed |= !new.is_same(bound);
            new
        });
        if !is_changed || old.free.is_empty() {
            return self.parameters.push(old.clone());
        }
        let [free, value] = match hold.places.len() {
            0 => self.keep(old.layout.clone(), constraint),
            held if held == old.layout.len() => {
                let whole = Hold {
                    values: (hold.values.as_ref()).map(|it| it.gather(&inverse(&hold.places))),
                    ..Hold::default()
                };
                self.hold(old, &constraint, &old.layout.shape, &whole)
            }
            _ => self.part(old, &constraint, hold),
        };
        let replacements = Arc::make_mut(&mut self.replacements);
        replacements.extend([(old.free.clone(), free), (old.value.clone(), value)]);
    }

    /// The free coordinates and the value of a parameter that is held in part.
    fn part(&mut self, old: &Parameter, constraint: &Constraint, hold: &Hold) -> [Expr; 2] {
        let kept = others(&hold.places, old.layout.len());
        let on = |places: &[usize]| map_bounds(constraint, |bound| rows_of(bound, places));
        let layout = Layout::new(format!("{}_free", old.layout.name), &[], &[kept.len()]);
        let [kept_free, kept_value] = self.keep(layout, on(&kept));
        let [free, value] = self.hold(old, &on(&hold.places), &[hold.places.len()], hold);
        let order = inverse(&[&kept[..], &hold.places].concat());
        [[kept_free, free], [kept_value, value]].map(|parts| Expr::concat(parts).gather(&order))
    }

    fn keep(&mut self, layout: Layout, constraint: Constraint) -> [Expr; 2] {
        let new = Parameter::new(layout, constraint);
        let columns = [new.free.clone(), new.value.clone()];
        self.parameters.push(new);
        columns
    }

    fn hold(
        &mut self,
        old: &Parameter,
        constraint: &Constraint,
        shape: &[usize],
        hold: &Hold,
    ) -> [Expr; 2] {
        let Some(values) = &hold.values else {
            let free = Expr::from(ANYWHERE).broadcast(constraint.free_len(shape));
            return [free.clone(), constraint.constrain(&free, shape).0];
        };
        let name = &old.layout.name;
        let check = constraint.check(values, shape, &format!("`{name}`"));
        self.checks.push((name.clone(), check));
        [constraint.unconstrain(values, shape), values.clone()]
    }
}

/// The places below `len` that are not among `places`.
pub(crate) fn others(places: &[usize], len: usize) -> Vec<usize> {
    let mut is_other = vec![true; len];
    places.iter().for_each(|&place| is_other[place] = false);
    (0..len).filter(|&place| is_other[place]).collect()
}

/// Some rows of a column, of which a single entry stands for every row.
pub(crate) fn rows_of(column: &Expr, rows: &[usize]) -> Expr {
    match column.len() {
        1 => column.clone(),
        _ => column.gather(rows),
    }
}

/// The constraint with `map` applied to its bounds, or to its offset and multiplier.
pub(crate) fn map_bounds(
    constraint: &Constraint,
    mut map: impl FnMut(&Expr) -> Expr,
) -> Constraint {
    match constraint {
        Constraint::Bounded { lower, upper } => Constraint::between(map(lower), map(upper)),
        Constraint::Affine { offset, multiplier } => Constraint::Affine {
            offset: map(offset),
            multiplier: map(multiplier),
        },
        other => other.clone(),
    }
}

/// Where each place stands in a list that has them all.
fn inverse(places: &[usize]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..places.len()).collect();
    order.sort_unstable_by_key(|&index| places[index]);
    order
}

/// A distribution in the parameters that are left, perhaps of only some of its rows.
struct Restated {
    whole: Arc<dyn Distribution>,
    /// Those of all rows, in the parameters that are left.
    arguments: Vec<Expr>,
    replacements: Arc<Vec<(Expr, Expr)>>,
    /// The rows that are kept, and how many there were.
    rows: Option<(Vec<usize>, usize)>,
}

impl Restated {
    fn narrow(&self, column: Expr) -> Expr {
        match &self.rows {
            Some((rows, _)) => rows_of(&column, rows),
            None => column,
        }
    }

    /// A column for all rows, from one for those that are kept.
    fn widen(&self, column: &Expr) -> Expr {
        let Some((rows, len)) = &self.rows else {
            return column.clone();
        };
        let mut sources = vec![0; *len];
        (rows.iter().zip(0..)).for_each(|(&row, source)| sources[row] = source);
        rows_of(column, &sources)
    }

    /// What `whole` has computed, for the rows and in the parameters that are left.
    fn rewrite(&self, column: &Expr) -> Expr {
        self.narrow(substitute(std::slice::from_ref(column), &self.replacements).remove(0))
    }
}

impl Distribution for Restated {
    fn name(&self) -> &str {
        self.whole.name()
    }

    fn arguments(&self) -> Vec<Expr> {
        let arguments = self.arguments.iter().cloned();
        arguments.map(|argument| self.narrow(argument)).collect()
    }

    fn shape(&self) -> Vec<usize> {
        match (&self.rows, self.whole.shape()) {
            (Some((rows, _)), shape) if !shape.is_empty() => vec![rows.len()],
            (_, shape) => shape,
        }
    }

    fn support(&self) -> Option<Constraint> {
        Some(map_bounds(&self.whole.support()?, |it| self.rewrite(it)))
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        self.rewrite(&self.whole.log_density(&self.widen(variate)))
    }

    fn log_mass_between(&self, lower: &Expr, upper: &Expr) -> Option<Expr> {
        let [lower, upper] = [lower, upper].map(|bound| self.widen(bound));
        Some(self.rewrite(&self.whole.log_mass_between(&lower, &upper)?))
    }

    fn plain_uses(&self) -> &'static [PlainUse] {
        self.whole.plain_uses()
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        self.whole.draw(arguments, generator, variate)
    }
}
