//! Tests that a model of new data means what the fitted one did.
//!
//! Each row must have the same distribution whether it comes with the original rows, with the new
//! ones, or with both in another order. A program fails that if it pools rows in a way that keeping
//! its summaries did not undo, or looks at a row's place or its neighbours.

use drawmill_formats::Arrangement;
use drawmill_model::{Generator, Layout, Model};
use drawmill_stan::NewData;

use super::draw::Target;
use super::generated::{generate, generated_layouts};
use super::points::Points;
use crate::Error;
use crate::outcomes::{Outcomes, is_close};

/// A difference shows at almost any point, so a few guard against one where all is flat.
const POINTS: usize = 3;

/// A small change in a rate shows only in some draws of counts.
const GENERATED_POINTS: usize = 40;

const WAY_OUT: &str = "compute such predictors beforehand and pass them as data, or predict in the \
    generated quantities from data of their own";

/// Sees that positions of the `fitted` model give the `other` one the same parameters.
pub(super) fn check_parameters(
    fitted: &Model,
    other: &Model,
    points: &Points,
) -> Result<(), Error> {
    let [ours, theirs] = [fitted, other].map(|model| &model.parts().parameters);
    let name = |at: usize| {
        ours.get(at)
            .or(theirs.get(at))
            .map_or("", |it| &it.layout.name)
    };
    let outline = |model: &Model, at: usize| {
        let parameter = model.parts().parameters.get(at)?;
        Some((
            parameter.layout.name.clone(),
            parameter.layout.shape.clone(),
            parameter.free.len(),
        ))
    };
    let mut places = 0..ours.len().max(theirs.len());
    if let Some(at) = places.find(|&at| outline(fitted, at) != outline(other, at)) {
        return Err(Error::NewData(format!(
            "the parameter `{}` is not as it was fitted: its size follows the data, or it is not \
             declared in the same place; draw effects for new rows in the generated quantities",
            name(at)
        )));
    }
    for position in points.some(POINTS) {
        let [before, after] = [fitted, other].map(|model| {
            let values: Vec<_> = model
                .parts()
                .parameters
                .iter()
                .map(|it| it.value.clone())
                .collect();
            model
                .parts()
                .values_at(&values, position)
                .unwrap_or_default()
        });
        if let Some(at) = before
            .iter()
            .zip(&after)
            .position(|(a, b)| !are_close(a, b))
        {
            return Err(Error::NewData(format!(
                "the constraint of `{}` changes with the data; keep it as it was fitted",
                name(at)
            )));
        }
    }
    Ok(())
}

/// Sees that the program takes each row by itself. Generated quantities that do not are left out.
pub(super) fn check_rows(
    new: &NewData,
    target: &mut Target,
    points: &Points,
    generator: &mut Generator,
    notes: &mut Vec<String>,
) -> Result<(), Error> {
    let original = new.model(Arrangement::Original)?;
    let joined = |arrangement| {
        let model = new.model(arrangement).map_err(|error| {
            Error::NewData(format!(
                "the program fails on the new and the original rows together ({}), so it cannot be \
                 shown to take each row by itself; {WAY_OUT}",
                error.message()
            ))
        })?;
        check_parameters(&original, &model, points).map(|()| model)
    };
    match target {
        Target::Outcomes(_) if !new.has_rows() => Ok(()),
        Target::Outcomes(outcomes) => {
            let [original, both] =
                [&original, &joined(Arrangement::Shuffled)?].map(super::outcomes);
            check_outcomes([&original?, outcomes], &both?, points, generator)
        }
        Target::Generated(model, kept) => {
            let layouts = generated_layouts(model);
            kept.retain(|&it| !new.rests_on_placeholders(&layouts[it].name));
            if new.has_rows() {
                let pairs = [
                    (&*model, Arrangement::Shuffled),
                    (&original, Arrangement::Appended),
                ];
                for (alone, arrangement) in pairs {
                    let both = joined(arrangement)?;
                    kept.retain(|&it| begins_alike([alone, &both], it, points, generator));
                }
            }
            note_left_out(layouts, kept, notes)
        }
    }
}

/// `parts` are the models of the original rows and of the new, and `both` has them shuffled.
fn check_outcomes(
    parts: [&Outcomes; 2],
    both: &Outcomes,
    points: &Points,
    generator: &mut Generator,
) -> Result<(), Error> {
    let sources = sources(parts, both)?;
    let mut replicators = [parts[0].replicator()?, parts[1].replicator()?];
    let merged = |columns: &[Vec<f64>; 2]| -> Vec<f64> {
        (sources.iter().map(|&(part, column)| columns[part][column])).collect()
    };
    for position in points.some(POINTS) {
        let values = [0, 1].map(|part| {
            let mut values = parts[part].observed.clone();
            if (replicators[part].draw(position, generator, &mut values)).is_err() {
                values.clone_from(&parts[part].observed);
            }
            values
        });
        let alone = merged(&[0, 1].map(|part| parts[part].scores(&values[part], position)));
        let together = both.scores(&merged(&values), position);
        let mut variables = both.variables.iter();
        let differs = |at: std::ops::Range<usize>| !are_close(&alone[at.clone()], &together[at]);
        if let Some(variable) = variables.find(|it| differs(it.columns.clone())) {
            return Err(pooled(&both.observations[variable.source].label));
        }
    }
    Ok(())
}

