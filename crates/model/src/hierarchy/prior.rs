//! Statements that give free coordinates a location and a scale.

use std::collections::VecDeque;

use super::tie::Tie;
use super::tied::is_worth_factoring;
use crate::distributions::Family;
use crate::expr::{Kind, Op};
use crate::{Constraint, Expr, Matrix, Parameter, Parts, Statement};

/// A longer vector is a Gaussian process or a regression's coefficients, and not one group's effects.
pub(super) const MAX_EFFECTS: usize = 8;

/// A parameter that is stated in more pieces than this has them joined, as a loop's are.
const SEPARATE_PIECES: usize = 8;

/// The summands that are looked at in a prior on differences. A running total has one for each step.
const MAX_SUMMANDS: usize = 12;

/// A prior on some of one parameter's free coordinates.
#[derive(Clone)]
pub(super) struct Prior {
    pub parameter: usize,
    /// Distinct places among the parameter's free coordinates.
    pub entries: Vec<usize>,
    /// Each of these two has one value, or one for each entry.
    pub location: Expr,
    pub scale: Expr,
    /// What the coordinates' independent deviations from their location pass through. If that is a
    /// chain, the location passes through it too.
    pub tie: Option<Tie>,
    /// The terms that state it.
    pub terms: Vec<usize>,
    pub shape: Shape,
    /// If it is the prior of one effect of each group given the group's earlier ones, their number.
    pub row: Option<usize>,
    /// All that such a prior depends on besides those.
    pub outside: Expr,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Normal,
    /// Stated on the exponential of the coordinates.
    Lognormal,
    /// Any other with a location and a scale. Its statement stays in the mapped density.
    Other,
}

impl Prior {
    /// Whether it depends on other parameters.
    pub fn is_centred(&self) -> bool {
        !(self.location.is_constant() && self.scale.is_constant() && self.tie.is_none())
    }

    /// Whether it is a fixed prior on one coordinate, or is on one vector. Such is nearly always a
    /// coefficient's, unless it starts a chain.
    pub fn is_lone(&self) -> bool {
        self.entries.len() == 1 && !(self.is_centred() && self.row.is_none())
    }

    /// Its share of the variable that holds its parameter's free coordinates.
    pub fn free(&self, parts: &Parts) -> Expr {
        parts.parameters[self.parameter].free.gather(&self.entries)
    }

    /// The priors that a term states.
    fn stated(parts: &Parts, term: usize) -> Option<Vec<Self>> {
        let statement = parts.terms[term].statement.as_ref()?;
        if statement.variate.is_constant() {
            return None;
        }
        let Some((shape, location, scale)) = family(statement) else {
            return Self::of_vectors(parts, term, statement);
        };
        let (shape, coordinates, arguments) = match shape {
            Shape::Lognormal => (shape, statement.variate.ln(), [location, scale]),
            _ => (parts.parameters.iter())
                .filter(|parameter| parameter.value.is_same(&statement.variate))
                .find_map(|parameter| of_coordinates(parameter, shape, &location, &scale))
                .unwrap_or_else(|| {
                    let (variate, rest) = of_differences(parts, &statement.variate, &location)
                        .unwrap_or_else(|| (statement.variate.clone(), 0.0.into()));
                    (shape, variate, [location - rest, scale])
                }),
        };
        Some(vec![Self::new(
            parts,
            term,
            shape,
            &coordinates,
            arguments,
        )?])
    }

    fn new(
        parts: &Parts,
        term: usize,
        shape: Shape,
        coordinates: &Expr,
        [location, scale]: [Expr; 2],
    ) -> Option<Self> {
        let (parameter, entries) = locate(parts, coordinates)?;
        let fits = |argument: &Expr| argument.len() == 1 || argument.len() == entries.len();
        (fits(&location) && fits(&scale)).then(|| Self {
            parameter,
            entries,
            location,
            scale,
            tie: None,
            terms: vec![term],
            shape,
            row: None,
            outside: Expr::default(),
        })
    }

    /// A multivariate normal prior on short vectors, as one prior for each of their entries given
    /// those before it. On one long vector, it is one tied prior.
    fn of_vectors(parts: &Parts, term: usize, statement: &Statement) -> Option<Vec<Self>> {
        let arguments = statement.distribution.arguments();
        let [location, matrix] = &arguments[..] else {
            return None;
        };
        let size = matrix.len().isqrt();
        let is_process =
            size > MAX_EFFECTS && statement.variate.len() == size && !matrix.is_constant();
        let is_short = (2..=MAX_EFFECTS).contains(&size);
        if !(is_short || is_process) || arguments.iter().all(Expr::is_constant) {
            return None;
        }
        let factor = match statement.distribution.name() {
            "multi_normal" => Matrix::new(size, size, matrix).cholesky(),
            "multi_normal_cholesky" => Matrix::new(size, size, matrix),
            _ => return None,
        };
        if is_process {
            let arguments = [location.clone(), 1.0.into()];
            let prior = Self::new(parts, term, Shape::Other, &statement.variate, arguments)?;
            return is_worth_factoring(&factor).then(|| {
                vec![Self {
                    outside: matrix.sum(),
                    tie: Some(Tie::Lower(factor)),
                    ..prior
                }]
            });
        }
        let [variate, centre] = [&statement.variate, location]
            .map(|vectors| Matrix::new(size, vectors.len().div_ceil(size), vectors));
        let mut standardized: Vec<Expr> = Vec::new();
        let entry = |row: usize| {
            let earlier = standardized.iter().enumerate();
            let shift: Expr = earlier.map(|(at, one)| factor.at(row, at) * one).sum();
            let (values, mean) = (variate.row(row), centre.row(row) + shift);
            standardized.push((&values - &mean) / factor.at(row, row));
            Some(Self {
                row: Some(row),
                outside: location.sum() + matrix.sum(),
                ..Self::new(
                    parts,
                    term,
                    Shape::Other,
                    &values,
                    [mean, factor.at(row, row)],
                )?
            })
        };
        (0..size).map(entry).collect()
    }

