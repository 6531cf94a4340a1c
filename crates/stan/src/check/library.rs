//! Finding the built-in function or distribution that a call means.

use super::signature::{Fit, broadcast, fit};
use super::tree::{Callee, Type};
use crate::functions::{self, Builtin, Distribution, Typing};

/// The overload of `name` that needs the fewest promotions.
pub fn resolve(name: &str, arguments: &[Type]) -> Option<(Callee, Fit)> {
    if let Some((distribution, form)) = Distribution::find_function(name) {
        let fit = distribution
            .signatures(form)
            .iter()
            .find_map(|signature| fit(signature, arguments))?;
        return Some((Callee::Distribution(distribution, form), fit));
    }
    overloads(name)
        .filter_map(|builtin| Some((Callee::Builtin(builtin), fit_builtin(builtin, arguments)?)))
        .min_by_key(|(_, fit)| fit.promotions(arguments))
}

fn overloads(name: &str) -> impl Iterator<Item = &'static Builtin> {
    functions::builtins().filter(move |builtin| builtin.name == name)
}

fn fit_builtin(builtin: &Builtin, arguments: &[Type]) -> Option<Fit> {
    match builtin.typing {
        Typing::Broadcast(arity) if arity != arguments.len() => None,
        Typing::Broadcast(_) => {
            let parameters: Vec<Type> = arguments.iter().map(Type::promoted).collect();
            Some(Fit {
                returns: Some(broadcast(&parameters)?),
                parameters,
            })
        }
        Typing::Listed(signatures) => {
            let fits = signatures
                .iter()
                .filter_map(|signature| fit(signature, arguments));
            fits.min_by_key(|fit| fit.promotions(arguments))
        }
    }
}

pub fn exists(name: &str) -> bool {
    Distribution::find_function(name).is_some() || overloads(name).next().is_some()
}

/// Every signature of `name`, as messages show them.
pub fn signatures(name: &str) -> Vec<String> {
    let unnamed = match Distribution::find_function(name) {
        Some((distribution, form)) => distribution.signatures(form),
        None => overloads(name).flat_map(written_signatures).collect(),
    };
    unnamed
        .iter()
        .map(|signature| format!("{name}{signature}"))
        .collect()
}

fn written_signatures(builtin: &Builtin) -> Vec<String> {
    match builtin.typing {
        Typing::Broadcast(0) => vec!["() -> real".to_owned()],
        Typing::Broadcast(arity) => {
            vec![format!(
                "({}) -> real, or entry by entry on containers of one type",
                vec!["real"; arity].join(", ")
            )]
        }
        Typing::Listed(signatures) => signatures
            .iter()
            .map(|&signature| signature.to_owned())
            .collect(),
    }
}

/// The names of all built-in functions, those of distributions included.
pub fn names() -> impl Iterator<Item = String> {
    let of_distributions = Distribution::all().flat_map(Distribution::function_names);
    functions::builtins()
        .map(|builtin| builtin.name.to_owned())
        .chain(of_distributions)
}
