# Getting a Python that has ptmess.

ptmess_setup <- function(source) {
  require_python(source)
  python()
  config <- reticulate::py_config()
  if (!isTRUE(config$ephemeral)) {
    warning("source was not installed, as reticulate had chosen ", config$python, ", which has ptmess.", call. = FALSE)
  }
  invisible(config$python)
}

chosen_source <- function() getOption("ptmess.source", Sys.getenv("PTMESS_SOURCE"))

# Whether the examples and the vignette can run.
has_python <- function() nzchar(Sys.getenv("RETICULATE_PYTHON")) || nzchar(chosen_source()) || !is.null(session$module)

require_python <- function(source) {
  session$source <- source_url(source)
  reticulate::py_require(paste("ptmess[app] @", session$source), python_version = ">=3.11")
}

setup_advice <- function() {
  if (is.null(session$source)) {
    return(paste("It is not on PyPI, so restart R and call ptmess_setup(source) with a wheel, a folder or a git URL.",
                 "Or set RETICULATE_PYTHON to a Python that has it."))
  }
  paste0("Either installing ", session$source, " failed, as any lines above say, or reticulate chose another Python, ",
         "as it does if RETICULATE_PYTHON is set. See reticulate::py_config(), and then restart R.")
}

# ptmess is not on PyPI, where its bare name could be anyone's package.
source_url <- function(source) {
  if (is.character(source) && length(source) == 1 && !is.na(source)) {
    if (grepl("^git\\+[a-z]+://|^(https|file)://.*\\.whl$", source)) return(source)
    if (grepl("^(https|ssh|file)://", source)) return(paste0("git+", source))
    if (file.exists(if (endsWith(source, ".whl")) source else file.path(source, "pyproject.toml"))) {
      parts <- strsplit(sub("^/", "", normalizePath(source, "/")), "/")[[1]]
      # A Windows drive keeps its colon.
      encoded <- gsub("%3A", ":", utils::URLencode(parts, reserved = TRUE, repeated = TRUE), fixed = TRUE)
      return(paste0("file:///", paste(encoded, collapse = "/")))
    }
  }
  refuse("The source must be a wheel of ptmess, the folder with its pyproject.toml, or its git URL, not ",
         deparse1(source), ". ptmess is not on PyPI.")
}
