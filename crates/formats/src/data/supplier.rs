//! Decides which file or value supplies each declared variable.

use std::collections::HashSet;

use super::table::{Header, Match};
use super::{Data, DataError, DataFault, Declaration, Place};
use crate::Array;

/// Where a variable's values are.
pub(super) enum Supplier<'a> {
    Given { source: &'a str, array: &'a Array },
    Json { source: &'a str, array: &'a Array },
    Table { table: usize, fields: Vec<usize> },
}

/// The supplier of each declaration, in order. `headers` has one entry for each table.
pub(super) fn choose<'a>(
    data: &'a Data,
    headers: &[Header],
    declarations: &[Declaration],
) -> Result<Vec<Option<Supplier<'a>>>, DataError> {
    let mut search = Search {
        data,
        headers,
        declarations,
        taken: HashSet::new(),
        chosen: declarations.iter().map(|_| None).collect(),
    };
    // Arrays go first, so that a column `n` goes to the array `n` and not to the size `N`.
    let (scalars, arrays): (Vec<usize>, Vec<usize>) =
        (0..declarations.len()).partition(|&position| declarations[position].sizes.is_empty());
    for position in arrays.into_iter().chain(scalars) {
        let supplier = search.find(&declarations[position])?;
        if let Some(Supplier::Table { table, fields }) = &supplier {
            (search.taken).extend(fields.iter().map(|&field| (*table, field)));
        }
        search.chosen[position] = supplier;
    }
    Ok(search.chosen)
}

struct Search<'a, 'b> {
    data: &'a Data,
    headers: &'b [Header],
    declarations: &'b [Declaration],
    /// The table and field of each column that has its variable.
    taken: HashSet<(usize, usize)>,
    chosen: Vec<Option<Supplier<'a>>>,
}

impl<'a> Search<'a, '_> {
    fn find(&self, declaration: &Declaration) -> Result<Option<Supplier<'a>>, DataError> {
        let name = &declaration.name;
        if let Some(given) = self.data.given.get(name) {
            let (source, array) = (given.source(), &given.array);
            return Ok(Some(Supplier::Given { source, array }));
        }
        let mut found = self.in_json(name)?;
        if !self.headers.is_empty() && !self.is_implied(name) {
            found.extend(self.in_tables(declaration, Match::Exact)?);
            if found.is_empty() {
                found = self.in_tables(declaration, Match::AnyCase)?;
            }
        }
        if let [first, second, ..] = &found[..] {
            let (name, other) = (name.clone(), self.source(first).to_owned());
            return Err(Place::new(self.source(second)).error(DataFault::Duplicate { name, other }));
        }
        Ok(found.pop())
    }

    /// The JSON files that give `name`, less those that repeat an earlier file's value.
    fn in_json(&self, name: &str) -> Result<Vec<Supplier<'a>>, DataError> {
        let mut found: Vec<(&str, &Array)> = Vec::new();
        for file in &self.data.json_files {
            if let Some(array) = file.get(name)?
                && found.iter().all(|(_, earlier)| *earlier != array)
            {
                found.push((&file.name, array));
            }
        }
        let supplier = |(source, array)| Supplier::Json { source, array };
        Ok(found.into_iter().map(supplier).collect())
    }

    fn in_tables(
        &self,
        declaration: &Declaration,
        rule: Match,
    ) -> Result<Vec<Supplier<'a>>, DataError> {
        let mut found = Vec::new();
        for (table, header) in self.headers.iter().enumerate() {
            let free = |field| {
                !self.taken.contains(&(table, field))
                    && (rule == Match::Exact || !self.is_reserved(&header.names[field]))
            };
            let fields = (header.fields(declaration, rule, free))
                .map_err(|fault| self.data.tables[table].place().error(fault))?;
            if !fields.is_empty() {
                found.push(Supplier::Table { table, fields });
            }
        }
        Ok(found)
    }

    /// Whether `name` is the row count or the level count of a column already chosen.
    fn is_implied(&self, name: &str) -> bool {
        let implies = |(declaration, supplier): (&Declaration, &Option<Supplier>)| {
            matches!(supplier, Some(Supplier::Table { .. })) && declaration.implies(name)
        };
        self.declarations.iter().zip(&self.chosen).any(implies)
    }

    /// Whether a column bears the exact name of a variable that is not a mere size.
    fn is_reserved(&self, column: &str) -> bool {
        self.declarations.iter().any(|other| other.name == column)
            && !self.declarations.iter().any(|other| other.implies(column))
    }

    fn source(&self, supplier: &Supplier<'a>) -> &'a str {
        match supplier {
            Supplier::Given { source, .. } | Supplier::Json { source, .. } => source,
            Supplier::Table { table, .. } => &self.data.tables[*table].name,
        }
    }
}
