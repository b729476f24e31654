\name{plot.ptmess_result}
\alias{plot.ptmess_result}
\alias{knit_print.ptmess_result}
\title{Plot a result, or knit it into a report}
\description{
Every result plots. In R Markdown it prints as tables, with their titles and footnotes, in HTML and in Word;
\code{x$journal()} gives a paper's layout. Both show the \code{label} attribute of a column and haven's value labels.
}
\usage{
\method{plot}{ptmess_result}(x, ..., xlab = NULL, ylab = NULL, main = NULL, col = NULL,
     width = NULL, height = NULL, file = NULL)
}
\arguments{
\item{x}{A result.}
\item{...}{The options of this kind of plot, such as \code{xlim}. One that it does not take is an error.}
\item{xlab, ylab, main}{The axes' labels and the title: one text, or one for each panel.}
\item{col}{Colours, in the order of the legend. Where they run out, they are used again with dashes.}
\item{width, height}{The size in inches. The default suits the number of panels and rows. On a device, the picture is
  scaled to fit.}
\item{file}{A PDF, SVG or PNG file to write, in place of drawing on the current device.}
}
\value{\code{x}, invisibly.}
