//! Three regressions on simulated data, each stated in four ways.

use std::error::Error;

use drawmill::formats::Array;
use drawmill::model::{Matrix, ModelError};
use drawmill::prelude::*;
use drawmill::{Data, stan};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

/// The true coefficients. Their effects are moderate, so that no outcome is nearly certain.
const INTERCEPT: f64 = 0.3;
const SLOPES: [f64; 7] = [0.5, -0.4, 0.3, -0.2, 0.1, 0.0, 0.25];
/// The true spread of the groups' effects.
const GROUP_SCALE: f64 = 0.5;
/// The mean size of a group.
const ROWS_PER_GROUP: usize = 50;
/// The weight of the part that a row's predictors share, which correlates them by 0.2.
const SHARED_WEIGHT: f64 = 0.5;

/// The kind of outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Normal errors of unknown scale.
    Linear,
    /// Outcomes of 0 and 1.
    Logistic,
    /// Counts, with an effect for each group.
    Poisson,
}

impl Family {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Linear, Self::Logistic, Self::Poisson];

    /// Its name in a table.
    pub fn name(self) -> &'static str {
        ["linear", "logistic", "multilevel Poisson"][self as usize]
    }
}

/// How a Stan program states the likelihood.
#[derive(Clone, Copy, Debug)]
pub enum Spelling {
    /// A statement for each row.
    Loop,
    /// One statement for all rows.
    Vector,
    /// A call of one of Stan's `_glm` distributions.
    Glm,
}

impl Spelling {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Loop, Self::Vector, Self::Glm];

    /// Its name in a table.
    pub fn name(self) -> &'static str {
        ["loop", "vector statement", "GLM call"][self as usize]
    }
}

/// The programs by family and spelling.
const PROGRAMS: [[&str; 3]; 3] = [
    [
        include_str!("../models/linear_loop.stan"),
        include_str!("../models/linear_vector.stan"),
        include_str!("../models/linear_glm.stan"),
    ],
    [
        include_str!("../models/logistic_loop.stan"),
        include_str!("../models/logistic_vector.stan"),
        include_str!("../models/logistic_glm.stan"),
    ],
    [
        include_str!("../models/poisson_loop.stan"),
        include_str!("../models/poisson_vector.stan"),
        include_str!("../models/poisson_glm.stan"),
    ],
];

/// A data set. The predictors are continuous, so no two rows can be merged.
pub struct Regression {
    family: Family,
    /// Each row's predictors.
    pub predictors: Vec<[f64; Self::PREDICTORS]>,
    /// Each row's outcome.
    pub outcomes: Vec<f64>,
    /// Each row's group, from 0 and in no order. Only the Poisson outcomes depend on it.
    groups: Vec<usize>,
    group_count: usize,
}

impl Regression {
    /// The number of predictors, beside the intercept.
    pub const PREDICTORS: usize = SLOPES.len();

    /// Draws `rows` rows from the model, always the same ones.
    pub fn simulate(family: Family, rows: usize) -> Self {
        let generator = &mut Xoshiro256PlusPlus::seed_from_u64(1);
        let group_count = rows.div_ceil(ROWS_PER_GROUP);
        let effects: Vec<f64> = (0..group_count)
            .map(|_| GROUP_SCALE * normal(generator))
            .collect();
        let (mut predictors, mut outcomes, mut groups) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..rows {
            let shared = SHARED_WEIGHT * normal(generator);
            let row = SLOPES.map(|_| shared + normal(generator));
            let group = generator.random_range(0..group_count);
            let linear = INTERCEPT
                + row
                    .iter()
                    .zip(SLOPES)
                    .map(|(x, slope)| x * slope)
                    .sum::<f64>();
            outcomes.push(match family {
                Family::Linear => linear + normal(generator),
                Family::Logistic => generator.random_bool(1.0 / (1.0 + (-linear).exp())).into(),
                Family::Poisson => {
                    let counts = rand_distr::Poisson::new((linear + effects[group]).exp());
                    generator.sample(counts.expect("the mean is positive"))
                }
            });
            predictors.push(row);
            groups.push(group);
        }
        Self {
            family,
            predictors,
            outcomes,
            groups,
            group_count,
        }
    }

