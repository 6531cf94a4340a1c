//! The `exact` command.

use clap::{Args, Subcommand};
use drawmill::Conjugate;

use crate::arguments::{Seed, share};
use crate::outcome::{Failure, Report};

const EXAMPLES: &str = "\
Examples:
  drawmill exact beta --successes 437 --trials 980 --prob 'theta < 0.485'
  drawmill exact beta --successes 10 --trials 10 --prior 2,2 --predict 20 --sample
  drawmill exact normal --observations 9.2,11.7,10.4,12.1,8.9 --sigma 2 --prior 8,3";

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    family: Family,
}

#[derive(Debug, Subcommand)]
enum Family {
    /// The chance theta of a success, under a Beta prior
    #[command(after_help = EXAMPLES)]
    Beta {
        /// The number of successes
        #[arg(long, value_name = "N")]
        successes: u64,
        /// The number of trials
        #[arg(long, value_name = "N")]
        trials: u64,
        /// The two shapes of the prior
        #[arg(long, value_name = "A,B", default_value = "1,1", value_parser = pair, allow_hyphen_values = true)]
        prior: [f64; 2],
        #[command(flatten)]
        questions: Questions,
    },
    /// The mean mu of observations with a known standard deviation, under a normal prior
    #[command(after_help = EXAMPLES)]
    Normal {
        /// The observations, with commas between them
        #[arg(
            long,
            value_name = "Y,...",
            required = true,
            value_delimiter = ',',
            allow_hyphen_values = true
        )]
        observations: Vec<f64>,
        /// The standard deviation of each
        #[arg(long, value_name = "SD", allow_negative_numbers = true)]
        sigma: f64,
        /// The mean and the standard deviation of the prior
        #[arg(long, value_name = "MEAN,SD", value_parser = pair, allow_hyphen_values = true)]
        prior: [f64; 2],
        #[command(flatten)]
        questions: Questions,
    },
}

#[derive(Debug, Args)]
struct Questions {
    /// The share of the posterior in each credible set
    #[arg(long, value_name = "SHARE", default_value = "0.95", value_parser = share)]
    level: f64,
    /// The probability of an event in the parameter, such as 'theta < 0.5'; repeat for several
    #[arg(long, value_name = "EXPRESSION", allow_hyphen_values = true)]
    prob: Vec<String>,
    /// The odds of an event, or of 'A versus B' for two; repeat for several
    #[arg(long, value_name = "REGIONS", allow_hyphen_values = true)]
    odds: Vec<String>,
    /// Predict the successes in N new trials, or the mean of N new observations
    #[arg(long, value_name = "N", default_value = "1")]
    predict: u64,
    /// Also sample the model, and set those results beside the exact ones
    #[arg(long)]
    sample: bool,
    #[command(flatten)]
    seed: Seed,
}

pub fn run(arguments: &Arguments, json: bool) -> Result<Report, Failure> {
    let (model, questions) = match &arguments.family {
        Family::Beta {
            successes,
            trials,
            prior,
            questions,
        } => (Conjugate::beta(*prior, *successes, *trials)?, questions),
        Family::Normal {
            observations,
            sigma,
            prior,
            questions,
        } => (Conjugate::normal(*prior, *sigma, observations)?, questions),
    };
    let model = (questions.prob.iter()).fold(model, Conjugate::event);
    let mut model = (questions.odds.iter()).fold(model, Conjugate::odds);
    if questions.sample {
        model = model.beside_sampler(questions.seed.or_random());
    }
    let answer = model
        .level(questions.level)
        .predict(questions.predict)
        .run()?;
    Ok(Report::of(&answer, answer.is_trustworthy(), json))
}

fn pair(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers = text.split_once(',').and_then(|(first, second)| {
        Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
    });
    numbers.ok_or("expected two numbers with a comma between them, such as 2,3")
}
