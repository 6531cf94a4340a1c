// The percentage of girls against their parents' rated beauty. Five points say little beside what
// is known of sex ratios, so the priors turn a least-squares slope of 1.5 into almost none.
data {
  int<lower=3> N;
  vector[N] beauty;
  vector<lower=0, upper=100>[N] percent_girls;
}
parameters {
  real a;
  real b;
  real log_sigma;
}
model {
  a ~ normal(48.8, 0.5);
  b ~ normal(0, 0.2);
  percent_girls ~ normal(a + b * beauty, exp(log_sigma));
}
