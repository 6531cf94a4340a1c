//! A prior as factors, each the density of a few coordinates given others, and the rows left over.

use std::mem::replace;
use std::ops::Range;

use drawmill_model::{
    Constraint, Expr, Parameter, Role, Statement, Term, TermKind, substitute, summands,
};

use super::masses;
use crate::prior::plan::{is_reused, locate_terms};
use crate::restriction::{ANYWHERE, map_bounds, rows_of};

/// Guards see free coordinates no larger than this, where a bounded value is within 1e-43 of its
/// bound. A vague gamma prior has most of its mass further out, and there only overflow would reject.
const GUARDED_REACH: f64 = 100.0;

/// Rows of one of [`Factors::columns`]. A single entry stands for every row.
#[derive(Clone)]
pub(super) struct Rows {
    pub column: usize,
    pub rows: Range<usize>,
}

/// The density of some coordinates of one parameter, whose integral over them is known.
pub(super) struct Factor {
    pub parameter: usize,
    /// Places among the parameter's free coordinates.
    pub places: Vec<usize>,
    /// The log density, which is nothing for a flat prior.
    pub density: Vec<Rows>,
    /// The arguments and the bounds.
    pub needs: Vec<Rows>,
    /// The log of the integral, or `None` if that is infinite.
    pub mass: Option<Vec<Rows>>,
}

/// Every free coordinate is in one factor, and the prior is their product times the loose rows.
pub(super) struct Factors<'a> {
    pub parameters: &'a [Parameter],
    /// The prior's terms, their parts, and what has been computed from them.
    pub columns: Vec<Term>,
    pub factors: Vec<Factor>,
    /// The columns that belong to no factor, but for guards.
    pub loose: Vec<usize>,
    /// The columns that are zero unless they reject, as an invalid argument does.
    pub guards: Vec<usize>,
}

/// A term whose variate is these places in a parameter's storage.
struct Piece<'a> {
    term: &'a Term,
    statement: &'a Statement,
    places: Vec<usize>,
}

impl<'a> Factors<'a> {
    pub fn new(parameters: &'a [Parameter], terms: &[&Term]) -> Self {
        let mut this = Self {
            parameters,
            columns: Vec::new(),
            factors: Vec::new(),
            loose: Vec::new(),
            guards: Vec::new(),
        };
        let mut pieces: Vec<Vec<Piece>> = parameters.iter().map(|_| Vec::new()).collect();
        for (&term, located) in terms.iter().zip(locate_terms(parameters, terms)) {
            match term.statement.as_ref().zip(located) {
                Some((statement, (index, places))) if !is_reused(statement) => {
                    pieces[index].push(Piece {
                        term,
                        statement,
                        places,
                    });
                }
                _ => this.loosen(term),
            }
        }
        for (index, pieces) in pieces.iter().enumerate() {
            match parameters[index].constraint.rank() {
                _ if parameters[index].free.is_empty() => {
                    pieces.iter().for_each(|piece| this.loosen(piece.term));
                }
                0 => this.add_entries(index, pieces),
                _ => this.add_elements(index, pieces),
            }
        }
        this.keep_guards_from_overflow();
        this
    }

    /// The factors of a parameter whose entries are constrained one by one.
    fn add_entries(&mut self, index: usize, pieces: &[Piece]) {
        let parameter = &self.parameters[index];
        let mut bounds = Vec::new();
        map_bounds(&parameter.constraint, |bound| {
            bounds.extend((!bound.is_constant()).then(|| self.add(bound.clone()).column));
            bound.clone()
        });
        self.guard_constraint(&parameter.constraint);
        let (first, mut is_stated) = (self.factors.len(), vec![false; parameter.free.len()]);
        for piece in pieces {
            let mass = masses::of_rows(piece.statement, parameter, &piece.places);
            let is_known =
                mass.is_some() || masses::fills(piece.statement, parameter, &piece.places);
            match is_known && claim(&mut is_stated, &piece.places) {
                true => self.add_piece(index, piece, mass),
                false => self.loosen(piece.term),
            }
        }
        let [lower, upper] = masses::bounds(parameter);
        let width = self.add((upper - lower).ln()).column;
        for place in (0..is_stated.len()).filter(|&place| !is_stated[place]) {
            let is_finite = masses::open_ends(parameter, place) == [false; 2];
            self.factors.push(Factor {
                parameter: index,
                places: vec![place],
                density: Vec::new(),
                needs: Vec::new(),
                mass: is_finite.then(|| vec![row(width, place)]),
            });
        }
        for Factor { places, needs, .. } in &mut self.factors[first..] {
            let of_place = |&place: &usize| bounds.iter().map(move |&bound| row(bound, place));
            needs.extend(places.iter().flat_map(of_place));
        }
    }

