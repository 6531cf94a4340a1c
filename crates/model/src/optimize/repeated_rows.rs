//! Rows that agree in all their data are computed once, and counted in sums.
//!
//! Elementwise operations that feed one another make a component, which is folded as a whole so
//! that what its results share stays shared.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::MIN_ROWS;
use super::partition::Partition;
use crate::expr::{Expr, Indices, Kind};
use crate::graph::{Line, Listing, Rewrite};

/// Folding pays for its weights only if it leaves at most this many rows in four.
const QUARTERS_LEFT: usize = 3;

pub(super) fn fold(listing: &Listing<'_>, outputs: &[usize]) -> Option<Vec<Expr>> {
    let lines = &listing.lines;
    let component = components(lines);
    let folds = folds(lines, &component);
    if folds.is_empty() {
        return None;
    }
    let mut rewrite = Rewrite::new(listing);
    // The folded form of each line of a folded component.
    let mut short: FxHashMap<usize, Expr> = FxHashMap::default();
    for (index, line) in lines.iter().enumerate() {
        let summand = matches!(line.expr.kind(), Some(Kind::Sum)).then(|| line.argument(0));
        let replacement = if let Some(fold) = folds.get(&component[index]) {
            let folded = fold.shorten(line, &rewrite, &short);
            short.insert(index, folded.clone());
            Some(fold.lengthen(&folded))
        } else {
            summand.and_then(|rows| Some(folds.get(&component[rows])?.counts.dot(&short[&rows])))
        };
        rewrite.push(replacement);
    }
    rewrite.finish(outputs)
}

fn is_member(line: &Line<'_>) -> bool {
    line.expr.len() >= MIN_ROWS
        && matches!(
            line.expr.kind(),
            Some(Kind::Map(_) | Kind::Require(_) | Kind::Gather(_) | Kind::Product)
        )
}

/// The arguments that a member reads row by row.
fn row_arguments<'a>(line: &'a Line<'_>, lines: &'a [Line<'_>]) -> impl Iterator<Item = usize> {
    let elementwise = matches!(line.expr.kind(), Some(Kind::Map(_) | Kind::Require(_)));
    line.argument_lines()
        .filter(move |&argument| elementwise && lines[argument].expr.len() > 1)
}

/// For each line, the last line of its component.
fn components(lines: &[Line<'_>]) -> Vec<usize> {
    let mut parent: Vec<usize> = (0..lines.len()).collect();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_member(line)) {
        for mut member in row_arguments(line, lines).filter(|&argument| is_member(&lines[argument]))
        {
            while member != index {
                member = std::mem::replace(&mut parent[member], index);
            }
        }
    }
    for index in (0..lines.len()).rev() {
        parent[index] = parent[parent[index]];
    }
    parent
}

/// The components that are worth folding.
fn folds(lines: &[Line<'_>], component: &[usize]) -> FxHashMap<usize, Fold> {
    let mut members: Vec<usize> = (0..lines.len())
        .filter(|&line| is_member(&lines[line]))
        .collect();
    members.sort_by_key(|&line| component[line]);
    let fold = |members: &[usize]| {
        Some((
            component[members[0]],
            Fold::new(distinct_rows(members, lines)?),
        ))
    };
    members
        .chunk_by(|&left, &right| component[left] == component[right])
        .filter_map(fold)
        .collect()
}

fn distinct_rows(members: &[usize], lines: &[Line<'_>]) -> Option<Partition> {
    let members = || members.iter().map(|&member| &lines[member]);
    let leaves = members()
        .flat_map(|member| row_arguments(member, lines))
        .filter(|&leaf| !is_member(&lines[leaf]));
    let mut leaves: Vec<usize> = leaves.collect();
    leaves.sort_unstable();
    leaves.dedup();
    // Any leaf but a constant differs in every row. A gather alone has nothing to save.
    let data: Vec<&[f64]> = leaves
        .into_iter()
        .map(|leaf| lines[leaf].expr.values())
        .collect::<Option<_>>()?;
    let rows = members()
        .find(|member| !matches!(member.expr.kind(), Some(Kind::Gather(_))))?
        .expr
        .len();

    let mut partition = Partition::new(rows, rows * QUARTERS_LEFT / 4);
    for member in members() {
        match (member.expr.kind()?, member.expr.arguments()) {
            (Kind::Gather(indices), _) => partition.split_by_index(indices)?,
            (Kind::Product, [matrix, _]) => {
                matrix
                    .values()?
                    .chunks_exact(rows)
                    .try_for_each(|column| partition.split_by_value(column))?;
            }
            _ => {}
        }
    }
    data.into_iter()
        .try_for_each(|column| partition.split_by_value(column))?;
    Some(partition)
}

struct Fold {
    partition: Partition,
    class: Indices,
    /// How many rows each class has.
    counts: Expr,
}

impl Fold {
    fn new(partition: Partition) -> Self {
        let class: Indices = partition.class[..].into();
        let counts = Expr::from(1.0).scatter_checked(class.clone(), partition.first.len());
        Self {
            partition,
            class,
            counts,
        }
    }

    /// A member on the first row of each class, from the new forms of its arguments.
    fn shorten(
        &self,
        member: &Line<'_>,
        rewrite: &Rewrite<'_>,
        short: &FxHashMap<usize, Expr>,
    ) -> Expr {
        let first = &self.partition.first;
        let argument = |index: usize| rewrite.get(member.argument(index));
        match member.expr.kind() {
            Some(Kind::Gather(indices)) => {
                argument(0).gather_checked(self.partition.first_indices(indices))
            }
            Some(Kind::Product) => {
                let columns = argument(0)
                    .values()
                    .unwrap_or_default()
                    .chunks_exact(member.expr.len());
                let matrix = columns
                    .flat_map(|column| first.iter().map(|&row| column[row]))
                    .collect();
                argument(1).premultiply(&matrix, first.len())
            }
            _ => {
                let shortened = |line: usize| match (short.get(&line), rewrite.get(line)) {
                    (Some(folded), _) => folded.clone(),
                    (None, scalar) if scalar.len() == 1 => scalar.clone(),
                    (None, data) => data.gather(first),
                };
                let arguments: SmallVec<Expr, 3> = member.argument_lines().map(shortened).collect();
                member
                    .expr
                    .with_arguments(&arguments)
                    .broadcast(first.len())
            }
        }
    }

    fn lengthen(&self, folded: &Expr) -> Expr {
        folded.gather_checked(self.class.clone())
    }
}
