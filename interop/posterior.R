# Opens an exported table with the posterior package, and prints what it finds as CSV.
# Usage: Rscript posterior.R TABLE.csv
suppressPackageStartupMessages(library(posterior))

draws <- as_draws_df(read.csv(commandArgs(trailingOnly = TRUE)[1], check.names = FALSE))
arrays <- as_draws_rvars(draws)
stopifnot(
  identical(dim(arrays$m), c(2L, 3L)),
  all(round(mean(arrays$m)) == outer(10 * 1:2, 1:3, "+")),
  all(mean(arrays$cube) == outer(outer(100 * 1:2, 10 * 1:3, "+"), 1:4, "+")),
  identical(as.vector(draws_of(arrays$extreme)[1, ]), c(Inf, -Inf, NaN))
)

found <- summarise_draws(subset_draws(draws, "m"), "mean", "sd", "ess_bulk", "ess_tail", "rhat")
found <- data.frame(lapply(found, as.vector), chains = nchains(draws), draws = niterations(draws))
write.csv(found, row.names = FALSE)
