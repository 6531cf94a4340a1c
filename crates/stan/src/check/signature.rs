//! Matching argument types against the signatures of built-in functions.
//!
//! A signature is text such as `(V, int) -> V`, read only when its function is called, so there is no table to
//! build. A parameter is a type, or several with `|` between them, or one of the names in [`PSEUDOTYPES`].

use super::tree::{Base, Type};

/// The names in signatures that stand for several types, and what each means. A capital letter stands for the
/// same type wherever it appears in one signature.
pub const PSEUDOTYPES: [(&str, &str); 6] = [
    ("ints", "int|array[] int"),
    ("reals", "real|vector|row_vector|array[] real"),
    (
        "vectors",
        "vector|row_vector|array[] vector|array[] row_vector",
    ),
    ("S", "int|real"),
    ("V", "vector|row_vector"),
    ("T", "any type"),
];

/// How a call fits a signature.
pub struct Fit {
    /// The type to which each argument is promoted.
    pub parameters: Vec<Type>,
    /// `None` for `void`.
    pub returns: Option<Type>,
}

impl Fit {
    pub fn promotions(&self, arguments: &[Type]) -> usize {
        arguments
            .iter()
            .zip(&self.parameters)
            .filter_map(|(given, taken)| given.promotions_to(taken))
            .sum()
    }
}

pub fn fit(signature: &str, arguments: &[Type]) -> Option<Fit> {
    let (patterns, returns) = signature.strip_prefix('(')?.split_once(") -> ")?;
    let patterns = patterns.split_terminator(", ");
    let mut letter = None;
    let mut parameters = Vec::with_capacity(arguments.len());
    for (position, pattern) in patterns.clone().enumerate() {
        parameters.push(accept(pattern, arguments.get(position)?, &mut letter)?);
    }
    if parameters.len() < arguments.len() {
        return None;
    }
    // A later argument may have widened the letter from `int` to `real`.
    for (parameter, pattern) in parameters.iter_mut().zip(patterns) {
        if let (Some(letter), true) = (&letter, pattern.ends_with(char::is_uppercase)) {
            parameter.base = letter.base.clone();
        }
    }
    Some(Fit {
        parameters,
        returns: Some(written_type(returns, letter.as_ref())?),
    })
}

/// The type as which `pattern` takes `argument`, if it does. `letter` is what the signature's letter means so far.
fn accept(pattern: &str, argument: &Type, letter: &mut Option<Type>) -> Option<Type> {
    if pattern.contains('|') {
        return pattern
            .split('|')
            .find_map(|choice| accept(choice, argument, letter));
    }
    let (dimensions, name) = match pattern.strip_prefix("array[...] ") {
        Some(name) => (argument.dimensions.max(1), name),
        None => split_array(pattern),
    };
    let Some((_, meaning)) = PSEUDOTYPES
        .iter()
        .find(|(pseudotype, _)| *pseudotype == name)
    else {
        let parameter = written_type(name, None)?.array(dimensions);
        return argument.promotions_to(&parameter).map(|_| parameter);
    };
    if name.len() > 1 {
        return accept(meaning, argument, letter);
    }
    let element =
        Type::of(argument.base.clone()).array(argument.dimensions.checked_sub(dimensions)?);
    if name != "T" {
        accept(meaning, &element, &mut None)?;
    }
    *letter = Some(
        letter
            .as_ref()
            .map_or(Some(element.clone()), |so_far| so_far.join(&element))?,
    );
    Some(argument.clone())
}

/// The number of array dimensions at the front of a written type, and the rest.
fn split_array(text: &str) -> (usize, &str) {
    let Some(rest) = text.strip_prefix("array[") else {
        return (0, text);
    };
    let commas = rest.bytes().take_while(|&byte| byte == b',').count();
    (commas + 1, &rest[commas + "] ".len()..])
}

fn written_type(text: &str, letter: Option<&Type>) -> Option<Type> {
    let (dimensions, name) = split_array(text);
    let element = match name {
        "int" => Type::INT,
        "real" => Type::REAL,
        "vector" => Type::VECTOR,
        "row_vector" => Type::ROW_VECTOR,
        "matrix" => Type::MATRIX,
        "S" | "V" | "T" => letter?.clone(),
        _ => {
            let fields = name.strip_prefix("tuple(")?.strip_suffix(')')?.split(", ");
            Type::of(Base::Tuple(
                fields
                    .map(|field| written_type(field, letter))
                    .collect::<Option<_>>()?,
            ))
        }
    };
    Some(element.array(dimensions))
}

/// The type of an elementwise function of reals: that of its containers, which must agree. Scalars fit any
/// container, and an array of scalars fits a vector.
pub fn broadcast(arguments: &[Type]) -> Option<Type> {
    let fits_vector = |array: &Type, vector: &Type| {
        *array == Type::REAL.array(1) && (*vector == Type::VECTOR || *vector == Type::ROW_VECTOR)
    };
    arguments
        .iter()
        .try_fold(Type::REAL, |so_far, next| match next.base {
            Base::Tuple(_) => None,
            _ if next.is_scalar() || fits_vector(next, &so_far) => Some(so_far),
            _ if so_far.is_scalar() || so_far == *next || fits_vector(&so_far, next) => {
                Some(next.clone())
            }
            _ => None,
        })
}
