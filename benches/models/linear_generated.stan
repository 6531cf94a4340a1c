generated quantities {
  vector[N] log_lik;
  array[N] real y_rep;
  for (n in 1:N) {
    real mu = alpha + x[n] * beta;
    log_lik[n] = normal_lpdf(y[n] | mu, sigma);
    y_rep[n] = normal_rng(mu, sigma);
  }
}
