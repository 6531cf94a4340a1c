//! The grammar of types and declarations. The array syntax of Stan before 2.26 is read as well.

use super::ast::{Expression, StatementKind};
use super::lexer::Token;
use super::parser::{Parser, complex_numbers};
use super::types::{Base, Constraint, Element, SizedType, Structure, Type};
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;

/// The most dimensions of one array. Values nest as deeply, and real programs stay under 6.
const MAX_DIMENSIONS: usize = 32;

/// Which sizes follow a type's name.
#[derive(Clone, Copy)]
enum Shape {
    Int,
    Real,
    Vector,
    RowVector,
    Matrix,
    Square,
    SquareOrMatrix,
}

const TYPES: [(&str, Shape, Option<Structure>); 17] = [
    ("int", Shape::Int, None),
    ("real", Shape::Real, None),
    ("vector", Shape::Vector, None),
    ("row_vector", Shape::RowVector, None),
    ("matrix", Shape::Matrix, None),
    ("ordered", Shape::Vector, Some(Structure::Ordered)),
    (
        "positive_ordered",
        Shape::Vector,
        Some(Structure::PositiveOrdered),
    ),
    ("simplex", Shape::Vector, Some(Structure::Simplex)),
    ("unit_vector", Shape::Vector, Some(Structure::UnitVector)),
    (
        "sum_to_zero_vector",
        Shape::Vector,
        Some(Structure::SumToZeroVector),
    ),
    (
        "sum_to_zero_matrix",
        Shape::Matrix,
        Some(Structure::SumToZeroMatrix),
    ),
    (
        "cholesky_factor_corr",
        Shape::Square,
        Some(Structure::CholeskyFactorCorr),
    ),
    (
        "cholesky_factor_cov",
        Shape::SquareOrMatrix,
        Some(Structure::CholeskyFactorCov),
    ),
    ("corr_matrix", Shape::Square, Some(Structure::CorrMatrix)),
    ("cov_matrix", Shape::Square, Some(Structure::CovMatrix)),
    (
        "column_stochastic_matrix",
        Shape::Matrix,
        Some(Structure::ColumnStochasticMatrix),
    ),
    (
        "row_stochastic_matrix",
        Shape::Matrix,
        Some(Structure::RowStochasticMatrix),
    ),
];

const COMPLEX_TYPES: [&str; 4] = [
    "complex",
    "complex_vector",
    "complex_row_vector",
    "complex_matrix",
];

/// Whether a declaration starts with this word.
pub fn is_type_word(word: &str) -> bool {
    matches!(word, "array" | "tuple")
        || TYPES.iter().any(|(name, ..)| *name == word)
        || COMPLEX_TYPES.contains(&word)
}

