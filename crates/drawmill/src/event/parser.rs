//! Turns the text of an event into steps, by recursive descent from the loosest operator down:
//! `or`, `and`, `not`, comparisons, `+ -`, `* /`, signs, `^`.

use std::ops::Range;

use drawmill_formats::DrawTable;

use super::functions::{self, Binary, FUNCTIONS, Function};
use super::scanner::Scanner;
use super::{EventError, Step, names};

/// Far deeper than anyone writes, and far shallower than what would overflow the stack.
const MAX_DEPTH: usize = 100;

pub(super) fn parse(text: &str, table: &DrawTable) -> Result<Vec<Step>, EventError> {
    let mut parser = Parser {
        scanner: Scanner::new(text),
        table,
        steps: Vec::new(),
        depth: 0,
    };
    let event = parser.disjunction()?;
    if !parser.scanner.is_done() {
        return Err(parser.scanner.unexpected("an operator"));
    }
    parser.require(Type::Condition, event)?;
    Ok(parser.steps)
}

#[derive(Clone, PartialEq)]
enum Type {
    Number,
    Condition,
    /// The columns of a whole variable, for which no steps have been emitted yet.
    Array(Range<usize>),
}

/// What a piece of the text turned out to be, and where it is.
type Parsed = (Type, Range<usize>);
type Rule<'a> = fn(&mut Parser<'a>) -> Result<Parsed, EventError>;

