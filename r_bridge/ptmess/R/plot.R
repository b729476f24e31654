# Python draws, and R shows the picture.

plot.ptmess_result <- function(x, ..., file = NULL) {
  drawn <- ask("draw", object_of(x), pack_named(list(...)), if (!is.null(file)) path.expand(file))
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
