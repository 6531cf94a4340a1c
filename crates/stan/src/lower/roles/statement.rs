//! Running statements on marks.

use drawmill_model::Caveat;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::marks::{
    BARE, FREE, LIKELIHOOD, Marks, OPAQUE, PARAMETER, PRIOR, PROBABILITY, REPEATED, SHIFTED,
    Sources, Summands, TABULATED, UNNAMED,
};
use super::{Path, addends};
use crate::check::tree::{
    Constraint, Declaration, Element, Expression, ExpressionKind, FunctionId, Place, Program,
    Report, Slot, Statement, StatementKind, Step, Structure, Type,
};
use crate::lower::prepare::declarations;
use crate::lower::walk::{Node, walk};
use crate::source::{Source, Span};

/// The most statements and expressions that one run visits: some hundredths of a second, and a thousand times what
/// a large program takes.
const MAX_VISITS: usize = 5_000_000;
/// The nesting past which no call is entered, so that any thread's stack will do.
const MAX_NESTING: usize = 200;

/// The state of the analysis.
pub struct Analysis<'p> {
    pub source: &'p Source,
    pub program: &'p Program,
    /// The data arrays, vectors and matrices.
    pub tables: Sources,
    /// The data that some density is of.
    pub outcomes: Sources,
    /// The same among the containers of the transformed data, where no data enter them.
    pub tabulated_outcomes: u64,
    /// The kinds of the densities with parameters among their arguments: by family, and by family with the text of
    /// those arguments.
    pub densities: FxHashMap<(&'p str, &'p str), Summands>,
    /// For each statement, the summands of the whole and then of each addend.
    pub sites: FxHashMap<Path, SmallVec<Summands, 4>>,
    pub observing_failures: FxHashSet<Span>,
    /// Whether some density is of a function of data.
    pub transforms_outcome: bool,
    pub caveats: FxHashSet<(Caveat, Span)>,

    /// The integers that give parameters their sizes, which are part of the model and not of the data.
    sizes: FxHashSet<Slot>,
    frame: Frame,
    calls: Vec<(FunctionId, Span)>,
    /// How often a variable's marks have grown.
    changes: usize,
    pub visits: usize,
    pub nesting: usize,
}

/// The program's variables or those of one call, and the conditions under which its running statement is reached.
#[derive(Default)]
struct Frame {
    variables: Vec<Marks>,
    result: Marks,
    /// The conditions around the statement.
    control: Marks,
    /// Those of each earlier `break` and `continue` in the loops around it.
    skipped: Marks,
    /// Those of each earlier `return`.
    returned: Marks,
}

impl<'p> Analysis<'p> {
    /// `None` if the program is past the limits.
    pub fn run(source: &'p Source, program: &'p Program) -> Option<Self> {
        let mut analysis = Self {
            source,
            program,
            tables: 0,
            outcomes: 0,
            tabulated_outcomes: 0,
            densities: FxHashMap::default(),
            sites: FxHashMap::default(),
            observing_failures: FxHashSet::default(),
            transforms_outcome: false,
            caveats: FxHashSet::default(),
            sizes: sizes_of_parameters(program),
            frame: Frame::default(),
            calls: Vec::new(),
            changes: 0,
            visits: 0,
            nesting: 0,
        };
        analysis.run_blocks();
        analysis.sites.clear();
        analysis.caveats.clear();
        analysis.run_blocks();
        analysis.note_constraints();
        (analysis.visits <= MAX_VISITS).then_some(analysis)
    }

    fn run_blocks(&mut self) {
        let program = self.program;
        self.frame.variables = vec![Marks::default(); program.variables.len()];
        for (number, declaration) in declarations(&program.data).enumerate() {
            let bit = 1 << number.min(UNNAMED.ilog2() as usize);
            self.frame.variables[declaration.slot] = Marks {
                data: bit,
                ..Marks::of(SHIFTED)
            };
            if !program.variables[declaration.slot].ty.is_scalar() {
                self.tables |= bit;
            }
        }
        let slots = declarations(&program.transformed_data).map(|it| it.slot);
        let containers = slots.filter(|&slot| !program.variables[slot].ty.is_scalar());
        for (slot, bit) in containers.zip(0..u64::BITS) {
            self.frame.variables[slot].tabulated = 1 << bit;
        }
        self.execute_all(&program.transformed_data);
        for declaration in declarations(&program.transformed_data) {
            self.frame.variables[declaration.slot] |= Marks::of(TABULATED);
        }
        for declaration in declarations(&program.parameters) {
            self.frame.variables[declaration.slot] = Marks::of(PARAMETER) | declared(declaration);
        }
        self.execute_all(&program.transformed_parameters);
        self.execute_all(&program.model);
    }

