# Python draws, and R shows the picture.

# In inches. A larger size is a number of pixels, which would exhaust the memory.
LARGEST_PLOT <- 50

plot.ptmess_result <- function(x, ..., xlab = NULL, ylab = NULL, main = NULL, col = NULL, width = NULL, height = NULL,
                               file = NULL) {
  look <- list(xlab = plot_text(xlab, "xlab"), ylab = plot_text(ylab, "ylab"), main = plot_text(main, "main"),
               col = plot_colours(col), width = plot_size(width, "width"), height = plot_size(height, "height"))
  drawn <- ask("draw", object_of(x), pack_named(list(...)), if (!is.null(file)) path.expand(file), look, labels_of(x))
  if (is.null(file)) {
    image <- structure(as.integer(drawn$pixels), dim = c(drawn$height, drawn$width), class = "nativeRaster")
    old <- graphics::par(mar = rep(0, 4))
    on.exit(graphics::par(old))
    graphics::plot.new()
    graphics::plot.window(c(0, drawn$width), c(0, drawn$height), xaxs = "i", yaxs = "i", asp = 1)
    graphics::rasterImage(image, 0, 0, drawn$width, drawn$height)
  }
  invisible(x)
}

plot_text <- function(x, argument) {
  if (is.null(x)) return(NULL)
  if (!is.atomic(x) || !length(x) || anyNA(x)) refuse(argument, " must be text, as in ", argument, " = \"Days\".")
  as.list(utf8(as.character(x), argument))
}

plot_colours <- function(col) {
  if (is.null(col)) return(NULL)
  if (!length(col) || !is.null(names(col))) refuse("col takes a colour for each group, in the legend's order and without names.")
  parts <- tryCatch(grDevices::col2rgb(col, alpha = TRUE), error = function(error) refuse("col: ", conditionMessage(error)))
  as.list(grDevices::rgb(parts[1, ], parts[2, ], parts[3, ], parts[4, ], maxColorValue = 255))
}

plot_size <- function(x, argument) {
  is_size <- is.null(x) || is.numeric(x) && isTRUE(x >= 1 & x <= LARGEST_PLOT)
  if (!is_size) refuse(argument, " is in inches, and must be one number from 1 to ", LARGEST_PLOT, ".")
  x
}
