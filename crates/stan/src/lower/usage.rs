//! What a program does with one variable of its data, whatever the values are.

use rustc_hash::FxHashSet;

use super::Unit;
use super::builtin::SIZE_QUERIES;
use super::prepare::declarations;
use super::roles::distribution_of;
use super::summaries::is_reduction;
use super::walk::{Node, walk};
use crate::check::tree::{
    BinaryOperator, Call, Callee, Expression, ExpressionKind, FunctionId, Index, Program, Role,
    Slot, Statement, StatementKind,
};
use crate::functions::Form;

/// The slot that stands for a function's result.
const RESULT: Slot = Slot::MAX;

/// Where the values of a data variable may go. A flag that is false is sure.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// To the left side of a density.
    pub is_stated: bool,
    /// To a density's arguments, or to a choice among statements.
    pub is_predictor: bool,
    /// To a summary of whole variables such as `mean(y)`. Such a way is not followed further.
    pub is_summarised: bool,
    /// To the left side of a multinomial, whose sum is the number of trials.
    pub gives_trials: bool,
    /// To the bound of a tail whose probability is added to the target, as censored values do.
    is_bound: bool,
    /// The generated quantities that they reach.
    pub generated: Vec<String>,
}

/// Each variable of the data block by name.
pub fn usages(unit: &Unit) -> impl Iterator<Item = (String, Usage)> {
    declarations(&unit.tree.data).map(move |declaration| {
        let (slot, observed) = (declaration.slot, &unit.roles.observed);
        let mut usage = Usage::of(&unit.tree, slot);
        // The length of a loop that transforms an outcome is no outcome itself.
        usage.is_stated &= observed.iter().any(|it| it.0 == slot);
        usage.is_predictor |= usage.is_bound && !usage.is_stated;
        (unit.tree.variables[slot].name.clone(), usage)
    })
}

impl Usage {
    fn of(program: &Program, slot: Slot) -> Self {
        let mut flow = Flow {
            program,
            marked: [(None, slot)].into_iter().collect(),
            frame: None,
            is_generating: false,
            saw_index: false,
            usage: Self::default(),
        };
        flow.settle(&[
            &program.transformed_data,
            &program.transformed_parameters,
            &program.model,
        ]);
        let usage = flow.usage.clone();
        flow.is_generating = true;
        flow.settle(&[&program.generated_quantities]);
        let generated = declarations(&program.generated_quantities)
            .filter(|it| flow.marked.contains(&(None, it.slot)))
            .map(|it| program.variables[it.slot].name.clone());
        Self {
            generated: generated.collect(),
            ..usage
        }
    }
}

struct Flow<'p> {
    program: &'p Program,
    /// The variables that may hold something of the values, each with its function.
    marked: FxHashSet<(Option<FunctionId>, Slot)>,
    frame: Option<FunctionId>,
    is_generating: bool,
    /// Whether a marked value has served as an index since this was last cleared.
    saw_index: bool,
    usage: Usage,
}

