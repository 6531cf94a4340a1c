# Times bridgesampling on draws of a model's free coordinates, which four chains give in turn.
arguments <- commandArgs(trailingOnly = TRUE)
data <- jsonlite::fromJSON(file.path(arguments[1], "data.json"))
y <- data$y
design <- cbind(1, data$x)
k <- ncol(design)

# Each case gives its dimension and its log density, with all that is constant worked out beforehand.
coefficient_prior <- function(b) -sum(b * b) / (2 * 2.5^2) - k * log(2.5 * sqrt(2 * pi))
case <- switch(arguments[2],
  "placenta previa" = {
    constant <- lchoose(data$n, y)
    total <- data$n + 2
    list(1, function(u, data) constant + (y + 1) * u - total * log1p(exp(u)))
  },
  "eight schools" = {
    s <- data$s
    constant <- -17 * log(sqrt(2 * pi)) - sum(log(s)) - log(5) + log(2 / (5 * pi))
    list(10, function(u, data) {
      tau <- exp(u[2])
      z <- u[3:10]
      squares <- u[1]^2 / 25 + sum(z * z) + sum(((y - u[1] - tau * z) / s)^2)
      constant + u[2] - log1p(tau * tau / 25) - squares / 2
    })
  },
  "linear" = {
    gram <- crossprod(cbind(design, y))
    n <- length(y)
    list(k + 1, function(u, data) {
      b <- c(u[1:k], -1)
      sigma <- exp(u[k + 1])
      coefficient_prior(u[1:k]) - sigma + u[k + 1] -
        n * (u[k + 1] + log(2 * pi) / 2) - sum(b * (gram %*% b)) / (2 * sigma * sigma)
    })
  },
  "logistic" = {
    signed <- design * (1 - 2 * y)
    list(k, function(u, data) coefficient_prior(u) - sum(log1p(exp(signed %*% u))))
  },
  "multilevel Poisson" = {
    group <- data$group
    j <- data$J
    totals <- c(crossprod(design, y), 0, tabulate(rep(group, y), j))
    constant <- -sum(lgamma(y + 1)) - j * log(2 * pi) / 2
    list(k + 1 + j, function(u, data) {
      effect <- u[-(1:(k + 1))]
      tau <- exp(u[k + 1])
      constant + coefficient_prior(u[1:k]) - tau + (1 - j) * u[k + 1] -
        sum(effect * effect) / (2 * tau * tau) +
        sum(totals * u) - sum(exp(design %*% u[1:k] + effect[group]))
    })
  }
)

path <- file.path(arguments[1], "draws.bin")
names <- paste0("u", seq_len(case[[1]]))
draws <- matrix(readBin(path, "double", file.size(path) / 8), ncol = length(names), byrow = TRUE)
colnames(draws) <- names
limit <- setNames(rep(Inf, length(names)), names)
density <- compiler::cmpfun(case[[2]])

set.seed(1)
run <- function() {
  began <- Sys.time()
  bridge <- bridgesampling::bridge_sampler(
    draws, log_posterior = density, data = NULL, lb = -limit, ub = limit, silent = TRUE
  )
  error <- bridgesampling::error_measures(bridge)$cv
  c(bridge$logml, error, as.numeric(Sys.time() - began, units = "secs"))
}
first <- run()
seconds <- median(replicate(as.integer(arguments[3]), run()[3]))
cat(format(c(first[1:2], seconds), digits = 15))
