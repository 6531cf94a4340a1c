//! Matches data against declarations: reads the tables, codes labels and infers sizes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::bound::{BoundData, Origin, Variable, nearest};
use super::labels::{self, TextColumn};
use super::supplier::{self, Supplier};
use super::table::{Column, Contents, Header, Rows};
use super::{Data, DataError, DataFault, Declaration, Place};
use crate::{Array, text};

/// With an `original`, these are new data for the same model, whose groups are already known.
pub(super) fn bind(
    data: &Data,
    declarations: &[Declaration],
    original: Option<&BoundData>,
) -> Result<BoundData, DataError> {
    check_typed_names(data, declarations).map_err(|error| match original {
        Some(_) => Place::new(super::rows::SOURCE).error(*error.fault),
        None => error,
    })?;
    let mut headers = (data.tables.iter())
        .map(|table| Header::find(table, declarations))
        .collect::<Result<Vec<_>, _>>()?;
    if original.is_some() {
        // Outcomes that are yet to be seen often have a column all the same.
        for (table, header) in data.tables.iter().zip(&mut headers) {
            table.forget_blank_columns(header)?;
        }
    }
    let mut binding = Binding {
        data,
        declarations,
        original,
        bound: BoundData::new(declarations, offered_names(data, &headers)),
        text_columns: Vec::new(),
    };
    binding.bound.labels.clone_from(&data.labels);
    let mut columns: Vec<Vec<Column>> = headers.iter().map(|_| Vec::new()).collect();
    let suppliers = supplier::choose(data, &headers, declarations)?;
    for (declaration, supplier) in declarations.iter().zip(suppliers) {
        let (array, origin) = match supplier {
            None => continue,
            Some(Supplier::Given { array, .. }) if original.is_some() => {
                // A lone number for a list is one new row.
                let is_row = array.shape().is_empty() && declaration.sizes.len() == 1;
                let row = is_row.then(|| Array::from(&array.values()[..]));
                let origin = Origin::Given(super::rows::SOURCE.into());
                (binding.bound).set(&declaration.name, row.unwrap_or(array.clone()), origin);
                continue;
            }
            Some(Supplier::Given { source, array }) => (array, Origin::Given(source.to_owned())),
            Some(Supplier::Json { source, array }) => (array, Origin::Json(source.to_owned())),
            Some(Supplier::Table { table, fields }) => {
                columns[table].push(Column::new(declaration, fields));
                continue;
            }
        };
        binding.bound.set(&declaration.name, array.clone(), origin);
    }
    for (table, (header, columns)) in headers.iter().zip(columns).enumerate() {
        binding.read_table(table, header, columns)?;
    }
    binding.infer_lengths();
    if let Some(original) = original {
        binding.reuse_codes(original)?;
    } else {
        binding.code_labels()?;
        binding.infer_group_counts();
    }
    Ok(binding.bound)
}

fn check_typed_names(data: &Data, declarations: &[Declaration]) -> Result<(), DataError> {
    let declared = || declarations.iter().map(|declaration| &*declaration.name);
    let is_slip = |name: &str| !declared().any(|declared| declared == name);
    match (data.given.iter()).find(|(name, given)| given.typed && is_slip(name)) {
        None => Ok(()),
        Some((name, given)) => {
            let hint = nearest(name, declared()).map(|near| format!("; did you mean `{near}`?"));
            let (name, hint) = (text::excerpt(name), hint.unwrap_or_default());
            Err(Place::new(given.source()).error(DataFault::Undeclared { name, hint }))
        }
    }
}

/// Each file with the names that it holds, for messages about absent variables.
fn offered_names(data: &Data, headers: &[Header]) -> Vec<(String, Vec<String>)> {
    let json = (data.json_files.iter())
        .map(|file| (file.name.clone(), file.names().map(str::to_owned).collect()));
    let tables = (data.tables.iter().zip(headers))
        .map(|(table, header)| (table.name.clone(), header.names.clone()));
    json.chain(tables).collect()
}

struct Binding<'a> {
    data: &'a Data,
    declarations: &'a [Declaration],
    original: Option<&'a BoundData>,
    bound: BoundData,
    /// Columns that wait for their codes until all tables are read.
    text_columns: Vec<(&'a Declaration, Origin, TextColumn)>,
}

