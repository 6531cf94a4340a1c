//! What is left of a prior once some entries are held: their own densities go, and all else stays as it was.

use std::sync::Arc;

use drawmill_model::distributions::{MultiNormal, MultiStudentT};
use drawmill_model::{
    Distribution, Expr, Matrix, Model, Parameter, Parts, Statement, Term, TermKind, Wiring,
    summands,
};

use crate::Error;
use crate::prior::masses;
use crate::prior::plan::locate_terms;
use crate::restriction::{Excerpt, Hold, others, rows_of};

/// The prior's terms, less the rows that state a held entry's prior or depend on held entries alone.
///
/// If it `keeps_masses`, such a row leaves its mass within the entry's bounds behind. That is the weight which it
/// gave its arguments, and what a truncation term cancels.
pub(super) fn without_own_priors(
    model: &Model,
    holds: &[Hold],
    keeps_masses: bool,
) -> Result<Vec<Excerpt>, Error> {
    let (parts, terms) = (model.parts(), model.prior_terms()?);
    let mut excerpts = Vec::new();
    for (&term, located) in terms.iter().zip(locate_terms(&parts.parameters, &terms)) {
        let Some((statement, (index, places))) = term.statement.as_ref().zip(located) else {
            excerpts.push(match term.kind {
                TermKind::Guard => (term.clone(), None),
                _ => (pruned(parts, holds, term)?, None),
            });
            continue;
        };
        let parameter = &parts.parameters[index];
        let is_free = complement(&holds[index], parameter);
        let is_free: Vec<bool> = places.iter().map(|&place| is_free[place]).collect();
        let (free, held): (Vec<usize>, Vec<usize>) = (0..places.len()).partition(|&at| is_free[at]);
        if held.is_empty() {
            excerpts.push((term.clone(), None));
            continue;
        }
        if keeps_masses
            && parameter.constraint.rank() == 0
            && let Some(mass) = masses::of_rows(statement, parameter, &places)
        {
            let mass = Term {
                log_density: rows_of(&mass, &held).broadcast(held.len()),
                statement: None,
                kind: TermKind::Truncation,
                ..term.clone()
            };
            excerpts.push((pruned(parts, holds, &mass)?, None));
        }
        if free.is_empty() {
            continue;
        }
        if places.len() == term.log_density.len() {
            excerpts.push((term.clone(), Some(free)));
        } else if let Some(statements) = conditioned(statement, &is_free) {
            let restated = |statement: Statement| Term {
                log_density: statement.distribution.log_density(&statement.variate),
                statement: Some(statement),
                ..term.clone()
            };
            excerpts.extend(statements.into_iter().map(|it| (restated(it), None)));
        } else {
            excerpts.push((term.clone(), None));
        }
    }
    Ok(excerpts)
}

/// The distribution of the free entries of a multivariate normal or Student t statement, given the others.
fn conditioned(statement: &Statement, is_free: &[bool]) -> Option<Vec<Statement>> {
    let (distribution, variate) = (&statement.distribution, &statement.variate);
    let (arguments, size) = (distribution.arguments(), *distribution.shape().first()?);
    let (degrees, [location, matrix]) = arguments.split_last_chunk()?;
    let matrix = Matrix::new(size, size, matrix.clone());
    let scale = match distribution.name() {
        "multi_normal" | "multi_student_t" => matrix,
        "multi_normal_cholesky" | "multi_student_t_cholesky" => matrix.tcrossprod(),
        "multi_normal_prec" => matrix.inverse_spd(),
        _ => return None,
    };
    // Vectors with the same entries held share a statement, in which they are the columns.
    let mut patterns: Vec<&[bool]> = is_free.chunks(size).collect();
    patterns.retain(|pattern| pattern.contains(&true));
    patterns.sort_unstable();
    patterns.dedup();
    let given = |pattern: &[bool]| {
        let (free, held): (Vec<usize>, Vec<usize>) = (0..size).partition(|&at| pattern[at]);
        let starts = (0..is_free.len()).step_by(size);
        let starts: Vec<usize> = starts
            .filter(|&at| is_free[at..].starts_with(pattern))
            .collect();
        let pick = |column: &Expr, starts: &[usize], rows: &[usize]| {
            let places = (starts.iter()).flat_map(|start| rows.iter().map(move |row| start + row));
            let places: Vec<usize> = places.map(|place| place % column.len()).collect();
            Matrix::new(rows.len(), starts.len(), column.gather(&places))
        };
        let (order, known) = ([&held[..], &free].concat(), held.len());
        let whole = scale.pick(&order, &order).cholesky();
        let factor = whole.block(known..size, known..size);
        // Only a Student t's spread changes with what is given.
        let shared = if known > 0 && !degrees.is_empty() {
            1
        } else {
            starts.len()
        };
        let restate = |starts: &[usize]| {
            let (mut centre, mut squares) = (pick(location, starts, &free), Expr::default());
            if known > 0 {
                let offsets = pick(variate, starts, &held) - pick(location, starts, &held);
                let scores = whole.block(0..known, 0..known).solve_lower(offsets);
                centre = centre + whole.block(known..size, 0..known) * &scores;
                squares = (scores.entries() * scores.entries()).sum();
            }
            let distribution: Arc<dyn Distribution> = match degrees.first() {
                None => Arc::new(MultiNormal::cholesky(centre, &factor)),
                Some(degrees) => {
                    let stretch = ((degrees + squares) / (degrees + known)).sqrt();
                    let factor = factor.map(|entries| entries * stretch);
                    Arc::new(MultiStudentT::cholesky(degrees + known, centre, factor))
                }
            };
            Statement {
                variate: pick(variate, starts, &free).into_entries(),
                distribution,
            }
        };
        starts.chunks(shared).map(restate).collect::<Vec<_>>()
    };
    Some(patterns.into_iter().flat_map(given).collect())
}

