data {
  int<lower=0> N;
  int<lower=0> K;
  matrix[N, K] x;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> group;
  array[N] int<lower=0> y;
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> tau;
  vector[J] effect;
}
model {
  alpha ~ normal(0, 2.5);
  beta ~ normal(0, 2.5);
  tau ~ exponential(1);
  effect ~ normal(0, tau);
  y ~ poisson_log_glm(x, alpha + effect[group], beta);
}
