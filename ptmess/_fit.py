"""fit(), and the fitted model that users hold."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ptmess._input.design import Design
from ptmess._input.frame import Frame
from ptmess._input.study import read_study
from ptmess._model import Trained, read_settings, train
from ptmess._results.report import Block, Result
from ptmess._results.summary import Summary, summarise
from ptmess._workers import start_workers


def fit(
    formula: str,
    data: Any,
    *,
    method: Any = "hybrid",
    encoding: str | None = None,
    n_trees: int = 200,
    random_state: int = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> "Fit":
    """Fit one model for all the events in an R formula."""
    settings = read_settings(method, encoding, n_trees, random_state)
    study = read_study(formula, data)
    design, covariates = study.for_learning()
    with start_workers(n_jobs, progress) as workers:
        trained = train(covariates, study.events, settings, workers)
    return Fit(design, trained, summarise(study, design, covariates, settings, trained), study.frame.data.index, n_jobs)


class Fit(Result):
    """A fitted model. Made by :func:`fit`."""

    def __init__(self, design: Design, trained: Trained, summary: Summary, index: pd.Index, n_jobs: int | None) -> None:
        self._design, self._trained, self._summary, self._index, self._n_jobs = design, trained, summary, index, n_jobs

    def summary(self) -> Summary:
        """The call, the rows used, and per event the follow-up and the out-of-sample C."""
        return self._summary

    def tidy(self) -> pd.DataFrame:
        """A row per event."""
        return self._summary.tidy()

    def _blocks(self) -> Sequence[Block]:
        return self._summary._brief()

    def predict(self, new: Any = None) -> pd.DataFrame:
        """Risk scores for new rows, or out-of-sample ones for the training rows."""
        scores, index, learner = self._trained.held_out, self._index, self._trained.learner
        if new is not None:
            frame = Frame(new)
            with start_workers(self._n_jobs) as workers:
                scores, index = (
                    learner.predict(learner.encoder.apply(self._design.apply(frame)), workers),
                    frame.data.index,
                )
        return pd.DataFrame(scores.T, index=index, columns=list(self._summary._events))