    /// One factor for each row if the rows have a `mass`, and else one for them all.
    fn add_piece(&mut self, parameter: usize, piece: &Piece, mass: Option<Expr>) {
        let (density, needs) = self.add_statement(piece, mass.is_some());
        let Some(mass) = mass.map(|mass| self.add(mass).column) else {
            return self.factors.push(Factor {
                parameter,
                places: piece.places.clone(),
                density: vec![density],
                needs,
                mass: Some(Vec::new()),
            });
        };
        let factor = |(at, &place): (usize, &usize)| Factor {
            parameter,
            places: vec![place],
            density: vec![row(density.column, at)],
            needs: needs.iter().map(|need| row(need.column, at)).collect(),
            mass: Some(vec![row(mass, at)]),
        };
        (self.factors).extend(piece.places.iter().enumerate().map(factor));
    }

    /// The one factor of a parameter whose entries are tied together.
    fn add_elements(&mut self, index: usize, pieces: &[Piece]) {
        let parameter = &self.parameters[index];
        let mut factor = Factor {
            parameter: index,
            places: (0..parameter.free.len()).collect(),
            density: Vec::new(),
            needs: Vec::new(),
            mass: None,
        };
        let mut is_stated = vec![false; parameter.layout.len()];
        let mass = |piece: &Piece| {
            masses::of_elements(piece.statement, parameter, &piece.places)
                .filter(|mass| mass.error().is_none() && claim(&mut is_stated, &piece.places))
        };
        let total: Option<Expr> = pieces.iter().map(mass).sum();
        let total = total.filter(|_| !is_stated.contains(&false));
        for piece in pieces {
            if total.is_none() {
                self.loosen(piece.term);
                continue;
            }
            let (density, needs) =
                self.add_statement(piece, piece.statement.distribution.shape().is_empty());
            factor.density.push(density);
            factor.needs.extend(needs);
        }
        let total = total.or_else(|| masses::volume(parameter).map(Expr::from));
        factor.mass = total.map(|total| vec![self.add(total)]);
        self.factors.push(factor);
    }

    /// Adds a statement's log density and its arguments, and guards the arguments.
    fn add_statement(&mut self, piece: &Piece, is_univariate: bool) -> (Rows, Vec<Rows>) {
        let distribution = &piece.statement.distribution;
        let mut arguments = distribution.arguments();
        arguments.retain(|argument| !argument.is_constant());
        if is_univariate {
            arguments.iter().for_each(|it| self.guard_number(it));
            (distribution.support().iter()).for_each(|it| self.guard_constraint(it));
        } else if !arguments.is_empty() {
            // Only the density knows what else a matrix or a vector must be.
            let anywhere = |it: &Parameter| {
                (
                    it.free.clone(),
                    Expr::from(ANYWHERE).broadcast(it.free.len()),
                )
            };
            let everywhere: Vec<_> = self.parameters.iter().map(anywhere).collect();
            let variate = substitute(std::slice::from_ref(&piece.statement.variate), &everywhere);
            self.guard_number(&distribution.log_density(&variate[0]));
        }
        let needs = arguments.into_iter().map(|it| self.add(it)).collect();
        (self.add_term(piece.term.clone()), needs)
    }

