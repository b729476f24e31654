"""score(): how good predicted probabilities are."""

from typing import Any

import numpy as np
import pandas as pd

from ptmess._api.censoring import named_terms, read_censoring
from ptmess._api.scoring import scored_events
from ptmess._arrays import Array
from ptmess._data.arguments import read_incidence, read_time, read_times
from ptmess._data.landmark_cohort import read_landmark_cohort
from ptmess._data.study import Study, read_study
from ptmess._data.subjects import refuse_recur
from ptmess._errors import PtmessError
from ptmess._process.origins import UNKNOWN, state_at
from ptmess._process.terminal import find_process
from ptmess._report.accuracy.scores import Scores
from ptmess._report.accuracy.targets import Target
from ptmess._validation.scored import ScoredEvent, with_stand_ins


def score(
    formula: str,
    data: Any,
    incidence: Any,
    *,
    times: Any = None,
    cause: Any = None,
    landmark: Any = None,
    history: Any = None,
    terminal: Any = "auto",
    weights: Any = None,
    id: str | None = None,
    censoring: str = "auto",
) -> Scores:
    """Time-dependent AUC, Brier score and IPA of anyone's predictions, as R's ``riskRegression::Score``.

    Parameters
    ----------
    formula : str
        One or more ``Surv()`` on the left, with every event that competes. On the right, ``cluster(id)`` and the
        baseline covariates that censoring may depend on. ``.`` adds none, since it may hold outcomes.
    data : DataFrame
        One row per subject.
    incidence : DataFrame or array
        The probability that each event has happened by each time. A DataFrame has the columns (event, time), as
        :meth:`Fit.predict` returns them, and may leave events out. An array has shape (rows, events, times). With
        one event, or with `cause`, it may be (rows, times), as from R's ``predictRisk``. Columns (event, horizon)
        count from `landmark`, which must then be the one number that they were predicted from.
    times : array of shape (times,), optional
        The times, for an array.
    cause : str or int, optional
        Score this event alone, while the others still compete. Give its name, which for a factor status is its level.
    landmark, history : optional
        The predictions are from this landmark; see :meth:`Fit.evaluate`. They may be missing where
        :meth:`Fit.predict` leaves them so. If such a subject was at risk, as one who died before the next visit,
        others with the same state and outcome stand in.
    terminal : "auto", list or dict
        The events that rule out others; see :func:`fit`.
    weights : str or array of shape (rows,), optional
        Sampling weights.
    id : str, optional
        As for :func:`fit`. `incidence` then has a row per subject.
    censoring : "auto", "marginal" or formula
        ``"auto"`` weights by a Cox model of censoring if the data show that it depends on the covariates or the
        predictions, and otherwise by Kaplan-Meier, as ``"marginal"`` always does. A formula such as
        ``"~ age + centre"`` always models it, on those terms alone. The print says which was used.

    Returns
    -------
    Scores

    Examples
    --------
    >>> import pandas as pd, ptmess
    >>> data = pd.DataFrame({"time": [2, 4, 6, 8], "status": [1, 0, 1, 0]})
    >>> scores = ptmess.score("Surv(time, status) ~ 1", data, [0.5, 0.4, 0.2, 0.2], times=[5])
    >>> scores.tidy()[["metric", "estimate"]].round(4).to_numpy().tolist()
    [['auc', 1.0], ['brier', 0.0925], ['ipa', 0.5067]]
    """
    study = read_study(formula, data, weights, id=id).without_markers("score")
    refuse_recur(study.cohort, "score")
    study = study.per_subject(study.formula.right.columns())
    if landmark is None and any(x.table_event for x in study.formula.survs):
        # An event before time 0 is part of the starting state.
        landmark = 0
    covariates, unused = named_terms(study)
    weighting = read_censoring(censoring, study).offered(covariates)
    process = find_process(terminal, study.events)
    given = read_incidence(
        _with_times(incidence, landmark), times, study, cause=cause, allow_missing=landmark is not None
    )
    cohort = read_landmark_cohort(landmark, history, study, process, np.concatenate([at for at, _ in given.values()]))
    scored, notes = scored_events(study.events, process, given, cohort)
    if cohort is not None:
        start = cohort.start
        last_seen = state_at(start.time, study.cohort.follow_up, process, np.zeros(len(process.events)))
        for event, x in scored.items():
            unpredicted = x.rows & (last_seen.state == UNKNOWN) & np.isnan(given[event][1]).all(axis=1)
            if unpredicted.any() and not np.array_equal(unpredicted, x.rows):
                scored[event] = with_stand_ins(x, unpredicted, start.state)
                notes.append(
                    f"Rows at risk of {event} but last seen before the landmark, and so without a prediction: "
                    f"{unpredicted.sum():,}. Others with the same state and outcome stand in for them."
                )
            _require_predictions(event, scored[event], start.state, study)
    scored, weighted_by = weighting.apply(scored)
    targets = {Target(event): x for event, x in scored.items()}
    return Scores(targets, process, [*study.notes(), *notes, *weighted_by, *(unused if weighting.is_auto else [])])


def _with_times(incidence: Any, landmark: Any) -> Any:
    """With any horizons in the columns turned into times."""
    if not isinstance(incidence, pd.DataFrame) or "horizon" not in incidence.columns.names:
        return incidence
    if landmark is None or isinstance(landmark, str):
        raise PtmessError(
            "incidence was predicted with horizon=, which counts from a landmark. Give that landmark= as one number. "
            "With a column of landmarks, predict with times= instead."
        )
    labels = incidence.columns.to_frame(index=False).rename(columns={"horizon": "time"})
    labels["time"] = read_time(landmark, "landmark") + read_times(labels["time"], "horizon")
    columns = pd.MultiIndex.from_frame(labels) if labels.shape[1] > 1 else pd.Index(labels["time"])
    return incidence.set_axis(columns, axis=1)


def _require_predictions(event: str, scored: ScoredEvent, state: Array, study: Study) -> None:
    """A time past the model's follow-up is missing for everyone in a state, and scores as missing."""
    state = state[scored.rows]
    for column, time in enumerate(scored.times):
        is_missing = np.isnan(scored.predicted(column))
        is_gap = np.zeros(len(scored.rows), bool)
        is_gap[scored.rows] = is_missing & np.isin(state, state[scored.has_started(time) & ~is_missing])
        if is_gap.any():
            raise PtmessError(
                f"incidence is missing for {event!r} at {time:g} in {study.frame.where(is_gap)}, though at risk at "
                "the landmark. Predict for them too, from the same landmark."
            )
