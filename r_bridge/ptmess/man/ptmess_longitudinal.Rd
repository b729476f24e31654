% Written by tests/bridge/write_r_help.py. Do not edit.
\name{ptmess_longitudinal}
\alias{ptmess_longitudinal}
\title{
Join subjects and their repeated measurements, to pass as the data of \code{ptmess} or \code{ptmess_coxph}
}
\description{
Join subjects and their repeated measurements, to pass as the data of \code{\link{ptmess}} or
\code{\link{ptmess_coxph}}.

A marker may be a number or a factor, and be measured at any times, also before time 0 or never. Rows of one subject
at one time make one visit. Visits after the end of a subject's follow-up are left out and counted.
}
\usage{
ptmess_longitudinal(subjects, visits = NULL, id, time, variable = NULL, value = NULL,
    origin = NULL, events = NULL, event = NULL, end = NULL)
}
\arguments{
\item{subjects}{Data frame. A row per subject, with the outcomes and the baseline covariates. Without \code{visits},
it is a table of visits that has those columns too. A column is then baseline if it holds still, and each subject who
has a value has it at their first visit. The others are markers, known from when they appear. Outcomes, weights,
clusters and strata may stand in any one row.}
\item{visits}{Data frame. A row per visit and a column per marker, or a row per test with \code{variable} and
\code{value}.}
\item{id}{String. The column that names the subject, in both tables.}
\item{time}{String. The column with the time of each visit, in the unit of the outcomes and from their time 0.
Durations count in days.}
\item{variable}{String. For a row per test: the columns with its name and its result, which may mix numbers and
levels.}
\item{value}{String. For a row per test: the columns with its name and its result, which may mix numbers and levels.}
\item{origin}{String. The subjects' column with each one's time 0, which is subtracted from \code{time}. Dates need
it, and give days. \code{.} leaves it out, as it does \code{id}.}
\item{events}{Data frame. A row per dated event, with \code{id}, \code{time} and \code{event}. A formula's
\code{First(kind)} is the first of a kind, and \code{Recur(kind)} all of them. Each kind is a marker too: its count so
far. Equal rows count once.}
\item{event}{String. With \code{events}: their column that says what happened, and the subjects' column with the end
of follow-up.}
\item{end}{String. With \code{events}: their column that says what happened, and the subjects' column with the end of
follow-up.}
}
\value{
An object to pass as \code{data}, \code{new} or \code{newdata}.
}
\seealso{
\code{\link{ptmess-package}}
}
\examples{
\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}
visits <- ptmess_longitudinal(ptmess_load_pbcseq(), id = "id", time = "day")
ptmess_coxph(Surv(futime, status == 2) ~ age + log(bili), visits)
\dontshow{\}) # examplesIf}
}
