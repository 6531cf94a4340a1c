//! Finds the columns that a name in an event stands for.

use std::ops::Range;

use drawmill_diagnostics::text::choices;
use drawmill_formats::{DrawTable, Variable};
use drawmill_model::indexed;

use super::scanner::Index;

/// A name at least this alike, on Jaro and Winkler's scale from 0 to 1, is worth suggesting.
const SUGGESTION_SIMILARITY: f64 = 0.8;

/// What is wrong with a reference, and the part at fault if it is not the whole.
pub(super) type Fault = (Option<Range<usize>>, String);

/// The column of one element, or with no indices all the columns of the variable.
pub(super) fn columns(
    table: &DrawTable,
    name: &str,
    indices: &[Index],
) -> Result<Range<usize>, Fault> {
    let find = |name: &str| table.layout().find(|(_, variable)| variable.name == name);
    let Some((first, variable)) = find(name) else {
        // Another tool's file may hold single elements, which are scalars named like `m[2,1]`.
        let element = find(&indexed(name, indices.iter().map(|index| index.text)));
        let names = table
            .variables
            .iter()
            .map(|variable| variable.name.as_str());
        let unknown = || (None, unknown("variable", name, names));
        return element
            .map(|(first, _)| first..first + 1)
            .ok_or_else(unknown);
    };
    if indices.is_empty() {
        return Ok(first..first + variable.width());
    }
    if indices.len() != variable.shape.len() {
        let cause = match variable.shape.len() {
            0 => format!("`{name}` is a single number and takes no index"),
            1 => format!("`{name}` takes one index"),
            count => format!("`{name}` takes {count} indices, with commas between them"),
        };
        return Err((None, cause));
    }
    let mut column = 0;
    for (axis, index) in indices.iter().enumerate().rev() {
        let position = position(table, variable, axis, index);
        column *= variable.shape[axis];
        column += position.map_err(|cause| (Some(index.span.clone()), cause))?;
    }
    Ok(first + column..first + column + 1)
}

/// The position from 0 that an index names, by number or by label.
fn position(
    table: &DrawTable,
    variable: &Variable,
    axis: usize,
    index: &Index,
) -> Result<usize, String> {
    let (name, size, text) = (&variable.name, variable.shape[axis], index.text);
    let labels = table.labels_of(variable, axis);
    let labelled = labels.and_then(|labels| labels.iter().position(|label| label == text));
    let number = text.parse::<usize>().ok().filter(|_| !index.is_quoted);
    let counted = number.and_then(|n| n.checked_sub(1)).filter(|&n| n < size);
    match (counted, labelled, labels) {
        (Some(counted), Some(labelled), Some(labels)) if counted != labelled => Err(format!(
            "{text} is both a label and a position; write \"{text}\" for the label, \
             or \"{}\" for the position",
            labels[counted]
        )),
        (Some(position), ..) | (_, Some(position), _) => Ok(position),
        (.., Some(labels)) if number.is_none() => {
            Err(unknown("label", text, labels.iter().map(String::as_str)))
        }
        _ => Err(format!(
            "this index of `{name}` must be a number from 1 to {size}"
        )),
    }
}

/// Says that there is no such `noun`, and gives the nearest name or else the known ones.
pub(super) fn unknown<'a>(noun: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.collect();
    let similarity =
        |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    let nearest = (known.iter().map(|other| (similarity(other), other)))
        .filter(|&(similarity, _)| similarity >= SUGGESTION_SIMILARITY)
        .max_by(|left, right| left.0.total_cmp(&right.0));
    let hint = match nearest {
        Some((_, nearest)) => format!("did you mean `{}`?", nearest.escape_debug()),
        None => choices(&known.iter().map(|it| it.escape_debug()).collect::<Vec<_>>()),
    };
    format!("no {noun} is called `{name}`; {hint}")
}
