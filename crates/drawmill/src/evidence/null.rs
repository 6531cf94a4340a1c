//! A point null: the model with some parameters held at given values.

use std::fmt::Display;

use drawmill_model::{
    Derived, Expr, Layout, LogDensity, Model, Parameter, Parts, Role, Statement, Term, TermKind,
    Wiring, summands,
};
use drawmill_samplers::Error::NoStart;
use rand::RngExt;

use super::{Evidence, evidence};
use crate::Error;
use crate::prior::caveats::check_prior;
use crate::prior::plan::locate;
use crate::provenance::Purpose;
use crate::restriction::{Excerpt, Hold, Restriction, others, rows_of};
use crate::sampling::empty_posterior;

/// The model with parameters held at the values in `null`, such as `theta=0.485`, `beta[2]=0`,
/// `p=[0.5, 0.5]`, `beta=0` for every entry, or `a=0, b=1`.
///
/// The prior of what is held drops out, and the other parameters keep theirs. Normal effects whose
/// scale becomes 0 are held at their mean. What is held is reported as a derived quantity, and what
/// is left of a vector `beta` is the parameter `beta_free`.
///
/// # Errors
///
/// The text names no parameter, a value breaks its constraint, the model has no density there, or its
/// prior cannot be told from its likelihood, or what is held has a prior that cannot be told from the rest.
pub fn null_model(model: &Model, null: &str) -> Result<Model, Error> {
    model.split()?;
    check_prior(model)?;
    let holds = parse(model, null)?;
    let mut model = model.clone();
    let named: Vec<(String, Hold)> = names(&model).zip(holds).collect();
    loop {
        let hold = |name: String| named.iter().find(|it| it.0 == name).map(|it| it.1.clone());
        let holds: Vec<Hold> = names(&model)
            .map(|name| hold(name).unwrap_or_default())
            .collect();
        match collapsed(&model, &holds) {
            Some(effects) => model = held(&model, &effects, null)?,
            None => return held(&model, &holds, null),
        }
    }
}

/// The [`evidence`] of the [`null_model`], with draws apart from those that `seed` gives `model`.
///
/// # Errors
///
/// As for those two.
pub fn evidence_of_null(model: &Model, null: &str, seed: u64) -> Result<Evidence, Error> {
    let model = null_model(model, null)?;
    let mut density = model.density();
    if model.dimension() == 0 && density.log_density(&[]).is_nan() {
        let cause = density.explain_failure(&[]);
        return Err(undefined(
            null,
            cause.as_deref().unwrap_or("its density is NaN"),
        ));
    }
    evidence(&model, Purpose::Null.generator(seed).random()).map_err(|error| match error {
        Error::Sampler(NoStart { cause, .. }) => undefined(null, cause),
        error => error,
    })
}

fn undefined(null: &str, cause: impl Display) -> Error {
    let null = null.escape_debug();
    Error::Setting(format!(
        "the model is not defined at the null `{null}`: {cause}"
    ))
}

fn names(model: &Model) -> impl Iterator<Item = String> {
    (model.parts().parameters.iter()).map(|parameter| parameter.layout.name.clone())
}

