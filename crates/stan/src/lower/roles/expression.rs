//! The marks of an expression.

use super::marks::{
    BARE, CATEGORY, CENSORING, COMPUTED, FIELD, LIKELIHOOD, MIXED, Marks, OPAQUE, PARAMETER,
    PICKED, PRIOR, PROBABILITY, SHIFTED, Summands, TABULATED, TAIL, TRUNCATION, UNNAMED,
};
use super::statement::Analysis;
use crate::check::tree::{
    BinaryOperator, Call, Callee, Expression, ExpressionKind, Index, Program, ReduceSum, Type,
};
use crate::functions::Form;
use crate::lower::builtin::{SIZE_QUERIES, is_rearrangement};
use crate::source::Span;

/// The family and the form of a distribution's function, built in or a user's.
pub fn distribution_of(program: &Program, callee: Callee) -> Option<(&str, Form)> {
    match callee {
        Callee::Distribution(distribution, form) => Some((distribution.name(), form)),
        Callee::Builtin(_) => None,
        Callee::User(function) => match program.functions[function].name.rsplit_once('_')? {
            (family, "lpdf" | "lpmf") => Some((family, Form::LogDensity)),
            (family, "lcdf") => Some((family, Form::LogCdf)),
            (family, "lccdf") => Some((family, Form::LogCcdf)),
            (family, "cdf") => Some((family, Form::Cdf)),
            _ => None,
        },
    }
}

impl<'p> Analysis<'p> {
    pub fn evaluate(&mut self, expression: &'p Expression) -> Marks {
        use ExpressionKind as Kind;
        (self.visits, self.nesting) = (self.visits + 1, self.nesting + 1);
        let marks = match &expression.kind {
            Kind::Int(0) | Kind::Real(0.0) => Marks::default(),
            Kind::Int(_) | Kind::Real(_) => Marks::of(SHIFTED),
            Kind::Variable(slot) => self.variable(*slot),
            Kind::Promote(operand) | Kind::Unary(_, operand) | Kind::Field(operand, _) => {
                self.evaluate(operand)
            }
            Kind::Binary(operator, operands) => {
                self.binary(*operator, operands) | Marks::of(COMPUTED)
            }
            Kind::Conditional(parts) => {
                let condition = self.evaluate(&parts[0]).as_condition();
                self.under(condition, |this| this.sum(&parts[1..])) | condition
            }
            Kind::Call(call) => self.call(expression.span, call),
            Kind::Index(container, indices) => {
                let container = self.evaluate(container);
                self.pick(container, indices)
            }
            Kind::Array(parts) | Kind::Row(parts) | Kind::Tuple(parts) => self.sum(parts),
            Kind::Target => Marks::of(PARAMETER).holding(PRIOR | LIKELIHOOD),
            Kind::ReduceSum(sum) => self.reduce_sum(expression.span, sum),
            Kind::Ode(ode) => {
                let start = [&ode.initial_state, &ode.initial_time, &ode.times];
                function_of(self.sum(start.into_iter().chain(&ode.arguments)))
            }
        };
        self.nesting -= 1;
        marks
    }

    /// The marks of the sum of `parts`, or of a container of them.
    fn sum(&mut self, parts: impl IntoIterator<Item = &'p Expression>) -> Marks {
        parts.into_iter().fold(Marks::default(), |all, part| {
            let part = self.evaluate(part);
            self.add(all, part)
        })
    }

    pub fn indices(&mut self, indices: &'p [Index]) -> Marks {
        self.sum(indices.iter().flat_map(Index::expressions))
    }

    /// The marks of some entries of a container. An index that is data may be an outcome.
    fn pick(&mut self, container: Marks, indices: &'p [Index]) -> Marks {
        let mut traits = 0;
        for index in indices {
            let marks = self.sum(index.expressions());
            let sources = marks.data | marks.conditions;
            let is_listed = sources & self.tables != 0 && !matches!(index, Index::Range(..));
            traits |= marks.traits & PARAMETER;
            traits |= match sources != 0 && container.has(PARAMETER) {
                true if is_listed && container.has(PROBABILITY) => CATEGORY,
                true => PICKED,
                false => 0,
            };
        }
        container | Marks::of(traits)
    }

