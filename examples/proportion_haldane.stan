// A proportion with Haldane's improper prior, which is flat in the log odds. The posterior is
// Beta(successes, failures), so it exists only if the data hold some of each.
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
  successes ~ binomial_logit(trials, log_odds);
}
