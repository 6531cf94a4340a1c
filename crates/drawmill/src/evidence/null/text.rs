//! Reading a null such as `a=0, beta[2]=1`.

use drawmill_model::{Layout, Model, Parameter};

use crate::Error;
use crate::restriction::Hold;
use crate::sampling::empty_posterior;

/// What `null` holds of each parameter.
pub(super) fn parse(model: &Model, null: &str) -> Result<Vec<Hold>, Error> {
    let parameters = &model.parts().parameters;
    let mut given: Vec<Vec<Option<f64>>> =
        (parameters.iter().map(|it| vec![None; it.layout.len()])).collect();
    let mut depth = 0;
    let assignments = null.split(|letter| {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        letter == ',' && depth == 0
    });
    for assignment in assignments {
        let refuse = |cause: &str| {
            Error::Setting(format!(
                "the null `{}` {cause}",
                assignment.trim().escape_debug()
            ))
        };
        let (name, text) = assignment
            .rsplit_once('=')
            .ok_or_else(|| refuse("must be NAME=VALUE, such as theta=0.5"))?;
        let (index, places) = find(model, name.trim_end_matches('=').trim())?;
        let numbers: Option<Vec<f64>> = text.split(',').map(number).collect();
        let numbers = numbers
            .ok_or_else(|| refuse("must give a finite number, or a list such as [0.5,0.5]"))?;
        if numbers.len() != 1 && numbers.len() != places.len() {
            return Err(refuse(&format!(
                "gives {} values, and needs 1 or {}",
                numbers.len(),
                places.len()
            )));
        }
        for (place, &number) in places.into_iter().zip(numbers.iter().cycle()) {
            if given[index][place].replace(number).is_some() {
                return Err(refuse("gives a second value to an entry"));
            }
        }
    }
    let hold = |(parameter, given): (&Parameter, Vec<Option<f64>>)| {
        let places: Vec<usize> = (0..given.len()).filter(|&at| given[at].is_some()).collect();
        if parameter.constraint.rank() > 0 && (1..given.len()).contains(&places.len()) {
            let name = &parameter.layout.name;
            let cause = format!(
                "a constraint ties the entries of `{name}` together, so a null must give them all"
            );
            return Err(Error::Setting(cause));
        }
        let values = Some(given.into_iter().flatten().collect());
        Ok(Hold { places, values })
    };
    parameters.iter().zip(given).map(hold).collect()
}

/// An entry of a list: a finite number, which may be a fraction such as `1/3`.
fn number(text: &str) -> Option<f64> {
    let read = |part: &str| part.trim_matches([' ', '[', ']']).parse::<f64>().ok();
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    Some(read(above)? / read(below)?).filter(|it| it.is_finite())
}

/// The parameter that `name` is or is an entry of, and its places with the last index fastest.
fn find(model: &Model, name: &str) -> Result<(usize, Vec<usize>), Error> {
    let layouts = || model.parts().parameters.iter().map(|it| &it.layout);
    let unknown = || Error::unknown(name, layouts().map(|it| (&*it.name, &*it.shape)));
    let whole = name.split('[').next().unwrap_or_default().trim();
    let Some((index, layout)) = layouts().enumerate().find(|(_, it)| it.name == whole) else {
        return Err(match model.layouts().any(|layout| layout.name == whole) {
            true => Error::Setting(format!(
                "`{whole}` is computed from the parameters, so a null cannot hold it; hold those that it comes from"
            )),
            false => unknown(),
        });
    };
    let places = layout.storage_order();
    if whole == name {
        let by_rows = Layout::new(name, &layout.shape, &[]).storage_order();
        let mut entries: Vec<usize> = (0..places.len()).collect();
        entries.sort_unstable_by_key(|&entry| by_rows[entry]);
        return Ok((
            index,
            entries.into_iter().map(|entry| places[entry]).collect(),
        ));
    }
    let empty = empty_posterior(model);
    let (table, bare) = (empty.table(), |text: &str| {
        text.replace([' ', '"', '\''], "")
    });
    let is_named = |other: String| bare(&other) == bare(name);
    let variable = &table.variables[index];
    let entry = (variable.element_names().position(is_named))
        .or_else(|| table.labelled_names(variable).position(is_named));
    Ok((index, vec![places[entry.ok_or_else(unknown)?]]))
}