    /// The model, stated through the builder.
    pub fn built(&self) -> Result<Model, ModelError> {
        let column = |index| {
            self.predictors
                .iter()
                .map(|row| row[index])
                .collect::<Expr>()
        };
        let x = Matrix::from_columns((0..Self::PREDICTORS).map(column));
        Model::build(|m| {
            let alpha = m.param("alpha", Normal::new(0, 2.5));
            let beta = m.vector("beta", Self::PREDICTORS, Normal::new(0, 2.5));
            let linear = alpha + &x * &beta;
            let outcome = match self.family {
                Family::Linear => Normal::new(linear, m.param("sigma", Exponential::new(1))),
                Family::Logistic => BernoulliLogit::new(linear),
                Family::Poisson => {
                    let tau = m.param("tau", Exponential::new(1));
                    let effect = m.vector("effect", self.group_count, Normal::new(0, tau));
                    PoissonLog::new(linear + effect.gather(&self.groups))
                }
            };
            m.observe("y", outcome, &self.outcomes);
        })
    }

    /// The text of the same model as a Stan program.
    pub fn program(&self, spelling: Spelling) -> &'static str {
        PROGRAMS[self.family as usize][spelling as usize]
    }

    /// The model from the builder and from each program, with the name of the way.
    pub fn four_ways(&self) -> Result<[(&'static str, Model); 4], Box<dyn Error>> {
        let data = self.data();
        let [first, second, third] = Spelling::ALL.map(|spelling| {
            let program = stan::Program::from_text("regression.stan", self.program(spelling))?;
            Ok::<_, stan::Error>((spelling.name(), program.model(&data)?))
        });
        Ok([("builder", self.built()?), first?, second?, third?])
    }

    /// The programs' data, in memory.
    pub fn data(&self) -> Data {
        let shape = vec![self.outcomes.len(), Self::PREDICTORS];
        let x = Array::new(shape, self.predictors.concat()).expect("the rows fill the shape");
        let mut data = Data::new();
        data.insert("N", self.outcomes.len())
            .insert("K", Self::PREDICTORS)
            .insert("x", x);
        data.insert("J", self.group_count)
            .insert("group", self.group_numbers());
        data.insert("y", self.outcomes.clone());
        data
    }

    /// The programs' data, as Stan's JSON.
    pub fn json(&self) -> String {
        // Whole numbers display with no decimal point, as Stan's integers must.
        let outcomes: Vec<String> = self.outcomes.iter().map(f64::to_string).collect();
        format!(
            r#"{{"N": {}, "K": {}, "x": {:?}, "J": {}, "group": {:?}, "y": [{}]}}"#,
            self.outcomes.len(),
            Self::PREDICTORS,
            self.predictors,
            self.group_count,
            self.group_numbers(),
            outcomes.join(", ")
        )
    }

    /// A table with the outcome `y` and the predictors `x1`, `x2` and so on, to six decimals.
    pub fn csv(&self) -> String {
        let mut text = String::from("y");
        text.extend((1..=Self::PREDICTORS).map(|number| format!(",x{number}")));
        for (row, outcome) in self.predictors.iter().zip(&self.outcomes) {
            text += &format!("\n{outcome}");
            text.extend(row.iter().map(|value| format!(",{value:.6}")));
        }
        text + "\n"
    }

    fn group_numbers(&self) -> Vec<u32> {
        self.groups.iter().map(|&group| group as u32 + 1).collect()
    }
}

fn normal(generator: &mut Xoshiro256PlusPlus) -> f64 {
    generator.sample(StandardNormal)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evaluate(model: &Model) -> Vec<f64> {
        let position: Vec<f64> = (0..model.dimension())
            .map(|index| 0.3 * (index as f64).cos())
            .collect();
        let mut values = position.clone();
        let value = model
            .density()
            .log_density_and_gradient(&position, &mut values);
        values.extend(value);
        values
    }

    #[test]
    fn the_four_ways_state_the_same_density() {
        for family in Family::ALL {
            let [(_, built), compiled @ ..] =
                Regression::simulate(family, 200).four_ways().unwrap();
            let expected = evaluate(&built);
            for (way, model) in compiled {
                let actual = evaluate(&model);
                assert_eq!(actual.len(), expected.len());
                for (actual, expected) in actual.iter().zip(&expected) {
                    let error = (actual - expected).abs() / (1.0 + expected.abs());
                    assert!(error < 1e-11, "{family:?}, {way}: {actual} and {expected}");
                }
            }
        }
    }
}
