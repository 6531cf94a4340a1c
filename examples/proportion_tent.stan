// A proportion with a prior of our own making: half its mass is spread evenly, and half lies
// under a tent from 0.385 to 0.585.
functions {
  real tent_lpdf(real theta, real peak) {
    return log(0.5 + fmax(0, 5 - 50 * abs(theta - peak)));
  }
}
data {
  int<lower=0> trials;
  int<lower=0, upper=trials> successes;
}
parameters {
  real<lower=0, upper=1> theta;
}
model {
  theta ~ tent(0.485);
  successes ~ binomial(trials, theta);
}
