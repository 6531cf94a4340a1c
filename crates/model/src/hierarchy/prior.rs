//! Statements that give free coordinates a location and a scale.

use crate::expr::Kind;
use crate::{Expr, Parts, Statement};

/// A parameter that is stated in more pieces than this has them joined, as a loop's are.
const SEPARATE_PIECES: usize = 8;

/// A prior on some of one parameter's free coordinates.
#[derive(Clone)]
pub(super) struct Prior {
    pub parameter: usize,
    /// Distinct places among the parameter's free coordinates.
    pub entries: Vec<usize>,
    /// Each of these two has one value, or one for each entry.
    pub location: Expr,
    pub scale: Expr,
    /// The terms that state it.
    pub terms: Vec<usize>,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Normal,
    /// Stated on the exponential of the coordinates.
    Lognormal,
    /// Any other family with a location and a scale.
    Other,
}

impl Prior {
    /// Whether it depends on other parameters.
    pub fn is_centred(&self) -> bool {
        !(self.location.is_constant() && self.scale.is_constant())
    }

    fn stated(parts: &Parts, term: usize) -> Option<Self> {
        let statement = parts.terms[term].statement.as_ref()?;
        if statement.variate.is_constant() {
            return None;
        }
        let (shape, location, scale) = family(statement)?;
        let coordinates = match shape {
            Shape::Lognormal => statement.variate.ln(),
            Shape::Normal | Shape::Other => statement.variate.clone(),
        };
        let (parameter, entries) = locate(parts, &coordinates)?;
        let fits = |argument: &Expr| argument.len() == 1 || argument.len() == entries.len();
        (fits(&location) && fits(&scale)).then(|| Self {
            parameter,
            entries,
            location,
            scale,
            terms: vec![term],
            shape,
        })
    }

    fn join(pieces: &[Self]) -> Self {
        let column = |argument: fn(&Self) -> &Expr| {
            let first = argument(&pieces[0]);
            if first.len() == 1 && pieces.iter().all(|piece| argument(piece).is_same(first)) {
                return first.clone();
            }
            let filled = |piece| argument(piece).broadcast(piece.entries.len());
            Expr::concat(pieces.iter().map(filled))
        };
        let all = |list: fn(&Self) -> &Vec<usize>| pieces.iter().flat_map(list).copied().collect();
        Self {
            entries: all(|piece| &piece.entries),
            terms: all(|piece| &piece.terms),
            location: column(|piece| &piece.location),
            scale: column(|piece| &piece.scale),
            ..pieces[0].clone()
        }
    }
}

/// The priors of each parameter in turn. No coordinate is in two of them.
pub(super) fn find(parts: &Parts) -> Vec<Prior> {
    let mut pieces: Vec<Prior> = (0..parts.terms.len())
        .filter_map(|term| Prior::stated(parts, term))
        .collect();
    pieces.sort_by_key(|piece| piece.parameter);
    let mut priors = Vec::new();
    for pieces in pieces.chunk_by(|left, right| left.parameter == right.parameter) {
        let mut taken = vec![false; parts.parameters[pieces[0].parameter].free.len()];
        let mut is_fresh = |piece: &&Prior| {
            let mut entries = piece.entries.iter();
            entries.all(|&entry| !std::mem::replace(&mut taken[entry], true))
        };
        priors.extend(group(
            pieces.iter().filter(&mut is_fresh).cloned().collect(),
        ));
    }
    // A lone coordinate under a fixed prior is nearly always a coefficient.
    priors.retain(|prior| prior.is_centred() || prior.entries.len() > 1);
    priors
}

/// Joins pieces of one kind, unless they are a few vectors, which may each have their own use.
fn group(mut pieces: Vec<Prior>) -> Vec<Prior> {
    if pieces.len() <= SEPARATE_PIECES && pieces.iter().all(|piece| piece.entries.len() > 1) {
        return pieces;
    }
    let kind = |piece: &Prior| (piece.shape as u8, piece.is_centred());
    pieces.sort_by_key(kind);
    let alike = pieces.chunk_by(|left, right| kind(left) == kind(right));
    alike.map(Prior::join).collect()
}

/// A truncated distribution has its bounds among its arguments, and so is not recognised.
fn family(statement: &Statement) -> Option<(Shape, Expr, Expr)> {
    let distribution = &statement.distribution;
    let (shape, location, scale) = match (distribution.name(), &distribution.arguments()[..]) {
        ("std_normal", []) => (Shape::Normal, 0.0.into(), 1.0.into()),
        ("normal", [location, scale]) => (Shape::Normal, location.clone(), scale.clone()),
        ("lognormal", [location, scale]) => (Shape::Lognormal, location.clone(), scale.clone()),
        ("student_t", [_, location, scale])
        | ("cauchy" | "logistic" | "double_exponential", [location, scale]) => {
            (Shape::Other, location.clone(), scale.clone())
        }
        _ => return None,
    };
    Some((shape, location, scale))
}

/// The parameter whose free coordinates `expr` picks from, and the places that it picks.
fn locate(parts: &Parts, mut expr: &Expr) -> Option<(usize, Vec<usize>)> {
    let mut entries: Vec<usize> = (0..expr.len()).collect();
    loop {
        match expr.kind()? {
            Kind::Slice(start) => entries.iter_mut().for_each(|entry| *entry += start),
            Kind::Gather(indices) => {
                (entries.iter_mut()).for_each(|entry| *entry = indices[*entry] as usize)
            }
            Kind::Variable(_) => break,
            _ => return None,
        }
        expr = &expr.arguments()[0];
    }
    let mut parameters = parts.parameters.iter();
    let parameter = parameters.position(|parameter| parameter.free.is_same(expr))?;
    Some((parameter, entries))
}
