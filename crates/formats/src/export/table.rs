//! All chains in one CSV table, as R's posterior package takes them.

use std::io::{self, Write};
use std::path::Path;

use crate::number::push_row;
use crate::output::{self, Pieces};
use crate::{DrawTable, FileError, Variable};

/// Writes a new CSV file with the columns `.chain`, `.iteration`, `.draw`, `lp__`, and one for each
/// element of each variable, named like `m[2,1]`.
pub fn export_table(path: impl AsRef<Path>, table: &DrawTable) -> Result<(), FileError> {
    // Names from another tool's header could otherwise run as formulas in a spreadsheet.
    let is_formula = |variable: &&Variable| variable.name.starts_with(['=', '+', '-', '@']);
    if let Some(variable) = table.variables.iter().find(is_formula) {
        return Err(FileError::Name(variable.name.clone()));
    }
    output::create_parent(path.as_ref())?;
    output::create(path.as_ref(), |file| write(file, table))
}

fn write(writer: impl Write, table: &DrawTable) -> io::Result<()> {
    let has_density = (table.chains.iter()).all(|chain| chain.statistic("lp__").is_some());
    let mut pieces = Pieces::new(writer);
    let leading = [".chain", ".iteration", ".draw"].into_iter();
    let leading = leading
        .chain(has_density.then_some("lp__"))
        .map(String::from);
    let elements = table.variables.iter().flat_map(Variable::element_names);
    let mut header = csv::Writer::from_writer(&mut pieces.bytes);
    header.write_record(leading.chain(elements))?;
    header.flush()?;
    drop(header);

    for (position, chain) in table.chains.iter().enumerate() {
        let density = chain.statistic("lp__").filter(|_| has_density);
        let variables = chain.columns.iter().map(|column| &**column);
        let columns: Vec<&[f64]> = density.into_iter().chain(variables).collect();
        for draw in 0..chain.draws() {
            let counters = [position, draw, position * table.draws() + draw];
            let counters = counters.into_iter().map(|counter| (counter + 1) as f64);
            let values = columns.iter().map(|column| column[draw]);
            push_row(&mut pieces.bytes, counters.chain(values));
            pieces.pass_on()?;
        }
    }
    pieces.finish()
}