    fn binary(&mut self, operator: BinaryOperator, operands: &'p [Expression; 2]) -> Marks {
        use BinaryOperator as Operator;
        let (left, right) = (self.evaluate(&operands[0]), self.evaluate(&operands[1]));
        match operator {
            Operator::Add | Operator::Subtract => self.add(left, right).without(PROBABILITY),
            // A density keeps its kind when it is weighted, and a sum its constant.
            Operator::Multiply | Operator::ElementMultiply if !left.has(PARAMETER) => {
                weighted(right, left)
            }
            Operator::Multiply
            | Operator::ElementMultiply
            | Operator::Divide
            | Operator::ElementDivide => weighted(left, right),
            Operator::Power | Operator::ElementPower => squared(left | right),
            _ => function_of((left | right).holding(0)),
        }
    }

    pub fn call(&mut self, span: Span, call: &'p Call) -> Marks {
        let arguments: Vec<Marks> = call.arguments.iter().map(|it| self.evaluate(it)).collect();
        let all = arguments.iter().fold(Marks::default(), |all, &it| all | it);
        let plain = all.without(PROBABILITY | SHIFTED).holding(0);
        self.note_failure(span, all);
        match (call.callee, distribution_of(self.program, call.callee)) {
            (_, Some((_, Form::Rng))) => {
                let data = plain.data | UNNAMED;
                Marks { data, ..plain }
            }
            (_, Some((family, Form::LogDensity))) => {
                plain.holding(self.density(span, call, family, arguments))
            }
            (_, Some((family, _))) => {
                plain.holding(self.tail(call, family, arguments[0], plain)) | Marks::of(TRUNCATION)
            }
            (Callee::User(function), None) => self.run_function(span, function, arguments),
            (Callee::Builtin(builtin), None) => self.builtin(builtin.name, call, &arguments),
            (Callee::Distribution(..), None) => unreachable!("a distribution has a form"),
        }
    }

    fn builtin(&self, name: &str, call: &Call, arguments: &[Marks]) -> Marks {
        let (mut values, mut indices) = (Marks::default(), Marks::default());
        let rearranges = is_rearrangement(name);
        for (position, (&marks, argument)) in arguments.iter().zip(&call.arguments).enumerate() {
            match rearranges && position > 0 && argument.ty == Type::INT {
                true => indices |= marks,
                false if rearranges => values = self.add(values, marks),
                false => values |= marks | Marks::of(COMPUTED),
            }
        }
        match name {
            // Runs of entries, as of a ragged array, name no outcome.
            _ if rearranges => values | Marks::of(indices.traits & PARAMETER),
            _ if SIZE_QUERIES.contains(&name) => values.as_size().as_one_summand(),
            _ if name.starts_with("zeros_") => values.without(SHIFTED),
            "sum" | "mean" | "cumulative_sum" => values.without(PROBABILITY),
            "dot_product" => values.without(PROBABILITY).as_one_summand(),
            "square" | "dot_self" | "pow" | "squared_distance" => squared(values),
            "softmax" | "log_softmax" => function_of(values) | Marks::of(PROBABILITY),
            "log" => function_of(values) | Marks::of(values.traits & PROBABILITY),
            _ => function_of(values),
        }
    }

    /// The kind of a density, by what it is of. A user's must not hide one of the other kind.
    fn density(
        &mut self,
        span: Span,
        call: &'p Call,
        family: &'p str,
        arguments: Vec<Marks>,
    ) -> Summands {
        let variate = arguments[0];
        let kind = match (variate.has(PARAMETER), variate.data) {
            (false, _) => LIKELIHOOD,
            (true, 0) => PRIOR,
            (true, _) => MIXED,
        };
        if kind == LIKELIHOOD {
            self.transforms_outcome |=
                variate.has(COMPUTED) && (variate.data != 0 || variate.has(TABULATED));
            if variate.data & !UNNAMED == 0 {
                self.tabulated_outcomes |= variate.tabulated;
            }
            // The scalars that standardise an outcome are not outcomes themselves.
            let tables = variate.data & self.tables;
            self.outcomes |= if tables == 0 { variate.data } else { tables } & !UNNAMED;
        }
        if kind == PRIOR {
            self.note_prior(span, family, &arguments[1..]);
        }
        if arguments[1..].iter().any(|it| it.has(PARAMETER)) {
            for text in ["", self.parameters_of(call)] {
                *self.densities.entry((family, text)).or_default() |= kind;
            }
        }
        let Callee::User(function) = call.callee else {
            return kind;
        };
        let inner = self.run_function(span, function, arguments);
        match kind {
            LIKELIHOOD => kind | (inner.summands & PRIOR),
            _ if inner.data & self.outcomes != 0 => kind | (inner.summands & LIKELIHOOD),
            _ => kind,
        }
    }

