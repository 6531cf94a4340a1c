// The model of the run whose files are fuzzed. It is a hierarchy, so that its checkpoint holds a map.
parameters {
  real<lower=0> tau;
  vector[2] effect;
}
model {
  tau ~ normal(0, 5);
  effect ~ normal(0, tau);
  [-3, 3] ~ normal(effect, 10);
}
generated quantities {
  real noise = normal_rng(0, 1);
}