    pub fn join(pieces: &[Self]) -> Self {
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
            outside: pieces.iter().map(|piece| piece.outside.clone()).sum(),
            ..pieces[0].clone()
        }
    }
}

/// The priors of each parameter in turn. No coordinate is in two of them.
pub(super) fn find(parts: &Parts) -> Vec<Prior> {
    let mut pieces: Vec<Prior> = (0..parts.terms.len())
        .filter_map(|term| Prior::stated(parts, term))
        .flatten()
        .collect();
    // A statement about the coordinates themselves has the first claim on them.
    let is_on_sum = |piece: &Prior| {
        let statement = parts.terms[piece.terms[0]].statement.as_ref();
        matches!(
            statement.and_then(|it| it.variate.as_map()),
            Some((Op::Add | Op::Sub, _))
        )
    };
    pieces.sort_by_key(|piece| (piece.parameter, is_on_sum(piece)));
    let mut priors = Vec::new();
    for pieces in pieces.chunk_by(|left, right| left.parameter == right.parameter) {
        let mut taken = vec![false; parts.parameters[pieces[0].parameter].free.len()];
        let mut is_fresh = |piece: &&Prior| {
            let mut entries = piece.entries.iter();
            entries.all(|&entry| !std::mem::replace(&mut taken[entry], true))
        };
        let mut fresh: Vec<Prior> = pieces.iter().filter(&mut is_fresh).cloned().collect();
        if fresh.len() < pieces.len() {
            // An entry of a vector could then rest on one that is mapped after it.
            fresh.retain(|piece| piece.row.is_none());
        }
        priors.extend(group(fresh));
    }
    let has_company: Vec<usize> = (priors.iter().filter(|prior| !prior.is_lone()))
        .map(|prior| prior.parameter)
        .collect();
    priors.retain(|prior| has_company.binary_search(&prior.parameter).is_ok());
    priors
}

/// Joins pieces of one kind, unless they are a few vectors, which may each have their own use.
fn group(mut pieces: Vec<Prior>) -> Vec<Prior> {
    if pieces.len() <= SEPARATE_PIECES && pieces.iter().all(|piece| piece.entries.len() > 1) {
        return pieces;
    }
    pieces.retain(|piece| piece.tie.is_none());
    let kind = |piece: &Prior| (piece.row, piece.shape as u8, piece.is_centred());
    pieces.sort_by_key(kind);
    let alike = pieces.chunk_by(|left, right| kind(left) == kind(right));
    alike.map(Prior::join).collect()
}

/// The free coordinates of a parameter that is a linear function of them, and their prior, given
/// the prior of its values.
fn of_coordinates(
    parameter: &Parameter,
    shape: Shape,
    location: &Expr,
    scale: &Expr,
) -> Option<(Shape, Expr, [Expr; 2])> {
    let arguments = match &parameter.constraint {
        Constraint::Affine { offset, multiplier } => {
            let location = match location.is_same(offset) {
                true => 0.0.into(),
                false => (location - offset) / multiplier,
            };
            let scale = match scale.is_same(multiplier) {
                true => 1.0.into(),
                false => scale / multiplier,
            };
            [location, scale]
        }
        // These coordinates are orthonormal, so alike normals stay alike and independent in them.
        Constraint::SumToZeroVector | Constraint::SumToZeroMatrix
            if shape == Shape::Normal && location.len() == 1 && scale.len() == 1 =>
        {
            [0.0.into(), scale.clone()]
        }
        _ => return None,
    };
    Some((Shape::Other, parameter.free.clone(), arguments))
}

/// A sum such as `x[2:] - rho * x[:n - 1]`, as its first summand and the rest. The first must pick from
/// a parameter's free coordinates, and the rest or the `location` must be seen to use those too.
fn of_differences(parts: &Parts, variate: &Expr, location: &Expr) -> Option<(Expr, Expr)> {
    let (mut first, mut rest) = (variate, Expr::default());
    for _ in 0..MAX_SUMMANDS {
        let Some((op @ (Op::Add | Op::Sub), [left, right])) = first.as_map() else {
            break;
        };
        (first, rest) = (
            left,
            if op == Op::Add {
                rest + right
            } else {
                rest - right
            },
        );
    }
    let free = &parts.parameters[locate(parts, first)?.0].free;
    let mut nearest = VecDeque::from([&rest, location]);
    let mut nodes = std::iter::from_fn(|| {
        let node = nearest.pop_front()?;
        nearest.extend(node.arguments().iter().take(3));
        Some(node)
    })
    .take(4 * MAX_SUMMANDS);
    nodes
        .any(|node| node.is_same(free))
        .then(|| (first.clone(), rest.clone()))
}

/// A truncated distribution has its bounds among its arguments, and so is not recognised.
pub(super) fn family(statement: &Statement) -> Option<(Shape, Expr, Expr)> {
    let distribution = &statement.distribution;
    let (shape, location, scale) = match (distribution.name(), &distribution.arguments()[..]) {
        ("std_normal", []) => (Shape::Normal, 0.0.into(), 1.0.into()),
        ("normal", [location, scale]) => (Shape::Normal, location.clone(), scale.clone()),
        ("lognormal", [location, scale]) => (Shape::Lognormal, location.clone(), scale.clone()),
        (name, arguments) => {
            let [centre, scale] = Family::named(name)?.centre_and_scale(arguments)?;
            (Shape::Other, centre.clone(), scale.clone())
        }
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
