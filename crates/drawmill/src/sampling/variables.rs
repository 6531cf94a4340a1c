//! The names and shapes of what a run records.

use drawmill_formats::{Block, DrawTable, Kind, Variable};
use drawmill_model::{Layout, LogDensity, Model, Parameter};

use crate::{Posterior, Support};

/// A model's variables, with no chains yet.
pub(crate) fn of_model(model: &Model) -> Posterior {
    let parts = model.parts();
    let (mut table, mut supports) = (DrawTable::default(), Vec::new());
    for (index, layout) in model.layouts().enumerate() {
        let block = match index.checked_sub(parts.parameters.len()) {
            None => Block::Parameter,
            Some(derived) if derived < parts.derived.len() => Block::Transformed,
            Some(_) => Block::Generated,
        };
        let mut variable = Variable::new(&layout.name, &*layout.shape, block);
        variable.kind = if layout.integer {
            Kind::Int
        } else {
            Kind::Real
        };
        variable.labelled_by = label_keys(layout, &mut table);
        table.variables.push(variable);
        let fixed = parts
            .parameters
            .get(index)
            .map(fixed_entries)
            .unwrap_or_default();
        supports.push(Support {
            lower: layout.lower,
            upper: layout.upper,
            fixed,
        });
    }
    Posterior::new(table, supports)
}

/// The key in the table of each dimension's labels. Dimensions with the same labels share one.
fn label_keys(layout: &Layout, table: &mut DrawTable<'_>) -> Vec<Option<String>> {
    let key = |(axis, labels): (usize, &Option<std::sync::Arc<[String]>>)| {
        let labels = labels.as_deref()?;
        let known = table.labels.iter().find(|(_, known)| *known == labels);
        let key = known.map_or_else(
            || format!("{}_dim_{axis}", layout.name),
            |(key, _)| key.clone(),
        );
        table
            .labels
            .entry(key.clone())
            .or_insert_with(|| labels.to_vec());
        Some(key)
    };
    layout.labels.iter().enumerate().map(key).collect()
}

/// The fixed entries, numbered as in a draw.
fn fixed_entries(parameter: &Parameter) -> Vec<usize> {
    let mut fixed = vec![false; parameter.layout.len()];
    for place in parameter.fixed_entries() {
        fixed[place] = true;
    }
    let places = parameter.layout.storage_order().into_iter().enumerate();
    places
        .filter_map(|(entry, place)| fixed[place].then_some(entry))
        .collect()
}

/// A density's coordinates, with no chains yet. A run of `x[1]`, `x[2]`, ... makes one vector.
pub(super) fn of_density(density: &dyn LogDensity) -> Posterior {
    let mut variables: Vec<Variable> = Vec::new();
    for name in (0..density.dimension()).map(|index| density.coordinate_name(index)) {
        if let Some(Variable {
            name: vector,
            shape,
            ..
        }) = variables.last_mut()
            && let [len] = &mut shape[..]
            && name == format!("{vector}[{}]", *len + 1)
        {
            *len += 1;
        } else {
            variables.push(match name.strip_suffix("[1]") {
                Some(vector) => Variable::new(vector, [1], Block::Parameter),
                None => Variable::new(name, [], Block::Parameter),
            });
        }
    }
    Posterior::new(
        DrawTable {
            variables,
            ..DrawTable::default()
        },
        Vec::new(),
    )
}
