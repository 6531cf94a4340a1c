//! Where entries come from, behind all indexing and joining.

use super::Listing;
use crate::expr::{Expr, Kind};

/// One entry of one computed value. Equal origins are the same function of the parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    line: usize,
    row: usize,
}

/// The origin of each entry of each of `columns`. Only those from one call can be compared.
pub fn origins(columns: &[Expr]) -> Vec<Vec<Origin>> {
    let mut listing = Listing::default();
    let roots: Vec<usize> = columns.iter().map(|column| listing.add(column)).collect();
    // Empty for a line that computes its own entries.
    let mut moved: Vec<Vec<Origin>> = Vec::with_capacity(listing.lines.len());
    let origin = |moved: &[Vec<Origin>], line: usize, row: usize| {
        (moved[line].get(row).copied()).unwrap_or(Origin { line, row })
    };
    let all = |moved: &[Vec<Origin>], line: usize| -> Vec<Origin> {
        let rows = 0..listing.lines[line].expr.len();
        rows.map(|row| origin(moved, line, row)).collect()
    };
    for line in &listing.lines {
        let pick = |row: usize| origin(&moved, line.argument(0), row);
        let entries = match line.expr.kind() {
            Some(Kind::Broadcast) => vec![pick(0); line.expr.len()],
            Some(Kind::Slice(start)) => (*start..start + line.expr.len()).map(pick).collect(),
            Some(Kind::Gather(rows)) => rows.iter().map(|&row| pick(row as usize)).collect(),
            Some(Kind::Concat) => (line.argument_lines())
                .flat_map(|part| all(&moved, part))
                .collect(),
            _ => Vec::new(),
        };
        moved.push(entries);
    }
    roots.into_iter().map(|root| all(&moved, root)).collect()
}
