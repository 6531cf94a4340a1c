// The wage regression with a second slope, for the age at leaving school. That age is taken to be
// the years of education plus six, so no amount of data can tell the two slopes apart.
data {
  int<lower=3> N;
  vector[N] wage;
  vector[N] educ;
}
parameters {
  real b0;
  real b1;
  real b2;
  real log_sigma;
}
model {
  wage ~ normal(b0 + b1 * educ + b2 * (educ + 6), exp(log_sigma));
}
