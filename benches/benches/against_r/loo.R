# Times loo, with its relative efficiencies, on log likelihoods that have been computed already.
arguments <- commandArgs(trailingOnly = TRUE)
path <- file.path(arguments[1], "log_lik.bin")
numbers <- readBin(path, "double", file.size(path) / 8)
sizes <- numbers[1:2]
log_lik <- array(numbers[-(1:2)], c(sizes, (length(numbers) - 2) / prod(sizes)))
invisible(loadNamespace("loo"))

run <- function() {
  began <- Sys.time()
  result <- suppressWarnings(loo::loo(log_lik, r_eff = loo::relative_eff(exp(log_lik)), cores = 1))
  seconds <- as.numeric(Sys.time() - began, units = "secs")
  c(result$estimates["elpd_loo", "Estimate"], loo::mcse_loo(result), seconds)
}
runs <- replicate(as.integer(arguments[3]), run())
cat(sprintf("%.17g", c(runs[1, 1], if (is.na(runs[2, 1])) NaN else runs[2, 1], median(runs[3, ]))))
