//! A distribution that is known only by a formula for its log density.

mod mesh;
mod stretch;

use std::sync::{Arc, OnceLock};

use super::random;
use crate::expr::{Kind, Op, number};
use crate::graph::{Listing, Rewrite};
use crate::{Constraint, Distribution, Executor, Expr, ExprError, Generator, Program};
use crate::{optimize, substitute};
use mesh::Mesh;
use stretch::Stretch;

/// Independent numbers, each with a log density that is any formula of it.
///
/// A draw inverts the cdf, which is found by adaptive quadrature to about 0.0005, and fails unless
/// the density sums to one. Where the formula asks whether a real number equals a constant, its
/// value there is a point mass, as the zero of a hurdle model is.
///
/// ```
/// use drawmill_model::distributions::{Implicit, ImplicitRow};
/// use drawmill_model::{Distribution, Expr, Generator};
/// use rand::SeedableRng;
///
/// let y = Expr::variable(1);
/// let range = ImplicitRow { lower: 0.0, upper: 1.0, observed: 0.5 };
/// let triangle = Implicit::continuous(&y, &(2.0 * &y).ln(), vec![range]);
/// let mut draw = [0.0];
/// triangle.draw(&[], &mut Generator::seed_from_u64(1), &mut draw)?;
/// assert!(0.0 < draw[0] && draw[0] < 1.0);
/// # Ok::<(), drawmill_model::ExprError>(())
/// ```
pub struct Implicit {
    variate: Expr,
    log_density: Expr,
    ranges: Vec<ImplicitRow>,
    is_discrete: bool,
    parts: Parts,
    program: OnceLock<Result<Arc<Program>, ExprError>>,
}

/// Where one row of an [`Implicit`] may lie.
#[derive(Clone, Copy, Debug)]
pub struct ImplicitRow {
    /// The least value allowed.
    pub lower: f64,
    /// The greatest value allowed.
    pub upper: f64,
    /// A value that probably has some density, where the search for the rest begins.
    pub observed: f64,
}

/// A formula, cut where it stops depending on the variate.
#[derive(Default)]
struct Parts {
    /// What it takes from the parameters, and the unknowns that stand for those in `formula`.
    varying: Vec<Expr>,
    inputs: Vec<Expr>,
    constants: Vec<Expr>,
    formula: Expr,
    tests: Vec<Test>,
}

/// A comparison of the variate with a number, which sets that number apart from those on one side or both.
#[derive(Clone, Copy, PartialEq)]
struct Test {
    value: f64,
    parts_below: bool,
    parts_above: bool,
}

impl Implicit {
    /// Real numbers. Each row of `log_density` reads only the same row of `variate`, which comes from
    /// [`Expr::variable`]. NaN counts as no density.
    pub fn continuous(variate: &Expr, log_density: &Expr, ranges: Vec<ImplicitRow>) -> Self {
        Self {
            parts: Parts::new(variate, log_density),
            variate: variate.clone(),
            log_density: log_density.clone(),
            ranges,
            is_discrete: false,
            program: OnceLock::new(),
        }
    }

    /// The same for whole numbers.
    pub fn discrete(variate: &Expr, log_density: &Expr, ranges: Vec<ImplicitRow>) -> Self {
        Self {
            is_discrete: true,
            ..Self::continuous(variate, log_density, ranges)
        }
    }

    fn mesh(&self, range: ImplicitRow) -> Mesh {
        let ImplicitRow { lower, upper, .. } = range;
        let tests = self.parts.tests.iter();
        let tests = tests.filter(|it| (lower..=upper).contains(&it.value));
        if self.is_discrete {
            let around = tests.flat_map(|it| [it.value - 1.0, it.value, it.value + 1.0]);
            let marks = around.chain([0.0, range.observed]);
            return Mesh::new(Stretch::whole(lower, upper).knots(marks).collect());
        }
        let is_alone = |it: &&Test| {
            (it.parts_below || it.value == lower) && (it.parts_above || it.value == upper)
        };
        let mut atoms: Vec<f64> = tests.clone().filter(is_alone).map(|it| it.value).collect();
        let mut breaks: Vec<f64> = tests.map(|it| it.value).collect();
        breaks.extend([lower, upper, 0f64.max(lower).min(upper)]);
        for values in [&mut atoms, &mut breaks] {
            values.sort_by(f64::total_cmp);
            values.dedup();
        }
        let between = breaks
            .array_windows()
            .map(|&[from, to]| Stretch::open(from, to));
        let stretches = between.chain(atoms.into_iter().map(Stretch::point));
        Mesh::new(
            stretches
                .flat_map(|it| it.knots([range.observed]))
                .collect(),
        )
    }

