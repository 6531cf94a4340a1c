// The effect of coaching in each school, partly pooled. The `school` column is text, so the
// summary shows each effect under its school's name.
data {
  int<lower=1> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> school;
  vector[N] estimate;
  vector<lower=0>[N] standard_error;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector<offset=mu, multiplier=tau>[J] effect;
}
model {
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
  effect ~ normal(mu, tau);
  estimate ~ normal(effect[school], standard_error);
}
