//! The diagnostics, through their public interface.

mod awkward_draws;
mod findings;
mod highest_density;
mod printing;
mod r_loo;
mod r_posterior;
mod simulate;
mod verdict;
