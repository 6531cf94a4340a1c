//! Fast MCMC for Bayesian models, validated against exact posteriors.
