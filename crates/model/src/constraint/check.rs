//! Whether a value satisfies a constraint, and if not then why.

use super::rules::{self, Element, Evidence};
use super::{Batch, Constraint};
use crate::expr::{Kind, number};
use crate::matrix::invalid;
use crate::{Expr, ExprError, Layout, Operation, Scratch, indexed};

impl Constraint {
    /// How far a sum may be from its target, as in Stan.
    pub const TOLERANCE: f64 = 1e-8;

    /// The value and any bounds that `term` tests, if it came from [`check`](Self::check).
    pub fn checked_by(term: &Expr) -> Option<&[Expr]> {
        match term.kind()? {
            Kind::Operation(operation) if operation.is_check() => Some(term.arguments()),
            _ => None,
        }
    }

    /// A term for the log density that holds `value`, of `shape`, to this constraint. `what` names
    /// the value in messages.
    ///
    /// It is the constant zero where the constraint is known to hold, and holds an error where a
    /// constant breaks it. Otherwise it is zero or NaN, and so rejects the points that break it.
    ///
    /// ```
    /// use drawmill_model::Constraint;
    ///
    /// let verdict = Constraint::Simplex.check(&[0.5, 0.75].into(), &[2], "`p`");
    /// assert_eq!(
    ///     verdict.error().unwrap().to_string(),
    ///     "`p` must be a simplex, but a sum is not 1: it is 1.25",
    /// );
    /// ```
    pub fn check(&self, value: &Expr, shape: &[usize], what: &str) -> Expr {
        let batch = match self.batch(shape) {
            _ if value.error().is_some() => return value.clone(),
            Ok(batch) if batch.len() == value.len() => batch,
            Ok(batch) => {
                return Expr::invalid(ExprError::Lengths {
                    left: batch.len(),
                    right: value.len(),
                });
            }
            Err(error) => return error,
        };
        let (rule, inputs) = match self {
            Self::Real | Self::Affine { .. } => return 0.0.into(),
            Self::Bounded { lower, upper } => {
                let fit =
                    |bound: &Expr| bound.broadcast(if bound.len() == 1 { 1 } else { value.len() });
                // The rule need not keep the graphs of its bounds alive.
                (
                    Self::between(0.0, 0.0),
                    vec![value.clone(), fit(lower), fit(upper)],
                )
            }
            _ => (self.clone(), vec![value.clone()]),
        };
        let check = Check {
            rule,
            batch,
            demand: format!("{what} must be {}", self.noun()),
        };
        match inputs.iter().map(Expr::values).collect::<Option<Vec<_>>>() {
            Some(known) => match check.run(&known, &mut Vec::new()) {
                Ok(()) => 0.0.into(),
                Err(fault) => invalid(check.describe(&fault, &known, shape, what)),
            },
            None if is_within(&inputs) => 0.0.into(),
            None => Expr::apply(check, &inputs, 1),
        }
    }
}

/// Whether the graph alone shows that a value lies within its bounds.
fn is_within(inputs: &[Expr]) -> bool {
    let [value, lower, upper] = inputs else {
        return false;
    };
    let (least, greatest) = value.range();
    inputs.iter().all(|input| input.error().is_none())
        && lower.range().1 <= least
        && greatest <= upper.range().0
        && inputs.iter().all(Expr::is_never_nan)
}

struct Fault {
    cause: &'static str,
    /// The element of the array.
    element: usize,
    evidence: Evidence,
}

/// Zero if its first input satisfies the rule. Bounds are its other inputs.
struct Check {
    rule: Constraint,
    batch: Batch,
    /// Such as "`p` must be a simplex".
    demand: String,
}

impl Check {
    fn run(&self, inputs: &[&[f64]], work: &mut Vec<f64>) -> Result<(), Fault> {
        if let [values, lower, upper] = inputs {
            for (element, &value) in values.iter().enumerate() {
                let cause = match (
                    bound_at(lower, element) <= value,
                    value <= bound_at(upper, element),
                ) {
                    (true, true) => continue,
                    _ if value.is_nan() => "an entry is not a number",
                    (false, _) => "an entry is below its lower bound",
                    (true, false) => "an entry is above its upper bound",
                };
                return Err(Fault {
                    cause,
                    element,
                    evidence: Evidence::Entry(0),
                });
            }
            return Ok(());
        }
        for (element, entries) in inputs[0]
            .chunks(self.batch.element_len().max(1))
            .enumerate()
        {
            let rows = self.batch.rows;
            let outcome = rules::test(&self.rule, Element { entries, rows }, work);
            outcome.map_err(|(cause, evidence)| Fault {
                cause,
                element,
                evidence,
            })?;
        }
        Ok(())
    }

    fn describe(&self, fault: &Fault, inputs: &[&[f64]], shape: &[usize], what: &str) -> String {
        let rows = self.batch.rows;
        let array = &shape[..shape.len() - self.rule.rank()];
        let entry = |place| number(inputs[0][fault.element * self.batch.element_len() + place]);

        if let [_, lower, upper] = inputs {
            let bounds = crate::Domain::between(
                bound_at(lower, fault.element),
                bound_at(upper, fault.element),
            );
            let place = if shape.is_empty() {
                String::new()
            } else {
                format!(" in entry {}", fault.element + 1)
            };
            return format!("{what} is {}{place}, but must be {bounds}", entry(0));
        }
        let within = if array.is_empty() {
            String::new()
        } else {
            format!(
                "in element {} ",
                Layout::new("", array, &[]).stored_name(fault.element)
            )
        };
        let evidence = match fault.evidence {
            Evidence::None => String::new(),
            Evidence::Total(total) => format!(": it is {}", number(total)),
            Evidence::Entry(place) => {
                format!(
                    ": entry {} is {}",
                    indexed(
                        "",
                        &[place % rows + 1, place / rows + 1][..self.rule.rank()]
                    ),
                    entry(place)
                )
            }
        };
        format!("{}, but {within}{}{evidence}", self.demand, fault.cause)
    }
}

fn bound_at(bound: &[f64], place: usize) -> f64 {
    bound[place.min(bound.len() - 1)]
}

impl Operation for Check {
    fn keeps_nan(&self) -> bool {
        true
    }

    fn is_check(&self) -> bool {
        true
    }

    fn name(&self) -> &str {
        &self.demand
    }

    fn key(&self) -> Option<[usize; 4]> {
        Some([self.batch.rows, self.batch.columns, 0, 0])
    }

    fn evaluate(
        &self,
        inputs: &[&[f64]],
        output: &mut [f64],
        scratch: &mut Scratch,
    ) -> Result<(), &'static str> {
        output[0] = 0.0;
        self.run(inputs, scratch.get_or_insert_with(Vec::new))
            .map_err(|fault| fault.cause)
    }

    fn pull_back(&self, inputs: &[Expr], _: &Expr, _: &Expr) -> Vec<Expr> {
        vec![0.0.into(); inputs.len()]
    }
}