    /// The mesh of each row. All rows are evaluated at once, each at the value that its mesh asks for.
    fn survey(&self, arguments: &[&[f64]]) -> Result<Vec<Mesh>, ExprError> {
        let program = self.program.get_or_init(|| {
            let inputs = [&self.parts.inputs[..], std::slice::from_ref(&self.variate)].concat();
            let rows = optimize(&self.parts.formula).broadcast(self.variate.len());
            Program::compile(&inputs, &[rows]).map(Arc::new)
        });
        let mut executor = Executor::new(program.clone()?);
        let mut input = arguments[..self.parts.inputs.len()].concat();
        let first = input.len();
        input.resize(first + self.ranges.len(), 0.0);
        let mut meshes: Vec<Mesh> = self.ranges.iter().map(|&it| self.mesh(it)).collect();
        let mut busy: Vec<usize> = (0..meshes.len()).collect();
        loop {
            busy.retain(|&row| (meshes[row].ask().map(|it| input[first + row] = it)).is_some());
            if busy.is_empty() {
                return Ok(meshes);
            }
            let heights = executor.run(&input);
            busy.iter().for_each(|&row| meshes[row].tell(heights[row]));
        }
    }
}

impl Parts {
    fn new(variate: &Expr, log_density: &Expr) -> Self {
        let mut listing = Listing::default();
        let (own, root) = (listing.add(variate), listing.add(log_density));
        let lines = &listing.lines;
        // Whether each line depends on the variate, only moves its entries, and is read by one that depends.
        let [mut depends, mut moves, mut is_read] = [(); 3].map(|()| vec![false; lines.len()]);
        (depends[own], moves[own]) = (true, true);
        let mut parts = Self::default();
        for (index, line) in lines.iter().enumerate() {
            if !line.argument_lines().any(|it| depends[it]) {
                continue;
            }
            depends[index] = true;
            line.argument_lines().for_each(|it| is_read[it] = true);
            match line.expr.kind() {
                Some(Kind::Slice(_) | Kind::Gather(_) | Kind::Concat | Kind::Broadcast) => {
                    moves[index] = line.argument_lines().all(|it| moves[it]);
                }
                Some(Kind::Map(op)) => {
                    let side = line.argument_lines().position(|it| moves[it]);
                    let test = side.and_then(|side| Test::new(*op, side, line.expr.arguments()));
                    let is_new = |it: &Test| !parts.tests.contains(it);
                    parts.tests.extend(test.filter(is_new));
                }
                _ => {}
            }
        }
        let mut rewrite = Rewrite::new(&listing);
        for (index, line) in lines.iter().enumerate() {
            let is_argument = is_read[index] && !depends[index];
            let is_varying = is_argument && !line.expr.is_constant();
            let input = is_varying.then(|| Expr::variable(line.expr.len()));
            parts.inputs.extend(input.clone());
            match is_varying {
                true => parts.varying.push(line.expr.clone()),
                false => (parts.constants).extend(is_argument.then(|| line.expr.clone())),
            }
            rewrite.push(input);
        }
        parts.formula = rewrite.get(root).clone();
        parts
    }
}

impl Test {
    /// The test that `op` makes of its `operands`, if it is one. The variate is that at `side`.
    fn new(op: Op, side: usize, operands: &[Expr]) -> Option<Self> {
        let (parts_below, parts_above) = match (op, side) {
            (Op::Equal, _) => (true, true),
            (Op::Less, 0) | (Op::AtMost, 1) => (true, false),
            (Op::Less | Op::AtMost, _) => (false, true),
            _ => return None,
        };
        Some(Self {
            value: operands[1 - side].value().filter(|it| it.is_finite())?,
            parts_below,
            parts_above,
        })
    }
}

impl Distribution for Implicit {
    fn name(&self) -> &str {
        "a density"
    }

    fn arguments(&self) -> Vec<Expr> {
        [&self.parts.varying[..], &self.parts.constants].concat()
    }

    fn shape(&self) -> Vec<usize> {
        vec![self.ranges.len()]
    }

    fn support(&self) -> Option<Constraint> {
        (!self.is_discrete).then(|| Constraint::Bounded {
            lower: self.ranges.iter().map(|it| it.lower).collect(),
            upper: self.ranges.iter().map(|it| it.upper).collect(),
        })
    }

