//! Recovers variables and their shapes from the names in a header.

use crate::array::indexed;
use crate::{Block, Variable};

/// The variables whose columns bear `names`, such as `m.2.1` or `m[2,1]`.
///
/// Columns that do not make up a whole array in Stan's order, such as the parts of a tuple or a
/// complex number, each become a scalar, so that no value ends up under another's name.
pub(super) fn variables(names: &[String]) -> Vec<Variable> {
    let elements: Vec<(&str, Vec<usize>)> = names.iter().map(|name| split(name)).collect();
    let mut variables = Vec::new();
    for run in elements.chunk_by(|left, right| left.0 == right.0) {
        let (name, last_indices) = &run[run.len() - 1];
        let array = Variable::new(*name, last_indices.clone(), Block::Unknown);
        let is_in_place = |(column, (_, indices)): (usize, &(&str, Vec<usize>))| {
            (array.indices(column).map(|index| index + 1)).eq(indices.iter().copied())
        };
        if array.width() == run.len() && run.iter().enumerate().all(is_in_place) {
            variables.push(array);
        } else {
            variables.extend(run.iter().map(|(name, indices)| scalar(name, indices)));
        }
    }
    variables
}

/// A name's stem and indices. One with anything else after the stem is all stem.
fn split(name: &str) -> (&str, Vec<usize>) {
    let Some((stem, rest)) = name.split_once(['.', '[']) else {
        return (name, Vec::new());
    };
    let indices = rest.trim_end_matches(']').split(['.', ',']);
    match indices.map(|index| index.trim().parse()).collect() {
        Ok(indices) => (stem, indices),
        Err(_) => (name, Vec::new()),
    }
}

fn scalar(stem: &str, indices: &[usize]) -> Variable {
    Variable::new(indexed(stem, indices), [], Block::Unknown)
}
