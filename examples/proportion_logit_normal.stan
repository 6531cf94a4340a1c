// A proportion whose log odds have a normal prior round the share of girls among all births.
// The prior is not conjugate, so the posterior has no closed form.
data {
  int<lower=0> trials;
  int<lower=0, upper=trials> successes;
}
parameters {
  real log_odds;
}
transformed parameters {
  real<lower=0, upper=1> theta = inv_logit(log_odds);
}
model {
  log_odds ~ normal(logit(0.485), 0.1);
  successes ~ binomial_logit(trials, log_odds);
}
