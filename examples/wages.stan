// Hourly wage against years of education, with flat priors on b0, b1 and log(sigma).
data {
  int<lower=3> N;
  vector[N] wage;
  vector[N] educ;
}
parameters {
  real b0;
  real b1;
  real log_sigma;
}
transformed parameters {
  real<lower=0> sigma = exp(log_sigma);
}
model {
  wage ~ normal(b0 + b1 * educ, sigma);
}
