//! All chains in one CSV table, as R's posterior package takes them.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::Path;

use super::pieces;
use crate::number::push_row;
use crate::output::{self, Pieces};
use crate::{Chain, DrawTable, FileError, Variable};

/// Writes a new CSV file with the columns `.chain`, `.iteration`, `.draw`, `lp__`, and one for each
/// element of each variable, named like `m[2,1]`. A failure leaves no file.
///
/// `outline` need not have the variables' columns. `rows` is asked for at most `length` draws of a
/// chain at a time.
pub fn export_table<'a>(
    path: &Path,
    outline: &DrawTable,
    length: usize,
    mut rows: impl FnMut(usize, Range<usize>) -> Result<Chain<'a>, FileError>,
) -> Result<(), FileError> {
    // Names from another tool's header could otherwise run as formulas in a spreadsheet.
    let is_formula = |variable: &&Variable| variable.name.starts_with(['=', '+', '-', '@']);
    if let Some(variable) = outline.variables.iter().find(is_formula) {
        return Err(FileError::Name(variable.name.clone()));
    }
    output::create_parent(path)?;
    let mut table = Table {
        text: Pieces::new(File::create_new(path).map_err(FileError::writing(path))?),
        has_density: (outline.chains.iter()).all(|chain| chain.statistic("lp__").is_some()),
        draws: outline.draws(),
    };
    let fill = || {
        (table.add_header(&outline.variables)).map_err(FileError::writing(path))?;
        for (chain, draws) in pieces(outline.chains.len(), outline.draws(), length) {
            let piece = rows(chain, draws.clone())?;
            (table.add_rows(chain, draws, &piece)).map_err(FileError::writing(path))?;
        }
        table.text.finish().map_err(FileError::writing(path))
    };
    fill().inspect_err(|_| _ = fs::remove_file(path))
}

struct Table {
    text: Pieces<File>,
    has_density: bool,
    /// In each chain.
    draws: usize,
}

impl Table {
    fn add_header(&mut self, variables: &[Variable]) -> io::Result<()> {
        let leading = [".chain", ".iteration", ".draw"].into_iter();
        let leading = leading.chain(self.has_density.then_some("lp__"));
        let elements = variables.iter().flat_map(Variable::element_names);
        let mut header = csv::Writer::from_writer(&mut self.text.bytes);
        header.write_record(leading.map(String::from).chain(elements))?;
        header.flush()
    }

    fn add_rows(&mut self, chain: usize, draws: Range<usize>, piece: &Chain) -> io::Result<()> {
        let density = piece.statistic("lp__").filter(|_| self.has_density);
        let variables = piece.columns.iter().map(|column| &**column);
        let columns: Vec<&[f64]> = density.into_iter().chain(variables).collect();
        for (row, draw) in draws.enumerate() {
            let counters = [chain, draw, chain * self.draws + draw];
            let counters = counters.into_iter().map(|counter| (counter + 1) as f64);
            let values = columns.iter().map(|column| column[row]);
            push_row(&mut self.text.bytes, counters.chain(values));
            self.text.pass_on()?;
        }
        Ok(())
    }
}