    /// The data and transformed data that come from outcomes, each with those outcomes.
    pub fn observed(&self) -> Vec<(Slot, Sources)> {
        let all = declarations(&self.program.data);
        let all = all.chain(declarations(&self.program.transformed_data));
        let with_sources = |declaration: &Declaration| {
            let marks = self.frame.variables[declaration.slot];
            let sources = (marks.data | marks.conditions) & self.outcomes;
            (sources != 0).then_some((declaration.slot, sources))
        };
        all.filter_map(with_sources).collect()
    }

    pub fn variable(&self, slot: Slot) -> Marks {
        match self.calls.is_empty() && self.sizes.contains(&slot) {
            true => Marks::default(),
            false => self.frame.variables[slot],
        }
    }

    /// The conditions under which the running statement is reached.
    pub fn context(&self) -> Marks {
        self.frame.control | self.frame.skipped | self.frame.returned
    }

    /// The marks of the sum of two values, or of a variable that may hold either.
    pub fn add(&self, left: Marks, right: Marks) -> Marks {
        let summands = |side: Marks| self.in_context(side).as_neighbour(self.outcomes);
        match left.summands | right.summands {
            0 => left | right,
            _ => (left | right).holding(summands(left) | summands(right)),
        }
    }

    /// A value with the conditions that it is used under. A constant stays one.
    fn in_context(&self, value: Marks) -> Marks {
        value | self.context().without(PARAMETER)
    }

    fn execute_all(&mut self, statements: &'p [Statement]) {
        statements.iter().for_each(|it| self.execute(it));
    }

    fn execute(&mut self, statement: &'p Statement) {
        (self.visits, self.nesting) = (self.visits + 1, self.nesting + 1);
        if self.visits <= MAX_VISITS {
            self.dispatch(statement);
        }
        self.nesting -= 1;
    }

    fn dispatch(&mut self, statement: &'p Statement) {
        let span = statement.span;
        match &statement.kind {
            StatementKind::Declare(declaration) => {
                if let Some(initial) = &declaration.initial {
                    let value = self.evaluate(initial) | self.context();
                    self.store(declaration.slot, value);
                }
                self.frame.variables[declaration.slot] |= declared(declaration);
            }
            StatementKind::Assign { place, value } => {
                self.assign(std::slice::from_ref(place), value);
            }
            StatementKind::Unpack { places, value } => self.assign(places, value),
            StatementKind::Tilde { call, truncation } => {
                let marks = self.call(span, call);
                if let (PRIOR, Some(truncation)) = (marks.summands, truncation) {
                    self.note_bounds(span, [&truncation.lower, &truncation.upper]);
                }
                self.record(span, &[marks.summands]);
            }
            StatementKind::Target(value) => self.target(span, value),
            StatementKind::Jacobian(value) => self.jacobian(span, value),
            StatementKind::Call(call) => _ = self.call(span, call),
            StatementKind::If {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.evaluate(condition).as_condition();
                self.note_failure(span, condition);
                self.under(condition, |this| {
                    this.execute(then);
                    otherwise.iter().for_each(|it| this.execute(it));
                });
            }
            StatementKind::While { condition, body } => self.repeat(body, |this| {
                let condition = this.evaluate(condition);
                trips(condition) | Marks::of(condition.traits & PARAMETER)
            }),
            StatementKind::For {
                variable,
                lower,
                upper,
                body,
            } => {
                let counter = self.evaluate(lower) | self.evaluate(upper);
                self.store(*variable, counter);
                self.repeat(body, |_| trips(counter));
            }
            StatementKind::ForEach {
                variable,
                container,
                body,
            } => {
                let element = self.evaluate(container);
                self.store(*variable, element);
                self.repeat(body, |_| trips(element));
            }
            StatementKind::Block(statements) => self.execute_all(statements),
            StatementKind::Break | StatementKind::Continue => self.frame.skipped = self.context(),
            StatementKind::Return(value) => {
                if let Some(value) = value {
                    let value = self.evaluate(value) | self.context();
                    self.frame.result = self.add(self.frame.result, value);
                }
                self.frame.returned = self.context();
            }
            StatementKind::Report(Report::Print, _) => {}
            StatementKind::Report(..) => {
                self.note_failure(span, Marks::default());
                // A statement around it that runs as one term has its role.
                if self.context().has(PARAMETER) && self.reads_outcome(self.context()) {
                    self.record(span, &[LIKELIHOOD]);
                }
            }
        }
    }

    fn assign(&mut self, places: &'p [Place], value: &'p Expression) {
        let value = self.evaluate(value) | self.context();
        for place in places {
            let mut position = Marks::default();
            for step in &place.steps {
                if let Step::Index(indices) = step {
                    position |= self.indices(indices);
                }
            }
            // Counts by category are made of the categories, although those stand only in indices.
            let value = match value.has(PARAMETER) {
                true => value | Marks::of(position.traits & PARAMETER),
                false => value | position.without(PROBABILITY | SHIFTED),
            };
            self.store(place.slot, value);
        }
    }

    fn store(&mut self, slot: Slot, value: Marks) {
        let old = self.frame.variables[slot];
        self.frame.variables[slot] = self.add(old, value);
        self.changes += usize::from(self.frame.variables[slot] != old);
    }