impl<'s> Parser<'s> {
    pub(super) fn declaration(&mut self) -> Result<StatementKind<'s>> {
        let mut ty = Box::new(self.sized_type()?);
        let mut variables = Vec::new();
        loop {
            let name = self.name()?;
            let old_array = self.peek() == Token::OpenBracket
                && ty.array_sizes.is_empty()
                && variables.is_empty();
            if old_array {
                ty.array_sizes = self.array_sizes()?;
            }
            let initial = if self.eat(Token::Assign) {
                Some(self.expression()?)
            } else {
                None
            };
            variables.push((name, initial));
            if old_array || !self.eat(Token::Comma) {
                break;
            }
        }
        self.semicolon()?;
        Ok(StatementKind::Declare(ty, variables))
    }

    fn sized_type(&mut self) -> Result<SizedType<Expression<'s>>> {
        let array_sizes = if self.eat_word("array") {
            self.array_sizes()?
        } else {
            Vec::new()
        };
        if self.eat_word("tuple") {
            let element = Element::Tuple(self.tuple_fields(Self::sized_type)?);
            return Ok(SizedType {
                array_sizes,
                element,
                constraint: Constraint::None,
            });
        }
        let (name, shape, structure) = self.type_name()?;
        let constraint = match structure {
            Some(_) if self.peek() == Token::Less => {
                return Err(self
                    .expected("`[`")
                    .help(format!("`{name}` takes no further constraint")));
            }
            Some(structure) => Constraint::Structure(structure),
            None => self.constraint()?,
        };
        Ok(SizedType {
            array_sizes,
            element: self.element(name, shape)?,
            constraint,
        })
    }

    fn type_name(&mut self) -> Result<(&'static str, Shape, Option<Structure>)> {
        let word = self.word();
        match TYPES.iter().find(|(name, ..)| *name == word) {
            Some(entry) => {
                self.advance();
                Ok(*entry)
            }
            None if COMPLEX_TYPES.contains(&word) => Err(complex_numbers(self.span())),
            None => Err(self.unknown_type()),
        }
    }

    /// The error for a word that stands where a type belongs.
    pub(super) fn unknown_type(&self) -> Error {
        let error = self.expected("a type");
        match self.word() {
            "double" | "float" | "numeric" => error.help("did you mean `real`?"),
            "integer" | "bool" | "long" => error.help("did you mean `int`?"),
            word => error.did_you_mean(word, TYPES.iter().map(|(name, ..)| name)),
        }
    }

    fn element(&mut self, name: &str, shape: Shape) -> Result<Element<Expression<'s>>> {
        let example = match shape {
            Shape::Int => return self.no_sizes(name).map(|()| Element::Int),
            Shape::Real => return self.no_sizes(name).map(|()| Element::Real),
            Shape::Matrix => "M, N",
            _ => "N",
        };
        let help = || format!("write `{name}[{example}]`");
        let start = self.span();
        if self.peek() != Token::OpenBracket {
            return Err(self.expected("a size in `[]`").help(help()));
        }
        let mut sizes = self.array_sizes()?.into_iter();
        let element = match (shape, sizes.next(), sizes.next(), sizes.next()) {
            (Shape::Vector, Some(size), None, _) => Element::Vector(size),
            (Shape::RowVector, Some(size), None, _) => Element::RowVector(size),
            (Shape::Square | Shape::SquareOrMatrix, Some(size), None, _) => {
                Element::Matrix(size.clone(), size)
            }
            (Shape::Matrix | Shape::SquareOrMatrix, Some(rows), Some(columns), None) => {
                Element::Matrix(rows, columns)
            }
            _ => {
                let message = format!("wrong number of sizes for `{name}`");
                return Err(Error::new(ErrorKind::Syntax, message)
                    .at(self.since(start))
                    .help(help()));
            }
        };
        if self.peek() == Token::Less {
            let help = format!("the constraint comes first: `{name}<lower=0>[{example}]`");
            return Err(self.expected("a name").help(help));
        }
        Ok(element)
    }

    fn no_sizes(&self, name: &str) -> Result<()> {
        match self.peek() {
            Token::OpenBracket => Err(self
                .expected("a name")
                .help(format!("an array is written `array[N] {name}`"))),
            _ => Ok(()),
        }
    }

    fn array_sizes(&mut self) -> Result<Vec<Expression<'s>>> {
        let opening = self.expect(Token::OpenBracket, "`[`")?;
        let sizes = self.separated(Self::expression)?;
        self.close(opening)?;
        check_dimensions(sizes.len(), self.since(opening))?;
        Ok(sizes)
    }

    fn constraint(&mut self) -> Result<Constraint<Expression<'s>>> {
        const KEYS: [&str; 4] = ["lower", "upper", "offset", "multiplier"];
        let opening = self.span();
        if !self.eat(Token::Less) {
            return Ok(Constraint::None);
        }
        let mut values = [None, None, None, None];
        self.separated(|parser| {
            let word = parser.word();
            let Some(key) = KEYS.iter().position(|key| *key == word) else {
                return Err(parser
                    .expected("`lower`, `upper`, `offset` or `multiplier`")
                    .did_you_mean(word, KEYS));
            };
            let span = parser.advance();
            parser.expect(Token::Assign, "`=`")?;
            match values[key].replace(parser.arithmetic()?) {
                Some(_) => Err(
                    Error::new(ErrorKind::Syntax, format!("`{word}` is given twice"))
                        .at(span)
                        .help("keep one"),
                ),
                None => Ok(()),
            }
        })?;
        self.close(opening)?;
        match values {
            [lower, upper, None, None] => Ok(Constraint::Bounds { lower, upper }),
            [None, None, offset, multiplier] => Ok(Constraint::Affine { offset, multiplier }),
            _ => Err(Error::new(
                ErrorKind::Syntax,
                "bounds cannot be combined with `offset` or `multiplier`",
            )
            .at(self.since(opening))
            .help("keep the bounds alone")),
        }
    }

    /// The type of a function's argument or result.
    pub(super) fn unsized_type(&mut self) -> Result<Type> {
        let mut dimensions = if self.eat_word("array") {
            self.unsized_dimensions()?
        } else {
            0
        };
        let base = if self.eat_word("tuple") {
            Base::Tuple(self.tuple_fields(Self::unsized_type)?.into())
        } else {
            let start = self.span();
            let (_, shape, structure) = self.type_name()?;
            let base = match shape {
                Shape::Int => Base::Int,
                Shape::Real => Base::Real,
                Shape::Vector => Base::Vector,
                Shape::RowVector => Base::RowVector,
                Shape::Matrix | Shape::Square | Shape::SquareOrMatrix => Base::Matrix,
            };
            if structure.is_some() || self.peek() == Token::Less {
                return Err(Error::new(
                    ErrorKind::Syntax,
                    "a function's arguments and result take no constraints",
                )
                .at(start)
                .help(format!("write plain `{}`", Type::of(base))));
            }
            base
        };
        if dimensions == 0 && self.peek() == Token::OpenBracket {
            dimensions = self.unsized_dimensions()?;
        }
        Ok(Type { base, dimensions })
    }

    fn unsized_dimensions(&mut self) -> Result<usize> {
        let opening = self.expect(Token::OpenBracket, "`[`")?;
        let dimensions = self.separated(|_| Ok(()))?.len();
        self.expect(Token::CloseBracket, "`]`").map_err(|error| {
            error.help(
                "a function's arguments and result have no sizes: write `vector` or `array[] real`",
            )
        })?;
        check_dimensions(dimensions, self.since(opening))?;
        Ok(dimensions)
    }

    fn tuple_fields<T>(&mut self, field: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let opening = self.expect(Token::OpenParen, "`(`")?;
        let mut fields = vec![self.nested(field)?];
        self.expect(Token::Comma, "`,`")?;
        if self.peek() != Token::CloseParen {
            fields.extend(self.separated(|parser| parser.nested(field))?);
        }
        self.close(opening)?;
        Ok(fields)
    }
}

/// Refuses an array with more than [`MAX_DIMENSIONS`].
fn check_dimensions(dimensions: usize, span: Span) -> Result<()> {
    if dimensions <= MAX_DIMENSIONS {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Limit,
        format!("an array has at most {MAX_DIMENSIONS} dimensions"),
    )
    .at(span)
    .help("merge some of the dimensions"))
}
