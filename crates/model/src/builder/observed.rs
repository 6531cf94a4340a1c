//! The observations of a model that is stated in Rust, under the names that it gave them.

use rustc_hash::FxHashMap;

use crate::{Claims, Expr, ModelError, Observation, Observed, Outcome, Pointwise, Term, indexed};

/// A term of the likelihood, with the name of its observations.
pub(super) struct Factor {
    pub name: String,
    pub term: Term,
}

/// The factors as statements, each under its name.
pub(super) fn observations(factors: &[Factor]) -> Result<Vec<Observation>, ModelError> {
    let mut all = Vec::new();
    for Factor { name, term } in factors {
        for mut observation in Claims::default().observations(std::slice::from_ref(term))? {
            observation.outcome = Some(Outcome {
                name: name.clone(),
                ..Outcome::default()
            });
            all.push(observation);
        }
    }
    Ok(all)
}

/// Each row of each factor is an observation.
pub(super) fn pointwise(factors: &[Factor]) -> Result<Pointwise, ModelError> {
    let (mut groups, mut places) = (Vec::<Vec<&Factor>>::new(), FxHashMap::default());
    for factor in factors {
        let place = *places.entry(&factor.name).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(factor);
    }
    let rows = (groups.iter().flatten()).map(|factor| factor.term.log_density.clone());
    Ok(Pointwise {
        log_likelihood: Expr::concat(rows),
        variables: (groups.iter().map(|group| observed(group))).collect::<Result<_, _>>()?,
    })
}

/// The observations of factors that share a name.
fn observed(factors: &[&Factor]) -> Result<Observed, ModelError> {
    let name = &factors[0].name;
    let stated = factors.iter().filter_map(|it| it.term.statement.as_ref());
    let variates: Vec<Expr> = stated.map(|it| it.variate.clone()).collect();
    if ![0, factors.len()].contains(&variates.len()) {
        return Err(ModelError::NotPointwise(format!(
            "`{name}` has both `observe` and `log_likelihood`; give each observation's whole log \
             likelihood in one call"
        )));
    }
    let names = match factors.iter().map(|it| it.term.log_density.len()).sum() {
        1 => vec![name.clone()],
        count => (1..=count).map(|row: usize| indexed(name, [row])).collect(),
    };
    let variates = (!variates.is_empty()).then(|| Expr::concat(variates));
    Ok(Observed {
        name: name.clone(),
        names,
        values: variates.and_then(|it| it.values().map(<[f64]>::to_vec)),
    })
}
