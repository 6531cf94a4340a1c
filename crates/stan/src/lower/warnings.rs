//! What is valid Stan, but seldom what was meant.

use super::walk::{Node, walk};
use super::{Evaluator, Settings, limits};
use crate::check::tree::{
    BinaryOperator, Expression, ExpressionKind, Statement, Type, UnaryOperator,
};

/// More warnings than this would bury the result.
const MAX_WARNINGS: usize = 10;

impl<'p> Evaluator<'p> {
    /// A sentence for each division of integers whose result serves as a real, unless the data show it to be exact.
    pub(super) fn warnings(&self) -> Vec<String> {
        let tree = &self.unit.tree;
        let bodies = tree.functions.iter().map(|function| &function.body);
        let blocks = [
            &tree.data,
            &tree.transformed_data,
            &tree.parameters,
            &tree.transformed_parameters,
            &tree.model,
            &tree.generated_quantities,
        ];
        let in_functions = promoted_divisions(bodies).into_iter();
        let in_blocks = promoted_divisions(blocks.into_iter().flatten()).into_iter();
        let mut calculator = None;
        let mut warnings: Vec<String> = (in_functions.map(|division| (division, true)))
            .chain(in_blocks.map(|division| (division, false)))
            .filter_map(|(division, is_in_function)| {
                let calculator = calculator.get_or_insert_with(|| self.calculator());
                calculator.warning(division, is_in_function)
            })
            .take(MAX_WARNINGS)
            .collect();
        warnings.dedup();
        warnings
    }

    /// An evaluator that knows the data, and has no effect on this one or on the terminal.
    fn calculator(&self) -> Self {
        let settings = Settings {
            max_steps: limits::MAX_STEPS_AT_A_POINT,
            ..self.settings
        };
        Self {
            variables: self.variables.clone(),
            printed: Some(String::new()),
            ..Self::new(self.unit, settings)
        }
    }

    fn warning(&mut self, operands: &'p [Expression; 2], is_in_function: bool) -> Option<String> {
        let numbers = operands.each_ref().map(|operand| match operand.kind {
            ExpressionKind::Int(number) => Some(number),
            _ if is_in_function || !self.needs_only_data(operand) => None,
            _ => self.evaluate(operand).and_then(|item| item.int()).ok(),
        });
        let effect = match numbers {
            [Some(left), Some(right)] if left.checked_rem(right)? == 0 => return None,
            [Some(left), Some(right)] => {
                let exact = f64::from(left) / f64::from(right);
                format!("is {} and not {exact}", left / right)
            }
            _ => "drops any remainder".into(),
        };
        Some(format!(
            "{} divides integers, so it {effect}; write `1.0 *` before it to divide reals, or `%/%` if this is meant",
            self.label(operands[0].span.to(operands[1].span))
        ))
    }
}

/// The operands of each `/` on integers whose result becomes a real, at once or after more arithmetic.
fn promoted_divisions<'p>(
    statements: impl Iterator<Item = &'p Statement>,
) -> Vec<&'p [Expression; 2]> {
    let mut found = Vec::new();
    for statement in statements {
        walk(Node::Statement(statement), &mut |node| {
            if let Node::Expression(expression) = node
                && let ExpressionKind::Promote(operand) = &expression.kind
                && operand.ty == Type::INT
            {
                divisions_in(operand, &mut found);
            }
        });
    }
    found
}

fn divisions_in<'p>(integer: &'p Expression, found: &mut Vec<&'p [Expression; 2]>) {
    use BinaryOperator::{Add, Divide, Multiply, Subtract};
    match &integer.kind {
        ExpressionKind::Binary(Divide, operands) => found.push(operands),
        ExpressionKind::Binary(Add | Subtract | Multiply, operands) => {
            operands.iter().for_each(|side| divisions_in(side, found));
        }
        ExpressionKind::Unary(UnaryOperator::Negate, operand) => divisions_in(operand, found),
        _ => {}
    }
}
