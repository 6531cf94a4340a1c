//! Proof that a failure cannot pass unnoticed.
//!
//! A failed check gives NaN, but a comparison, a choice or an index may drop that on the way to an output.

use super::{Line, Listing};
use crate::expr::{Expr, Kind, Op};

/// For each of `results`, whether the graph shows that it cannot fail without a NaN in `outputs`.
///
/// To fail is to be NaN, but by overflow or a division by zero. The result of an
/// [`Operation`](crate::Operation) fails only when the operation does.
///
/// ```
/// use drawmill_model::{Expr, shows_in};
///
/// let x = Expr::variable(1);
/// let (added, compared, safe) = (x.ln(), x.sqrt(), x.exp());
/// let output = 2.0 * &added + compared.gt(1.0);
/// assert_eq!(shows_in(&[output], &[added, compared, safe]), [true, false, true]);
/// ```
pub fn shows_in(outputs: &[Expr], results: &[Expr]) -> Vec<bool> {
    let mut listing = Listing::default();
    let outputs: Vec<usize> = outputs.iter().map(|output| listing.add(output)).collect();
    let results: Vec<usize> = results.iter().map(|result| listing.add(result)).collect();
    let lines = &listing.lines[..];

    let mut reach = vec![Reach::None; lines.len()];
    outputs.iter().for_each(|&line| reach[line] = Reach::All);
    for (index, line) in lines.iter().enumerate().rev() {
        let (earlier, rest) = reach.split_at_mut(index);
        if matches!(&rest[0], Reach::Rows(rows) if !rows.contains(&false)) {
            rest[0] = Reach::All;
        }
        pass_back(line, &rest[0], earlier);
    }

    let (mut every_nan, mut failure) = (Vec::<bool>::new(), Vec::<bool>::new());
    for (line, reach) in lines.iter().zip(&reach) {
        let sources = &line.arguments[line.expr.nan_sources()];
        let in_all_sources = |shows: &[bool]| sources.iter().all(|&line| shows[line as usize]);
        let (is_operation, is_view) = match line.expr.kind() {
            Some(Kind::Operation(_)) => (true, false),
            Some(Kind::Slice(_) | Kind::Gather(_) | Kind::Concat) => (false, true),
            _ => (false, false),
        };
        let shows_whole = is_operation && *reach != Reach::None;
        let shows = *reach == Reach::All
            || (in_all_sources(&every_nan) && (shows_whole || !line.expr.can_make_nan()));
        failure.push(shows || shows_whole || (is_view && in_all_sources(&failure)));
        every_nan.push(shows);
    }
    results.into_iter().map(|line| failure[line]).collect()
}

/// Which NaNs of a line surely reach an output.
#[derive(Clone, PartialEq)]
enum Reach {
    None,
    /// Only a NaN in every row at once.
    Whole,
    /// A NaN in any of these rows, of which there is at least one.
    Rows(Box<[bool]>),
    All,
}

impl Reach {
    fn has(&self, row: usize) -> bool {
        match self {
            Self::None | Self::Whole => false,
            Self::Rows(rows) => rows[row],
            Self::All => true,
        }
    }

    /// Adds `rows` of a line of `len` entries. A single entry stands for every row.
    fn add_rows(&mut self, len: usize, rows: impl Iterator<Item = usize>) {
        for row in rows {
            match self {
                Self::All => return,
                _ if len == 1 => *self = Self::All,
                Self::Rows(rows) => rows[row] = true,
                _ => *self = Self::Rows((0..len).map(|other| other == row).collect()),
            }
        }
    }

    fn add_whole(&mut self) {
        if *self == Self::None {
            *self = Self::Whole;
        }
    }
}

/// Hands what reaches an output from `line` on to its arguments, which are among the `earlier` lines.
fn pass_back(line: &Line<'_>, own: &Reach, earlier: &mut [Reach]) {
    let Some(kind) = line.expr.kind().filter(|_| *own != Reach::None) else {
        return;
    };
    let (arguments, mut start) = (line.expr.arguments(), 0);
    let rows = || (0..line.expr.len()).filter(|&row| own.has(row));
    for (place, (argument, index)) in arguments.iter().zip(line.argument_lines()).enumerate() {
        let (reach, len) = (&mut earlier[index], argument.len());
        start += len;
        match (kind, passage(kind, arguments, place)) {
            (_, Passage::Never) => continue,
            (_, Passage::Where(weights, wanted)) => {
                let passes = |&row: &usize| (weights[row.min(weights.len() - 1)] != 0.0) == wanted;
                reach.add_rows(len, rows().filter(passes));
                continue;
            }
            (Kind::Slice(first), _) => reach.add_rows(len, rows().map(|row| first + row)),
            (Kind::Gather(from), _) => reach.add_rows(len, rows().map(|row| from[row] as usize)),
            _ if *own == Reach::All => *reach = Reach::All,
            (Kind::Concat, _) => {
                reach.add_rows(len, (0..len).filter(|row| own.has(start - len + row)));
                continue;
            }
            (Kind::Scatter(to), _) => {
                reach.add_rows(len, (0..len).filter(|&row| own.has(to[row] as usize)));
                continue;
            }
            // Each entry of these enters every entry of the result.
            (Kind::Sum | Kind::Product | Kind::TransposedProduct, _) => *reach = Reach::All,
            (Kind::Operation(_), _) => {}
            _ => reach.add_rows(len, rows()),
        }
        match len {
            1 => *reach = Reach::All,
            _ => reach.add_whole(),
        }
    }
}

/// When a NaN in an argument passes to the result.
enum Passage<'a> {
    Never,
    Always,
    /// In the rows where it is this true that these numbers are not zero.
    Where(&'a [f64], bool),
}

fn passage<'a>(kind: &Kind, arguments: &'a [Expr], place: usize) -> Passage<'a> {
    let passes = match (kind, place) {
        _ if arguments[place].is_constant() => false,
        (Kind::Map(Op::Weight | Op::Select), 1..) => {
            let weights = arguments[0].values();
            return weights.map_or(Passage::Never, |weights| {
                Passage::Where(weights, place == 1)
            });
        }
        (Kind::Map(Op::Less | Op::AtMost | Op::Equal | Op::Select), _) => false,
        (Kind::Map(Op::Special(function)), _) => {
            arguments.len() == 1 && (function.evaluate)(f64::NAN, 0.0, 0.0).is_nan()
        }
        (Kind::Operation(operation), _) => operation.keeps_nan(),
        _ => true,
    };
    match passes {
        true => Passage::Always,
        false => Passage::Never,
    }
}