/// For each entry of a parameter, whether it is not held.
fn complement(hold: &Hold, parameter: &Parameter) -> Vec<bool> {
    let mut is_kept = vec![true; parameter.layout.len()];
    hold.places.iter().for_each(|&place| is_kept[place] = false);
    is_kept
}

/// A term without the summands that depend on held entries alone, which need not be finite there.
///
/// A summand of both held and free entries may be the prior of either, so it is refused unless a
/// statement shows that it is a density of free ones, or it only normalises a density.
fn pruned(parts: &Parts, holds: &[Hold], term: &Term) -> Result<Term, Error> {
    let (parameters, variables) = (&parts.parameters, parts.free());
    let parts = summands(&term.log_density);
    let variate = term.statement.as_ref().map(|it| it.variate.clone());
    let columns: Vec<Expr> = parts.iter().cloned().chain(variate).collect();
    let wiring = Wiring::new(&variables, &columns);
    let coordinates = |(parameter, hold): (&Parameter, &Hold)| {
        complement(hold, parameter)
            .into_iter()
            .take(parameter.free.len())
    };
    let mut is_live: Vec<bool> = parameters.iter().zip(holds).flat_map(coordinates).collect();
    let mut is_held: Vec<bool> = is_live.iter().map(|it| !it).collect();
    for node in is_live.len()..wiring.nodes() {
        is_held.push(wiring.inputs(node).iter().any(|&input| is_held[input]));
        is_live.push(wiring.inputs(node).iter().any(|&input| is_live[input]));
    }
    let nodes = |column: usize| {
        let wiring = &wiring;
        (0..columns[column].len()).filter_map(move |row| wiring.node(column, row))
    };
    let is_of_free = term.statement.is_some() && nodes(parts.len()).all(|node| is_live[node]);
    let is_mixed = |node: usize| is_live[node] && is_held[node];
    let is_clear = is_of_free || term.kind == TermKind::Truncation;
    if !is_clear && (0..parts.len()).flat_map(nodes).any(is_mixed) {
        return Err(Error::Setting(format!(
            "{} ties what the null holds to other parameters, and does not show whose prior it is; \
             write each such prior as a statement `parameter ~ distribution(...)` of its own, or \
             write the null as a program and compare the two",
            term.label
        )));
    }
    let mut is_changed = false;
    let keep = |(column, part): (usize, &Expr)| {
        let is_dead = |&row: &usize| wiring.node(column, row).is_some_and(|node| !is_live[node]);
        let dead: Vec<usize> = (0..part.len()).filter(is_dead).collect();
        is_changed |= !dead.is_empty();
        let rows = others(&dead, part.len());
        rows_of(part, &rows).broadcast(rows.len())
    };
    let log_density = Expr::concat(parts.iter().enumerate().map(keep));
    Ok(match is_changed {
        true => Term {
            log_density,
            statement: None,
            ..term.clone()
        },
        false => term.clone(),
    })
}
