//! Unrolled first-order linear recurrences as one operation on columns.
//!
//! Each state becomes an entry of that operation. Whatever else the loop computed then reads a
//! column, and can be [batched](super::batch).

use std::slice::Iter;

use rustc_hash::FxHashMap;

use super::chains::{Chain, Search, Step, Token};
use super::loops::Loops;
use crate::column::recurrences;
use crate::expr::{Domain, Expr, Kind, Op};
use crate::graph::{Listing, Rewrite};

/// `outputs` with their linear chains as recurrences, or `None` if they have none.
pub(super) fn roll(listing: &Listing<'_>, outputs: &[usize], loops: &Loops) -> Option<Vec<Expr>> {
    let (lines, uses, components) = (&listing.lines[..], &loops.uses, &loops.components);
    let mut search = Search::new(lines, loops);
    let found: Vec<Option<Vec<Chain>>> = (components.iter())
        .map(|it| it.cyclic.then(|| search.chains(&it.lines))?)
        .collect();
    let last = found.iter().rposition(Option::is_some)?;

    // A start is read from the column only if it looks like one of the series.
    let is_own_start = |step: &Step| {
        uses[step.from] <= uses[step.to]
            && !matches!(lines[step.from].expr.kind(), None | Some(Kind::Variable(_)))
    };
    let mut rewrite = Rewrite::new(listing);
    let mut states: Vec<Option<Expr>> = vec![None; lines.len()];
    // One recurrence may feed another, so they are built in the order of the components.
    for (component, chains) in components.iter().zip(&found[..=last]) {
        (component.lines.iter()).for_each(|&line| rewrite.decide(line, None));
        let Some(chains) = chains else { continue };
        let column = states_of(chains, &rewrite);
        let rows = chains.iter().flat_map(|chain| {
            let start = is_own_start(&chain[0]).then_some(chain[0].from);
            std::iter::once(start).chain(chain.iter().map(|step| Some(step.to)))
        });
        for (row, line) in rows
            .enumerate()
            .filter_map(|(row, line)| Some((row, line?)))
        {
            states[line] = Some(column.at(row));
            rewrite.decide(line, states[line].clone());
        }
        (component.lines.iter()).for_each(|&line| rewrite.decide(line, states[line].clone()));
    }
    // What read a chain's first states may have come before it.
    states.into_iter().for_each(|state| rewrite.push(state));
    rewrite.finish(outputs)
}

/// The start and then the states of each chain, end to end.
fn states_of(chains: &[Chain], rewrite: &Rewrite<'_>) -> Expr {
    // The step that gives each row after the first, unless a chain starts there.
    let rows: Vec<Option<&Step>> = (chains.iter())
        .flat_map(|chain| std::iter::once(None).chain(chain.iter().map(Some)))
        .skip(1)
        .collect();
    let column = |lines: &mut dyn Iterator<Item = usize>| {
        Expr::concat(lines.map(|line| rewrite.get(line).clone()))
    };
    let mut slopes = vec![Expr::from(0.0).broadcast(chains.len() - 1)];
    let mut inputs = vec![column(&mut chains[1..].iter().map(|chain| chain[0].from))];
    let mut order: Vec<usize> = (0..rows.len()).filter(|&row| rows[row].is_none()).collect();
    for group in alike(&rows) {
        let steps: Vec<&Step> = group.iter().filter_map(|&row| rows[row]).collect();
        let mut coefficients = (0..steps[0].coefficients.len())
            .map(|place| column(&mut steps.iter().map(|step| step.coefficients[place])));
        let (slope, input) = affine(&mut steps[0].formula.iter(), &mut coefficients);
        slopes.push(slope.unwrap_or_default().broadcast(group.len()));
        inputs.push(input.broadcast(group.len()));
        order.extend(group);
    }
    let mut places = vec![0; rows.len()];
    (order.iter().enumerate()).for_each(|(place, &row)| places[row] = place);

    let continues: Expr = rows.iter().map(|row| f64::from(row.is_some())).collect();
    let links = match one_value(&slopes[1..]) {
        Some(slope) => continues.select(slope, 0.0),
        None => Expr::concat(slopes).gather(&places),
    };
    let start = rewrite.get(chains[0][0].from).clone();
    let inputs = Expr::concat([start, Expr::concat(inputs).gather(&places)]);
    keeping_failures(recurrences(&links, &inputs, &continues), &rows, &continues)
}

/// The value in every row of all the `columns`, if they show that there is only one.
fn one_value(columns: &[Expr]) -> Option<Expr> {
    let value = |column: &Expr| column.repeated().unwrap_or_else(|| column.clone());
    let first = value(&columns[0]);
    (first.len() == 1 && columns.iter().all(|it| value(it).is_same(&first))).then_some(first)
}

/// `states`, but NaN in the rest of a chain once a step has taken the root of a negative state.
fn keeping_failures(states: Expr, rows: &[Option<&Step>], continues: &Expr) -> Expr {
    let takes_root =
        |row: &Option<&Step>| row.is_some_and(|step| step.formula.contains(&Token::SquaredRoot));
    if !rows.iter().any(takes_root) {
        return states;
    }
    let roots: Expr = rows.iter().map(|row| f64::from(takes_root(row))).collect();
    let checked =
        (states.slice(0..rows.len())).require(Domain::NON_NEGATIVE, "the argument of sqrt");
    let failures = Expr::concat([
        0.0.into(),
        roots.weight(Expr::default().upholding(&checked)),
    ]);
    states + recurrences(continues, &failures, continues)
}

/// The rows of the steps, in groups that share a formula.
fn alike(rows: &[Option<&Step>]) -> Vec<Vec<usize>> {
    let (mut known, mut groups) = (FxHashMap::default(), Vec::<Vec<usize>>::new());
    for (row, step) in rows.iter().enumerate() {
        let Some(step) = step else { continue };
        let group = *known.entry(&step.formula[..]).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[group].push(row);
    }
    groups
}

/// The slope of `formula` in the state, if it reads the state, and its value where that is zero.
fn affine(
    formula: &mut Iter<'_, Token>,
    coefficients: &mut impl Iterator<Item = Expr>,
) -> (Option<Expr>, Expr) {
    let op = match formula.next() {
        Some(&Token::Apply(op)) => op,
        Some(Token::Coefficient) => return (None, coefficients.next().unwrap_or_default()),
        _ => return (Some(1.0.into()), 0.0.into()),
    };
    let left = affine(formula, coefficients);
    if op == Op::Neg {
        return (left.0.map(|slope| -slope), 0.0 - left.1);
    }
    let apply = |left: Expr, right: Expr| Expr::map(op, [left, right]);
    match (op, left, affine(formula, coefficients)) {
        (Op::Add | Op::Sub, left, right) => {
            let slope = apply(left.0.unwrap_or_default(), right.0.unwrap_or_default());
            (Some(slope), apply(left.1, right.1))
        }
        (_, (slope, input), (None, factor)) | (_, (_, factor), (slope, input)) => {
            let scaled = |part: Expr| apply(part, factor.clone());
            let is_zero = input.value() == Some(0.0);
            (
                slope.map(scaled),
                if is_zero { input } else { scaled(input) },
            )
        }
    }
}