/// For each column of `both`, the part that it comes from and its column there.
fn sources(parts: [&Outcomes; 2], both: &Outcomes) -> Result<Vec<(usize, usize)>, Error> {
    let (mut sources, mut has_rows) = (Vec::new(), false);
    for variable in &both.variables {
        let (layout, label) = (&variable.layout, &both.observations[variable.source].label);
        let found = parts.map(|part| {
            part.variables
                .iter()
                .find(|it| it.layout.name == layout.name)
        });
        let [Some(original), Some(new)] = found else {
            return Err(pooled(label));
        };
        let (own, shapes) = ([original, new], [original, new].map(|it| &it.layout.shape));
        if shapes.iter().all(|&shape| *shape == layout.shape) {
            sources.extend(new.columns.clone().map(|column| (1, column)));
            continue;
        }
        let axis = row_axis(shapes[0], &layout.shape).ok_or_else(|| pooled(label))?;
        let inner: usize = layout.shape[..axis].iter().product();
        let others = layout.len() / layout.shape[axis];
        let counts = own.map(|it| it.layout.len() / others);
        if (counts[0] + counts[1]) * others != layout.len() {
            return Err(pooled(label));
        }
        let rows = Arrangement::Shuffled.rows(counts[0], counts[1]);
        for outer in 0..others / inner {
            for &(is_new, row) in &rows {
                let part = usize::from(is_new);
                let start = own[part].columns.start + (outer * counts[part] + row) * inner;
                sources.extend((start..start + inner).map(|column| (part, column)));
            }
        }
        has_rows = true;
    }
    let cause = "no outcome has the new rows; give the predictors of the outcome itself";
    has_rows
        .then_some(sources)
        .ok_or(Error::NewData(cause.into()))
}

/// The one axis along which `joined` is longer than `alone`, which is a scalar if it has one row.
fn row_axis(alone: &[usize], joined: &[usize]) -> Option<usize> {
    let size = |axis: usize| alone.get(axis).copied().unwrap_or(1);
    let mut axes = (0..joined.len()).filter(|&axis| size(axis) != joined[axis]);
    axes.next()
        .filter(|&axis| axes.next().is_none() && size(axis) < joined[axis])
}

/// Whether, from the same random numbers, a generated quantity has rows, and has the same values in
/// them when more rows follow.
fn begins_alike(
    models: [&Model; 2],
    index: usize,
    points: &Points,
    generator: &mut Generator,
) -> bool {
    let [alone, joined] = models.map(|model| &generated_layouts(model)[index]);
    let Some(axis) = row_axis(&alone.shape, &joined.shape).filter(|_| !alone.is_empty()) else {
        return false;
    };
    let run = |layout: &Layout| layout.shape[..=axis].iter().product();
    let mut draws = models.map(|model| generate(model, &[index]));
    let mut values = [alone, joined].map(|layout| vec![0.0; layout.len()]);
    points.some(GENERATED_POINTS).all(|position| {
        generator.jump();
        for (draw, values) in draws.iter_mut().zip(&mut values) {
            // A failure leaves NaN, which the other must then have too.
            _ = draw(position, &mut generator.clone(), values);
        }
        let mut runs = values[0]
            .chunks(run(alone))
            .zip(values[1].chunks(run(joined)));
        runs.all(|(alone, joined)| are_close(alone, joined))
    })
}

fn note_left_out(layouts: &[Layout], kept: &[usize], notes: &mut Vec<String>) -> Result<(), Error> {
    let others = (0..layouts.len()).filter(|it| !kept.contains(it));
    let names: Vec<&str> = others.map(|it| &*layouts[it].name).collect();
    let cause = format!(
        "`{}` cannot be shown to come from each new row by itself",
        names.join("`, `")
    );
    if kept.is_empty() {
        let cause = format!("the likelihood has no sampler, and {cause}; {WAY_OUT}");
        return Err(Error::NewData(cause));
    }
    notes.extend((!names.is_empty()).then(|| format!("Left out: {cause}.")));
    Ok(())
}

fn pooled(label: &str) -> Error {
    Error::NewData(format!(
        "in {label}, a row's distribution depends on the other rows or on its place among them, as \
         with a lag, a row's number or a QR decomposition; {WAY_OUT}"
    ))
}

fn are_close(left: &[f64], right: &[f64]) -> bool {
    left.iter().zip(right).all(|(&a, &b)| is_close(a, b))
}