struct Parser<'a> {
    scanner: Scanner<'a>,
    table: &'a DrawTable<'a>,
    steps: Vec<Step>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn disjunction(&mut self) -> Result<Parsed, EventError> {
        self.series(&functions::DISJUNCTIONS, Type::Condition, Self::conjunction)
    }

    fn conjunction(&mut self) -> Result<Parsed, EventError> {
        self.series(&functions::CONJUNCTIONS, Type::Condition, Self::negation)
    }

    fn negation(&mut self) -> Result<Parsed, EventError> {
        let start = self.scanner.start();
        if !(self.scanner.eat("not") || self.scanner.eat("!")) {
            return self.comparison();
        }
        self.operand(Type::Condition, Self::negation)?;
        Ok(self.emit(Step::Unary(functions::not), Type::Condition, start))
    }

    /// `a < b < c` means `a < b and b < c`, as in mathematics.
    fn comparison(&mut self) -> Result<Parsed, EventError> {
        let start = self.scanner.start();
        let mut parsed = self.sum()?;
        let mut middle: Option<Range<usize>> = None;
        while let Some(compare) = self.operator(&functions::COMPARISONS) {
            match &middle {
                None => self.require(Type::Number, parsed)?,
                Some(steps) => self.steps.extend_from_within(steps.clone()),
            }
            let first_step = self.steps.len();
            self.operand(Type::Number, Self::sum)?;
            let is_chained = middle.replace(first_step..self.steps.len()).is_some();
            parsed = self.emit(Step::Binary(compare), Type::Condition, start);
            if is_chained {
                self.steps.push(Step::Binary(functions::and));
            }
        }
        Ok(parsed)
    }

    fn sum(&mut self) -> Result<Parsed, EventError> {
        self.series(&functions::SUMS, Type::Number, Self::product)
    }

    fn product(&mut self) -> Result<Parsed, EventError> {
        self.series(&functions::PRODUCTS, Type::Number, Self::signed)
    }

    fn signed(&mut self) -> Result<Parsed, EventError> {
        let start = self.scanner.start();
        let sign: functions::Unary = if self.scanner.eat("-") {
            |value| -value
        } else if self.scanner.eat("+") {
            |value| value
        } else {
            return self.power();
        };
        self.operand(Type::Number, Self::signed)?;
        Ok(self.emit(Step::Unary(sign), Type::Number, start))
    }

    fn power(&mut self) -> Result<Parsed, EventError> {
        let start = self.scanner.start();
        let base = self.atom()?;
        if !(self.scanner.eat("^") || self.scanner.eat("**")) {
            return Ok(base);
        }
        self.require(Type::Number, base)?;
        self.operand(Type::Number, Self::signed)?;
        Ok(self.emit(Step::Binary(libm::pow), Type::Number, start))
    }

    fn atom(&mut self) -> Result<Parsed, EventError> {
        let start = self.scanner.start();
        if let Some(value) = self.scanner.number() {
            return Ok(self.emit(Step::Constant(value), Type::Number, start));
        }
        if self.scanner.eat("(") {
            let (inside, _) = self.nested(Self::disjunction)?;
            self.scanner.expect(")")?;
            return Ok((inside, self.scanner.since(start)));
        }
        let Some(name) = self.scanner.name() else {
            return Err(self.scanner.unexpected("a number, a variable or `(`"));
        };
        match self.scanner.eat("(") {
            true => self.call(name, start),
            false => self.reference(name, start),
        }
    }

    fn reference(&mut self, name: &str, start: usize) -> Result<Parsed, EventError> {
        let mut indices = Vec::new();
        while self.scanner.eat("[") {
            indices.push(self.scanner.index()?);
            while self.scanner.eat(",") {
                indices.push(self.scanner.index()?);
            }
            self.scanner.expect("]")?;
        }
        let span = self.scanner.since(start);
        match names::columns(self.table, name, &indices) {
            Ok(one) if one.len() == 1 => {
                Ok(self.emit(Step::Column(one.start), Type::Number, start))
            }
            Ok(columns) => Ok((Type::Array(columns), span)),
            Err((part, cause)) => Err(self.scanner.error(part.unwrap_or(span), cause)),
        }
    }

    fn call(&mut self, name: &str, start: usize) -> Result<Parsed, EventError> {
        let Some(&(_, function)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
            let cause = names::unknown("function", name, FUNCTIONS.iter().map(|entry| entry.0));
            return Err(self.scanner.error(start..start + name.len(), cause));
        };
        match function {
            Function::Unary(function) => {
                self.operand(Type::Number, Self::sum)?;
                self.steps.push(Step::Unary(function));
            }
            Function::Binary(function) => {
                self.operand(Type::Number, Self::sum)?;
                self.scanner.expect(",")?;
                self.operand(Type::Number, Self::sum)?;
                self.steps.push(Step::Binary(function));
            }
            Function::Fold(combine) => _ = self.fold(combine)?,
            Function::Mean => {
                let count = self.fold(functions::add)? as f64;
                (self.steps).extend([Step::Constant(count), Step::Binary(functions::divide)]);
            }
        }
        self.scanner.expect(")")?;
        Ok((Type::Number, self.scanner.since(start)))
    }

    /// Combines a list of numbers and arrays, and returns how many numbers that made.
    fn fold(&mut self, combine: Binary) -> Result<usize, EventError> {
        let mut count = 0;
        let mut join = |steps: &mut Vec<Step>| {
            steps.extend((count > 0).then_some(Step::Binary(combine)));
            count += 1;
        };
        loop {
            match self.nested(Self::sum)? {
                (Type::Array(columns), _) if !columns.is_empty() => {
                    for column in columns {
                        self.steps.push(Step::Column(column));
                        join(&mut self.steps);
                    }
                }
                argument => {
                    self.require(Type::Number, argument)?;
                    join(&mut self.steps);
                }
            }
            if !self.scanner.eat(",") {
                return Ok(count);
            }
        }
    }

    /// Operands of one type with left-associative operators between them.
    fn series(
        &mut self,
        operators: &[(&str, Binary)],
        operands: Type,
        rule: Rule<'a>,
    ) -> Result<Parsed, EventError> {
        let start = self.scanner.start();
        let mut parsed = rule(self)?;
        while let Some(function) = self.operator(operators) {
            self.require(operands.clone(), parsed)?;
            self.operand(operands.clone(), rule)?;
            parsed = self.emit(Step::Binary(function), operands.clone(), start);
        }
        Ok(parsed)
    }

    fn operator(&mut self, operators: &[(&str, Binary)]) -> Option<Binary> {
        let found = operators
            .iter()
            .find(|(symbol, _)| self.scanner.eat(symbol));
        found.map(|&(_, function)| function)
    }

    fn operand(&mut self, wanted: Type, rule: Rule<'a>) -> Result<(), EventError> {
        let parsed = self.nested(rule)?;
        self.require(wanted, parsed)
    }

    fn nested(&mut self, rule: Rule<'a>) -> Result<Parsed, EventError> {
        if self.depth == MAX_DEPTH {
            let (start, cause) = (
                self.scanner.start(),
                format!("nested more than {MAX_DEPTH} deep"),
            );
            return Err(self.scanner.error(start..start, cause));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn emit(&mut self, step: Step, result: Type, start: usize) -> Parsed {
        self.steps.push(step);
        (result, self.scanner.since(start))
    }

    fn require(&self, wanted: Type, (found, span): Parsed) -> Result<(), EventError> {
        let cause = match found {
            _ if found == wanted => return Ok(()),
            Type::Number => {
                "this is a number, not a condition; compare it with something, as in `> 0`"
            }
            Type::Condition => "this is a condition, but a number is needed here",
            Type::Array(columns) if columns.is_empty() => "this array has no elements",
            Type::Array(_) => {
                "this is a whole array; give an index in brackets, or use min, max, sum or mean"
            }
        };
        Err(self.scanner.error(span, cause))
    }
}
