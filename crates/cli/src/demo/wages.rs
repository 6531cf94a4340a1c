//! The return to a year of education.

use drawmill::exact::{Law, LinearRegression};
use drawmill::prelude::*;
use drawmill::{Data, Error};

use super::Section;

const INTRODUCTION: &str = "\
What is a year of education worth?
Hourly wages of 526 US workers in 1976 (Current Population Survey, collected by Henry Farber).
  wage ~ Normal(intercept + per_year * education, sigma)
  intercept ~ Student-t(3, 0, 10)   per_year ~ Student-t(3, 0, 2.5)   sigma ~ half-t(3, 0, 5)";

pub fn student_t(seed: u64) -> Result<Section, Error> {
    let mut data = Data::new();
    data.read_bytes("wages.csv", drawmill_validation::WAGES)?;
    let [wage, education] = data.columns(["wage", "educ"])?;
    let model = Model::build(|m| {
        let intercept = m.param("intercept", StudentT::new(3, 0, 10));
        let per_year = m.param("per_year", StudentT::new(3, 0, 2.5));
        let sigma = m.param("sigma", StudentT::new(3, 0, 5).truncate(0, f64::INFINITY));
        m.observe(
            "wage",
            Normal::new(intercept + per_year * &education, sigma),
            &wage,
        );
    })?;
    let fit = drawmill::sample(&model).seed(seed).run()?;

    let flat = LinearRegression::new(&[&vec![1.0; wage.len()], &education], &wage)?;
    let slope = &flat.coefficients()[1];
    let college = fit.function(|draw| 4.0 * draw["per_year"])?;
    let [low, high] = college.interval(0.95)?;
    let over_two = fit.probability(|draw| 4.0 * draw["per_year"] > 2.0)?;
    let text = format!(
        "{INTRODUCTION}\n\n{}\n\n\
         Such weak priors matter little: under flat ones, per_year has exactly mean {:.4} and sd {:.4}.\n\
         Four more years go with ${:.2} more an hour (95% interval ${low:.2} to ${high:.2}),\n\
         and with over $2 more with probability {over_two}.",
        fit.summary().table(),
        slope.mean(),
        slope.sd(),
        college.mean().estimate,
    );
    Ok(Section {
        name: "wages_student_t",
        text,
        fit,
        comparisons: Vec::new(),
    })
}
