# Times praznik on a table written by versus_praznik.py. Prints "method seconds picks..." for each method.
suppressMessages(library(praznik))
arguments <- commandArgs(trailingOnly = TRUE)
sizes <- as.integer(arguments[3:6])
rows <- sizes[1]; columns <- sizes[2]; k <- sizes[3]; threads <- sizes[4]
input <- file(arguments[1], "rb")
y <- factor(readBin(input, "integer", rows))
read_column <- function(...) {
  if (arguments[2] == "floats") readBin(input, "double", rows)
  else factor(readBin(input, "integer", rows, size = 1, signed = FALSE))
}
X <- structure(lapply(seq_len(columns), read_column), names = paste0("x", seq_len(columns)),
               class = "data.frame", row.names = seq_len(rows))
for (method in arguments[-(1:7)]) {
  times <- c()
  while (sum(times) < as.numeric(arguments[7])) {
    start <- Sys.time()
    result <- get(toupper(method))(X, y, k = k, threads = threads)
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  cat(method, min(times), result$selection - 1, "\n")
}
