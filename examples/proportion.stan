// A proportion with a Beta(a, b) prior. The posterior is Beta(a + successes, b + failures).
data {
  int<lower=0> trials;
  int<lower=0, upper=trials> successes;
  real<lower=0> a;
  real<lower=0> b;
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  theta ~ beta(a, b);
  successes ~ binomial(trials, theta);
}
generated quantities {
  int next_success = bernoulli_rng(theta);
}
