# In R Markdown and Quarto, a result is tables with their titles and footnotes.

knit_print.ptmess_result <- function(x, ...) {
  is_sweave <- isTRUE(knitr::opts_knit$get("out.format") %in% c("latex", "sweave", "listings"))
  knitr::asis_output(if (is_sweave) invoke(x, "to_latex") else ask("knit", object_of(x), labels_of(x)))
}
