//! Scalar special functions, accurate in relative terms far into their tails.
//!
//! Everything is built on `libm`, so results have the same bits on every platform. An argument
//! outside a function's domain gives NaN, and every loop is bounded.

mod bessel;
mod beta;
mod dual;
mod elementary;
mod gamma;
mod incomplete_beta;
mod incomplete_gamma;
mod lambert;
mod normal;
mod polygamma;
mod quadrature;
mod skew_normal;
#[cfg(test)]
mod tests;
mod von_mises;

pub use bessel::{bessel_i_ratio, ln_bessel_i, ln_bessel_i_scaled, ln_bessel_k};
pub use beta::{ln_beta, ln_choose};
pub use elementary::{deviance, inv_logit, ln_1m_exp, ln_1p_exp, ln_add_exp, logit};
pub use gamma::{ln_gamma, ln_poisson, ln_poisson_count_slope, ln_rising, ln_rising_excess};
pub use incomplete_beta::{
    beta_log_odds_quantile, inc_beta, inv_inc_beta, ln_beta_cdf, ln_beta_cdf_shape_slopes,
    ln_beta_cdf_slope,
};
pub use incomplete_gamma::{
    Tail, gamma_p, gamma_q, ln_gamma_tail, ln_gamma_tail_shape_slope, ln_gamma_tail_slope,
};
pub use lambert::{lambert_w0, lambert_wm1};
pub use normal::{
    inv_erfc, ln_mills_ratio, ln_normal_cdf, mills_ratio, normal_cdf, normal_hazard_excess,
    normal_quantile, normal_quantile_from_ln,
};
pub use polygamma::{digamma, digamma_difference, tetragamma, trigamma};
pub use skew_normal::{ln_skew_normal_cdf, owens_t};
pub use von_mises::{ln_von_mises_cdf, ln_von_mises_cdf_concentration_slope};

pub(crate) use gamma::{ASYMPTOTIC_FROM, STIRLING};
pub(crate) use polygamma::DIGAMMA;

/// ln √(2π).
pub const LN_SQRT_2PI: f64 = 0.918_938_533_204_672_741_78;