    /// The kind of a tail probability: that of the density that it normalises, if that can be found.
    /// At a parameter, and where all is fixed, it is a function like any other.
    fn tail(&self, call: &'p Call, family: &'p str, variate: Marks, all: Marks) -> Summands {
        let is_outcome = variate.data & self.outcomes != 0;
        if variate.has(PARAMETER) || !(all.has(PARAMETER) || is_outcome) {
            return 0;
        }
        let kinds = |text| self.densities.get(&(family, text)).copied();
        match (kinds(self.parameters_of(call)), kinds("")) {
            (Some(twin @ (PRIOR | LIKELIHOOD)), _) => twin,
            _ if is_outcome => LIKELIHOOD,
            (None, Some(LIKELIHOOD)) => LIKELIHOOD,
            (None, _) if variate.data & self.tables != 0 => TAIL | CENSORING,
            _ => TAIL,
        }
    }

    /// Whether `value` is just the log probability that some data lie in a tail. A normaliser is subtracted.
    pub fn is_censoring(&mut self, value: &'p Expression) -> bool {
        let ExpressionKind::Call(call) = &value.kind else {
            return false;
        };
        let form = distribution_of(self.program, call.callee).map(|(_, form)| form);
        if !matches!(form, Some(Form::LogCdf | Form::LogCcdf)) {
            return false;
        }
        let variate = self.evaluate(&call.arguments[0]);
        let is_data = !variate.has(PARAMETER) && variate.data != 0;
        if is_data {
            self.outcomes |= variate.data & self.tables & !UNNAMED;
        }
        is_data
    }

    /// The text of the arguments after the variate.
    fn parameters_of(&self, call: &Call) -> &'p str {
        match (call.arguments.get(1), call.arguments.last()) {
            (Some(first), Some(last)) => self.source.snippet(first.span.to(last.span)),
            _ => "",
        }
    }

    fn reduce_sum(&mut self, span: Span, sum: &'p ReduceSum) -> Marks {
        let sliced = self.evaluate(&sum.sliced);
        let mut arguments = vec![sliced, Marks::default(), sliced.as_size()];
        arguments.extend(sum.shared.iter().map(|it| self.evaluate(it)));
        let result = self.run_function(span, sum.function, arguments);
        // A function that is written as a density of sliced data is one, whatever its arithmetic.
        let is_density = distribution_of(self.program, Callee::User(sum.function)).is_some();
        match is_density && !sliced.has(PARAMETER) && result.summands & PRIOR == 0 {
            true => result.holding(LIKELIHOOD),
            false => result,
        }
    }
}

/// The marks of a function such as `log_sum_exp`, inside which bare summands are the weights of a mixture.
fn function_of(arguments: Marks) -> Marks {
    let summands = arguments.summands;
    let plain = arguments.without(PROBABILITY).as_one_summand();
    match summands & PRIOR {
        0 => plain.holding(summands & !BARE),
        // Weights that use data could make a density of those data.
        _ => plain.holding(summands & (OPAQUE | !BARE)),
    }
}

/// The marks of a product or a quotient.
fn weighted(value: Marks, weight: Marks) -> Marks {
    let keeps_constant = value.has(SHIFTED) && value.has(PARAMETER) && !weight.has(PARAMETER);
    let product = (value | weight).without(PROBABILITY).as_one_summand();
    product | Marks::of(if keeps_constant { SHIFTED } else { 0 })
}

fn squared(base: Marks) -> Marks {
    let field = if base.has(PICKED) { FIELD } else { 0 };
    function_of(base).without(PICKED) | Marks::of(field)
}
