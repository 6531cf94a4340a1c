data {
  int<lower=0> N;
  int<lower=0> K;
  matrix[N, K] x;
  vector[N] y;
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(0, 2.5);
  beta ~ normal(0, 2.5);
  sigma ~ exponential(1);
  for (n in 1:N) {
    y[n] ~ normal(alpha + x[n] * beta, sigma);
  }
}
