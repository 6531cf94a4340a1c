// A proportion whose Beta prior is centred on the share of girls among all births, and is worth
// `weight` births.
data {
  int<lower=0> trials;
  int<lower=0, upper=trials> successes;
  real<lower=0> weight;
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  theta ~ beta_proportion(0.485, weight);
  successes ~ binomial(trials, theta);
}
