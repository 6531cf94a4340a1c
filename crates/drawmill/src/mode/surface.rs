//! The function to maximise, in coordinates where each bound lies at the end of one axis.

use std::sync::Arc;

use drawmill_model::{
    Constraint, Executor, Expr, LogDensity, Model, ModelError, Parameter, Program, substitute,
    value_and_gradient,
};

/// What is known of one coordinate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    /// Whether a bound is reached as the coordinate goes to minus infinity, and to plus infinity.
    pub walls: [bool; 2],
    /// The parameter that it belongs to.
    pub parameter: usize,
    /// The column of a draw that it moves, unless it moves several alike.
    pub column: Option<usize>,
}

impl Axis {
    /// Whether the coordinate is a logarithm of some kind.
    pub fn is_constrained(self) -> bool {
        self.walls[0]
    }

    /// Whether there is a bound on the side that `direction` points to.
    pub fn has_wall(self, direction: f64) -> bool {
        self.walls[usize::from(direction > 0.0)]
    }
}

/// A sum of terms with no Jacobian, so that its maximum is that on the declared scale.
///
/// The coordinates are the sampler's, except that a simplex has the logarithm of each entry.
#[derive(Clone)]
pub(super) struct Surface {
    pub axes: Arc<[Axis]>,
    with_gradient: Executor,
    from_free: Executor,
    quantities: Executor,
}

/// One parameter's coordinates.
struct Chart {
    coordinates: Expr,
    /// The coordinates as a function of the sampler's.
    from_free: Expr,
    /// What is zero at just one of the points that give the same value.
    slack: Expr,
}

impl Surface {
    pub fn new(model: &Model, height: Expr) -> Result<Self, ModelError> {
        let parts = model.parts();
        let charts: Vec<Chart> = parts.parameters.iter().map(Chart::new).collect();
        let inputs: Vec<Expr> = (charts.iter().map(|chart| chart.coordinates.clone())).collect();
        let slack: Expr = charts.iter().map(|chart| chart.slack.square().sum()).sum();
        let parameters = parts.parameters.iter().map(|own| (&own.layout, &own.value));
        let derived = parts.derived.iter().map(|own| (&own.layout, &own.value));
        let quantities = parameters.chain(derived);
        let quantities = quantities.map(|(layout, value)| value.gather(&layout.storage_order()));
        let outputs: Vec<Expr> = [height - 0.5 * slack]
            .into_iter()
            .chain(quantities)
            .collect();
        let simplexes = (parts.parameters.iter().zip(&inputs))
            .filter(|(parameter, _)| is_simplex(parameter))
            .map(|(own, logarithms)| (own.free.clone(), own.unconstrain(&logarithms.exp())));
        let outputs = substitute(&outputs, &simplexes.collect::<Vec<_>>());

        let compile = |outputs: &[Expr]| match Program::compile(&inputs, outputs) {
            Ok(program) => Ok(Executor::new(Arc::new(program))),
            Err(cause) => Err(ModelError::Statement {
                place: "the density to maximise".into(),
                cause,
            }),
        };
        let from_free: Vec<Expr> = charts.into_iter().map(|chart| chart.from_free).collect();
        Ok(Self {
            axes: axes(&parts.parameters, &inputs).into(),
            with_gradient: compile(&value_and_gradient(&outputs[0], &inputs))?,
            from_free: model.compile(&from_free)?,
            quantities: compile(&outputs[1..])?,
        })
    }

    /// The height at `position`, and its gradient.
    pub fn evaluate(&mut self, position: &[f64]) -> (f64, &[f64]) {
        let outputs = self.with_gradient.run(position);
        (outputs[0], &outputs[1..])
    }

    /// The position of the point with the sampler's coordinates `free`.
    pub fn position(&mut self, free: &[f64]) -> Vec<f64> {
        self.from_free.run(free).to_vec()
    }

    /// The parameters and the derived quantities, in the order of a draw.
    pub fn quantities(&mut self, position: &[f64]) -> &[f64] {
        self.quantities.run(position)
    }
}

impl LogDensity for Surface {
    fn dimension(&self) -> usize {
        self.axes.len()
    }

    fn log_density(&mut self, position: &[f64]) -> f64 {
        self.evaluate(position).0
    }

    fn log_density_and_gradient(&mut self, position: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let (height, slopes) = self.evaluate(position);
        gradient.copy_from_slice(slopes);
        Some(height)
    }
}

impl Chart {
    fn new(parameter: &Parameter) -> Self {
        let Parameter { free, value, .. } = parameter;
        if is_simplex(parameter) {
            let (coordinates, from_free) = (Expr::variable(value.len()), value.ln());
            return Self {
                slack: &coordinates - &from_free,
                coordinates,
                from_free,
            };
        }
        Self {
            coordinates: free.clone(),
            from_free: free.clone(),
            slack: match parameter.constraint {
                Constraint::UnitVector => free - value,
                _ => 0.0.into(),
            },
        }
    }
}

fn is_simplex(parameter: &Parameter) -> bool {
    use Constraint::{ColumnStochastic, RowStochastic, Simplex};
    let sums_to_one = matches!(
        parameter.constraint,
        Simplex | RowStochastic | ColumnStochastic
    );
    sums_to_one && !parameter.free.is_empty()
}

fn axes(parameters: &[Parameter], inputs: &[Expr]) -> Vec<Axis> {
    let (mut axes, mut first_column) = (Vec::new(), 0);
    for (index, (parameter, input)) in parameters.iter().zip(inputs).enumerate() {
        let layout = &parameter.layout;
        let mut columns = vec![None; input.len()];
        if input.len() == layout.len() {
            for (entry, place) in layout.storage_order().into_iter().enumerate() {
                columns[place] = Some(first_column + entry);
            }
        }
        let walls = walls(parameter, input.len());
        axes.extend(walls.into_iter().zip(columns).map(|(walls, column)| Axis {
            walls,
            parameter: index,
            column,
        }));
        first_column += layout.len();
    }
    axes
}

fn walls(parameter: &Parameter, len: usize) -> Vec<[bool; 2]> {
    let shape = &parameter.layout.shape;
    let last = shape.last().copied().unwrap_or(1);
    let is_bound = |bound: &Expr, place: usize| {
        (bound.values()).is_none_or(|values| values[place % values.len()].is_finite())
    };
    let places = 0..len;
    match &parameter.constraint {
        Constraint::Bounded { lower, upper } => places
            .map(|place| [lower, upper].map(|bound| is_bound(bound, place)))
            .map(|[below, above]| [below || above, below && above])
            .collect(),
        Constraint::Ordered => places.map(|place| [place % last > 0, false]).collect(),
        Constraint::CholeskyCorrelation | Constraint::Correlation => vec![[true; 2]; len],
        // The factor's triangle lies row by row, with logarithms on its diagonal.
        Constraint::CholeskyCovariance | Constraint::Covariance => (0..shape[shape.len() - 2])
            .flat_map(|row| (0..last.min(row + 1)).map(move |column| [column == row, false]))
            .cycle()
            .take(len)
            .collect(),
        Constraint::PositiveOrdered => vec![[true, false]; len],
        _ => vec![[is_simplex(parameter), false]; len],
    }
}
