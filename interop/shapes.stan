// Every element can be told from its value, so a reader that mixes up indices is caught.
data {
  int N;
  int J;
  array[N] int<lower=1, upper=J> city;
  vector[N] y;
  matrix[N, 2] X;
}
parameters {
  vector[J] level;
  matrix[2, 3] m;
}
model {
  y ~ normal(level[city], 0.01);
  for (i in 1:2) {
    for (j in 1:3) {
      m[i, j] ~ normal(10 * i + j, 0.01);
    }
  }
}
generated quantities {
  array[2, 3, 4] int cube;
  for (i in 1:2) {
    for (j in 1:3) {
      for (k in 1:4) {
        cube[i, j, k] = 100 * i + 10 * j + k;
      }
    }
  }
  vector[3] extreme = [positive_infinity(), negative_infinity(), not_a_number()]';
  array[N] real y_rep = normal_rng(level[city], 0.01);
  vector[N] log_lik;
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(y[n] | level[city[n]], 0.01);
  }
}
