# Writes NAME.stan and NAME.json for a range of brms models on made-up data.
# Usage: Rscript brms.R FOLDER SEED
suppressPackageStartupMessages(library(brms))
arguments <- commandArgs(trailingOnly = TRUE)
set.seed(as.integer(arguments[2]))

rows <- 120
frame <- data.frame(
  x = rnorm(rows), z = runif(rows), weight = runif(rows, 0.5, 2), time = seq_len(rows),
  g = factor(sample(12, rows, TRUE)), h = factor(sample(5, rows, TRUE)),
  real = rnorm(rows), positive = rlnorm(rows), share = rbeta(rows, 2, 3),
  binary = rbinom(rows, 1, 0.4), successes = rbinom(rows, 10, 0.4) * rbinom(rows, 1, 0.7),
  count = rpois(rows, 3) * rbinom(rows, 1, 0.7), grade = sample(4, rows, TRUE),
  censored = sample(c(-1, 0, 0, 1), rows, TRUE)
)
frame$level <- ordered(sample(4, rows, TRUE))
frame$amount <- frame$positive * frame$binary

write_model <- function(name, formula, family, ...) {
  path <- file.path(arguments[1], name)
  writeLines(stancode(formula, frame, family, ...), paste0(path, ".stan"))
  data <- lapply(standata(formula, frame, family, ...), function(value) {
    if (is.null(dim(value)) && length(value) == 1) jsonlite::unbox(as.vector(value)) else unclass(value)
  })
  jsonlite::write_json(data, paste0(path, ".json"), digits = NA)
}

# Each family with correlated group effects.
grouped <- function(outcome) as.formula(paste(outcome, "~ x + z + (1 + x | g) + (1 | h)"))
write_model("gaussian", grouped("real"), gaussian())
write_model("student", grouped("real"), student())
write_model("bernoulli", grouped("binary"), bernoulli())
write_model("poisson", grouped("count"), poisson())
write_model("negbinomial", grouped("count"), negbinomial())
write_model("lognormal", grouped("positive"), lognormal())
write_model("cumulative", grouped("grade"), cumulative())
write_model("cumulative_probit", grouped("grade"), cumulative("probit"))
write_model("zero_inflated_poisson", grouped("count"), zero_inflated_poisson())
write_model("zero_inflated_negbinomial", bf(grouped("count"), zi ~ x), zero_inflated_negbinomial())
write_model("zero_inflated_binomial", grouped("successes | trials(10)"), zero_inflated_binomial())
write_model("beta", grouped("share"), Beta())
write_model("gamma", grouped("positive"), Gamma("log"))
write_model("hurdle_lognormal", grouped("amount"), hurdle_lognormal())
write_model("categorical", grade ~ x + (1 + x | g), categorical())
write_model("adjacent_category", grouped("grade"), acat())

# Other features of formulas.
write_model("distributional", bf(real ~ x + (1 | i | g), sigma ~ z + (1 | i | g)), gaussian())
write_model("censored", positive | cens(censored) ~ x + (1 | g), weibull())
write_model("truncated", positive | trunc(lb = 0, ub = 100) ~ x, gaussian())
write_model("weighted", count | weights(weight) ~ x + (1 | g), poisson())
write_model("monotonic", real ~ mo(level) + x, gaussian())
write_model("spline", real ~ s(x) + z, gaussian())
write_model("gaussian_process", real ~ gp(x, k = 10), gaussian())
write_model("autoregressive", real ~ x + ar(time, g, p = 2), gaussian())
write_model("mixture", real ~ x, mixture(gaussian(), gaussian()))
write_model("multivariate", bf(mvbind(real, z) ~ x + (1 | i | g)) + set_rescor(TRUE), gaussian())
write_model("horseshoe", real ~ x + z, gaussian(), prior = prior(horseshoe(1)))
write_model("prior_draws", real ~ x + (1 | g), gaussian(), prior = prior(normal(0, 1)), sample_prior = "yes")
write_model("threaded", grouped("count"), poisson(), threads = threading(2))
