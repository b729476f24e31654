% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_pivot_events}
\alias{ptmess_pivot_events}
\title{
One row per subject, from a row per subject and event
}
\description{
One row per subject, from a row per subject and event, as R's \code{tidyr::pivot_wider}.

This is for CDISC's ADTTE, and for tables like \code{colon} of R's survival package. Columns that are constant within
each subject are kept. The others are dropped, and a warning names them. Text from SAS is decoded and trimmed.
}
\usage{
ptmess_pivot_events(data, id, event, time, status, ...)
}
\arguments{
\item{data}{Data frame. At most one row for each pair of subject and event.}
\item{id}{String. The columns that name the subject and the kind of event, such as USUBJID and PARAMCD.}
\item{event}{String. The columns that name the subject and the kind of event, such as USUBJID and PARAMCD.}
\item{time}{String. The columns to spread, such as AVAL and CNSR. Their values stay as they are: read CNSR with
\code{Surv_CNSR}.}
\item{status}{String. The columns to spread, such as AVAL and CNSR. Their values stay as they are: read CNSR with
\code{Surv_CNSR}.}
\item{...}{Not used. Any other argument is an error.}
}
\value{
Data frame with dimensions (subjects, constant columns + 2 * events). The subjects in order of appearance. Each event
has the columns \code{\{time\}_\{event\}} and \code{\{status\}_\{event\}}, which are missing for a subject without a
row for it.
}
\seealso{
\code{\link{ptmess-package}}
}
