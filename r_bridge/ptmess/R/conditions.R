# Python's warnings, and advice, as conditions that R can catch or silence.

caution <- function(...) warning(warningCondition(paste0(...), class = "ptmess_warning"))

advise <- function(...) {
  condition <- simpleMessage(paste0(..., "\n"))
  class(condition) <- c("ptmess_message", class(condition))
  message(condition)
}