    pub fn under<T>(&mut self, condition: Marks, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.control;
        self.frame.control |= condition;
        let result = run(self);
        self.frame.control = outer;
        result
    }

    /// Runs a loop's `body` under the marks that `head` gives, until no variable's marks grow.
    fn repeat(&mut self, body: &'p Statement, mut head: impl FnMut(&mut Self) -> Marks) {
        let skipped = self.frame.skipped;
        loop {
            let (changes, control) = (self.changes, head(self));
            self.under(control, |this| this.execute(body));
            self.frame.skipped = skipped;
            if self.changes == changes {
                return;
            }
        }
    }

    fn target(&mut self, span: Span, value: &'p Expression) {
        let (mut summands, mut total) = (SmallVec::<Summands, 4>::from([0]), None);
        let mut jacobians = 0;
        let addends = addends(value);
        for (_, addend) in &addends {
            let marks = self.evaluate(addend);
            match marks.is_jacobian_of(self.outcomes) {
                true => jacobians = LIKELIHOOD,
                false => self.note_constant(span, marks),
            }
            summands.push(match self.in_context(marks).as_summands(self.outcomes) {
                FREE if !marks.has(PARAMETER) => 0,
                kinds => kinds,
            });
            total = Some(total.map_or(marks, |total| self.add(total, marks)));
        }
        summands[0] = match self.is_censoring(value) {
            true => LIKELIHOOD,
            false => {
                (total.unwrap_or_default() | self.context()).as_summands(self.outcomes) | jacobians
            }
        };
        // A density that is a term by itself goes by its statement's name.
        let is_suspect = |&(_, it): &(bool, &Expression)| {
            self.caveats.contains(&(Caveat::DataArgument, it.span))
        };
        if (addends.len() == 1 || summands[0] & LIKELIHOOD != 0) && addends.iter().any(is_suspect) {
            self.caveats.insert((Caveat::DataArgument, span));
        }
        self.record(span, &summands);
    }

    fn jacobian(&mut self, span: Span, value: &'p Expression) {
        let marks = self.evaluate(value);
        self.note_constant(span, marks);
        let summands = match marks.data & self.outcomes {
            0 => PRIOR | (marks.summands & !BARE),
            _ if marks.is_bare_constant() => LIKELIHOOD,
            _ => OPAQUE,
        };
        self.record(span, &[summands]);
    }

    fn record(&mut self, span: Span, summands: &[Summands]) {
        let calls = self.calls.iter().map(|&(_, call)| call);
        let site = self.sites.entry(calls.chain([span]).collect()).or_default();
        site.resize(summands.len(), 0);
        site.iter_mut()
            .zip(summands)
            .for_each(|(old, new)| *old |= new);
    }

    /// The marks of a function's result. A recursive call gives those of its arguments.
    pub fn run_function(&mut self, span: Span, id: FunctionId, mut arguments: Vec<Marks>) -> Marks {
        if self.calls.iter().any(|&(active, _)| active == id) {
            return arguments
                .into_iter()
                .fold(Marks::default(), |all, it| all | it);
        }
        if self.nesting > MAX_NESTING {
            self.visits += MAX_VISITS;
        }
        let function = &self.program.functions[id];
        arguments.resize(function.variables.len(), Marks::default());
        let frame = Frame {
            variables: arguments,
            control: self.context(),
            ..Frame::default()
        };
        let (caller, changes) = (std::mem::replace(&mut self.frame, frame), self.changes);
        self.calls.push((id, span));
        self.execute(&function.body);
        self.calls.pop();
        self.changes = changes;
        std::mem::replace(&mut self.frame, caller).result
    }
}

/// The marks of running as often as a value with these marks says.
fn trips(count: Marks) -> Marks {
    match count.data | count.conditions {
        0 => Marks::default(),
        _ => Marks::of(REPEATED),
    }
}

fn declared(declaration: &Declaration) -> Marks {
    use Structure::{ColumnStochasticMatrix, RowStochasticMatrix, Simplex};
    match declaration.ty.constraint {
        Constraint::Structure(Simplex | ColumnStochasticMatrix | RowStochasticMatrix) => {
            Marks::of(PROBABILITY)
        }
        _ => Marks::default(),
    }
}

fn sizes_of_parameters(program: &Program) -> FxHashSet<Slot> {
    let mut sizes = FxHashSet::default();
    for Declaration { ty, .. } in declarations(&program.parameters) {
        let own = match &ty.element {
            Element::Vector(size) | Element::RowVector(size) => vec![size],
            Element::Matrix(rows, columns) => vec![rows, columns],
            _ => Vec::new(),
        };
        for size in ty.array_sizes.iter().chain(own) {
            walk(Node::Expression(size), &mut |node| {
                if let Node::Expression(expression) = node
                    && let ExpressionKind::Variable(slot) = expression.kind
                    && expression.ty == Type::INT
                {
                    sizes.insert(slot);
                }
            });
        }
    }
    sizes
}