    /// A sum is taken apart, since its parts may bear on different parameters, as in brms's `lprior`.
    fn loosen(&mut self, term: &Term) {
        if term.kind == TermKind::Guard {
            let column = self.add_term(term.clone()).column;
            return self.guards.push(column);
        }
        let first = self.columns.len();
        match term.statement {
            Some(_) => self.columns.push(term.clone()),
            None => {
                (self.columns).extend(summands(&term.log_density).into_iter().map(|part| Term {
                    log_density: part,
                    ..term.clone()
                }))
            }
        }
        self.loose.extend(first..self.columns.len());
    }

    fn guard_constraint(&mut self, constraint: &Constraint) {
        match constraint {
            Constraint::Bounded { lower, upper } => {
                let is_open = |bound: &Expr| bound.value().is_some_and(f64::is_infinite);
                [lower, upper]
                    .into_iter()
                    .for_each(|it| self.guard_number(it));
                if !(is_open(lower) || is_open(upper) || lower.range().1 <= upper.range().0) {
                    self.guard(lower.lt(upper));
                }
            }
            Constraint::Affine { offset, multiplier } => {
                self.guard_number(offset);
                if !(multiplier.is_never_nan() && multiplier.range().0 >= 0.0) {
                    self.guard(multiplier.gt(0.0));
                }
            }
            _ => {}
        }
    }

    fn guard_number(&mut self, value: &Expr) {
        if !value.is_never_nan() {
            self.guard(value.eq(value));
        }
    }

    fn guard(&mut self, holds: Expr) {
        if !holds.is_constant() {
            let column = self.add(holds.select(0.0, f64::NEG_INFINITY)).column;
            self.columns[column].kind = TermKind::Guard;
            self.guards.push(column);
        }
    }

    fn keep_guards_from_overflow(&mut self) {
        if self.guards.is_empty() {
            return;
        }
        let is_bounded = |it: &&Parameter| {
            it.constraint.rank() == 0 && (0..it.free.len()).all(|at| !masses::is_linear(it, at))
        };
        let clamp = |it: &Parameter| {
            (
                it.free.clone(),
                it.free.max(-GUARDED_REACH).min(GUARDED_REACH),
            )
        };
        let bounded = self.parameters.iter().filter(is_bounded);
        let clamps: Vec<_> = bounded
            .filter(|it| !it.free.is_empty())
            .map(clamp)
            .collect();
        let guards: Vec<Expr> = (self.guards.iter())
            .map(|&column| self.columns[column].log_density.clone())
            .collect();
        for (&column, guard) in self.guards.iter().zip(substitute(&guards, &clamps)) {
            self.columns[column].log_density = guard;
        }
    }

    fn add(&mut self, values: Expr) -> Rows {
        self.add_term(Term {
            label: "the prior".into(),
            log_density: values,
            statement: None,
            role: Role::Prior,
            kind: TermKind::Density,
        })
    }

    fn add_term(&mut self, term: Term) -> Rows {
        self.columns.push(term);
        self.whole(self.columns.len() - 1)
    }

    /// Each parameter's free coordinates.
    pub fn variables(&self) -> Vec<Expr> {
        self.parameters.iter().map(|it| it.free.clone()).collect()
    }

    /// Where each parameter's free coordinates start among them all, and then where the last end.
    pub fn starts(&self) -> Vec<usize> {
        let mut starts = vec![0];
        for parameter in self.parameters {
            starts.push(starts[starts.len() - 1] + parameter.free.len());
        }
        starts
    }

    /// Some rows of a column, each as often as it is named.
    pub fn pick(&self, column: usize, rows: &[usize]) -> Expr {
        rows_of(&self.columns[column].log_density, rows).broadcast(rows.len())
    }

    /// All rows of a column.
    pub fn whole(&self, column: usize) -> Rows {
        let rows = 0..self.columns[column].log_density.len();
        Rows { column, rows }
    }
}

fn row(column: usize, row: usize) -> Rows {
    let rows = row..row + 1;
    Rows { column, rows }
}

/// Marks `places` as stated, unless one of them is already or is there twice.
fn claim(is_stated: &mut [bool], places: &[usize]) -> bool {
    let fresh = (places.iter()).take_while(|&&place| !replace(&mut is_stated[place], true));
    let count = fresh.count();
    if count < places.len() {
        places[..count].iter().for_each(|&at| is_stated[at] = false);
    }
    count == places.len()
}
