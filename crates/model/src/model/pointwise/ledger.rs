//! A record of which data each log density is of, from which the observations are named.

use super::apportion::{Piece, apportion};
use super::{Observed, Pointwise};
use crate::model::{ModelError, Split, Term};
use crate::{Expr, indexed};

/// What a front end keeps while it states a model whose log likelihood is wanted by observation.
///
/// Each entry of the observed data gets a number, its *tag*. Wherever a density of data is computed, the
/// front end [marks](Self::mark) its rows with their tags, and carries on with the marked rows. At the
/// [close](Self::close), sums are taken apart until each summand is of one observation.
pub struct Ledger {
    variables: Vec<Variable>,
    /// By tag.
    values: Vec<f64>,
    marks: Vec<Mark>,
    /// An argument of every mark, which keeps the mark of a constant from folding away.
    anchor: Expr,
}

struct Variable {
    name: String,
    shape: Vec<usize>,
    first: u32,
}

pub(super) struct Mark {
    pub marked: Expr,
    pub stretches: Vec<Stretch>,
    /// Whether it counts only for rows that have no other mark.
    pub is_fallback: bool,
}

/// The least and the greatest tag of the data that a value is a density of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stretch {
    pub first: u32,
    pub last: u32,
}

impl Stretch {
    pub const NONE: Self = Self {
        first: u32::MAX,
        last: 0,
    };

    pub fn join(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            last: self.last.max(other.last),
        }
    }
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            variables: Vec::new(),
            values: Vec::new(),
            marks: Vec::new(),
            anchor: Expr::variable(1),
        }
    }
}

impl Ledger {
    /// Adds a variable whose `values` have the last index fastest. Its tags count on from the one returned.
    pub fn declare(&mut self, name: &str, shape: &[usize], values: &[f64]) -> usize {
        let first = self.values.len();
        self.variables.push(Variable {
            name: name.into(),
            shape: shape.to_vec(),
            first: first as u32,
        });
        self.values.extend(values);
        first
    }

    /// Notes that what is modelled of the entries with these `tags` is `values`, such as their logarithms.
    pub fn revalue(&mut self, tags: &[f64], values: &[f64]) {
        for (&tag, &value) in tags.iter().zip(values) {
            self.values[tag as usize] = value;
        }
    }

    /// `rows`, each as a density of its equal share of `tags`, or all as densities of one tag.
    pub fn mark(&mut self, rows: &Expr, tags: &[f64]) -> Expr {
        self.add_mark(rows, tags, false)
    }

    /// The same for those rows that hold no density of other data.
    pub fn mark_unclaimed(&mut self, rows: &Expr, tags: &[f64]) -> Expr {
        self.add_mark(rows, tags, true)
    }

    fn add_mark(&mut self, rows: &Expr, tags: &[f64], is_fallback: bool) -> Expr {
        if rows.is_empty() || tags.is_empty() {
            return rows.clone();
        }
        let stretch = |tags: &[f64]| {
            let single = |&tag: &f64| Stretch {
                first: tag as u32,
                last: tag as u32,
            };
            tags.iter().map(single).fold(Stretch::NONE, Stretch::join)
        };
        let stretches = match tags.len().is_multiple_of(rows.len()) {
            true => tags.chunks(tags.len() / rows.len()).map(stretch).collect(),
            false => vec![stretch(tags); rows.len()],
        };
        let marked = rows.opaque(&self.anchor);
        self.marks.push(Mark {
            marked: marked.clone(),
            stretches,
            is_fallback,
        });
        marked
    }

    /// The likelihood among `terms`, by observation. What several statements say of one is added.
    ///
    /// # Errors
    ///
    /// A role is unclear, or some part of the likelihood is not of exactly one observation.
    pub fn close(&self, terms: &[Term]) -> Result<Pointwise, ModelError> {
        let terms = Split::new(terms)?.likelihood;
        let (mut pieces, rows) = apportion(&terms, &self.marks)?;
        pieces.sort_by_key(|piece| (piece.stretch, piece.statement));

        let mut variables: Vec<Observed> = Vec::new();
        let (mut observations, mut count, mut next_tag) = (vec![0; rows.len()], 0, 0);
        for same in pieces.chunk_by(|a, b| a.stretch == b.stretch) {
            let Stretch { first, last } = same[0].stretch;
            let variable = self.variable_of(first);
            let name = self.name(same, next_tag).map_err(|fault| {
                ModelError::NotPointwise(format!("{} {fault}", terms[same[0].statement].label))
            })?;
            if variables.last().is_none_or(|it| it.name != variable.name) {
                variables.push(Observed {
                    name: variable.name.clone(),
                    names: Vec::new(),
                    values: None,
                });
            }
            let observed = variables.last_mut().expect("one was just added");
            observed.names.push(name);
            let values = &self.values[first as usize..=last as usize];
            observed.values.get_or_insert_default().extend(values);
            same.iter().for_each(|it| observations[it.row] = count);
            (count, next_tag) = (count + 1, last + 1);
        }
        let log_likelihood = match count == pieces.len() {
            true => rows.gather(&pieces.iter().map(|it| it.row).collect::<Vec<_>>()),
            false => rows.sum_by(&observations, count),
        };
        Ok(Pointwise {
            variables,
            log_likelihood,
        })
    }

    fn variable_of(&self, tag: u32) -> &Variable {
        &self.variables[self.variables.partition_point(|it| it.first <= tag) - 1]
    }

    /// The name of the observation that these pieces are of, or what keeps them from being one.
    fn name(&self, pieces: &[Piece], next_tag: u32) -> Result<String, String> {
        let Stretch { first, last } = pieces[0].stretch;
        let (variable, other) = (self.variable_of(first), self.variable_of(last));
        if variable.first != other.first {
            let names = format!("`{}` and `{}`", variable.name, other.name);
            return Err(format!("ties {names} together in one factor"));
        }
        let (name, is_element) = variable.part(first, last);
        if pieces.is_sorted_by(|a, b| a.statement < b.statement) {
            let is_one = is_element || pieces.iter().any(|piece| piece.is_stated);
            return match (is_one, first >= next_tag) {
                (true, true) => Ok(name),
                (true, false) => Err(format!("is of `{name}`, as part of another factor is")),
                (false, _) => Err(format!("is one factor for all of `{name}`")),
            };
        }
        Err(format!("counts `{name}` more than once"))
    }
}

impl Variable {
    /// The name of the entries between two tags, and whether single indices pick them out.
    fn part(&self, first: u32, last: u32) -> (String, bool) {
        let (mut low, mut high) = ((first - self.first) as usize, (last - self.first) as usize);
        let (mut indices, mut is_element) = (Vec::new(), true);
        for &size in self.shape.iter().rev() {
            let (from, to) = (low % size + 1, high % size + 1);
            if from == to && (size > 1 || first == last || !indices.is_empty()) {
                indices.push(from.to_string());
            } else if !(indices.is_empty() && (from, to) == (1, size)) {
                indices.push(format!("{from}:{to}"));
                is_element = false;
            }
            (low, high) = (low / size, high / size);
        }
        indices.reverse();
        let is_element = is_element && (first == last || !indices.is_empty());
        (indexed(&self.name, indices), is_element)
    }
}