    fn log_density(&self, variate: &Expr) -> Expr {
        // On known numbers, a check would fail at once even in the branch that a row does not take.
        let anchor = self.parts.varying.first();
        let variate = anchor.map_or(variate.clone(), |it| variate.opaque(it));
        let rows = std::slice::from_ref(&self.log_density);
        substitute(rows, &[(self.variate.clone(), variate)]).remove(0)
    }

    fn draw(
        &self,
        arguments: &[&[f64]],
        generator: &mut Generator,
        variate: &mut [f64],
    ) -> Result<(), ExprError> {
        for (value, mesh) in variate.iter_mut().zip(self.survey(arguments)?) {
            *value = mesh.quantile(random::uniform(generator)).map_err(|total| {
                let total = match total {
                    1e6.. => "over a million".into(),
                    _ => number((total * 1e4).round() / 1e4),
                };
                ExprError::Other(format!(
                    "the density of an entry sums to {total} within its bounds, and not to 1"
                ))
            })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::distributions::{Beta, Cauchy, Gamma, NegBinomial2, Normal, Poisson, Univariate};

    const LINE: ImplicitRow = ImplicitRow {
        lower: f64::NEG_INFINITY,
        upper: f64::INFINITY,
        observed: 1.0,
    };

    /// Evenly spaced quantiles, in order.
    fn quantiles(law: &Implicit) -> Result<Vec<f64>, f64> {
        let mesh = law.survey(&[]).unwrap().remove(0);
        let quantile = |rank: u32| mesh.quantile((f64::from(rank) + 0.5) / 20_000.0);
        let mut values = (0..20_000).map(quantile).collect::<Result<Vec<_>, _>>()?;
        values.sort_by(f64::total_cmp);
        Ok(values)
    }

    fn share_up_to(values: &[f64], limit: f64) -> f64 {
        values.partition_point(|&it| it <= limit) as f64 / values.len() as f64
    }

    #[test]
    fn the_cdf_is_right_at_any_place_scale_and_shape() {
        let laws: [Univariate; _] = [
            Normal::new(0, 1),
            Normal::new(-3e4, 0.01),
            Normal::new(2, 1e7),
            Cauchy::new(5, 0.1),
            Gamma::new(0.05, 3),
            Gamma::new(400, 1e-3),
            Beta::new(0.2, 4),
            Poisson::new(0.3),
            Poisson::new(1e6),
            NegBinomial2::new(300, 0.2),
        ];
        for law in laws {
            let y = Expr::variable(1);
            let new = match law.support() {
                None => Implicit::discrete,
                Some(_) => Implicit::continuous,
            };
            let values = quantiles(&new(&y, &law.log_density(&y), vec![LINE]));
            let values = values.unwrap_or_else(|total| panic!("{law:?} sums to {total}"));
            for &value in values.iter().skip(10).step_by(111) {
                let exact = law.log_cdf(&value.into()).exp();
                let error = share_up_to(&values, value) - exact.value().unwrap();
                assert!(error.abs() < 1e-3, "{law:?} at {value}: {error}");
            }
        }
    }

    #[test]
    fn a_test_of_equality_or_of_a_bound_makes_a_point_mass() {
        let y = Expr::variable(1);
        let rest = Gamma::new(0.5, 1).log_density(&y) + 0.7f64.ln();
        let from_zero = ImplicitRow { lower: 0.0, ..LINE };
        for (is_zero, range) in [(y.eq(0.0), LINE), (y.le(0.0), from_zero)] {
            let rows = is_zero.select(0.3f64.ln(), &rest);
            let values = quantiles(&Implicit::continuous(&y, &rows, vec![range])).unwrap();
            assert_eq!(values[0], 0.0);
            assert!((share_up_to(&values, 0.0) - 0.3).abs() < 1e-3);
        }
    }

    #[test]
    fn a_second_peak_is_found_behind_a_deep_valley() {
        let y = Expr::variable(1);
        let [near, far] = [0, 100].map(|mean| Normal::new(mean, 1).log_density(&y));
        let rows = near.ln_add_exp(far) + 0.5f64.ln();
        let values = quantiles(&Implicit::continuous(&y, &rows, vec![LINE])).unwrap();
        assert!((share_up_to(&values, 100.0) - 0.75).abs() < 1e-3);
    }

    #[test]
    fn a_density_that_does_not_sum_to_one_gives_its_sum() {
        let y = Expr::variable(1);
        let total = quantiles(&Implicit::continuous(&y, &-y.square(), vec![LINE])).unwrap_err();
        assert!(
            (total - std::f64::consts::PI.sqrt()).abs() < 1e-4,
            "{total}"
        );
    }
}
