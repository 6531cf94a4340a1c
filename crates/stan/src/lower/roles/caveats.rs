//! What the text shows of a prior that may hold a part of the likelihood.

use drawmill_model::Caveat;

use super::marks::{Marks, SHIFTED, TABULATED, UNNAMED};
use super::statement::Analysis;
use crate::check::tree::{Constraint, Element, Expression, SizedType};
use crate::lower::prepare::declarations;
use crate::source::Span;

impl<'p> Analysis<'p> {
    /// Whether an outcome enters a value with these `marks`, or decides how it is computed.
    pub fn reads_outcome(&self, marks: Marks) -> bool {
        (marks.data | marks.conditions) & self.outcomes != 0
            || marks.tabulated & self.tabulated_outcomes != 0
    }

    /// Notes the declarations whose constraints an outcome enters. The blocks have run.
    pub fn note_constraints(&mut self) {
        let program = self.program;
        let all = declarations(&program.parameters);
        for declaration in all.chain(declarations(&program.transformed_parameters)) {
            let span = program.variables[declaration.slot].span;
            self.note_declared_bounds(span, &declaration.ty);
            if self.reads_outcome(self.variable(declaration.slot)) {
                self.caveats.insert((Caveat::ObservedValue, span));
            }
        }
    }

    fn note_declared_bounds(&mut self, span: Span, ty: &'p SizedType) {
        match (&ty.element, &ty.constraint) {
            (Element::Tuple(fields), _) => {
                (fields.iter()).for_each(|field| self.note_declared_bounds(span, field));
            }
            (_, Constraint::Bounds { lower, upper }) => self.note_bounds(span, [lower, upper]),
            _ => {}
        }
    }

    /// Notes whether the declaration or the truncation at `span` has a bound that reads an outcome.
    pub fn note_bounds(&mut self, span: Span, bounds: [&'p Option<Expression>; 2]) {
        for bound in bounds.into_iter().flatten() {
            let marks = self.evaluate(bound);
            if self.reads_outcome(marks) {
                self.caveats.insert((Caveat::ObservedBound, span));
            }
        }
    }

    /// Notes what the `arguments` of a density of parameters read, those after its variate.
    pub fn note_prior(&mut self, span: Span, family: &str, arguments: &[Marks]) {
        let is_data = |it: &Marks| it.data & !UNNAMED != 0 || it.has(TABULATED);
        if arguments.iter().any(is_data) || self.context().conditions & self.tables != 0 {
            self.caveats.insert((Caveat::DataArgument, span));
        }
        let bounds = match family {
            "uniform" => 2,
            "pareto" | "pareto_type_2" => 1,
            _ => 0,
        };
        if (arguments.iter().take(bounds)).any(|&it| self.reads_outcome(it)) {
            self.caveats.insert((Caveat::ObservedBound, span));
        }
    }

    /// Notes whether a summand of the statement at `span` holds a bare constant.
    pub fn note_constant(&mut self, span: Span, summand: Marks) {
        if summand.has(SHIFTED) {
            let caveat = match summand.data & !UNNAMED {
                0 => Caveat::Constant,
                _ => Caveat::PossibleJacobian,
            };
            self.caveats.insert((caveat, span));
        }
    }

    /// Notes whether an outcome may decide that the `reject` at `span` is reached, or that the call there fails on
    /// its `arguments`.
    pub fn note_failure(&mut self, span: Span, arguments: Marks) {
        if self.reads_outcome(arguments | self.context()) {
            self.observing_failures.insert(span);
        }
    }
}
