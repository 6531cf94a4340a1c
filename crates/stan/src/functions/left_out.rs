//! The functions of Stan that drawmill does not have, so that a call of one is refused as such and not as a typo.

/// Whole names, and families of names as a start followed by `*`.
const FUNCTIONS: &str = "algebra_solver* solve_newton* solve_powell* integrate_1d* dae dae_tol ode_adjoint_tol_ctl \
    map_rect laplace_* generate_laplace_options hmm_latent_rng svd svd_U svd_V singular_values generalized_inverse \
    hypergeometric_1F0 hypergeometric_2F1 hypergeometric_3F2 hypergeometric_pFq to_complex complex_* get_real \
    get_imag conj arg norm polar proj fft fft2 inv_fft inv_fft2 eigenvalues eigenvectors eigendecompose wiener_* \
    gaussian_dlm_obs_* multi_gp_*";

/// Each has a `_constrain`, a `_jacobian` and an `_unconstrain` function.
const TRANSFORMS: &str = "lower_bound upper_bound lower_upper_bound offset_multiplier ordered positive_ordered \
    simplex sum_to_zero unit_vector cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix \
    stochastic_column stochastic_row";

/// Whether `name` is a function of Stan that is not here.
pub fn is_left_out(name: &str) -> bool {
    let listed = |entry: &str| {
        entry
            .strip_suffix('*')
            .map_or(entry == name, |start| name.starts_with(start))
    };
    let is_transform = name.rsplit_once('_').is_some_and(|(stem, suffix)| {
        matches!(suffix, "constrain" | "jacobian" | "unconstrain")
            && TRANSFORMS.split(' ').any(|own| own == stem)
    });
    is_transform || FUNCTIONS.split(' ').any(listed)
}
