// The data are symmetric about 0, so the posterior mean of `mu` is 0.
data {
  vector[2] y;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[2] effect;
}
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 5);
  effect ~ normal(mu, tau);
  y ~ normal(effect, 10);
}
generated quantities {
  real noise = normal_rng(0, 1);
}