/// What `null` holds of each parameter.
fn parse(model: &Model, null: &str) -> Result<Vec<Hold>, Error> {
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
        let (index, places) = find(model, name.trim())?;
        let numbers = text
            .split(',')
            .map(|it| it.trim_matches([' ', '[', ']']).parse().ok());
        let numbers: Option<Vec<f64>> = numbers
            .map(|it| it.filter(|it: &f64| it.is_finite()))
            .collect();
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

/// The holds that put some normal effects at their mean, if `holds` leave them no spread.
fn collapsed(model: &Model, holds: &[Hold]) -> Option<Vec<Hold>> {
    let parameters = &model.parts().parameters;
    let restriction = Restriction::new(parameters, holds);
    let priors = model
        .parts()
        .terms
        .iter()
        .filter(|term| term.role == Role::Prior);
    let normals = priors.filter_map(|term| term.statement.as_ref());
    normals
        .filter(|it| it.distribution.name() == "normal")
        .find_map(|statement| {
            let [mean, scale] = &statement.distribution.arguments()[..] else {
                return None;
            };
            let scale = restriction.apply(std::slice::from_ref(scale)).remove(0);
            scale
                .values()
                .filter(|values| values.iter().all(|&it| it == 0.0))?;
            let (index, places) = locate(parameters, &[statement]).remove(0)?;
            let is_plain =
                parameters[index].constraint.rank() == 0 && holds[index].places.is_empty();
            let mut holds = vec![Hold::default(); parameters.len()];
            let values = Some(mean.broadcast(places.len()));
            holds[index] = Hold { places, values };
            is_plain.then_some(holds)
        })
}

fn held(model: &Model, holds: &[Hold], null: &str) -> Result<Model, Error> {
    let Parts {
        parameters,
        derived,
        terms,
        caveats,
        ..
    } = model.parts();
    let restriction = Restriction::new(parameters, holds);
    let mut terms = restriction.terms(without_own_priors(parameters, holds, terms)?);
    for (name, check) in &restriction.checks {
        terms.push(Term {
            label: format!("the constraint on `{name}`").into(),
            log_density: check.clone(),
            statement: None,
            role: Role::Prior,
            kind: TermKind::Guard,
        });
    }
    let changed = (parameters.iter().zip(holds)).filter(|(_, hold)| !hold.places.is_empty());
    let reported = changed.map(|(it, _)| (&it.layout, &it.value));
    let reported = reported.chain(derived.iter().map(|it| (&it.layout, &it.value)));
    let (layouts, values): (Vec<Layout>, Vec<Expr>) = reported
        .map(|(layout, value)| (layout.clone(), value.clone()))
        .unzip();
    let derived = layouts.into_iter().zip(restriction.apply(&values));
    Model::new(Parts {
        derived: derived
            .map(|(layout, value)| Derived { layout, value })
            .collect(),
        parameters: restriction.parameters,
        terms,
        caveats: caveats.clone(),
        ..Parts::default()
    })
    .map_err(|error| undefined(null, error))
}

/// The terms, less the rows that state a held entry's prior or depend on held entries alone.
fn without_own_priors(
    parameters: &[Parameter],
    holds: &[Hold],
    terms: &[Term],
) -> Result<Vec<Excerpt>, Error> {
    let is_prior = |term: &Term| term.role == Role::Prior && term.kind != TermKind::Guard;
    let stated = terms.iter().filter(|term| is_prior(term));
    let stated: Vec<&Statement> = stated.filter_map(|term| term.statement.as_ref()).collect();
    let mut located = locate(parameters, &stated).into_iter();
    let mut excerpts = Vec::new();
    for term in terms {
        if !is_prior(term) {
            excerpts.push((term.clone(), None));
        } else if let Some((index, places)) =
            term.statement.as_ref().and_then(|_| located.next()?)
        {
            let is_kept = complement(&holds[index], &parameters[index]);
            let rows: Vec<usize> = (0..places.len())
                .filter(|&row| is_kept[places[row]])
                .collect();
            // A joint prior of held and other entries stays, and so conditions the others.
            let is_by_row = rows.len() < places.len() && places.len() == term.log_density.len();
            excerpts.extend((!rows.is_empty()).then(|| (term.clone(), is_by_row.then_some(rows))));
        } else {
            excerpts.push((pruned(parameters, holds, term)?, None));
        }
    }
    Ok(excerpts)
}

/// For each entry of a parameter, whether it is not held.
fn complement(hold: &Hold, parameter: &Parameter) -> Vec<bool> {
    let mut is_kept = vec![true; parameter.layout.len()];
    hold.places.iter().for_each(|&place| is_kept[place] = false);
    is_kept
}

/// A term without the summands that depend on held entries alone, which need not be finite there.
///
/// A summand of both held and free entries may be the prior of either, so it is refused unless a
/// statement shows that it is a density of free ones.
fn pruned(parameters: &[Parameter], holds: &[Hold], term: &Term) -> Result<Term, Error> {
    let variables: Vec<Expr> = parameters.iter().map(|it| it.free.clone()).collect();
    let parts = summands(&term.log_density);
    let variate = term.statement.as_ref().map(|it| it.variate.clone());
    let columns: Vec<Expr> = parts.iter().cloned().chain(variate).collect();
    let wiring = Wiring::new(&variables, &columns);
    let coordinates = |(parameter, hold): (&Parameter, &Hold)| {
        complement(hold, parameter)
            .into_iter()
            .take(parameter.free.len())
    };
    let mut is_live: Vec<bool> = parameters.iter().zip(holds).flat_map(coordinates).collect();
    let mut is_held: Vec<bool> = is_live.iter().map(|it| !it).collect();
    for node in is_live.len()..wiring.nodes() {
        is_held.push(wiring.inputs(node).iter().any(|&input| is_held[input]));
        is_live.push(wiring.inputs(node).iter().any(|&input| is_live[input]));
    }
    let nodes = |column: usize| {
        let wiring = &wiring;
        (0..columns[column].len()).filter_map(move |row| wiring.node(column, row))
    };
    let is_of_free = term.statement.is_some() && nodes(parts.len()).all(|node| is_live[node]);
    let is_mixed = |node: usize| is_live[node] && is_held[node];
    if !is_of_free && (0..parts.len()).flat_map(nodes).any(is_mixed) {
        return Err(Error::Setting(format!(
            "{} ties what the null holds to other parameters, and does not show whose prior it is; \
             write each such prior as a statement `parameter ~ distribution(...)` of its own, or \
             write the null as a program and compare the two",
            term.label
        )));
    }
    let mut is_changed = false;
    let keep = |(column, part): (usize, &Expr)| {
        let is_dead = |&row: &usize| wiring.node(column, row).is_some_and(|node| !is_live[node]);
        let dead: Vec<usize> = (0..part.len()).filter(is_dead).collect();
        is_changed |= !dead.is_empty();
        let rows = others(&dead, part.len());
        rows_of(part, &rows).broadcast(rows.len())
    };
    let log_density = Expr::concat(parts.iter().enumerate().map(keep));
    Ok(match is_changed {
        true => Term {
            log_density,
            statement: None,
            ..term.clone()
        },
        false => term.clone(),
    })
}
