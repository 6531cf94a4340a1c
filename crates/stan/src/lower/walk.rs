//! A visit to every part of a statement.

use crate::check::tree::{
    Call, Constraint, Element, Expression, ExpressionKind, Index, Place, Printable, SizedType,
    Statement, StatementKind, Step,
};

/// A part of a checked program.
#[derive(Clone, Copy)]
pub enum Node<'p> {
    Statement(&'p Statement),
    Expression(&'p Expression),
    Place(&'p Place),
    Call(&'p Call),
}

/// Visits `node` and then its parts in order. It does not enter the functions that are called.
pub fn walk<'p>(node: Node<'p>, visit: &mut dyn FnMut(Node<'p>)) {
    visit(node);
    match node {
        Node::Statement(statement) => walk_statement(statement, visit),
        Node::Expression(expression) => walk_expression(expression, visit),
        Node::Call(call) => walk_all(&call.arguments, visit),
        Node::Place(place) => {
            for step in &place.steps {
                if let Step::Index(indices) = step {
                    walk_all(indices.iter().flat_map(Index::expressions), visit);
                }
            }
        }
    }
}

fn walk_all<'p>(
    expressions: impl IntoIterator<Item = &'p Expression>,
    visit: &mut dyn FnMut(Node<'p>),
) {
    for expression in expressions {
        walk(Node::Expression(expression), visit);
    }
}

fn walk_statement<'p>(statement: &'p Statement, visit: &mut dyn FnMut(Node<'p>)) {
    match &statement.kind {
        StatementKind::Declare(declaration) => {
            walk_type(&declaration.ty, visit);
            walk_all(&declaration.initial, visit);
        }
        StatementKind::Assign { place, value } => {
            walk_all([value], visit);
            walk(Node::Place(place), visit);
        }
        StatementKind::Unpack { places, value } => {
            walk_all([value], visit);
            places
                .iter()
                .for_each(|place| walk(Node::Place(place), visit));
        }
        StatementKind::Tilde { call, truncation } => {
            walk(Node::Call(call), visit);
            walk_all(
                truncation
                    .iter()
                    .flat_map(|bounds| [&bounds.lower, &bounds.upper])
                    .flatten(),
                visit,
            );
        }
        StatementKind::Target(value) | StatementKind::Jacobian(value) => walk_all([value], visit),
        StatementKind::Call(call) => walk(Node::Call(call), visit),
        StatementKind::If {
            condition,
            then,
            otherwise,
        } => {
            walk_all([condition], visit);
            std::iter::once(then)
                .chain(otherwise)
                .for_each(|branch| walk(Node::Statement(branch), visit));
        }
        StatementKind::While {
            condition: head,
            body,
        }
        | StatementKind::ForEach {
            container: head,
            body,
            ..
        } => {
            walk_all([head], visit);
            walk(Node::Statement(body), visit);
        }
        StatementKind::For {
            lower, upper, body, ..
        } => {
            walk_all([lower, upper], visit);
            walk(Node::Statement(body), visit);
        }
        StatementKind::Block(statements) => statements
            .iter()
            .for_each(|inner| walk(Node::Statement(inner), visit)),
        StatementKind::Return(value) => walk_all(value, visit),
        StatementKind::Report(_, pieces) => {
            for piece in pieces {
                if let Printable::Value(value) = piece {
                    walk_all([value], visit);
                }
            }
        }
        StatementKind::Break | StatementKind::Continue => {}
    }
}

fn walk_type<'p>(ty: &'p SizedType, visit: &mut dyn FnMut(Node<'p>)) {
    walk_all(&ty.array_sizes, visit);
    match &ty.element {
        Element::Int | Element::Real => {}
        Element::Vector(size) | Element::RowVector(size) => walk_all([size], visit),
        Element::Matrix(rows, columns) => walk_all([rows, columns], visit),
        Element::Tuple(fields) => fields.iter().for_each(|field| walk_type(field, visit)),
    }
    if let Constraint::Bounds {
        lower: first,
        upper: second,
    }
    | Constraint::Affine {
        offset: first,
        multiplier: second,
    } = &ty.constraint
    {
        walk_all(first.iter().chain(second), visit);
    }
}

fn walk_expression<'p>(expression: &'p Expression, visit: &mut dyn FnMut(Node<'p>)) {
    use ExpressionKind as Kind;
    match &expression.kind {
        Kind::Int(_) | Kind::Real(_) | Kind::Variable(_) | Kind::Target => {}
        Kind::Promote(operand) | Kind::Unary(_, operand) | Kind::Field(operand, _) => {
            walk_all([&**operand], visit)
        }
        Kind::Binary(_, operands) => walk_all(&**operands, visit),
        Kind::Conditional(parts) => walk_all(&**parts, visit),
        Kind::Call(call) => walk(Node::Call(call), visit),
        Kind::Index(container, indices) => {
            walk_all([&**container], visit);
            walk_all(indices.iter().flat_map(Index::expressions), visit);
        }
        Kind::Array(parts) | Kind::Row(parts) | Kind::Tuple(parts) => walk_all(parts, visit),
        Kind::ReduceSum(sum) => walk_all(
            [&sum.sliced, &sum.grainsize].into_iter().chain(&sum.shared),
            visit,
        ),
        Kind::Ode(ode) => {
            walk_all([&ode.initial_state, &ode.initial_time, &ode.times], visit);
            walk_all(ode.controls.iter().flatten().chain(&ode.arguments), visit);
        }
    }
}