impl<'a> Binding<'a> {
    fn read_table(
        &mut self,
        position: usize,
        header: &Header,
        mut columns: Vec<Column<'a>>,
    ) -> Result<(), DataError> {
        let table = &self.data.tables[position];
        if columns.is_empty() {
            let note = format!("{}: the model uses none of its columns", table.name);
            self.bound.notes.push(note);
            return Ok(());
        }
        let rows = Arc::new(table.read(header, &mut columns, self.data.missing)?);
        if !rows.dropped.is_empty() {
            (self.check_alignment(&columns)).map_err(|fault| table.place().error(fault))?;
            self.bound.dropped_rows += rows.dropped.len();
            self.bound.notes.push(dropped_note(&table.name, &rows));
        }
        for column in columns {
            let declaration = column.declaration;
            let name = |&field: &usize| header.names[field].clone();
            let origin = Origin::Table {
                source: table.name.clone(),
                columns: column.fields.iter().map(name).collect(),
                rows: Arc::clone(&rows),
            };
            let was_text = (self.original).is_some_and(|it| it.labels(declaration.key()).is_some());
            match column.finish(&origin.place(&declaration.name), &rows.lines, was_text)? {
                Contents::Numbers(array) => self.bound.set(&declaration.name, array, origin),
                Contents::Text(text) => {
                    self.infer_sizes(declaration, &[rows.lines.len()], &origin);
                    self.text_columns.push((declaration, origin, text));
                }
            }
        }
        Ok(())
    }

    /// Dropping rows renumbers them, which is safe only if nothing outside the table counts them.
    fn check_alignment(&self, columns: &[Column]) -> Result<(), DataFault> {
        let is_here = |other: &Declaration| columns.iter().any(|c| c.declaration == other);
        // New data need not give every variable.
        let may_be_given = |other: &Declaration| {
            self.original.is_none()
                || self.data.tables.len() > 1
                || self.bound.contains(&other.name)
        };
        let sizes = columns
            .iter()
            .filter_map(|c| c.declaration.sizes.first()?.name());
        for size in sizes {
            let counts_rows = |other: &&Declaration| {
                other.implies(size) && !is_here(other) && may_be_given(other)
            };
            if let Some(other) = self.declarations.iter().find(counts_rows) {
                let (size, other) = (size.to_owned(), other.name.clone());
                return Err(DataFault::DropMisaligns { size, other });
            }
        }
        Ok(())
    }

    /// Takes absent sizes from tables and from lists given directly. A JSON file must state its
    /// own, or a transposed matrix could pass as another shape.
    fn infer_lengths(&mut self) {
        for declaration in self.declarations {
            let Some(Variable { array, origin, .. }) = self.bound.variable(&declaration.name)
            else {
                continue;
            };
            let is_safe = match origin {
                Origin::Table { .. } => true,
                Origin::Given(_) => array.shape().len() == 1,
                Origin::Json(_) | Origin::Inferred(_) => false,
            };
            if is_safe {
                let (shape, origin) = (array.shape().to_vec(), origin.clone());
                self.infer_sizes(declaration, &shape, &origin);
            }
        }
    }

    fn infer_sizes(&mut self, declaration: &Declaration, shape: &[usize], origin: &Origin) {
        for (size, &length) in declaration.sizes.iter().zip(shape) {
            if let Some(name) = size.name() {
                let reason = format!("the size of {}", origin.place(&declaration.name));
                self.infer(name, length, reason);
            }
        }
    }

    /// Gives `name` a value if it is a declared integer that has none.
    fn infer(&mut self, name: &str, value: usize, reason: String) {
        let is_count = |declared: &Declaration| declared.name == name && declared.is_count();
        if !self.bound.contains(name) && self.declarations.iter().any(is_count) {
            self.bound.set(name, value.into(), Origin::Inferred(reason));
        }
    }

    /// Columns with the same `upper=J` share their codes, and fill `J`.
    fn code_labels(&mut self) -> Result<(), DataError> {
        let mut groups: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (declaration, origin, text) in std::mem::take(&mut self.text_columns) {
            let key = declaration.key();
            let place = origin.place(&declaration.name);
            (groups.entry(key).or_default()).push((declaration, origin, place, text));
        }
        for (key, group) in groups {
            let columns: Vec<_> = group
                .iter()
                .map(|(.., place, text)| (place, text))
                .collect();
            let levels = labels::levels(&columns)?;
            let reason = format!("the number of labels in {}", columns[0].0);
            for (declaration, origin, _, text) in group {
                let codes = Array::from(text.codes(&levels));
                self.bound.set(&declaration.name, codes, origin);
                self.bound.mark_coded(&declaration.name, key);
            }
            self.check_label_count(key, levels.len(), &reason)?;
            self.infer(key, levels.len(), reason);
            self.note_order(key, &levels);
            self.bound.labels.insert(key.to_owned(), levels);
        }
        Ok(())
    }

