//! Fast MCMC for Bayesian models, validated against exact posteriors.
//!
//! State a [`Model`], [`sample`] it, and put questions to the [`Fit`]:
//!
//! ```
//! use drawmill::prelude::*;
//!
//! let model = Model::build(|m| {
//!     let theta = m.param("theta", Beta::new(1, 1));
//!     m.observe("girls", Binomial::new(980, theta), 437);
//! })?;
//! let fit = drawmill::sample(&model).seed(1).run()?;
//! println!("{}", fit.summary());
//!
//! let below = fit.probability(|draw| draw["theta"] < 0.485)?;
//! assert!((below.estimate - 0.9928).abs() < 0.01);
//! # Ok::<(), drawmill::Error>(())
//! ```
//!
//! A density that you write by hand implements [`LogDensity`] and goes to [`sample_density`].

mod batch;
mod calibration;
mod cluster;
mod columns;
mod conjugate;
mod error;
mod event;
mod evidence;
mod export;
mod fit;
mod folder;
mod loo;
mod mode;
mod outcomes;
mod overview;
mod point;
mod posterior;
mod prediction;
mod prior;
mod provenance;
mod report;
mod restriction;
mod sampling;
mod sensitivity;
mod simulator;
mod stored;
mod summarize;

pub use drawmill_diagnostics as diagnostics;
pub use drawmill_exact as exact;
pub use drawmill_formats as formats;
pub use drawmill_model as model;
pub use drawmill_samplers as samplers;
pub use drawmill_stan as stan;

pub use batch::{Batch, sample_each};
pub use calibration::{
    Calibrating, Calibration, Conclusion, Detectable, QuantityCheck, calibrate, calibrate_stan,
};
pub use cluster::Cluster;
pub use conjugate::{
    BesideExact, Conjugate, ExactAnswer, ExactOdds, ExactPredictive, ExactProbability, Sampled,
};
pub use diagnostics::{Estimate, Summary};
pub use error::Error;
pub use event::{Event, EventError};
pub use evidence::{
    ComparedModel, Comparison, Evidence, Odds, RegionTest, Regions, evidence, evidence_of_null,
    null_model,
};
pub use fit::{Fit, Seconds};
pub use folder::{SavedFit, Source};
pub use formats::{Data, Missing, RunFolder};
pub use loo::{Loo, LooComparison, LooPoint, LooRank};
pub use mode::{
    Approximated, Distance, LargeSample, Located, Maximum, NormalApproximation, Outcome, Peak, mle,
    mode,
};
pub use model::{LogDensity, Model, check_gradient, distributions};
pub use overview::{Overview, Probability};
pub use point::{Evaluation, Point};
pub use posterior::{Draw, Posterior, Support};
pub use prediction::{
    Coverage, Overlay, PredictedEntry, Predicting, Prediction, PredictiveCheck, PredictiveSummary,
    StatisticCheck, predict, predict_prior, predict_prior_stan,
};
pub use prior::{PriorSampling, sample_prior};
pub use provenance::random_seed;
pub use report::FitReport;
pub use samplers::Sampler;
pub use sampling::{Sampling, resume, sample, sample_density, sample_stan};
pub use sensitivity::{
    Candidate, ComparingPriors, Diagnosis, Marginal, Movement, PowerScaling, PriorComparison,
    Response, UnderPrior, VariableSensitivity, compare_priors, vary_prior,
};

/// The names that a model is written with: `use drawmill::prelude::*`.
pub mod prelude {
    pub use drawmill_model::distributions::*;
    pub use drawmill_model::{Constraint, Expr, LogDensity, Matrix, Model};
    pub use drawmill_samplers::Sampler;
}
