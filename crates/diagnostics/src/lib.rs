//! R-hat, effective sample size, estimates and credible sets for MCMC draws.