    /// Gives each label the code that it had in the `original`.
    fn reuse_codes(&mut self, original: &BoundData) -> Result<(), DataError> {
        for (declaration, origin, text) in std::mem::take(&mut self.text_columns) {
            let levels = original.labels(declaration.key()).unwrap_or_default();
            labels::check_known(&origin.place(&declaration.name), &text, levels)?;
            let codes = Array::from(text.codes(levels));
            self.bound.set(&declaration.name, codes, origin);
        }
        Ok(())
    }

    /// With a level missing from the table, every label after it would take another's code.
    fn check_label_count(&self, count: &str, labels: usize, reason: &str) -> Result<(), DataError> {
        let scalar = self
            .bound
            .array(count)
            .filter(|array| array.shape().is_empty());
        match scalar.map(|array| array.values()[0]) {
            Some(given) if given != labels as f64 => {
                let reason = reason.to_owned();
                let fault = DataFault::LabelCount {
                    given,
                    reason,
                    labels,
                };
                Err(self.bound.place(count, 0).error(fault))
            }
            _ => Ok(()),
        }
    }

    /// Data with one value for each label has no labels of its own, so its order cannot be checked.
    fn note_order(&mut self, count: &str, levels: &[String]) {
        for Declaration { name, .. } in self.declarations.iter().filter(|d| d.has_size(count)) {
            if self
                .bound
                .variable(name)
                .is_some_and(|variable| variable.coded_by.is_none())
            {
                let labels = text::listing(levels.iter().map(|l| text::excerpt(l)), levels.len());
                let note = format!("`{name}` must follow the sorted order of the labels: {labels}");
                self.bound.notes.push(note);
            }
        }
    }

    /// Fills `J` from columns of numbers declared `<lower=1, upper=J>` that use all of 1 to `J`.
    /// With gaps they may be identifiers, and the count would be a guess.
    fn infer_group_counts(&mut self) {
        let mut groups: BTreeMap<&str, (Vec<&[f64]>, Place)> = BTreeMap::new();
        for declaration in self.declarations.iter().filter(|d| d.starts_at_one()) {
            if let Some(count) = declaration.upper_name()
                && !self.bound.contains(count)
                && let Some(Variable { array, origin, .. }) = self.bound.variable(&declaration.name)
                && matches!(origin, Origin::Table { .. })
            {
                let place = origin.place(&declaration.name);
                let (columns, _) = groups.entry(count).or_insert((Vec::new(), place));
                columns.push(array.values());
            }
        }
        let counts: Vec<_> = (groups.into_iter())
            .map(|(name, (columns, place))| (name, group_count(&columns), place))
            .collect();
        for (name, count, place) in counts {
            if let Some(count) = count {
                self.infer(name, count, format!("the number of groups in {place}"));
            } else {
                let advice = format!(
                    "{place} does not hold all of 1 to {name}; number the groups from 1 with no \
                     gaps, write them as text such as g17, or give {name} with --set"
                );
                self.bound.advice.insert(name.to_owned(), advice);
            }
        }
    }
}

/// The largest value, if every whole number from 1 up to it occurs.
fn group_count(columns: &[&[f64]]) -> Option<usize> {
    let values = || columns.iter().copied().flatten();
    let mut occurs = vec![false; values().count() + 1];
    for &value in values() {
        *occurs.get_mut(value as usize)? = true;
    }
    let largest = occurs.iter().rposition(|&seen| seen)?;
    (!occurs[0] && occurs[1..=largest].iter().all(|&seen| seen)).then_some(largest)
}

fn dropped_note(source: &str, rows: &Rows) -> String {
    let count = rows.dropped.len();
    let total = count + rows.lines.len();
    let lines = text::listing(&rows.dropped, count);
    let plural = if count == 1 { "" } else { "s" };
    format!("{source}: dropped {count} of {total} rows for missing values (line{plural} {lines})")
}
