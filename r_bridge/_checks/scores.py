"""ptmess.score against riskRegression::Score, for a fit's out-of-sample incidences."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import ptmess
from r_bridge._case import (
    Case,
    Values,
    competing_outcomes,
    from_reference,
    largest_difference,
)
from r_bridge._session import RBridgeError

_TOLERANCE = 1e-8
# riskRegression approximates the influence of the censoring curve; ptmess differentiates it exactly.
_RELATIVE_TOLERANCE = 0.01
# Enough for `score` to integrate over.
_INTEGRAL_TIMES = 40

# An event, a quantity's name, its largest difference and its tolerance.
Difference = tuple[str, str, float, float]


def differences(case: Case, fit: ptmess.Fit, times: Any) -> Iterator[Difference]:
    frame = case.model_frame()
    # predict() reads the times, in whatever form they come.
    times = np.unique(fit.predict(type="incidence", times=times).columns.get_level_values(-1))
    # Rows are numbered as in the fit's predictions, which have only those in use.
    outcomes = {
        event: competing_outcomes(frame, event)[frame.used].reset_index(drop=True).dropna() for event in frame.outcomes
    }
    for table in outcomes.values():
        if {"weight", "cluster", "entry"} & set(table.columns):
            raise RBridgeError("With weights, clusters, entry or a missing terminal outcome, leave times= out.")
        if times[-1] >= table["time"].max():
            raise RBridgeError(f"riskRegression needs times before the last follow-up, {table['time'].max():g}.")
    incidence = fit.predict(type="incidence", times=times)
    yield from _at_times(case, outcomes, incidence)
    yield from _paired(case, outcomes, incidence)
    yield from _pseudo_values(case, outcomes, incidence)
    grid = np.linspace(0, times[-1], _INTEGRAL_TIMES + 1)[1:]
    yield from _integrated(case, outcomes, fit.predict(type="incidence", times=grid))


def _scores(case: Case, incidence: pd.DataFrame) -> ptmess.Scores:
    return ptmess.score(**case.inputs, incidence=incidence, terminal=case.terminal, censoring="marginal")


def _at_times(case: Case, outcomes: dict[str, pd.DataFrame], incidence: pd.DataFrame) -> Iterator[Difference]:
    table = _scores(case, incidence).tidy()
    for event, observed in outcomes.items():
        theirs = _in_r(event, "score", observed, incidence)
        for name in ("AUC", "Brier", "IPA"):
            yield from _compared(event, name, table[table["metric"] == name.lower()], theirs)


def _paired(case: Case, outcomes: dict[str, pd.DataFrame], incidence: pd.DataFrame) -> Iterator[Difference]:
    """The second model mixes each prediction with the previous row's, so that it is related but worse."""
    other = (incidence + np.roll(incidence, 1, axis=0)) / 2
    table = _scores(case, incidence).versus(_scores(case, other)).tidy()
    for event, observed in outcomes.items():
        theirs = _in_r(event, "paired", observed, incidence, other)
        for name in ("AUC", "Brier"):
            yield from _compared(event, f"{name} difference", table[table["metric"] == name.lower()], theirs)


def _compared(event: str, name: str, table: pd.DataFrame, theirs: dict[str, Values]) -> Iterator[Difference]:
    ours = table[table["event"] == event]
    yield event, name, largest_difference(ours["estimate"].to_numpy(), theirs[name]), _TOLERANCE
    if (errors := theirs.get(f"{name} std_error")) is not None:
        # Equal predictions for all give an error of 0, up to rounding, which no ratio can compare.
        scale = np.maximum(errors, _TOLERANCE)
        difference = largest_difference(ours["std_error"].to_numpy() / scale, errors / scale)
        yield event, f"{name} std_error, relative", difference, _RELATIVE_TOLERANCE


def _pseudo_values(case: Case, outcomes: dict[str, pd.DataFrame], incidence: pd.DataFrame) -> Iterator[Difference]:
    table = _scores(case, incidence).pseudo_values()
    for event, observed in outcomes.items():
        ours = table.loc[table["event"] == event, "estimate"].to_numpy()
        for _, name, theirs in from_reference(event, "pseudo_values", observed, table[["time"]].drop_duplicates()):
            yield event, name, largest_difference(ours, theirs), _TOLERANCE


def _integrated(case: Case, outcomes: dict[str, pd.DataFrame], incidence: pd.DataFrame) -> Iterator[Difference]:
    table = _scores(case, incidence).integrated_brier().tidy()
    for event, observed in outcomes.items():
        ours = table.loc[table["event"] == event, "estimate"].to_numpy()[-1:]
        theirs = _in_r(event, "integral", observed, incidence)["integrated Brier"]
        yield event, "integrated Brier", largest_difference(ours, theirs), _TOLERANCE


def _in_r(event: str, function: str, observed: pd.DataFrame, *incidences: pd.DataFrame) -> dict[str, Values]:
    predicted = [incidence[event].iloc[observed.index] for incidence in incidences]
    times = predicted[0].columns.to_frame(name="time")
    return {name: values for _, name, values in from_reference(event, function, observed, *predicted, times)}