impl Flow<'_> {
    /// Goes over the blocks and all functions until nothing more is marked.
    fn settle(&mut self, blocks: &[&[Statement]]) {
        let mut count = 0;
        while std::mem::replace(&mut count, self.marked.len()) < self.marked.len() {
            self.frame = None;
            for statement in blocks.iter().copied().flatten() {
                self.statement(statement, false);
            }
            for (id, function) in self.program.functions.iter().enumerate() {
                self.frame = Some(id);
                self.statement(&function.body, false);
            }
        }
    }

    fn mark(&mut self, slot: Slot, is_marked: bool) {
        self.marked.extend(is_marked.then_some((self.frame, slot)));
    }

    /// `is_chosen` says that a marked value decides whether the statement runs.
    fn statement(&mut self, statement: &Statement, is_chosen: bool) {
        use StatementKind as Kind;
        match &statement.kind {
            Kind::Declare(declaration) => {
                let is_marked = self.any(&declaration.initial);
                self.mark(declaration.slot, is_marked);
            }
            Kind::Assign { place, value } => {
                let is_marked = self.expression(value) | self.mentions(Node::Place(place));
                self.mark(place.slot, is_marked | is_chosen);
            }
            Kind::Unpack { places, value } => {
                let is_marked = self.expression(value) | is_chosen;
                places.iter().for_each(|it| self.mark(it.slot, is_marked));
            }
            Kind::Tilde { call, truncation } => {
                let bounds = truncation.iter().flat_map(|it| [&it.lower, &it.upper]);
                let is_marked = self.call(call) | self.any(bounds.flatten());
                self.usage.is_predictor |= is_marked | is_chosen;
            }
            Kind::Target(value) | Kind::Jacobian(value) => {
                let is_marked = self.addend(value);
                self.usage.is_predictor |= is_marked | is_chosen;
            }
            Kind::Call(call) => {
                self.call(call);
                self.usage.is_predictor |= is_chosen;
            }
            Kind::Return(value) => {
                let is_marked = self.any(value);
                self.mark(RESULT, is_marked | is_chosen);
                self.usage.is_predictor |= is_chosen && value.is_none();
            }
            Kind::Break | Kind::Continue => self.usage.is_predictor |= is_chosen,
            Kind::Block(inner) => inner.iter().for_each(|it| self.statement(it, is_chosen)),
            Kind::Report(..) => {}
            _ => self.control(statement, is_chosen),
        }
    }

    fn control(&mut self, statement: &Statement, is_chosen: bool) {
        use StatementKind as Kind;
        let (decides, bodies) = match &statement.kind {
            Kind::If {
                condition,
                then,
                otherwise,
            } => (self.expression(condition), [Some(then), otherwise.as_ref()]),
            Kind::While { condition, body } => (self.expression(condition), [Some(body), None]),
            Kind::For {
                lower, upper, body, ..
            } => (self.any([lower, upper]), [Some(body), None]),
            Kind::ForEach {
                variable,
                container,
                body,
            } => {
                let is_marked = self.expression(container);
                self.mark(*variable, is_marked);
                (false, [Some(body), None])
            }
            _ => return,
        };
        for body in bodies.into_iter().flatten() {
            self.statement(body, is_chosen | decides);
        }
    }

    /// Whether what is added to the target is marked, but for the bound of a tail.
    fn addend(&mut self, value: &Expression) -> bool {
        match &value.kind {
            ExpressionKind::Binary(BinaryOperator::Multiply, factors) => {
                self.expression(&factors[0]) | self.addend(&factors[1])
            }
            ExpressionKind::Call(Call {
                callee: Callee::Distribution(_, Form::LogCdf | Form::LogCcdf),
                arguments,
            }) => {
                self.saw_index = false;
                let is_bound = self.expression(&arguments[0]);
                self.usage.is_bound |= is_bound;
                self.saw_index | self.any(&arguments[1..])
            }
            _ => self.expression(value),
        }
    }

    /// Whether any of them is marked. All are visited.
    fn any<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expression>) -> bool {
        (expressions.into_iter()).fold(false, |found, it| self.expression(it) | found)
    }

    fn expression(&mut self, expression: &Expression) -> bool {
        use ExpressionKind as Kind;
        match &expression.kind {
            Kind::Promote(operand) | Kind::Unary(_, operand) | Kind::Field(operand, _) => {
                self.expression(operand)
            }
            Kind::Binary(_, operands) => self.any(&**operands),
            Kind::Conditional(parts) => self.any(&**parts),
            Kind::Array(parts) | Kind::Row(parts) | Kind::Tuple(parts) => self.any(parts),
            Kind::Index(container, indices) => {
                let is_index = self.any(indices.iter().flat_map(Index::expressions));
                self.saw_index |= is_index;
                self.expression(container) | is_index
            }
            Kind::Call(call) if self.is_summary(expression, call) => {
                let is_marked = self.any(&call.arguments);
                self.usage.is_summarised |= is_marked;
                is_marked && self.is_generating
            }
            Kind::Call(call) => self.call(call),
            Kind::ReduceSum(sum) => {
                let shared = (3..).zip(&sum.shared);
                self.enter(sum.function, shared.chain([(0, &sum.sliced)]))
            }
            _ => self.mentions(Node::Expression(expression)),
        }
    }

    /// Whether any expression within `node` is a marked variable.
    fn mentions(&self, node: Node) -> bool {
        any_variable(node, |slot| self.marked.contains(&(self.frame, slot)))
    }

    fn is_summary(&self, expression: &Expression, call: &Call) -> bool {
        let is_local = |slot: Slot| !matches!(self.program.variables[slot].role, Role::Global(_));
        matches!(call.callee, Callee::Builtin(builtin)
            if is_reduction(builtin, &call.arguments, &expression.ty))
            && self.frame.is_none()
            && !any_variable(Node::Call(call), is_local)
    }

    fn call(&mut self, call: &Call) -> bool {
        match call.callee {
            Callee::Builtin(builtin) if SIZE_QUERIES.contains(&builtin.name) => false,
            _ if !self.is_generating
                && let Some((family, Form::LogDensity)) =
                    distribution_of(self.program, call.callee) =>
            {
                self.density(family, call);
                false
            }
            Callee::User(function) => self.enter(function, call.arguments.iter().enumerate()),
            _ => self.any(&call.arguments),
        }
    }

    fn density(&mut self, family: &str, call: &Call) {
        self.saw_index = false;
        let is_stated = self.expression(&call.arguments[0]) && !self.saw_index;
        let is_predictor = self.saw_index | self.any(&call.arguments[1..]);
        self.usage.is_stated |= is_stated;
        self.usage.is_predictor |= is_predictor;
        self.usage.gives_trials |= is_stated && family.contains("multinomial");
        if let Callee::User(function) = call.callee {
            self.enter(function, call.arguments.iter().enumerate());
        }
    }

    /// Passes arguments to their slots in a function, and says whether its result is marked.
    fn enter<'e>(
        &mut self,
        function: FunctionId,
        arguments: impl Iterator<Item = (Slot, &'e Expression)>,
    ) -> bool {
        let mut is_given = false;
        for (slot, argument) in arguments {
            if self.expression(argument) {
                self.marked.insert((Some(function), slot));
                is_given = true;
            }
        }
        is_given && self.marked.contains(&(Some(function), RESULT))
    }
}

fn any_variable(node: Node, test: impl Fn(Slot) -> bool) -> bool {
    let mut found = false;
    walk(node, &mut |node| {
        if let Node::Expression(expression) = node
            && let ExpressionKind::Variable(slot) = expression.kind
        {
            found |= test(slot);
        }
    });
    found
}
